//! Gives each of many properties a verdict of its own.
//!
//! Three tasks work on the open properties. BMC unrolls the model once for all of them. IC3 takes
//! those that random runs leave, in turn on one netlist, and tries its lemmas on the rest. The
//! portfolio tries them all at once and one at a time, in rounds that grow, so that a hard one holds
//! up no other.

mod bmc;
mod ic3;
mod open;
mod rounds;

use std::ops::ControlFlow;
use std::sync::{Arc, mpsc};

use btor2::{Model, Property};
use open::Open;
use runtime::{Monitor, Profile, Stop, Work};

use super::check::Check;
use crate::ARRAY_INDICES;
use crate::context::{Context, Portfolio};
use crate::options::{Engine, Options};
use crate::verdict::{InternalError, Outcome, Verdict};

/// Gives `report` one outcome for each of `properties`, as it arrives, until `report` breaks.
pub fn check_each(
    model: &Arc<Model>,
    properties: &[Property],
    options: &Options,
    monitor: &Monitor,
    mut report: impl FnMut(Property, Outcome) -> ControlFlow<()>,
) -> Result<(), InternalError> {
    if let [only] = *properties {
        let check = Check::of(only, model, options.clone(), &Context::new(options, monitor));
        let _ = report(only, check.finish()?);
        return Ok(());
    }
    let ((news, inbox), monitor) = (mpsc::channel(), monitor.part());
    let open = Arc::new(Open::new(Arc::clone(model), properties, news));
    // A slow report must not hold up the engines, or keep the limits from being watched.
    std::thread::scope(|scope| {
        let search = scope.spawn(|| {
            let result = search(&open, options, &monitor);
            open.close();
            result
        });
        if inbox.iter().try_for_each(|(property, outcome)| report(property, outcome)).is_break() {
            monitor.cancel();
        }
        Ok(search.join().map_err(|_| InternalError("the search crashed".into()))??)
    })
}

/// Settles every open property, as `unknown` if need be.
fn search(open: &Arc<Open>, options: &Options, monitor: &Monitor) -> Work<()> {
    let root = Context::new(options, monitor);
    let mut portfolio = Portfolio::new(&root, Options { bad: None, ..options.clone() });
    let spawn = |profile, work: fn(&Open, &Context) -> Work<()>| {
        let open = Arc::clone(open);
        portfolio.spawner().spawn(profile, move |context| {
            work(&open, context).map(|()| open.all().is_empty().then_some(()))
        })
    };
    let ending = if open.model.terms.has_array_indices() {
        Err(Stop::Declined(ARRAY_INDICES.into()))
    } else {
        if options.runs(Engine::Bmc) {
            spawn(Profile::new("bmc.all", 8).unbounded(), bmc::refute);
        }
        // Under a bound, each trace must be the shortest, and those of IC3 are not.
        if options.runs(Engine::Ic3) && options.solver.is_none() && options.bound.is_none() {
            spawn(Profile::new("ic3.all", 32), ic3::prove_in_turn);
        }
        spawn(Profile::new("portfolio", 4), rounds::in_rounds);
        portfolio.finish()
    };
    let Err(stop) = ending else { return Ok(()) };
    let unknown = portfolio.unknown(stop)?;
    drop(portfolio);
    for property in open.all() {
        let mut outcome = unknown.clone();
        if let (Property::Justice(_), Verdict::Unknown { cleared, .. }) =
            (property, &mut outcome.verdict)
        {
            *cleared = None;
        }
        open.settle(property, outcome);
    }
    Ok(())
}
