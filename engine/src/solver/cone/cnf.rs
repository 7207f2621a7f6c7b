//! A circuit as clauses that keep its shape: each variable owns the clauses that define it.

use runtime::{Budget, Work};

use super::eliminate::eliminate;
use crate::solver::aig::{Circuit, Clause, Gate, Lit, Var};

/// Lists of varying length in one allocation.
#[derive(Debug)]
struct Rows<T> {
    items: Vec<T>,
    ends: Vec<u32>,
}

impl<T> Rows<T> {
    fn new() -> Self {
        Self { items: Vec::new(), ends: vec![0] }
    }

    fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.ends.push(self.items.len() as u32);
    }

    fn row(&self, index: usize) -> &[T] {
        &self.items[self.ends[index] as usize..self.ends[index + 1] as usize]
    }
}

/// Definitions of variables as total functions of their fan-in. Variable 0 is false.
#[derive(Debug)]
pub struct Cnf {
    fanin: Rows<Var>,
    /// For each literal, the clauses that must hold when it is true, each ended by `Lit::FALSE`.
    demands: Rows<Lit>,
    /// The variable here of each variable of the circuit that was kept.
    images: Vec<Lit>,
}

impl Cnf {
    /// The cone of `kept`, whose variables survive and are numbered from 1 in this order.
    /// With `shrink`, other gates are merged into their users where that saves clauses.
    pub fn new(circuit: &Circuit, kept: &[Lit], shrink: bool, budget: &Budget) -> Work<Self> {
        let mut is_live = circuit.cone(kept.iter().copied(), |_| None);
        let mut definitions: Vec<Vec<Clause>> = vec![Vec::new(); circuit.size()];
        for (var, gate) in circuit.gates().filter(|(var, _)| is_live[var.index()]) {
            budget.spend(20)?;
            definitions[var.index()] = gate.clauses(var.lit()).into_vec();
        }
        if shrink {
            eliminate(&mut definitions, kept, budget)?;
            for (var, gate) in circuit.gates() {
                is_live[var.index()] &= gate == Gate::Leaf || !definitions[var.index()].is_empty();
            }
        }

        let mut images = vec![Lit::FALSE; circuit.size()];
        let mut order = vec![Var::new(0)];
        let live = circuit.gates().map(|(var, _)| var).filter(|var| is_live[var.index()]);
        for var in kept.iter().map(|lit| lit.var()).chain(live) {
            if var.index() != 0 && images[var.index()] == Lit::FALSE {
                images[var.index()] = Var::new(order.len()).lit();
                order.push(var);
            }
        }

        let mut cnf = Self { fanin: Rows::new(), demands: Rows::new(), images };
        for var in order {
            budget.spend(20)?;
            cnf.push_definition(var, &definitions[var.index()]);
        }
        Ok(cnf)
    }

    /// The number of variables.
    pub fn size(&self) -> usize {
        self.fanin.ends.len() - 1
    }

    /// The literal here of a kept literal of the circuit. A leaf outside the cone gives a constant.
    pub fn image(&self, lit: Lit) -> Lit {
        lit.through(&self.images)
    }

    pub fn fanin(&self, var: Var) -> &[Var] {
        self.fanin.row(var.index())
    }

    /// The clauses over its fan-in that hold exactly when `lit` does.
    pub fn demands(&self, lit: Lit) -> impl Iterator<Item = &[Lit]> {
        let clauses = self.demands.row(lit.index()).split_inclusive(|&lit| lit == Lit::FALSE);
        clauses.map(|clause| &clause[..clause.len() - 1])
    }

    fn push_definition(&mut self, var: Var, clauses: &[Clause]) {
        let others = |lit: &&Lit| lit.var() != var;
        let image = |lit: &Lit| lit.through(&self.images);
        let mut fanin: Vec<Var> =
            clauses.iter().flatten().filter(others).map(|lit| image(lit).var()).collect();
        fanin.sort_unstable();
        fanin.dedup();
        self.fanin.push(fanin);
        for lit in [var.lit(), !var.lit()] {
            let demands = clauses.iter().filter(|clause| clause.contains(&!lit));
            self.demands
                .push(demands.flat_map(|clause| {
                    clause.iter().filter(others).map(image).chain([Lit::FALSE])
                }));
        }
    }
}
