//! A transition system at the bit level.

use std::ops::Range;

use btor2::{Term, Terms};
use fastrand::Rng;
use runtime::{Budget, Size, Work};

use super::lemma_pool::{LemmaPool, outside};
use super::words::{State, System};
use crate::solver::aig::{Circuit, Lanes, Lit, Var, all_lanes, lanes_of};
use crate::solver::cone::Cnf;

/// A free bit. `name` is its one-bit variable among the terms, by which evidence refers to it.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub var: Var,
    pub name: Term,
}

/// A bit of state, named like an [`Input`].
#[derive(Clone, Copy, Debug)]
pub struct Latch {
    pub var: Var,
    pub name: Term,
    /// The state of the system of which it is a bit.
    pub word: Term,
    pub init: Option<bool>,
    pub next: Lit,
}

impl Latch {
    /// This latch in a circuit where each variable has become its entry in `images`.
    pub fn moved(self, images: &[Lit]) -> Self {
        Self { var: images[self.var.index()].var(), next: self.next.through(images), ..self }
    }
}

/// A circuit whose leaves are all inputs or latches.
#[derive(Clone, Debug, Default)]
pub struct Netlist {
    pub circuit: Circuit,
    pub inputs: Vec<Input>,
    pub latches: Vec<Latch>,
    pub constraints: Vec<Lit>,
    pub bad: Lit,
    pub lemmas: LemmaPool,
}

impl Netlist {
    /// Runs a pass, and notes its time and its effect.
    pub fn pass(
        self,
        name: &'static str,
        budget: &Budget,
        pass: impl FnOnce(Self) -> Work<Self>,
    ) -> Work<Self> {
        budget.pass(name, self.size(), || {
            let netlist = pass(self)?;
            let size = netlist.size();
            Ok((netlist, size))
        })
    }

    pub fn size(&self) -> Size {
        Size { states: self.latches.len(), nodes: self.circuit.size() }
    }

    /// The condition that the state is outside a cube of the lemma pool.
    pub fn lemma(&self, terms: &mut Terms, cube: &[Lit]) -> Term {
        outside(terms, cube, |latch| self.latches[latch].name)
    }

    /// The property and the constraints.
    pub fn conditions(&self) -> impl Iterator<Item = Lit> {
        self.constraints.iter().copied().chain([self.bad])
    }

    /// Everything that the circuit is there to compute.
    pub fn roots(&self) -> impl Iterator<Item = Lit> {
        self.conditions().chain(self.latches.iter().map(|latch| latch.next))
    }

    /// The clauses of one step, with the leaves and the roots kept.
    pub fn cnf(&self, shrink: bool, budget: &Budget) -> Work<Cnf> {
        let leaves = self.leaves().map(|(var, _)| var.lit());
        Cnf::new(&self.circuit, &Vec::from_iter(leaves.chain(self.roots())), shrink, budget)
    }

    /// The positions of the latches of each word.
    pub fn words(&self) -> impl Iterator<Item = Range<usize>> {
        self.latches
            .chunk_by(|a, b| a.word == b.word)
            .scan(0, |end, latches| Some(std::mem::replace(end, *end + latches.len())..*end))
    }

    /// A copy in which each variable with a `replacement`, a lower literal, is gone.
    pub fn merged(&self, replacement: impl Fn(Var) -> Option<Lit>) -> Self {
        let (circuit, images) = self.merged_circuit(&replacement);
        self.moved(circuit, &images, |var| replacement(var).is_none()).trimmed()
    }

    /// The circuit of [`Netlist::merged`] before trimming, with the image of every variable.
    pub fn merged_circuit(&self, replacement: impl Fn(Var) -> Option<Lit>) -> (Circuit, Vec<Lit>) {
        let mut circuit = Circuit::default();
        let mut images = vec![Lit::FALSE];
        for (var, gate) in self.circuit.gates().skip(1) {
            images.push(match replacement(var) {
                Some(lower) => lower.through(&images),
                None => circuit.add(gate.map(|lit| lit.through(&images))),
            });
        }
        (circuit, images)
    }

    /// Adds one step to `circuit`, from latches with the values of `state` and under new inputs.
    /// Returns the image of every variable. `instead` gets those so far, the variable's own last, and
    /// may put another in its place.
    pub fn copy_step(
        &self,
        circuit: &mut Circuit,
        state: &[Lit],
        mut instead: impl FnMut(Var, &[Lit]) -> Option<Lit>,
    ) -> Vec<Lit> {
        let mut given = vec![None; self.circuit.size()];
        self.latches.iter().zip(state).for_each(|(latch, &it)| given[latch.var.index()] = Some(it));
        let mut images = vec![Lit::FALSE];
        for (var, gate) in self.circuit.gates().skip(1) {
            let own = || circuit.add(gate.map(|lit| lit.through(&images)));
            images.push(given[var.index()].unwrap_or_else(own));
            images[var.index()] = instead(var, &images).unwrap_or(images[var.index()]);
        }
        images
    }

    /// The next value of each latch, where each variable has its entry in `images`.
    pub fn next_state(&self, images: &[Lit]) -> Vec<Lit> {
        self.latches.iter().map(|latch| latch.next.through(images)).collect()
    }

    /// A copy without what cannot influence the property or a constraint.
    pub fn trimmed(&self) -> Self {
        let mut next_of = vec![None; self.circuit.size()];
        for latch in &self.latches {
            next_of[latch.var.index()] = Some(latch.next);
        }
        let is_needed = self.circuit.cone(self.conditions(), |var| next_of[var.index()]);
        let (circuit, images) =
            self.merged_circuit(|var| (!is_needed[var.index()]).then_some(Lit::FALSE));
        self.moved(circuit, &images, |var| is_needed[var.index()])
    }

    /// The same system over one-bit terms.
    pub fn to_system(&self, terms: Terms) -> System {
        self.to_system_with(terms, &[]).0
    }

    /// As [`Netlist::to_system`], with the terms of some literals.
    pub fn to_system_with(&self, mut terms: Terms, wanted: &[Lit]) -> (System, Vec<Term>) {
        let gates = self.circuit.to_terms(self.leaves(), &mut terms);
        let mut term = |lit| gates.term(lit, &mut terms);
        let wanted = wanted.iter().map(|&lit| term(lit)).collect();
        let states = self.latches.iter().map(|latch| State {
            var: latch.name,
            init: latch.init.map(Term::from),
            next: Some(term(latch.next)),
        });
        let system = System {
            states: states.collect(),
            constraints: self.constraints.iter().map(|&lit| term(lit)).collect(),
            bad: term(self.bad),
            terms,
        };
        (system, wanted)
    }

    /// Every input and latch with its name.
    pub fn leaves(&self) -> impl Iterator<Item = (Var, Term)> {
        let inputs = self.inputs.iter().map(|input| (input.var, input.name));
        inputs.chain(self.latches.iter().map(|latch| (latch.var, latch.name)))
    }

    /// This netlist on another circuit, with the leaves that are `kept`.
    pub fn moved(&self, circuit: Circuit, images: &[Lit], kept: impl Fn(Var) -> bool) -> Self {
        let moved = |var: Var| images[var.index()].var();
        let inputs = self.inputs.iter().filter(|input| kept(input.var));
        let latches = self.latches.iter().filter(|latch| kept(latch.var));
        let mut constraints: Vec<Lit> =
            self.constraints.iter().map(|lit| lit.through(images)).collect();
        constraints.retain(|&lit| lit != Lit::TRUE);
        constraints.sort();
        constraints.dedup();
        Self {
            circuit,
            inputs: inputs.map(|&input| Input { var: moved(input.var), ..input }).collect(),
            latches: latches.map(|latch| latch.moved(images)).collect(),
            constraints,
            bad: self.bad.through(images),
            lemmas: LemmaPool::default(),
        }
    }
}

/// Simulation, 64 executions at a time.
impl Netlist {
    /// Gives the latches their initial values, or random ones where they have none.
    pub fn reset(&self, lanes: &mut [Lanes], random: &mut Rng) {
        for latch in &self.latches {
            lanes[latch.var.index()] = latch.init.map_or_else(|| random.u64(..), all_lanes);
        }
    }

    /// The lanes in which a simulated step meets the constraints.
    pub fn allowed(&self, lanes: &[Lanes]) -> Lanes {
        self.constraints.iter().fold(Lanes::MAX, |allowed, &lit| allowed & lanes_of(lanes, lit))
    }

    /// Gives the latches their next values, after a simulated step.
    pub fn advance(&self, lanes: &mut [Lanes]) {
        let nexts: Vec<Lanes> =
            self.latches.iter().map(|latch| lanes_of(lanes, latch.next)).collect();
        for (latch, next) in self.latches.iter().zip(nexts) {
            lanes[latch.var.index()] = next;
        }
    }
}
