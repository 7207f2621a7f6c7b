//! The templates at a pair of cut points. Whatever an optimiser keeps in a register, the other
//! side most often computes in its next step, so the terms of that step are the words to use.

use std::collections::BTreeSet;

use btor2::Op;
use btor2::word::{Lifetime, Word, Words};
use rustc_hash::FxHashMap;

use super::graph::{CutPoint, END, ENTRY, Pair, Product};
use crate::execute::symbolic::PathAccess;

/// Only so many of the simplest are kept.
const MAX_TERMS: usize = 1200;
/// How many of the first branches of a step give conditions.
const MAX_BRANCHES: usize = 24;
/// How many of its last do too, as the test of a loop is most often among them.
const LAST_BRANCHES: usize = 2;
/// How many addresses of the next cut point give terms.
const MAX_HOISTED: usize = 24;
/// How many variables are compared with each other. The pairs grow with the square of it.
const MAX_COUNTERS: usize = 5;

pub struct Templates {
    /// Those of each side that are words.
    pub variables: [Vec<Word>; 2],
    /// Terms over the first side's variables, or over none. The simplest come first.
    pub terms: Vec<Word>,
    /// Variables with the value that they have when their loop starts.
    pub starts: Vec<(Word, Word)>,
    pub conditions: Vec<Word>,
    /// That memory still holds what the second side has loaded at the entry, and has kept.
    pub unchanged: Vec<Word>,
    pub memories: [Word; 2],
    /// Addresses with sizes at which one side may have written earlier than the other.
    pub spots: Vec<(Word, u32)>,
}

/// The depth of each term in the cone of `roots` that is a function of `variables` and of the call.
fn depths(product: &Product, variables: &[Word], roots: &[Word]) -> FxHashMap<Word, u32> {
    let (words, mut depths) = (product.words, FxHashMap::default());
    for word in words.cone(roots) {
        let Some((op, operands)) = words.view(word) else { continue };
        let is_given = words.lifetime(word) == Lifetime::Run && word != product.call.probe;
        if words.is_variable(word) && !is_given && !variables.contains(&word) {
            continue;
        }
        let mut below = operands[..op.arity()].iter().filter(|operand| operand.known().is_none());
        if let Some(depth) =
            below.try_fold(0, |most: u32, operand| Some(most.max(depths.get(operand)? + 1)))
        {
            depths.insert(word, depth);
        }
    }
    depths
}

impl Templates {
    pub fn new(product: &Product, pair: Pair) -> Self {
        let (words, points) = (product.words, product.points(pair));
        let variables = points.map(|point| {
            point
                .variables
                .iter()
                .copied()
                .filter(|variable| variable.is_machine_sized())
                .collect::<Vec<_>>()
        });
        let everywhere = || product.graphs.iter().flatten();
        let is_fixed = |word: &Word| words.lifetime(*word) == Lifetime::Run;
        let assignments = everywhere().flat_map(|point| &point.exits).flat_map(|exit| &exit.values);
        let starts: Vec<(Word, Word)> = assignments
            .filter(|(variable, value)| {
                is_fixed(value) && variables.iter().any(|own| own.contains(variable))
            })
            .copied()
            .collect();

        let stores =
            everywhere().flat_map(CutPoint::stores).filter(|store| is_fixed(&store.address));
        let spots: BTreeSet<_> =
            stores.chain(points[0].stores()).map(|store| (store.address, store.size)).collect();
        let mut roots: Vec<Word> = points.iter().flat_map(|point| point.roots()).collect();
        roots.extend(
            starts.iter().map(|&(_, value)| value).chain(spots.iter().map(|&(address, _)| address)),
        );
        // What an inner loop computes from the counter of this one may be hoisted to here.
        for exit in points[0].exits.iter().filter(|exit| exit.target != pair[0]) {
            let mut values = exit.values.iter().copied().collect();
            let addresses = product.graphs[0][exit.target].accesses.iter().take(MAX_HOISTED);
            roots.extend(addresses.map(|made| words.substitute(made.access.address, &mut values)));
        }
        let depths = depths(product, &points[0].variables, &roots);
        let mut terms: Vec<Word> =
            depths.keys().copied().filter(|&word| is_value(words, word)).collect();
        terms.sort_by_key(|word| (depths[word], *word));
        terms.truncate(MAX_TERMS);

        Self {
            terms,
            conditions: conditions(product, points, &variables, &starts),
            unchanged: unchanged(product, points[0].memory),
            memories: points.map(|point| point.memory),
            spots: spots
                .into_iter()
                .filter(|(address, _)| address.known().is_some() || depths.contains_key(address))
                .collect(),
            variables,
            starts,
        }
    }
}

fn unchanged(product: &Product, memory: Word) -> Vec<Word> {
    let (words, graph) = (product.words, &product.graphs[1]);
    let later = graph[END + 1..].iter().flat_map(CutPoint::roots);
    let kept = BTreeSet::from_iter(words.cone(&Vec::from_iter(later)));
    let equation = |made: &PathAccess| {
        let loaded = made.loaded.filter(|it| kept.contains(it))?;
        Some(words.equal(load(words, memory, (made.access.address, made.access.size)), loaded))
    };
    let equations = BTreeSet::from_iter(graph[ENTRY].accesses.iter().filter_map(equation));
    equations.into_iter().filter(|it| it.known().is_none()).collect()
}

pub fn load(words: &Words, memory: Word, (address, size): (Word, u32)) -> Word {
    let bytes: Vec<Word> =
        (0..size).map(|at| words.read(memory, words.offset(address, at.into()))).collect();
    words.join_bytes(&bytes)
}

/// The conditions that may hold or fail in every state at these `points`.
fn conditions(
    product: &Product,
    points: [&CutPoint; 2],
    variables: &[Vec<Word>; 2],
    starts: &[(Word, Word)],
) -> Vec<Word> {
    let words = product.words;
    let is_fixed = |word: &Word| words.lifetime(*word) == Lifetime::Run;
    // A test that was made before a loop may be what lets the optimiser drop one inside it.
    let earlier =
        product.graphs.iter().flatten().flat_map(|point| &point.branches).copied().filter(is_fixed);
    let mut conditions: BTreeSet<Word> = earlier.take(MAX_BRANCHES).collect();
    conditions.extend(points.iter().flat_map(|point| asked(product, point)));
    let ints = variables.iter().flatten().filter(|variable| variable.width() == u32::BITS);
    conditions.extend(ints.map(|&variable| words.sign(variable)));
    conditions.extend(
        starts
            .iter()
            .filter(|(variable, _)| variables[0].contains(variable))
            .flat_map(|&(a, b)| orders(words, a, b)),
    );
    let counters = variables[0].iter().filter(|variable| variable.width() >= 32).take(MAX_COUNTERS);
    for (position, &a) in counters.clone().enumerate() {
        let alike = counters.clone().take(position).filter(|b| b.width() == a.width());
        conditions.extend(alike.flat_map(|&b| [words.signed_less(a, b), words.signed_less(b, a)]));
    }
    conditions.into_iter().filter(|condition| condition.known().is_none()).collect()
}

/// Whether a word is more than what is left of another on its way through a shift.
fn is_value(words: &Words, word: Word) -> bool {
    let is_remnant = matches!(words.view(word), Some((Op::Slice { low: 0, .. } | Op::Sext(_), _)));
    word.is_machine_sized() && (word.width().is_power_of_two() || !is_remnant)
}

/// The first branches of a step, and the other ways to compare what they compare.
fn asked(product: &Product, point: &CutPoint) -> Vec<Word> {
    let (words, mut conditions) = (product.words, Vec::new());
    let branches = &point.branches[..point.branches.len().min(MAX_BRANCHES)];
    let last = point.branches.iter().rev().take(LAST_BRANCHES);
    for &branch in branches.iter().chain(last) {
        conditions.push(branch);
        let Some((op, a, b)) = comparison(words, branch) else { continue };
        if is_arithmetic(words, a) && is_arithmetic(words, b) {
            conditions.extend(orders(words, a, b));
            conditions.push(words.equal(a, b));
            // A pointer meets the end of its array only if the distance is a multiple of the step.
            let steps = (1..=3).filter(|_| op == Op::Eq && a.width() == product.query.xlen);
            conditions
                .extend(steps.map(|bits| words.is(words.slice(words.subtract(a, b), 0, bits), 0)));
        }
    }
    conditions
}

/// The operator and the operands of a comparison or of its negation.
pub fn comparison(words: &Words, condition: Word) -> Option<(Op, Word, Word)> {
    let plain = if let (Op::Not, [inner, ..]) = words.view(condition)? { inner } else { condition };
    let (op, [a, b, _]) = words.view(plain)?;
    matches!(op, Op::Eq | Op::Ult | Op::Slt).then_some((op, a, b))
}

/// Whether a word is a counter or a limit, and not the data of this round.
fn is_arithmetic(words: &Words, word: Word) -> bool {
    let is_data = |part: Word| match words.view(part) {
        Some((Op::Read, [_, index, _])) => words.lifetime(index) == Lifetime::Step,
        Some((Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem, _)) => {
            words.lifetime(part) == Lifetime::Step
        }
        _ => false,
    };
    !words.cone(&[word]).into_iter().any(is_data)
}

fn orders(words: &Words, a: Word, b: Word) -> [Word; 4] {
    [words.less(a, b), words.less(b, a), words.signed_less(a, b), words.signed_less(b, a)]
}
