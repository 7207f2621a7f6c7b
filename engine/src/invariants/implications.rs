//! Finds all invariants of the form "not both of these two latch literals".
//!
//! Walks rule out most pairs. Of the rest, those that fail an induction step are dropped until none
//! does (Flanagan and Leino's Houdini). IC3 finds such lemmas too, but a frame at a time, which
//! takes long where a counter keeps them true for the wrong reason.
//!
//! The loop is not that of `houdini.rs`, which asks again from the start after each change. With up
//! to 100,000 candidates, a round keeps one cone solver and drops all that fail in it.

use std::sync::Arc;

use fastrand::Rng;
use runtime::{Budget, Work};

use crate::context::Context;
use crate::engines::simulation::Walk;
use crate::solver::aig::{Lanes, Lit, Var, lanes_of};
use crate::solver::cone::{Cnf, ConeSolver};
use crate::system::Netlist;

/// The pairs are quadratic in this.
const MAX_LATCHES: usize = 1500;
/// More candidates than this are too many to prove, or to use.
const MAX_CANDIDATES: usize = 100_000;
/// The states of a first walk that all pairs are tried on, and the steps between two of them.
const SAMPLES: usize = 64;
const STRIDE: usize = 4;
/// The steps and the ticks of a second walk, for the pairs that are left.
const LONG_WALK: usize = 2000;
const WALKING_ALLOWANCE: u64 = 5_000_000;
/// The length that the inputs are tuned for on the walks from a failed induction step.
const SHORT_WALK: usize = 8;
const CONFLICTS_PER_QUERY: usize = 1000;

/// Cubes of one or two literals of the circuit that no known state is in.
struct Candidates {
    /// Each first literal with its partners. One that is its own partner never holds.
    rows: Vec<(Lit, Vec<Lit>)>,
}

pub fn implications(netlist: &Netlist, context: &Context) -> Work<()> {
    let budget = &context.budget;
    if netlist.latches.len() > MAX_LATCHES {
        return Ok(());
    }
    let mut random = Rng::with_seed(context.options().seed);
    let mut candidates = Candidates::unseen(netlist, &mut random, budget)?;
    if candidates.count() > MAX_CANDIDATES {
        return Ok(());
    }
    let cnf = Arc::new(netlist.cnf(true, budget)?);
    while candidates.drop_failing(netlist, &cnf, &mut random, budget)? {}
    let cubes = candidates.essential(netlist);
    netlist.lemmas.publish(cubes);
    Ok(())
}

impl Candidates {
    /// The cubes that hold neither an initial state nor one that a walk visits.
    fn unseen(netlist: &Netlist, random: &mut Rng, budget: &Budget) -> Work<Self> {
        let literals: Vec<(Lit, bool)> = (netlist.latches.iter())
            .flat_map(|l| [true, false].map(|value| (l.var.is(value), l.init == Some(!value))))
            .collect();
        let mut samples = vec![Vec::with_capacity(SAMPLES); literals.len()];
        let mut walk = Walk::new(netlist, random.u64(..), STRIDE * SAMPLES, budget);
        for _ in 0..SAMPLES {
            walk.wander(STRIDE, |_| {})?;
            for (samples, &(lit, _)) in samples.iter_mut().zip(&literals) {
                samples.push(lanes_of(&walk.lanes, lit));
            }
        }
        let mut rows = Vec::new();
        for (first, &(a, a_excludes_reset)) in literals.iter().enumerate() {
            budget.spend(literals.len() - first)?;
            let is_unseen = |&second: &usize| {
                let (b, b_excludes_reset) = literals[second];
                let mut both = samples[first].iter().zip(&samples[second]).rev();
                b != !a && (a_excludes_reset || b_excludes_reset) && both.all(|(a, b)| a & b == 0)
            };
            let partners = (first..literals.len()).filter(is_unseen);
            rows.push((a, partners.map(|second| literals[second].0).collect()));
        }
        let mut candidates = Self { rows };
        let mut walk = Walk::new(netlist, random.u64(..), LONG_WALK, budget);
        let allowance = budget.allow(WALKING_ALLOWANCE);
        for _ in 0..LONG_WALK {
            if !allowance.is_spent() {
                walk.wander(1, |lanes| candidates.drop_seen(lanes))?;
                budget.spend(candidates.count() / 8)?;
            }
        }
        Ok(candidates)
    }

    fn count(&self) -> usize {
        self.rows.iter().map(|(_, partners)| partners.len()).sum()
    }

    fn drop_seen(&mut self, lanes: &[Lanes]) {
        for (first, partners) in &mut self.rows {
            let first = lanes_of(lanes, *first);
            if first != 0 {
                partners.retain(|&second| first & lanes_of(lanes, second) == 0);
            }
        }
    }

    /// One round of induction. False if every candidate passes.
    fn drop_failing(
        &mut self,
        netlist: &Netlist,
        cnf: &Arc<Cnf>,
        random: &mut Rng,
        budget: &Budget,
    ) -> Work<bool> {
        let before = self.count();
        budget.spend(cnf.size() + 4 * before)?;
        let mut solver = ConeSolver::new(Arc::clone(cnf));
        netlist.constraints.iter().for_each(|&lit| solver.add_clause([cnf.image(lit)]));
        for (first, partners) in &self.rows {
            for second in partners {
                let clause = [first, second].map(|&lit| !cnf.image(lit));
                solver.add_clause(clause[usize::from(first == second)..].iter().copied());
            }
        }
        let mut nexts = vec![Lit::FALSE; netlist.circuit.size()];
        netlist.latches.iter().for_each(|latch| nexts[latch.var.index()] = cnf.image(latch.next));
        let mut walk = Walk::new(netlist, random.u64(..), SHORT_WALK, budget);
        for row in 0..self.rows.len() {
            while let (first, partners @ [_, ..]) = (self.rows[row].0, &self.rows[row].1[..]) {
                let mut any: Vec<Lit> = partners.iter().map(|lit| lit.through(&nexts)).collect();
                any.sort_unstable();
                any.dedup();
                solver.narrow();
                let entered = [first.through(&nexts)];
                match solver.solve_within(CONFLICTS_PER_QUERY, &entered, Some(&any), budget)? {
                    Some(false) => break,
                    None => self.rows[row].1.clear(),
                    Some(true) => {
                        let count = partners.len();
                        walk.jump(|leaf| solver.value(cnf.image(leaf.lit())));
                        self.drop_seen(&walk.lanes);
                        walk.wander(STRIDE, |lanes| self.drop_seen(lanes))?;
                        budget.spend(self.count() / 2)?;
                        if self.rows[row].1.len() == count {
                            self.rows[row].1.clear();
                        }
                    }
                }
            }
        }
        Ok(self.count() < before)
    }

    /// The cubes, over latch positions, without those that two others imply.
    fn essential(&self, netlist: &Netlist) -> Vec<Vec<Lit>> {
        let mut atoms = vec![Lit::FALSE; netlist.circuit.size()];
        for (position, latch) in netlist.latches.iter().enumerate() {
            atoms[latch.var.index()] = Var::new(1 + position).lit();
        }
        let pairs = self.rows.iter().flat_map(|(first, partners)| {
            let atoms = &atoms;
            partners.iter().map(move |second| [first, second].map(|lit| lit.through(atoms)))
        });
        let mut excluded = vec![std::collections::BTreeSet::new(); 2 * (netlist.latches.len() + 1)];
        for [a, b] in pairs.clone() {
            excluded[a.index()].insert(b);
            excluded[b.index()].insert(a);
        }
        let never: Vec<Lit> = pairs.clone().filter(|[a, b]| a == b).map(|[a, _]| a).collect();
        let mut cubes: Vec<Vec<Lit>> = never.iter().map(|&lit| vec![lit]).collect();
        for [a, b] in pairs.filter(|pair| !pair.iter().any(|lit| never.contains(lit))) {
            let mut between = excluded[a.index()].iter();
            if between.any(|&c| c != b && !c != a && excluded[b.index()].contains(&!c)) {
                excluded[a.index()].remove(&b);
                excluded[b.index()].remove(&a);
            } else {
                cubes.push(vec![a, b]);
            }
        }
        cubes
    }
}
