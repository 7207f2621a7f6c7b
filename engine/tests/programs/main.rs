//! Models that are programs against an interpreter, on seeded random ones.
//!
//! `ROTOR_TEST_MODELS` sets the number of programs.

mod program;
mod relation;

use std::num::NonZeroUsize;
use std::sync::Arc;

use btor2::Model;
use program::Program;
use rotor_engine::{Monitor, Options, Verdict, VerdictKind, check};

/// Each model with the last step of its shortest counterexample.
fn models() -> Vec<(u64, Arc<Model>, Option<usize>)> {
    let seeds = 0..std::env::var("ROTOR_TEST_MODELS").map_or(32, |count| count.parse().unwrap());
    let model = |seed| {
        let program = Program::random(seed);
        let shortest = program.shortest_failure()?.map(|edges| edges + 1);
        Some((seed, Arc::new(relation::relation(&program, seed % 3 == 2)), shortest))
    };
    seeds.filter_map(model).collect()
}

/// The engine checks each certificate on the model before it answers.
fn verdict(model: &Arc<Model>, seed: u64, bound: Option<usize>) -> Verdict {
    let (jobs, certificate) = (NonZeroUsize::new(1), bound.is_none() && !has_array(model));
    let options = Options { jobs, seed, bound, certificate, ..Options::default() };
    check(model, &options, &Monitor::default())
        .unwrap_or_else(|it| panic!("seed {seed}: {it}"))
        .verdict
}

fn has_array(model: &Model) -> bool {
    model.terms.iter().any(|it| model.terms.sort(it).is_array())
}

/// Leaves one row of the portfolio.
fn run_only(row: &str) {
    for constant in runtime::tuning::all().into_iter().filter(|it| it.name.starts_with("weight.")) {
        runtime::tuning::set(constant.name, (constant.name == format!("weight.{row}")).into())
            .unwrap();
    }
}

/// The weights are those of the process, so this is one test.
#[test]
fn the_portfolio_and_its_specialists_agree_with_an_interpreter() {
    // These passes find nothing in an array, and take most of the time on it.
    for pass in ["sweep.ticks", "latch-correspondence.solving-ticks"] {
        runtime::tuning::set(pass, 1_000_000).unwrap();
    }
    let models = models();
    let safe = models.iter().filter(|(.., shortest)| shortest.is_none()).count();
    assert!(
        safe > models.len() / 4 && safe < models.len() * 7 / 8,
        "both are common: {safe} are safe"
    );
    let expected =
        |shortest: Option<usize>| shortest.map_or(VerdictKind::Proved, |_| VerdictKind::Reachable);
    for (seed, model, shortest) in &models {
        // An array that is written at random has no short invariant.
        if shortest.is_none() && has_array(model) {
            assert!(verdict(model, *seed, Some(12)).is_safe(), "seed {seed}");
            continue;
        }
        assert_eq!(verdict(model, *seed, None).kind(), expected(*shortest), "seed {seed}");
        if let Some(last) = *shortest {
            let found = verdict(model, *seed, Some(last));
            assert!(
                matches!(found, Verdict::Reachable { trace, .. } if trace.steps.len() == last + 1),
                "seed {seed}"
            );
        }
    }

    // Each may give up, but on few.
    for (row, least) in [("explicit", models.len() * 2 / 3), ("invariants", safe / 2)] {
        run_only(row);
        let mut decided = 0;
        for (seed, model, shortest) in &models {
            let kind = verdict(model, *seed, None).kind();
            assert!(
                [expected(*shortest), VerdictKind::Unknown].contains(&kind),
                "{row}, seed {seed}"
            );
            decided += usize::from(kind != VerdictKind::Unknown);
        }
        assert!(decided >= least, "{row} decides {decided}");
    }
}
