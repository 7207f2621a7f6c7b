//! The undefined arithmetic that UBSan does not see: the difference of pointers into different
//! objects, and all of it in IR that comes without UBSan.

use std::collections::BTreeSet;

use super::{Instrumenter, Stage, hidden};
use crate::environment::{Annotation, Violation};
use crate::toolchain::llvm::{Function, Instruction, Module, Operand, Writer, syntax};

/// clang's name for the difference of two pointers in bytes.
const DIFFERENCE: &str = "%sub.ptr.sub";

/// The operands of each constant expression that subtracts two addresses.
pub fn constant_differences(module: &Module) -> BTreeSet<String> {
    module.instructions().flat_map(|it| subtractions(&it.text)).map(String::from).collect()
}

fn subtractions(text: &str) -> impl Iterator<Item = &str> {
    let operands = text
        .match_indices("sub (")
        .filter_map(|(at, _)| Some(&text[at..][syntax::groups(&text[at..]).next()?]));
    operands.filter(|it| {
        syntax::split(it, b',')
            .iter()
            .all(|it| it[it.find(' ').unwrap_or(0)..].starts_with(" ptrtoint"))
    })
}

impl Instrumenter<'_> {
    pub(super) fn judge_arithmetic(&self, function: &mut Function) {
        function.rewrite(|instruction, out| {
            let mut pairs: Vec<Vec<&str>> = Vec::new();
            if instruction.opcode() != "phi" && !instruction.is_debug_record() {
                let constants =
                    subtractions(&instruction.text).filter(|it| self.differences.contains(*it));
                pairs.extend(constants.map(|it| syntax::split(it, b',')));
            }
            if instruction.result.as_ref().is_some_and(|it| it.starts_with(DIFFERENCE)) {
                pairs.push(instruction.operands());
            }
            for pair in pairs {
                let [a, b] =
                    [0, 1].map(|at| self.word(pair[at].trim_start_matches(self.types.word)));
                self.annotate(out, Annotation::Difference, a, Some(b));
            }
            if self.stage == Stage::Unoptimised {
                self.judge_operation(out, &instruction);
            }
            let division = self.kept_division(out, &instruction);
            out.keep(division.unwrap_or(instruction));
        });
    }

    /// The back end would multiply by an inverse, which hides the range of a remainder.
    fn kept_division(&self, out: &mut Writer, instruction: &Instruction) -> Option<Instruction> {
        let is_division = matches!(instruction.opcode(), "udiv" | "sdiv" | "urem" | "srem");
        let &[first, divisor] = &instruction.operands()[..] else { return None };
        let (of, _) = syntax::leading_type(first);
        let is_hard = !divisor.parse::<i64>().ok()?.unsigned_abs().is_power_of_two();
        (is_division && is_hard && ["i32", self.types.word].contains(&of))
            .then(|| instruction.with(divisor, &hidden(out, Operand { of, value: divisor })))
    }

    /// Before it is optimised, an operation that would give poison is one that the source makes.
    fn judge_operation(&self, out: &mut Writer, instruction: &Instruction) -> Option<()> {
        let &[first, b] = &instruction.operands()[..] else { return None };
        let (opcode, (of, a)) = (instruction.opcode(), syntax::leading_type(first));
        let bits: u32 = of.strip_prefix('i')?.parse().ok()?;
        let holds = match opcode {
            "shl" | "lshr" | "ashr" => out.value(format!("icmp ult {of} {b}, {bits}")),
            "add" | "sub" | "mul" if syntax::has_word(&instruction.text, "nsw") => {
                let (wide, narrow) =
                    (format!("i{}", 2 * bits), out.value(format!("{opcode} {of} {a}, {b}")));
                let [a, b, narrow] =
                    [a, b, &narrow].map(|it| out.value(format!("sext {of} {it} to {wide}")));
                let exact = out.value(format!("{opcode} {wide} {a}, {b}"));
                out.value(format!("icmp eq {wide} {exact}, {narrow}"))
            }
            _ => return None,
        };
        self.require(out, &holds, Violation::Domain);
        Some(())
    }
}
