//! k-liveness (Claessen and Sörensson, "A Liveness Checking Algorithm that Counts").
//!
//! If no execution has more than k fair steps, they do not go on for ever. One run of IC3 serves
//! every k, as its frames hold whatever is bad. The count starts again whenever a stabilising signal
//! changes, since that lowers a higher bit of the rank.

use btor2::{Sort, Term};
use runtime::{Stop, Work};

use super::execution::Execution;
use super::stabilise::Proof;
use super::{Stabilised, observer, relation};
use crate::context::Context;
use crate::engines::ic3::{Cube, Ic3, Termination};
use crate::solver::aig::Lit;
use crate::system::{Input, Netlist, Recurrence, Signal, State, outside};

/// A model with more fair steps than this most likely has a lasso.
const MAX_COUNT: usize = 200;

pub fn k_liveness(problem: &Stabilised, context: &Context) -> Work<Recurrence> {
    let mut netlist = problem.netlist.clone();
    let (mut flags, mut counts) = (Vec::new(), problem.fair);
    for _ in 0..MAX_COUNT {
        let now = netlist.circuit.leaf();
        let is_set = netlist.circuit.or(now, counts);
        flags.push(Signal {
            now,
            init: Some(false),
            next: netlist.circuit.and(problem.stays, is_set),
        });
        counts = netlist.circuit.and(now, problem.fair);
    }
    let mut ic3 = Ic3::new(relation(&netlist, &flags, context)?, context);
    let mut k = 0;
    while k < MAX_COUNT {
        ic3.relation.aim_at(vec![observer(&netlist, k)]);
        match ic3.run()? {
            Termination::Path(path) => {
                let mut execution = Execution::new(&netlist, MAX_COUNT, &context.budget);
                if let Some(lasso) = execution.follow(&path)? {
                    return Ok(lasso);
                }
            }
            Termination::Invariant(cubes) => {
                return prove(problem, &netlist, &flags, k, &cubes, context);
            }
            Termination::SafeToBound => unreachable!("the question has no bound"),
        }
        k += 1 + k / 4;
    }
    Err(Stop::Declined(format!("some execution has {MAX_COUNT} fair steps")))
}

/// The rank is the number of flags that are still clear. Flag `k` always is.
fn prove(
    problem: &Stabilised,
    netlist: &Netlist,
    flags: &[Signal],
    k: usize,
    cubes: &[Cube],
    context: &Context,
) -> Work<Recurrence> {
    let last_atom = cubes.iter().filter_map(|cube| cube.last()).map(|lit| lit.var().index()).max();
    let used = (k + 1).max(last_atom.unwrap_or(0).saturating_sub(netlist.latches.len()));
    let mut terms = problem.terms.clone();
    let names = Vec::from_iter((0..used).map(|_| terms.variable(Sort::BOOL)));
    // To the netlist they are inputs, and to the proof helpers.
    let mut named = netlist.clone();
    let input = |(flag, &name): (&Signal, _)| Input { var: flag.now.var(), name };
    named.inputs.extend(flags.iter().zip(&names).map(input));
    let wanted: Vec<Lit> = flags[..used].iter().map(|it| it.next).chain([problem.mask]).collect();
    problem.conclude(&named, terms, &wanted, context, |terms, wanted| {
        let helper = |(&var, &next)| State { var, init: Some(Term::FALSE), next: Some(next) };
        let helpers = names.iter().zip(wanted).map(helper).collect();
        let atoms =
            Vec::from_iter(netlist.latches.iter().map(|it| it.name).chain(names.iter().copied()));
        let conjuncts = cubes.iter().map(|cube| outside(terms, cube, |at| atoms[at])).collect();
        let clear = names[..=k].iter().map(|&flag| terms.ite(flag, Term::FALSE, wanted[used]));
        Ok(Proof { rank: clear.collect(), helpers, conjuncts })
    })
}
