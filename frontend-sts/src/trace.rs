//! Executions: how they are replayed and shown.

use std::fmt;

use crate::evaluate::holds;
use crate::system::Clause;
use crate::{System, Value};

/// The value of every variable at each step.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The names of the variables.
    pub names: Vec<String>,
    /// One value for each name.
    pub steps: Vec<Vec<Value>>,
}

/// A clause that must hold at a step of a counterexample.
#[derive(Clone, Copy, Debug)]
pub struct Obligation {
    pub clause: Clause,
    pub step: usize,
}

impl Trace {
    pub(crate) fn new(system: &System, steps: Vec<Vec<Value>>) -> Self {
        Self { names: system.variables.iter().map(|it| it.name.clone()).collect(), steps }
    }

    /// The obligations that exact arithmetic leaves open, or the first that it refutes. The trace is a
    /// counterexample if there are none.
    pub(crate) fn replay(&self, system: &System) -> Result<Vec<Obligation>, Obligation> {
        let last = self.steps.len() - 1;
        let at = |clause| move |step| Obligation { clause, step };
        let obligations =
            (0..=last).map(at(Clause::Invariant)).chain((0..last).map(at(Clause::Transition)));
        let mut open = Vec::new();
        for obligation in obligations.chain([at(Clause::Initial)(0), at(Clause::Violation)(last)]) {
            let [now, next] = self.states_of(obligation);
            match holds(&system.exprs, system.clause(obligation.clause), now, next) {
                Some(true) => {}
                Some(false) => return Err(obligation),
                None => open.push(obligation),
            }
        }
        Ok(open)
    }

    /// The state that an obligation is about, and the next one if it reads that.
    pub(crate) fn states_of(&self, Obligation { clause, step }: Obligation) -> [&[Value]; 2] {
        [&self.steps[step], if clause == Clause::Transition { &self.steps[step + 1] } else { &[] }]
    }
}

/// A table in Markdown, with a row for each step.
impl fmt::Display for Trace {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![[&["step".into()], &self.names[..]].concat()];
        for (step, values) in self.steps.iter().enumerate() {
            let values = values.iter().map(Value::to_string);
            rows.push([step.to_string()].into_iter().chain(values).collect());
        }
        let length = |cell: &String| cell.chars().count();
        let width = |column: usize| rows.iter().map(|row| length(&row[column])).max().unwrap_or(0);
        let widths: Vec<usize> = (0..=self.names.len()).map(width).collect();
        rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        for row in rows {
            for (cell, width) in row.iter().zip(&widths) {
                write!(out, "| {}{cell} ", " ".repeat(width - length(cell)))?;
            }
            writeln!(out, "|")?;
        }
        Ok(())
    }
}
