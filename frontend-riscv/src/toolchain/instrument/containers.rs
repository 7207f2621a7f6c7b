//! Gives a pointer the bounds of its whole object again where the source leads it from an array back
//! to the record around that, as `container_of` does.

use rustc_hash::FxHashMap;

use super::{Instrumenter, Stage};
use crate::environment::{Annotation, Owner};
use crate::toolchain::llvm::{Flow, Function, Instruction, Operand, Types, Writer};

impl Instrumenter<'_> {
    pub(super) fn widen_to_containers(&self, function: &mut Function) {
        if self.stage == Stage::Optimised {
            return;
        }
        let (flow, variables) = (Flow::new(function), self.debug.variables(function));
        // Opaque pointers have no casts, but a variable that gets one has a type.
        let assigned = |store: &Instruction| {
            let of = variables.get(store.written().filter(|_| self.types.is_opaque())?)?;
            let pointer = store.operand(0).filter(|it| store.opcode() == "store" && it.of == "ptr");
            pointer
                .and(self.debug.target_names(of))?
                .into_iter()
                .find(|it| self.types.members(it).is_some())
        };
        function.rewrite(|instruction, out| {
            if let Some((of, is_for_numbers)) = self.retreat(&instruction, &flow, &variables) {
                let (result, is_for_numbers) =
                    (out.value(instruction.text.clone()), u8::from(is_for_numbers).to_string());
                let (a, b) = (Operand { of: &of, value: &result }, self.word(&is_for_numbers));
                return out.define(
                    instruction.result,
                    self.annotation(Annotation::Retreat, &of, a, Some(b)),
                );
            }
            let record = assigned(&instruction);
            let viewed = record.as_deref().zip(instruction.operand(0));
            let viewed = viewed.or(self.copied(&instruction, &flow)).or(instruction.viewed());
            let widened = viewed
                .filter(|(_, base)| base.value.starts_with('%'))
                .map(|(of, base)| instruction.with(base.value, &self.enclose(out, of, base)));
            out.keep(widened.unwrap_or(instruction));
        });
    }

    /// With opaque pointers, for a copy to or from a local record: its type, and the other side.
    fn copied<'a>(&self, copy: &'a Instruction, flow: &'a Flow) -> Option<(&'a str, Operand<'a>)> {
        let arguments = copy.intrinsic("memcpy").filter(|_| self.types.is_opaque())?;
        [(0, 1), (1, 0)].into_iter().find_map(|(local, other)| {
            let alloca =
                flow.definition(arguments[local].value).filter(|it| it.opcode() == "alloca")?;
            Some((alloca.operands()[0], arguments[other]))
        })
    }

    /// For a constant step down in bytes, or a cast from a number: the type of its result, and whether
    /// that is just used for numbers.
    fn retreat(
        &self,
        instruction: &Instruction,
        flow: &Flow,
        variables: &FxHashMap<String, &str>,
    ) -> Option<(String, bool)> {
        let is_negative = |index: &str| {
            let index = Operand::parse(index).value;
            index.starts_with('-')
                || flow.definition(index).is_some_and(|it| it.is_named("%idx.neg"))
        };
        let of = match (instruction.opcode(), &instruction.operands()[..]) {
            ("getelementptr", &["i8", _, index]) if is_negative(index) => self.types.pointer,
            ("inttoptr", &[cast]) => cast.rsplit_once(" to ")?.1,
            _ => return None,
        };
        let uses = flow.uses(instruction.result.as_deref()?);
        let is_for_numbers = |(user, name): (&Instruction, &str)| {
            let is_cursor = |variable| {
                variables.get(variable).is_some_and(|of| self.debug.is_pointer_to_number(of))
            };
            user.address().is_some_and(|it| it.value == name || is_cursor(it.value))
        };
        Some((of.into(), uses.into_iter().all(is_for_numbers)))
    }

    /// `base`, which is used as the address of a record of the type `of`.
    fn enclose(&self, out: &mut Writer, of: &str, base: Operand) -> String {
        let (layout, mut steps) = (self.types.layout(of), Vec::new());
        if Types::is_union(of) {
            steps.push((Annotation::EncloseUnion, layout.size));
        } else if layout.has_array && Types::array(of).is_none() {
            let (mut record, mut first) = (of, of);
            while let Some(&[member, ..]) = self.types.members(first).as_deref() {
                (record, first) = (first, member);
            }
            let owner =
                Owner::of(&self.types.structure(record)).with_size(self.types.layout(first).size);
            steps.extend(Types::array(first).map(|_| (Annotation::EncloseFirst, owner)));
            steps.push((Annotation::Enclose, layout.size));
        }
        steps.into_iter().fold(base.value.to_owned(), |pointer, (annotation, operand)| {
            self.annotate(
                out,
                annotation,
                base.like(&pointer),
                Some(self.word(&operand.to_string())),
            )
        })
    }
}
