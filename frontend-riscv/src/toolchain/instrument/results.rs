//! A function of C may end without a value, but then its result must not be used (C11 6.9.1).

use rustc_hash::{FxHashMap, FxHashSet};

use super::Instrumenter;
use super::variables::{Event, is_used_unset};
use crate::environment::Annotation;
use crate::toolchain::llvm::{Flow, Function, Instruction, Module, Types, syntax};

/// clang's names for what `return` writes, and how those start for the place of a call's result.
const RESULTS: [&str; 2] = ["%retval", "%agg.result"];
const TEMPORARIES: [&str; 2] = ["%coerce", "%tmp"];
const IS_MISSING: &str = "%rotor.missing";

/// How the results of a function and of its calls move.
struct Results(Flow);

pub fn may_lack_result(module: &Module, types: &Types) -> bool {
    module.functions.iter().any(|it| Results(Flow::new(it)).may_lack_result(it, types))
}

impl Results {
    /// The variable that an instruction writes.
    fn target<'a>(&'a self, instruction: &'a Instruction) -> Option<&'a str> {
        instruction.written().map(|address| self.0.base(address))
    }

    fn gives_result(&self, instruction: &Instruction) -> bool {
        self.target(instruction).is_some_and(|it| RESULTS.contains(&it))
    }

    fn may_lack_result(&self, function: &Function, types: &Types) -> bool {
        let has_bytes = |it: &Instruction| types.layout(it.operands()[0]).size > 0;
        let event = |it: &Instruction| match it.opcode() {
            "ret" => Some(Event::Use),
            _ => self.gives_result(it).then_some(Event::Assignment),
        };
        let events = function.positioned().filter_map(|((block, _), it)| Some((block, event(it)?)));
        (self.0.definition(RESULTS[0]).is_some_and(has_bytes)
            || syntax::has_word(&function.header, RESULTS[1]))
            && is_used_unset(&events.collect::<Vec<_>>(), &function.successors())
    }

    /// The values and temporaries that are not only moved into temporaries.
    fn used(&self, function: &Function) -> FxHashSet<String> {
        let (mut pending, mut sources) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for it in function.instructions() {
            let temporary = self.target(it).filter(|it| is_temporary(it));
            let operands =
                syntax::words(&it.text).filter(|&word| temporary.and(it.written()) != Some(word));
            let is_move = it.derived_from().is_some() || it.opcode() == "extractvalue";
            let is_copy = it.opcode() == "store" || it.intrinsic("mem").is_some();
            match it.result.as_deref().filter(|_| is_move).or(temporary.filter(|_| is_copy)) {
                _ if it.is_debug_record() || it.intrinsic("lifetime.").is_some() => {}
                Some(destination) => sources.entry(destination).or_default().extend(operands),
                None => pending.extend(operands),
            }
        }
        let mut used = FxHashSet::default();
        while let Some(name) = pending.pop() {
            used.insert(name.to_owned());
            pending.extend(sources.remove(name).into_iter().flatten());
        }
        used
    }
}

pub(super) fn is_temporary(name: &str) -> bool {
    TEMPORARIES.iter().any(|stem| name.starts_with(stem))
}

impl Instrumenter<'_> {
    pub(super) fn judge_results(&self, function: &mut Function) {
        if !self.whole.may_lack_result {
            return;
        }
        let flow = Results(Flow::new(function));
        // In C++ it is undefined at once, and UBSan sees it.
        let (used, may_lack) =
            (flow.used(function), self.is_c && flow.may_lack_result(function, &self.types));
        let word = self.types.word;
        let flag = format!("{} {IS_MISSING}", self.types.pointer_to(word));
        function.rewrite(|instruction, out| {
            if may_lack && out.position == (0, 0) {
                out.define(Some(IS_MISSING.into()), format!("alloca {word}"));
                out.effect(format!("store {word} 1, {flag}"));
            }
            if may_lack && flow.gives_result(&instruction) {
                out.effect(format!("store {word} 0, {flag}"));
            } else if may_lack && instruction.opcode() == "ret" {
                let is_missing = out.value(format!("load {word}, {flag}"));
                self.annotate(out, Annotation::Return, self.word(&is_missing), None);
            }
            let call = instruction.call().filter(|it| it.callee.starts_with(['@', '%', '(']));
            let in_memory =
                flow.target(&instruction).map(|it| !is_temporary(it) || used.contains(it));
            let is_used = in_memory.or(instruction.result.as_ref().map(|it| used.contains(it)));
            let is_used = call.filter(|it| !it.callee.starts_with("@llvm.")).and(is_used);
            out.keep(instruction);
            if let Some(is_used) = is_used.map(|it| u8::from(it).to_string()) {
                self.annotate(out, Annotation::Returned, self.word(&is_used), None);
            }
        });
    }
}
