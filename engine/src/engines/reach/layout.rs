//! Where each latch and input lies among the bytes of the diagrams.
//!
//! A latch shares its byte with its next value, so a latch that keeps its value costs two edges.

use std::ops::Range;

use bvdd::Bit;

use crate::solver::aig::{Gate, Var};
use crate::system::Netlist;

pub struct Layout {
    /// By variable of the circuit, for its leaves.
    bits: Vec<Option<Bit>>,
    /// By latch: its current and its next value.
    pub pairs: Vec<(Bit, Bit)>,
}

impl Layout {
    /// `order` has every leaf.
    pub fn new(netlist: &Netlist, order: &[Var]) -> Self {
        let size = netlist.circuit.size();
        let mut is_latch = vec![false; size];
        netlist.latches.iter().for_each(|latch| is_latch[latch.var.index()] = true);
        // An input that a latch just copies is that latch's next value.
        let mut copier: Vec<Option<Var>> = vec![None; size];
        for latch in netlist.latches.iter().filter(|latch| !latch.next.is_negated()) {
            let source = latch.next.var();
            if source.index() > 0
                && netlist.circuit[source] == Gate::Leaf
                && !is_latch[source.index()]
            {
                copier[source.index()].get_or_insert(latch.var);
            }
        }

        let (mut places, mut packer) = (vec![None; size], Packer::default());
        for leaf in order {
            if copier[leaf.index()].is_none() {
                let width = 1 + usize::from(is_latch[leaf.index()]);
                places[leaf.index()] = Some(packer.take(width).start);
            }
        }
        let place = |leaf: Var| places[leaf.index()].expect("every leaf is in the order");
        let bits = (0..size).map(|index| places[index].or_else(|| Some(place(copier[index]?) + 1)));
        let pairs = netlist.latches.iter().map(|latch| place(latch.var));
        Self {
            bits: bits.map(|index| index.map(bit_at)).collect(),
            pairs: pairs.map(|index| (bit_at(index), bit_at(index + 1))).collect(),
        }
    }

    pub fn bit(&self, leaf: Var) -> Bit {
        self.bits[leaf.index()].expect("every leaf has a bit")
    }
}

/// Hands out the bits of the variables in order, and splits no run that would fit one byte.
#[derive(Default)]
pub struct Packer {
    used: usize,
}

impl Packer {
    /// The indices of `width` more bits.
    pub fn take(&mut self, width: usize) -> Range<usize> {
        let start =
            if self.used % 8 + width > 8 { self.used.next_multiple_of(8) } else { self.used };
        self.used = start + width;
        start..self.used
    }

    /// Whether there are enough variables for all that was taken.
    pub fn fits(&self) -> bool {
        self.used <= 8 * bvdd::Var::LIMIT
    }
}

/// The bit at `index`, counted through all variables.
pub fn bit_at(index: usize) -> Bit {
    bvdd::Var::new(index / 8).bit((index % 8) as u8)
}
