//! Localisation inside IC3 (Ho, Mishchenko, Brayton and Eén, "Enhancing PDR/IC3 with Localization
//! Abstraction").
//!
//! A *hidden* latch is lifted as if it were an input, so no cube and no lemma has it. A path may then
//! need values that its hidden latches cannot have. Those latches are revealed, and IC3 goes on with
//! the frames that it has: its queries were exact all along.

use btor2::{Term, Terms, Trace};
use runtime::Work;

use super::BitRelation;
use crate::context::Context;
use crate::engines::ic3::obligations::Obligation;
use crate::solver::Workload;
use crate::solver::aig::{Lit, Var};
use crate::system::{Netlist, Start, Unrolling};

pub struct Refiner {
    unrolling: Unrolling,
    /// By variable of the relation, from 1: the latches and then the inputs.
    names: Vec<Term>,
    latch_count: usize,
}

impl Refiner {
    pub fn new(netlist: &Netlist, terms: Terms, context: &Context) -> Self {
        let latches = netlist.latches.iter().map(|latch| latch.name);
        let names = latches.chain(netlist.inputs.iter().map(|input| input.name)).collect();
        let system = netlist.to_system(terms);
        let unrolling = Unrolling::new(system, Start::Reset, Workload::ManyEasy, context);
        Self { unrolling, names, latch_count: netlist.latches.len() }
    }

    /// An execution along the path, or else reveals latches that rule it out.
    pub fn follow_or_refine(
        &mut self,
        start: &Obligation<Vec<Lit>>,
        relation: &mut BitRelation,
    ) -> Work<Option<Trace>> {
        let (mut given, mut guessed) = (Vec::new(), Vec::<(Var, Term)>::new());
        for &lit in start.cube.iter() {
            given.push(self.copy(lit, 0)?);
        }
        for (step, obligation) in start.path().enumerate() {
            for &lit in &obligation.step {
                match self.copy(lit, step)? {
                    copy if lit.var().index() > self.latch_count => given.push(copy),
                    copy => guessed.push((lit.var(), copy)),
                }
            }
        }
        given.extend(guessed.iter().map(|&(_, copy)| copy));
        if self.unrolling.check(&given)? {
            return self.unrolling.trace(start.path().count() - 1).map(Some);
        }
        // Inputs and initial values can be chosen freely, so the core has a hidden latch.
        let core = self.unrolling.core(&given)?;
        guessed.iter().filter(|(_, copy)| core.contains(copy)).for_each(|it| relation.reveal(it.0));
        Ok(None)
    }

    fn copy(&mut self, lit: Lit, step: usize) -> Work<Term> {
        let copy = self.unrolling.at(self.names[lit.var().index() - 1], step)?;
        Ok(self.unrolling.terms().equal(copy, (!lit.is_negated()).into()))
    }
}
