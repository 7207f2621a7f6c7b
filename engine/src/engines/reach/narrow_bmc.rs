//! BMC without a solver, for systems with narrow inputs.
//!
//! Each value is carried as a diagram over the inputs so far, so a product costs no more than a
//! sum, and a step is safe when the diagram of `bad` is empty. Once the diagrams outgrow their
//! node limit, the solver's BMC goes on from their safe depth.

use std::collections::BTreeMap;
use std::ops::Range;

use btor2::{BitVec, Op, Sort, Term, TermMap, Trace};
use bvdd::{Diagram, Var};
use runtime::{Stop, Work};

use super::Forest;
use super::layout::{Packer, bit_at};
use super::node_limit::Collector;
use super::words::{INDEX_BYTES, apply};
use crate::context::Context;
use crate::system::{Finding, State, System};

const NODE_LIMIT: usize = 300_000;
/// A free word has a leaf for each of its values.
const MAX_FREE_WIDTH: u32 = 16;
const MAX_FREE_BITS: u32 = 32;
const TERM_TICKS: usize = 12;

/// Whether few bits are free in a step, and every value fits a leaf.
pub fn has_narrow_inputs(system: &System) -> bool {
    let (terms, states) = (&system.terms, system.states_by_var());
    let is_word = |sort| matches!(sort, Sort::Bits(..=u64::BITS));
    let mut free_bits = 0;
    system.cone().into_iter().all(|term| {
        let node = terms[term];
        let is_defined = |state: &State| state.init.and(state.next).is_some();
        match (node.op, node.sort, terms.shape(term)) {
            (Op::Var(_), sort, _) if !states.get(term).is_some_and(is_defined) => {
                let Sort::Bits(width @ ..=MAX_FREE_WIDTH) = sort else { return false };
                free_bits += width;
                free_bits <= MAX_FREE_BITS
            }
            (Op::Eq, ..) => is_word(terms.sort(node.args[0])),
            (_, _, Some(shape)) => is_word(shape.index) && is_word(shape.element),
            (_, sort, None) => is_word(sort),
        }
    })
}

/// The system must have narrow inputs.
pub fn narrow_bmc(system: System, context: &Context) -> Work<Finding> {
    let mut packer = Packer::default();
    packer.take(8 * INDEX_BYTES);
    let mut run = Run {
        forest: Forest::with_meter(NODE_LIMIT, context.budget.clone()),
        states: system.states_by_var(),
        values: TermMap::default(),
        free: vec![Vec::new()],
        packer,
        system: &system,
        context,
    };
    let (mut allowed, mut collector) = (Diagram::FULL, Collector::default());
    loop {
        for &constraint in &system.constraints {
            let holds = run.value(constraint)?;
            allowed = run.forest.and(allowed, holds)?;
        }
        let bad = run.value(system.bad)?;
        let hit = run.forest.and(allowed, bad)?;
        if let Some(inputs) = run.forest.pick(hit) {
            return Ok(Finding::Trace(run.trace(&inputs)));
        }
        context.raise_safe_depth(run.free.len());
        if context.is_bound_safe() {
            return Ok(Finding::SafeToBound);
        }
        context.budget.report(run.free.len());
        let carried = run.step()?;
        collector.tidy(&mut run.forest, carried.into_iter().chain([allowed]));
    }
}

/// All executions at once, at one step.
struct Run<'a> {
    system: &'a System,
    states: TermMap<State>,
    forest: Forest,
    values: TermMap<Diagram>,
    /// By step: the variables that were free, each with its bits among those of the diagrams.
    free: Vec<Vec<(Term, Range<usize>)>>,
    packer: Packer,
    context: &'a Context,
}

impl Run<'_> {
    /// Moves on, and returns the diagrams of the states.
    fn step(&mut self) -> Work<Vec<Diagram>> {
        let states = self.system.states.iter().filter_map(|state| Some((state.var, state.next?)));
        let carried =
            states.map(|(var, next)| Ok((var, self.value(next)?))).collect::<Work<Vec<_>>>()?;
        self.context.budget.spend(TERM_TICKS + self.system.terms.count() / 8)?;
        self.values = carried.iter().copied().collect();
        self.free.push(Vec::new());
        Ok(carried.into_iter().map(|(_, value)| value).collect())
    }

    fn value(&mut self, root: Term) -> Work<Diagram> {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            if self.values.contains(term) {
                pending.pop();
            } else if let Some(missing) = self.evaluate(term)? {
                pending.push(missing);
            }
        }
        Ok(self.values[root])
    }

    /// Gives `term` its value, or names an operand that needs one first. An input that a constant
    /// makes irrelevant is never asked for, and so takes no bits.
    fn evaluate(&mut self, term: Term) -> Work<Option<Term>> {
        let node = self.system.terms[term];
        let init = self.states.get(term).and_then(|state| state.init);
        let first = node.operands().first().and_then(|&operand| self.values.get(operand));
        let same = match (node.op, first) {
            (Op::Var(_), _) => init.filter(|_| self.free.len() == 1),
            (Op::Ite, Some(&Diagram::FULL)) => Some(node.args[1]),
            (Op::Ite, Some(&Diagram::EMPTY)) => Some(node.args[2]),
            (Op::And, Some(&Diagram::EMPTY)) => Some(node.args[0]),
            _ => None,
        };
        let needed = if same.is_some() { same.as_slice() } else { node.operands() };
        let mut operands = [Diagram::EMPTY; 3];
        for (operand, &needed) in operands.iter_mut().zip(needed) {
            let Some(&value) = self.values.get(needed) else { return Ok(Some(needed)) };
            *operand = value;
        }
        self.context.budget.spend(TERM_TICKS)?;
        let value = match node.op {
            _ if same.is_some() => operands[0],
            Op::Var(_) => self.free_word(term)?,
            _ => apply(&mut self.forest, &self.system.terms, term, operands)?,
        };
        self.values.insert(term, value);
        Ok(None)
    }

    /// A word that takes every value. Narrow ones share a byte.
    fn free_word(&mut self, variable: Term) -> Work<Diagram> {
        let bits = self.packer.take(self.system.terms.width(variable) as usize);
        if !self.packer.fits() {
            return Err(Stop::Declined("the inputs outnumber the diagrams' variables".into()));
        }
        self.free.last_mut().expect("there is a step").push((variable, bits.clone()));
        bits.into_iter().try_rfold(Diagram::EMPTY, |higher, index| {
            let bit = self.forest.literal(bit_at(index), true)?;
            Ok(self.forest.zip(higher, bit, |higher, bit| higher << 1 | bit)?)
        })
    }

    fn trace(&self, inputs: &[(Var, u8)]) -> Trace {
        let entry = |(variable, bits): &(Term, Range<usize>)| {
            let bits = bits.clone().map(|index| super::translate::value(inputs, bit_at(index)));
            (*variable, BitVec::from_bits(bits).into())
        };
        let steps = self.free.iter().map(|free| free.iter().map(entry).collect::<BTreeMap<_, _>>());
        Trace { steps: steps.collect() }
    }
}
