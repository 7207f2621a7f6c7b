//! Asks the engine for calls that take the exits which no run has taken.

use std::collections::{BTreeSet, VecDeque};

use btor2::word::{Environment, Substitution, Word};
use engine::Work;
use engine::invariants::Prover;

use super::graph::{END, ENTRY, Exit, Kind, Product};
use super::lookahead::survives;
use super::run::Run;

/// How often a loop is to go round, for its samples to show a pattern.
const ROUNDS: usize = 3;
/// Each call costs a query, which grows with the steps on the way to its exit.
const MAX_CALLS: usize = 16;
const MAX_STEPS: usize = 7;

pub fn cover(product: &Product, runs: &mut Vec<Run>, prover: &mut Prover) -> Work<()> {
    let exits = (0..2).flat_map(|side| {
        let points = product.graphs[side].iter().enumerate().filter(|&(index, _)| index != END);
        points
            .flat_map(move |(index, point)| point.exits.iter().map(move |exit| (side, index, exit)))
    });
    let mut calls = 0;
    let needs_samples =
        |side: usize, at: usize| at > END && product.graphs[side][at].rank.is_none();
    for (side, source, exit) in exits.filter(|&(side, source, exit)| {
        needs_samples(side, source) || needs_samples(side, exit.target)
    }) {
        let takes = |run: &Run| {
            run.traces[side]
                .windows(2)
                .any(|it| [it[0].point, it[1].point] == [source, exit.target])
        };
        if calls == MAX_CALLS || runs.iter().any(takes) {
            continue;
        }
        let mut way = way_to(product, side, source);
        way.extend(std::iter::repeat_n(exit, if exit.target == source { ROUNDS } else { 1 }));
        if way.len() <= MAX_STEPS {
            calls += 1;
            let solution = prover.example(condition(product, side, &way))?;
            runs.extend(solution.map(|given| {
                Run::entered(product, Environment::new(calls as u64, product.memory, given))
            }));
        }
    }
    Ok(())
}

/// The fewest exits that lead from the entry to `goal`.
fn way_to<'a>(product: &'a Product, side: usize, goal: usize) -> Vec<&'a Exit> {
    let (mut pending, mut seen) = (VecDeque::from([(ENTRY, Vec::new())]), BTreeSet::from([ENTRY]));
    while let Some((point, way)) = pending.pop_front() {
        if point == goal {
            return way;
        }
        for exit in product.graphs[side][point].exits.iter().filter(|exit| seen.insert(exit.target))
        {
            pending.push_back((exit.target, [&way[..], &[exit]].concat()));
        }
    }
    Vec::new()
}

/// That `side` goes this `way`, and that the first is not excused meanwhile.
fn condition(product: &Product, side: usize, way: &[&Exit]) -> Word {
    let (words, mut state) = (product.words, Substitution::default());
    let mut parts = vec![product.assumed];
    for exit in way {
        parts.push(words.substitute(exit.happens, &mut state));
        state = exit
            .values
            .iter()
            .map(|&(variable, value)| (variable, words.substitute(value, &mut state)))
            .collect();
    }
    let last = way.last().map_or(ENTRY, |exit| exit.target);
    parts.push(match side {
        0 if product.graphs[0][last].kind == Kind::Loop => {
            words.substitute(survives(product, last, 1), &mut state)
        }
        0 => Word::TRUE,
        _ => survives(product, ENTRY, way.len().min(ROUNDS) + 1),
    });
    words.all(parts)
}
