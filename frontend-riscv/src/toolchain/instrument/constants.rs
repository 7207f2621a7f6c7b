//! A `const` local variable of C is written only by its initialiser (C11 6.7.3).

use rustc_hash::FxHashSet;

use super::{Instrumenter, Stage};
use crate::environment::{Annotation, Violation};
use crate::toolchain::llvm::{Flow, Function, Instruction, Operand, Types, syntax};

/// clang's names for addresses that an expression computes. Those of an initialiser have others.
const COMPUTED: [&str; 3] = ["%arrayidx", "%arraydecay", "%add.ptr"];

impl Instrumenter<'_> {
    pub(super) fn protect_constants(&self, function: &mut Function) {
        let mut constants = self.debug.variables(function);
        constants.retain(|_, of| self.debug.is_constant(of));
        if self.stage != Stage::Source || !self.is_c || constants.is_empty() {
            return;
        }
        let (flow, mut initialised) = (Flow::new(function), FxHashSet::default());
        let variable = |address: &str| {
            let (name, _) = constants.get_key_value(flow.base(address))?;
            flow.definition(name).filter(|it| it.opcode() == "alloca")
        };
        function.rewrite(|mut instruction, out| {
            if let Some(alloca) = instruction.written().and_then(variable) {
                if initialised.contains(&alloca.result) {
                    self.require(out, "false", Violation::Constant);
                } else if self.is_whole_write(&instruction, alloca.operands()[0]) {
                    initialised.insert(&alloca.result);
                }
            }
            let escaping =
                escaping(&instruction).into_iter().filter(|it| variable(it.value).is_some());
            let protected = Vec::from_iter(escaping.map(|it| {
                (it.value.to_owned(), self.annotate(out, Annotation::Protect, it, None))
            }));
            instruction.text = syntax::replace_words(&instruction.text, |word| {
                protected.iter().find(|(old, _)| old == word).map(|(_, new)| new)
            });
            out.keep(instruction);
        });
    }

    /// An initialiser may store several times to the same bytes of a record, for its bit-fields.
    fn is_whole_write(&self, instruction: &Instruction, of: &str) -> bool {
        match instruction.intrinsic("memcpy") {
            Some(arguments) => arguments[2].value.parse() == Ok(self.types.layout(of).size),
            None => {
                Types::array(of).is_none()
                    && self.types.members(of).is_none()
                    && instruction.opcode() == "store"
            }
        }
    }
}

/// The pointers that an instruction hands on, and that no initialiser goes through.
fn escaping(instruction: &Instruction) -> Vec<Operand<'_>> {
    let operands = match (instruction.opcode(), instruction.call()) {
        ("getelementptr", _) if COMPUTED.iter().any(|it| instruction.is_named(it)) => {
            Vec::from_iter(instruction.operand(1))
        }
        ("store" | "ptrtoint", _) => Vec::from_iter(instruction.operand(0)),
        (_, Some(call))
            if call.callee.starts_with(['@', '%', '(']) && !call.callee.starts_with("@llvm.") =>
        {
            call.arguments.into_iter().map(Operand::parse).collect()
        }
        _ => Vec::new(),
    };
    operands
        .into_iter()
        .filter(|it| Types::is_pointer(it.of) && instruction.written() != Some(it.value))
        .collect()
}
