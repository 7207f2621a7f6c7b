//! Nothing recurses over the depth of a model.

use std::fmt::Write;

use rotor_btor2::{BitVec, Op, PrintStyle, Simulator, Sort, TermMap, Terms, Trace};

use crate::{parsed, printed};

#[test]
fn a_chain_of_a_million_terms_is_parsed_printed_simulated_and_rewritten() {
    const LENGTH: u32 = 1_000_000;
    let mut text = String::from("1 sort bitvec 32\n2 state 1\n3 state 1\n");
    let end = 3 + LENGTH;
    for id in 4..=end {
        writeln!(text, "{id} inc 1 {}", id - 1).unwrap();
    }
    writeln!(text, "{} init 1 2 {end}\n{} next 1 3 {end}", end + 1, end + 2).unwrap();

    let mut model = parsed(&printed(&parsed(&text), PrintStyle::Canonical));
    let next = model.states[0].next.unwrap();
    let trace = Trace::default();
    let mut simulator = Simulator::new(&model, &trace);
    assert_eq!(simulator.value(model.states[1].signal.term).bits(), &BitVec::new(32, LENGTH));
    simulator.advance();
    assert_eq!(simulator.value(next).bits(), &BitVec::new(32, 2 * LENGTH));

    let rewritten = model.terms.substitute(next, &mut TermMap::default());
    assert_eq!(model.terms.cone([rewritten]).len(), 3);
}

#[test]
fn word_level_rules_look_only_so_far_down_a_chain() {
    let mut terms = Terms::word_level();
    let [mut chain, other] = [(); 2].map(|()| terms.variable(Sort::Bits(64)));
    for op in [Op::Mul, Op::Xor].into_iter().cycle().take(200_000) {
        chain = terms.build(op, &[chain, other]);
    }
    let before = terms.count();
    terms.slice(chain, 31, 0);
    assert!((2..200).contains(&(terms.count() - before)));
}
