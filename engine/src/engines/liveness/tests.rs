//! Each engine for liveness against the transitive closure, on seeded random netlists.

use btor2::{Sort, Terms};
use fastrand::Rng;
use runtime::{Monitor, Work};

use super::{Stabilised, k_liveness, rlive};
use crate::context::Context;
use crate::engines::reach::fair_cycles;
use crate::engines::simulation::random_lasso;
use crate::options::Options;
use crate::solver::aig::{Lit, all_lanes, lanes_of};
use crate::system::{Input, Latch, Netlist, Recurrence};

const LATCHES: usize = 5;
const INPUTS: usize = 2;

fn random_netlist(random: &mut Rng, terms: &mut Terms) -> Netlist {
    let mut netlist = Netlist::default();
    let circuit = &mut netlist.circuit;
    let mut pool = Vec::from_iter((0..LATCHES + INPUTS).map(|_| circuit.leaf()));
    let pick = |pool: &[Lit], random: &mut Rng| pool[random.usize(..pool.len())] ^ random.bool();
    for _ in 0..12 {
        let (a, b) = (pick(&pool, random), pick(&pool, random));
        pool.push(if random.u8(..4) == 0 { circuit.xor(a, b) } else { circuit.and(a, b) });
    }
    for &leaf in &pool[..LATCHES] {
        let (name, other) = (terms.variable(Sort::BOOL), pick(&pool, random));
        // Latches that can only rise make for long ways without a loop.
        let next = if random.bool() { circuit.or(leaf, other) } else { other };
        let init = (random.u8(..6) > 0).then_some(false);
        netlist.latches.push(Latch { var: leaf.var(), name, word: name, init, next });
    }
    let input = |leaf: &Lit| Input { var: leaf.var(), name: terms.variable(Sort::BOOL) };
    netlist.inputs = pool[LATCHES..][..INPUTS].iter().map(input).collect();
    let [a, b, c, d] = [(); 4].map(|()| pick(&pool, random));
    netlist.bad = circuit.and(a, b);
    netlist.constraints.extend(random.bool().then(|| circuit.or(c, d)));
    netlist
}

/// Where a step leads, and whether it is fair, unless it breaks a constraint.
fn step(netlist: &Netlist, state: usize, inputs: usize) -> Option<(usize, bool)> {
    let mut lanes = vec![0; netlist.circuit.size()];
    (0..LATCHES + INPUTS)
        .for_each(|at| lanes[1 + at] = all_lanes((inputs << LATCHES | state) >> at & 1 == 1));
    netlist.circuit.simulate(&mut lanes);
    let next = netlist
        .latches
        .iter()
        .rfold(0, |all, it| 2 * all + (lanes_of(&lanes, it.next) & 1) as usize);
    (netlist.allowed(&lanes) != 0).then(|| (next, lanes_of(&lanes, netlist.bad) != 0))
}

fn has_fair_loop(netlist: &Netlist) -> bool {
    let steps = |state| (0..1 << INPUTS).filter_map(move |inputs| step(netlist, state, inputs));
    let states = || 0..1usize << LATCHES;
    let mut reach =
        Vec::from_iter(states().map(|it| steps(it).fold(1u32 << it, |all, (to, _)| all | 1 << to)));
    for via in states() {
        let onwards = reach[via];
        reach.iter_mut().filter(|it| **it >> via & 1 == 1).for_each(|it| *it |= onwards);
    }
    let is_initial = |state: &usize| {
        (0..LATCHES).all(|at| netlist.latches[at].init.is_none() || state >> at & 1 == 0)
    };
    let reached = states().filter(is_initial).fold(0, |all, it| all | reach[it]);
    let closes =
        |from: usize| steps(from).any(|(to, is_fair)| is_fair && reach[to] >> from & 1 == 1);
    states().any(|it| reached >> it & 1 == 1 && closes(it))
}

/// Whether the finding is a lasso. If so, it is followed to see that it is one.
fn is_lasso(netlist: &Netlist, found: Work<Recurrence>) -> bool {
    let Recurrence::Lasso { trace, start } = found.unwrap() else { return false };
    let bits = |step: usize, names: Vec<btor2::Term>| {
        let is_set = |name| trace.steps[step].get(name).is_some_and(|it| it.is_true());
        names.iter().rfold(0, |all, name| 2 * all + usize::from(is_set(name)))
    };
    let (mut states, mut is_fair) =
        (vec![bits(0, netlist.latches.iter().map(|it| it.name).collect())], false);
    for at in 0..trace.steps.len() {
        let inputs = bits(at, netlist.inputs.iter().map(|it| it.name).collect());
        let (next, fair) = step(netlist, states[at], inputs).unwrap();
        states.push(next);
        is_fair |= fair && at >= start;
    }
    assert!(is_fair && states.last() == Some(&states[start]));
    true
}

#[test]
fn each_engine_agrees_with_the_transitive_closure() {
    let (mut lassos, mut stabilised) = (0, 0);
    for seed in 0..300 {
        let (mut terms, options) = (Terms::default(), Options { seed, ..Options::default() });
        let netlist = random_netlist(&mut Rng::with_seed(seed), &mut terms);
        let (context, expected) =
            (&Context::new(&options, &Monitor::default()), has_fair_loop(&netlist));
        let plain = Stabilised::plain(netlist.clone(), terms.clone());
        let stable = Stabilised::new(netlist.clone(), terms.clone(), context).unwrap();
        let mut findings = vec![fair_cycles(&netlist, terms, 100_000, context)];
        for problem in [&plain, &stable] {
            findings.extend([k_liveness(problem, context), rlive(problem, context)]);
        }
        findings.extend(stable.settled(context).transpose());
        findings.extend(
            (expected && netlist.constraints.is_empty()).then(|| random_lasso(&netlist, context)),
        );
        for (engine, found) in findings.into_iter().enumerate() {
            assert_eq!(is_lasso(&netlist, found), expected, "seed {seed}, engine {engine}");
        }
        lassos += usize::from(expected);
        stabilised += usize::from(stable.is_gain() && !expected);
    }
    assert!(
        (60..240).contains(&lassos) && stabilised > 30,
        "{lassos} lassos, {stabilised} stabilised"
    );
}
