//! Layer 0, the reference: a program counter, the registers and an array of bytes. It takes one
//! instruction a step, and rewrites nothing.

use std::collections::BTreeSet;

use binary::cfg::reachable_code;
use binary::isa::{Instruction, Register};
use btor2::word::{Interval, Word, Words};

use super::{Latch, ModelBuilder, Obligation};
use crate::environment::Intrinsic;
use crate::execute::refinement::{Incompleteness, Refinements, Site};
use crate::execute::symbolic::{Ending, Stops, first_memory, with_constants};
use crate::machine::{
    Access, Context, EntryState, FIELD_NAMES, Machine, Provenance, Shadow, Stop, Unmodelled, Value,
};
use crate::query::Query;
use crate::semantics::{Flow, TrapKind};

/// The program counter of a run that has stopped. No instruction has an odd address.
const STOPPED: u64 = 1;

/// The registers, and last the memory with the provenance of each byte.
type Values = [Value; MEMORY + 1];
const MEMORY: usize = Register::COUNT;

/// A machine with one word for each register, and one array for all of memory.
#[derive(Clone)]
struct FlatMachine<'a> {
    context: Context<'a>,
    refinements: &'a Refinements,
    values: Values,
    first_memory: Word,
    site: Site,
    alive: Word,
    stops: Stops,
}

pub fn stepwise(query: &Query, refinements: &Refinements) -> Obligation {
    let words = Words::default();
    let mut builder = ModelBuilder::new(&words, query);
    for side in 0..query.sides.len() {
        add_side(&mut builder, side, refinements);
    }
    builder.compare_sides();
    builder.finish()
}

fn add_side<'a>(builder: &mut ModelBuilder<'a>, side: usize, refinements: &'a Refinements) {
    let (context, words, prefix) = (builder.context(side), builder.words, builder.prefix(side));
    let address = |number| Word::new(context.query.xlen, number);
    let xlen = context.query.xlen;
    let has_shadows = context.query.process().is_some()
        || !context.side.program.image.annotated.is_empty()
        || !context.query.handles.targets.is_empty();
    let memory = Value {
        word: first_memory(context, refinements, builder.memory),
        provenance: words.filled(xlen, Provenance::CALLER.word()),
        shadow: Shadow::from_fields(
            words,
            Shadow::NONE.fields(words, xlen).map(|it| words.filled(xlen, it)),
        ),
    };
    let blank = FlatMachine {
        context,
        refinements,
        values: [memory; _],
        first_memory: builder.memory,
        site: Site { side, address: context.side.entry },
        alive: Word::TRUE,
        stops: Stops::default(),
    };
    let mut first = blank.clone();
    let entry = context.enter(&mut first, &builder.call);
    builder.assumed = first.alive;

    let image = &context.side.program.image;
    let learnt = refinements
        .jumps
        .iter()
        .filter(|(site, _)| site.side == side)
        .flat_map(|(_, targets)| targets);
    let code = reachable_code(image, learnt.copied().chain([context.side.entry]).collect());
    let mut instructions = code.iter().filter_map(|&at| image.instruction(at));
    let is_privileged = instructions.clone().any(|it| it.instruction.is_privileged());
    let changes_floats =
        instructions.any(|decoded| match (decoded.instruction, &context.side.program.runtime) {
            (Instruction::Custom(number), Some(runtime)) => {
                matches!(runtime.intrinsics[number], Intrinsic::NondetFloat(_))
            }
            (instruction, _) => instruction.changes_floats(),
        });
    let changing = (1..=MEMORY).filter(|&at| {
        let register = Register::all().get(at).copied();
        (changes_floats || !register.is_some_and(Register::is_in_float_unit))
            && (is_privileged || !register.is_some_and(Register::is_privileged))
    });

    let pc = words.state_like(format!("{prefix}pc"), address(0));
    let mut now = FlatMachine { values: first.values, ..blank };
    for index in changing.clone() {
        let name = Register::all().get(index).map_or("bytes".into(), Register::to_string);
        let value = &mut now.values[index];
        value.word = words.state_like(format!("{prefix}{name}"), value.word);
        value.provenance = words.state_like(format!("{prefix}{name}.provenance"), value.provenance);
        if has_shadows {
            let fields = value.shadow.fields(words, xlen);
            let state = |at: usize| {
                words.state_like(format!("{prefix}{name}.{}", FIELD_NAMES[at]), fields[at])
            };
            value.shadow = Shadow::from_fields(words, std::array::from_fn(state));
        }
    }

    let (next, next_pc, stops) = now.step(&entry, pc, code);
    builder.latches.push(Latch {
        state: pc,
        init: Some(address(context.side.entry)),
        next: next_pc,
    });
    for index in changing {
        let [states, first, next] = [&now.values, &first.values, &next].map(|values| {
            let Value { word, provenance, shadow } = values[index];
            let fields = shadow.fields(words, xlen).into_iter().filter(move |_| has_shadows);
            [word, provenance].into_iter().chain(fields)
        });
        let latch = |((state, init), next)| Latch { state, init: Some(init), next };
        builder.latches.extend(states.zip(first).zip(next).map(latch));
    }
    builder.add_side(stops);
    builder.hold_ending();
}

impl FlatMachine<'_> {
    /// The values and the program counter after the instruction at `pc`, and how runs stop at it.
    fn step(&self, entry: &EntryState, pc: Word, code: BTreeSet<u64>) -> (Values, Word, Stops) {
        let (context, words) = (self.context, self.context.words);
        let address = |number| Word::new(context.query.xlen, number);
        let (mut next, mut next_pc, mut stops) = (self.values, address(STOPPED), Stops::default());
        let mut is_known = words.is(pc, STOPPED);
        for here in code {
            let (is_here, mut after) = (words.is(pc, here), self.clone());
            after.site.address = here;
            let mut outcomes = Vec::new();
            for kind in TrapKind::ALL {
                let Some(trap) = context.cpu(&mut after, entry).pending_trap(kind, here) else {
                    continue;
                };
                let mut trapped = Self {
                    alive: words.and(after.alive, trap.happens),
                    stops: Stops::default(),
                    ..after
                };
                after.alive = words.unless(after.alive, trap.happens);
                outcomes.push((context.cpu(&mut trapped, entry).take_trap(trap), trapped));
            }
            let target = match context.cpu(&mut after, entry).step(here) {
                Flow::To(target) => address(target),
                Flow::Branch { is_taken, target, next } => {
                    words.ite(is_taken, address(target), address(next))
                }
                Flow::Jump(target) => target,
                Flow::Nowhere => address(STOPPED),
            };
            if context.query.process().is_some_and(|it| !it.runtime.is_firmware)
                && target.known() == Some(here)
            {
                after.doubt_if(Word::TRUE, Unmodelled::Spin);
            }
            let has_traps = !outcomes.is_empty();
            for (target, after) in outcomes.into_iter().chain([(target, after)]) {
                let goes_on = words.and(is_here, after.alive);
                next_pc = words.ite(goes_on, target, next_pc);
                for ((next, old), new) in next.iter_mut().zip(self.values).zip(after.values) {
                    if new != old {
                        *next = Value::ite(
                            words,
                            if has_traps { goes_on } else { is_here },
                            new,
                            *next,
                        );
                    }
                }
                stops.extend_if(words, is_here, after.stops);
            }
            is_known = words.or(is_known, is_here);
        }
        stops.incomplete.push((Incompleteness::Stray, words.not(is_known)));
        (next, next_pc, stops)
    }
}

impl Machine for FlatMachine<'_> {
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
            let word = with_constants(self.context, self.refinements, address, bounds, stored);
            let read = |array| words.read(array, address);
            Value {
                word,
                provenance: read(memory.provenance),
                shadow: memory.shadow.map(words, read),
            }
        };
        Value::join(words, &(0..access.size.into()).map(byte).collect::<Vec<_>>())
    }

    fn write(&mut self, access: Access, value: Value) {
        let (words, memory) = (self.context.words, &mut self.values[MEMORY]);
        for (offset, byte) in (0..).zip(words.split_bytes(value.word)) {
            let address = words.offset(access.address, offset);
            memory.word = words.write(memory.word, address, byte);
            memory.provenance = words.write(memory.provenance, address, value.provenance);
            let fields = value.shadow.fields(words, address.width());
            memory.shadow = memory
                .shadow
                .zip(words, memory.shadow, |at, array, _| words.write(array, address, fields[at]));
        }
    }

    fn first_contents(&mut self, address: Word, size: u32) -> Word {
        let words = self.context.words;
        words.join(
            (0..size.into()).map(|at| words.read(self.first_memory, words.offset(address, at))),
        )
    }

    fn doubt_if(&mut self, condition: Word, cause: Unmodelled) {
        let happens = self.context.words.and(self.alive, condition);
        self.stops.incomplete.push((Incompleteness::Doubt(self.site, cause), happens));
    }

    fn stop_if(&mut self, condition: Word, stop: Stop) {
        let words = self.context.words;
        let happens = words.and(self.alive, condition);
        self.alive = words.unless(self.alive, condition);
        match stop {
            Stop::Goal | Stop::Failed(_) | Stop::Needs(_) => self.stops.goals.push(happens),
            Stop::Unassumed | Stop::Excluded => {}
            Stop::Unmodelled(_) => {
                self.stops.incomplete.push((Incompleteness::Unmodelled, happens))
            }
            Stop::Ended(seen) => {
                self.stops.endings.push(Ending { happens, selector: happens, seen })
            }
        }
    }

    fn bounds(&self, word: Word) -> Interval {
        self.context.words.range(word)
    }
}
