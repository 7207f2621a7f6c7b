//! Takes back what the IR promises of a correct program. An optimiser would remove the very runs
//! that break those promises.

use super::{Instrumenter, Purpose, Stage};
use crate::environment::Violation;
use crate::toolchain::llvm::{Module, syntax};

#[rustfmt::skip]
const PROMISES: [&str; 24] = [
    "inbounds", "nusw", "nsw", "nuw", "exact", "nneg", "nonnull", "noundef", "noalias", "range",
    "dereferenceable", "dereferenceable_or_null", "mustprogress", "willreturn", "readnone",
    "readonly", "argmemonly", "memory", "allocsize", "builtin", "optnone", "writable",
    "dead_on_unwind", "initializes",
];

impl Instrumenter<'_> {
    pub(super) fn withdraw_promises(&self, module: &mut Module) {
        if self.purpose == Purpose::Process {
            module.replace_words(|word| match word {
                // It need not be inlined, and may have no other definition.
                "available_externally" => Some("linkonce_odr"),
                _ => PROMISES.contains(&word).then_some(""),
            });
        }
        for line in &mut module.lines {
            if line.starts_with("attributes ") {
                // A group must not be empty.
                *line = line.replace("{ }", "{ nounwind }");
            } else if line.starts_with('@') && self.purpose != Purpose::Reference {
                let is_sanitizers = line[1..].starts_with(|first: char| first.is_ascii_digit());
                if !is_sanitizers || self.stage != Stage::Source {
                    *line = separate_object(line);
                }
            }
        }
        for function in &mut module.functions {
            function.rewrite(|mut instruction, out| {
                if let Some(arguments) = instruction.intrinsic("assume") {
                    return self.require(out, arguments[0].value, Violation::Domain);
                } else if ["trap", "ubsantrap"].iter().any(|it| instruction.intrinsic(it).is_some())
                {
                    return out.effect("call void asm sideeffect \"ebreak\", \"\"()".into());
                } else if instruction.opcode() == "unreachable" && self.purpose == Purpose::Process
                {
                    self.require(out, "false", Violation::Domain);
                }
                let location = instruction.location().map(|it| format!(", !dbg {it}"));
                instruction.metadata = location.unwrap_or_default();
                out.keep(instruction);
            });
        }
    }
}

/// The definition of a global, such that it has a symbol with a size and shares no bytes.
fn separate_object(line: &str) -> String {
    syntax::replace_words(line, |word| match word {
        "private" => Some("internal"),
        "unnamed_addr" | "local_unnamed_addr" => Some(""),
        _ => None,
    })
}
