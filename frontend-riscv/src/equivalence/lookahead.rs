//! Looks ahead on the first side. A call on which that will not end needs no proof, and an
//! optimiser makes use of undefined behaviour before it has happened.

use btor2::word::{Interval, Substitution, Word, mask, signed};
use engine::Work;
use engine::invariants::Prover;

use super::aliasing::separations;
use super::graph::{CutPoint, END, ENTRY, Exit, Kind, Product};
use super::run::Run;
use super::templates::comparison;
use crate::execute::symbolic::PathAccess;

/// A pointer with longer steps than this might jump over the stack.
const MAX_STRIDE: u64 = 4096;

/// For each cut point of the first side, a condition without which no run from there counts.
pub fn relevant(product: &Product, runs: &[Run], prover: &mut Prover) -> Work<Vec<Word>> {
    let (words, mut relevant) = (product.words, Vec::new());
    for (index, point) in product.graphs[0].iter().enumerate() {
        let sweeps = sweeps_all_memory(product, index, prover)?;
        // Two pointers that meet although the caller's are apart lead into one object.
        let is_usual = |apart: &Word| {
            !runs.is_empty() && runs.iter().all(|run| run.keeps(words, index, *apart))
        };
        let apart = words.all(separations(product, point).into_iter().filter(is_usual));
        relevant.push(words.all([survives(product, index, 1), words.not(sweeps), apart]));
    }
    Ok(relevant)
}

/// Whether a run from a cut point is not excused within so many `steps`.
pub fn survives(product: &Product, index: usize, steps: usize) -> Word {
    // What follows a call excuses nothing before it, as the call may not return.
    match product.graphs[0][index].kind {
        Kind::Call(_) => Word::TRUE,
        _ => goes_on(product, index, steps),
    }
}

/// The same, where a call at that point has returned.
pub fn goes_on(product: &Product, index: usize, steps: usize) -> Word {
    let (words, point) = (product.words, &product.graphs[0][index]);
    if steps == 0 || index == END {
        return Word::TRUE;
    }
    let onward = |exit: &Exit| {
        let later = survives(product, exit.target, steps - 1);
        words.and(exit.happens, words.substitute(later, &mut exit.values.iter().copied().collect()))
    };
    words.any(point.exits.iter().map(onward).chain(point.incomplete.values().copied()))
}

/// Whether no call meets the assumptions. For a refinement, they include that the source ends.
pub fn is_vacuous(product: &Product, prover: &mut Prover) -> Work<bool> {
    if !product.query.sides[0].is_source {
        return Ok(prover.example(product.assumed)?.is_none());
    }
    let mut exits = product.graphs[0]
        .iter()
        .filter(|point| point.kind != Kind::End)
        .flat_map(|point| &point.exits);
    let is_endless = product.called().is_empty() && !exits.any(|exit| exit.target == END);
    Ok(is_endless
        || prover
            .example(product.words.and(product.assumed, survives(product, ENTRY, 1)))?
            .is_none())
}

/// A condition under which a loop has so many rounds to go that one of the caller's pointers comes
/// to the stack. A compiler counts on it when it compares with `array + count`, which may wrap.
fn sweeps_all_memory(product: &Product, index: usize, prover: &mut Prover) -> Work<Word> {
    let (words, point, xlen) = (product.words, &product.graphs[0][index], product.query.xlen);
    let Some(again) =
        point.exits.iter().find(|exit| exit.target == index && point.kind == Kind::Loop)
    else {
        return Ok(Word::FALSE);
    };
    let mut next: Substitution = again.values.iter().copied().collect();
    let mut stride = |word| {
        words
            .subtract(words.substitute(word, &mut next), word)
            .known()
            .map(|by| signed(by, word.width()))
    };
    let pointers = point.accesses.iter().filter_map(|PathAccess { access, .. }| {
        let size = stride(access.address)?.unsigned_abs();
        (2..=MAX_STRIDE).contains(&size).then_some((size, access.address))
    });
    // The first is the likeliest to be used in every round.
    let Some((size, pointer)) = pointers.min_by_key(|&(size, _)| std::cmp::Reverse(size)) else {
        return Ok(Word::FALSE);
    };
    let stack = &product.query.layout.stack;
    let hits_stack = words.is_within(pointer, Interval::between(xlen, stack.start, stack.end - 1));
    let countdowns: Vec<_> =
        countdowns(product, point).filter(|&(_, left)| stride(left) == Some(-1)).collect();
    for (goes_on, left) in countdowns {
        // With rounds left, the next one is sure to come, to have one less, and to miss the stack.
        let is_running = words.unless(goes_on, words.is(left, 0));
        let is_kept = words.or(words.substitute(is_running, &mut next), words.is(left, 1));
        let is_regular = words.all([again.happens, is_kept, words.not(hits_stack)]);
        let fails = words.all([is_running, survives(product, index, 1), words.not(is_regular)]);
        if prover.counterexample(fails)?.is_none() {
            return Ok(words.and(is_running, words.less(left.like(mask(xlen) / size), left)));
        }
    }
    Ok(Word::FALSE)
}

/// Each way that a test may keep a loop going, with each distance between what it compares.
fn countdowns<'a>(
    product: &'a Product,
    point: &'a CutPoint,
) -> impl Iterator<Item = (Word, Word)> + 'a {
    let words = product.words;
    let tests =
        point.branches.iter().filter_map(move |&branch| Some((branch, comparison(words, branch)?)));
    tests.filter(|(_, (_, a, _))| a.width() == product.query.xlen).flat_map(
        move |(branch, (_, a, b))| {
            let distances = [words.subtract(a, b), words.subtract(b, a)];
            [branch, words.not(branch)]
                .into_iter()
                .flat_map(move |goes_on| distances.map(|left| (goes_on, left)))
        },
    )
}
