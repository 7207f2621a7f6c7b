//! The portfolio's paths for huge models, many cores and short memory, against enumeration.
//!
//! Tuning constants bring them within reach of small models. They hold for the whole process, so
//! this file has one test.

#[path = "random_models/enumerate.rs"]
mod enumerate;
#[allow(dead_code)]
#[path = "random_models/generate.rs"]
mod generate;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::Arc;

use generate::{Family, random_model};
use rotor_engine::{Check, Context, Monitor, Options, VerdictKind};
use runtime::tuning;

/// The configurations that answer, and the warnings. Each check is paused at every poll.
fn run(jobs: usize, settings: &[(&str, u64)]) -> BTreeSet<String> {
    tuning::all().iter().for_each(|it| tuning::set(it.name, it.default).unwrap());
    settings.iter().for_each(|&(name, value)| tuning::set(name, value).unwrap());
    let mut seen = BTreeSet::new();
    for seed in 0..60 {
        let model = Arc::new(random_model(Family::Bits, seed));
        let options = Options { jobs: NonZeroUsize::new(jobs), seed, ..Options::default() };
        let root = Context::new(&options, &Monitor::default());
        let mut check = Check::new(&model, options, &root);
        let outcome = (0..).find_map(|_| check.resume(1).unwrap()).unwrap();
        let expected = match enumerate::shortest_counterexample(&model) {
            Some(_) => VerdictKind::Reachable,
            None => VerdictKind::Proved,
        };
        assert_eq!(outcome.verdict.kind(), expected, "seed {seed}, {settings:?}");
        seen.extend(outcome.warnings.into_iter().chain([outcome.configuration.into()]));
    }
    seen
}

/// Settings under which only this configuration has any weight.
fn only(configuration: &str) -> Vec<(&'static str, u64)> {
    let weights = tuning::all()
        .into_iter()
        .filter_map(|it| Some((it.name, it.name.strip_prefix("weight.")?)));
    weights.map(|(name, own)| (name, u64::from(own == configuration))).collect()
}

#[test]
fn every_corner_of_the_portfolio_agrees_with_enumeration() {
    assert!(run(1, &[("portfolio.huge-logic", 0)]).contains("simulation.words"));
    let large = [only("ic3"), vec![("portfolio.max-small-gates", 0)]].concat();
    assert!(run(2, &large).contains("ic3"));
    for spare in ["ic3.signals-ctgs", "ic3.localised-ctgs", "ic3.value-sets", "interpolation"] {
        assert!(run(16, &only(spare)).contains(spare));
    }
    run(16, &[]);
    let short = run(1, &[("memory.high-percent", 0), ("memory.sampling-ms", 0)]);
    let has_bmc = |seen: &BTreeSet<String>| seen.contains("bmc") || seen.contains("bmc.diagrams");
    let ample = run(1, &[]);
    assert!(has_bmc(&ample) && !has_bmc(&short), "{ample:?} {short:?}");
}
