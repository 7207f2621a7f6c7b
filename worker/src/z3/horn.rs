//! Reachability as three Horn clauses over one unknown predicate, the invariant.

use btor2::{Term, Terms};
use engine::protocol::{Reachability, Reply, SharedTerms, UNWANTED_TRANSFORMATIONS};
use z3::ast::{Ast, Bool, Dynamic, forall_const};
use z3::{FuncDecl, Params, Solver, StatisticsValue};

use super::{Z3, condition, decided, decode};
use crate::encode::Encoding;
use crate::session::Declined;

/// The statistic that counts the states of a counterexample.
const DEPTH_STATISTIC: &str = "SPACER cex depth";
/// The steps that Z3 may settle while it simplifies the clauses, and leave out of that count.
const SLACK: usize = 2;

pub fn reach(
    z3: &Z3,
    terms: &mut Terms,
    shared: &mut SharedTerms,
    question: Reachability,
) -> Result<Reply, Declined> {
    let (mut encoding, mut variables) = (Encoding::new(), Vec::new());
    let mut encode = |term| {
        let note = |new| variables.extend(terms.is_variable(new).then_some(new));
        encoding.encode(z3, terms, term, note)
    };
    let [now, later] = [&question.now, &question.later]
        .map(|ids| shared.terms(ids).into_iter().map(&mut encode).collect::<Vec<_>>());
    let [initial, transition, failure] = [question.initial, question.transition, question.failure]
        .map(|id| condition(&encode(shared.term(id))));
    // Z3 drops a clause that can never apply, and its solution is then of no use.
    let plain = Solver::new();
    plain.assert(&failure);
    if !decided(&plain, plain.check())? {
        return Ok(Reply::Invariant(shared.share(terms, Term::TRUE)));
    }
    let bound: Vec<Dynamic> =
        variables.iter().filter_map(|&variable| encoding.get(variable).cloned()).collect();

    let sorts: Vec<z3::Sort> = now.iter().map(Ast::get_sort).collect();
    let invariant =
        FuncDecl::new("invariant", &sorts.iter().collect::<Vec<_>>(), &z3::Sort::bool());
    let [holds_now, holds_later] =
        [&now, &later].map(|state| condition(&invariant.apply(&as_asts(state))));
    let solver = spacer();
    for (premise, conclusion) in [
        (initial, holds_now.clone()),
        (Bool::and(&[&holds_now, &transition]), holds_later),
        (Bool::and(&[&holds_now, &failure]), Bool::from_bool(false)),
    ] {
        solver.assert(forall_const(&as_asts(&bound), &[], &premise.implies(conclusion)));
    }

    if !decided(&solver, solver.check())? {
        return Ok(Reply::Counterexample(match solver.get_statistics().value(DEPTH_STATISTIC) {
            Some(StatisticsValue::UInt(depth)) => depth as usize + SLACK,
            _ => SLACK,
        }));
    }
    // Without completion, which would give the variables values too.
    let solution = solver.get_model().and_then(|model| model.eval(&holds_now, false));
    let known = now.into_iter().zip(shared.terms(&question.now)).collect();
    let solution: Term = decode::term(terms, solution.ok_or("gave no invariant")?.into(), known)?;
    Ok(Reply::Invariant(shared.share(terms, solution)))
}

fn spacer() -> Solver {
    let solver = Solver::new_for_logic("HORN").expect("Z3 knows Horn clauses");
    let mut parameters = Params::new();
    parameters.set_symbol("fp.engine", "spacer");
    for transformation in UNWANTED_TRANSFORMATIONS {
        parameters.set_bool(format!("fp.xform.{transformation}"), false);
    }
    solver.set_params(&parameters);
    solver
}

fn as_asts(expressions: &[Dynamic]) -> Vec<&dyn Ast> {
    expressions.iter().map(|expression| expression as &dyn Ast).collect()
}
