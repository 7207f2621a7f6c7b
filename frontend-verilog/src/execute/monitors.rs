//! Concurrent assertions that take more than one tick, as registers of their processes.

use btor2::Term;
use rustc_hash::FxHashMap;

use super::Executor;
use crate::Error;
use crate::effects::{Check, Write};
use crate::temporal::{self, Automaton, Halt};
use crate::tree::{Monitor, ProcessKind, Role};

pub const NEEDS_TICKS: &str = "a strong operator on a clock that can stop is not supported; `not` \
    makes a sequence strong, unless it is written as `not strong(...)`";
const NEEDS_LIVENESS: &str = "liveness is not supported: this property can wait for ever, as with \
    `s_eventually`, `s_until`, `strong`, or `not` of a sequence without a bound";
const TOO_LARGE: &str = "this property has too many states; shorten its ranges, or split it";
const CAPTURES: &str = "a temporal property that captures a value is not supported";

impl Executor<'_> {
    /// An attempt starts where the process comes here, and goes on whether it does again or not.
    pub(super) fn monitor(&mut self, monitor: &Monitor) -> Result<(), Error> {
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
        let automaton =
            temporal::automaton(&monitor.formula, role == Role::Cover, &atoms, &mut self.circuit);
        let automaton = automaton.map_err(|halt| match halt {
            Halt::Liveness => self.error(NEEDS_LIVENESS),
            Halt::TooLarge => self.error(TOO_LARGE),
            Halt::Undecided(_) => unreachable!("both values have been tried"),
        })?;
        if automaton.needs_ticks && role == Role::Assert {
            let ProcessKind::Clocked(clock) = self.run.kind else { unreachable!("it has a clock") };
            if clock.edges.iter().any(|edge| edge.gate.is_some()) {
                return Err(self.error(NEEDS_TICKS));
            }
            self.needs_ticks.get_or_insert(self.run.place);
        }
        let condition = self.add_states(&automaton, disable);
        self.run.effects.checks.push(Check { assertion: monitor.assertion, condition });
        Ok(())
    }

    /// Gives the condition under which an attempt fails.
    fn add_states(&mut self, automaton: &Automaton, disable: Term) -> Term {
        let states = (0..automaton.state_count).map(|_| self.add_register("$attempts", 1, false));
        let states = Vec::from_iter(states);
        let (mut entries, mut failures) = (vec![Vec::new(); states.len()], Vec::new());
        for it in &automaton.transitions {
            let is_active =
                it.from.map_or(self.run.path.condition, |at| self.signals[states[at]].value.bits);
            let is_taken = self.circuit.and(is_active, it.guard);
            it.to.map_or(&mut failures, |at| &mut entries[at]).push(is_taken);
        }
        // `disable iff` ends attempts between two ticks too, as an asynchronous reset would.
        let (is_reset, idle) = (self.unsampled(disable), self.circuit.known(Term::FALSE));
        for (state, entries) in states.into_iter().zip(entries) {
            let is_entered = self.circuit.any(entries);
            let next = self.circuit.and_not(is_entered, disable);
            self.run.history.push(Write::whole(state, self.circuit.known(next), Term::TRUE));
            self.run
                .resets
                .extend((disable != Term::FALSE).then(|| Write::whole(state, idle, is_reset)));
        }
        let fails = self.circuit.any(failures);
        self.circuit.and_not(fails, disable)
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
