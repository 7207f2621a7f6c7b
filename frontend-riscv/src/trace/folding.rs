//! Folds what does not bear on the end of a run: the middle rounds of loops, and the calls that give
//! nothing to its last values. Those are found by a dynamic slice (Agrawal and Horgan, PLDI 1990),
//! of data alone: a check that was passed on the way would draw in all that it has looked at.

use binary::isa::{Instruction, Register};
use rustc_hash::FxHashMap;

use crate::execute::interpreter::Interpreter;
use crate::machine::Choice;

/// A run with no more lines is shown whole.
const SHORT_RUN: usize = 40;
/// How many of a loop's last rounds are shown beside its first.
const LAST_ROUNDS: usize = 2;

/// What the folding needs to know of a step.
#[derive(Default)]
struct Step {
    /// The step that has made the call in which this one is.
    call: Option<usize>,
    /// The steps that have given its operands.
    operands: Vec<usize>,
    /// Whether it reads a device or takes an interrupt, which is always shown.
    is_notable: bool,
    is_relevant: bool,
}

/// Says which of the `lines`, which are steps of a fresh `run` through `pcs`, are shown.
pub fn shown(run: Interpreter, pcs: &[u64], lines: &[usize]) -> Vec<bool> {
    if lines.len() <= SHORT_RUN {
        return vec![true; lines.len()];
    }
    let steps = slice(run, pcs);
    // A call counts as a visit of its own place, so that a round which is folded takes it along.
    let mut is_visit = vec![false; steps.len()];
    lines
        .iter()
        .copied()
        .chain(steps.iter().filter_map(|it| it.call))
        .for_each(|at| is_visit[at] = true);
    let visits = || (0..steps.len()).filter(|&at| is_visit[at]);
    let mut counts = FxHashMap::<_, (usize, usize)>::default();
    visits().for_each(|at| counts.entry((steps[at].call, pcs[at])).or_default().1 += 1);
    let mut is_shown = vec![false; steps.len()];
    for at in visits() {
        let (before, all) = counts.entry((steps[at].call, pcs[at])).or_default();
        let is_in_middle = *before > 0 && *all - *before > LAST_ROUNDS;
        *before += 1;
        let is_open = steps[at].call.is_none_or(|call| is_shown[call] && steps[call].is_relevant);
        is_shown[at] = is_open && !is_in_middle;
    }
    let ends = lines.iter().copied().skip(1).chain([steps.len()]);
    let has_note = |first, end| steps[first..end].iter().any(|it: &Step| it.is_notable);
    lines
        .iter()
        .zip(ends)
        .map(|(&at, end)| is_shown[at] || has_note(at, end) || end == steps.len())
        .collect()
}

/// The steps of `run`. A call is relevant if it is still open at the end, or has a step that is.
fn slice(mut run: Interpreter, pcs: &[u64]) -> Vec<Step> {
    let image = &run.context.side.program.image;
    let (mut steps, mut calls, mut writers) =
        (Vec::<Step>::new(), Vec::new(), [None; Register::COUNT]);
    let mut last_branch = None;
    for (at, &pc) in pcs.iter().enumerate() {
        let mut step = Step { call: calls.last().copied(), ..Step::default() };
        let instruction = image.instruction_at(pc).unwrap_or(Instruction::Fence);
        let (target, sources) = instruction.registers();
        let cell = |base: Register, offset| image.beside(run.registers()[base.index()], offset);
        let loaded = match instruction {
            Instruction::Load { base, offset, .. } => run.written_at(cell(base, offset)),
            Instruction::Atomic { base, .. } => run.written_at(cell(base, 0)),
            _ => None,
        };
        step.operands.extend(
            sources.iter().filter_map(|it| writers[it.index()]).chain(loaded.filter(|&it| it < at)),
        );
        // To follow the frames would draw in every call.
        if ![Register::ZERO, Register::SP, Register::RA].contains(&target) {
            writers[target.index()] = restored(instruction, loaded, &steps).unwrap_or(Some(at));
        }
        last_branch =
            matches!(instruction, Instruction::Branch { .. }).then_some(at).or(last_branch);
        let known = run.choices.len();
        run.step();
        step.is_notable = run.choices[known..].iter().any(|&(choice, _)| match choice {
            Choice::Volatile(address) => !image.mapped.contains(address.number()),
            other => matches!(other, Choice::Interrupt(_)),
        });
        calls.resize(run.frames.len() - 1, at);
        steps.push(step);
    }
    let last = steps.len() - 1;
    last_branch.into_iter().chain([last]).for_each(|at| steps[at].is_relevant = true);
    let mut is_in_slice = Vec::from_iter(steps.iter().map(|it| it.is_relevant));
    for at in (0..=last).rev() {
        if is_in_slice[at] {
            steps[at].operands.iter().for_each(|&operand| is_in_slice[operand] = true);
        }
        if let Some(call) = steps[at].call.filter(|_| is_in_slice[at] || steps[at].is_relevant) {
            steps[call].is_relevant = true;
        }
    }
    steps
}

/// If a load only puts back a register that its call has saved, the step that had given that.
fn restored(
    instruction: Instruction,
    store: Option<usize>,
    steps: &[Step],
) -> Option<Option<usize>> {
    let Instruction::Load { base: Register::SP, .. } = instruction else { return None };
    let store = steps.get(store?)?;
    let value = store.operands.first().copied();
    (store.call == steps.last()?.call && value < store.call).then_some(value)
}
