//! Bounds a pointer that decays from a row of variable length, by the rules of `rows`.
//!
//! `m[i]` and `&m[i]` are the same instructions. So `folding` has made the first `(&m[i])[zero]`,
//! which also shows the length: clang multiplies the zero by it.

use super::{Instrumenter, Stage};
use crate::environment::{Annotation, Owner};
use crate::toolchain::llvm::{Flow, Function, Instruction, Operand, Writer};

const MOVERS: [&str; 6] = ["@memcpy", "@mempcpy", "@memmove", "@memset", "@memcmp", "@memchr"];

struct Row<'a> {
    element: &'a str,
    length: &'a str,
    decays: bool,
}

impl<'a> Row<'a> {
    fn selected_by(address: &str, flow: &'a Flow) -> Option<Self> {
        let step = flow.definition(address).filter(|it| it.opcode() == "getelementptr")?;
        let &[element, _, index] = &step.operands()[..] else { return None };
        if step.is_named("%vla.inc") {
            return Some(Self { element, length: Operand::parse(index).value, decays: false });
        }
        let product =
            flow.definition(Operand::parse(index).value).filter(|it| it.scales_by_length())?;
        let row = flow.definition(product.operand(0)?.value);
        let decays = row.is_some_and(|it| it.intrinsic("annotation").is_some());
        Some(Self { element, length: product.operands().get(1)?, decays })
    }
}

impl Instrumenter<'_> {
    pub(super) fn bound_variable_rows(&self, function: &mut Function) {
        if self.stage != Stage::Source
            || !function.instructions().any(Instruction::scales_by_length)
        {
            return;
        }
        let flow = Flow::new(function);
        function.rewrite(|mut instruction, out| {
            let result = instruction.result.clone().unwrap_or_default();
            let is_moved = || flow.uses(&result).iter().any(|(it, _)| moved_bytes(it).is_some());
            if let Some(row) =
                Row::selected_by(&result, &flow).filter(|it| !it.decays || !is_moved())
                && let Some(base) = instruction.operand(1)
            {
                instruction = instruction.with(base.value, &self.rebound(out, base, &row));
            }
            for position in [0, 1] {
                instruction =
                    self.bound_argument(out, &instruction, position, &flow).unwrap_or(instruction);
            }
            out.keep(instruction);
        });
    }

    /// The `base` from which `row` is selected.
    fn rebound(&self, out: &mut Writer, base: Operand, row: &Row) -> String {
        let size = self.row_size(out, row);
        if row.decays {
            return self.annotate(out, Annotation::Member, base, Some(self.word(&size)));
        }
        // A pointer to the first element of a row may be cast back to one to rows.
        let shifted = out.value(format!("shl {}, {}", self.word(&size), Owner::BITS));
        let first = out.value(format!("or {}, {}", self.word(&shifted), Owner::ROW.0));
        self.annotate(out, Annotation::EncloseFirst, base, Some(self.word(&first)))
    }

    /// A `call` of `memcpy` or the like, in which a row is bounded unless whole rows are moved.
    fn bound_argument(
        &self,
        out: &mut Writer,
        call: &Instruction,
        position: usize,
        flow: &Flow,
    ) -> Option<Instruction> {
        let length = moved_bytes(call)?;
        let pointer = Operand::parse(call.call()?.arguments.get(position)?);
        let row = Row::selected_by(flow.uncast(pointer.value), flow).filter(|it| it.decays)?;
        let size = self.row_size(out, &row);
        let rest = out.value(format!("urem {length}, {size}"));
        let is_whole = out.value(format!("icmp eq {}, 0", self.word(&rest)));
        let room = out.value(format!("select i1 {is_whole}, {length}, {}", self.word(&size)));
        let row = self.annotate(out, Annotation::Member, pointer, Some(self.word(&room)));
        Some(call.with(pointer.value, &row))
    }

    fn row_size(&self, out: &mut Writer, row: &Row) -> String {
        out.value(format!("mul {}, {}", self.word(row.length), self.types.layout(row.element).size))
    }
}

fn moved_bytes(instruction: &Instruction) -> Option<Operand<'_>> {
    let call = instruction.call().filter(|it| MOVERS.contains(&it.callee))?;
    call.arguments.get(2).copied().map(Operand::parse)
}
