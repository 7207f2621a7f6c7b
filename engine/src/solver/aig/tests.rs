//! Every operator as gates, against the same operator on values.

use btor2::{BitVec, Op, Sort, Term, TermMap, Terms, Value};
use fastrand::Rng;
use runtime::Budget;

use super::{Blaster, lanes_of};

fn random_value(random: &mut Rng, width: u32) -> BitVec {
    match random.usize(..8) {
        0 => BitVec::zero(width),
        1 => BitVec::ones(width),
        2 => BitVec::most_negative(width),
        3 => BitVec::new(width, random.u32(..=width)),
        _ => BitVec::from_bits((0..width).map(|_| random.bool())),
    }
}

/// Compares `root`, lowered and blasted, with its value in 64 random cases.
fn compare(terms: &mut Terms, root: Term, variables: &[Term], random: &mut Rng) {
    let lowered = terms.substitute(root, &mut TermMap::default());
    let mut blaster = Blaster::default();
    blaster.blast(terms, lowered, &Budget::unlimited()).unwrap();
    let mut lanes = vec![0; blaster.circuit.size()];
    let mut expected = Vec::new();
    for lane in 0..64 {
        let mut values = TermMap::<Value>::default();
        for &variable in variables {
            let value = random_value(random, terms.width(variable));
            for (lit, bit) in blaster.bits(variable).iter().zip(value.bits()) {
                lanes[lit.var().index()] |= u64::from(bit) << lane;
            }
            values.insert(variable, value.into());
        }
        expected.push(terms.evaluate(root, &mut values, |_| unreachable!()).bits().clone());
    }
    blaster.circuit.simulate(&mut lanes);
    for (lane, expected) in expected.iter().enumerate() {
        let found = BitVec::from_bits(
            blaster.bits(lowered).iter().map(|&lit| lanes_of(&lanes, lit) >> lane & 1 == 1),
        );
        assert_eq!(&found, expected, "{:?}", terms[root]);
    }
}

#[test]
fn gates_agree_with_values() {
    let random = &mut Rng::with_seed(1);
    for width in [1, 1, 1, 2, 3, 4, 5, 8, 13, 33, 65] {
        let mut terms = Terms::default();
        let variables = [width, width, 1].map(|width| terms.variable(Sort::Bits(width)));
        let [a, b, condition] = variables;
        let indexed = [Op::Sext(3), Op::Uext(2), Op::Slice { high: width - 1, low: width / 2 }];
        for &op in Op::PLAIN.iter().chain(&indexed) {
            let constant = terms.constant(random_value(random, width));
            for pair in [[a, b], [a, constant], [constant, b], [a, a]] {
                let operands = [condition, pair[0], pair[1]];
                if let Ok(root) = terms.apply(op, &operands[3 - op.arity()..]) {
                    compare(&mut terms, root, &variables, random);
                }
            }
        }
    }
}

#[test]
fn simplified_gates_keep_their_function() {
    let random = &mut Rng::with_seed(2);
    for _ in 0..3000 {
        let mut circuit = super::Circuit::default();
        let mut known = vec![(super::Lit::FALSE, 0)];
        known.extend((0..4).map(|_| (circuit.leaf(), random.u64(..))));
        for _ in 0..25 {
            let [(a, x), (b, y), (c, z)] = [(); 3].map(|()| {
                let (lit, lanes) = known[random.usize(..known.len())];
                if random.bool() { (lit, lanes) } else { (!lit, !lanes) }
            });
            known.push(match random.usize(..4) {
                0 => (circuit.xor(a, b), x ^ y),
                1 => (circuit.ite(a, b, c), x & y | !x & z),
                _ => (circuit.and(a, b), x & y),
            });
        }
        let mut lanes: Vec<u64> = known[..5].iter().map(|&(_, lanes)| lanes).collect();
        lanes.resize(circuit.size(), 0);
        circuit.simulate(&mut lanes);
        assert!(known.iter().all(|&(lit, expected)| lanes_of(&lanes, lit) == expected));
    }
}

#[test]
fn division_by_any_constant_is_exact() {
    let (random, mut terms) = (&mut Rng::with_seed(3), Terms::default());
    let a = terms.variable(Sort::Bits(7));
    for (op, divisor) in (0..128).flat_map(|it| [(Op::Udiv, it), (Op::Urem, it)]) {
        let divisor = terms.number(7, divisor);
        let root = terms.apply(op, &[a, divisor]).unwrap();
        compare(&mut terms, root, &[a], random);
    }
}

#[test]
fn a_rotation_is_not_quadratic_in_its_width() {
    let gates = |width| {
        let (mut terms, mut blaster) = (Terms::default(), Blaster::default());
        let operands = [(); 2].map(|()| terms.variable(Sort::Bits(width)));
        let rotated = terms.build(Op::Rol, &operands);
        blaster.blast(&terms, rotated, &Budget::unlimited()).unwrap();
        blaster.circuit.size()
    };
    assert!(gates(500) < 20 * gates(50));
}
