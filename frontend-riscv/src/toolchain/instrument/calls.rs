//! A function has to be called by its own type (C11 6.5.2.2). All pointers count as one type.
//!
//! As in clang's KCFI, a word before each function holds a hash of its type.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Instrumenter, Stage};
use crate::environment::{Annotation, Violation, signature_word};
use crate::toolchain::llvm::{Function, Instruction, Module, Operand, Types, Writer, syntax};

/// The word of each function, by its name.
pub type Signatures = FxHashMap<String, u32>;

/// Those of the functions that `module` defines, `with_internal` ones or without.
pub fn signatures(module: &Module, types: &Types, with_internal: bool) -> Signatures {
    let is_visible = |it: &&Function| with_internal || !syntax::has_word(&it.header, "internal");
    let functions = module.functions.iter().filter(is_visible);
    functions.map(|it| (it.name().into(), of_function(it, types))).collect()
}

fn of_function(function: &Function, types: &Types) -> u32 {
    let before = function.header.split(function.name()).next().unwrap_or_default();
    signature(types, syntax::trailing_type(before), &function.parameters())
}

fn signature(types: &Types, result: &str, parameters: &[&str]) -> u32 {
    let all = parameters.iter().map(|it| syntax::leading_type(it).0).chain([result]);
    signature_word(FxBuildHasher.hash_one(Vec::from_iter(all.map(|it| types.structure(it)))))
}

impl Instrumenter<'_> {
    pub(super) fn judge_calls(&self, function: &mut Function, own: &Signatures) {
        if self.stage != Stage::Source {
            return;
        }
        let header = &function.header;
        let ends = syntax::outermost(header, b' ').filter(|&at| {
            [" personality ", " !", " {"].iter().any(|it| header[at..].starts_with(it))
        });
        let start = header.find(function.name()).unwrap_or(0);
        let end = ends.into_iter().find(|&at| at > start).unwrap_or(header.len());
        let prefix = format!(" prefix i32 {}", of_function(function, &self.types));
        function.header.insert_str(end, &prefix);
        function.rewrite(|instruction, out| {
            self.judge_call(out, &instruction, own);
            out.keep(instruction);
        });
    }

    fn judge_call(
        &self,
        out: &mut Writer,
        instruction: &Instruction,
        own: &Signatures,
    ) -> Option<()> {
        let call = instruction.call().filter(|it| it.callee.starts_with(['@', '%', '(']))?;
        let (result, parameters) = instruction.call_type()?;
        let expected = signature(&self.types, result, &parameters);
        if call.callee.starts_with('%') {
            let listed = Vec::from_iter(parameters.iter().map(|it| syntax::leading_type(it).0));
            let of = self.types.pointer_to(&format!("{result} ({})", listed.join(", ")));
            let (callee, expected) =
                (Operand { of: &of, value: call.callee }, expected.to_string());
            self.annotate(out, Annotation::Call, callee, Some(self.word(&expected)));
        } else {
            let name = syntax::words(call.callee).find(|it| it.starts_with('@'))?;
            if *own.get(name).or(self.whole.signatures.get(name))? != expected {
                self.require(out, "false", Violation::FunctionType);
            }
        }
        Some(())
    }
}
