//! Frames of value sets: forward reachability on the classes that a program's own tests tell apart.
//!
//! Each state is one byte of a diagram, which numbers its classes. The flags come first, so each
//! location has its own sets of values below it. The diagram says exactly which classes occur
//! together, and one interval for each class says which of its values do. That is enough for an
//! event-condition-action system, however much arithmetic it has, and no gate is ever built.

mod classes;
mod cofactors;
mod evidence;
mod ranges;

use btor2::{Interval, Term};
use bvdd::{ByteSet, Diagram, Var};
use runtime::{Budget, Stop, Work, tunable};
use rustc_hash::FxHashSet;

use self::classes::{Variable, variables};
use self::cofactors::{Cofactor, Cofactors, Step};
use self::ranges::Ranges;
use crate::context::Context;
use crate::engines::reach::{Collector, Forest};
use crate::system::{Finding, State, System};

tunable! {
    /// The search is given up when the step has been split into so many cases.
    MAX_CASES: "value-sets.cases" = 2_000_000, 0..=u64::MAX;
}
const MAX_STATES: usize = 100;
/// The combinations of classes at reset.
const MAX_INITIAL_STATES: f64 = 4096.0;
/// The search recurses over the variables of a case.
const MAX_VARIABLES: usize = 2 * MAX_STATES;
const NODE_LIMIT: usize = 1_000_000;
const CASE_TICKS: usize = 20;

/// The step from one class of each state, under one class of each input that it reads.
struct Case {
    cofactor: Cofactor,
    /// The position of each such variable, with its class. The states come first.
    classes: Vec<(usize, u8)>,
}

struct Search<'a> {
    variables: &'a [Variable],
    state_count: usize,
    cofactors: Cofactors<'a>,
    ranges: Ranges<'a>,
    forest: Forest,
    /// The last frame.
    reached: Diagram,
    /// The steps from its states. One stands for all with the same cofactor.
    cases: Vec<Case>,
    /// What has been split into cases: the rest of a set, with the cofactor of the way to it.
    visited: FxHashSet<(Diagram, Cofactor)>,
    /// The classes that each case has led to, in the order in which they were added to the frames.
    arrivals: Vec<(Option<usize>, Vec<ByteSet>)>,
    budget: &'a Budget,
}

/// Whether `system` has only a few states, only machine words, and a `next` for each state.
pub fn suits_value_sets(system: &System) -> bool {
    let (terms, cone) = (&system.terms, system.cone());
    system.states.len() <= MAX_STATES
        && system.states.iter().all(|state| state.next.is_some())
        && cone.iter().all(|&term| terms.machine_width(term).is_some())
}

pub fn value_sets(mut system: System, context: &Context) -> Work<Finding> {
    let (terms, budget) = (&mut system.terms, &context.budget);
    system.states.sort_by_key(|state| terms.width(state.var));
    let variables = variables(&mut system);
    let System { mut terms, states, constraints, bad } = system.clone();
    let nexts = states.iter().filter_map(|state| state.next).collect();
    let whole = Step { allowed: terms.all(constraints), bad, nexts };
    let (cases, visited, arrivals) = Default::default();
    let mut search = Search {
        variables: &variables,
        state_count: states.len(),
        cofactors: Cofactors::new(terms, whole, &variables, budget),
        ranges: Ranges::new(&variables, states.len(), budget),
        forest: Forest::with_meter(NODE_LIMIT, budget.clone()),
        reached: Diagram::EMPTY,
        cases,
        visited,
        arrivals,
        budget,
    };
    if let Some(failing) = search.run(&system)? {
        return search.trace(&system, failing, context).map(Finding::Trace);
    }
    context.prioritise();
    search.recheck(&system)?;
    Ok(search.into_proof(system))
}

impl Search<'_> {
    /// A case that may be bad, unless the frames reach their fixpoint without one.
    fn run(&mut self, system: &System) -> Work<Option<usize>> {
        let (mut frontier, mut collector) = (self.initial(system)?, Collector::default());
        if self.forest.count(frontier, u8::BITS * self.state_count as u32) > MAX_INITIAL_STATES {
            return Err(Stop::Declined("too many states are free at reset".into()));
        }
        for frame in 0.. {
            self.budget.report(frame);
            self.reached = self.forest.or(self.reached, frontier)?;
            let mut first = self.cases.len();
            self.split(frontier, Cofactors::WHOLE, &mut Vec::new())?;
            if frontier.is_empty() {
                if !self.ranges.settle(&self.cofactors.terms)? {
                    break;
                }
                first = 0;
            }
            frontier = Diagram::EMPTY;
            for case in first..self.cases.len() {
                let Some(image) = self.image(case)? else { return Ok(Some(case)) };
                frontier = self.forest.or(frontier, image)?;
            }
            frontier = self.forest.minus(frontier, self.reached)?;
            self.visited.retain(|&(rest, _)| rest == Diagram::FULL);
            collector.tidy(&mut self.forest, [self.reached, frontier]);
        }
        Ok(None)
    }

    /// Works out the initial states and the image of the last frame afresh. Both must lie in it.
    fn recheck(&mut self, system: &System) -> Work<()> {
        (self.cases, self.visited, self.arrivals) = Default::default();
        self.ranges.forget();
        self.split(self.reached, Cofactors::WHOLE, &mut Vec::new())?;
        let mut is_closed = self.initial(system)?.is_empty();
        for case in 0..self.cases.len() {
            is_closed &= self.image(case)? == Some(Diagram::EMPTY);
        }
        match is_closed && !self.ranges.has_grown() {
            true => Ok(()),
            false => Err(Stop::Internal("a frame of value sets is not inductive".into())),
        }
    }

    /// The initial states, unless they have been reached. An `init` that is no constant is ignored.
    fn initial(&mut self, system: &System) -> Work<Diagram> {
        let admit = |(position, state): (usize, &State)| {
            let width = system.terms.width(state.var);
            let number = state.init.and_then(|init| system.terms.as_number(init));
            let values = number.map_or(Interval::full(width), |it| Interval::new(width, it, 0));
            self.ranges.admit(position, values)
        };
        let classes = system.states.iter().enumerate().map(admit).collect();
        self.arrive(None, classes)
    }

    /// Adds the cases of the states in `rest`, whose first variables are in these `classes`.
    fn split(
        &mut self,
        rest: Diagram,
        cofactor: Cofactor,
        classes: &mut Vec<(usize, u8)>,
    ) -> Work<()> {
        self.budget.spend(CASE_TICKS)?;
        if rest.is_empty() || !self.visited.insert((rest, cofactor)) {
            return Ok(());
        } else if self.cases.len() + self.visited.len() > MAX_CASES.count()
            || classes.len() > MAX_VARIABLES
        {
            return Err(Stop::Declined("the value sets are too many to list".into()));
        }
        // No set has all 256 values of a byte, so each path tests every state.
        let (position, edges) = match self.forest.var(rest) {
            Some(state) => (state.index(), Vec::from_iter(self.forest.edges(rest))),
            None => match self.cofactors.first_read(cofactor, self.state_count)? {
                Some(input) => {
                    let count = self.variables[input].classes.len() as u8;
                    (input, vec![((0..count).collect(), rest)])
                }
                None => {
                    self.cases.push(Case { cofactor, classes: classes.clone() });
                    return Ok(());
                }
            },
        };
        for (values, child) in edges.into_iter().filter(|(_, child)| !child.is_empty()) {
            for class in values.iter() {
                let Some(cofactor) = self.cofactors.of(cofactor, position, class)? else {
                    continue;
                };
                classes.push((position, class));
                self.split(child, cofactor, classes)?;
                classes.pop();
            }
        }
        Ok(())
    }

    /// The states that a case leads to, unless all have been reached. There is none if it may be bad.
    fn image(&mut self, case: usize) -> Work<Option<Diagram>> {
        let Step { allowed, bad, nexts } = self.cofactors.step(self.cases[case].cofactor).clone();
        let (terms, ranges) = (&mut self.cofactors.terms, &mut self.ranges);
        if !ranges.may_hold(terms, allowed)? {
            return Ok(Some(Diagram::EMPTY));
        } else if bad != Term::FALSE && ranges.may_hold(terms, bad)? {
            return Ok(None);
        }
        let classes = nexts.iter().enumerate().map(|(at, &next)| ranges.assign(terms, at, next));
        let classes = classes.collect::<Work<_>>()?;
        self.arrive(Some(case), classes).map(Some)
    }

    /// The states with these classes, unless all have been reached.
    fn arrive(&mut self, case: Option<usize>, classes: Vec<ByteSet>) -> Work<Diagram> {
        self.budget.spend(CASE_TICKS * classes.len())?;
        let mut states = Diagram::FULL;
        for (position, &values) in classes.iter().enumerate().rev() {
            let test = self.forest.test(Var::new(position), values)?;
            states = self.forest.and(test, states)?;
        }
        if self.forest.is_subset(states, self.reached)? {
            return Ok(Diagram::EMPTY);
        }
        self.arrivals.push((case, classes));
        Ok(states)
    }
}
