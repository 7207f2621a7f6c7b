//! Gives a value to the words that a program has not set yet.
//!
//! They are free at reset and at the program's entry, which follows. If nothing reads them there,
//! they may as well be zero. Then the upper bits of a word with a few small values are constant, and
//! later passes remove them.

use btor2::{Sort, Term, TermMap};
use runtime::Work;

use crate::context::Context;
use crate::solver::Workload;
use crate::solver::smt::new_solver;
use crate::system::System;

/// Flags with their values.
type Location = Vec<(Term, Term)>;

/// Gives what each such word stands for now. `valid` is the position of the latch of that name.
pub fn zero_unread_words(
    system: &mut System,
    valid: usize,
    context: &Context,
) -> Work<Vec<(Term, Term)>> {
    // The one flag that tells reset from all later steps.
    let [(flag, afterwards)] = flags(system)[..] else { return Ok(Vec::new()) };
    let reset = vec![(flag, system.terms.not(afterwards))];
    let (entry, read_at_reset) = step(system, &reset);
    let (_, read_at_entry) = step(system, &entry);
    let [is_reset, is_entry] = [&reset, &entry].map(|location| is_at(system, location));
    let System { terms, states, .. } = system;
    let latch = states[valid];
    let next = &mut states.iter().filter_map(|it| Some((it.var, it.next?))).collect();
    let (enters, has_begun) = (terms.substitute(is_entry, next), terms.not(is_reset));
    let returns = terms.all([has_begun, enters, latch.next.unwrap_or(Term::TRUE)]);
    let starts_at_reset = states.iter().any(|it| it.var == flag && it.init == Some(reset[0].1));
    if !starts_at_reset || new_solver(context, Workload::FewHard).check(terms, &[returns])? {
        return Ok(Vec::new());
    }

    // After reset only valid steps count, so what the others do need not be kept.
    let mut later = TermMap::from_iter([(flag, afterwards), (latch.var, Term::TRUE)]);
    let (is_early, mut meanings) = (terms.or(is_reset, is_entry), Vec::new());
    for state in states {
        let is_read =
            [&read_at_reset, &read_at_entry].iter().any(|it| it.binary_search(&state.var).is_ok());
        let (Sort::Bits(width @ 2..), None, Some(next), false) =
            (terms.sort(state.var), state.init, state.next, is_read)
        else {
            continue;
        };
        let (zero, next) = (terms.number(width, 0), terms.substitute(next, &mut later));
        (state.init, state.next) = (Some(zero), Some(terms.ite(is_reset, zero, next)));
        meanings.push((state.var, terms.ite(is_early, zero, state.var)));
    }
    Ok(meanings)
}

/// The flags whose next value is a constant. Such a one tells the first step from all others.
pub fn flags(system: &System) -> Location {
    let values = system.states.iter().filter_map(|state| Some((state.var, state.next?)));
    values.filter(|it| matches!(it.1, Term::TRUE | Term::FALSE)).collect()
}

/// The flags that are known one step after `location`, and the terms that are read there, in order.
fn step(system: &System, location: &Location) -> (Location, Vec<Term>) {
    let mut there = system.clone();
    there.substitute(location.iter().copied().collect());
    let definitions = there.states.iter().flat_map(|state| [state.init, state.next]).flatten();
    let read =
        there.terms.cone(definitions.chain(there.constraints.iter().copied()).chain([there.bad]));
    (flags(&there), read)
}

fn is_at(system: &mut System, location: &Location) -> Term {
    let literals =
        Vec::from_iter(location.iter().map(|&(var, value)| system.terms.equal(var, value)));
    system.terms.all(literals)
}
