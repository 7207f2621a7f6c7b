//! After `longjmp`, a local variable that has changed since `setjmp` has any value, unless it is
//! `volatile` (C11 7.13.2.1). That is shown for those that a compiler may keep in registers.

use super::scopes::{Scopes, is_setjmp};
use super::{Instrumenter, Stage};
use crate::toolchain::llvm::{Flow, Function, Instruction, Position, Writer, syntax};

/// No compiler keeps a larger variable in registers.
const MAX_SIZE: u64 = 128;

/// A variable that is in scope at a call of `setjmp`.
struct Watched {
    call: Position,
    name: String,
    of: String,
    /// Holds whether it has changed since that call.
    flag: String,
}

impl Instrumenter<'_> {
    /// Gives the names of the variables that are watched.
    pub(super) fn clobber_locals(&self, function: &mut Function, scopes: &Scopes) -> Vec<String> {
        let calls = function.positioned().filter(|(_, it)| is_setjmp(it) && it.opcode() == "call");
        let calls = Vec::from_iter(calls);
        if self.stage == Stage::Optimised || calls.is_empty() {
            return Vec::new();
        }
        let (flow, mut watched) = (Flow::new(function), Vec::new());
        for alloca in function.instructions().filter(|it| it.opcode() == "alloca") {
            let (name, of) = (alloca.result.clone().unwrap_or_default(), alloca.operands()[0]);
            let is_plain = self.types.layout(of).size <= MAX_SIZE && is_private(&flow, &name);
            for &(call, _) in
                calls.iter().filter(|it| is_plain && scopes.is_visible(function, &name, **it))
            {
                let flag = format!("%rotor.changed{}", watched.len());
                watched.push(Watched { call, name: name.clone(), of: of.into(), flag });
            }
        }
        let pointer = self.types.pointer_to("i1");
        function.rewrite(|instruction, out| {
            let position = out.position;
            for Watched { call, name, of, flag } in &watched {
                if position == (0, 0) {
                    out.define(Some(flag.clone()), "alloca i1".into());
                    out.define(Some(format!("{flag}.unset")), format!("alloca {of}"));
                }
                let has_changed = instruction.written().is_some_and(|it| flow.base(it) == name);
                if has_changed || position == *call {
                    out.effect(format!("store volatile i1 {has_changed}, {pointer} {flag}"));
                }
            }
            out.keep(instruction);
            watched.iter().filter(|it| it.call == position).for_each(|it| self.clobber(out, it));
        });
        watched.into_iter().map(|it| it.name).collect()
    }

    fn clobber(&self, out: &mut Writer, Watched { name, of, flag, .. }: &Watched) {
        let pointer = self.types.pointer_to(of);
        let has_changed =
            out.value(format!("load volatile i1, {} {flag}", self.types.pointer_to("i1")));
        let [any, old] = [&format!("{flag}.unset"), name]
            .map(|it| out.value(format!("load {of}, {pointer} {it}")));
        let new = out.value(format!("select i1 {has_changed}, {of} {any}, {of} {old}"));
        out.effect(format!("store {of} {new}, {pointer} {name}"));
    }
}

/// Whether an `address` is only used for accesses that are not `volatile`.
fn is_private(flow: &Flow, address: &str) -> bool {
    let is_access = |it: &Instruction, name: &str| {
        it.address().is_some_and(|it| it.value == name) && !syntax::has_word(&it.text, "volatile")
            || it.intrinsic("lifetime.").or(it.intrinsic("mem")).is_some()
    };
    flow.uses(address).into_iter().all(|(it, name)| match &it.result {
        Some(part) if it.derived_from() == Some(name) => is_private(flow, part),
        _ => is_access(it, name),
    })
}
