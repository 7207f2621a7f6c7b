//! What is printed reads back as the same system.

use std::io::{self, ErrorKind};

use fastrand::Rng;
use rotor_btor2::{
    BitVec, Model, Op, PrintStyle, Signal, Simulator, Sort, State, TermMap, Value, print,
};

use crate::{generate, parsed, printed};

/// The values of the states and the conditions along a run that `seed` chooses.
fn behaviour(model: &Model, seed: u64) -> Vec<Value> {
    let trace = generate::trace(&mut Rng::with_seed(seed), model, 4);
    let mut simulator = Simulator::new(model, &trace);
    let conditions = [&model.bads, &model.constraints, &model.fairness, &model.outputs];
    let signals = model.states.iter().map(|s| &s.signal).chain(conditions.into_iter().flatten());
    let justice = model.justice.iter().flat_map(|justice| justice.conditions.iter().copied());
    let terms: Vec<_> = signals.map(|signal| signal.term).chain(justice).collect();
    let mut values = Vec::new();
    for _ in &trace.steps {
        values.extend(terms.iter().map(|&term| simulator.value(term).clone()));
        simulator.advance();
    }
    values
}

#[test]
fn a_printed_model_behaves_the_same_and_prints_the_same() {
    for seed in 0..200 {
        let model = parsed(&generate::model_text(seed));
        for style in [PrintStyle::Canonical, PrintStyle::WithSymbols] {
            let text = printed(&model, style);
            assert_eq!(behaviour(&parsed(&text), seed), behaviour(&model, seed), "seed {seed}");
            assert_eq!(printed(&parsed(&text), style), text, "seed {seed}");
        }
    }
}

#[test]
fn a_rewritten_model_prints_as_the_same_system() {
    for seed in 0..200 {
        let original = parsed(&generate::model_text(seed));
        let (mut model, mut images) = (original.clone(), TermMap::default());
        let nexts = model.states.iter_mut().filter_map(|state| state.next.as_mut());
        for term in nexts.chain(model.bads.iter_mut().map(|bad| &mut bad.term)) {
            *term = model.terms.substitute(*term, &mut images);
        }
        let read_back = parsed(&printed(&model, PrintStyle::WithSymbols));
        assert_eq!(behaviour(&read_back, seed), behaviour(&original, seed), "seed {seed}");
    }
}

#[test]
fn the_canonical_form_has_dense_ids_decimal_constants_and_no_symbols() {
    let model = parsed("5 sort bitvec 8\n9 state 5 x\n11 consth 5 fe\n20 init 5 9 11 ; late\n");
    let expected = "1 sort bitvec 8\n2 constd 1 254\n3 state 1\n4 init 1 3 2\n";
    assert_eq!(printed(&model, PrintStyle::Canonical), expected);
}

#[test]
fn symbols_stay_one_word() {
    let mut model = Model::default();
    for name in ["=12", "two words\n3 bad 2", ";x", ""] {
        let term = model.terms.variable(Sort::BOOL);
        let signal = Signal { term, name: Some(name.into()), id: None };
        model.states.push(State { signal, init: None, next: None });
    }
    let states = parsed(&printed(&model, PrintStyle::WithSymbols)).states;
    let names: Vec<_> = states.into_iter().map(|state| state.signal.name.unwrap()).collect();
    assert_eq!(names, ["=12", "two_words_3_bad_2", "_;x", "_"]);
}

/// A model whose output is an array full of its input, or else of the constant 5.
fn filled_output(index_width: u32, with_input: bool) -> Model {
    let mut model = Model::default();
    let input = model.terms.variable(Sort::Bits(8));
    let cell = if with_input { input } else { model.terms.number(8, 5) };
    let Sort::Array(array) = model.terms.array_sort(Sort::Bits(index_width), Sort::Bits(8)) else {
        unreachable!()
    };
    model.inputs.push(input.into());
    model.outputs.push(model.terms.build(Op::Fill(array), &[cell]).into());
    model
}

#[test]
fn a_fill_outside_an_init_is_full_at_every_step() {
    for (index_width, with_input) in [(3, false), (3, true), (32, false)] {
        let model =
            parsed(&printed(&filled_output(index_width, with_input), PrintStyle::WithSymbols));
        let trace = generate::trace(&mut Rng::with_seed(0), &model, 3);
        let mut simulator = Simulator::new(&model, &trace);
        for values in &trace.steps {
            let five = BitVec::new(8, 5u8).into();
            let cell = if with_input { &values[&model.inputs[0].term] } else { &five };
            let full = rotor_btor2::ArrayValue::filled(cell.clone()).into();
            assert_eq!(simulator.value(model.outputs[0].term), &full);
            simulator.advance();
        }
    }
}

#[test]
fn what_btor2_cannot_say_is_an_error() {
    let mut undeclared = filled_output(3, true);
    undeclared.inputs.clear();
    for model in [filled_output(32, true), undeclared] {
        let error = print(&model, PrintStyle::WithSymbols, io::sink()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
    }
}
