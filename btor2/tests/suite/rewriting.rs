//! Simplifying constructors keep the value of a term, and leave only core operators.

use std::collections::HashSet;

use fastrand::Rng;
use rotor_btor2::{Op, Sort, TermMap, Terms};

use crate::generate::{self, Pool};

const CORE: &str = "constd variable not and xor eq ult add sub mul udiv urem sll srl sra redxor \
                    slice concat sext ite read write fill";

fn random_terms(rng: &mut Rng) -> Pool {
    let mut terms = Terms::default();
    let mut members = Vec::new();
    for sort in Pool::sorts(rng, &mut terms) {
        members.extend([terms.variable(sort), terms.variable(sort)]);
        if let Sort::Bits(width) = sort {
            members.extend([(); 2].map(|()| terms.constant(generate::bits(rng, width))));
        }
    }
    rng.shuffle(&mut members);
    let mut pool = Pool { terms, members };
    for _ in 0..60 {
        pool.grow(rng, true);
    }
    pool
}

#[test]
fn built_terms_have_the_values_of_applied_ones() {
    let mut operators = HashSet::new();
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let Pool { mut terms, members } = random_terms(&mut rng);
        let mut images = TermMap::default();
        let built: Vec<_> = members.iter().map(|&t| terms.substitute(t, &mut images)).collect();
        operators.extend(members.iter().map(|&term| terms[term].op.name()));
        for _ in 0..6 {
            let mut values = TermMap::default();
            for (&applied, &built) in members.iter().zip(&built) {
                let [expected, found] = [applied, built].map(|term| {
                    let free = |variable| generate::value(&mut rng, &terms, terms.sort(variable));
                    terms.evaluate(term, &mut values, free).clone()
                });
                assert_eq!(found, expected, "seed {seed}: {:?}", terms[applied]);
            }
        }
        for term in terms.cone(built) {
            assert!(CORE.split(' ').any(|core| core == terms[term].op.name()), "{:?}", terms[term]);
        }
    }
    let mut wanted = Op::PLAIN.iter().map(|op| op.name()).chain(["slice", "uext", "sext", "fill"]);
    assert_eq!(wanted.find(|name| !operators.contains(name)), None);
}
