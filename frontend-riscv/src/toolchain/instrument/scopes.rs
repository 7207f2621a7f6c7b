//! The lifetimes that clang does not mark: of a compound literal, and of a variable whose declaration
//! a jump can pass. They are read off the lexical blocks of the debug information.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Stage;
use crate::toolchain::llvm::{Function, Instruction, Module, Position, syntax};

/// The scope of each node of metadata that lies in one: a location, or a lexical block.
pub struct Scopes(FxHashMap<String, String>);

#[derive(Clone, Copy)]
pub enum Boundary {
    /// A run may come from outside the scope, or from inside.
    Entry,
    /// The variable is unset again each time that its declaration is reached.
    Start,
    End,
}

impl Scopes {
    pub fn new(module: &Module) -> Self {
        let nodes = module
            .lines
            .iter()
            .filter(|it| it.contains("!DILocation(") || it.contains("!DILexicalBlock"));
        let scope = |line: &String| {
            let mut words = syntax::words(line);
            Some((words.next()?.into(), words.skip_while(|word| *word != "scope").nth(1)?.into()))
        };
        Self(nodes.filter_map(scope).collect())
    }

    /// The scopes around an instruction, from the innermost to that of the function.
    fn around<'a>(&'a self, instruction: &'a Instruction) -> impl Iterator<Item = &'a str> {
        // A debug record has its location as its last operand.
        let last =
            instruction.text.starts_with('#').then(|| syntax::words(&instruction.text).last());
        let location = instruction.location().or(last.flatten());
        std::iter::successors(location, |node| self.0.get(*node).map(String::as_str)).skip(1)
    }

    /// What happens to these variables before each instruction.
    pub fn boundaries<'a>(
        &self,
        function: &Function,
        names: impl Iterator<Item = &'a str>,
        stage: Stage,
    ) -> BTreeMap<Position, Vec<(&'a str, Boundary)>> {
        let mut boundaries = BTreeMap::<_, Vec<_>>::new();
        for name in names.filter(|_| stage != Stage::Optimised) {
            let Some((declared, scope)) = self.inner_scope(function, name) else { continue };
            for (position, boundary) in
                self.crossings(function, scope).chain([(declared, Boundary::Start)])
            {
                boundaries.entry(position).or_default().push((name, boundary));
            }
        }
        boundaries
    }

    /// The variables whose block does not hold a call of `setjmp`, with the place after that call.
    pub fn left_by_longjmp<'a>(
        &self,
        function: &Function,
        names: impl Iterator<Item = &'a str> + Clone,
    ) -> Vec<(Position, &'a str)> {
        let calls = function.positioned().filter(|(_, it)| is_setjmp(it) && it.opcode() == "call");
        let left = calls.flat_map(|((block, at), call)| {
            let is_left = move |name: &&str| {
                self.inner_scope(function, name)
                    .is_some_and(|(_, scope)| self.around(call).all(|it| it != scope))
            };
            names.clone().filter(is_left).map(move |name| ((block, at + 1), name))
        });
        left.collect()
    }

    /// Whether the source has declared a variable before an instruction, in a block around it.
    pub fn is_visible(
        &self,
        function: &Function,
        name: &str,
        (position, instruction): (Position, &Instruction),
    ) -> bool {
        let declares = |it: &Instruction| it.is_debug_record() && syntax::has_word(&it.text, name);
        let declaration = function.positioned().find(|&(at, it)| at < position && declares(it));
        let scope = declaration.and_then(|(_, it)| self.around(it).next());
        self.around(instruction).any(|it| Some(it) == scope)
    }

    /// Where a variable is declared, and its block, unless that is the whole function.
    fn inner_scope<'a>(
        &'a self,
        function: &'a Function,
        name: &str,
    ) -> Option<(Position, &'a str)> {
        let is_literal = name.starts_with("%.compoundliteral");
        let declares = |it: &Instruction| {
            (is_literal || it.is_debug_record()) && syntax::has_word(&it.text, name)
        };
        let (position, declaration) = function.positioned().find(|(_, it)| declares(it))?;
        let mut scopes = self.around(declaration);
        Some((position, scopes.next().filter(|_| scopes.next().is_some())?))
    }

    /// Where a run may come into `scope` or out of it.
    fn crossings(
        &self,
        function: &Function,
        scope: &str,
    ) -> impl Iterator<Item = (Position, Boundary)> {
        // Only what touches memory has a location that can be relied on.
        let side = |it: &Instruction| {
            let counts =
                matches!(it.opcode(), "load" | "store" | "call") && it.location().is_some();
            (counts && it.intrinsic("lifetime.").is_none())
                .then(|| self.around(it).any(|it| it == scope))
        };
        let (successors, mut crossings) = (function.successors(), BTreeMap::new());
        let (mut pending, mut seen) = (vec![(0, false)], rustc_hash::FxHashSet::default());
        while let Some((block, mut is_inside)) = pending.pop() {
            for (at, instruction) in function.blocks[block].instructions.iter().enumerate() {
                if side(instruction) == Some(!is_inside) {
                    is_inside = !is_inside;
                    crossings.insert(
                        (block, at),
                        if is_inside { Boundary::Entry } else { Boundary::End },
                    );
                }
            }
            pending.extend(
                successors[block].iter().map(|&it| (it, is_inside)).filter(|&it| seen.insert(it)),
            );
        }
        crossings.into_iter()
    }
}

pub fn is_setjmp(instruction: &Instruction) -> bool {
    instruction.text.contains("setjmp(")
        && instruction.call().is_some_and(|it| it.callee.ends_with("setjmp"))
}

/// `longjmp` ends the variables of the frames that it leaves, so those have to stay frames.
pub fn keep_frames(function: &mut Function) {
    if function.instructions().any(is_setjmp) {
        function.rewrite(|instruction, out| {
            let end = instruction
                .call()
                .filter(|it| it.callee.starts_with(['@', '%']))
                .map(|it| it.range.end + 1);
            let kept = end
                .filter(|_| !instruction.is_debug_record())
                .map(|it| instruction.with(&instruction.text[it..it], " noinline"));
            out.keep(kept.unwrap_or(instruction));
        });
    }
}
