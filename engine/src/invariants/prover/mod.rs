//! Asks an incremental solver whether conditions over words can hold.

mod accesses;
mod cases;
mod session;
mod simplifier;
mod stores;
mod sweeping;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::rc::Rc;

use btor2::word::{Datum, Environment, Export, Substitution, Valuation, Word, Words};
use btor2::{Model, Op, Signal, State, Term};
use runtime::{Work, tunable};
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::preprocess::OperatorTables;
use crate::solver::Workload;

pub use accesses::{Access, Class};
use cases::Case;
use session::Session;

tunable! {
    /// Reads are not expanded over more writes than this, as the terms grow with the square of it.
    MAX_WRITES: "prover.expanded-writes" = 160, 0..=10_000;
    /// How often one condition is split before the solver gets what is left of it.
    MAX_SPLITS: "prover.splits" = 1000, 0..=1 << 20;
    /// After how many splits it asks again whether a case can hold at all. Most can.
    PRUNING_PERIOD: "prover.pruning-period" = 4, 1..=1000;
    /// How many pairs of words it tries to merge in one case.
    MAX_MERGES: "prover.merges" = 400, 0..=1 << 20;
}
/// The cost of making a word, by which the caller's rewriting is charged.
const WORD_TICKS: usize = 40;

/// Values for the variables of a condition.
pub type Assignment = FxHashMap<Word, Datum>;

/// A condition on whose absence a proof will rest.
pub struct Violation {
    /// The part that most often cannot hold anyway.
    pub happens: Word,
    /// The others. Each is put to the solver only once a solution has broken it.
    pub given: Vec<Word>,
    /// It only counts where these keep apart.
    pub accesses: Rc<[Access]>,
}

impl From<Word> for Violation {
    fn from(happens: Word) -> Self {
        Self { happens, given: Vec::new(), accesses: Rc::default() }
    }
}

/// A solver for conditions over one maker's words. What it learns from one serves the next.
pub struct Prover<'a> {
    words: &'a Words,
    context: &'a Context,
    exact: Session<'a>,
    /// For conditions whose reads are variables. They are many, and most can hold.
    coarse: Session<'a>,
    /// If it abstracts: the operators, and the variables that stand for any one index.
    abstraction: Option<(OperatorTables, Vec<Word>)>,
    refuted: BTreeSet<Word>,
    /// Conditions that follow from one of those.
    implied: BTreeSet<(Word, Rc<[Access]>)>,
    /// A variable for each read.
    any_reads: Substitution,
    charged_words: usize,
}

impl<'a> Prover<'a> {
    /// One that gives each condition to the solver as it is.
    pub fn new(words: &'a Words, context: &'a Context) -> Self {
        let charged_words = words.count();
        let [exact, coarse] = [(); 2].map(|()| Session::new(words, context, Workload::FewHard));
        let (abstraction, refuted, implied, any_reads) = Default::default();
        Self {
            words,
            context,
            exact,
            coarse,
            abstraction,
            refuted,
            implied,
            any_reads,
            charged_words,
        }
    }

    /// One for conditions that compare two similar computations. It expands reads, and tries with
    /// uninterpreted products and quotients first. Each of the `cells` is a variable that stands for
    /// any one index of an array.
    pub fn abstracting(words: &'a Words, cells: &[Word], context: &'a Context) -> Self {
        let abstraction = Some((OperatorTables::default(), cells.to_vec()));
        let [exact, coarse] = [(); 2].map(|()| Session::new(words, context, Workload::ManyEasy));
        Self { exact, coarse, abstraction, ..Self::new(words, context) }
    }

    /// As [`Prover::example`], for a `failure` on whose absence a proof will rest.
    pub fn counterexample(&mut self, failure: Word) -> Work<Option<Assignment>> {
        self.violation(&failure.into())
    }

    /// The same for all parts of a violation.
    pub fn violation(
        &mut self,
        Violation { happens, given, accesses }: &Violation,
    ) -> Work<Option<Assignment>> {
        let (words, mut failure) = (self.words, *happens);
        let whole = (words.and(failure, words.all(given.iter().copied())), Rc::clone(accesses));
        let mut unused = Vec::from_iter(given.iter().copied().filter(|&it| it != Word::TRUE));
        while !self.implied.contains(&whole)
            && let Some(mut found) = self.search(failure, accesses)?
        {
            let mut state = Valuation::new(&Environment::of(found.clone()), 0, []);
            let broken =
                unused.iter().position(|&it| !state.holds(words, it)).map(|at| unused.remove(at));
            let Some(broken) = broken
                .or_else(|| conjunction(words, Access::broken_rules(words, accesses, &mut state)))
            else {
                let rest = accesses.iter().flat_map(|it| [it.happens, it.start]).chain([whole.0]);
                found.extend(
                    words
                        .variables(&Vec::from_iter(rest))
                        .into_iter()
                        .map(|it| (it, state.datum(words, it))),
                );
                return Ok(Some(found));
            };
            failure = words.and(failure, broken);
        }
        self.implied.insert(whole);
        Ok(None)
    }

    /// Looks at each case of `failure`, if it abstracts.
    fn search(&mut self, failure: Word, accesses: &[Access]) -> Work<Option<Assignment>> {
        let words = self.words;
        if self.abstraction.is_none() || self.refuted.contains(&failure) {
            return self.refute(failure);
        }
        let (mut pending, mut splits) = (Vec::from_iter(Case::new(words, failure, accesses)), 0);
        while let Some(case) = pending.pop() {
            self.context.budget.spend(WORD_TICKS * case.work)?;
            if case.depth.is_multiple_of(PRUNING_PERIOD.count())
                && self.is_refuted_by_any_reads(case.conditions(words).0)?
            {
                continue;
            }
            let Some(case) = self.sweep(case)? else { continue };
            let (mut condition, mut range_tests) = case.conditions(words);
            if let Some(choice) =
                (splits < MAX_SPLITS.get()).then(|| case.next_choice(words)).flatten()
            {
                splits += 1;
                pending.extend(
                    [true, false].into_iter().filter_map(|value| case.split(words, choice, value)),
                );
                continue;
            }
            // A solution does not say which cell it is about, so it cannot be held to tests of that.
            let cells = self.abstraction.iter().flat_map(|(_, cells)| cells);
            let is_of_cell = |test: &mut Word| {
                words.variables(&[*test]).iter().any(|it| cells.clone().any(|cell| cell == it))
            };
            condition = words.all(range_tests.extract_if(.., is_of_cell).chain([condition]));
            while let Some(found) = self.refute(condition)? {
                let state = &mut Valuation::new(&Environment::of(found.clone()), 0, []);
                let mut broken = Access::broken_rules(words, &case.accesses, state);
                broken.extend(range_tests.iter().filter(|&&it| !state.holds(words, it)));
                let Some(broken) = conjunction(words, broken) else {
                    return Ok(Some(found));
                };
                condition = words.and(condition, broken);
            }
        }
        tracing::trace!(splits, "no case can hold");
        self.refuted.extend(accesses.is_empty().then_some(failure));
        Ok(None)
    }

    /// `None` if the merges show that the case cannot hold.
    fn sweep(&mut self, mut case: Case) -> Work<Option<Case>> {
        let (words, mut has_merged) = (self.words, false);
        while let Some(merge) =
            case.next_merge(words).filter(|_| case.swept.len() < MAX_MERGES.count())
        {
            case.swept.extend(&merge);
            let differ = words.any(merge.iter().map(|&[a, b]| words.differ(a, b)));
            if self.is_refuted_by_any_reads(words.and(case.conditions(words).0, differ))? {
                let Some(merged) = case.merged(words, &merge) else { return Ok(None) };
                self.context.budget.spend(WORD_TICKS * merged.work)?;
                (case, has_merged) = (merged, true);
            }
        }
        let is_refuted = has_merged && self.is_refuted_by_any_reads(case.conditions(words).0)?;
        Ok((!is_refuted).then_some(case))
    }

    /// Whether `condition` fails whatever its reads over writes give, which takes no look at addresses.
    fn is_refuted_by_any_reads(&mut self, condition: Word) -> Work<bool> {
        let (words, mut images, mut is_stored) = (self.words, Substitution::default(), false);
        for word in words.cone(&[condition]) {
            match words.view(word) {
                Some((Op::Write, _)) => is_stored = true,
                Some((Op::Read, _)) => {
                    let any = self
                        .any_reads
                        .entry(word)
                        .or_insert_with(|| words.state_like("read".into(), word));
                    images.insert(word, *any);
                }
                _ => {}
            }
        }
        if !is_stored {
            return Ok(false);
        }
        let (condition, Some((tables, _))) =
            (words.substitute(condition, &mut images), &mut self.abstraction)
        else {
            return Ok(false);
        };
        let abstracted = tables.abstract_condition(words, words.with_plain_quotients(condition));
        self.charge()?;
        let is_refuted = self.refuted.contains(&condition)
            || self.coarse.solve(abstracted, Vec::new())?.is_none();
        self.refuted.extend(is_refuted.then_some(condition));
        Ok(is_refuted)
    }

    fn refute(&mut self, failure: Word) -> Work<Option<Assignment>> {
        let found = self.ask(failure)?;
        self.refuted.extend(found.is_none().then_some(failure));
        Ok(found)
    }

    fn charge(&mut self) -> Work<()> {
        let charged = std::mem::replace(&mut self.charged_words, self.words.count());
        self.context.budget.spend(WORD_TICKS * (1 + self.words.count() - charged))
    }

    /// A model whose `goal` is any of the failures that have no counterexample, so that other tools
    /// can check the proof. Like a frontend's other models, it also has a property `unmodelled`.
    pub fn summary(&self) -> Model {
        let (words, mut export) = (self.words, Export::new(self.words));
        let goal = words.any(self.refuted.iter().copied());
        let variables = words.variables(&[goal]).into_iter().map(|it| export.term(it));
        let frozen = |term: Term| State { signal: term.into(), init: None, next: Some(term) };
        let states = variables.map(frozen).collect();
        let named = |(term, name): (Term, &str)| Signal { name: Some(name.into()), ..term.into() };
        let bads = [(export.term(goal), "goal"), (Term::FALSE, "unmodelled")].map(named).into();
        Model { terms: export.terms, states, bads, ..Model::default() }
    }

    /// Values for which `condition` holds.
    pub fn example(&mut self, condition: Word) -> Work<Option<Assignment>> {
        self.search(condition, &[])
    }

    /// The same, without splitting it.
    fn ask(&mut self, condition: Word) -> Work<Option<Assignment>> {
        let words = self.words;
        self.charge()?;
        if self.refuted.contains(&condition) {
            return Ok(None);
        }
        let Some((tables, cells)) = &mut self.abstraction else {
            return self.exact.solve(condition, words.variables(&[condition]));
        };
        let exact = words.with_plain_quotients(without_writes(words, condition, cells));
        let abstracted = tables.abstract_condition(words, exact);
        let Some(found) = self.exact.solve(abstracted, words.variables(&[exact]))? else {
            return Ok(None);
        };
        let holds = || Valuation::new(&Environment::of(found.clone()), 0, []).holds(words, exact);
        if abstracted == exact || holds() {
            Ok(Some(found))
        } else {
            self.exact.solve(exact, words.variables(&[exact]))
        }
    }
}

fn conjunction(words: &Words, parts: Vec<Word>) -> Option<Word> {
    (!parts.is_empty()).then(|| words.all(parts))
}

/// A condition that can hold just if `condition` can, and reads only arrays that were never written.
///
/// The solver would compare the indices of every two cells. The rewriter turns all comparisons
/// between two pointers into tests of their one distance, and decides most on the way.
fn without_writes(words: &Words, condition: Word, cells: &[Word]) -> Word {
    let cone = words.cone(&[condition]);
    let nodes = cone.iter().filter_map(|&word| words.view(word));
    let indices = Vec::from_iter(nodes.filter(|it| it.0 == Op::Write).map(|(_, [_, at, _])| at));
    if indices.is_empty() || indices.len() > MAX_WRITES.count() {
        return condition;
    }
    // The cell is either one of those written, or none of them.
    let indices = BTreeSet::from_iter(indices);
    let cases = cells.iter().find(|cell| cone.contains(cell)).map_or(condition, |&cell| {
        let at =
            |&index| words.substitute(condition, &mut Substitution::from_iter([(cell, index)]));
        let is_elsewhere = words.all(indices.iter().map(|&index| words.differ(cell, index)));
        words.any(indices.iter().map(at).chain([words.and(condition, is_elsewhere)]))
    });
    let mut images = Substitution::default();
    for word in words.cone(&[cases]) {
        if let Some((Op::Read, [array, index, _])) = words.view(word) {
            let operands = [array, index].map(|operand| words.substitute(operand, &mut images));
            let cell = words.with_terms(operands, |terms, [array, index]| {
                terms.expand_read(array, index, usize::MAX).expect("words have no nested arrays")
            });
            images.insert(word, cell);
        }
    }
    words.substitute(cases, &mut images)
}
