//! Bounds a pointer that decays from a row of an array of arrays by that row.
//!
//! Programs often treat all rows as one array. So `&m[i][j]` is not bounded, nor is `m[0]` unless it
//! is used as a string, nor a row from which `memcpy` or the like moves several.

use super::calls::Signatures;
use super::members::{PRINTERS, is_string, takes_string};
use super::{Instrumenter, Stage};
use crate::environment::{Annotation, Owner};
use crate::toolchain::llvm::{Flow, Function, Instruction, Operand, Types, Writer, syntax};

impl Instrumenter<'_> {
    pub(super) fn bound_rows(&self, function: &mut Function, own: &Signatures) {
        if self.stage != Stage::Source {
            return;
        }
        let (flow, variables) = (Flow::new(function), self.debug.variables(function));
        function.rewrite(|mut instruction, out| {
            let operands = instruction.operands();
            if let Some(row) = self.decayed_row(&instruction, &flow) {
                let base = Operand::parse(operands[1]);
                instruction = instruction
                    .with(base.value, &self.as_row(out, base, self.types.layout(row).size));
            } else if let ("getelementptr", &[row, base, _]) = (instruction.opcode(), &operands[..])
                && Types::array(row).is_some()
            {
                // With opaque pointers, `&m[1]` and `m[1]` are one constant.
                let (base, first) =
                    (Operand::parse(base), Owner::ROW.with_size(self.types.layout(row).size));
                let first = self.annotate(
                    out,
                    Annotation::EncloseFirst,
                    base,
                    Some(self.word(&first.to_string())),
                );
                instruction = instruction.with(base.value, &first);
            } else if let Some(of) = instruction.written().and_then(|it| variables.get(it))
                && instruction.opcode() == "store"
            {
                let value = Operand::parse(operands[0]);
                let size = self
                    .constant_row(value.value, false)
                    .filter(|_| self.debug.is_pointer_to_number(of));
                if let Some(size) = size {
                    instruction = instruction.with(value.value, &self.as_row(out, value, size));
                }
            } else if let Some(call) = instruction.call() {
                let is_own = own.contains_key(call.callee)
                    || self.whole.signatures.contains_key(call.callee);
                let takes_string = takes_string(call.callee) && !is_own;
                let mut bounded = instruction.clone();
                for argument in call
                    .arguments
                    .iter()
                    .rev()
                    .map(|it| Operand::parse(it))
                    .filter(|_| is_own || takes_string)
                {
                    // Rows that end in newlines are printed as one string.
                    let is_whole = PRINTERS.contains(&call.callee)
                        && syntax::words(argument.value).any(|it| self.flattened.contains(it));
                    let is_text = takes_string && !is_whole;
                    if let Some(size) = self.constant_row(argument.value, is_text) {
                        let start =
                            argument.value.as_ptr().addr() - instruction.text.as_ptr().addr();
                        bounded.text.replace_range(
                            start..start + argument.value.len(),
                            &self.as_row(out, argument, size),
                        );
                    }
                }
                instruction = bounded;
            }
            out.keep(instruction);
        });
    }

    fn as_row(&self, out: &mut Writer, pointer: Operand, size: u64) -> String {
        self.as_member(out, pointer, size, Some(Owner::ROW))
    }

    /// The type of the row that `instruction` takes the first element of, if that is to be bounded.
    fn decayed_row<'a>(&self, instruction: &'a Instruction, flow: &Flow) -> Option<&'a str> {
        let result =
            instruction.result.as_deref().filter(|_| instruction.is_named("%arraydecay"))?;
        let (row, base) = (*instruction.operands().first()?, instruction.operand(1)?.value);
        let selection = flow.definition(base).filter(|it| it.is_named("%arrayidx"))?;
        let (uses, size) = (flow.uses(result), self.types.layout(row).size);
        if Operand::parse(selection.operands().last()?).value == "0" {
            return is_string(instruction, flow).then_some(row);
        }
        let is_whole_rows = |length: &str| {
            let product = flow.definition(length).filter(|it| it.opcode() == "mul");
            let factors = product.map_or(vec![length], |it| syntax::words(&it.text).collect());
            factors.iter().any(|it| it.parse::<u64>().is_ok_and(|it| it.is_multiple_of(size)))
        };
        let calls = uses.iter().filter_map(|(it, _)| it.call());
        let mut lengths = calls
            .filter(|it| it.callee.starts_with("@mem"))
            .filter_map(|it| it.arguments.last().copied());
        (size > 0 && !lengths.any(|it| is_whole_rows(Operand::parse(it).value))).then_some(row)
    }

    /// If a constant `address` is the start of a row of a global, the size of that.
    fn constant_row(&self, address: &str, is_text: bool) -> Option<u64> {
        let (of, indices) = match syntax::constant_operands(address, "getelementptr") {
            Some(operands) => (*operands.first()?, operands.get(2..)?.to_vec()),
            None => (&self.globals.get(address)?[..], vec!["i32 0"; 2]),
        };
        let indices: Vec<u64> = indices
            .iter()
            .map(|it| Operand::parse(it).value.parse().ok())
            .collect::<Option<_>>()?;
        let ((rows, row), &[0, index] | &[0, index, 0]) = (Types::array(of)?, &indices[..]) else {
            return None;
        };
        let (_, element) = Types::array(row)?;
        let is_bounded =
            if is_text { element == "i8" } else { index > 0 && Types::array(element).is_none() };
        (is_bounded && index < rows).then(|| self.types.layout(row).size)
    }
}
