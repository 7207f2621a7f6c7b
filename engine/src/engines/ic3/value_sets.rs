//! Widens a lemma's literals on one byte to a set of values.
//!
//! Dropping literals only finds sets that are cubes. A program counter or a small counter is
//! mostly kept from a range of values, or from all but a few; each would cost an obligation.

use std::ops::Range;

use bvdd::ByteSet;
use runtime::Work;

use super::Ic3;
use super::relation::Relation;
use crate::solver::aig::{Lit, Var};

/// A byte is given up when failures to widen have used its credit.
const FIRST_CREDIT: isize = 8;
const CREDIT_PER_GAIN: isize = 2;
/// With one literal on a byte, the only wider set is all of it, which has been tried.
const MIN_LITERALS: usize = 2;
/// One for each end of a range.
const MAX_MISSES: usize = 2;

/// The atoms of one word, or of 8 bits of it, and how well widening has gone on them.
pub struct Byte {
    atoms: Range<usize>,
    credit: isize,
}

/// The states of the cube `rest` in which the byte of these atoms has one of `values`.
struct ValueSetLemma {
    rest: Vec<Lit>,
    atoms: Range<usize>,
    values: ByteSet,
}

impl Byte {
    pub fn new(atoms: Range<usize>) -> Self {
        Self { atoms, credit: FIRST_CREDIT }
    }

    fn has(&self, lit: &Lit) -> bool {
        self.atoms.contains(&lit.var().index())
    }
}

impl ValueSetLemma {
    /// The values that a cube allows the byte.
    fn values_in(&self, cube: &[Lit]) -> ByteSet {
        let own = cube.iter().filter(|lit| self.atoms.contains(&lit.var().index()));
        own.fold(ByteSet::FULL, |values, lit| {
            let set = ByteSet::with_bit((lit.var().index() - self.atoms.start) as u8);
            if lit.is_negated() { values - set } else { values & set }
        })
    }

    fn cube_of(&self, value: u8) -> Vec<Lit> {
        let bit = |(position, atom)| Var::new(atom).is(value >> position & 1 == 1);
        self.atoms.clone().enumerate().map(bit).chain(self.rest.iter().copied()).collect()
    }

    /// A value outside the set and next to it. The byte's bits above its atoms mean nothing.
    fn neighbour(&self, ruled_out: ByteSet) -> Option<u8> {
        let is_next_to = |value: &u8| {
            [value.wrapping_sub(1), value.wrapping_add(1)].iter().any(|&v| self.values.contains(v))
        };
        let open = !self.values - ruled_out;
        open.iter().take_while(|&value| u32::from(value) < 1 << self.atoms.len()).find(is_next_to)
    }

    /// Prime cubes that cover the lemma apart from `known`.
    fn cubes(&self, known: ByteSet) -> Vec<Vec<Lit>> {
        let (mut cubes, mut uncovered) = (Vec::new(), self.values - known);
        while let Some(value) = uncovered.iter().next() {
            let mut cube = self.cube_of(value);
            for position in 0..self.atoms.len() {
                let atom = Var::new(self.atoms.start + position);
                let wider: Vec<Lit> = cube.iter().copied().filter(|l| l.var() != atom).collect();
                if (self.values_in(&wider) - self.values).is_empty() {
                    cube = wider;
                }
            }
            uncovered = uncovered - self.values_in(&cube);
            cubes.push(cube);
        }
        cubes
    }
}

impl<R: Relation> Ic3<'_, R> {
    /// More cubes that are blocked in `frame`, as `cube` is, and differ from it in one byte.
    pub(super) fn widen(&mut self, frame: usize, cube: &[Lit]) -> Work<Vec<Vec<Lit>>> {
        let bytes =
            cube.iter().map(|lit| self.bytes.partition_point(|b| b.atoms.end <= lit.var().index()));
        let literals_on =
            |&byte: &usize| cube.iter().filter(|lit| self.bytes[byte].has(lit)).count();
        let promising = bytes.filter(|&byte| self.bytes.get(byte).is_some_and(|b| b.credit > 0));
        let Some(byte) =
            promising.max_by_key(literals_on).filter(|byte| literals_on(byte) >= MIN_LITERALS)
        else {
            return Ok(Vec::new());
        };
        let rest = cube.iter().copied().filter(|lit| !self.bytes[byte].has(lit)).collect();
        let atoms = self.bytes[byte].atoms.clone();
        let mut lemma = ValueSetLemma { rest, atoms, values: ByteSet::EMPTY };
        let known = lemma.values_in(cube);
        lemma.values = known;

        let (mut ruled_out, mut gained) = (ByteSet::EMPTY, 0);
        while let Some(value) = lemma.neighbour(ruled_out).filter(|_| ruled_out.len() < MAX_MISSES)
        {
            let candidate = lemma.cube_of(value);
            let core = match self.frames.blocked_by(frame, &super::Cube::new(candidate.clone())) {
                _ if self.relation.is_initial(&candidate)? => None,
                Some(earlier) => Some(earlier.to_vec()),
                None => self.inductive_core(frame, &candidate, true)?.inspect(|_| gained += 1),
            };
            match core {
                Some(core) => lemma.values = lemma.values | lemma.values_in(&core),
                None => ruled_out = ruled_out | ByteSet::single(value),
            }
        }
        self.bytes[byte].credit += if gained > 0 { CREDIT_PER_GAIN } else { -1 };
        Ok(if gained > 0 { lemma.cubes(known) } else { Vec::new() })
    }
}
