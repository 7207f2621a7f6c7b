//! What a question takes for granted, in words.

use super::{Property, Query, Side};
use crate::question::Question;

impl Query {
    pub fn stated_assumptions(&self, question: &Question) -> Vec<String> {
        let chosen = question.assumptions.iter().map(|text| format!("at entry, {text}"));
        let own = match self.process() {
            Some(process) => {
                process.assumptions(&self.sides[0].program.image, &self.sides[0].name())
            }
            None => self.assumptions_of_call(question),
        };
        own.into_iter().chain(self.assumption_on_floats()).chain(chosen).collect()
    }

    fn assumption_on_floats(&self) -> Option<String> {
        let rounding =
            if self.is_rounding_free { "any mode" } else { "round to nearest, ties to even" };
        let compared = match &self.property {
            Property::Difference(compared) if compared.memory => {
                "; floats are compared bit by bit, and fflags is not"
            }
            _ => "",
        };
        let has_floats = self.sides.iter().any(|side| side.program.image.extensions.has_floats());
        has_floats.then(|| format!("frm starts as {rounding}{compared}"))
    }

    fn assumptions_of_call(&self, question: &Question) -> Vec<String> {
        let (first, layout) = (&self.sides[0], &self.layout);
        let arguments = match first.signature {
            Some(_) => "arguments are any values of their types; other registers are free",
            None => "arguments and other registers are free at their full width",
        };
        let gp = first.program.global_pointer.map_or("free".into(), |gp| format!("{gp:#x}"));
        let registers = format!(
            "sp is {:#x} with {} KiB of stack, gp is {gp}, tp is {:#x}, and returning ends the run",
            layout.stack_pointer,
            (layout.stack_pointer - layout.stack.start) / 1024,
            layout.thread_pointer,
        );
        let memory = match question.initial_data {
            true => "code, constants and globals start with the file's bytes; other memory is free",
            false => "code and constants hold the file's bytes; globals and other memory are free",
        };
        let pointers = match self.property {
            Property::Difference(_) => {
                "the caller's pointers may alias, but not this call's stack, code or constants"
            }
            _ => {
                "the caller's pointers may alias, but do not touch this call's stack \
                 or write to code or constants"
            }
        };
        let ending = match &self.property {
            Property::AtReturn(_) => Some("only runs that return count"),
            _ if first.is_source => {
                Some("only calls on which the first function ends without a trap count")
            }
            Property::Difference(compared)
                if compared.memory
                    && compared.unsure.is_none()
                    && self.sides.iter().all(|side| side.signature.is_none()) =>
            {
                Some(
                    "only runs that end count, and no device reads memory; the result is all of a0, and no part of it is in \
                     a1, which only DWARF or --output-register can tell",
                )
            }
            Property::Difference(_) => Some("only runs that end count, and no device reads memory"),
            Property::At(_) | Property::AtAnyStep(_) | Property::Failure(_) => None,
        };
        let fixed = [
            arguments,
            &registers,
            memory,
            pointers,
            "only devices, and what the file shows to be volatile, change meanwhile; `sc` never fails spuriously",
        ];
        let has_imports = self.sides.iter().any(|side| !side.program.image.import_area.is_empty());
        let imports = has_imports.then_some(
            "symbols of other files are separate objects, at addresses that rotor has chosen",
        );
        let target = (self.source_target(question))
            .map(|_| "only code that the compiler has kept for the target counts");
        let is_described = |side: &Side| side.program.debug.function_at(side.function).is_some();
        let unseen = first.program.image.annotated.is_empty().then(|| {
            match self.sides.iter().all(is_described) {
                true => "no plain object is accessed through a volatile cast, which can leave no trace",
                false => "no argument leads to a device, and no variable is volatile: only DWARF can tell",
            }
        });
        let events = (self.is_comparison() && !self.compares_events())
            .then_some("memory, and accesses to devices, are not compared");
        let last_page = (self.is_refinement())
            .then_some("the caller has no object in the last 4 KiB of memory");
        let all = fixed.into_iter().chain(last_page).chain(unseen).chain(events);
        let all = all.chain(imports).chain(target).chain(ending);
        all.chain(self.assumptions_of_builds()).map(String::from).collect()
    }
}
