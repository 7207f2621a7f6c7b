//! A transition system at the bit level.

use std::ops::Range;

use btor2::{Term, Terms};

use super::{Circuit, Invariants, Lit, Var};
use crate::system::{State, System};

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
    pub invariants: Invariants,
}

impl Netlist {
    /// The property and the constraints.
    pub fn conditions(&self) -> impl Iterator<Item = Lit> {
        self.constraints.iter().copied().chain([self.bad])
    }

    /// Everything that the circuit is there to compute.
    pub fn roots(&self) -> impl Iterator<Item = Lit> {
        self.conditions().chain(self.latches.iter().map(|latch| latch.next))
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
            invariants: Invariants::default(),
        }
    }
}
