//! IC3 on a netlist, with one cone solver a frame. The atoms are the latches.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use btor2::{Term, Terms, Trace};

use super::cube::Cube;
use super::lift::Lifter;
use super::obligations::Obligation;
use super::relation::{Predecessor, Relation, Target};
use super::{Conclusion, Ic3};
use crate::budget::{Budget, Work};
use crate::circuit::{Lit, Netlist, Var};
use crate::cone_sat::{Cnf, ConeSolver};
use crate::evidence::Finding;
use crate::proof::confirm;
use crate::race::Context;

/// A frame's solver is rid of subsumed lemmas once it has this many more than twice the live ones.
const SPARE_LEMMAS: usize = 100;

/// `terms` is the arena that names the netlist's leaves.
pub fn bit_level_ic3(netlist: &Netlist, mut terms: Terms, context: &Context) -> Work<Finding> {
    let relation = BitRelation::new(netlist, context)?;
    let latches = netlist.latches.iter().map(|latch| latch.name);
    let names: Vec<Term> = [Term::FALSE]
        .into_iter()
        .chain(latches)
        .chain(netlist.inputs.iter().map(|input| input.name))
        .collect();
    let conclusion = Ic3::new(relation, context).run()?;
    match conclusion {
        Conclusion::BoundCleared => Ok(Finding::BoundCleared),
        Conclusion::Path(start) => Ok(Finding::Trace(trace(&start, &names))),
        Conclusion::Invariant(cubes) => {
            let lemma = |cube: &Cube| {
                let escapes: Vec<Term> = cube
                    .iter()
                    .map(|lit| terms.equal(names[lit.var().index()], lit.is_negated().into()))
                    .collect();
                terms.any(escapes)
            };
            let lemmas = cubes.iter().map(lemma).collect();
            confirm(netlist.to_system(terms), lemmas, context)
        }
    }
}

fn trace(start: &Obligation<Vec<Lit>>, names: &[Term]) -> Trace {
    let entry = |lit: &Lit| (names[lit.var().index()], (!lit.is_negated()).into());
    let mut steps: Vec<BTreeMap<_, _>> =
        start.path().map(|obligation| obligation.step.iter().map(entry).collect()).collect();
    steps[0].extend(start.cube.iter().map(entry));
    Trace { steps }
}

/// In the solvers, the latches are numbered from 1 and the inputs follow.
struct BitRelation {
    /// By atom: its next value, and the literal of it that is false initially.
    nexts: Vec<Lit>,
    not_initially: Vec<Option<Lit>>,
    input_count: usize,
    constraints: Vec<Lit>,
    bad: Lit,
    /// A solver with the constraints and no lemmas, of which each frame gets a copy.
    blank: ConeSolver,
    frames: Vec<Frame>,
    lifter: Lifter,
    budget: Budget,
    assumptions: Vec<Lit>,
    clause: Vec<Lit>,
}

struct Frame {
    solver: ConeSolver,
    lemma_count: usize,
}

impl BitRelation {
    fn new(netlist: &Netlist, context: &Context) -> Work<Self> {
        let latches = netlist.latches.iter().map(|latch| latch.var.lit());
        let inputs = netlist.inputs.iter().map(|input| input.var.lit());
        let kept: Vec<Lit> = latches.chain(inputs).chain(netlist.roots()).collect();
        let cnf = Arc::new(Cnf::new(&netlist.circuit, &kept, true, &context.budget)?);
        let constraints: Vec<Lit> = netlist.constraints.iter().map(|&lit| cnf.image(lit)).collect();
        let nexts = netlist.latches.iter().map(|latch| cnf.image(latch.next));
        let not_initially =
            netlist.latches.iter().map(|latch| Some(cnf.image(latch.var.lit()) ^ latch.init?));
        let not_initially: Vec<Option<Lit>> = [None].into_iter().chain(not_initially).collect();

        let mut blank = ConeSolver::new(Arc::clone(&cnf));
        let lifter = Lifter::new(blank.clone(), context.options().seed);
        constraints.iter().for_each(|&constraint| blank.add_clause([constraint]));
        let mut initial = blank.clone();
        not_initially.iter().flatten().for_each(|&lit| initial.add_clause([!lit]));
        Ok(Self {
            nexts: [Lit::FALSE].into_iter().chain(nexts).collect(),
            not_initially,
            input_count: netlist.inputs.len(),
            constraints,
            bad: cnf.image(netlist.bad),
            blank,
            frames: vec![Frame { solver: initial, lemma_count: 0 }],
            lifter,
            budget: context.budget.clone(),
            assumptions: Vec::new(),
            clause: Vec::new(),
        })
    }

    fn excludes_initial(&self, lit: Lit) -> bool {
        self.not_initially[lit.var().index()] == Some(lit)
    }
}

impl Relation for BitRelation {
    /// The inputs that matter.
    type Step = Vec<Lit>;

    fn atom_limit(&self) -> usize {
        self.nexts.len()
    }

    fn add_frame(&mut self) -> Work<()> {
        self.frames.push(Frame { solver: self.blank.clone(), lemma_count: 0 });
        self.budget.spend(self.blank.size())
    }

    fn add_lemma(&mut self, cube: &[Lit], frames: RangeInclusive<usize>) -> Work<()> {
        for frame in frames {
            let frame = &mut self.frames[frame];
            frame.solver.add_clause(cube.iter().map(|&lit| !lit));
            frame.lemma_count += 1;
        }
        Ok(())
    }

    fn tidy<'a>(&mut self, frame: usize, lemmas: impl Iterator<Item = &'a Cube> + Clone) {
        let Frame { solver, lemma_count } = &mut self.frames[frame];
        let live = lemmas.clone().count();
        if *lemma_count > 2 * live + SPARE_LEMMAS {
            solver.forget_clauses();
            lemmas.for_each(|cube| solver.add_clause(cube.iter().map(|&lit| !lit)));
            *lemma_count = live;
        }
    }

    fn refocus(&mut self, frame: usize) {
        self.frames[frame].solver.narrow();
    }

    fn is_initial(&mut self, cube: &[Lit]) -> Work<bool> {
        Ok(!cube.iter().any(|&lit| self.excludes_initial(lit)))
    }

    fn has_bad_state(&mut self, frame: usize) -> Work<bool> {
        self.frames[frame].solver.solve(&[self.bad], None, &self.budget)
    }

    fn leads_into(&mut self, frame: usize, cube: &[Lit], from_outside: bool) -> Work<bool> {
        self.assumptions.clear();
        self.assumptions.extend(cube.iter().map(|lit| lit.through(&self.nexts)));
        self.clause.clear();
        self.clause.extend(cube.iter().rev().map(|&lit| !lit));
        self.frames[frame].solver.solve(
            &self.assumptions,
            from_outside.then_some(&self.clause),
            &self.budget,
        )
    }

    fn core(&mut self, frame: usize, cube: &[Lit]) -> Work<Vec<Lit>> {
        let solver = &self.frames[frame].solver;
        let mut core: Vec<Lit> = cube
            .iter()
            .copied()
            .filter(|lit| solver.is_in_core(lit.through(&self.nexts)))
            .collect();
        if self.is_initial(&core)? {
            core.extend(cube.iter().find(|&&lit| self.excludes_initial(lit)));
        }
        Ok(core)
    }

    fn holds_in_source(&mut self, frame: usize, lit: Lit) -> Work<bool> {
        Ok(self.frames[frame].solver.value(lit) == Some(true))
    }

    fn predecessor(
        &mut self,
        frame: usize,
        target: Target,
        sort: impl Fn(&mut [Lit]),
    ) -> Work<Predecessor<Vec<Lit>>> {
        let solver = &self.frames[frame].solver;
        let assigned = |index| Some(Var::new(index).is(solver.value(Var::new(index).lit())?));
        let mut state: Vec<Lit> = (1..self.atom_limit()).filter_map(assigned).collect();
        let inputs = (self.atom_limit()..).take(self.input_count).filter_map(assigned).collect();
        self.budget.spend((self.atom_limit() + self.input_count) / 4)?;
        sort(&mut state);
        let mut goal = self.constraints.clone();
        match target {
            Target::Bad => goal.push(self.bad),
            Target::Cube(cube) => goal.extend(cube.iter().map(|lit| lit.through(&self.nexts))),
        }
        self.lifter.lift(state, inputs, &goal, &self.budget)
    }
}
