//! The solvers in worker processes, against enumeration and against the built-in solver.

use std::sync::Arc;

use rotor_engine::{Backend, Engine, Options};

use crate::enumerate::shortest_counterexample;
use crate::generate::{Family, random_model};
use crate::{BOUND, bounded_answer, is_reachable, seeds};

/// Every solver is a process, so these tests take only one in so many of the models.
const THINNING: usize = 5;

fn agrees_with_the_others(backend: Backend) {
    for seed in seeds().step_by(THINNING) {
        let on = |engine| Options { engine, solver: Some(backend), seed, ..Options::default() };
        for family in [Family::Bits, Family::TinyArrays] {
            let (model, name) =
                (Arc::new(random_model(family, seed)), format!("{family:?}-{seed}"));
            let shortest = shortest_counterexample(&model);
            let expected = shortest.filter(|&step| step <= BOUND);
            assert_eq!(bounded_answer(&model, &on(Engine::Bmc)), expected, "{name}");
            assert_eq!(
                is_reachable(&model, &on(Engine::Auto), &name),
                shortest.is_some(),
                "{name}"
            );
        }
        let model = Arc::new(random_model(Family::LargeArrays, seed));
        let expected = bounded_answer(&model, &Options { solver: None, ..on(Engine::Bmc) });
        for engine in [Engine::Bmc, Engine::Kind] {
            assert_eq!(bounded_answer(&model, &on(engine)), expected, "LargeArrays-{seed}");
        }
    }
}

#[cfg(feature = "bitwuzla")]
#[test]
fn bitwuzla_agrees_with_the_others() {
    agrees_with_the_others(Backend::Bitwuzla);
}

#[cfg(feature = "z3")]
#[test]
fn z3_agrees_with_the_others() {
    agrees_with_the_others(Backend::Z3);
}

#[cfg(feature = "z3")]
#[test]
fn spacer_agrees_with_enumeration() {
    let options = Options { engine: Engine::Spacer, certificate: true, ..Options::default() };
    let mut given_up = Vec::new();
    for seed in seeds().step_by(THINNING) {
        let family = if seed % 2 == 0 { Family::Bits } else { Family::TinyArrays };
        let (model, name) = (Arc::new(random_model(family, seed)), format!("{family:?}-{seed}"));
        // Z3 cannot solve every Horn problem over arrays.
        if family == Family::TinyArrays
            && let rotor_engine::Verdict::Unknown { reason, .. } = crate::verdict(&model, &options)
        {
            given_up.push(format!("{name}: {reason}"));
            continue;
        }
        let shortest = shortest_counterexample(&model);
        assert_eq!(is_reachable(&model, &options, &name), shortest.is_some(), "{name}");
        assert_eq!(bounded_answer(&model, &options), shortest.filter(|&s| s <= BOUND), "{name}");
    }
    assert!(given_up.len() <= seeds().step_by(THINNING).count() / 10, "{given_up:#?}");
}
