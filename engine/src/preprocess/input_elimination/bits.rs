//! Solves a relation on bits that is one long conjunction of equations, as SMV's `TRANS` gives.
//!
//! Its disjunctions are logic, not branches, and it may have tens of thousands of inputs. So only the
//! conjuncts are looked at, in a few walks through the formula.

use std::collections::BTreeMap;

use btor2::{Op, Term, TermMap, Terms, Walk};
use runtime::{Budget, Work};
use rustc_hash::{FxHashMap, FxHashSet};

use super::solve::Solution;
use crate::system::conjuncts;

/// The definitions of one round can turn other conjuncts into equations.
const MAX_ROUNDS: usize = 8;
const TERM_TICKS: usize = 10;

/// Solves `formula` for each value of `flag`. An input that only one case defines keeps its own value in
/// the other.
pub fn solve_by_cases(
    terms: &mut Terms,
    formula: Term,
    flag: Term,
    inputs: &[Term],
    budget: &Budget,
) -> Work<Solution> {
    let mut solve_case = |value| {
        let case = terms.substitute(formula, &mut TermMap::from_iter([(flag, value)]));
        solve(terms, case, inputs, budget)
    };
    let cases = [solve_case(Term::TRUE)?, solve_case(Term::FALSE)?];
    let mut definitions = BTreeMap::new();
    for &input in cases.iter().flat_map(|case| case.definitions.keys()) {
        let [then, otherwise] =
            cases.each_ref().map(|it| *it.definitions.get(&input).unwrap_or(&input));
        definitions.insert(input, terms.ite(flag, then, otherwise));
    }
    Ok(Solution { holds: terms.ite(flag, cases[0].holds, cases[1].holds), definitions })
}

/// `inputs` are in order.
pub fn solve(terms: &mut Terms, formula: Term, inputs: &[Term], budget: &Budget) -> Work<Solution> {
    let mut solution = Solution { holds: formula, definitions: BTreeMap::new() };
    for _ in 0..MAX_ROUNDS {
        let mut proposed = equations(terms, solution.holds, inputs);
        let mut images = resolve(terms, solution.holds, &mut proposed, budget)?;
        if proposed.is_empty() {
            break;
        }
        for value in solution.definitions.values_mut() {
            *value = terms.substitute(*value, &mut images);
        }
        solution.definitions.extend(proposed.keys().map(|&input| (input, images[input])));
        solution.holds = images[solution.holds];
    }
    Ok(solution)
}

/// A value for each input that a conjunct equates with something. They may depend on each other.
fn equations(terms: &mut Terms, formula: Term, inputs: &[Term]) -> FxHashMap<Term, Term> {
    let parts = conjuncts(terms, formula);
    let (all, mut proposed) = (FxHashSet::from_iter(parts.iter().copied()), FxHashMap::default());
    let mut used = FxHashSet::default();
    for part in parts {
        let denied = terms.not(part);
        // Two bits that differ. A netlist says that they are not both set, and not both clear.
        let [a, b] = match (terms[part], terms[denied]) {
            (own, _) if own.op == Op::Xor => [own.args[0], own.args[1]],
            (_, other) if other.op == Op::Xor => [other.args[0], terms.not(other.args[1])],
            (_, other) if other.op == Op::And => {
                let either = terms.or(other.args[0], other.args[1]);
                if !all.contains(&either) || used.contains(&either) {
                    continue;
                }
                used.insert(part);
                [other.args[0], other.args[1]]
            }
            _ => [part, Term::FALSE],
        };
        let ways = [(a, terms.not(b)), (b, terms.not(a)), (terms.not(a), b), (terms.not(b), a)];
        let is_open =
            |(it, _): &(Term, Term)| inputs.binary_search(it).is_ok() && !proposed.contains_key(it);
        let way = ways.into_iter().filter(is_open).max();
        proposed.extend(way);
    }
    proposed
}

/// The image of every term of `formula` under the `proposed` values. One that depends on itself is
/// withdrawn.
fn resolve(
    terms: &mut Terms,
    formula: Term,
    proposed: &mut FxHashMap<Term, Term>,
    budget: &Budget,
) -> Work<TermMap<Term>> {
    let (mut images, mut entered) = (TermMap::<Term>::default(), FxHashSet::default());
    let mut walk = Walk::to(formula);
    while let Some(term) = walk.next(terms, |term| images.contains(term)) {
        budget.spend(TERM_TICKS)?;
        let image = match proposed.get(&term) {
            None => terms.rebuild(term, |operand| images[operand]),
            Some(&value) if images.contains(value) => images[value],
            Some(&value) if entered.insert(term) => {
                walk.detour(value);
                continue;
            }
            Some(_) => {
                proposed.remove(&term);
                term
            }
        };
        images.insert(term, image);
    }
    Ok(images)
}
