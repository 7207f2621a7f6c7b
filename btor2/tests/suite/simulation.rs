//! The lazy simulator against plain evaluation, and replay.

use fastrand::Rng;
use rotor_btor2::{BitVec, ReplayError, Simulator, TermMap, Trace, Value, replay};

use crate::{generate, parsed};

#[test]
fn the_simulator_agrees_with_evaluating_every_term() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let model = parsed(&generate::model_text(seed));
        let trace = generate::trace(&mut rng, &model, 4);
        let mut simulator = Simulator::new(&model, &trace);
        let mut earlier = TermMap::<Value>::default();
        for (step, free) in trace.steps.iter().enumerate() {
            let mut values: TermMap<Value> = free.clone().into_iter().collect();
            // A generated `init` needs only earlier states.
            for state in &model.states {
                let value = match (step, state.init, state.next) {
                    (0, Some(init), _) => model.terms.evaluate(init, &mut values, |_| panic!()),
                    (1.., _, Some(next)) => model.terms.evaluate(next, &mut earlier, |_| panic!()),
                    _ => continue,
                };
                let value = value.clone();
                values.insert(state.signal.term, value);
            }
            // Asking for only some terms leaves arrays unbuilt for reads to look through.
            for term in model.terms.iter().rev().filter(|_| rng.bool()) {
                let expected = model.terms.evaluate(term, &mut values, |_| panic!());
                assert_eq!(simulator.value(term), expected, "seed {seed}, step {step}");
            }
            earlier = values;
            simulator.advance();
        }
    }
}

#[test]
fn replay_checks_sorts_and_constraints_and_names_the_bads() {
    let model = parsed("1 sort bitvec 1\n2 input 1\n3 constraint 2\n4 bad -2\n5 bad 2\n");
    let run = |values: &[Value]| {
        let steps = values.iter().map(|value| [(model.inputs[0].term, value.clone())].into());
        replay(&model, &Trace { steps: steps.collect() })
    };
    assert_eq!(run(&[true.into()]), Ok(vec![1]));
    assert_eq!(run(&[]), Err(ReplayError::Empty));
    assert_eq!(
        run(&[true.into(), false.into()]),
        Err(ReplayError::Constraint { step: 1, position: 0 })
    );
    assert!(matches!(run(&[BitVec::one(2).into()]), Err(ReplayError::IllSorted { step: 0, .. })));
}
