//! Z3 (de Moura and Bjørner).

mod decode;
mod horn;
mod script;
mod vocabulary;

use std::collections::{BTreeMap, HashSet};

use btor2::{ArrayValue, Terms, Value};
use engine::protocol::{Reachability, Reply, SharedTerms};
use z3::ast::{Ast, BV, Bool, Dynamic};
use z3::{DeclKind, Model, SatResult, Solver};

use crate::session::{Declined, Demands, Library};

/// An array that Z3 gives as a formula is read cell by cell, if its index is no wider than this.
const MAX_PROBED_INDEX_WIDTH: u32 = 12;

pub struct Z3 {
    solver: Solver,
    /// Until an array turns up, the solver is the far faster one that only blasts bits.
    knows_arrays: bool,
    facts: Vec<Bool>,
    model: Option<Model>,
}

impl Z3 {
    pub fn new(seed: u32) -> Self {
        for parameter in ["sat.random_seed", "smt.random_seed", "fp.spacer.random_seed"] {
            z3::set_global_param(parameter, &seed.to_string());
        }
        let solver = Solver::new_for_logic("QF_BV").expect("Z3 knows bit-vectors");
        Self { solver, knows_arrays: false, facts: Vec::new(), model: None }
    }
}

impl Library for Z3 {
    fn prepare(&mut self, demands: Demands) -> Result<(), Declined> {
        // Z3 takes a large index sort for infinite, and would answer `unsat` wrongly.
        if demands.constant_array_equality && demands.covering_writes {
            return Err("does not fully support overwriting all of a constant array".into());
        }
        if demands.arrays && !self.knows_arrays {
            (self.solver, self.knows_arrays) = (Solver::new(), true);
            self.facts.iter().for_each(|fact| self.solver.assert(fact));
        }
        Ok(())
    }

    fn assert(&mut self, fact: Dynamic) {
        self.solver.assert(condition(&fact));
        self.facts.push(condition(&fact));
    }

    fn check(&mut self, assumptions: &[Dynamic]) -> Result<bool, Declined> {
        let assumptions: Vec<Bool> = assumptions.iter().map(condition).collect();
        let is_satisfiable = decided(&self.solver, self.solver.check_assumptions(&assumptions))?;
        self.model = is_satisfiable.then(|| self.solver.get_model()).flatten();
        Ok(is_satisfiable)
    }

    fn value(&self, variable: &Dynamic) -> Result<Value, Declined> {
        let value = self.model.as_ref().and_then(|model| read_value(model, variable));
        value.ok_or_else(|| "gave a value that is no constant".into())
    }

    fn core(&self, assumptions: &[Dynamic]) -> Vec<bool> {
        let core: HashSet<Bool> = self.solver.get_unsat_core().into_iter().collect();
        assumptions.iter().map(|assumption| core.contains(&condition(assumption))).collect()
    }

    fn reach(
        &self,
        terms: &mut Terms,
        shared: &mut SharedTerms,
        question: Reachability,
    ) -> Result<Reply, Declined> {
        horn::reach(self, terms, shared, question)
    }

    fn run_script(&self, commands: &str) -> Result<String, Declined> {
        script::run(commands)
    }
}

fn condition(expression: &Dynamic) -> Bool {
    expression.as_bool().expect("a term of one bit is kept as a condition")
}

fn decided(solver: &Solver, result: SatResult) -> Result<bool, Declined> {
    match result {
        SatResult::Sat => Ok(true),
        SatResult::Unsat => Ok(false),
        SatResult::Unknown => {
            let reason = solver.get_reason_unknown().unwrap_or_default();
            // The lines after the first can hold the whole formula.
            Err(format!("gave up ({:.100})", reason.lines().next().unwrap_or_default()))
        }
    }
}

/// It recurses as deep as sorts nest.
fn read_value(model: &Model, expression: &Dynamic) -> Option<Value> {
    let mut value = model.eval(expression, true)?;
    let mut cells = BTreeMap::new();
    let mut list = |index: &Dynamic, cell: &Dynamic| {
        cells.entry(decode::constant(index)?).or_insert(read_value(model, cell)?);
        Some(())
    };
    let default = loop {
        let Ok(function) = value.safe_decl() else {
            // A formula, such as `lambda x. x`, which Z3 gives for a small array.
            let array = value.as_array()?;
            let cell = |index: &Dynamic| array.select(index);
            let indices = every_index(&value)?;
            indices.iter().try_for_each(|index| list(index, &cell(index)))?;
            break cell(&indices[0]);
        };
        match (function.kind(), &value.children()[..]) {
            (DeclKind::Store, [below, index, cell]) => {
                list(index, cell)?;
                value = below.clone();
            }
            (DeclKind::ConstArray, [default]) => break default.clone(),
            (DeclKind::AsArray, []) => {
                let table = model.get_func_interp(&value.as_array()?.as_array_func_decl()?)?;
                for entry in table.get_entries() {
                    list(entry.get_args().first()?, &entry.get_value())?;
                }
                break table.get_else()?;
            }
            _ => return decode::constant(&value).map(Value::from),
        }
    };
    Some(ArrayValue { default: read_value(model, &default)?, cells }.into())
}

fn every_index(array: &Dynamic) -> Option<Vec<Dynamic>> {
    let width = index_width(array).filter(|&width| width <= MAX_PROBED_INDEX_WIDTH)?;
    Some((0..1 << width).map(|index| BV::from_u64(index, width).into()).collect())
}

fn index_width(array: &Dynamic) -> Option<u32> {
    let index = Dynamic::fresh_const("index", &array.get_sort().array_domain()?);
    Some(index.as_bv()?.get_size())
}
