//! k-liveness (Claessen and Sörensson).
//!
//! A *round* ends when each condition has held since the end of the last one. If no execution has
//! more than k rounds, the conditions do not recur for ever, and in a finite system some k shows it.

use btor2::{Model, Sort, State, Term};
use runtime::Work;

use super::{Recurrence, add_flag};
use crate::context::Context;
use crate::engines::ic3::{Style, bit_level_ic3};
use crate::preprocess::{Reconstruction, reduce_to_netlist};
use crate::system::{Finding, System};

/// A model with more rounds than this most likely has a lasso.
const MAX_ROUNDS: usize = 256;

impl Recurrence {
    /// False if no limit on the rounds is found.
    pub(super) fn has_finitely_many_rounds(&self, context: &Context) -> Work<bool> {
        let mut rounds = 0;
        while rounds <= MAX_ROUNDS {
            // The safe depth of these models says nothing of the question's.
            let own = Context::of(context, context.options().unbounded());
            match search(&self.exceeding(rounds), &own)? {
                Some(Finding::Safe(_)) => return Ok(true),
                Some(_) => rounds = 2 * rounds + 1,
                None => break,
            }
        }
        Ok(false)
    }

    /// A model that is bad when more than so many rounds have ended.
    fn exceeding(&self, rounds: usize) -> Model {
        let mut model = self.model.clone();
        let ends_round = self.end_of_round(&mut model);
        let mut ends_later_round = ends_round;
        for _ in 0..rounds {
            let has_ended = add_flag(&mut model, |terms, flag| terms.or(flag, ends_later_round));
            ends_later_round = model.terms.and(has_ended, ends_round);
        }
        model.bads = vec![ends_later_round.into()];
        model
    }

    fn end_of_round(&self, model: &mut Model) -> Term {
        if let [only] = self.conditions[..] {
            return only;
        }
        let terms = &mut model.terms;
        let flags: Vec<Term> = self.conditions.iter().map(|_| terms.variable(Sort::BOOL)).collect();
        let have_held: Vec<Term> =
            flags.iter().zip(&self.conditions).map(|(&flag, &now)| terms.or(flag, now)).collect();
        let ends_round = terms.all(have_held.iter().copied());
        for (flag, has_held) in flags.into_iter().zip(have_held) {
            let next = Some(terms.ite(ends_round, Term::FALSE, has_held));
            model.states.push(State { signal: flag.into(), init: Some(Term::FALSE), next });
        }
        ends_round
    }
}

/// What IC3 finds, unless the model has an array that is too large for it.
fn search(model: &Model, context: &Context) -> Work<Option<Finding>> {
    let (system, reconstruction) =
        (System::simplified(model, None, &context.budget)?, &mut Reconstruction::default());
    let reduced = reduce_to_netlist(system, context.options(), reconstruction, &context.budget)?;
    reduced
        .map(|(netlist, terms)| bit_level_ic3(&netlist, terms, Style::default(), context))
        .transpose()
}
