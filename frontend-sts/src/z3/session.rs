//! A Z3 that knows the clauses of a system.

use engine::{Context, Script, Stop, Work};
use runtime::{Budget, Counter};

use super::{print, values};
use crate::expression::Op;
use crate::system::Variable;
use crate::{System, Trace, Value};

/// Values are read back, so they must be printed whole and without abbreviations.
const PLAIN_PRINTING: &str =
    "(set-option :pp.max_depth 1000000000) (set-option :pp.min_alias_size 1000000000)";

const DEPENDS_ON_ZERO: &str = "a counterexample depends on the value of a division by zero";

pub struct Session<'a> {
    pub system: &'a System,
    z3: Script,
    budget: Budget,
    /// Whether the last condition of [`Session::can_hold`] is still asserted, for its model.
    has_scope: bool,
    has_quantifiers: bool,
}

impl<'a> Session<'a> {
    pub fn new(system: &'a System, context: &Context) -> Work<Self> {
        let mut session = Self::unprepared(system, context)?;
        session.run(&print::definitions(system)).map(|_| session)
    }

    /// One that is yet to be told the clauses.
    pub fn unprepared(system: &'a System, context: &Context) -> Work<Self> {
        let cone = system.exprs.cone(system.clauses);
        let has_quantifiers = cone.into_iter().any(|it| matches!(system.exprs[it].op, Op::Forall));
        let (z3, budget) = (Script::start(context)?, context.budget.clone());
        Ok(Self { system, z3, budget, has_scope: false, has_quantifiers })
    }

    pub fn run(&mut self, commands: &str) -> Work<String> {
        if std::mem::take(&mut self.has_scope) {
            self.z3.run("(pop)")?;
        }
        self.z3.run(commands)
    }

    /// Forgets all but the clauses.
    pub fn reset(&mut self) -> Work<()> {
        self.run(&format!("(reset) {}", print::definitions(self.system))).map(drop)
    }

    pub fn is_satisfiable(&mut self) -> Work<bool> {
        self.decide("(check-sat)")
    }

    fn decide(&mut self, command: &str) -> Work<bool> {
        self.budget.count(Counter::Queries, 1);
        match self.z3.run(command)?.trim() {
            "sat" => Ok(true),
            "unsat" => Ok(false),
            _ => Err(Stop::Declined("z3 gave up".into())),
        }
    }

    pub fn can_hold(&mut self, condition: &str) -> Work<bool> {
        self.run(&format!("(push) (assert {condition})"))?;
        self.has_scope = true;
        // Z3's incremental solver only instantiates quantifiers, which seldom ends for numbers.
        self.decide(if self.has_quantifiers { "(check-sat-using default)" } else { "(check-sat)" })
    }

    /// After a satisfiable check.
    pub fn model(&mut self) -> Work<String> {
        self.z3.run(&format!("{PLAIN_PRINTING} (get-model)"))
    }

    /// Checks afresh that none of the `failures` can hold after the commands in `premises`.
    pub fn confirm(&mut self, premises: &str, failures: &[String], subject: &str) -> Work<()> {
        self.reset()?;
        self.run(premises)?;
        for failure in failures {
            if self.can_hold(failure)? {
                return Err(Stop::Failed(format!("z3 is mistaken: {subject} failed its check")));
            }
        }
        Ok(())
    }

    /// After a satisfiable check: the states up to step `last`, which must be a counterexample.
    pub fn replayed_trace(&mut self, last: usize) -> Work<Trace> {
        self.z3.run(PLAIN_PRINTING)?;
        let steps = (0..=last).map(|step| self.state(step)).collect::<Work<_>>()?;
        let trace = Trace::new(self.system, steps);
        let open = trace.replay(self.system).map_err(|obligation| {
            let (clause, step) = (obligation.clause.name(), obligation.step);
            Stop::Failed(format!("z3 is mistaken: its trace has no {clause} at step {step}"))
        })?;
        if !open.is_empty() {
            self.reset()?;
        }
        // With every variable given, only what a division by zero gives is left to choose.
        for obligation in open {
            let holds = print::applied_to(
                self.system,
                obligation.clause.name(),
                trace.states_of(obligation),
            );
            if self.can_hold(&format!("(not {holds})"))? {
                return Err(Stop::Declined(DEPENDS_ON_ZERO.into()));
            }
        }
        Ok(trace)
    }

    fn state(&mut self, step: usize) -> Work<Vec<Value>> {
        let variables = self.system.variables.iter().enumerate();
        let value = |(position, variable): (usize, &Variable)| {
            let name = print::variable(position, step);
            let printed = self.z3.run(&format!("(eval {name} :completion true)"))?;
            values::read(printed.trim(), &variable.ty)
                .ok_or_else(|| Stop::Declined("z3 gave a value that is not rational".into()))
        };
        variables.map(value).collect()
    }
}
