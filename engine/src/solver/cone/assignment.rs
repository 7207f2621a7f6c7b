//! The partial assignment: values, levels, reasons and the trail.

use super::clauses::ClauseRef;
use crate::solver::aig::{Lit, Var};

/// The state of a literal. Above level 0, `Outside` satisfies a clause just as `True` does,
/// so one comparison lets propagation skip both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Truth {
    False,
    Open,
    /// Unassigned, and not in the domain.
    Outside,
    True,
}

/// Why and when a variable was assigned.
#[derive(Clone, Copy, Default)]
pub struct Cause {
    pub level: u32,
    /// `None` for a decision or an assumption.
    pub reason: Option<ClauseRef>,
}

#[derive(Clone)]
pub struct Assignment {
    truths: Vec<Truth>,
    causes: Vec<Cause>,
    /// The value that each variable had last.
    phases: Vec<bool>,
    pub trail: Vec<Lit>,
    level_starts: Vec<usize>,
    /// How much of the trail has been propagated.
    pub propagated: usize,
}

impl Assignment {
    pub fn new(size: usize) -> Self {
        Self {
            truths: vec![Truth::Outside; 2 * size],
            causes: vec![Cause::default(); size],
            phases: vec![false; size],
            trail: Vec::new(),
            level_starts: Vec::new(),
            propagated: 0,
        }
    }

    /// Adds a variable.
    pub fn grow(&mut self) -> Var {
        self.truths.extend([Truth::Outside; 2]);
        self.causes.push(Cause::default());
        self.phases.push(false);
        Var::new(self.phases.len() - 1)
    }

    #[inline]
    pub fn truth(&self, lit: Lit) -> Truth {
        self.truths[lit.index()]
    }

    #[inline]
    pub fn cause(&self, var: Var) -> Cause {
        self.causes[var.index()]
    }

    /// The literal of `var` that was true last.
    pub fn saved_phase(&self, var: Var) -> Lit {
        var.is(self.phases[var.index()])
    }

    pub fn level(&self) -> u32 {
        self.level_starts.len() as u32
    }

    /// The length of the trail at level 0.
    pub fn root_size(&self) -> usize {
        self.level_starts.first().copied().unwrap_or(self.trail.len())
    }

    pub fn above_root(&self) -> &[Lit] {
        &self.trail[self.root_size()..]
    }

    pub fn open_level(&mut self) {
        self.level_starts.push(self.trail.len());
    }

    #[inline]
    pub fn assign(&mut self, lit: Lit, reason: Option<ClauseRef>) {
        self.truths[lit.index()] = Truth::True;
        self.truths[(!lit).index()] = Truth::False;
        self.causes[lit.var().index()] = Cause { level: self.level(), reason };
        self.trail.push(lit);
    }

    /// Undoes the levels above `level`, and tells `freed` of each variable.
    pub fn backtrack(&mut self, level: u32, mut freed: impl FnMut(Var)) {
        let Some(&start) = self.level_starts.get(level as usize) else { return };
        for &lit in &self.trail[start..] {
            self.truths[lit.var().lit().index()..][..2].fill(Truth::Open);
            self.phases[lit.var().index()] = !lit.is_negated();
            freed(lit.var());
        }
        self.trail.truncate(start);
        self.level_starts.truncate(level as usize);
        self.propagated = start;
    }

    /// Takes back a fact from which nothing else was derived.
    pub fn retract(&mut self, fact: Lit) {
        self.trail.retain(|&lit| lit != fact);
        self.propagated = self.trail.len();
        self.truths[fact.var().lit().index()..][..2].fill(Truth::Open);
    }

    /// Brings `var` into the domain. False if it is there already, or assigned.
    #[inline]
    pub fn admit(&mut self, var: Var) -> bool {
        self.change(var, Truth::Outside, Truth::Open)
    }

    /// Takes `var` out of the domain, unless it is assigned.
    #[inline]
    pub fn dismiss(&mut self, var: Var) {
        self.change(var, Truth::Open, Truth::Outside);
    }

    #[inline]
    fn change(&mut self, var: Var, from: Truth, to: Truth) -> bool {
        let both = &mut self.truths[var.lit().index()..][..2];
        let applies = both[0] == from;
        if applies {
            both.fill(to);
        }
        applies
    }
}
