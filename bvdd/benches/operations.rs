//! Micro-benchmarks: `cargo bench -p bvdd`.

use bvdd::{Bit, ByteSet, Diagram, Forest, Operator, Relation, Result, Var};
use divan::black_box;

const BUDGET: usize = 1 << 24;

fn main() {
    divan::main();
}

#[divan::bench]
fn spread_a_byte_set() -> ByteSet {
    black_box(ByteSet::single(77)).spread(black_box(0b1010_1010))
}

#[divan::bench(args = [Operator::Less, Operator::Add])]
fn combine_two_bytes(operator: Operator) -> Result<Diagram> {
    let mut forest = Forest::new(BUDGET);
    let (x, y) = (forest.byte(Var::new(0))?, forest.byte(Var::new(1))?);
    forest.word(operator, 8, x, y)
}

/// Finds every value of a counter, one image for each.
#[divan::bench(args = [8, 12], sample_count = 10)]
fn explore_a_counter(width: usize) -> Result<Diagram> {
    let mut forest = Forest::new(BUDGET);
    let bit = |index: usize| Var::new(index / 8).bit((index % 8) as u8);
    let pairs: Vec<(Bit, Bit)> = (0..width).map(|i| (bit(2 * i), bit(2 * i + 1))).collect();
    let (mut carry, mut steps, mut frontier) = (Diagram::FULL, Diagram::FULL, Diagram::FULL);
    for &(current, next) in &pairs {
        let (is_set, stays_clear) = (forest.literal(current, true)?, forest.literal(next, false)?);
        let sum = forest.xor(is_set, carry)?;
        let follows = forest.xor(sum, stays_clear)?;
        steps = forest.and(steps, follows)?;
        carry = forest.and(carry, is_set)?;
        frontier = forest.minus(frontier, is_set)?;
    }
    let (relation, mut reached) = (Relation::new(&forest, &[steps], &pairs), frontier);
    while !frontier.is_empty() {
        let image = forest.image(&relation, frontier)?;
        frontier = forest.minus(image, reached)?;
        reached = forest.or(reached, frontier)?;
    }
    Ok(reached)
}
