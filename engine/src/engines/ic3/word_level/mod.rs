//! IC3 on any solver for terms, with lemmas over word predicates.
//!
//! Queries use the exact transition relation, but cubes say only which predicates hold. That is
//! implicit abstraction (Cimatti, Griggio, Mover and Tonetta): a path of cubes may be spurious,
//! and then yields more predicates.

mod atoms;
mod explain;
mod refine;

use std::ops::RangeInclusive;

use atoms::Atoms;
use btor2::{Sort, Term, Terms, Value};
use explain::{Explanation, Valuation};
use runtime::Work;

use super::cube::Cube;
use super::relation::{Predecessor, Relation, Target};
use super::{Ic3, Termination};
use crate::certify::confirm;
use crate::context::Context;
use crate::solver::Workload;
use crate::solver::aig::Lit;
use crate::solver::smt::{Solver, new_solver};
use crate::system::{Finding, Start, State, System, Unrolling};

/// A solver never forgets the clause of one query, so it is replaced after this many.
const CLAUSES_PER_SOLVER: usize = 1000;
const TERM_TICKS: usize = 15;

pub fn word_level_ic3(system: System, context: &Context) -> Work<Finding> {
    WordIc3::new(system, context)?.run()
}

/// A run that can go on after a trace, on a system with fewer executions.
pub struct WordIc3<'a>(Ic3<'a, WordRelation<'a>>);

impl<'a> WordIc3<'a> {
    pub fn new(system: System, context: &'a Context) -> Work<Self> {
        Ok(Self(Ic3::new(WordRelation::new(system, context)?, context)))
    }

    pub fn run(&mut self) -> Work<Finding> {
        let Self(ic3) = self;
        loop {
            match ic3.run()? {
                Termination::SafeToBound => return Ok(Finding::SafeToBound),
                Termination::Path(start) => {
                    if let Some(trace) = ic3.relation.follow_or_refine(&start)? {
                        return Ok(Finding::Trace(trace));
                    }
                }
                Termination::Invariant(cubes) => {
                    let lemmas = cubes.iter().map(|cube| ic3.relation.outside(cube)).collect();
                    return confirm(ic3.relation.reset.system.clone(), lemmas, ic3.context);
                }
            }
        }
    }

    /// Gives the system these `states`, which include those that it has, and these further `axioms`.
    /// That only takes steps away, so every frame stays as it is.
    pub fn strengthen(&mut self, states: Vec<State>, axioms: Vec<Term>) -> Work<()> {
        let relation = &mut self.0.relation;
        let System { terms, constraints, bad, .. } = &mut relation.reset.system;
        let constraints = [&constraints[..], &axioms].concat();
        let system = System { terms: std::mem::take(terms), states, constraints, bad: *bad };
        relation.load(system)?;
        axioms.into_iter().try_for_each(|axiom| relation.assert(axiom))
    }
}

struct WordRelation<'a> {
    /// Answers for frame 0 and for whole paths. Its arena is that of `solver` too.
    reset: Unrolling,
    has_initial_state: bool,
    /// The first system's. Axioms hold of every step, and so need no explanation.
    constraints: Vec<Term>,
    /// Answers for the other frames, over the system's own terms.
    solver: Box<dyn Solver>,
    facts: Vec<Term>,
    passing_clauses: usize,
    /// By frame: the condition that turns on its lemmas and those of later frames.
    switches: Vec<Term>,
    atoms: Atoms,
    /// How many refinements had to fix the inputs.
    instances: usize,
    /// Those of the last query.
    assumptions: Vec<Term>,
    model: Option<Valuation>,
    context: &'a Context,
}

impl<'a> WordRelation<'a> {
    fn new(system: System, context: &'a Context) -> Work<Self> {
        let constraints = system.constraints.clone();
        let mut relation = Self {
            has_initial_state: true,
            reset: Unrolling::new(system.clone(), Start::Reset, Workload::ManyEasy, context),
            constraints: constraints.clone(),
            solver: new_solver(context, Workload::ManyEasy),
            facts: Vec::new(),
            passing_clauses: 0,
            switches: vec![Term::FALSE],
            atoms: Atoms::new(),
            instances: 0,
            assumptions: Vec::new(),
            model: None,
            context,
        };
        relation.load(system)?;
        constraints.into_iter().try_for_each(|constraint| relation.assert(constraint))?;
        Ok(relation)
    }

    /// The arena of `system` must extend that of any earlier one.
    fn load(&mut self, mut system: System) -> Work<()> {
        system.trim();
        self.atoms.cover(&mut system, &self.context.budget)?;
        self.reset = Unrolling::new(system, Start::Reset, Workload::ManyEasy, self.context);
        self.reset.constrain(0)?;
        self.has_initial_state = self.reset.check(&[])?;
        Ok(())
    }

    fn terms(&mut self) -> &mut Terms {
        self.reset.terms()
    }

    /// The condition that the state is not in `cube`.
    fn outside(&mut self, cube: &[Lit]) -> Term {
        let escapes: Vec<Term> = cube.iter().map(|&lit| self.atoms.now(!lit)).collect();
        self.terms().any(escapes)
    }

    /// The copies of the literals at a step after reset.
    fn after_reset(&mut self, cube: &[Lit], step: usize) -> Work<Vec<Term>> {
        cube.iter().map(|&lit| self.reset.at(self.atoms.now(lit), step)).collect()
    }

    /// The conditions on one step under which it meets `target`.
    fn goal(&self, target: Target) -> Vec<Term> {
        match target {
            Target::Bad => vec![self.reset.system.bad],
            Target::Cube(cube) => cube.iter().map(|&lit| self.atoms.next(lit)).collect(),
        }
    }

    fn assert(&mut self, fact: Term) -> Work<()> {
        self.facts.push(fact);
        self.solver.assert(self.reset.terms(), fact)
    }

    /// Whether a state of `frame` that meets `condition` also meets `target`.
    fn query(&mut self, frame: usize, target: Target, condition: Term) -> Work<bool> {
        self.model = None;
        if frame == 0 {
            self.assumptions = match target {
                Target::Bad => vec![self.reset.bad(0)?],
                Target::Cube(cube) => self.after_reset(cube, 1)?,
            };
            return self.reset.check(&self.assumptions);
        }
        self.passing_clauses += usize::from(condition != Term::TRUE);
        if self.passing_clauses > CLAUSES_PER_SOLVER {
            self.passing_clauses = 0;
            self.solver = new_solver(self.context, Workload::ManyEasy);
            std::mem::take(&mut self.facts).into_iter().try_for_each(|fact| self.assert(fact))?;
        }
        self.assumptions = [vec![self.switches[frame], condition], self.goal(target)].concat();
        self.solver.check(self.reset.terms(), &self.assumptions)
    }

    fn values(&mut self) -> Work<Vec<Value>> {
        self.solver.values(&self.reset.system.terms, self.atoms.variables())
    }
}

impl Relation for WordRelation<'_> {
    /// The value of every variable; none for a step from frame 0.
    type Step = Vec<Value>;

    fn atom_limit(&self) -> usize {
        self.atoms.limit()
    }

    fn add_frame(&mut self) -> Work<()> {
        let (last, switch) =
            (self.switches[self.switches.len() - 1], self.terms().variable(Sort::BOOL));
        self.switches.push(switch);
        let link = self.terms().implies(last, switch);
        self.assert(link)
    }

    fn add_lemma(&mut self, cube: &[Lit], frames: RangeInclusive<usize>) -> Work<()> {
        let (switch, lemma) = (self.switches[*frames.end()], self.outside(cube));
        let fact = self.terms().implies(switch, lemma);
        self.assert(fact)
    }

    fn is_initial(&mut self, cube: &[Lit]) -> Work<bool> {
        let copies = self.after_reset(cube, 0)?;
        if copies.iter().all(|&copy| copy == Term::TRUE) {
            return Ok(self.has_initial_state);
        }
        self.reset.check(&copies)
    }

    fn has_bad_state(&mut self, frame: usize) -> Work<bool> {
        self.query(frame, Target::Bad, Term::TRUE)
    }

    fn has_predecessor(&mut self, frame: usize, cube: &[Lit], from_outside: bool) -> Work<bool> {
        let condition = if from_outside && frame > 0 { self.outside(cube) } else { Term::TRUE };
        self.query(frame, Target::Cube(cube), condition)
    }

    fn core(&mut self, frame: usize, cube: &[Lit]) -> Work<Vec<Lit>> {
        let needed = match frame {
            0 => self.reset.core(&self.assumptions)?,
            _ => self.solver.core(&self.reset.system.terms, &self.assumptions)?,
        };
        let assumed = &self.assumptions[self.assumptions.len() - cube.len()..];
        let mut core = literals_of(cube, assumed, needed);
        if self.is_initial(&core)? {
            let copies = self.after_reset(cube, 0)?;
            let is_initial = self.reset.check(&copies)?;
            debug_assert!(!is_initial, "only cubes without initial states are blocked");
            let mut missing = literals_of(cube, &copies, self.reset.core(&copies)?);
            missing.retain(|lit| !core.contains(lit));
            core.extend(missing);
        }
        Ok(core)
    }

    fn holds_in_source(&mut self, frame: usize, lit: Lit) -> Work<bool> {
        if frame == 0 {
            let copy = self.after_reset(&[lit], 0)?;
            return Ok(self.reset.values(&copy)?[0].is_true());
        }
        let mut model = match self.model.take() {
            Some(model) => model,
            None => Valuation::new(&self.values()?, self.atoms.variables()),
        };
        let holds = model.holds(&self.reset.system.terms, self.atoms.now(lit));
        self.model = Some(model);
        Ok(holds)
    }

    fn predecessor(
        &mut self,
        frame: usize,
        target: Target,
        _: impl Fn(&mut [Lit]),
    ) -> Work<Predecessor<Vec<Value>>> {
        if frame == 0 {
            return Ok(Predecessor { cube: Cube::new(Vec::new()), step: Vec::new() });
        }
        let step = self.values()?;
        let mut model = Valuation::new(&step, self.atoms.variables());
        let goal = [&self.goal(target)[..], &self.constraints].concat();
        let terms = self.reset.terms();
        let explanation = Explanation::new(terms, &mut model, goal);
        let cube = self.atoms.describe(terms, &explanation, &mut model);
        self.context.budget.spend(TERM_TICKS * model.size() + self.atoms.limit())?;
        Ok(Predecessor { cube, step })
    }
}

/// One literal of `cube` for each `needed` term, where `assumed` has the terms of all.
fn literals_of(cube: &[Lit], assumed: &[Term], mut needed: Vec<Term>) -> Vec<Lit> {
    let pairs = cube.iter().zip(assumed);
    let is_first = |(_, term): &(_, &Term)| needed.extract_if(.., |t| t == *term).count() > 0;
    pairs.filter(is_first).map(|(&lit, _)| lit).collect()
}
