//! Three ways from a question to a BTOR2 model with the properties `goal` and `unmodelled`.
//!
//! Layer 3 takes the last two with [`crate::words::ValueSets`] on each path.

mod blocks;
mod obligation;
mod stepwise;

#[cfg(test)]
mod tests;
mod unrolled;

use btor2::word::{Lifetime, Word, Words};
use engine::invariants::Latch;

use crate::execute::refinement::Incompleteness;
use crate::execute::symbolic::{Ending, Stops};
use crate::machine::Context;
use crate::query::Query;
use crate::semantics::Call;
pub use blocks::blocks;
pub use obligation::{GOAL, Obligation};
pub use stepwise::stepwise;
pub use unrolled::{pinned, unrolled};

/// A model in the making.
struct ModelBuilder<'a> {
    words: &'a Words,
    query: &'a Query,
    call: Call<Word>,
    memory: Word,
    /// Whether the call meets the assumptions.
    assumed: Word,
    /// What holds at every step, and whether it is about not to. That fails both properties.
    invariant: Word,
    invariant_breaks: Word,
    goal: Word,
    incomplete: Vec<(Incompleteness, Word)>,
    latches: Vec<Latch>,
    /// States that nothing depends on, but that an invariant may speak of.
    ghosts: Vec<Word>,
    /// Whether all sides had ended before this step, and so have been compared.
    is_over: Word,
    /// For each side, whether it has ended by now and what the caller sees of it.
    endings: Vec<(Word, Vec<Word>)>,
    /// The most instructions that one step of the model stands for.
    stride: usize,
}

impl<'a> ModelBuilder<'a> {
    fn new(words: &'a Words, query: &'a Query) -> Self {
        Self {
            words,
            query,
            call: Call::any(words, query),
            memory: words.byte_array("memory".into(), query.xlen),
            assumed: Word::TRUE,
            invariant: Word::TRUE,
            invariant_breaks: Word::FALSE,
            goal: Word::FALSE,
            incomplete: Vec::new(),
            latches: Vec::new(),
            ghosts: Vec::new(),
            is_over: Word::FALSE,
            endings: Vec::new(),
            stride: 1,
        }
    }

    fn context(&self, side: usize) -> Context<'a> {
        Context { words: self.words, query: self.query, side: &self.query.sides[side] }
    }

    /// What tells the states of one side from those of the other.
    fn prefix(&self, side: usize) -> &'static str {
        if self.query.is_comparison() { ["first.", "second."][side] } else { "" }
    }

    /// Adds all that one side does in a step of the model.
    fn add_side(&mut self, Stops { goals, incomplete, endings, .. }: Stops) {
        let words = self.words;
        self.goal = words.or(self.goal, words.any(goals));
        self.incomplete.extend(incomplete);
        let has_ended = words.any(endings.iter().map(|ending| ending.happens));
        let seen = endings.into_iter().rev().reduce(|later, Ending { happens, selector, seen }| {
            let seen = seen
                .into_iter()
                .zip(later.seen)
                .map(|(own, other)| words.ite(selector, own, other));
            Ending { happens, selector, seen: seen.collect() }
        });
        self.endings.push((has_ended, seen.map(|ending| ending.seen).unwrap_or_default()));
    }

    /// Has the last side remember how it has ended, while the other goes on. Returns the states
    /// that say whether it has, and what the caller sees.
    fn hold_ending(&mut self) -> (Word, Vec<Word>) {
        let side = self.endings.len() - 1;
        let (words, prefix) = (self.words, self.prefix(side));
        let (ends, seen) = &mut self.endings[side];
        let had_ended = words.variable(format!("{prefix}ended"), 1, Lifetime::Step);
        *ends = words.or(had_ended, *ends);
        self.is_over = if side == 0 { had_ended } else { words.and(self.is_over, had_ended) };
        self.latches.push(Latch { state: had_ended, init: Some(Word::FALSE), next: *ends });
        let hold = |(position, word): (usize, &mut Word)| {
            let state = words.state_like(format!("{prefix}outcome{position}"), *word);
            *word = words.ite(had_ended, state, *word);
            self.latches.push(Latch { state, init: Some(word.like(0)), next: *word });
            state
        };
        (had_ended, seen.iter_mut().enumerate().map(hold).collect())
    }

    /// Once both sides are added, makes their ending differently the goal.
    fn compare_sides(&mut self) {
        let words = self.words;
        if let [(first_ends, first), (second_ends, second)] = &self.endings[..] {
            let differ = words.any(first.iter().zip(second).map(|(&a, &b)| words.differ(a, b)));
            let end_now = words.unless(words.and(*first_ends, *second_ends), self.is_over);
            self.goal = words.and(end_now, differ);
        }
    }
}
