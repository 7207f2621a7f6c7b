//! Control-state recovery: a system as a control-flow graph.
//!
//! A model that is made from a program keeps its program counter in states of one bit, the *flags*.
//! Each value that they may take is a location, at which most of the next-state functions fall away.
//! Where the program counter is a word, that counts as one more flag, with more values.

use std::collections::BTreeSet;

use btor2::{Op, Sort, Term, TermMap, Terms};
use runtime::{Budget, Work, tunable};

use super::words::{State, System};
use crate::solver::skeleton::Skeleton;

tunable! {
    /// A system with more locations is taken to have no control-flow graph.
    MAX_LOCATIONS: "locations.max" = 200, 0..=100_000;
    /// The ticks after which the search for them is given up.
    ALLOWANCE: "locations.ticks" = 100_000_000, 0..=u64::MAX;
}
const MAX_FLAGS: usize = 24;
/// The limit on a diagram of the skeleton. The guards of a large block pass any.
const MAX_EDGES: usize = 100;
const TERM_TICKS: usize = 5;
/// How deep a choice is followed for branches that an edge does not take.
const MAX_CHOICES: usize = 64;

pub struct Location {
    /// Flags with their values. Only the first location may lack some, which are free at reset.
    pub flags: Vec<(Term, Term)>,
    /// The constraints and the bad states there.
    pub allowed: Term,
    pub bad: Term,
    /// They cover the steps from states that are not bad.
    pub edges: Vec<Edge>,
}

pub struct Edge {
    pub target: usize,
    /// Whether the step goes there.
    pub guard: Term,
    /// The next value of each state of the system, if it does.
    pub nexts: Vec<Term>,
}

impl Location {
    /// Whether the system is there.
    pub fn condition(&self, terms: &mut Terms) -> Term {
        let literals =
            Vec::from_iter(self.flags.iter().map(|&(flag, value)| terms.equal(flag, value)));
        terms.all(literals)
    }
}

/// A word that starts at a constant, and only ever takes one of a few.
pub struct ProgramCounter {
    /// Its position among the states.
    position: usize,
    pub values: Vec<Term>,
}

impl ProgramCounter {
    /// The one with the most values.
    pub fn of(System { terms, states, .. }: &System) -> Option<Self> {
        let counter = |(position, state): (usize, &State)| {
            let mut values = choices(terms, state.next?);
            values.retain(|&it| terms[it].op != Op::Ite && it != state.var);
            values.insert(state.init?);
            let is_enumerated = values.iter().all(|&it| terms.as_constant(it).is_some());
            (is_enumerated && terms.sort(state.var) != Sort::BOOL)
                .then(|| Self { position, values: Vec::from_iter(values) })
        };
        states.iter().enumerate().filter_map(counter).max_by_key(|it| it.values.len())
    }
}

/// The locations that may be reached, the initial one first. No two overlap.
pub fn locations(
    system: &mut System,
    counter: Option<&ProgramCounter>,
    budget: &Budget,
) -> Work<Option<Vec<Location>>> {
    let size = system.cone().len();
    let System { terms, states, constraints, bad } = system;
    let bits = (0..states.len()).filter(|&at| terms.sort(states[at].var) == Sort::BOOL);
    let flags = Vec::from_iter(counter.map(|it| it.position).into_iter().chain(bits));
    let nexts: Option<Vec<Term>> = states.iter().map(|state| state.next).collect();
    let Some(nexts) = nexts.filter(|_| flags.len() <= MAX_FLAGS) else { return Ok(None) };
    let known_at_reset = |&at: &usize| {
        Some((states[at].var, states[at].init?)).filter(|it| terms.as_constant(it.1).is_some())
    };
    let mut found: Vec<Vec<(Term, Term)>> = vec![flags.iter().filter_map(known_at_reset).collect()];

    let (mut locations, mut skeleton) = (Vec::new(), Skeleton::new(MAX_EDGES, budget));
    let (allowance, allowed) =
        (budget.allow(ALLOWANCE.get()), terms.all(constraints.iter().copied()));
    while let Some(here) = found.get(locations.len()).cloned() {
        budget.spend(TERM_TICKS * size)?;
        let mut images: TermMap<Term> = here.iter().copied().collect();
        let [allowed, bad] = [allowed, *bad].map(|it| terms.substitute(it, &mut images));
        let nexts = Vec::from_iter(nexts.iter().map(|&it| terms.substitute(it, &mut images)));
        let goes_on = terms.ite(bad, Term::FALSE, allowed);

        // The values of the first few flags, each with the condition under which they are next.
        let (mut pending, mut edges) = (vec![(Vec::new(), Term::TRUE)], Vec::new());
        while let Some((values, guard)) = pending.pop() {
            if found.len() > MAX_LOCATIONS.count() || allowance.is_spent() {
                return Ok(None);
            } else if skeleton.are_disjoint(terms, guard, goes_on)? {
                continue;
            } else if let Some(&flag) = flags.get(values.len()) {
                let word = counter.filter(|it| it.position == flag);
                for &value in word.map_or(&[Term::FALSE, Term::TRUE][..], |it| &it.values) {
                    let is_next = match word {
                        Some(_) => chooses(terms, nexts[flag], value),
                        None => terms.equal(nexts[flag], value),
                    };
                    let values = [&values[..], &[(states[flag].var, value)]].concat();
                    pending.push((values, terms.and(guard, is_next)));
                }
                continue;
            }
            let (taken, mut known) = (terms.and(guard, goes_on), TermMap::default());
            let mut given =
                |next| given(terms, taken, next, MAX_CHOICES, &mut known, &mut skeleton);
            let mut nexts = nexts.iter().copied().map(&mut given).collect::<Work<Vec<Term>>>()?;
            flags.iter().zip(&values).for_each(|(&flag, &(_, value))| nexts[flag] = value);
            let target = found.iter().position(|it| *it == values).unwrap_or(found.len());
            found.extend((target == found.len()).then_some(values));
            edges.push(Edge { target, guard, nexts });
        }
        locations.push(Location { flags: here, allowed, bad, edges });
    }
    let overlaps = |later: &Vec<(Term, Term)>| found[0].iter().all(|flag| later.contains(flag));
    Ok((!found[1..].iter().any(overlaps)).then_some(locations))
}

/// `root`, and all that its choices may choose. Branches come first.
fn choices(terms: &Terms, root: Term) -> BTreeSet<Term> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![root]);
    while let Some(term) = pending.pop() {
        if found.insert(term) && terms[term].op == Op::Ite {
            pending.extend(&terms[term].args[1..]);
        }
    }
    found
}

/// Whether `root` comes to `value`, in terms of the conditions of its choices.
fn chooses(terms: &mut Terms, root: Term, value: Term) -> Term {
    let mut answers = TermMap::<Term>::default();
    for term in choices(terms, root) {
        let answer = match (terms[term].op, terms[term].args) {
            (Op::Ite, [test, then, otherwise]) => {
                terms.ite(test, answers[then], answers[otherwise])
            }
            _ => terms.equal(term, value),
        };
        answers.insert(term, answer);
    }
    answers[root]
}

/// `value` without the branches that `fact` rules out. It recurses `depth` deep.
fn given(
    terms: &mut Terms,
    fact: Term,
    value: Term,
    depth: usize,
    known: &mut TermMap<Term>,
    skeleton: &mut Skeleton,
) -> Work<Term> {
    let (Op::Ite, [condition, then, otherwise], 1..) = (terms[value].op, terms[value].args, depth)
    else {
        return Ok(value);
    };
    if let Some(&image) = known.get(value) {
        return Ok(image);
    }
    let mut branches = Vec::new();
    for (condition, branch) in [(condition, then), (terms.not(condition), otherwise)] {
        if !skeleton.are_disjoint(terms, fact, condition)? {
            branches.push(given(terms, fact, branch, depth - 1, known, skeleton)?);
        }
    }
    let image = match branches[..] {
        [then, otherwise] => terms.ite(condition, then, otherwise),
        [only] => only,
        _ => value,
    };
    known.insert(value, image);
    Ok(image)
}
