//! What a property still asks for after a tick.

use std::collections::BTreeSet;

use super::Halt;
use super::sequences::{Letter, Sequences};
use crate::circuit::with_stack;
use crate::tree::{Formula, Property, PropertyId, SequenceId};

/// How many clauses may be formed for one property.
const MAX_WORK: usize = 2_000_000;

/// A property, or its negation, that has to hold from the next tick on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Obligation {
    pub property: PropertyId,
    pub is_negated: bool,
    /// What is left of its sequence, once that has begun.
    pub thread: Option<SequenceId>,
}

/// One of them has to hold, so the empty clause is a failure.
pub type Clause = BTreeSet<Obligation>;
/// All of them have to hold.
pub type Clauses = BTreeSet<Clause>;

pub struct Progression<'f> {
    properties: &'f [Property],
    sequences: Sequences,
    work: usize,
}

impl<'f> Progression<'f> {
    pub fn new(formula: &'f Formula) -> Self {
        let sequences = Sequences::new(&formula.sequences);
        Self { properties: &formula.properties, sequences, work: 0 }
    }

    /// Whether it fails if no more ticks come.
    pub fn is_strong(&self, it: &Obligation) -> bool {
        it.is_negated
            != matches!(
                self.properties[it.property],
                Property::Match { is_strong: true, .. } | Property::Until { is_strong: true, .. }
            )
    }

    pub fn is_bounded(&self, it: &Obligation) -> bool {
        it.thread.is_some_and(|thread| self.sequences.is_bounded(thread))
    }

    pub fn of_clause(&mut self, clause: &Clause, letter: Letter) -> Result<Clauses, Halt> {
        clause.iter().try_fold(constant(false), |others, &obligation| {
            self.or(others, false, |it| it.progress(obligation, letter))
        })
    }

    fn progress(&mut self, obligation: Obligation, letter: Letter) -> Result<Clauses, Halt> {
        let is_negated = obligation.is_negated;
        let begin = |it: &mut Self, property, is_negated| {
            with_stack(|| it.progress(Obligation { property, is_negated, thread: None }, letter))
        };
        let later = |obligation| Clauses::from([Clause::from([obligation])]);
        match self.properties[obligation.property] {
            Property::Not(operand) => begin(self, operand, !is_negated),
            Property::And(left, right) => {
                let left = begin(self, left, is_negated)?;
                self.or(left, !is_negated, |it| begin(it, right, is_negated))
            }
            Property::Until { held, goal, .. } => {
                let goal = begin(self, goal, is_negated)?;
                self.or(goal, is_negated, |it| {
                    it.or(later(obligation), !is_negated, |it| begin(it, held, is_negated))
                })
            }
            Property::Match { sequence, then, .. } => {
                let mut any = constant(is_negated);
                let threads =
                    self.sequences.derive(obligation.thread.unwrap_or(sequence), letter)?;
                if threads.iter().any(|&it| self.sequences.is_nullable(it)) {
                    any =
                        then.map_or(Ok(constant(!is_negated)), |it| begin(self, it, is_negated))?;
                }
                for thread in threads {
                    if self.sequences.can_go_on(thread)? {
                        let rest = Obligation { thread: Some(thread), ..obligation };
                        any = self.or(any, is_negated, |_| Ok(later(rest)))?;
                    }
                }
                Ok(any)
            }
        }
    }

    /// The disjunction, or as its dual the conjunction. If `left` decides it, the atoms of `right`
    /// need not be told apart.
    fn or(
        &mut self,
        mut left: Clauses,
        is_dual: bool,
        right: impl FnOnce(&mut Self) -> Result<Clauses, Halt>,
    ) -> Result<Clauses, Halt> {
        let decided = constant(!is_dual);
        if left == decided {
            return Ok(left);
        }
        let right = right(self)?;
        self.work += 1 + if is_dual { right.len() } else { left.len() * right.len() };
        if self.work > MAX_WORK {
            return Err(Halt::TooLarge);
        }
        Ok(if right == decided {
            right
        } else if is_dual {
            left.extend(right);
            left
        } else {
            left.iter().flat_map(|a| right.iter().map(move |b| a | b)).collect()
        })
    }
}

fn constant(value: bool) -> Clauses {
    Clauses::from_iter((!value).then(Clause::new))
}
