//! What a call that is not entered takes and gives.

use binary::abi::{Slot, is_preserved, widened};
use binary::dwarf::{Shape, Type};
use binary::isa::Register;
use binary::softfloat::{Rounding, boxed};
use btor2::word::Word;

use super::{Product, RESULTS, Setback};
use crate::equivalence::callees::Callee;
use crate::execute::refinement::Refinements;
use crate::execute::symbolic::State;
use crate::machine::{Access, Context, Provenance, Value};

/// What the callee can see.
pub struct Passed {
    pub arguments: Vec<Word>,
    pub memory: Word,
}

/// Turns `state`, at the first instruction of `callee`, into that just before it returns.
pub fn skip(
    product: &Product,
    context: Context,
    callee: &Callee,
    state: &mut State,
) -> Result<Passed, Setback> {
    let words = product.words;
    let slots = (callee.signature.parameters.iter())
        .flat_map(|parameter| parameter.pieces.iter().map(|piece| (&parameter.of, piece.slot)));
    // A proof about the callee covers the rounding modes that the question does.
    let rounding = state.registers[Register::FRM.index()].word;
    let is_covered =
        callee.is_same || product.query.is_rounding_free || rounding == Rounding::Rne.word();
    let arguments = slots
        .map(|(of, slot)| shared(context, callee, of, argument(context, state, slot)))
        .chain([
            is_covered.then_some(rounding),
            Some(state.registers[Register::SAMPLE.index()].word),
        ])
        .collect::<Option<_>>();
    let arguments = arguments.ok_or_else(|| Setback::Enter(callee.name.clone()))?;
    let passed = Passed { arguments, memory: state.memory.public(context) };

    let kept = [Register::ZERO, Register::RA, Register::GP, Register::TP];
    for register in Register::all().into_iter().filter(|it| {
        !is_preserved(&context.side.program.image, *it) && !kept.contains(it) && !it.is_privileged()
    }) {
        let value = &mut state.registers[register.index()];
        *value = Value::new(
            words.state_like(format!("clobbered.{register}"), value.word),
            Provenance::CALLER,
        );
    }
    // The events up to the call are compared at it, so their sequence starts anew.
    for register in [Register::COUNTDOWN, Register::SAMPLE] {
        state.registers[register.index()] = Value::plain(product.call.registers[register.index()]);
    }
    let (result, xlen) = (&callee.signature.result, product.query.xlen);
    for (register, given) in RESULTS.into_iter().zip(product.results) {
        let word = &mut state.registers[register.index()].word;
        let bits = given.like(callee.signature.result_bits(register));
        *word = match result.shape {
            _ if register == Register::CHOICES => given,
            _ if bits.is_zero() => continue,
            Shape::Float if register.is_float() => {
                boxed(words, words.slice(given, 0, result.bits()))
            }
            Shape::Integer { .. } | Shape::Boolean if result.bits() < xlen => {
                // The same extension as for an argument. A callee with code is only known to agree
                // with the other, so all its bits stay open.
                let width = if result.shape == Shape::Boolean { 1 } else { result.bits() };
                let value = words.slice(given, 0, width);
                if callee.is_same { widened(words, value, result.is_signed(), xlen) } else { given }
            }
            _ => words.or(words.and(given, bits), words.unless(*word, bits)),
        };
    }
    state.memory.set_public(product.later_memory);
    Ok(passed)
}

fn argument(context: Context, state: &State, slot: Slot) -> Value {
    let size = context.query.word_size();
    match slot {
        Slot::Register(register) => state.registers[register.index()],
        Slot::Stack(index) => {
            let sp = state.registers[Register::SP.index()].word;
            let address = context.words.offset(sp, index * u64::from(size));
            let access = Access { address, size, is_foreign: Word::FALSE };
            state.memory.read(context, &Refinements::default(), &state.facts, access)
        }
    }
}

/// An argument as the other side would have it. `None` if it may be an address whose being equal
/// for both says nothing of what lies there, or one that the proof about the callee leaves out.
fn shared(
    Context { words, query, side }: Context,
    callee: &Callee,
    of: &Type,
    value: Value,
) -> Option<Word> {
    let may_be = |provenance: Provenance| provenance.is_in(words, value.provenance) != Word::FALSE;
    if may_be(Provenance::STACK) {
        return None;
    } else if !may_be(if of.may_hold_address() { Provenance::ANY_IMAGE } else { Provenance::IMAGE })
    {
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
    let is_harmless =
        is_one_file && callee.is_import && !callee.signature.result.may_hold_address();
    let is_allowed = is_harmless || !query.barred.meets(first, last);
    let is_clear = is_harmless || !side.unclear.meets(own_first, own_last);
    (is_allowed && is_clear).then_some(word)
}
