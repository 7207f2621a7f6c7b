//! After `longjmp`, a local variable that has changed since `setjmp` has any value, unless it is
//! `volatile` (C11 7.13.2.1). That is shown for those that a compiler may keep in a register.

use super::scopes::{Scopes, is_setjmp};
use super::variables::Variables;
use super::{Instrumenter, Stage};
use crate::environment::Annotation;
use crate::toolchain::llvm::{Flow, Function, Position, Types, Writer, syntax};

/// A variable that is in scope at a call of `setjmp`.
struct Watched {
    call: Position,
    name: String,
    of: String,
    /// Holds whether it has changed since that call.
    flag: String,
}

impl Instrumenter<'_> {
    pub(super) fn clobber_locals(
        &self,
        function: &mut Function,
        variables: &mut Variables,
        scopes: &Scopes,
    ) {
        let calls = function.positioned().filter(|(_, it)| is_setjmp(it) && it.opcode() == "call");
        let calls = Vec::from_iter(calls);
        if self.stage == Stage::Optimised || calls.is_empty() {
            return;
        }
        let (flow, mut watched) = (Flow::new(function), Vec::new());
        for (name, variable) in variables.iter_mut().filter(|(_, it)| it.is_scalar) {
            let Some(of) = flow.definition(name).map(|it| it.operands()[0]) else { continue };
            let is_volatile =
                flow.uses(name).iter().any(|(it, _)| syntax::has_word(&it.text, "volatile"));
            let is_scalar =
                Types::is_pointer(of) || of.starts_with('i') || ["float", "double"].contains(&of);
            for &(call, _) in calls
                .iter()
                .filter(|it| is_scalar && !is_volatile && scopes.is_visible(function, name, **it))
            {
                // So it stays in memory, where only the flag decides what becomes of it.
                variable.may_be_unset = true;
                let flag = format!("%rotor.changed{}", watched.len());
                watched.push(Watched { call, name: name.clone(), of: of.into(), flag });
            }
        }
        let pointer = self.types.pointer_to("i1");
        function.rewrite(|instruction, out| {
            let position = out.position;
            for Watched { call, name, flag, .. } in &watched {
                if position == (0, 0) {
                    out.define(Some(flag.clone()), "alloca i1".into());
                }
                let has_changed = instruction.written() == Some(name);
                if has_changed || position == *call {
                    out.effect(format!("store volatile i1 {has_changed}, {pointer} {flag}"));
                }
            }
            out.keep(instruction);
            watched.iter().filter(|it| it.call == position).for_each(|it| self.clobber(out, it));
        });
    }

    fn clobber(&self, out: &mut Writer, Watched { name, of, flag, .. }: &Watched) {
        let (types, word) = (&self.types, self.types.word);
        let any = self.annotate(out, Annotation::Any, self.word("0"), None);
        let cast = match types.layout(of).size.cmp(&types.layout(word).size) {
            _ if Types::is_pointer(of) => "inttoptr",
            _ if !of.starts_with('i') => "sitofp",
            std::cmp::Ordering::Less => "trunc",
            std::cmp::Ordering::Equal => "bitcast",
            std::cmp::Ordering::Greater => "sext",
        };
        let (any, address) =
            (out.value(format!("{cast} {word} {any} to {of}")), types.pointer_to(of));
        let has_changed = out.value(format!("load volatile i1, {} {flag}", types.pointer_to("i1")));
        let old = out.value(format!("load {of}, {address} {name}"));
        let new = out.value(format!("select i1 {has_changed}, {of} {any}, {of} {old}"));
        out.effect(format!("store {of} {new}, {address} {name}"));
    }
}
