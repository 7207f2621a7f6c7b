//! Tells which inputs each disjunction of a relation assigns to, and which it only tests.
//!
//! An equation alone does not say. A disjunction assigns to an input if every side has an equation
//! for it, or if nothing else reads the input and no side reads it without one.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use btor2::{Op, Sort, Term, TermMap, Terms};
use runtime::{Budget, Work};

use crate::system::conjuncts;

type Inputs = BTreeSet<Term>;

/// A formula in which inputs occur, as a disjunction of conjunctions.
#[derive(Default)]
pub struct Disjunction {
    /// The conjuncts of each.
    pub sides: Vec<Vec<Term>>,
    /// What is read beside it.
    pub shared: Inputs,
    /// What it may define.
    pub assigned: Inputs,
    roles: Roles,
}

/// What a formula does with inputs.
#[derive(Clone, Default)]
struct Roles {
    /// Those that it mentions, apart from any that a part of it keeps to itself.
    mentioned: Inputs,
    /// Those that it has an equation for, on every path.
    equated: Inputs,
    /// Those of them that are more than the copy of another input, on some path.
    computed: Inputs,
}

impl Disjunction {
    pub fn computes(&self, input: Term) -> bool {
        self.roles.computed.contains(&input)
    }
}

/// The disjunctions of `formula`, by their terms and so the inner ones first. The formula itself is
/// the last. `inputs` are in order, and `nexts` are those that the next value of a state reads.
pub fn disjunctions(
    terms: &mut Terms,
    formula: Term,
    inputs: &[Term],
    nexts: &Inputs,
    budget: &Budget,
) -> Work<BTreeMap<Term, Disjunction>> {
    let mut supports = Supports { inputs, known: TermMap::default(), budget };
    let mut all = BTreeMap::from([(formula, Disjunction::default())]);
    // Outer ones first, so that each is told of all that is beside it.
    let mut order = Vec::new();
    let mut pending = BTreeSet::from([formula]);
    while let Some(term) = pending.pop_last() {
        let denial = terms.not(term);
        let denied = conjuncts(terms, denial);
        let sides = Vec::from_iter(denied.into_iter().map(|denied| {
            let side = terms.not(denied);
            conjuncts(terms, side)
        }));
        for side in &sides {
            let mut uses = BTreeMap::<Term, usize>::new();
            for &conjunct in side {
                let support = supports.of(terms, conjunct)?;
                support.iter().for_each(|&input| *uses.entry(input).or_default() += 1);
            }
            for &inner in side.iter().filter(|&&it| it != term && is_disjunction(terms, it)) {
                let support = supports.of(terms, inner)?;
                let is_shared = |it: &&Term| uses[it] > 1 || all[&term].shared.contains(it);
                let shared = Vec::from_iter(support.iter().filter(is_shared).copied());
                if !support.is_empty() {
                    all.entry(inner).or_default().shared.extend(shared);
                    pending.insert(inner);
                }
            }
        }
        all.entry(term).or_default().sides = sides;
        order.push(term);
    }

    for &term in order.iter().rev() {
        let mut sides = Vec::new();
        for side in &all[&term].sides {
            let mut roles = Roles::default();
            for &conjunct in side {
                match all.get(&conjunct).filter(|_| conjunct != term) {
                    Some(inner) => roles.extend(&inner.roles),
                    None => roles.add_literal(terms, conjunct, &supports.of(terms, conjunct)?),
                }
            }
            sides.push(roles);
        }
        all.entry(term).or_default().assign(&supports.of(terms, term)?, &sides, nexts);
    }

    // A definition that no outer disjunction can use is better left a test.
    let mut usable = BTreeMap::from([(formula, Inputs::from_iter(inputs.iter().copied()))]);
    for term in order {
        let wanted = usable.remove(&term).unwrap_or_default();
        all.entry(term).or_default().assigned.retain(|input| wanted.contains(input));
        let Disjunction { sides, assigned, .. } = &all[&term];
        for (&conjunct, inner) in sides.iter().flatten().filter_map(|it| all.get_key_value(it)) {
            usable.entry(conjunct).or_default().extend(inner.assigned.intersection(assigned));
        }
    }
    Ok(all)
}

impl Disjunction {
    fn assign(&mut self, support: &[Term], sides: &[Roles], nexts: &Inputs) {
        for &input in support {
            let is_equated = |side: &Roles| side.equated.contains(&input);
            let is_local = !self.shared.contains(&input)
                && sides.iter().all(|side| is_equated(side) || !side.mentioned.contains(&input));
            let is_total = sides.iter().all(is_equated);
            let is_computed = sides.iter().any(|side| side.computed.contains(&input));
            self.assigned.extend((is_total || is_local || nexts.contains(&input)).then_some(input));
            self.roles.mentioned.extend((!is_local).then_some(input));
            self.roles.equated.extend(is_total.then_some(input));
            self.roles.computed.extend((is_total && is_computed).then_some(input));
        }
    }
}

impl Roles {
    fn extend(&mut self, other: &Self) {
        self.mentioned.extend(&other.mentioned);
        self.equated.extend(&other.equated);
        self.computed.extend(&other.computed);
    }

    fn add_literal(&mut self, terms: &Terms, literal: Term, support: &[Term]) {
        self.mentioned.extend(support);
        let ends =
            as_equation(terms, literal).into_iter().filter(|it| support.binary_search(it).is_ok());
        let is_copy = ends.clone().count() == 2;
        self.equated.extend(ends.clone());
        self.computed.extend(ends.filter(|_| !is_copy));
    }
}

/// The two terms that a literal says are equal.
pub fn as_equation(terms: &Terms, literal: Term) -> [Term; 2] {
    match (terms[literal].op, terms[literal].args) {
        (Op::Eq, [a, b, _]) => [a, b],
        (Op::Not, [a, ..]) if terms[a].op == Op::Xor => [0, 1].map(|at| terms[a].args[at]),
        (Op::Not, [a, ..]) => [a, Term::FALSE],
        _ => [literal, Term::TRUE],
    }
}

fn is_disjunction(terms: &Terms, term: Term) -> bool {
    let node = terms[term];
    node.op == Op::Not && node.sort == Sort::BOOL && terms[node.args[0]].op == Op::And
}

/// The inputs below each term, in order.
struct Supports<'a> {
    inputs: &'a [Term],
    known: TermMap<Rc<[Term]>>,
    budget: &'a Budget,
}

impl Supports<'_> {
    fn of(&mut self, terms: &Terms, root: Term) -> Work<Rc<[Term]>> {
        let mut walk = btor2::Walk::to(root);
        while let Some(term) = walk.next(terms, |term| self.known.contains(term)) {
            let below = || terms[term].operands().iter().map(|&operand| &self.known[operand]);
            let mut all = Vec::from_iter(below().flat_map(|it| it.iter().copied()));
            all.extend(self.inputs.binary_search(&term).is_ok().then_some(term));
            self.budget.spend(10 + all.len())?;
            all.sort();
            all.dedup();
            let same = below().find(|it| it.len() == all.len()).cloned();
            self.known.insert(term, same.unwrap_or_else(|| all.into()));
        }
        self.budget.spend(2)?;
        Ok(Rc::clone(&self.known[root]))
    }
}
