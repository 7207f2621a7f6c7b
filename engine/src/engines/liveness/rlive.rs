//! rlive (Xia, Cimatti, Griggio and Li, "Avoiding the Shoals: A New Approach to Liveness Checking").
//!
//! A depth-first search goes from one fair step to the next, each found by IC3, until it meets its
//! own path. Where IC3 finds none, its invariant is a *shoal*: a set of states from which every fair
//! step leads into an earlier shoal. Later searches avoid it. The rank is the number of the shoal.

use std::sync::Arc;

use btor2::Term;
use runtime::Work;

use super::execution::Execution;
use super::stabilise::Proof;
use super::{Stabilised, observer, relation};
use crate::context::Context;
use crate::engines::ic3::{Cube, Ic3, Relation, Termination};
use crate::solver::aig::Lit;
use crate::system::{Netlist, Recurrence, Signal};

/// The cubes outside a shoal.
type Shoal = Arc<[Cube]>;

pub fn rlive(problem: &Stabilised, context: &Context) -> Work<Recurrence> {
    let mut netlist = problem.netlist.clone();
    let flag = Signal { now: netlist.circuit.leaf(), init: Some(false), next: problem.fair };
    let was_fair = observer(&netlist, 0);
    let mut everywhere = relation(&netlist, &[flag], context)?;
    everywhere.aim_at(vec![was_fair]);
    let mut offshore = everywhere.clone();

    let mut execution = Execution::new(&netlist, 1, &context.budget);
    // The lengths of the execution from which the search has gone on.
    let (mut stack, mut shoals) = (Vec::new(), Vec::<Shoal>::new());
    loop {
        offshore.published();
        let start = [execution.cube(), vec![!was_fair]].concat();
        context.budget.spend(3 * netlist.circuit.size())?;
        match Ic3::new(offshore.starting_in(&start), context).run()? {
            Termination::Path(path) => {
                stack.push(execution.length());
                if let Some(lasso) = execution.follow(&path)? {
                    return Ok(lasso);
                }
            }
            Termination::Invariant(cubes) => {
                // What holds in all reachable states need not be learnt by each search again.
                let mut candidates = without(&cubes, was_fair);
                candidates.retain(|cube| excludes_reset(&netlist, cube));
                everywhere.publish_inductive(&candidates)?;
                everywhere.published();
                offshore.published();

                let shoal = Shoal::from(without(&offshore.essential(cubes)?, was_fair));
                shoals.push(Arc::clone(&shoal));
                loop {
                    let Some(length) = stack.pop() else { return prove(problem, &shoals, context) };
                    execution.truncate(length);
                    let state = Cube::new(execution.cube());
                    if length == 0 || shoal.iter().any(|outside| outside.subsumes(&state)) {
                        break;
                    }
                }
                offshore.avoid(shoal);
            }
            Termination::SafeToBound => unreachable!("the question has no bound"),
        }
    }
}

/// What these cubes say of the states in which `flag` is clear.
fn without(cubes: &[Cube], flag: Lit) -> Vec<Cube> {
    let rest = |cube: &Cube| Cube::new(cube.iter().copied().filter(|&it| it != !flag).collect());
    cubes.iter().filter(|cube| !cube.has(flag)).map(rest).collect()
}

fn excludes_reset(netlist: &Netlist, cube: &[Lit]) -> bool {
    cube.iter().any(|lit| netlist.latches[lit.var().index() - 1].init == Some(lit.is_negated()))
}

fn prove(problem: &Stabilised, shoals: &[Shoal], context: &Context) -> Work<Recurrence> {
    let netlist = &problem.netlist;
    problem.conclude(netlist, problem.terms.clone(), &[], context, |terms, _| {
        let (mut is_aground, mut rank) = (Term::FALSE, Vec::new());
        for shoal in shoals {
            rank.push(terms.not(is_aground));
            let lemmas = Vec::from_iter(shoal.iter().map(|cube| netlist.lemma(terms, cube)));
            let is_inside = terms.all(lemmas);
            is_aground = terms.or(is_aground, is_inside);
        }
        rank.reverse();
        let pool = netlist.lemmas.news(&mut 0);
        let conjuncts = pool.iter().map(|cube| netlist.lemma(terms, cube)).chain([is_aground]);
        Ok(Proof { conjuncts: conjuncts.collect(), helpers: Vec::new(), rank })
    })
}
