//! The engines that a race on a small model never lets finish, each alone against enumeration.

#[path = "../../tests/random_models/enumerate.rs"]
mod enumerate;
#[allow(dead_code)]
#[path = "../../tests/random_models/generate.rs"]
mod generate;

use std::sync::Arc;

use btor2::{Model, Term, Terms};
use generate::{Family, random_model};

use super::PREPROCESSING;
use crate::budget::{Stop, Work};
use crate::cegar::{Level, Scope, cegar};
use crate::circuit::Netlist;
use crate::evidence::Finding;
use crate::ic3::{Style, styled_ic3};
use crate::judge::Judge;
use crate::kind::bit_level_kind;
use crate::passes::to_netlist;
use crate::proof::failed_check;
use crate::race::{Context, Race};
use crate::random_walk::{implications, random_walk};
use crate::symbolic::cluster_invariants;
use crate::system::System;
use crate::way_back::WayBack;
use crate::{Monitor, Options, Verdict};

const MODELS: u64 = 150;

/// Whether `engine` reaches a bad state, unless it declines or takes too long. Its evidence is
/// checked on the model.
fn decide(
    model: &Model,
    ticks: u64,
    engine: impl FnOnce(System, &mut WayBack, &Context) -> Work<(Finding, Terms)> + Send + 'static,
) -> Option<bool> {
    let system = System::new(model, None);
    let judge = Judge { model: Arc::new(model.clone()), system: Arc::new(system.clone()) };
    let run = move |context: &Context, race: &Race<Option<bool>>| {
        race.enter(PREPROCESSING, move |context, _| {
            (0..ticks / 1000).try_for_each(|_| context.budget.spend(1000)).map(|()| Some(None))
        });
        let mut way_back = WayBack::default();
        let (finding, terms) = match engine(system, &mut way_back, context) {
            Err(Stop::Declined(_)) => return Ok(Some(None)),
            result => result?,
        };
        let (verdict, _) = judge.judge(way_back.carry(&terms, finding), context)?;
        Ok(Some(Some(matches!(verdict, Verdict::Reachable { .. }))))
    };
    let options = Options { jobs: 1, certificate: true, ..Options::default() };
    let finish = Race::run(&options, &Monitor::default(), PREPROCESSING, run).unwrap();
    assert_eq!(finish.warnings, [""; 0]);
    finish.answer.unwrap().1
}

fn decide_on_bits(
    model: &Model,
    ticks: u64,
    engine: impl FnOnce(&Netlist, Terms, &Context) -> Work<Finding> + Send + 'static,
) -> Option<bool> {
    decide(model, ticks, |system, way_back, context| {
        let (netlist, terms) = to_netlist(system, way_back, 0, &context.budget)?;
        Ok((engine(&netlist, terms.clone(), context)?, terms))
    })
}

fn enumerated() -> impl Iterator<Item = (u64, Model, bool)> {
    (0..MODELS).map(|seed| {
        let model = random_model(Family::Bits, seed);
        let is_reachable = enumerate::shortest_counterexample(&model).is_some();
        (seed, model, is_reachable)
    })
}

/// Publishes the helpers' invariants, and checks that they are inductive. Returns their number.
fn publish(netlist: &Netlist, mut terms: Terms, context: &Context) -> Work<usize> {
    implications(netlist, context)?;
    cluster_invariants(netlist, context)?;
    let cubes = netlist.invariants.news(&mut 0);
    let lemmas: Vec<Term> = cubes.iter().map(|cube| netlist.lemma(&mut terms, cube)).collect();
    let system = System { bad: Term::FALSE, ..netlist.to_system(terms) };
    assert_eq!(failed_check(&system, &lemmas, context)?, None);
    Ok(lemmas.len())
}

fn styles() -> impl Iterator<Item = Style> {
    (0..16).map(|choices| Style {
        internal_signals: choices & 1 != 0,
        looks_ahead: choices & 2 != 0,
        value_sets: choices & 4 != 0,
        shares_lemmas: choices & 8 != 0,
        seed: choices,
    })
}

#[test]
fn every_style_of_ic3_agrees_with_enumeration() {
    for (seed, model, expected) in enumerated() {
        for style in styles() {
            let answer = decide_on_bits(&model, u64::MAX, move |netlist, terms, context| {
                if style.shares_lemmas && seed % 2 == 0 {
                    publish(netlist, terms.clone(), context)?;
                }
                styled_ic3(netlist, terms, style, context)
            });
            assert_eq!(answer, Some(expected), "seed {seed}, style {}", style.seed);
        }
    }
}

#[test]
fn the_styles_of_ic3_agree_on_wide_models() {
    for seed in 0..MODELS {
        let model = random_model(Family::WideBits, seed);
        let answer = |style| {
            decide_on_bits(&model, 20_000_000, move |netlist, terms, context| {
                styled_ic3(netlist, terms, style, context)
            })
        };
        let answers: Vec<bool> = styles().step_by(3).filter_map(answer).collect();
        assert!(answers.iter().all(|&answer| answer == answers[0]), "seed {seed}");
    }
}

#[test]
fn published_invariants_hold_and_serve_induction() {
    let (sender, counts) = std::sync::mpsc::channel();
    for (seed, model, expected) in enumerated() {
        let sender = sender.clone();
        let answer = decide_on_bits(&model, u64::MAX, move |netlist, terms, context| {
            sender.send(publish(netlist, terms.clone(), context)?).unwrap();
            bit_level_kind(netlist, terms, true, context)
        });
        assert_eq!(answer, Some(expected), "seed {seed}");
    }
    assert!(counts.try_iter().filter(|&count| count > 0).count() as u64 > MODELS / 10);
}

#[test]
fn diagrams_on_abstractions_agree_with_enumeration() {
    for (seed, model, expected) in enumerated() {
        let answer = decide(&model, u64::MAX, |system, _, context| {
            Ok((cegar(system.clone(), Scope::Everything, Level::Diagrams, context)?, system.terms))
        });
        assert_eq!(answer, Some(expected), "seed {seed}");
    }
}

#[test]
fn random_walks_find_most_bugs_and_no_others() {
    let (mut bugs, mut found) = (0, 0);
    for (seed, model, expected) in enumerated() {
        let answer =
            decide_on_bits(&model, 300_000, |netlist, _, context| random_walk(netlist, context));
        assert!(answer.is_none_or(|answer| answer && expected), "seed {seed}");
        bugs += usize::from(expected);
        found += usize::from(answer.is_some());
    }
    assert!(found * 10 >= bugs * 9, "{found} of {bugs}");
}

#[test]
fn a_step_that_was_wrongly_cleared_gives_no_proof_by_induction() {
    // The state keeps its value, so the step holds, but it starts bad.
    let text = b"1 sort bitvec 1\n2 one 1\n3 state 1\n4 init 1 3 2\n5 next 1 3 3\n6 bad 3\n";
    let system = System::new(&btor2::parse(text).unwrap(), None);
    let run = move |context: &Context, _: &Race<()>| {
        context.clear(10);
        crate::kind::kind(system, true, context).map(|_| Some(()))
    };
    let finish = Race::run(&Options::default(), &Monitor::default(), PREPROCESSING, run);
    assert_eq!(finish.err().unwrap().0, "the base of an induction failed its check");
}
