//! Gives an access through a cast of an array the alignment that its type needs (C11 6.3.2.3).
//!
//! clang knows that the array has less, and would access the bytes one by one.

use super::{Instrumenter, Stage};
use crate::toolchain::llvm::{Flow, Function, Instruction, Module, Types, syntax};

/// Whether a module has an access with less alignment than its type.
pub fn has_unaligned_access(module: &Module, types: &Types) -> bool {
    module.instructions().any(|it| unaligned(it, types).is_some())
}

/// The alignment of such an access, and its size.
fn unaligned<'a>(access: &'a Instruction, types: &Types) -> Option<(&'a str, u64)> {
    let value = access.address().and_then(|_| access.operand(0))?;
    let (size, (_, given)) = (types.layout(value.of).size, access.text.rsplit_once(", align ")?);
    // The width of these is the compiler's choice.
    let is_part = access.is_named("%bf.")
        || value.value.starts_with("%bf.")
        || value.of.ends_with([']', '}', '>']);
    (!is_part && size.is_power_of_two() && given.parse::<u64>().ok()? < size)
        .then_some((given, size))
}

impl Instrumenter<'_> {
    pub(super) fn restore_alignment(&self, function: &mut Function) {
        if self.stage != Stage::Source || self.debug.has_unaligned_alias {
            return;
        }
        let flow = Flow::new(function);
        function.rewrite(|instruction, out| {
            let aligned = self.aligned(&instruction, &flow);
            out.keep(aligned.unwrap_or(instruction));
        });
    }

    fn aligned(&self, access: &Instruction, flow: &Flow) -> Option<Instruction> {
        let (given, size) = unaligned(access, &self.types)?;
        let element = self.decayed_element(access.address()?.value, flow)?;
        // A struct is passed as a number too, but only a scalar is said to have no padding.
        let is_struct = |(user, name): (&Instruction, &str)| {
            let mut arguments = user.call().into_iter().flat_map(|it| it.arguments);
            arguments.any(|it| syntax::has_word(it, name) && !syntax::has_word(it, "noundef"))
        };
        let is_passed =
            access.result.as_ref().is_some_and(|it| flow.uses(it).into_iter().any(is_struct));
        let is_cast = !self.may_pack || self.types.layout(element).size < size;
        (is_cast && !is_passed).then(|| access.with(given, &size.to_string()))
    }

    /// The element of the array of integers that `address` lies in.
    fn decayed_element<'a>(&'a self, mut address: &'a str, flow: &'a Flow) -> Option<&'a str> {
        let element = |of| Types::array(of).map(|(_, it)| it).filter(|it| it.starts_with('i'));
        while let Some(definition) = flow.definition(address) {
            let is_decay = definition.is_named("%arraydecay") || definition.is_named("%arrayidx");
            if let Some(element) = element(definition.operands().first()?).filter(|_| is_decay) {
                return Some(element);
            } else if self.may_pack && definition.intrinsic("ptr.annotation").is_some() {
                return None;
            }
            address = definition.derived_from()?;
        }
        element(self.globals.get(syntax::words(address).find(|it| it.starts_with('@'))?)?)
    }
}
