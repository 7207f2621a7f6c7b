//! Compares data by one bit, where it is only moved and compared.
//!
//! The other bits of such a path then fall out of the cone. That is a guess: a trace that is found
//! this way leaves them zero, and counts only if it replays. A proof says nothing.

use btor2::{Op, Sort, Term, TermMap};
use runtime::{Budget, Work};

use crate::system::System;

/// Narrower words are more often control than data.
const MIN_DATA_WIDTH: u32 = 4;

/// False if the system compares no such data.
pub fn narrow_data(system: &mut System, budget: &Budget) -> Work<bool> {
    let is_computed = computed_terms(system);
    let mut has_narrowed = false;
    system.rewrite(budget, |terms, original, image| {
        let (node, [a, b, _]) = (terms[image], terms[image].args);
        let is_data = |&term: &Term| {
            !is_computed.contains(term)
                && !terms.sort(term).is_array()
                && terms.width(term) >= MIN_DATA_WIDTH
                && terms.as_constant(term).is_none()
        };
        let compares_data =
            terms[original].op == Op::Eq && terms[original].operands().iter().all(is_data);
        if !compares_data || node.op != Op::Eq {
            return image;
        }
        has_narrowed = true;
        let [a, b] = [a, b].map(|word| terms.bit(word, 0));
        terms.equal(a, b)
    })?;
    Ok(has_narrowed)
}

/// The words into which a result of arithmetic can flow.
fn computed_terms(system: &System) -> TermMap<()> {
    let (terms, states) = (&system.terms, system.states_by_var());
    let (mut flows, mut pending) = (Vec::new(), Vec::new());
    for term in system.cone().into_iter().filter(|&term| terms.sort(term) != Sort::BOOL) {
        let [a, b, c] = terms[term].args;
        let sources = match terms[term].op {
            Op::Const(_) => [None, None],
            Op::Var(_) => states.get(term).map_or([None, None], |state| [state.init, state.next]),
            Op::Not | Op::Slice { .. } | Op::Sext(_) | Op::Fill(_) | Op::Read => [Some(a), None],
            Op::And | Op::Xor | Op::Concat => [Some(a), Some(b)],
            Op::Ite => [Some(b), Some(c)],
            Op::Write => [Some(a), Some(c)],
            _ => {
                pending.push(term);
                continue;
            }
        };
        flows.extend(sources.into_iter().flatten().map(|source| (source, term)));
    }
    flows.sort_unstable();
    let mut is_computed = TermMap::default();
    while let Some(term) = pending.pop() {
        if is_computed.insert(term, ()).is_none() {
            let onward = &flows[flows.partition_point(|&(source, _)| source < term)..];
            pending.extend(onward.iter().take_while(|flow| flow.0 == term).map(|flow| flow.1));
        }
    }
    is_computed
}
