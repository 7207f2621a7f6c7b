//! The affine relations modulo 2^w that a set of points has in common (Müller-Olm and Seidl,
//! "Analysis of modular arithmetic").
//!
//! They include congruences: that `x` is even is the relation `2^(w-1) * x = 0`.

use btor2::{inverse, mask, signed};

/// The factor of each coordinate, and last the constant. The sum is zero.
pub type Relation = Vec<u64>;

/// The largest factor tried on a relation to make its other factors small.
const MAX_SCALE: u64 = 15;

#[derive(Clone)]
pub struct Affine {
    width: u32,
    /// Every common relation is a sum of multiples of these.
    relations: Vec<Relation>,
}

impl Affine {
    /// The relations of no point at all.
    pub fn new(width: u32, dimension: usize) -> Self {
        let unit = |one| (0..=dimension).map(|position| u64::from(position == one)).collect();
        Self { width, relations: (0..=dimension).map(unit).collect() }
    }

    pub fn admit(&mut self, point: &[u64]) {
        let error = |relation: &Relation| {
            let products =
                relation.iter().zip(point.iter().chain([&1])).map(|(a, b)| a.wrapping_mul(*b));
            products.fold(0, u64::wrapping_add)
        };
        eliminate(self.width, &mut self.relations, error);
    }

    /// A basis in which each relation starts at a coordinate of its own, with small factors.
    pub fn simplest(&self) -> Vec<Relation> {
        let (mut rest, mut basis) = (self.relations.clone(), Vec::<Relation>::new());
        for position in 0..self.relations.first().map_or(0, Vec::len) {
            // What is left of a pivot once it is scaled to zero here follows from the pivot.
            let Some(pivot) = take_pivot(self.width, &mut rest, |relation| relation[position])
            else {
                continue;
            };
            for relation in rest.iter_mut().chain(&mut basis) {
                let value = relation[position];
                cancel(self.width, relation, value, &pivot, pivot[position]);
            }
            basis.push(pivot);
        }
        basis.iter().map(|relation| self.lightest(relation)).collect()
    }

    fn lightest(&self, relation: &Relation) -> Relation {
        let units = relation
            .iter()
            .filter(|&&factor| factor != 0)
            .map(|&factor| inverse(factor >> factor.trailing_zeros()));
        let scales = units
            .flat_map(|unit| (1..=MAX_SCALE).step_by(2).map(move |scale| unit.wrapping_mul(scale)));
        let scaled = scales.map(|scale| times(self.width, relation, scale));
        scaled
            .min_by_key(|relation| weight(self.width, relation))
            .unwrap_or_else(|| relation.clone())
    }
}

/// About how many adders it takes to compute a relation.
pub fn weight(width: u32, relation: &Relation) -> u32 {
    let factors = &relation[..relation.len() - 1];
    factors.iter().map(|&factor| signed(factor, width).unsigned_abs().count_ones()).sum()
}

/// Leaves those combinations of `relations` whose `error` is zero.
fn eliminate(width: u32, relations: &mut Vec<Relation>, error: impl Fn(&Relation) -> u64) {
    let Some(pivot) = take_pivot(width, relations, &error) else { return };
    let pivot_error = error(&pivot);
    for relation in relations.iter_mut() {
        let own = error(relation);
        cancel(width, relation, own, &pivot, pivot_error);
    }
    let room = width - pivot_error.trailing_zeros();
    relations.push(times(width, &pivot, mask(room).wrapping_add(1)));
    relations.retain(|relation| relation.iter().any(|&factor| factor != 0));
}

/// Takes out the relation whose `value` divides all the others'.
fn take_pivot(
    width: u32,
    relations: &mut Vec<Relation>,
    value: impl Fn(&Relation) -> u64,
) -> Option<Relation> {
    let zeros = relations.iter().map(|relation| value(relation).trailing_zeros());
    let (_, position) = zeros.zip(0..).filter(|&(zeros, _)| zeros < width).min()?;
    Some(relations.remove(position))
}

/// Subtracts the multiple of `pivot` that takes `value` to zero, if there is one.
fn cancel(width: u32, relation: &mut Relation, value: u64, pivot: &Relation, pivot_value: u64) {
    let zeros = pivot_value.trailing_zeros();
    if value.trailing_zeros() >= zeros {
        let times = (value >> zeros).wrapping_mul(inverse(pivot_value >> zeros));
        for (own, &theirs) in relation.iter_mut().zip(pivot) {
            *own = own.wrapping_sub(theirs.wrapping_mul(times)) & mask(width);
        }
    }
}

fn times(width: u32, relation: &Relation, scale: u64) -> Relation {
    relation.iter().map(|factor| factor.wrapping_mul(scale) & mask(width)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_line_and_a_parity() {
        let (mut affine, mut random) = (Affine::new(32, 3), fastrand::Rng::with_seed(1));
        for _ in 0..40 {
            let (x, even) = (random.u32(..), random.u32(..) & !1);
            affine.admit(&[x.wrapping_mul(1000).wrapping_add(7), x, even].map(u64::from));
        }
        let relations = affine.simplest();
        let as_signed = |relation: &Relation| {
            relation.iter().map(|&factor| signed(factor, 32)).collect::<Vec<_>>()
        };
        let relations: Vec<_> = relations.iter().map(as_signed).collect();
        assert_eq!(relations, [vec![1, -1000, 0, -7], vec![0, 0, i32::MIN.into(), 0]]);
    }
}
