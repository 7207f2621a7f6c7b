//! Justice, many properties and exports against explicit enumeration, on seeded random models.
//!
//! `ROTOR_TEST_MODELS` sets the number of models.

#[path = "../random_models/enumerate.rs"]
mod enumerate;
#[path = "../random_models/generate.rs"]
#[expect(dead_code, reason = "large arrays cannot be enumerated")]
mod generate;
mod lassos;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::Arc;

use btor2::{Justice, Model, Property, Sort, Term};
use generate::Family;
use rotor_engine::{
    Certification, Check, Context, Engine, Monitor, Options, Verdict, check_certificate,
    check_each, simplify, to_gates, with_constant_resets,
};

const BOUND: usize = 3;

/// For each property, the last step of its shortest counterexample.
type Shortest = BTreeMap<Property, Option<usize>>;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("ROTOR_TEST_MODELS").map_or(60, |count| count.parse().unwrap())
}

/// A random model with more `bad` lines, and with justice unless it has arrays.
fn random_model(family: Family, seed: u64) -> Arc<Model> {
    let (mut model, mut random) =
        (generate::random_model(family, seed), fastrand::Rng::with_seed(seed));
    let pool: Vec<Term> =
        model.terms.iter().filter(|&it| model.terms.sort(it) == Sort::BOOL).collect();
    let mut condition = |size: usize| {
        let factors: Vec<Term> = (0..size).map(|_| pool[random.usize(2..pool.len())]).collect();
        model.terms.all(factors)
    };
    model.bads.extend([1, 2, 3].map(|size| condition(size).into()));
    if family == Family::Bits {
        for sizes in [&[1][..], &[2, 1], &[]] {
            let conditions = sizes.iter().map(|&size| condition(size)).collect();
            model.justice.push(Justice { conditions, name: None });
        }
        model.fairness.extend(seed.is_multiple_of(3).then(|| condition(1).into()));
    }
    Arc::new(model)
}

fn enumerated(model: &Model) -> Shortest {
    let shortest = |property| match property {
        Property::Justice(justice) => lassos::shortest_lasso(model, justice),
        Property::Bad(bad) => {
            let bads = vec![model.bads[bad].clone()];
            enumerate::shortest_counterexample(&Model { bads, ..model.clone() })
        }
    };
    model.properties().map(|property| (property, shortest(property))).collect()
}

fn failing(shortest: &Shortest) -> Vec<Property> {
    shortest.iter().filter_map(|(&property, step)| step.map(|_| property)).collect()
}

/// The last step of the counterexample, once the evidence has been checked.
fn last_step(model: &Model, property: Property, verdict: Verdict) -> Option<usize> {
    match (verdict, property) {
        (Verdict::Reachable { trace, .. }, _) => {
            assert!(match property {
                Property::Bad(bad) => btor2::replay(model, &trace).unwrap().contains(&bad),
                Property::Justice(justice) => btor2::replay_lasso(model, justice, &trace).is_ok(),
            });
            return Some(trace.steps.len() - 1);
        }
        (Verdict::Proved { certificate: Some(circuit), .. }, _) => {
            let (options, monitor) = Default::default();
            let answer = check_certificate(
                model,
                &circuit,
                Default::default(),
                Some(property),
                &options,
                &monitor,
            );
            assert_eq!(answer, Certification::Valid);
        }
        (Verdict::Unknown { reason, .. }, _) => panic!("{property} is unknown: {reason}"),
        _ => {}
    }
    None
}

fn decided_together(model: &Arc<Model>, options: &Options) -> Shortest {
    let (all, mut found) = (Vec::from_iter(model.properties()), Shortest::new());
    check_each(model, &all, options, &Monitor::default(), |property, outcome| {
        let earlier = found.insert(property, last_step(model, property, outcome.verdict));
        assert_eq!(earlier, None, "{property} is reported once");
        ControlFlow::Continue(())
    })
    .unwrap();
    assert_eq!(found.len(), all.len());
    found
}

fn within_bound(shortest: &Shortest) -> Shortest {
    shortest.iter().map(|(&it, step)| (it, step.filter(|&step| step <= BOUND))).collect()
}

#[test]
fn justice_agrees_with_enumeration() {
    let mut verdicts = [0, 0];
    for seed in seeds() {
        let model = random_model(Family::Bits, seed);
        for justice in 0..model.justice.len() {
            let (property, shortest) =
                (Property::Justice(justice), lassos::shortest_lasso(&model, justice));
            verdicts[usize::from(shortest.is_some())] += 1;
            let decide = |engine, bound| {
                let options = Options {
                    engine,
                    bound,
                    seed,
                    certificate: bound.is_none(),
                    jobs: NonZeroUsize::new(1),
                    ..Options::default()
                };
                last_step(&model, property, check_one(&model, property, &options))
            };
            for engine in [Engine::Auto, Engine::Ic3, Engine::Bvdd] {
                assert_eq!(decide(engine, None).is_some(), shortest.is_some(), "seed {seed}");
                let expected = shortest.filter(|&step| step <= BOUND);
                assert_eq!(decide(engine, Some(BOUND)), expected, "seed {seed}");
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > seeds().end / 3), "both are common: {verdicts:?}");
}

/// The certificates of one model are tried on another, which differs in a condition.
#[test]
fn no_certificate_proves_a_justice_property_that_fails() {
    let (mut refused, options) = (0, Options { certificate: true, ..Options::default() });
    for seed in seeds() {
        let model = random_model(Family::Bits, seed);
        for (line, other) in [(0, 1), (1, 0)] {
            let property = Property::Justice(line);
            let Verdict::Proved { certificate, .. } = check_one(&model, property, &options) else {
                continue;
            };
            let (circuit, mut changed) = (certificate.unwrap(), Model::clone(&model));
            changed.justice[line].conditions[0] = model.justice[other].conditions[0];
            if lassos::shortest_lasso(&changed, line).is_some() {
                // Its own conditions are tried too, which are no rank.
                for circuit in [*circuit, Model { bads: Vec::new(), ..changed.clone() }] {
                    let (mapping, monitor) = Default::default();
                    let answer = check_certificate(
                        &changed,
                        &circuit,
                        mapping,
                        Some(property),
                        &options,
                        &monitor,
                    );
                    assert!(matches!(answer, Certification::Invalid(_)), "seed {seed}: {answer:?}");
                }
                refused += 1;
            }
        }
    }
    assert!(refused > seeds().end / 20, "{refused}");
}

#[test]
fn each_property_agrees_with_enumeration() {
    for seed in seeds() {
        let model = random_model([Family::Bits, Family::TinyArrays][seed as usize % 2], seed);
        let shortest = enumerated(&model);
        for (engine, certificate) in
            [(Engine::Auto, false), (Engine::Ic3, true), (Engine::Kind, false)]
        {
            let jobs = 1 + seed as usize % 3;
            let jobs = NonZeroUsize::new(jobs);
            let options = Options { engine, certificate, seed, jobs, ..Options::default() };
            assert_eq!(
                failing(&decided_together(&model, &options)),
                failing(&shortest),
                "seed {seed}"
            );
            let bounded = Options { bound: Some(BOUND), ..options };
            assert_eq!(decided_together(&model, &bounded), within_bound(&shortest), "seed {seed}");
        }
    }
}

#[test]
fn an_exported_model_keeps_each_verdict() {
    for seed in seeds() {
        let model = random_model([Family::Bits, Family::TinyArrays][seed as usize % 2], seed);
        let expected = enumerated(&model);
        let gates = to_gates(&with_constant_resets(&model)).unwrap();
        assert!(gates.terms.iter().all(|term| gates.terms.sort(term) == Sort::BOOL));
        for exported in [simplify(&model).unwrap(), simplify(&gates).unwrap(), gates] {
            let (exported, options) =
                (Arc::new(exported), Options { jobs: NonZeroUsize::new(1), ..Options::default() });
            assert_eq!(
                failing(&decided_together(&exported, &options)),
                failing(&expected),
                "seed {seed}"
            );
            // A lasso may have a state more or less to repeat, but no bad state moves.
            let [found, expected] = [
                decided_together(&exported, &Options { bound: Some(BOUND), ..options }),
                within_bound(&expected),
            ]
            .map(|all| Vec::from_iter(all.into_values().take(model.bads.len())));
            assert_eq!(found, expected, "seed {seed}");
        }
    }
}

#[test]
fn justice_over_arrays_agrees_with_enumeration_of_their_cells() {
    for seed in seeds().step_by(3) {
        let mut model = Model::clone(&random_model(Family::TinyArrays, seed));
        let conditions = vec![model.bads[0].term, model.bads[2].term];
        model.justice.push(Justice { conditions, name: None });
        let gates = to_gates(&with_constant_resets(&model)).unwrap();
        let (model, property) = (Arc::new(model), Property::Justice(0));
        let found = last_step(&model, property, check_one(&model, property, &Options::default()));
        assert_eq!(found.is_some(), lassos::shortest_lasso(&gates, 0).is_some(), "seed {seed}");
    }
}

fn check_one(model: &Arc<Model>, property: Property, options: &Options) -> Verdict {
    let root = Context::new(options, &Monitor::default());
    Check::of(property, model, options.clone(), &root).finish().unwrap().verdict
}
