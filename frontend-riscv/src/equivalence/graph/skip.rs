//! What a call that is not entered takes and gives.

use std::ops::Range;

use binary::abi::{is_preserved, widened};
use binary::isa::Register;
use binary::softfloat::{Rounding, boxed};
use btor2::word::{Word, Words};

use super::{Product, Setback};
use crate::equivalence::callees::{Callee, Likeness};
use crate::execute::symbolic::State;
use crate::machine::{Channel, Context, Cpu, Provenance, Value};
use crate::memory::exposure;
use crate::prototype::{Argument, RESULT_REGISTERS, Returned};
use crate::semantics::CALLEE;

/// What the callee can see.
#[derive(Clone)]
pub struct Passed {
    /// Each with the bits that count in this call. Only a source knows that of a variadic one.
    pub arguments: Vec<(Word, u64)>,
    pub memory: Word,
    /// The parts of the stack that are shared, each with whether it holds a variable.
    pub exposed: Vec<(Range<u64>, Word)>,
    /// The callee has the stack below this for itself.
    pub sp: Word,
}

impl Passed {
    pub fn words(&self) -> impl Iterator<Item = Word> {
        let arguments = self.arguments.iter().map(|it| it.0);
        arguments.chain(self.exposed.iter().map(|it| it.1)).chain([self.memory, self.sp])
    }
}

/// What one side gets from a call, whichever that is.
pub struct Given {
    pub memory: Word,
    /// The same for both sides in the registers for results, and in the count of choices.
    pub results: [Word; Register::COUNT],
    /// What each side finds in the bits that are no part of the result.
    pub junk: [[Word; Register::COUNT]; 2],
}

impl Given {
    pub fn new(words: &Words, memory: Word, xlen: u32) -> Self {
        let registers = |stem: &str| {
            Register::all()
                .map(|it| words.state_like(format!("{stem}.{it}"), Word::new(it.width(xlen), 0)))
        };
        let memory = words.state_like("later_memory".into(), memory);
        Self {
            memory,
            results: registers("result"),
            junk: [registers("clobbered"), registers("clobbered")],
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = Word> {
        [self.results, self.junk[0], self.junk[1]].into_iter().flatten().chain([self.memory])
    }
}

/// Each argument of `callee`, at whose entry `cpu` is, with the bits that this call passes.
fn arguments<'a>(cpu: &mut Cpu, callee: &'a Callee) -> Vec<(&'a Argument, Value, u64)> {
    let program = &cpu.side.program;
    let return_address =
        cpu.machine.register(Register::RA).word.known().filter(|_| cpu.side.is_source);
    let line = return_address.and_then(|it| program.debug.lines.at(it - 1));
    let site = line.and_then(|it| {
        program.calls.at(Some(&callee.name[..]).filter(|_| !callee.is_unknown()), it.line)
    });
    let bits = |it: &Argument| {
        site.as_ref().map_or(it.bits, |site| site.argument(it.slot).map_or(0, |it| it.bits))
    };
    callee.prototype.arguments.iter().map(|it| (it, cpu.passed_in(it.slot), bits(it))).collect()
}

/// Looks at the addresses that the callee with this `index` gets.
pub fn let_arguments_out(cpu: &mut Cpu, index: usize, callee: &Callee) {
    for (position, (_, value, bits)) in arguments(cpu, callee).into_iter().enumerate() {
        if bits != 0 {
            exposure::let_out(cpu, Word::TRUE, Channel::Argument(index, position), value);
        }
    }
}

/// What `callee` gets, at whose entry `cpu` is and for which `memory` is all that it can see.
pub fn passed(cpu: &mut Cpu, callee: &Callee, memory: Word) -> Result<Passed, Setback> {
    let context = Context { words: cpu.words, query: cpu.query, side: cpu.side };
    let [rounding, sample, target, sp] = [Register::FRM, Register::SAMPLE, CALLEE, Register::SP]
        .map(|it| cpu.machine.register(it).word);
    // A proof about the callee covers the rounding modes that the question does.
    let is_covered = callee.likeness == Likeness::Same
        || cpu.query.is_rounding_free
        || rounding == Rounding::Rne.word();
    let listed = arguments(cpu, callee).into_iter().map(|(argument, value, bits)| match bits {
        0 => Some((value.word.like(0), bits)),
        _ => Some((shared(context, callee, argument, value)?, bits)),
    });
    let hidden = [rounding, sample].into_iter().chain(callee.is_unknown().then_some(target));
    let arguments: Option<_> = listed.chain(hidden.map(|it| Some((it, u64::MAX)))).collect();
    let arguments =
        arguments.filter(|_| is_covered).ok_or_else(|| Setback::Enter(callee.name.clone()))?;
    let exposed =
        cpu.machine.exposure().map(|it| exposure::live_ranges(cpu, &it)).unwrap_or_default();
    Ok(Passed { arguments, memory, exposed, sp })
}

/// Turns `state`, at the first instruction of `callee`, into that just before it returns.
pub fn skip(product: &Product, side: usize, callee: &Callee, state: &mut State) {
    let (words, Given { memory, results, junk }) = (product.words, &product.given);
    let (image, first) =
        (&product.query.sides[side].program.image, state.registers[Register::A0.index()]);
    let kept = [Register::ZERO, Register::RA, Register::GP, Register::TP];
    let is_clobbered =
        |it: &Register| !is_preserved(image, *it) && !kept.contains(it) && !it.is_privileged();
    for index in Register::all().into_iter().filter(is_clobbered).map(Register::index) {
        state.registers[index] = Value::new(junk[side][index], Provenance::CALLER);
    }
    // The events up to the call are compared at it, so their sequence starts anew.
    for index in [Register::COUNTDOWN, Register::SAMPLE].map(Register::index) {
        state.registers[index] = Value::plain(product.call.registers[index]);
    }
    let result = |register: Register| results[register.index()];
    let mut give = |register: Register, word| state.registers[register.index()].word = word;
    // A callee also makes choices, and as many on both sides.
    give(Register::CHOICES, result(Register::CHOICES));
    match callee.prototype.result {
        Returned::Nothing => {}
        // A lemma only says that the two agree, so all their bits stay open.
        Returned::Integer { .. } if callee.likeness == Likeness::Unproved => {
            give(Register::A0, result(Register::A0))
        }
        Returned::Integer { bits, is_signed } => {
            give(
                Register::A0,
                widened(words, words.slice(result(Register::A0), 0, bits), is_signed, image.xlen),
            );
        }
        Returned::Float { bits } => {
            give(Register::FA0, boxed(words, words.slice(result(Register::FA0), 0, bits)))
        }
        Returned::Bits(masks) => {
            for (register, bits) in RESULT_REGISTERS.into_iter().zip(masks) {
                let bits = result(register).like(bits);
                give(
                    register,
                    words.or(
                        words.and(result(register), bits),
                        words.unless(junk[side][register.index()], bits),
                    ),
                );
            }
        }
    }
    if callee.returns_first {
        state.registers[Register::A0.index()] = first;
    }
    if !callee.is_pure {
        state.memory.set_public(*memory);
    }
}

/// An argument as the other side would have it. `None` if it may be an address whose being equal
/// for both says nothing of what lies there, or one that the proof about the callee leaves out.
fn shared(
    Context { words, query, side }: Context,
    callee: &Callee,
    argument: &Argument,
    value: Value,
) -> Option<Word> {
    let own = if argument.may_be_address { Provenance::ANY_IMAGE } else { Provenance::IMAGE };
    if query.sides[0].is_source || own.is_in(words, value.provenance) == Word::FALSE {
        return Some(value.word);
    }
    let is_one_file = query.sides[1].translation.is_identity();
    let word = match value.word.known() {
        Some(address) => value.word.like(side.translation.shared(address)),
        None if is_one_file => value.word,
        None => return None,
    };
    let (first, last) = words.range(word).unsigned();
    let (own_first, own_last) = words.range(value.word).unsigned();
    // An address that comes back, as the result or in memory, would count as the caller's. That an
    // import stores none is a stated limit.
    let gives_address = matches!(callee.prototype.result, Returned::Bits(_));
    let is_harmless = is_one_file && callee.is_outside() && !gives_address;
    let is_allowed = is_harmless || !query.barred.meets(first, last);
    let is_clear = is_harmless || !side.unclear.meets(own_first, own_last);
    (is_allowed && is_clear).then_some(word)
}
