//! Compares evaluation with plain machine arithmetic.

use fastrand::Rng;
use rotor_btor2::{BitVec, Op, TermMap, Terms};

use crate::generate;

/// The result before it is cut to its width. Operands have at most 63 bits, so none overflows.
fn reference(op: Op, width: u32, a: i128, b: i128) -> i128 {
    let (size, bits) = (1i128 << width, i128::from(width));
    let signed = |number: i128| if number >= size / 2 { number - size } else { number };
    let (x, y) = (signed(a), signed(b));
    let overflows = |exact: i128| i128::from(exact < -size / 2 || exact >= size / 2);
    match op {
        Op::Not => !a,
        Op::Inc => a + 1,
        Op::Dec => a - 1,
        Op::Neg => -a,
        Op::RedAnd => (a == size - 1).into(),
        Op::RedOr => (a != 0).into(),
        Op::RedXor => (a.count_ones() % 2).into(),
        Op::Slice { low, .. } => a >> low,
        Op::Uext(_) => a,
        Op::Sext(_) => x,
        Op::Iff | Op::Eq => (a == b).into(),
        Op::Implies => (a <= b).into(),
        Op::Neq => (a != b).into(),
        Op::Sgt => (x > y).into(),
        Op::Sgte => (x >= y).into(),
        Op::Slt => (x < y).into(),
        Op::Slte => (x <= y).into(),
        Op::Ugt => (a > b).into(),
        Op::Ugte => (a >= b).into(),
        Op::Ult | Op::Usubo => (a < b).into(),
        Op::Ulte => (a <= b).into(),
        Op::And => a & b,
        Op::Nand => !(a & b),
        Op::Nor => !(a | b),
        Op::Or => a | b,
        Op::Xnor => !(a ^ b),
        Op::Xor => a ^ b,
        Op::Rol => a << (b % bits) | a >> (bits - b % bits),
        Op::Ror => a >> (b % bits) | a << (bits - b % bits),
        Op::Sll => a << b.min(bits),
        Op::Sra => x >> b.min(bits),
        Op::Srl => a >> b.min(bits),
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Sdiv => x.checked_div(y).unwrap_or(if x < 0 { 1 } else { -1 }),
        Op::Udiv => a.checked_div(b).unwrap_or(-1),
        Op::Smod => x.checked_rem(y).map_or(x, |remainder| (remainder + y) % y),
        Op::Srem => x.checked_rem(y).unwrap_or(x),
        Op::Urem => a.checked_rem(b).unwrap_or(a),
        Op::Saddo => overflows(x + y),
        Op::Uaddo => (a + b >= size).into(),
        Op::Ssubo => overflows(x - y),
        Op::Smulo => overflows(x * y),
        Op::Umulo => (a * b >= size).into(),
        Op::Sdivo => x.checked_div(y).map_or(0, overflows),
        Op::Concat => a << width | b,
        _ => panic!("`{}` has no reference", op.name()),
    }
}

fn check_every_operator(rng: &mut Rng, width: u32, a: u64, b: u64) {
    let mut terms = Terms::default();
    let operands = [terms.number(width, a), terms.number(width, b)];
    let high = rng.u32(..width);
    let indexed = [Op::Slice { high, low: rng.u32(..=high) }, Op::Uext(high), Op::Sext(high)];
    let applies = |op: &&Op| match op {
        Op::Read | Op::Write | Op::Ite => false,
        Op::Iff | Op::Implies => width == 1,
        _ => true,
    };
    for &op in Op::PLAIN.iter().chain(&indexed).filter(applies) {
        let term = terms.apply(op, &operands[..op.arity()]).unwrap();
        let expected = reference(op, width, a.into(), b.into()) as u128;
        let expected = BitVec::new(terms.width(term), expected);
        let found = terms.evaluate(term, &mut TermMap::default(), |_| unreachable!()).clone();
        assert_eq!(found, expected.into(), "{op:?} of {a} and {b} at width {width}");
    }
}

#[test]
fn every_pair_of_narrow_operands_agrees() {
    let mut rng = Rng::with_seed(0);
    for width in 1..=5 {
        for pair in 0..1 << (2 * width) {
            check_every_operator(&mut rng, width, pair >> width, pair % (1 << width));
        }
    }
}

#[test]
fn random_wider_operands_agree() {
    let mut rng = Rng::with_seed(0);
    for _ in 0..3000 {
        let width = rng.u32(6..64);
        let [a, b] = [(); 2].map(|()| generate::bits(&mut rng, width).to_u64().unwrap());
        check_every_operator(&mut rng, width, a, b);
    }
}
