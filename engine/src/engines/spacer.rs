//! A second opinion from Spacer (Komuravelli, Gurfinkel and Chaki), Z3's solver for Horn clauses.
//!
//! Nothing that it says is taken on trust. Its invariant is checked like any other, and of its
//! counterexample only the length is used, within which our own search must find one.

use btor2::Term;
use runtime::{Stop, Work};

use crate::certify::confirm;
use crate::context::Context;
use crate::engines::bmc::Bmc;
use crate::options::Backend;
use crate::solver::Workload;
use crate::solver::worker::Worker;
use crate::solver::worker::protocol::{Message, Reachability, Reply, Request, SharedTerms};
use crate::system::{Finding, State, System, conjuncts};

pub fn spacer(mut system: System, context: &Context) -> Work<Finding> {
    let mut worker = Worker::start(Backend::Z3, Workload::FewHard, context)?;
    let question = reachability(&mut system, &mut worker.shared);
    let Message { news, body } = worker.ask(Request::Reach(question))?;
    match body {
        Reply::Invariant(invariant) => {
            worker.shared.learn(&mut system.terms, news);
            let conjuncts = conjuncts(&system.terms, worker.shared.term(invariant));
            drop(worker);
            confirm(system, conjuncts, context).map_err(|stop| match stop {
                Stop::Internal(cause) => Stop::Failed(format!("z3 is mistaken: {cause}")),
                other => other,
            })
        }
        Reply::Counterexample(steps) => {
            drop(worker);
            recover_trace(system, steps, context)
        }
        other => Err(worker.refusal(other)),
    }
}

fn reachability(system: &mut System, shared: &mut SharedTerms) -> Reachability {
    let states = carried(system);
    let System { terms, constraints, bad, .. } = system;
    let allowed = terms.all(constraints.iter().copied());
    let now: Vec<Term> = states.iter().map(|state| state.var).collect();
    let later: Vec<Term> = now.iter().map(|&var| terms.variable(terms.sort(var))).collect();
    let (mut initial, mut transition) = (vec![allowed], vec![allowed]);
    for (state, &copy) in states.iter().zip(&later) {
        initial.extend(state.init.map(|init| terms.equal(state.var, init)));
        transition.extend(state.next.map(|next| terms.equal(copy, next)));
    }
    let [initial, transition, failure] = [initial, transition, vec![allowed, *bad]].map(|parts| {
        let whole = terms.all(parts);
        shared.share(terms, whole)
    });
    let (now, later) = (shared.share_all(terms, &now), shared.share_all(terms, &later));
    Reachability { now, later, initial, transition, failure }
}

/// The states, and the inputs that an `init` reads, since they are tied to the first state.
fn carried(system: &System) -> Vec<State> {
    let states = system.states_by_var();
    let read = system.terms.cone(system.states.iter().filter_map(|state| state.init));
    let inputs = read.into_iter().filter(|&t| system.terms.is_variable(t) && !states.contains(t));
    let inputs = inputs.map(|var| State { var, init: None, next: None });
    system.states.iter().copied().chain(inputs).collect()
}

fn recover_trace(system: System, steps: usize, context: &Context) -> Work<Finding> {
    let wanted = steps.min(context.options().max_steps());
    match Bmc::new(system, context).search(wanted)? {
        Some(trace) => Ok(Finding::Trace(trace)),
        None if context.is_bound_safe() => Ok(Finding::SafeToBound),
        None => Err(Stop::Failed(format!("z3 is mistaken: no counterexample has {steps} steps"))),
    }
}
