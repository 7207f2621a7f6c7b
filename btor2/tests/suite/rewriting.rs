//! Simplifying constructors keep the value of a term, and leave only core operators.

use std::collections::HashSet;

use fastrand::Rng;
use rotor_btor2::{Op, Sort, Term, TermMap, Terms};

use crate::generate::{self, Pool};

const CORE: &str = "constd variable not and xor eq ult add sub mul udiv urem sll srl sra redxor \
                    slice concat sext ite read write fill";

fn random_terms(rng: &mut Rng) -> Pool {
    let mut terms = Terms::default();
    let mut members = Vec::new();
    let sorts @ [_, index, element, array, _] = Pool::sorts(rng, &mut terms);
    for sort in sorts {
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
    // A memory with write enables, which chance alone seldom builds.
    let mut memory = pool.pick_of(rng, array);
    for _ in 0..rng.u8(..6) {
        let [enable, address, value] = [Sort::BOOL, index, element].map(|it| pool.pick_of(rng, it));
        let written = pool.terms.apply(Op::Write, &[memory, address, value]).unwrap();
        memory = pool.terms.apply(Op::Ite, &[enable, written, memory]).unwrap();
    }
    let address = pool.pick_of(rng, index);
    pool.members.push(pool.terms.apply(Op::Read, &[memory, address]).unwrap());
    pool
}

/// Checks `rewrite`, which gives a core term for each of the members, on random terms.
fn check_against_evaluation(rewrite: impl Fn(&mut Terms, &[Term]) -> Vec<Term>) {
    let mut operators = HashSet::new();
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let Pool { mut terms, members } = random_terms(&mut rng);
        let built = rewrite(&mut terms, &members);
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

fn simplified(terms: &mut Terms, members: &[Term]) -> Vec<Term> {
    let mut images = TermMap::default();
    members.iter().map(|&term| terms.substitute(term, &mut images)).collect()
}

#[test]
fn local_rules_keep_values() {
    check_against_evaluation(simplified);
}

#[test]
fn word_level_rules_keep_values() {
    check_against_evaluation(|terms, members| {
        let (mut rewritten, mut copies) = (Terms::word_level(), TermMap::default());
        let images =
            Vec::from_iter(members.iter().map(|&t| rewritten.import(terms, t, &mut copies)));
        let variables = members.iter().filter(|&&term| terms.is_variable(term));
        let mut originals = variables.map(|&variable| (copies[variable], variable)).collect();
        images.into_iter().map(|image| terms.import(&rewritten, image, &mut originals)).collect()
    });
}

#[test]
fn expanded_reads_keep_values() {
    check_against_evaluation(|terms, members| {
        let expand = |term: Term| match (terms[term].op, terms[term].args) {
            (Op::Read, [array, index, _]) => terms.expand_read(array, index, 8).unwrap_or(term),
            _ => term,
        };
        let expanded = Vec::from_iter(members.iter().copied().map(expand));
        simplified(terms, &expanded)
    });
}
