//! Bounds a pointer that decays from a row of an array of arrays by that row.
//!
//! Programs often treat all rows as one array. So `&m[i][j]` is not bounded, nor is a row from which
//! `memcpy` or the like moves several.

use super::members::MARK;
use super::{Instrumenter, Stage};
use crate::environment::{Annotation, Owner};
use crate::toolchain::llvm::{Flow, Function, Instruction, Operand, Types, syntax};

/// clang's names for the addresses of `m[i]`, `*(m + i)`, `*++m` and `*m`.
const SELECTIONS: [&str; 4] = ["%arrayidx", "%add.ptr", "%incdec.ptr", "%arraydecay"];

impl Instrumenter<'_> {
    pub(super) fn bound_rows(&self, function: &mut Function) {
        if self.stage != Stage::Source {
            return;
        }
        let flow = Flow::new(function);
        function.rewrite(|mut instruction, out| {
            let operands = instruction.operands();
            if let Some(size) = self.decayed_row(&instruction, &flow) {
                let base = Operand::parse(operands[1]);
                let row = self.as_member(out, base, size, Some(Owner::ROW));
                instruction = instruction.with(base.value, &row);
            } else if let ("getelementptr", &[row, base, _]) = (instruction.opcode(), &operands[..])
                && Types::array(row).is_some()
            {
                // A pointer to the first element of a row may be cast back to one to rows.
                let (base, first) =
                    (Operand::parse(base), Owner::ROW.with_size(self.types.layout(row).size));
                let first = self.annotate(
                    out,
                    Annotation::EncloseFirst,
                    base,
                    Some(self.word(&first.to_string())),
                );
                instruction = instruction.with(base.value, &first);
            }
            out.keep(instruction);
        });
    }

    /// The size of the row that `instruction` takes the first element of, if that is to be bounded.
    fn decayed_row(&self, instruction: &Instruction, flow: &Flow) -> Option<u64> {
        let result =
            instruction.result.as_deref().filter(|_| instruction.is_named("%arraydecay"))?;
        let (row, base) = (*instruction.operands().first()?, instruction.operand(1)?.value);
        let selection = flow.definition(base)?;
        // An array that `object.*pointer` selects has no mark of a member.
        let is_row = selection.opcode() == "load"
            || SELECTIONS.iter().any(|it| selection.is_named(it))
            || flow.uncast(base).starts_with("%memptr.offset")
            || is_passed_row(selection, row, flow);
        let (uses, size) = (flow.uses(result), self.types.layout(row).size);
        let is_whole_rows = |length: &str| {
            let product = flow.definition(length).filter(|it| it.opcode() == "mul");
            let factors = product.map_or(vec![length], |it| syntax::words(&it.text).collect());
            factors.iter().any(|it| it.parse::<u64>().is_ok_and(|it| it.is_multiple_of(size)))
        };
        let calls = uses.iter().filter_map(|(it, _)| it.call());
        let mut lengths = calls
            .filter(|it| it.callee.starts_with("@mem"))
            .filter_map(|it| it.arguments.last().copied());
        let is_bounded =
            is_row && size > 0 && !lengths.any(|it| is_whole_rows(Operand::parse(it).value));
        is_bounded.then_some(size)
    }
}

/// Whether a call or a condition gives an array of the type `row`. A member has its bounds by then.
fn is_passed_row(selection: &Instruction, row: &str, flow: &Flow) -> bool {
    let is_member =
        |value| flow.definition(flow.uncast(value)).is_some_and(|it| it.intrinsic(MARK).is_some());
    let may_be_flexible = Types::array(row).is_none_or(|(length, _)| length <= 1);
    selection.is_named("%call") && !may_be_flexible
        || selection.is_named("%cond") && !syntax::words(&selection.text).any(is_member)
}
