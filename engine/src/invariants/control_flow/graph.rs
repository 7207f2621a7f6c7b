//! A system's control-flow graph over words, which the word-level rewriter simplifies.

use btor2::word::{Word, Words};
use btor2::{Op, Sort, Term, TermMap};
use runtime::{Budget, Stop, Work};

use crate::preprocess::spread_liveness;
use crate::system::{Edge, Location, ProgramCounter, System, locations};

/// With more, all states are taken for data.
const MAX_LOCATIONS: usize = 40;

pub struct Graph<'a> {
    pub words: &'a Words,
    pub states: Vec<Word>,
    pub inputs: Vec<Word>,
    /// The step that leads to the initial states, from anywhere.
    pub reset: Step,
    pub nodes: Vec<Node>,
    /// The variable of the system for each here.
    pub originals: TermMap<Term>,
}

pub struct Node {
    /// Whether the system is there, as a term of its own.
    pub is_here: Term,
    pub bad: Word,
    /// The states that are live there, apart from its flags.
    pub live: Vec<Word>,
    /// Any that leads back to it comes first.
    pub steps: Vec<Step>,
}

pub struct Step {
    pub target: usize,
    pub guard: Word,
    pub nexts: Vec<Word>,
}

impl<'a> Graph<'a> {
    pub fn new(system: &mut System, words: &'a Words, budget: &Budget) -> Work<Self> {
        if !system.cone().into_iter().all(|term| is_machine_word(system, term)) {
            return Err(Stop::Declined("templates take only words of up to 64 bits".into()));
        }
        let locations = finest_locations(system, budget)?;
        // An array that has been copied still says what its copy holds.
        let is_array = system.states.iter().map(|it| system.terms.sort(it.var).is_array());
        let mut live = vec![is_array.collect(); locations.len()];
        spread_liveness(system, &locations, &mut live, budget)?;
        let is_at = Vec::from_iter(locations.iter().map(|it| it.condition(&mut system.terms)));

        let (terms, mut copies, mut originals) =
            (&system.terms, TermMap::default(), TermMap::default());
        let nexts =
            locations.iter().flat_map(|it| &it.edges).flat_map(|it| it.nexts.iter().copied());
        let mut variables = terms.cone(system.cone().into_iter().chain(nexts));
        variables.retain(|&term| terms.is_variable(term));
        for &variable in &variables {
            let name = format!("v{}", variable.index());
            let like = words
                .with_terms([], |own, []| own.import(terms, variable, &mut TermMap::default()));
            let copy = words.state_like(name, like);
            let copy = copy.term().expect("a variable is no number");
            copies.insert(variable, copy);
            originals.insert(copy, variable);
        }
        let mut word = |term| words.with_terms([], |own, []| own.import(terms, term, &mut copies));

        let states = Vec::from_iter(system.states.iter().map(|state| word(state.var)));
        let inputs =
            variables.into_iter().map(&mut word).filter(|it| !states.contains(it)).collect();
        let inits =
            system.states.iter().filter_map(|it| Some(words.equal(word(it.var), word(it.init?))));
        let reset = Step { target: 0, guard: words.all(inits), nexts: states.clone() };
        let mut nodes = Vec::new();
        for ((location, live), is_here) in locations.iter().zip(live).zip(is_at) {
            let (allowed, bad) = (word(location.allowed), word(location.bad));
            let mut steps = Vec::from_iter(location.edges.iter().map(|edge| Step {
                target: edge.target,
                guard: words.and(words.unless(allowed, bad), word(edge.guard)),
                nexts: edge.nexts.iter().map(|&next| word(next)).collect(),
            }));
            steps.sort_by_key(|step| step.target != nodes.len());
            let is_data = |&at: &usize| {
                live[at] && location.flags.iter().all(|it| it.0 != system.states[at].var)
            };
            let live = (0..states.len()).filter(is_data).map(|at| states[at]).collect();
            nodes.push(Node { is_here, bad: words.and(allowed, bad), live, steps });
        }
        Ok(Self { words, states, inputs, reset, nodes, originals })
    }

    /// Every word of every step, operands first.
    pub fn cone(&self) -> Vec<Word> {
        self.words.cone(&Vec::from_iter(self.nodes.iter().flat_map(Node::roots)))
    }
}

impl Node {
    /// What its steps compute, and its property.
    pub fn roots(&self) -> impl Iterator<Item = Word> {
        let steps =
            self.steps.iter().flat_map(|step| step.nexts.iter().copied().chain([step.guard]));
        steps.chain([self.bad])
    }

    /// Whether `word` reads nothing but the live states and `other`.
    pub fn can_say(&self, words: &Words, word: Word, other: Option<Word>) -> bool {
        words.variables(&[word]).iter().all(|it| self.live.contains(it) || other == Some(*it))
    }
}

/// A word is taken for the program counter if it has more values than the flags have.
fn finest_locations(system: &mut System, budget: &Budget) -> Work<Vec<Location>> {
    let is_few = |all: &Vec<Location>| all.len() <= MAX_LOCATIONS;
    let mut found = locations(system, None, budget)?.filter(is_few);
    let count = found.as_ref().map_or(MAX_LOCATIONS, Vec::len);
    if let Some(counter) = ProgramCounter::of(system).filter(|it| it.values.len() > count) {
        found = locations(system, Some(&counter), budget)?.filter(is_few).or(found);
    }
    Ok(found.unwrap_or_else(|| vec![everywhere(system)]))
}

/// The whole system as one location.
fn everywhere(system: &mut System) -> Location {
    let System { terms, states, constraints, bad } = system;
    let nexts =
        states.iter().map(|it| it.next.unwrap_or_else(|| terms.variable(terms.sort(it.var))));
    let edges = vec![Edge { target: 0, guard: Term::TRUE, nexts: nexts.collect() }];
    Location {
        flags: Vec::new(),
        allowed: terms.all(constraints.iter().copied()),
        bad: *bad,
        edges,
    }
}

/// Whether a valuation can compute it.
fn is_machine_word(system: &System, term: Term) -> bool {
    let (terms, fits) = (&system.terms, |sort| matches!(sort, Sort::Bits(..=64)));
    match (terms[term].op, terms.shape(term)) {
        (_, Some(shape)) => fits(shape.index) && fits(shape.element),
        (Op::Eq, _) => fits(terms.sort(terms[term].args[0])),
        (op, _) => op != Op::RedXor && fits(terms.sort(term)),
    }
}
