//! Simulation of 64 executions at once, one in each bit of a machine word.

use super::{Circuit, Gate, Lit};

/// The values of one signal in 64 independent simulations.
pub type Lanes = u64;

/// The lanes of `lit`, given those of every variable.
pub fn lanes_of(lanes: &[Lanes], lit: Lit) -> Lanes {
    lanes[lit.var().index()] ^ all_lanes(lit.is_negated())
}

/// `value` in every lane.
pub fn all_lanes(value: bool) -> Lanes {
    Lanes::from(value).wrapping_neg()
}

impl Gate {
    /// The lanes of the output, given those of every variable. A leaf is false.
    #[inline]
    pub fn simulate(self, lanes: &[Lanes]) -> Lanes {
        let of = |lit| lanes_of(lanes, lit);
        match self {
            Self::Leaf => 0,
            Self::And([a, b]) => of(a) & of(b),
            Self::Xor([a, b]) => of(a) ^ of(b),
            Self::Ite([select, a, b]) => of(select) & of(a) | !of(select) & of(b),
        }
    }
}

impl Circuit {
    /// Fills in the lanes of every gate from those of the leaves.
    pub fn simulate(&self, lanes: &mut [Lanes]) {
        for (var, gate) in self.gates() {
            if gate != Gate::Leaf {
                lanes[var.index()] = gate.simulate(lanes);
            }
        }
    }
}
