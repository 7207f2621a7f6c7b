//! BMC for every open `bad` line on one unrolling. Each gets its shortest counterexample.

use btor2::{Property, Term, TermMap, Value};
use runtime::Work;

use super::open::Open;
use crate::context::Context;
use crate::solver::Workload;
use crate::system::{Start, System, Unrolling};
use crate::verdict::Verdict;

/// After a counterexample, so many lines around the one that failed are asked about by themselves.
/// A query about all the open lines for each counterexample would be quadratic in the lines.
const BATCH: usize = 128;

pub fn refute(open: &Open, context: &Context) -> Work<()> {
    let (mut system, mut images) = (System::whole(&open.model, None), TermMap::default());
    system.substitute(TermMap::default());
    let lines = open.model.bads.iter();
    let conditions: Vec<Term> =
        lines.map(|line| system.terms.substitute(line.term, &mut images)).collect();
    let mut unrolling = Unrolling::new(system, Start::Reset, Workload::FewHard, context);
    unrolling.constrain(0)?;
    let vacuous = !unrolling.check(&[Term::TRUE])?;

    for step in 0..=context.options().bound.unwrap_or(usize::MAX) {
        unrolling.constrain(step)?;
        loop {
            let bads = open.bads();
            if bads.is_empty() {
                return Ok(());
            }
            let hits = hits_at(&mut unrolling, &conditions, &bads, step)?;
            let any = unrolling.terms().any(hits.iter().copied());
            if !unrolling.check(&[any])? {
                unrolling.refute(any)?;
                break;
            }
            let failed = unrolling.values(&hits)?.iter().position(Value::is_true);
            let batch = bads.chunks(BATCH).nth(failed.unwrap_or_default() / BATCH);
            let batch = batch.unwrap_or_default().to_vec();
            let is_one_of_many = batch.len() < bads.len();
            open.refute(bads, &unrolling.trace(step)?, step, context.name())?;
            if is_one_of_many {
                refute_batch(open, &mut unrolling, &conditions, batch, step, context)?;
            }
        }
        context.budget.report(step + 1);
        context.raise_safe_depth(step + 1);
    }
    let verdict = Verdict::Unreachable { vacuous };
    open.settle_all(&open.bads(), &context.outcome(verdict));
    Ok(())
}

/// Settles each line of the `batch` that can fail at `step`.
fn refute_batch(
    open: &Open,
    unrolling: &mut Unrolling,
    conditions: &[Term],
    mut batch: Vec<usize>,
    step: usize,
    context: &Context,
) -> Work<()> {
    loop {
        batch.retain(|&bad| open.contains(Property::Bad(bad)));
        let hits = hits_at(unrolling, conditions, &batch, step)?;
        let any = unrolling.terms().any(hits);
        if !unrolling.check(&[any])? {
            return Ok(());
        }
        open.refute(batch.clone(), &unrolling.trace(step)?, step, context.name())?;
    }
}

/// For each of the `bads`, whether it fails at `step`.
fn hits_at(
    unrolling: &mut Unrolling,
    conditions: &[Term],
    bads: &[usize],
    step: usize,
) -> Work<Vec<Term>> {
    bads.iter().map(|&bad| unrolling.at(conditions[bad], step)).collect()
}
