//! Bounded variable elimination that keeps the clauses a DAG of definitions.
//!
//! A gate is substituted into the definition of each of its users, by resolution, when that leaves
//! no more clauses than before. Each user still owns a full definition, so cones stay meaningful.

use runtime::{Budget, Work};
use smallvec::SmallVec;

use crate::solver::aig::{Clause, Lit, Var};

/// Gates with more users than this almost never pay, and are slow to try.
const MAX_USERS: usize = 6;
/// Longer clauses propagate too late to be worth a variable.
const MAX_CLAUSE_LENGTH: usize = 20;
/// Subsumption within one definition is quadratic in this.
const MAX_DEFINITION_CLAUSES: usize = 64;

type Users = SmallVec<[Var; 4]>;

/// Empties the definitions of the gates that are merged away or left unused.
pub fn eliminate(definitions: &mut [Vec<Clause>], kept: &[Lit], budget: &Budget) -> Work<()> {
    let mut is_kept = vec![false; definitions.len()];
    for lit in kept {
        is_kept[lit.var().index()] = true;
    }
    let mut users = vec![Users::new(); definitions.len()];
    for (index, definition) in definitions.iter_mut().enumerate() {
        definition.iter_mut().for_each(|clause| clause.sort_unstable());
        register(&mut users, Var::new(index), definition);
    }
    // Users first: a gate's list of users is then final when its turn comes.
    for var in (0..definitions.len()).rev().map(Var::new) {
        let mut own_users = std::mem::take(&mut users[var.index()]);
        if is_kept[var.index()] || definitions[var.index()].is_empty() {
            continue;
        }
        own_users.sort_unstable();
        own_users.dedup();
        own_users
            .retain(|user| definitions[user.index()].iter().any(|clause| mentions(clause, var)));
        budget.spend(100 * own_users.len())?;
        let Some(merged) = merge_into_users(definitions, var, &own_users) else { continue };
        let definition = std::mem::take(&mut definitions[var.index()]);
        for (&user, clauses) in own_users.iter().zip(merged) {
            definitions[user.index()] = clauses;
            register(&mut users, user, &definition);
        }
    }
    Ok(())
}

fn register(users: &mut [Users], user: Var, clauses: &[Clause]) {
    for lit in clauses.iter().flatten().filter(|lit| lit.var() != user) {
        let users = &mut users[lit.var().index()];
        if users.last() != Some(&user) {
            users.push(user);
        }
    }
}

fn mentions(clause: &Clause, var: Var) -> bool {
    clause.iter().any(|lit| lit.var() == var)
}

/// The new definition of each user, if together they are no larger than what they replace.
fn merge_into_users(
    definitions: &[Vec<Clause>],
    var: Var,
    users: &[Var],
) -> Option<Vec<Vec<Clause>>> {
    if users.len() > MAX_USERS {
        return None;
    }
    let inner = &definitions[var.index()];
    let mut allowance =
        inner.len() + users.iter().map(|user| definitions[user.index()].len()).sum::<usize>();
    let merge = |user: &Var| {
        let merged = substitute(&definitions[user.index()], var, inner)?;
        allowance = allowance.checked_sub(merged.len())?;
        Some(merged)
    };
    users.iter().map(merge).collect()
}

fn substitute(outer: &[Clause], var: Var, inner: &[Clause]) -> Option<Vec<Clause>> {
    let mut merged: Vec<Clause> =
        outer.iter().filter(|clause| !mentions(clause, var)).cloned().collect();
    for clause in outer {
        let Some(&pivot) = clause.iter().find(|lit| lit.var() == var) else { continue };
        for other in inner.iter().filter(|other| other.contains(&!pivot)) {
            let Some(resolvent) = resolve(clause, other, var) else { continue };
            if resolvent.len() > MAX_CLAUSE_LENGTH || merged.len() >= MAX_DEFINITION_CLAUSES {
                return None;
            }
            if !merged.iter().any(|known| subsumes(known, &resolvent)) {
                merged.retain(|known| !subsumes(&resolvent, known));
                merged.push(resolvent);
            }
        }
    }
    Some(merged)
}

/// The sorted resolvent, unless it is a tautology.
fn resolve(a: &Clause, b: &Clause, pivot: Var) -> Option<Clause> {
    let mut resolvent: Clause =
        a.iter().chain(b).copied().filter(|lit| lit.var() != pivot).collect();
    resolvent.sort_unstable();
    resolvent.dedup();
    resolvent.windows(2).all(|pair| pair[0] != !pair[1]).then_some(resolvent)
}

fn subsumes(small: &Clause, large: &Clause) -> bool {
    let mut rest = large.iter();
    small.len() <= large.len() && small.iter().all(|lit| rest.any(|other| other == lit))
}
