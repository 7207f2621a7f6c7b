//! A function of C may end without a value, but then its result must not be used (C11 6.9.1).

use std::collections::BTreeSet;

use super::variables::{self, Variables};
use super::{Instrumenter, Stage};
use crate::environment::Annotation;
use crate::toolchain::llvm::{Function, Module, Types, syntax};

/// clang's name for the variable that `return` writes.
const RESULT: &str = "%retval";
const IS_MISSING: &str = "%rotor.missing";

pub fn may_lack_result(module: &Module, types: &Types) -> bool {
    module.functions.iter().any(|it| lacks_result(&variables::find(it, types, Stage::Source)))
}

fn lacks_result(variables: &Variables) -> bool {
    variables.get(RESULT).is_some_and(|it| it.is_scalar && it.may_be_unset)
}

impl Instrumenter {
    pub(super) fn judge_results(&self, function: &mut Function, variables: &Variables) {
        if !self.may_lack_result || self.stage != Stage::Source {
            return;
        }
        let texts = function.instructions().filter(|it| !it.is_debug_record()).map(|it| &it.text);
        let used: BTreeSet<String> =
            texts.flat_map(|text| syntax::words(text)).map(String::from).collect();
        let (word, may_lack) = (self.types.word, lacks_result(variables));
        let flag = format!("{} {IS_MISSING}", self.types.pointer_to(word));
        function.rewrite(|instruction, out| {
            if may_lack && out.position == (0, 0) {
                out.define(Some(IS_MISSING.into()), format!("alloca {word}"));
                out.effect(format!("store {word} 1, {flag}"));
            }
            match instruction.opcode() {
                "store"
                    if may_lack && instruction.address().is_some_and(|it| it.value == RESULT) =>
                {
                    out.effect(format!("store {word} 0, {flag}"));
                }
                "ret" if may_lack => {
                    let is_missing = out.value(format!("load {word}, {flag}"));
                    self.annotate(out, Annotation::Return, self.word(&is_missing), None);
                }
                _ => {}
            }
            let is_call = instruction
                .call()
                .is_some_and(|it| !it.callee.starts_with("@llvm.") && !it.callee.starts_with('"'));
            let is_used =
                instruction.result.as_ref().filter(|_| is_call).map(|it| used.contains(it));
            out.keep(instruction);
            if let Some(is_used) = is_used {
                self.annotate(
                    out,
                    Annotation::Returned,
                    self.word(if is_used { "1" } else { "0" }),
                    None,
                );
            }
        });
    }
}
