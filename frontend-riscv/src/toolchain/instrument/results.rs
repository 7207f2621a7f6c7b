//! A function of C may end without a value, but then its result must not be used (C11 6.9.1).

use rustc_hash::{FxHashMap, FxHashSet};

use super::Instrumenter;
use super::variables::{Event, is_used_unset};
use crate::environment::Annotation;
use crate::toolchain::llvm::{Function, Instruction, Module, Operand, Types, syntax};

/// clang's names for what `return` writes, and how those start for the place of a call's result.
const RESULTS: [&str; 2] = ["%retval", "%agg.result"];
const TEMPORARIES: [&str; 2] = ["%coerce", "%tmp"];
const IS_MISSING: &str = "%rotor.missing";

/// The instruction that gives each value of a function.
struct Flow(FxHashMap<String, Instruction>);

pub fn may_lack_result(module: &Module, types: &Types) -> bool {
    module.functions.iter().any(|it| Flow(it.definitions()).may_lack_result(it, types))
}

impl Flow {
    /// The variable that `address` lies in.
    fn base<'a>(&'a self, mut address: &'a str) -> &'a str {
        while let Some(from) = self.0.get(address).and_then(derived_from) {
            address = from;
        }
        address
    }

    /// The variable that an instruction writes.
    fn target<'a>(&'a self, instruction: &'a Instruction) -> Option<&'a str> {
        written(instruction).map(|address| self.base(address))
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
        (self.0.get(RESULTS[0]).is_some_and(has_bytes)
            || syntax::has_word(&function.header, RESULTS[1]))
            && is_used_unset(&events.collect::<Vec<_>>(), &function.successors())
    }

    /// The values and temporaries that are not only moved into temporaries.
    fn used(&self, function: &Function) -> FxHashSet<String> {
        let (mut pending, mut sources) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for it in function.instructions() {
            let temporary = self.target(it).filter(|it| is_temporary(it));
            let operands =
                syntax::words(&it.text).filter(|&word| temporary.and(written(it)) != Some(word));
            let is_move = derived_from(it).is_some() || it.opcode() == "extractvalue";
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

fn is_temporary(name: &str) -> bool {
    TEMPORARIES.iter().any(|stem| name.starts_with(stem))
}

/// The value that an instruction only casts, or adds an offset to.
fn derived_from(instruction: &Instruction) -> Option<&str> {
    match instruction.opcode() {
        "bitcast" | "trunc" => instruction.operand(0),
        "getelementptr" => instruction.operand(1),
        _ => instruction.intrinsic("ptr.annotation").map(|arguments| arguments[0]),
    }
    .map(|operand| operand.value)
}

/// The address of a store, of a copy, or of the result of a call.
fn written(instruction: &Instruction) -> Option<&str> {
    let Some(call) = instruction.call() else {
        return instruction
            .address()
            .filter(|_| instruction.opcode() == "store")
            .map(|it| it.value);
    };
    let is_target =
        |it: &&&str| call.callee.starts_with("@llvm.mem") || syntax::has_word(it, "sret");
    call.arguments.first().filter(is_target).map(|it| Operand::parse(it).value)
}

impl Instrumenter {
    pub(super) fn judge_results(&self, function: &mut Function) {
        if !self.may_lack_result {
            return;
        }
        let flow = Flow(function.definitions());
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
