//! Finds the cut parts that rule out a spurious trace.
//!
//! One unrolling has a switch on each. With the trace's inputs fixed and the switches assumed, the
//! core of a refutation names the parts (Eén, Mishchenko and Amla). Other traces of that length are
//! refuted too before IC3 starts again.

use btor2::{Op, Sort, Term, Trace, Value};
use runtime::{Budget, Stop, Work};
use rustc_hash::FxHashSet;

use super::abstraction::{Switch, switchable};
use super::precision::{Level, Precision};
use crate::context::Context;
use crate::solver::Workload;
use crate::system::{Start, Unrolling};

/// The ticks for which single states are tried out of a core. Costlier parts always are.
const SHRINKING_ALLOWANCE: u64 = 5_000_000;
/// Diagrams find the next trace sooner than a solver refutes all that are longer than this.
const MAX_EXHAUSTED_STEPS: usize = 40;

pub enum Refinement {
    /// The real system has this trace.
    Real(Trace),
    /// Parts were put back, and the trace is gone.
    Restored,
    /// An array is tracked more closely. The refiner does not know of that, and is of no more use.
    Tracked,
}

pub struct Refiner {
    unrolling: Unrolling,
    switches: Vec<Switch>,
    /// The switches of the parts that are still cut, cheapest first.
    suspects: Vec<Suspect>,
    budget: Budget,
}

/// A switch as an assumption.
#[derive(Clone, Copy)]
struct Suspect {
    cost: Cost,
    part: Term,
    assumption: Term,
}

/// What putting a part back costs, cheapest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    State { width: u32 },
    Operator,
    Read { delay: usize },
    Array,
}

impl Refiner {
    pub fn new(precision: &Precision, context: &Context) -> Work<Self> {
        let (system, switches) = switchable(precision, &context.budget)?;
        let unrolling = Unrolling::new(system, Start::Reset, Workload::ManyEasy, context);
        Ok(Self { unrolling, switches, suspects: Vec::new(), budget: context.budget.clone() })
    }

    /// `trace` must be one of the abstraction.
    pub fn refine(&mut self, mut trace: Trace, precision: &mut Precision) -> Work<Refinement> {
        let last = trace.steps.len() - 1;
        let mut goal = vec![self.unrolling.bad(last)?];
        for step in 0..=last {
            goal.push(self.unrolling.allowed(step)?);
        }
        self.list_suspects(last, precision)?;
        let is_too_long = precision.level == Level::Diagrams && last > MAX_EXHAUSTED_STEPS;
        loop {
            let premises = [goal.clone(), self.inputs(&trace, precision)?].concat();
            let Some(culprits) = self.culprits(&premises)? else {
                return self.unrolling.trace(last).map(Refinement::Real);
            };
            if culprits.is_empty() {
                return Err(Stop::Declined("no cut part rules out a spurious trace".into()));
            }
            let read = culprits.iter().find_map(|culprit| match culprit.cost {
                Cost::Read { delay } => Some((culprit.part, delay)),
                _ => None,
            });
            // An exact read needs its whole array switched on, but a tracked cell does not.
            for culprit in culprits.iter().filter(|c| read.is_none() || c.cost <= Cost::Operator) {
                precision.cut.remove(&culprit.part);
                self.unrolling.assert(culprit.assumption)?;
            }
            if let Some((read, delay)) = read {
                precision.track(read, delay);
                return Ok(Refinement::Tracked);
            } else if culprits.iter().any(|culprit| culprit.cost == Cost::Array) {
                return Ok(Refinement::Tracked);
            }
            self.list_suspects(last, precision)?;
            if is_too_long || self.core(&goal, &[])?.is_some() {
                return Ok(Refinement::Restored);
            }
            trace = self.unrolling.trace(last)?;
        }
    }

    /// The conditions that fix the real system's free bit-vectors to their values in `trace`.
    fn inputs(&mut self, trace: &Trace, precision: &Precision) -> Work<Vec<Term>> {
        let (states, mut fixed) = (precision.system.states_by_var(), Vec::new());
        for (step, values) in trace.steps.iter().enumerate() {
            for (&variable, value) in values {
                let definition =
                    states.get(variable).map(|s| if step == 0 { s.init } else { s.next });
                if let (Value::Bits(value), None) = (value, definition.flatten())
                    && variable.index() < precision.system.terms.count()
                {
                    let copy = self.unrolling.at(variable, step)?;
                    let value = self.unrolling.terms().constant(value.clone());
                    fixed.push(self.unrolling.terms().equal(copy, value));
                }
            }
        }
        Ok(fixed)
    }

    /// A few cheap parts that refute the premises, cheapest first, unless even all of them do not.
    fn culprits(&mut self, premises: &[Term]) -> Work<Option<Vec<Suspect>>> {
        let suspects = self.suspects.clone();
        let up_to = |cost| suspects.partition_point(|suspect| suspect.cost <= cost);
        let mut ends =
            [Cost::State { width: u32::MAX }, Cost::Operator, Cost::Array].map(up_to).to_vec();
        ends.dedup();
        for end in ends {
            if let Some(core) = self.core(premises, &suspects[..end])? {
                return self.shrink(premises, core).map(Some);
            }
        }
        Ok(None)
    }

    fn list_suspects(&mut self, last: usize, precision: &Precision) -> Work<()> {
        let suspects = &mut self.suspects;
        suspects.clear();
        for &Switch { part, var } in &self.switches {
            let node = precision.system.terms[part];
            let mut suspect = |cost, step| {
                suspects.push(Suspect { cost, part, assumption: self.unrolling.at(var, step)? });
                Work::Ok(())
            };
            match (node.op, node.sort) {
                (Op::Read, _) => (0..=last)
                    .filter(|&delay| !precision.is_tracked(part, delay))
                    .try_for_each(|delay| suspect(Cost::Read { delay }, last - delay))?,
                _ if !precision.cut.contains(&part) => {}
                (_, Sort::Array(_)) => suspect(Cost::Array, 0)?,
                (Op::Var(_), Sort::Bits(width)) => suspect(Cost::State { width }, 0)?,
                _ => suspect(Cost::Operator, 0)?,
            }
        }
        suspects.sort_by_key(|suspect| suspect.cost);
        Ok(())
    }

    fn shrink(&mut self, premises: &[Term], mut core: Vec<Suspect>) -> Work<Vec<Suspect>> {
        let budget = self.budget.clone();
        let allowance = budget.allow(SHRINKING_ALLOWANCE);
        for tried in core.clone().into_iter().rev() {
            if allowance.is_spent() && tried.cost < Cost::Operator {
                break;
            }
            let mut rest = core.clone();
            rest.retain(|suspect| suspect.assumption != tried.assumption);
            if rest.len() < core.len()
                && let Some(smaller) = self.core(premises, &rest)?
            {
                core = smaller;
            }
        }
        Ok(core)
    }

    /// Those of the suspects that refute the premises while the others are off, if they do.
    fn core(&mut self, premises: &[Term], suspects: &[Suspect]) -> Work<Option<Vec<Suspect>>> {
        let mut assumptions = premises.to_vec();
        assumptions.extend(suspects.iter().map(|suspect| suspect.assumption));
        // A free state covers the exact one. Two free operators agree, unless one is exact.
        let on: FxHashSet<Term> = assumptions.iter().copied().collect();
        for other in self.suspects.iter().filter(|other| other.cost >= Cost::Operator) {
            if !on.contains(&other.assumption) {
                assumptions.push(self.unrolling.terms().not(other.assumption));
            }
        }
        if self.unrolling.check(&assumptions)? {
            return Ok(None);
        }
        let core: FxHashSet<Term> = self.unrolling.core(&assumptions)?.into_iter().collect();
        Ok(Some(suspects.iter().copied().filter(|s| core.contains(&s.assumption)).collect()))
    }
}
