//! Concurrent assertions that take more than one tick, as registers of their processes.

use btor2::{Sort, Term};
use rustc_hash::FxHashMap;

use super::Executor;
use crate::Error;
use crate::circuit::Meaning;
use crate::effects::{Check, Write};
use crate::temporal::{self, Automaton, Halt};
use crate::tree::{Monitor, ProcessKind, Role, VariableId};

pub const NEEDS_TICKS: &str = "a strong operator on a clock that can stop is not supported; `not` \
    makes a sequence strong, unless it is written as `not strong(...)`";
const MIXED: &str = "a choice between a weak and a strong operator without bounds is not \
    supported, as in `s_eventually always`";
const ENDLESS_COVER: &str = "a cover that may take for ever is not supported";
const TOO_LARGE: &str = "this property has too many states; shorten its ranges, or split it";
const CAPTURES: &str = "a temporal property that captures a value is not supported";
const AMONG_OTHERS: &str = "a temporal property among other initial statements is not supported";

/// A bit that starts as 0. Without a clock it has no register, and changes at every step.
#[derive(Clone, Copy)]
struct Flag {
    value: Term,
    register: Option<VariableId>,
}

impl Executor<'_> {
    /// An attempt starts where the process comes here, and goes on whether it does again or not.
    pub(super) fn monitor(&mut self, monitor: &Monitor) -> Result<(), Error> {
        if matches!(self.run.kind, ProcessKind::Initial) {
            return Err(self.error(AMONG_OTHERS));
        }
        for &captured in &monitor.captured {
            let value = self.expression(captured)?.bits;
            self.circuit.as_constant(value).ok_or_else(|| self.error(CAPTURES))?;
        }
        let (atoms, disable) = self.on_every_path(|it| {
            let atoms = monitor.atoms.iter().map(|&atom| it.condition(atom));
            let atoms = atoms.collect::<Result<Vec<_>, _>>()?;
            Ok((atoms, monitor.disable.map_or(Ok(Term::FALSE), |id| it.condition(id))?))
        })?;
        let role = self.tree.assertions[monitor.assertion].role;
        let automaton = self.automaton(monitor, role, &atoms)?;

        let start = match monitor.is_once {
            true => self.first_time(self.run.path.condition),
            false => self.run.path.condition,
        };
        let states = self.flags(automaton.is_transient.len());
        let (entered, fails) = self.successors(&automaton, start, &states);
        self.set(&states, &entered, disable);
        let condition = self.circuit.and_not(fails, disable);
        self.run.effects.checks.push(Check { assertion: monitor.assertion, condition });
        if automaton.has_liveness {
            let recurring = self.add_watch(&automaton, role, &entered, disable);
            self.recurring.push((monitor.assertion, recurring));
        }
        Ok(())
    }

    fn automaton(
        &mut self,
        monitor: &Monitor,
        role: Role,
        atoms: &[Term],
    ) -> Result<Automaton, Error> {
        let automaton =
            temporal::automaton(&monitor.formula, role == Role::Cover, atoms, &mut self.circuit);
        let automaton = automaton.map_err(|halt| match halt {
            Halt::Mixed => self.error(MIXED),
            Halt::TooLarge => self.error(TOO_LARGE),
            Halt::Undecided(_) => unreachable!("both values have been tried"),
        })?;
        match (role, self.run.kind) {
            (Role::Cover, _) if automaton.has_liveness => return Err(self.error(ENDLESS_COVER)),
            (Role::Assert, ProcessKind::Clocked(clock)) if automaton.needs_ticks => {
                if clock.edges.iter().any(|edge| edge.gate.is_some()) {
                    return Err(self.error(NEEDS_TICKS));
                }
                self.needs_ticks.get_or_insert(self.run.place);
            }
            _ => {}
        }
        Ok(automaton)
    }

    /// When each state is entered from the `start` or from `states`, and when an attempt fails.
    fn successors(
        &mut self,
        automaton: &Automaton,
        start: Term,
        states: &[Flag],
    ) -> (Vec<Term>, Term) {
        let (mut entries, mut failures) = (vec![Vec::new(); states.len()], Vec::new());
        for it in &automaton.transitions {
            let is_taken = self.circuit.and(it.from.map_or(start, |at| states[at].value), it.guard);
            it.to.map_or(&mut failures, |at| &mut entries[at]).push(is_taken);
        }
        (entries.into_iter().map(|it| self.circuit.any(it)).collect(), self.circuit.any(failures))
    }

    /// Follows the attempts of one tick for as long as they stay in transient states, and gives what
    /// has to recur. An assertion fails if those of some tick stay for ever. An assumption takes up
    /// all that are left whenever the last have gone, as in Miyano and Hayashi's construction.
    fn add_watch(
        &mut self,
        automaton: &Automaton,
        role: Role,
        entered: &[Term],
        disable: Term,
    ) -> Term {
        let watched = self.flags(entered.len());
        let is_waiting = self.circuit.any(watched.iter().map(|it| it.value));
        let (is_taken_up, recurring) = if role == Role::Assume {
            let is_done = self.circuit.not(is_waiting);
            (is_done, is_done)
        } else {
            let is_chosen = self.circuit.variable(Sort::BOOL);
            (self.first_time(is_chosen), is_waiting)
        };
        let (mut next, _) = self.successors(automaton, Term::FALSE, &watched);
        for (at, next) in next.iter_mut().enumerate() {
            let is_watched = self.circuit.ite(is_taken_up, entered[at], *next);
            *next = self.circuit.and(automaton.is_transient[at].into(), is_watched);
        }
        self.set(&watched, &next, disable);
        recurring
    }

    /// True at the first tick at which `condition` is.
    fn first_time(&mut self, condition: Term) -> Term {
        let has_been = self.flags(1);
        let next = self.circuit.or(has_been[0].value, condition);
        self.set(&has_been, &[next], Term::FALSE);
        self.circuit.and_not(condition, has_been[0].value)
    }

    fn flags(&mut self, count: usize) -> Vec<Flag> {
        let flag = |_| match self.run.kind {
            ProcessKind::Clocked(_) => {
                let register = self.add_register("$attempts", 1, false);
                Flag { value: self.signals[register].value.bits, register: Some(register) }
            }
            _ => Flag { value: self.circuit.variable(Sort::BOOL), register: None },
        };
        (0..count).map(flag).collect()
    }

    /// `disable` clears them between two ticks too, as an asynchronous reset would.
    fn set(&mut self, flags: &[Flag], next: &[Term], disable: Term) {
        let (is_reset, zero) = (self.unsampled(disable), self.circuit.known(Term::FALSE));
        for (flag, &next) in flags.iter().zip(next) {
            let next = self.circuit.and_not(next, disable);
            let Some(register) = flag.register else {
                self.circuit.define(flag.value, Meaning::State { init: Some(Term::FALSE), next });
                continue;
            };
            self.run.history.push(Write::whole(register, self.circuit.known(next), Term::TRUE));
            if disable != Term::FALSE {
                self.run.resets.push(Write::whole(register, zero, is_reset));
            }
        }
    }

    /// `term` with the present values of signals in place of the sampled ones.
    fn unsampled(&mut self, term: Term) -> Term {
        let planes = self.sampled.iter().flat_map(|(&id, sampled)| {
            sampled.planes().into_iter().zip(self.signals[id].value.planes())
        });
        let mut images = FxHashMap::from_iter(planes);
        self.circuit.cofactor(term, &mut images)
    }
}
