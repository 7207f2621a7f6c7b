//! Takes a disjunction of path conditions apart into the branches that it came from.
//!
//! A conjunct that some paths have and all others deny splits them in two, again and again. Each fork
//! of that tree has only the short conditions of its own branches to compare.

use std::cmp::Reverse;

use btor2::{Sort, Term, Terms};
use runtime::{Budget, Work};
use rustc_hash::FxHashMap;

use crate::solver::skeleton::Skeleton;
use crate::system::conjuncts;

/// How many paths have each conjunct.
type Counts = FxHashMap<Term, usize>;

/// A node of the tree.
struct Node {
    /// The conjuncts that all its paths have, and that no node above it tests.
    common: Vec<Term>,
    below: Below,
}

enum Below {
    /// The position of a path.
    Path(usize),
    /// The first of two later nodes.
    Fork(usize),
}

/// Whether one of the `paths` holds, and for each whether it is to be taken. Exactly one is, and it
/// holds if any does. Where several may hold, new inputs choose.
pub fn join(
    terms: &mut Terms,
    paths: &[Term],
    skeleton: &mut Skeleton,
    budget: &Budget,
) -> Work<(Term, Vec<Term>)> {
    if paths.is_empty() {
        return Ok((Term::FALSE, Vec::new()));
    }
    let mut nodes = tree(terms, paths, budget)?;
    let (mut conditions, mut selectors) =
        (vec![Term::TRUE; nodes.len()], vec![Term::TRUE; nodes.len()]);
    for id in (0..nodes.len()).rev() {
        if let Below::Fork(first) = nodes[id].below {
            let [left, right] =
                [first, first + 1].map(|it| (&nodes[it].common[..], conditions[it]));
            selectors[id] = selector(terms, left, right, skeleton)?;
            let some = terms.or(left.1, right.1);
            let none = terms.not(some);
            if !skeleton.is_impossible(terms, none)? {
                nodes[id].common.push(some);
            }
        }
        conditions[id] = terms.all(nodes[id].common.iter().copied());
    }

    let (mut is_reached, mut taken) =
        (vec![Term::TRUE; nodes.len()], vec![Term::FALSE; paths.len()]);
    for (id, node) in nodes.iter().enumerate() {
        match node.below {
            Below::Path(position) => taken[position] = is_reached[id],
            Below::Fork(first) => {
                is_reached[first] = terms.and(is_reached[id], selectors[id]);
                is_reached[first + 1] = terms.ite(selectors[id], Term::FALSE, is_reached[id]);
            }
        }
    }
    Ok((conditions[0], taken))
}

/// The nodes, the root first.
fn tree(terms: &mut Terms, paths: &[Term], budget: &Budget) -> Work<Vec<Node>> {
    let mut lists = Vec::from_iter(paths.iter().map(|&path| conjuncts(terms, path)));
    lists.iter_mut().for_each(|list| list.sort());
    let mut all = Counts::default();
    lists.iter().flatten().for_each(|&it| *all.entry(it).or_default() += 1);
    budget.spend(5 * lists.iter().map(Vec::len).sum::<usize>())?;

    let mut pending = std::collections::VecDeque::from([(Vec::from_iter(0..paths.len()), all)]);
    let mut nodes = Vec::new();
    while let Some((members, mut counts)) = pending.pop_front() {
        budget.spend(10 + counts.len() + members.len())?;
        let is_common = |_: &Term, count: &mut usize| *count == members.len();
        let mut common = Vec::from_iter(counts.extract_if(is_common).map(|(it, _)| it));
        common.sort();
        counts.retain(|_, count| *count > 0);
        let Some(split) = split(
            terms,
            &counts,
            Vec::from_iter(members.iter().map(|&it| &lists[it][..])),
            budget,
        )?
        else {
            // Paths with the same conjuncts may still set different values.
            let below = match members[..] {
                [only] => Below::Path(only),
                _ => Below::Fork(nodes.len() + pending.len() + 1),
            };
            let halves = members.chunks(members.len().div_ceil(2)).filter(|_| members.len() > 1);
            pending.extend(halves.map(|half| (half.to_vec(), Counts::default())));
            nodes.push(Node { common, below });
            continue;
        };
        let (with, without): (Vec<_>, Vec<_>) =
            members.iter().partition(|&&it| lists[it].binary_search(&split).is_ok());
        let (more, fewer) =
            if with.len() < without.len() { (without, with) } else { (with, without) };
        let mut moved = Counts::default();
        for conjunct in fewer.iter().flat_map(|&it: &usize| &lists[it]) {
            if let Some(count) = counts.get_mut(conjunct) {
                *count -= 1;
                *moved.entry(*conjunct).or_default() += 1;
            }
        }
        nodes.push(Node { common, below: Below::Fork(nodes.len() + pending.len() + 1) });
        pending.extend([(more, counts), (fewer, moved)]);
    }
    Ok(nodes)
}

/// The commonest conjunct that all `paths` either have or deny, or else the commonest of all.
fn split(
    terms: &mut Terms,
    counts: &Counts,
    paths: Vec<&[Term]>,
    budget: &Budget,
) -> Work<Option<Term>> {
    let mut decides = |conjunct: Term| {
        let denial = terms.not(conjunct);
        let denial = conjuncts(terms, denial);
        let has = |path: &[Term], it: &Term| path.binary_search(it).is_ok();
        paths.iter().all(|path| has(path, &conjunct) || denial.iter().all(|it| has(path, it)))
    };
    let ranked = counts.iter().map(|(&conjunct, &count)| (Reverse(count), conjunct));
    let commonest = ranked.clone().min().map(|(_, conjunct)| conjunct);
    if commonest.is_none_or(&mut decides) {
        return Ok(commonest);
    }
    budget.spend(20 * counts.len())?;
    let mut ranked = Vec::from_iter(ranked);
    ranked.sort();
    Ok(ranked.into_iter().map(|(_, conjunct)| conjunct).find(|&it| decides(it)).or(commonest))
}

/// Whether to take the `left` branch. Each comes as its conjuncts and their conjunction. It says no
/// more than it must, as what is taken does not matter where neither holds.
fn selector(
    terms: &mut Terms,
    left: (&[Term], Term),
    right: (&[Term], Term),
    skeleton: &mut Skeleton,
) -> Work<Term> {
    for (own, other, is_left) in [(left.0, right.1, true), (right.0, left.1, false)] {
        for &conjunct in own {
            if skeleton.are_disjoint(terms, conjunct, other)? {
                return Ok(terms.equal(conjunct, is_left.into()));
            }
        }
    }
    if skeleton.are_disjoint(terms, left.1, right.1)? {
        return Ok(left.1);
    }
    let choice = terms.variable(Sort::BOOL);
    let wins = terms.implies(right.1, choice);
    Ok(terms.and(left.1, wins))
}
