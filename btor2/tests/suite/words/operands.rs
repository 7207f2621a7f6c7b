//! What random expressions over words are made of. The RISC-V front end's tests use it too.

use fastrand::Rng;

use super::Op;

pub const OPERATORS: [Op; 16] = {
    use Op::*;
    [Add, Sub, Mul, And, Or, Xor, Sll, Srl, Sra, Udiv, Urem, Sdiv, Srem, Eq, Ult, Slt]
};

/// A number at which rules tend to go wrong.
pub fn edgy(random: &mut Rng) -> u64 {
    let power = 1 << random.choice([0, 1, 3, 7, 8, 15, 16, 31, 32, 63]).unwrap();
    let choices = [0, 1, u64::MAX, power, power - 1, !power + 1, random.u64(..40), random.u64(..)];
    random.choice(choices).unwrap()
}
