//! Arithmetic on a pointer must not lead before its object, and in C only pointers into one object
//! have an order (C11 6.5.6 and 6.5.8). A null pointer has no members (6.5.2.3).

use super::members::MARK;
use super::{Instrumenter, Stage};
use crate::environment::{Annotation, Violation};
use crate::toolchain::llvm::{Flow, Function, Instruction, Operand, Types, Writer, syntax};

const ORDERS: [&str; 4] = ["icmp ult ", "icmp ule ", "icmp ugt ", "icmp uge "];
/// clang's names for the results of `p + n`, `p--` and `&p[n]`.
const STEPS: [&str; 3] = ["%add.ptr", "%incdec.ptr", "%arrayidx"];

impl Instrumenter<'_> {
    pub(super) fn judge_pointers(&self, function: &mut Function) {
        if self.stage != Stage::Source {
            return;
        }
        let flow = Flow::new(function);
        function.rewrite(|instruction, out| {
            if instruction.opcode() != "phi" && !instruction.is_debug_record() {
                self.judge_order(out, &instruction);
            }
            if let Some(record) = unread_record(&instruction, &flow) {
                let exists = out.value(format!("icmp ne {record}, null"));
                self.require(out, &exists, Violation::NullMember);
            }
            let step = self.step(&instruction, &flow);
            let result = instruction.result.clone().unwrap_or_default();
            out.keep(instruction);
            if let Some((of, base_type, base)) = step {
                let base = Operand { of: &base_type, value: &base };
                self.annotate(
                    out,
                    Annotation::Step,
                    Operand { of: &of, value: &result },
                    Some(base),
                );
            }
        });
    }

    /// In a function, whose caller's objects have no known bounds.
    pub(super) fn judge_long_steps(&self, function: &mut Function) {
        function.rewrite(|instruction, out| {
            let is_step = STEPS.iter().any(|it| instruction.is_named(it));
            let step = instruction.clone();
            out.keep(instruction);
            if let (true, &[_, base, index], Some(result)) =
                (is_step, &step.operands()[..], &step.result)
                && Operand::parse(index).value.starts_with('%')
            {
                let base = Operand::parse(base);
                self.annotate(out, Annotation::Step, base.like(result), Some(base));
            }
        });
    }

    fn judge_order(&self, out: &mut Writer, instruction: &Instruction) {
        let text = &instruction.text;
        if !self.is_c || !text.contains("icmp u") {
            return;
        }
        let constants =
            ORDERS.iter().flat_map(|order| text.match_indices(order)).filter_map(|(at, order)| {
                let rest = Some(&text[at + order.len()..]).filter(|it| it.starts_with('('))?;
                let &[a, b] = &syntax::split(&rest[syntax::groups(rest).next()?], b',')[..] else {
                    return None;
                };
                Some([a, b].map(Operand::parse))
            });
        let is_order = instruction.is_named("%cmp") && ORDERS.iter().any(|it| text.starts_with(it));
        let own =
            instruction.operand(0).zip(instruction.operands().get(1).copied()).filter(|_| is_order);
        for [a, b] in constants.chain(own.map(|(a, b)| [a, a.like(b)])) {
            if Types::is_pointer(a.of) {
                self.annotate(out, Annotation::Order, a, Some(b));
            }
        }
    }

    /// For a step that may go down, and is not just accessed: the type of its result, and its base.
    fn step(&self, instruction: &Instruction, flow: &Flow) -> Option<(String, String, String)> {
        let is_step = instruction.opcode() == "getelementptr"
            && STEPS.iter().any(|it| instruction.is_named(it));
        let operands = is_step.then(|| instruction.operands())?;
        let (base, index) =
            (Operand::parse(operands.get(1)?), Operand::parse(operands.last()?).value);
        let is_natural = index.parse::<u64>().is_ok()
            || flow.definition(index).is_some_and(|it| it.opcode() == "zext");
        // A walk over a list of Linux takes `container_of` its head, which lies in no container.
        let is_offset = operands[0] == "i8" && !index.starts_with('%') && index != "-1";
        let uses = flow.uses(instruction.result.as_deref()?);
        let of = match Types::array(operands[0]) {
            Some((_, element)) if operands.len() > 3 => self.types.pointer_to(element),
            _ => base.of.into(),
        };
        (!is_natural && !is_offset && !uses.iter().all(|&(it, name)| is_access(it, name)))
            .then(|| (of, base.of.into(), base.value.into()))
    }
}

/// For the `mark` of `&p->member`, whose address is handed on: `p`. That of `offsetof` is a constant.
fn unread_record<'a>(mark: &'a Instruction, flow: &'a Flow) -> Option<Operand<'a>> {
    let mut record = *mark.intrinsic(MARK)?.first()?;
    let mut has_selected = false;
    loop {
        let step = flow.definition(record.value)?;
        record = match step.opcode() {
            "bitcast" => step.operand(0)?,
            "getelementptr" if !has_selected => step.operand(1)?,
            "load" | "call" | "phi"
                if step.intrinsic(MARK).is_none() && !step.is_named("%this") =>
            {
                return is_handed_on(mark, flow).then_some(record);
            }
            _ => return None,
        };
        has_selected |= step.opcode() == "getelementptr";
    }
}

/// Whether an `address`, or one that is made from it, is used as a pointer and not just accessed.
fn is_handed_on(address: &Instruction, flow: &Flow) -> bool {
    address.result.iter().flat_map(|it| flow.uses(it)).any(|(user, name)| {
        match user.derived_from() {
            Some(_) => is_handed_on(user, flow),
            None => user.opcode() != "ptrtoint" && !is_access(user, name),
        }
    })
}

/// Whether the check of an access will see what is wrong with `pointer`, and say it better.
fn is_access(instruction: &Instruction, pointer: &str) -> bool {
    let is_library = |name: &str| ["@mem", "@str", "@llvm."].iter().any(|it| name.starts_with(it));
    instruction.opcode() == "getelementptr"
        || instruction.address().is_some_and(|it| it.value == pointer)
        || instruction.call().is_some_and(|it| is_library(it.callee))
}
