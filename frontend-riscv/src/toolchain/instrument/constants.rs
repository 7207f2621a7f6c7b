//! A `const` local variable is written only by its initialiser (C11 6.7.3).

use super::{Instrumenter, Stage};
use crate::environment::{Annotation, Violation};
use crate::toolchain::llvm::{Flow, Function, Instruction, Operand, Position, Types, syntax};

/// clang's names for addresses that an expression computes. Those of an initialiser have others.
const COMPUTED: [&str; 3] = ["%arrayidx", "%arraydecay", "%add.ptr"];

impl Instrumenter<'_> {
    pub(super) fn protect_constants(&self, function: &mut Function) {
        let mut constants = self.debug.variables(function);
        constants.retain(|_, of| self.debug.is_constant(of));
        if self.stage != Stage::Source || constants.is_empty() {
            return;
        }
        let flow = Flow::new(function);
        // An object of a class has a constructor, and may have `mutable` members.
        let variable = |address: &str| {
            let (name, _) = constants.get_key_value(flow.base(address))?;
            let alloca = flow.definition(name).filter(|it| it.opcode() == "alloca")?;
            let of = alloca.operands()[0];
            (self.is_c || !self.types.structure(of).contains('{')).then_some(of)
        };
        let writes = function.positioned().filter_map(|(position, it)| {
            let address = it.written()?;
            Some((position, flow.base(address), self.written_part(it, variable(address)?, &flow)?))
        });
        let writes = Vec::from_iter(writes);
        let is_second = |(position, name, part): &&(Position, &str, String)| {
            let mut earlier = writes.iter().filter(|it| it.0 < *position && it.1 == *name);
            earlier.any(|(first, _, other)| {
                (other.is_empty() || other == part) && function.dominates(first.0, position.0)
            })
        };
        let overwrites = Vec::from_iter(writes.iter().filter(is_second).map(|it| it.0));
        function.rewrite(|mut instruction, out| {
            if overwrites.contains(&out.position) {
                self.require(out, "false", Violation::Constant);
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

    /// Names the part of a variable of the type `of` that is written, and is empty for all of it.
    /// `None` for what an initialiser may write again: zeros, and the bytes of bit-fields.
    fn written_part(&self, write: &Instruction, of: &str, flow: &Flow) -> Option<String> {
        if let Some(arguments) = write.intrinsic("memcpy") {
            return (arguments[2].value.parse() == Ok(self.types.layout(of).size))
                .then(String::new);
        }
        let value = write
            .operand(0)
            .filter(|it| write.opcode() == "store" && !it.value.starts_with("%bf."))?;
        if Types::array(of).is_none() && self.types.members(of).is_none() {
            return Some(String::new());
        }
        let (mut part, mut address) = (value.of.to_owned(), write.written()?);
        while let Some((step, from)) =
            flow.definition(address).and_then(|it| Some((it, it.derived_from()?)))
        {
            if step.opcode() == "getelementptr" {
                let operands = step.operands();
                part += &format!(" {} {:?}", operands[0], &operands[2..]);
            }
            address = from;
        }
        Some(part)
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
