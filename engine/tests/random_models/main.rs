//! Every engine against explicit enumeration, on seeded random models.
//!
//! `ROTOR_TEST_MODELS` sets the number of models, and `ROTOR_TEST_DUMP` names a folder that gets
//! each model and certificate, for other checkers to judge.

#[cfg(any(feature = "bitwuzla", feature = "z3"))]
mod backends;
mod enumerate;
mod generate;

use std::num::NonZeroUsize;
use std::sync::Arc;

use btor2::{Model, Node, Op, PrintStyle};
use enumerate::shortest_counterexample;
use generate::{Family, random_model};
use rotor_engine::{
    Backend, BvddUse, Certification, Engine, Monitor, Options, Verdict, check, check_certificate,
};

const BOUND: usize = 6;
const ENGINES: [(Engine, Option<Backend>); 8] = [
    (Engine::Bmc, None),
    (Engine::Kind, None),
    (Engine::Ic3, None),
    (Engine::Ic3, Some(Backend::Builtin)),
    (Engine::Cegar, None),
    (Engine::Cegar, Some(Backend::Builtin)),
    (Engine::Bvdd, None),
    (Engine::Auto, None),
];

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("ROTOR_TEST_MODELS").map_or(200, |count| count.parse().unwrap())
}

fn text(model: &Model) -> String {
    let mut text = Vec::new();
    btor2::print(model, PrintStyle::WithSymbols, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn verdict(model: &Arc<Model>, options: &Options) -> Verdict {
    let outcome = check(model, options, &Monitor::default());
    outcome.unwrap_or_else(|error| panic!("{error}\n{options:?}\n{}", text(model))).verdict
}

/// The step of the shortest counterexample within the bound.
fn bounded_answer(model: &Arc<Model>, options: &Options) -> Option<usize> {
    step_of(verdict(model, &Options { bound: Some(BOUND), ..options.clone() }))
}

fn step_of(verdict: Verdict) -> Option<usize> {
    match verdict {
        Verdict::Reachable { trace, .. } => Some(trace.steps.len() - 1),
        Verdict::Unreachable { .. } => None,
        other => panic!("{other:?} is no answer to a bounded question"),
    }
}

fn is_reachable(model: &Arc<Model>, options: &Options, name: &str) -> bool {
    let circuit = match verdict(model, options) {
        Verdict::Reachable { .. } => return true,
        Verdict::Proved { certificate: None, .. } => return false,
        Verdict::Proved { certificate: Some(circuit), .. } => text(&circuit),
        other => panic!("{other:?}\n{options:?}\n{}", text(model)),
    };
    let parsed = btor2::parse(circuit.as_bytes()).unwrap();
    assert_eq!(
        check_certificate(model, &parsed, Default::default(), None, options, &Monitor::default()),
        Certification::Valid,
        "{name}"
    );
    if let Ok(folder) = std::env::var("ROTOR_TEST_DUMP") {
        std::fs::write(format!("{folder}/{name}.btor2"), text(model)).unwrap();
        std::fs::write(format!("{folder}/{name}.certificate"), circuit).unwrap();
    }
    false
}

fn agrees_with_enumeration(family: Family) {
    let mut reachable = 0;
    for seed in seeds() {
        let model = Arc::new(random_model(family, seed));
        let shortest = shortest_counterexample(&model);
        reachable += u64::from(shortest.is_some());
        for (position, (engine, backend)) in ENGINES.into_iter().enumerate() {
            let name = format!("{family:?}-{seed}-{}-{position}", engine.name());
            let options = Options {
                engine,
                solver: backend,
                seed,
                jobs: NonZeroUsize::new(1 + seed as usize % 2),
                certificate: true,
                no_bvdd: if seed % 4 < 2 { Vec::new() } else { BvddUse::ALL.into() },
                ..Options::default()
            };
            assert_eq!(
                bounded_answer(&model, &options),
                shortest.filter(|&step| step <= BOUND),
                "{name}"
            );
            // The simple paths of a relation are too many for k-induction alone.
            let is_relation = matches!(family, Family::Relational | Family::BitRelational);
            let proves = engine != Engine::Bmc && !(engine == Engine::Kind && is_relation);
            if proves || shortest.is_some() {
                assert_eq!(is_reachable(&model, &options, &name), shortest.is_some(), "{name}");
            }
        }
    }
    assert!(
        (seeds().end / 5..seeds().end * 4 / 5).contains(&reachable),
        "both verdicts are common: {reachable}"
    );
}

#[test]
fn bit_vector_models_agree_with_enumeration() {
    agrees_with_enumeration(Family::Bits);
}

#[test]
fn relational_models_agree_with_enumeration() {
    agrees_with_enumeration(Family::Relational);
}

#[test]
fn relations_on_bits_agree_with_enumeration() {
    agrees_with_enumeration(Family::BitRelational);
}

#[test]
fn tiny_array_models_agree_with_enumeration() {
    agrees_with_enumeration(Family::TinyArrays);
}

#[test]
fn diagrams_decide_wide_models_as_the_solvers_do() {
    let mut reachable = 0;
    for seed in seeds() {
        let model = Arc::new(random_model(Family::WideBits, seed));
        let options =
            Options { jobs: NonZeroUsize::new(1), certificate: true, ..Options::default() };
        let by_solvers = Options { no_bvdd: BvddUse::ALL.into(), ..options.clone() };
        let by_diagrams = Options { engine: Engine::Bvdd, ..options };
        let expected = is_reachable(&model, &by_solvers, &format!("WideBits-{seed}-auto"));
        let name = format!("WideBits-{seed}-bvdd");
        assert_eq!(is_reachable(&model, &by_diagrams, &name), expected, "{name}");
        assert_eq!(bounded_answer(&model, &by_diagrams), bounded_answer(&model, &by_solvers));
        reachable += u64::from(expected);
    }
    assert!((seeds().end / 10..seeds().end * 9 / 10).contains(&reachable), "{reachable}");
}

#[test]
fn large_array_models_agree_across_engines() {
    for seed in seeds() {
        let model = Arc::new(random_model(Family::LargeArrays, seed));
        // IC3 may enumerate indices for ever to tell whether two large arrays are equal.
        let engines = ENGINES.into_iter().filter(|(engine, _)| match engine {
            Engine::Ic3 | Engine::Cegar => !compares_arrays(&model),
            Engine::Bvdd => false,
            _ => true,
        });
        let answers: Vec<Option<usize>> = engines
            .map(|(engine, backend)| {
                bounded_answer(
                    &model,
                    &Options {
                        engine,
                        solver: backend,
                        jobs: NonZeroUsize::new(1),
                        ..Options::default()
                    },
                )
            })
            .collect();
        assert!(answers.iter().all(|&answer| answer == answers[0]), "seed {seed}: {answers:?}");
    }
}

fn compares_arrays(model: &Model) -> bool {
    let terms = &model.terms;
    terms.iter().map(|term| terms[term]).any(|Node { op, args: [a, b, _], .. }| {
        matches!(op, Op::Eq | Op::Neq) && a != b && terms.sort(a).is_array()
    })
}
