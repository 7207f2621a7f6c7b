//! Houdini on a control-flow graph.

use std::collections::{BTreeMap, BTreeSet};

use btor2::word::{Datum, Environment, Substitution, Valuation, Word, Words};
use btor2::{Sort, Term, Terms};
use fastrand::Rng;
use runtime::{Stop, Work};

use super::cells::Cells;
use super::graph::{Graph, Step};
use super::templates::{Vocabulary, phases};
use crate::certify::{Hints, confirm_with};
use crate::context::Context;
use crate::invariants::candidate::{Candidate, solve_equations};
use crate::invariants::prover::{Assignment, Prover};
use crate::invariants::search::random_datum;
use crate::invariants::summary::{Form, Summary};
use crate::system::{Finding, State, System, Universals};

/// The random runs from reset, and the steps of any run.
const RUNS: usize = 16;
const STEPS_PER_RUN: usize = 12;
/// How many branches of a step an equation is split over.
const MAX_SPLITS: u32 = 4;
const SAMPLE_TICKS: usize = 5000;
/// The cost of putting the claims into words, most of which exist already.
const QUERY_TICKS: usize = 100_000;

pub struct Search<'a> {
    graph: &'a Graph<'a>,
    vocabulary: &'a Vocabulary,
    cells: Option<&'a Cells>,
    /// By location.
    claims: Vec<Claim>,
    /// The locations whose claims have got weaker since their steps were checked.
    unchecked: BTreeSet<usize>,
    prover: Prover<'a>,
    random: Rng,
    context: &'a Context,
}

/// What is claimed of one location.
struct Claim {
    phases: Vec<Word>,
    /// By the values of the `phases`. Any others are claimed never to be seen.
    summaries: BTreeMap<Vec<bool>, Summary>,
    quantified: Vec<Word>,
    /// The values of k at which those have been premises.
    instances: BTreeSet<Word>,
}

impl Claim {
    /// For each phase, the candidates that hold in it. The first says that it is this phase.
    fn cases(&self, words: &Words) -> Vec<Vec<Candidate>> {
        let case = |(values, summary): (&Vec<bool>, &Summary)| {
            let literals =
                self.phases.iter().zip(values).map(|(&it, &value)| words.xor(it, (!value).into()));
            [
                vec![Candidate::new(words.all(literals), None)],
                summary.candidates(words, Form::Everything),
            ]
            .concat()
        };
        self.summaries.iter().map(case).collect()
    }

    /// Whether it holds of the state `after` a step.
    fn holds(&self, words: &Words, after: &mut Substitution) -> Word {
        let cases = self.cases(words);
        let some =
            words.any(cases.iter().map(|it| Candidate::all_hold(words, it, after, MAX_SPLITS)));
        words.and(some, words.substitute(words.all(self.quantified.iter().copied()), after))
    }
}

impl<'a> Search<'a> {
    pub fn new(
        graph: &'a Graph<'a>,
        vocabulary: &'a Vocabulary,
        cells: Option<&'a Cells>,
        by_phase: bool,
        context: &'a Context,
    ) -> Self {
        let words = graph.words;
        let claims = graph.nodes.iter().map(|node| Claim {
            phases: if by_phase { phases(words, node) } else { Vec::new() },
            summaries: BTreeMap::new(),
            quantified: cells.map_or_else(Vec::new, |cells| cells.candidates(words, node)),
            instances: BTreeSet::new(),
        });
        let (prover, random) =
            (Prover::new(words, context), Rng::with_seed(context.options().seed));
        let (claims, unchecked) = (claims.collect(), BTreeSet::new());
        Self { graph, vocabulary, cells, claims, unchecked, prover, random, context }
    }

    /// Weakens the claims until they are inductive. False if they then admit a bad state.
    pub fn run(&mut self) -> Work<bool> {
        let Graph { words, reset, nodes, .. } = self.graph;
        let mut runs = RUNS;
        loop {
            let holds = self.claims[0].holds(words, &mut Substitution::default());
            let Some(values) = self.prover.example(words.unless(reset.guard, holds))? else {
                break;
            };
            self.weaken(reset, values, Some(std::mem::replace(&mut runs, 1)))?;
        }
        while let Some(location) = self.unchecked.pop_first() {
            if self.example(location, nodes[location].bad)?.is_some() {
                return Ok(false);
            }
            for step in &nodes[location].steps {
                while let Some(values) = self.violation(location, step)? {
                    // The state meets the quantified claims only at some k, so a run from it may not.
                    self.weaken(step, values, self.cells.is_none().then_some(1))?;
                }
                if self.unchecked.contains(&location) {
                    break;
                }
            }
        }
        Ok(true)
    }

    /// A state that the claims admit, from which `step` leads to one that they do not.
    fn violation(&mut self, location: usize, step: &Step) -> Work<Option<Assignment>> {
        let Graph { words, states, .. } = self.graph;
        let after = &mut states.iter().copied().zip(step.nexts.iter().copied()).collect();
        let goal = words.unless(step.guard, self.claims[step.target].holds(words, after));
        self.example(location, goal)
    }

    /// A state that the claim at `location` admits, and that meets the goal.
    fn example(&mut self, location: usize, goal: Word) -> Work<Option<Assignment>> {
        let (words, claim) = (self.graph.words, &mut self.claims[location]);
        self.context.budget.spend(QUERY_TICKS)?;
        let mut premises = Word::TRUE;
        if let Some(cells) = self.cells {
            let all = words.all(claim.quantified.iter().copied());
            for instance in cells.instances(words, goal) {
                let images = &mut Substitution::from_iter([(cells.index, instance)]);
                premises = words.and(premises, words.substitute(all, images));
                claim.instances.insert(instance);
            }
        }
        for case in claim.cases(words) {
            let solved = solve_equations(words, &case);
            let are_solved =
                words.all(solved.iter().map(|&(variable, value)| words.equal(variable, value)));
            let known = &mut solved.into_iter().collect();
            let rest = [
                Candidate::all_hold(words, &case, known, 0),
                words.substitute(words.and(premises, goal), known),
            ];
            if let found @ Some(_) = self.prover.example(words.and(words.all(rest), are_solved))? {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Admits the state that `step` leads to under `values`, and those of so many `runs` from there.
    fn weaken(&mut self, step: &Step, values: Assignment, runs: Option<usize>) -> Work<()> {
        let Graph { words, states, inputs, nodes, .. } = self.graph;
        let (environment, mut before) = (Environment::of(Default::default()), BTreeMap::new());
        let claim =
            |claims: &[Claim], at: usize| claims[at].holds(words, &mut Substitution::default());
        let index = self.cells.and_then(|cells| values.get(&cells.index)).cloned();
        for _ in 0..runs.unwrap_or(1) {
            let (mut given, mut step) = (self.random_values(states.iter().chain(inputs)), step);
            given.extend(values.clone());
            let mut valuation = Valuation::new(&environment, 0, given);
            for _ in 0..runs.map_or(1, |_| STEPS_PER_RUN) {
                let nexts = step.nexts.iter().map(|&next| valuation.datum(words, next));
                let mut state: Assignment = states.iter().copied().zip(nexts).collect();
                before.entry(step.target).or_insert_with(|| claim(&self.claims, step.target));
                self.admit(step.target, &state, index.clone(), runs.is_some())?;
                state.extend(self.random_values(inputs.iter()));
                valuation = Valuation::new(&environment, 0, state);
                let mut steps = nodes[step.target].steps.iter();
                let Some(next) = steps.find(|it| valuation.holds(words, it.guard)) else { break };
                step = next;
            }
        }
        before.retain(|&location, before| claim(&self.claims, location) != *before);
        self.unchecked.extend(before.keys());
        match before.contains_key(&step.target) {
            true => Ok(()),
            false => Err(Stop::Declined("a counterexample to induction weakens no claim".into())),
        }
    }

    fn random_values<'w>(&mut self, variables: impl Iterator<Item = &'w Word>) -> Assignment {
        variables.map(|&it| (it, random_datum(self.graph.words, it, &mut self.random))).collect()
    }

    /// `index` is a value of k to try. If the state `is_real`, any other may be tried too.
    fn admit(
        &mut self,
        location: usize,
        state: &Assignment,
        index: Option<Datum>,
        is_real: bool,
    ) -> Work<()> {
        let (words, node, claim) =
            (self.graph.words, &self.graph.nodes[location], &mut self.claims[location]);
        self.context.budget.spend(SAMPLE_TICKS + 100 * claim.quantified.len())?;
        let environment = Environment::of(Default::default());
        let mut valuation = Valuation::new(&environment, 0, state.clone());
        let phase = claim.phases.iter().map(|&it| valuation.holds(words, it)).collect();
        let new = || Summary::new(self.vocabulary.templates(self.graph, node));
        claim
            .summaries
            .entry(phase)
            .or_insert_with(new)
            .admit(&mut |word| valuation.number(words, word));

        let Some(k) = self.cells.map(|cells| cells.index) else { return Ok(()) };
        let counters = node.live.iter().filter(|it| it.width() == k.width());
        let values = Vec::from_iter(counters.map(|&it| valuation.number(words, it)).chain([1]));
        let near = BTreeSet::from_iter(values.into_iter().flat_map(|it| [it, it.wrapping_sub(1)]));
        for value in near.into_iter().filter(|_| is_real).map(|it| k.like(it).into()).chain(index) {
            let mut valuation =
                Valuation::new(&environment, 0, state.clone().into_iter().chain([(k, value)]));
            claim.quantified.retain(|&it| valuation.holds(words, it));
        }
        Ok(())
    }

    /// The proof, once fresh solvers have checked it on the `system` itself.
    pub fn into_proof(self, mut system: System) -> Work<Finding> {
        let Graph { words, nodes, originals, .. } = self.graph;
        let (terms, mut copies) = (&mut system.terms, originals.clone());
        let mut universals = Universals::default();
        if let Some(cells) = self.cells {
            let var = terms.variable(Sort::Bits(cells.index.width()));
            cells.index.term().and_then(|k| copies.insert(k, var));
            system.states.push(State::frozen(var));
            universals.variables.push(var);
        }
        let mut import = |terms: &mut Terms, word: Word| {
            let mut copy = Term::TRUE;
            words.with_terms([word], |from, [term]| {
                copy = terms.import(from, term, &mut copies);
                term
            });
            copy
        };
        let (mut conjuncts, mut somewhere, mut instances) = (Vec::new(), Term::FALSE, Vec::new());
        for (node, claim) in nodes.iter().zip(&self.claims).filter(|it| !it.1.summaries.is_empty())
        {
            somewhere = terms.or(somewhere, node.is_here);
            let cases = claim.cases(words);
            let mut facts = vec![words.any(cases.iter().map(|case| case[0].holds))];
            for case in &cases {
                facts.extend(
                    case[1..].iter().map(|it| words.or(words.not(case[0].holds), it.holds)),
                );
            }
            facts.push(words.all(claim.quantified.iter().copied()));
            for fact in facts {
                let copy = import(terms, fact);
                conjuncts.push(terms.implies(node.is_here, copy));
            }
            instances.extend(claim.instances.iter().map(|&value| vec![import(terms, value)]));
        }
        conjuncts.push(somewhere);
        universals.instances = BTreeSet::from_iter(instances).into_iter().collect();
        confirm_with(system, conjuncts, Hints { universals, ..Hints::default() }, self.context)
    }
}
