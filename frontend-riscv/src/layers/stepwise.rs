//! Layer 0, the reference: a program counter, the registers and an array of bytes. It takes one
//! instruction a step, and rewrites nothing.

use std::collections::BTreeSet;

use super::{Draft, Latch, Obligation};
use crate::elf::Image;
use crate::isa::{Instruction, Register};
use crate::lessons::{Gap, Lessons};
use crate::machine::{Access, Context, Entry, Flow, Machine, Origin, Stop, Value};
use crate::setting::Setting;
use crate::symbolic::{Ending, Findings, first_memory, successors, with_constants};
use crate::words::{Interval, Word, Words};

/// The program counter of a run that has stopped. No instruction has an odd address.
const STOPPED: u64 = 1;

/// The registers, and last the memory with the origin of each byte.
type Values = [Value; MEMORY + 1];
const MEMORY: usize = Register::COUNT;

/// A machine with one word for each register, and one array for all of memory.
#[derive(Clone)]
struct Plain<'a> {
    context: Context<'a>,
    lessons: &'a Lessons,
    values: Values,
    alive: Word,
    findings: Findings,
}

pub fn stepwise(setting: &Setting, lessons: &Lessons) -> Obligation {
    let words = Words::default();
    let mut draft = Draft::new(&words, setting);
    for side in 0..setting.sides.len() {
        add_side(&mut draft, side, lessons);
    }
    draft.compare_sides();
    draft.finish()
}

fn add_side<'a>(draft: &mut Draft<'a>, side: usize, lessons: &'a Lessons) {
    let (context, words, prefix) = (draft.context(side), draft.words, draft.prefix(side));
    let address = |number| Word::new(context.setting.xlen, number);
    let memory = Value {
        word: first_memory(context, lessons, draft.memory),
        origin: words.filled(context.setting.xlen, Origin::CALLER.word()),
    };
    let blank = Plain {
        context,
        lessons,
        values: [memory; _],
        alive: Word::TRUE,
        findings: Findings::default(),
    };
    let mut first = blank.clone();
    let entry = context.enter(&mut first, &draft.call);
    draft.assumed = first.alive;

    let image = &context.side.program.image;
    let learnt =
        lessons.jumps.iter().filter(|(site, _)| site.side == side).flat_map(|(_, targets)| targets);
    let code = code(image, learnt.copied().chain([context.side.entry]).collect());
    let mut instructions = code.iter().filter_map(|&at| image.instruction(at));
    let changes_floats = instructions.any(|decoded| decoded.instruction.changes_floats());
    let changing = 1..if changes_floats { Register::COUNT } else { Register::INTEGERS };

    let pc = words.state_like(format!("{prefix}pc"), address(0));
    let mut now = Plain { values: first.values, ..blank };
    for index in changing.clone().chain([MEMORY]) {
        let name = Register::all().get(index).map_or("bytes".into(), Register::to_string);
        let value = &mut now.values[index];
        value.word = words.state_like(format!("{prefix}{name}"), value.word);
        value.origin = words.state_like(format!("{prefix}{name}.origin"), value.origin);
    }

    let (next, next_pc, findings) = now.step(&entry, pc, code);
    draft.latches.push(Latch {
        state: pc,
        first: Some(address(context.side.entry)),
        next: next_pc,
    });
    for index in changing.chain([MEMORY]) {
        let [state, first, next] = [&now.values, &first.values, &next].map(|values| values[index]);
        draft.latches.push(Latch { state: state.word, first: Some(first.word), next: next.word });
        draft.latches.push(Latch {
            state: state.origin,
            first: Some(first.origin),
            next: next.origin,
        });
    }
    draft.add_side(findings);
    draft.hold_ending();
}

impl Plain<'_> {
    /// The values and the program counter after the instruction at `pc`, and how runs stop at it.
    fn step(&self, entry: &Entry, pc: Word, code: BTreeSet<u64>) -> (Values, Word, Findings) {
        let (context, words) = (self.context, self.context.words);
        let address = |number| Word::new(context.setting.xlen, number);
        let (mut next, mut next_pc, mut findings) =
            (self.values, address(STOPPED), Findings::default());
        let mut is_known = words.is(pc, STOPPED);
        for here in code {
            let (is_here, mut after) = (words.is(pc, here), self.clone());
            let target = match context.cpu(&mut after, entry).step(here) {
                Flow::To(target) => address(target),
                Flow::Branch { is_taken, target, next } => {
                    words.ite(is_taken, address(target), address(next))
                }
                Flow::Jump(target) => target,
                Flow::Nowhere => address(STOPPED),
            };
            next_pc = words.ite(words.and(is_here, after.alive), target, next_pc);
            for ((next, old), new) in next.iter_mut().zip(self.values).zip(after.values) {
                if new != old {
                    *next = Value::ite(words, is_here, new, *next);
                }
            }
            findings.extend_if(words, is_here, after.findings);
            is_known = words.or(is_known, is_here);
        }
        findings.gaps.push((Gap::Stray, words.not(is_known)));
        (next, next_pc, findings)
    }
}

/// The instructions that `pending` leads to without an indirect jump.
fn code(image: &Image, mut pending: Vec<u64>) -> BTreeSet<u64> {
    let mut found = BTreeSet::new();
    while let Some(address) = pending.pop() {
        if found.insert(address) {
            pending.extend(successors(image, address));
            if let Some(Instruction::Jal { offset, .. }) =
                image.instruction(address).map(|decoded| decoded.instruction)
            {
                pending.push(image.beside(address, offset));
            }
        }
    }
    found
}

impl Machine for Plain<'_> {
    fn register(&self, register: Register) -> Value {
        self.values[register.index()]
    }

    fn set_register(&mut self, register: Register, value: Value) {
        self.values[register.index()] = value;
    }

    fn read(&mut self, access: Access) -> Value {
        let (words, memory) = (self.context.words, self.values[MEMORY]);
        let byte = |offset| {
            let address = words.offset(access.address, offset);
            let (stored, bounds) = (words.read(memory.word, address), self.bounds(address));
            let word = with_constants(self.context, self.lessons, address, bounds, stored);
            Value { word, origin: words.read(memory.origin, address) }
        };
        Value::join(words, &(0..access.size.into()).map(byte).collect::<Vec<_>>())
    }

    fn write(&mut self, access: Access, value: Value) {
        let (words, memory) = (self.context.words, &mut self.values[MEMORY]);
        for (offset, byte) in (0..).zip(words.split_bytes(value.word)) {
            let address = words.offset(access.address, offset);
            memory.word = words.write(memory.word, address, byte);
            memory.origin = words.write(memory.origin, address, value.origin);
        }
    }

    fn stop_if(&mut self, condition: Word, stop: Stop) {
        let words = self.context.words;
        let happens = words.and(self.alive, condition);
        self.alive = words.unless(self.alive, condition);
        match stop {
            Stop::Goal | Stop::Failed(_) => self.findings.goals.push(happens),
            Stop::Unassumed | Stop::Excluded => {}
            Stop::Unmodelled(_) => self.findings.gaps.push((Gap::Unmodelled, happens)),
            Stop::Ended(seen) => {
                self.findings.endings.push(Ending { happens, selector: happens, seen })
            }
        }
    }

    fn bounds(&self, word: Word) -> Interval {
        self.context.words.knowledge(word).interval
    }
}
