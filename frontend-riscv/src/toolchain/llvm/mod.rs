//! As much of LLVM IR as its instrumentation needs, in the text that clang prints.
//!
//! Text is what every version of clang reads and writes, with typed pointers or opaque ones.

mod debug;
mod flow;
mod function;
mod instruction;
pub mod syntax;
mod types;

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;

pub use debug::DebugTypes;
pub use flow::Flow;
pub use function::{Function, Position, Writer};
pub use instruction::{Instruction, Operand};
pub use types::Types;

pub struct Module {
    /// Types, globals, declarations, attributes and metadata, a line each.
    pub lines: Vec<String>,
    pub functions: Vec<Function>,
}

impl Module {
    pub fn parse(text: &str) -> Self {
        let (mut module, mut lines) = (Self { lines: vec![], functions: vec![] }, text.lines());
        while let Some(line) = lines.next() {
            if line.starts_with("define ") {
                let body = lines.by_ref().take_while(|line| *line != "}");
                module.functions.push(Function::parse(line, body));
            } else if !line.is_empty() && !line.starts_with(';') {
                module.lines.push(line.into());
            }
        }
        module
    }

    /// Replaces each word outside of quotes for which `change` has another.
    pub fn replace_words(&mut self, change: impl Fn(&str) -> Option<&'static str>) {
        let lines = self.lines.iter_mut().filter(|line| !line.starts_with('!'));
        let texts = self.functions.iter_mut().flat_map(Function::texts_mut);
        lines.chain(texts).for_each(|text| *text = syntax::replace_words(text, &change));
    }

    /// The type of each global variable, by its name.
    pub fn globals(&self) -> FxHashMap<String, String> {
        let global = |line: &String| {
            let name = syntax::words(line).next().filter(|it| it.starts_with('@'))?;
            let starts = syntax::outermost(line, b' ').map(|at| &line[at + 1..]);
            let rest = starts
                .into_iter()
                .find_map(|it| it.strip_prefix("global ").or(it.strip_prefix("constant ")))?;
            Some((name.into(), syntax::leading_type(rest).0.trim_end_matches(',').into()))
        };
        self.lines.iter().filter(|it| it.starts_with('@')).filter_map(global).collect()
    }

    /// The symbols that it defines for other modules, and those that it needs of them.
    pub fn symbols(&self) -> [Vec<String>; 2] {
        let (mut defined, mut needed) = (Vec::new(), Vec::new());
        let outer =
            self.lines.iter().filter(|it| it.starts_with('@') || it.starts_with("declare "));
        for line in outer.chain(self.functions.iter().map(|it| &it.header)) {
            let Some(name) = syntax::words(line).find_map(|it| it.strip_prefix('@')) else {
                continue;
            };
            let has = |words: [&str; 2]| words.iter().any(|it| syntax::has_word(line, it));
            if has(["declare", "external"]) {
                needed.push(name.into());
            } else if !has(["internal", "private"]) {
                defined.push(name.into());
            }
        }
        [defined, needed]
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.functions.iter().flat_map(Function::instructions)
    }
}

impl Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // A type has to be defined before it is measured, and numbered globals keep their order.
        self.lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        self.functions.iter().try_for_each(|function| function.fmt(out))
    }
}
