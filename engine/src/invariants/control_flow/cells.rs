//! Candidates that quantify over the cells of arrays: for all k in a range, a fact about k.
//!
//! A loop does to each cell what it does to the one that its counter names. So the facts are what
//! the steps write and test, with k for the counter, and the ranges end where counters do.

use std::collections::BTreeSet;

use btor2::Op;
use btor2::word::{Lifetime, Substitution, Word, Words};

use super::graph::{Graph, Node};
use super::templates::{Vocabulary, compared};

const MAX_FACTS: usize = 64;
const MAX_ENDS: usize = 6;

pub struct Cells {
    /// The variable k.
    pub index: Word,
    facts: BTreeSet<Word>,
    /// The states that indices are made of, and what they are compared with.
    counters: BTreeSet<Word>,
    limits: BTreeSet<Word>,
    order: Op,
    /// Counters that skip cells, with the low bits that they keep.
    alignments: BTreeSet<(Word, u32)>,
}

impl Cells {
    /// There are none unless some array is indexed by a counter.
    pub fn new(graph: &Graph, vocabulary: &Vocabulary) -> Option<Self> {
        let words = graph.words;
        let accessed = indices(words, &graph.cone());
        let mut counters = BTreeSet::from_iter(words.variables(&Vec::from_iter(accessed)));
        counters.retain(|it| it.width() > 1 && graph.states.contains(it));
        let width = counters.first()?.width();
        counters.retain(|counter| counter.width() == width);

        let index = words.variable("k".into(), width, Lifetime::Step);
        let (facts, limits, alignments) = Default::default();
        let mut cells = Self { index, facts, counters, limits, order: Op::Ult, alignments };
        for (sides, is_signed) in
            vocabulary.comparisons.iter().filter_map(|&it| compared(words, it))
        {
            for [counter, limit] in [sides, [sides[1], sides[0]]] {
                if cells.counters.contains(&counter)
                    && indices(words, &words.cone(&[limit])).is_empty()
                {
                    cells.limits.insert(limit);
                    cells.order = if is_signed { Op::Slt } else { cells.order };
                }
            }
        }
        for step in graph.nodes.iter().flat_map(|node| &node.steps) {
            cells.generalise(words, words.not(step.guard));
            for (&state, &next) in
                graph.states.iter().zip(&step.nexts).filter(|it| cells.counters.contains(it.0))
            {
                let bits = words.subtract(next, state).known().map_or(0, u64::trailing_zeros);
                cells.alignments.extend((1..width).contains(&bits).then_some((state, bits)));
            }
            for (&array, &next) in
                graph.states.iter().zip(&step.nexts).filter(|it| it.0.width() == 0)
            {
                for at in
                    words.cone(&[next]).into_iter().filter_map(|it| index_of(words, it, Op::Write))
                {
                    cells.generalise(
                        words,
                        words.equal(read(words, array, at), read(words, next, at)),
                    );
                }
            }
        }
        for &comparison in &vocabulary.comparisons {
            [comparison, words.not(comparison)]
                .into_iter()
                .for_each(|it| cells.generalise(words, it));
        }
        Some(cells)
    }

    /// Notes `condition` with k for each counter that it reads a cell at.
    fn generalise(&mut self, words: &Words, condition: Word) {
        let read = words.variables(&Vec::from_iter(indices(words, &words.cone(&[condition]))));
        for counter in read.into_iter().filter(|it| self.counters.contains(it)) {
            if self.facts.len() < MAX_FACTS {
                let images = &mut Substitution::from_iter([(counter, self.index)]);
                self.facts.insert(words.substitute(condition, images));
            }
        }
    }

    /// Each fact on each range, as far as they can be said at `node`.
    pub fn candidates(&self, words: &Words, node: &Node) -> Vec<Word> {
        let (k, sayable) = (self.index, |word: &Word| node.can_say(words, *word, Some(self.index)));
        let counters = self.counters.iter().copied().filter(sayable);
        let limits = self.limits.iter().copied().filter(sayable);
        let is_below = |end| words.binary(self.order, k, end);
        let lows = [k.like(0), k.like(1)].into_iter().chain(counters.clone()).take(MAX_ENDS);
        let highs = Vec::from_iter(counters.chain(limits).take(MAX_ENDS));
        let ranges = lows.flat_map(|low| {
            highs.iter().map(move |&high| words.unless(is_below(high), is_below(low)))
        });
        let mut ranges = BTreeSet::from_iter(ranges.filter(|&range| range != Word::FALSE));
        if let Some(&(counter, bits)) = self.alignments.iter().find(|it| sayable(&it.0)) {
            let is_aligned = words.equal(words.slice(k, 0, bits), words.slice(counter, 0, bits));
            ranges.extend(ranges.clone().into_iter().map(|range| words.and(range, is_aligned)));
        }
        let facts = self.facts.iter().copied().filter(sayable);
        facts.flat_map(|fact| ranges.iter().map(move |&it| words.or(words.not(it), fact))).collect()
    }

    /// The values of k at which a premise may help to refute `goal`.
    pub fn instances(&self, words: &Words, goal: Word) -> BTreeSet<Word> {
        let mut found = indices(words, &words.cone(&[goal]));
        found.extend(words.variables(&Vec::from_iter(found.iter().copied())));
        found.retain(|it| it.width() == self.index.width());
        found
    }
}

/// Where these words read or write.
fn indices(words: &Words, cone: &[Word]) -> BTreeSet<Word> {
    let index =
        |&it: &Word| index_of(words, it, Op::Read).or_else(|| index_of(words, it, Op::Write));
    cone.iter().filter_map(index).collect()
}

fn index_of(words: &Words, word: Word, access: Op) -> Option<Word> {
    words.view(word).filter(|(op, _)| *op == access).map(|(_, [_, index, _])| index)
}

/// The cell, as a choice among what was written and what lies below.
fn read(words: &Words, array: Word, index: Word) -> Word {
    words.with_terms([array, index], |terms, [array, index]| {
        terms.expand_read(array, index, usize::MAX).expect("no array is nested")
    })
}
