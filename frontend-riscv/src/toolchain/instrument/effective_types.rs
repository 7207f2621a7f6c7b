//! Says by which type each access is made, unless no pointer can lead to its variable.

use super::Instrumenter;
use super::variables::Variables;
use crate::effective_types::TypedAccess;
use crate::environment::Annotation;
use crate::toolchain::llvm::{Function, Instruction};

impl Instrumenter<'_> {
    pub(super) fn tag_accesses(&self, function: &mut Function, variables: &Variables) {
        function.rewrite(|instruction, out| {
            if let (Some(address), Some(access)) = (instruction.address(), self.typed(&instruction))
                && !variables.get(address.value).is_some_and(|it| it.is_scalar)
            {
                let code = access.code().to_string();
                self.annotate(out, Annotation::Typed, address, Some(self.word(&code)));
            }
            out.keep(instruction);
        });
    }

    fn typed(&self, access: &Instruction) -> Option<TypedAccess> {
        let tag = access.type_tag()?;
        let size = u32::try_from(self.types.layout(access.operand(0)?.of).size).ok()?;
        let (is_write, is_aligned) = (
            access.opcode() == "store",
            size > 1 && access.text.ends_with(&format!(", align {size}")),
        );
        (1..=TypedAccess::MAX_SIZE).contains(&size).then_some(TypedAccess {
            tag,
            size,
            is_write,
            is_aligned,
        })
    }
}
