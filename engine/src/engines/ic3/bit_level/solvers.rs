//! A netlist's transition relation, with one cone solver a frame.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use runtime::{Budget, Stop, Work};

use super::Style;
use super::lift::Lifter;
use crate::context::Context;
use crate::engines::ic3::cube::Cube;
use crate::engines::ic3::relation::{Predecessor, Relation, Target};
use crate::solver::aig::{Lit, Var};
use crate::solver::cone::{Cnf, ConeSolver};
use crate::system::{LemmaPool, Netlist, Signal, Signals};

/// A frame's solver is rid of subsumed lemmas once it has this many more than twice the live ones.
const SPARE_LEMMAS: usize = 100;

/// In the solvers, the atoms are numbered from 1 and the inputs follow.
#[derive(Clone)]
pub struct BitRelation {
    /// By atom: its next value, and the literal of it that is false initially.
    nexts: Vec<Lit>,
    not_initially: Vec<Option<Lit>>,
    input_count: usize,
    latch_count: usize,
    /// By atom: whether cubes leave it out, as they do an input.
    is_hidden: Vec<bool>,
    bytes: Vec<Range<usize>>,
    pool: Option<LemmaPool>,
    pool_read: usize,
    /// The constraints that a step has to see to, and the next values of those that it meets a step ahead.
    constraints: Vec<Lit>,
    ahead: Vec<Lit>,
    /// A state is bad if all of these hold.
    bad: Vec<Lit>,
    /// Sets of states that no step leaves and no path may enter, each as the cubes outside it.
    avoided: Vec<Arc<[Cube]>>,
    /// A solver with the constraints and the published lemmas, of which each frame gets a copy.
    blank: ConeSolver,
    frames: Vec<Frame>,
    lifter: Lifter,
    budget: Budget,
    assumptions: Vec<Lit>,
    clause: Vec<Lit>,
}

#[derive(Clone)]
struct Frame {
    solver: ConeSolver,
    lemma_count: usize,
}

impl BitRelation {
    pub fn new(
        netlist: &Netlist,
        signals: Option<&Signals>,
        atoms: &[Signal],
        style: Style,
        context: &Context,
    ) -> Work<Self> {
        let circuit = signals.map_or(&netlist.circuit, |signals| &signals.circuit);
        let (ahead, immediate) = look_ahead(netlist, signals.filter(|_| style.looks_ahead));
        let inputs = netlist.inputs.iter().map(|input| input.var.lit());
        let kept: Vec<Lit> = atoms
            .iter()
            .map(|atom| atom.now)
            .chain(inputs)
            .chain(netlist.conditions())
            .chain(atoms.iter().map(|atom| atom.next))
            .chain(ahead.iter().chain(&immediate).copied())
            .collect();
        let cnf = Arc::new(Cnf::new(circuit, &kept, true, &context.budget)?);
        let constraints: Vec<Lit> = netlist.constraints.iter().map(|&lit| cnf.image(lit)).collect();
        let nexts = atoms.iter().map(|atom| cnf.image(atom.next));
        let not_initially = atoms.iter().map(|atom| Some(cnf.image(atom.now) ^ atom.init?));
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
            latch_count: netlist.latches.len(),
            is_hidden: vec![style.localises; 1 + atoms.len()],
            bytes: if style.value_sets && !style.internal_signals {
                bytes(netlist)
            } else {
                Vec::new()
            },
            pool: style.shares_lemmas.then(|| netlist.lemmas.clone()),
            pool_read: 0,
            constraints: immediate.into_iter().map(|lit| cnf.image(lit)).collect(),
            ahead: ahead.into_iter().map(|lit| cnf.image(lit)).collect(),
            bad: vec![cnf.image(netlist.bad)],
            avoided: Vec::new(),
            blank,
            frames: vec![Frame { solver: initial, lemma_count: 0 }],
            lifter,
            budget: context.budget.clone(),
            assumptions: Vec::new(),
            clause: Vec::new(),
        })
    }

    pub fn reveal(&mut self, atom: Var) {
        self.is_hidden[atom.index()] = false;
    }

    /// From now on, the bad states are those of `cube`.
    pub fn aim_at(&mut self, cube: Vec<Lit>) {
        self.bad = cube;
    }

    /// Keeps the paths of later copies out of a set that no step leaves. `cubes` cover the rest.
    pub fn avoid(&mut self, cubes: Arc<[Cube]>) {
        let mut selectors = Vec::new();
        for cube in cubes.iter() {
            if let [only] = cube[..] {
                selectors.push(only);
                continue;
            }
            let selector = self.blank.new_variable();
            cube.iter().for_each(|&lit| self.blank.add_clause([!selector, lit]));
            selectors.push(selector);
        }
        self.blank.add_clause(selectors);
        self.avoided.push(cubes);
    }

    /// A copy that starts in the states of `cube`. Its lemmas are its own.
    pub fn starting_in(&self, cube: &[Lit]) -> Self {
        let (mut solver, mut not_initially) = (self.blank.clone(), vec![None; self.nexts.len()]);
        for &lit in cube {
            solver.add_clause([lit]);
            not_initially[lit.var().index()] = Some(!lit);
        }
        let frames = vec![Frame { solver, lemma_count: 0 }];
        Self { not_initially, frames, pool: None, ..self.clone() }
    }

    /// The lemmas of an inductive invariant that it needs to exclude the bad states. They are found
    /// by unsatisfiable cores, from the property backwards (Ivrii, Gurfinkel and Belov, "Small
    /// Inductive Safe Invariants").
    pub fn essential(&self, mut lemmas: Vec<Cube>) -> Work<Vec<Cube>> {
        self.budget.spend(self.blank.size())?;
        let mut solver = self.blank.clone();
        lemmas.sort_by_key(|lemma| lemma.len());
        let mut optional = Vec::from_iter(lemmas.into_iter().map(|lemma| {
            let switch = solver.new_variable();
            solver.add_clause(lemma.iter().map(|&lit| !lit).chain([!switch]));
            (switch, lemma)
        }));
        let (mut needed, mut goal) = (Vec::new(), self.bad.clone());
        for checked in 0.. {
            goal.extend(optional.iter().map(|&(switch, _)| switch));
            solver.narrow();
            if solver.solve(&goal, None, &self.budget)? {
                return Err(Stop::Internal("an invariant is not inductive".into()));
            }
            let used = Vec::from_iter(optional.extract_if(.., |it| solver.is_in_core(it.0)));
            for (switch, lemma) in used {
                solver.add_clause([switch]);
                needed.push(lemma);
            }
            let Some(lemma) = needed.get(checked) else { break };
            goal = lemma.iter().map(|lit| lit.through(&self.nexts)).collect();
        }
        Ok(needed)
    }

    fn excludes_initial(&self, lit: Lit) -> bool {
        self.not_initially[lit.var().index()] == Some(lit)
    }
}

/// Constraint look-ahead: the next values of those that can be met a step ahead, and the others.
///
/// Synthesis tools pass each assumption through a register. Met in the step that sets it, that
/// register stays out of the cubes.
fn look_ahead(netlist: &Netlist, signals: Option<&Signals>) -> (Vec<Lit>, Vec<Lit>) {
    let (mut ahead, mut immediate) = (Vec::new(), Vec::new());
    for factor in netlist.circuit.factors(netlist.constraints.iter().copied()) {
        match signals.and_then(|signals| signals.get(factor)) {
            Some(Signal { init: Some(true), next, .. }) => ahead.push(next),
            _ => immediate.push(factor),
        }
    }
    if ahead.is_empty() { (ahead, netlist.constraints.clone()) } else { (ahead, immediate) }
}

fn bytes(netlist: &Netlist) -> Vec<Range<usize>> {
    let split = |word: Range<usize>| {
        word.clone().step_by(8).map(move |low| low + 1..word.end.min(low + 8) + 1)
    };
    netlist.words().flat_map(split).collect()
}

impl Relation for BitRelation {
    /// The inputs that matter.
    type Step = Vec<Lit>;

    fn atom_limit(&self) -> usize {
        self.nexts.len()
    }

    fn bytes(&self) -> Vec<Range<usize>> {
        self.bytes.clone()
    }

    fn publish_inductive(&mut self, lemmas: &[Cube]) -> Work<()> {
        let Some(pool) = &self.pool else { return Ok(()) };
        let is_on_latches =
            |cube: &&Cube| cube.iter().all(|lit| lit.var().index() <= self.latch_count);
        let mut candidates: Vec<&Cube> = lemmas.iter().filter(is_on_latches).collect();
        while !candidates.is_empty() {
            self.budget.spend(self.blank.size())?;
            let mut solver = self.blank.clone();
            candidates.iter().for_each(|cube| solver.add_clause(cube.iter().map(|&lit| !lit)));
            let mut kept = Vec::new();
            for &cube in &candidates {
                let entered: Vec<Lit> = cube
                    .iter()
                    .map(|lit| lit.through(&self.nexts))
                    .chain(self.ahead.iter().copied())
                    .collect();
                solver.narrow();
                if !solver.solve(&entered, None, &self.budget)? {
                    kept.push(cube);
                }
            }
            if std::mem::replace(&mut candidates, kept).len() == candidates.len() {
                break;
            }
        }
        pool.publish(candidates.into_iter().map(|cube| cube.to_vec()));
        Ok(())
    }

    fn published(&mut self) -> Vec<Vec<Lit>> {
        let Some(pool) = &self.pool else { return Vec::new() };
        let cubes = pool.news(&mut self.pool_read);
        cubes.iter().for_each(|cube| self.blank.add_clause(cube.iter().map(|&lit| !lit)));
        cubes
    }

    fn add_frame(&mut self) -> Work<()> {
        self.frames.push(Frame { solver: self.blank.clone(), lemma_count: 0 });
        self.budget.spend(self.blank.size())
    }

    fn add_lemma(&mut self, cube: &[Lit], frames: RangeInclusive<usize>) -> Work<()> {
        debug_assert!(cube.iter().any(|&lit| self.excludes_initial(lit)), "I ⇒ ¬cube");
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
        self.frames[frame].solver.solve(&self.bad, None, &self.budget)
    }

    fn has_predecessor(&mut self, frame: usize, cube: &[Lit], from_outside: bool) -> Work<bool> {
        self.assumptions.clone_from(&self.ahead);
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
        let inputs = (self.atom_limit()..).take(self.input_count).filter_map(assigned);
        let hidden = state.extract_if(.., |lit| self.is_hidden[lit.var().index()]);
        let inputs = inputs.chain(hidden).collect();
        self.budget.spend((self.atom_limit() + self.input_count) / 4)?;
        // Among equals, internal signals come first, and the later ones read the earlier.
        if self.atom_limit() > self.latch_count + 1 {
            state.reverse();
        }
        sort(&mut state);
        let mut goal = self.constraints.clone();
        match target {
            Target::Bad => {
                let holds = |cube: &&Cube| cube.iter().all(|&lit| solver.value(lit) == Some(true));
                let outside = self.avoided.iter().filter_map(|cubes| cubes.iter().find(holds));
                goal.extend(self.bad.iter().chain(outside.flat_map(|cube| cube.iter())));
            }
            Target::Cube(cube) => goal.extend(
                cube.iter().map(|lit| lit.through(&self.nexts)).chain(self.ahead.iter().copied()),
            ),
        }
        self.lifter.lift(state, inputs, &goal, &self.budget)
    }
}
