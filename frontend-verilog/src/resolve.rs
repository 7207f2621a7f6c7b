//! Replaces the placeholders of signals by their definitions.
//!
//! A word may depend on itself though none of its bits does, as in `b = g ^ (b >> 1)`, or in a
//! structure whose members flow both ways. So within a cycle of words only the bits that are asked
//! for are followed, and only a bit that depends on itself is a combinational loop.

use btor2::{Op, Sort, Term};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;
use crate::circuit::{Circuit, Meaning, with_stack};
use crate::effects::Signal;

pub struct Resolver<'a> {
    pub circuit: &'a mut Circuit,
    /// The signal of each placeholder.
    owners: FxHashMap<Term, &'a Signal>,
    cyclic: FxHashSet<Term>,
    whole: FxHashMap<Term, Term>,
    /// For cyclic terms, by the highest and the lowest bit. It is `None` while being worked out.
    parts: FxHashMap<(Term, u32, u32), Option<Term>>,
    /// The placeholders being worked out.
    open: Vec<Term>,
}

impl<'a> Resolver<'a> {
    pub fn new(circuit: &'a mut Circuit, signals: &'a [Signal]) -> Self {
        let (cyclic, (whole, parts, open)) = (cyclic_terms(circuit), Default::default());
        let planes = signals.iter().flat_map(|it| it.value.planes().map(|plane| (plane, it)));
        Self { circuit, owners: planes.collect(), cyclic, whole, parts, open }
    }

    /// A term over inputs and states.
    pub fn resolve(&mut self, term: Term) -> Term {
        if self.cyclic.contains(&term) {
            let high =
                if self.circuit.sort(term).is_array() { 0 } else { self.circuit.width(term) - 1 };
            return self.part(term, high, 0);
        }
        if let Some(&known) = self.whole.get(&term) {
            return known;
        }
        let result = with_stack(|| self.rebuild(term));
        self.whole.insert(term, result);
        result
    }

    fn rebuild(&mut self, term: Term) -> Term {
        if let Some(definition) = definition(self.circuit, term) {
            return self.resolve(definition);
        }
        let node = self.circuit[term];
        let images = Vec::from_iter(node.operands().iter().map(|&operand| self.resolve(operand)));
        if images.is_empty() { term } else { self.circuit.build(node.op, &images) }
    }

    /// Of an array, the whole.
    fn part(&mut self, term: Term, high: u32, low: u32) -> Term {
        if !self.cyclic.contains(&term) {
            let whole = self.resolve(term);
            return self.cut(whole, high, low);
        }
        match self.parts.get(&(term, high, low)) {
            Some(&Some(known)) => return known,
            Some(None) if high > low => {
                return self.halves(term, high, (high + low).div_ceil(2), low);
            }
            Some(None) => return self.loop_through(term),
            None => self.parts.insert((term, high, low), None),
        };
        self.open.push(term);
        let result = with_stack(|| self.follow(term, high, low));
        self.open.pop();
        self.parts.insert((term, high, low), Some(result));
        result
    }

    fn follow(&mut self, term: Term, high: u32, low: u32) -> Term {
        if let Some(definition) = definition(self.circuit, term) {
            return self.part(definition, high, low);
        }
        let node = self.circuit[term];
        let [a, b, c] = node.args;
        match node.op {
            Op::Slice { low: offset, .. } => self.part(a, high + offset, low + offset),
            Op::Concat | Op::Sext(_) => {
                let (lower, is_concat) = if node.op == Op::Concat { (b, true) } else { (a, false) };
                let seam = self.circuit.width(lower);
                if high < seam {
                    self.part(lower, high, low)
                } else if low < seam {
                    self.halves(term, high, seam, low)
                } else if is_concat {
                    self.part(a, high - seam, low - seam)
                } else {
                    let sign = self.part(a, seam - 1, seam - 1);
                    self.circuit.spread(sign, high - low + 1)
                }
            }
            Op::Not => {
                let operand = self.part(a, high, low);
                self.circuit.not(operand)
            }
            Op::And | Op::Xor => {
                let (first, second) = if self.cyclic.contains(&a) { (b, a) } else { (a, b) };
                let first = self.part(first, high, low);
                if node.op == Op::And
                    && self.circuit.as_constant(first).is_some_and(|it| it.is_zero())
                {
                    return first;
                }
                let second = self.part(second, high, low);
                self.circuit.build(node.op, &[first, second])
            }
            Op::Ite => self.follow_choice(a, [b, c], high, low),
            // No bit of these depends on a higher one.
            Op::Add | Op::Sub | Op::Mul => {
                let operands = [a, b].map(|operand| self.part(operand, high, 0));
                let result = self.circuit.build(node.op, &operands);
                self.circuit.slice(result, high, low)
            }
            _ => {
                let whole = self.rebuild(term);
                self.cut(whole, high, low)
            }
        }
    }

    fn follow_choice(&mut self, condition: Term, arms: [Term; 2], high: u32, low: u32) -> Term {
        match (!self.cyclic.contains(&condition)).then(|| self.resolve(condition)) {
            Some(Term::TRUE) => self.part(arms[0], high, low),
            Some(Term::FALSE) => self.part(arms[1], high, low),
            _ => match arms.map(|arm| self.part(arm, high, low)) {
                [then, otherwise] if then == otherwise => then,
                [then, otherwise] => {
                    let condition = self.resolve(condition);
                    self.circuit.ite(condition, then, otherwise)
                }
            },
        }
    }

    /// The upper half starts at `seam`.
    fn halves(&mut self, term: Term, high: u32, seam: u32, low: u32) -> Term {
        let (lower, upper) = (self.part(term, seam - 1, low), self.part(term, high, seam));
        self.circuit.concat(upper, lower)
    }

    fn cut(&mut self, term: Term, high: u32, low: u32) -> Term {
        if self.circuit.sort(term).is_array() { term } else { self.circuit.slice(term, high, low) }
    }

    fn loop_through(&mut self, term: Term) -> Term {
        let owner = self.open.iter().rev().find_map(|open| self.owners.get(open));
        let Signal { variable, place, .. } = owner.expect("only placeholders close a cycle");
        let cause = format!("`{}` is in a combinational loop", variable.name);
        let sort =
            Some(self.circuit.sort(term)).filter(|sort| sort.is_array()).unwrap_or(Sort::BOOL);
        self.circuit.fault(sort, Error { place: place.clone(), cause })
    }
}

fn definition(circuit: &Circuit, term: Term) -> Option<Term> {
    match circuit.is_variable(term).then(|| circuit.meanings.get(&term))? {
        Some(&Meaning::Wire(definition)) => Some(definition),
        _ => None,
    }
}

fn cyclic_terms(circuit: &Circuit) -> FxHashSet<Term> {
    let (terms, mut edges) = (Vec::from_iter(circuit.iter()), Vec::new());
    let mut cyclic = FxHashSet::default();
    for &term in &terms {
        for below in circuit[term].operands().iter().copied().chain(definition(circuit, term)) {
            edges.push((term.index() as u32, below.index() as u32));
            cyclic.extend((below == term).then_some(term));
        }
    }
    let components = kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges));
    cyclic
        .extend(components.iter().filter(|it| it.len() > 1).flatten().map(|it| terms[it.index()]));
    cyclic
}
