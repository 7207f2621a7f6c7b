//! Ternary simulation of 64 partial assignments at once, and the search for what an unknown rests on.

use crate::solver::aig::{Circuit, Gate, Lanes, Lit, Var};

/// The lanes in which a variable may be false, and those in which it may be true.
type Rails = [Lanes; 2];

pub struct Ternary<'a> {
    circuit: &'a Circuit,
    rails: Vec<Rails>,
    /// By variable: the most gates between it and a leaf.
    levels: Vec<u32>,
}

impl<'a> Ternary<'a> {
    pub fn new(circuit: &'a Circuit) -> Self {
        let mut levels = Vec::<u32>::with_capacity(circuit.size());
        for (_, gate) in circuit.gates() {
            let below = gate.fanin().iter().map(|lit| 1 + levels[lit.var().index()]);
            levels.push(below.max().unwrap_or(0));
        }
        Self { circuit, rails: vec![[Lanes::MAX, 0]; circuit.size()], levels }
    }

    /// Makes a leaf unknown in every lane.
    pub fn forget(&mut self, leaf: Var) {
        self.rails[leaf.index()] = [Lanes::MAX; 2];
    }

    /// Makes an unknown leaf's literal true in one lane.
    pub fn assume(&mut self, lit: Lit, lane: usize) {
        self.rails[lit.var().index()][usize::from(lit.is_negated())] &= !(1 << lane);
    }

    pub fn simulate(&mut self) {
        for (var, gate) in self.circuit.gates() {
            self.rails[var.index()] = match gate {
                Gate::Leaf => continue,
                Gate::And(fanin) => {
                    let [a, b] = fanin.map(|lit| self.rails(lit));
                    [a[0] | b[0], a[1] & b[1]]
                }
                Gate::Xor(fanin) => {
                    let [a, b] = fanin.map(|lit| self.rails(lit));
                    [a[0] & b[0] | a[1] & b[1], a[0] & b[1] | a[1] & b[0]]
                }
                Gate::Ite(fanin) => {
                    let [select, a, b] = fanin.map(|lit| self.rails(lit));
                    [0, 1].map(|value| select[1] & a[value] | select[0] & b[value])
                }
            };
        }
    }

    pub fn value(&self, lit: Lit, lane: usize) -> Option<bool> {
        let [may_fail, may_hold] = self.rails(lit).map(|lanes| lanes >> lane & 1 == 1);
        (may_fail != may_hold).then_some(may_hold)
    }

    /// An unknown leaf below an unknown `lit`, and the gates on the way there. The nearest is tried,
    /// which in a comparison is the most significant.
    pub fn unknown_leaf(&self, mut lit: Lit, lane: usize) -> (Var, usize) {
        let is_unknown = |lit: &Lit| self.value(*lit, lane).is_none();
        for length in 0.. {
            lit = match &self.circuit[lit.var()] {
                Gate::Leaf => return (lit.var(), length),
                Gate::Ite([select, a, b]) => match self.value(*select, lane) {
                    Some(value) => *(if value { a } else { b }),
                    None => *select,
                },
                gate => {
                    let unknown = gate.fanin().iter().copied().filter(is_unknown);
                    unknown
                        .min_by_key(|it| self.levels[it.var().index()])
                        .expect("a gate of known values is known")
                }
            };
        }
        unreachable!("each gate leads to a lower variable")
    }

    #[inline]
    fn rails(&self, lit: Lit) -> Rails {
        let (rails, flip) = (&self.rails[lit.var().index()], usize::from(lit.is_negated()));
        [rails[flip], rails[1 - flip]]
    }
}
