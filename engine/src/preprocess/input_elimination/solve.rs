//! Solves a formula of conjunctions, disjunctions and equations for its inputs, from the leaves up.
//!
//! Where the sides of a disjunction may both hold, a new input chooses. So whatever meets the formula
//! is still among the solutions.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use btor2::{Op, Sort, Term, Terms, Walk};
use runtime::{Budget, Work};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::system::conjuncts;

const STEP_TICKS: usize = 10;

/// The formula is `holds` together with the definitions. Neither mentions a defined input.
#[derive(Clone)]
pub struct Solution {
    pub holds: Term,
    pub definitions: BTreeMap<Term, Term>,
}

/// A formula with its solution.
type Part<'a> = (Term, &'a Solution);

/// A superset of some inputs, as a bit for the position of each modulo its size.
#[derive(Clone, Copy, Default)]
struct Support([u128; 4]);

struct Solver<'a> {
    terms: &'a mut Terms,
    /// In order.
    inputs: &'a [Term],
    /// The inputs that are the next value of a state.
    nexts: FxHashSet<Term>,
    /// Those, and the others that the program assigns to. The rest are only tested.
    assigned: FxHashSet<Term>,
    supports: Vec<Support>,
    /// For an input that only some sides of a disjunction define, its value on the others.
    stand_ins: FxHashMap<Term, Term>,
    steps: usize,
}

/// `None` if that takes more than so many `ticks`.
pub fn solve(
    terms: &mut Terms,
    formula: Term,
    inputs: &[Term],
    nexts: &[Term],
    budget: &Budget,
    ticks: u64,
) -> Work<Option<Solution>> {
    let (nexts, allowance) = (nexts.iter().copied().collect(), budget.allow(ticks));
    let mut solver = Solver {
        terms,
        inputs,
        nexts,
        assigned: Default::default(),
        supports: vec![],
        stand_ins: Default::default(),
        steps: 0,
    };
    solver.find_assigned(formula);
    let (mut solved, mut pending) = (FxHashMap::<Term, Rc<Solution>>::default(), vec![formula]);
    while let Some(&term) = pending.last() {
        let (parts, waiting) = (solver.parts(term), pending.len());
        pending.extend(parts.iter().filter(|part| !solved.contains_key(part)));
        if pending.len() > waiting {
            continue;
        }
        pending.pop();
        if solved.contains_key(&term) {
            continue;
        }
        let parts = Vec::from_iter(parts.iter().map(|&part| (part, &*solved[&part])));
        let solution = match parts[..] {
            [] => solver.literal(term),
            [a, b] if solver.terms[term].op == Op::And => solver.conjunction(a, b),
            _ => solver.disjunction(term, &parts),
        };
        solved.insert(term, Rc::new(solution));
        budget.spend(STEP_TICKS * (1 + std::mem::take(&mut solver.steps)))?;
        if allowance.is_spent() {
            return Ok(None);
        }
    }
    Ok(solved.remove(&formula).map(Rc::unwrap_or_clone))
}

impl Support {
    fn of(position: usize) -> Self {
        Self(std::array::from_fn(|at| u128::from(at == position / 128 % 4) << (position % 128)))
    }

    fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }

    fn meets(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, theirs)| own & theirs != 0)
    }
}

impl Solver<'_> {
    fn support(&mut self, term: Term) -> Support {
        for new in self.terms.since(self.supports.len()) {
            let own = self.inputs.binary_search(&new).map(Support::of).unwrap_or_default();
            let below = self.terms[new].operands().iter().map(|it| self.supports[it.index()]);
            self.supports.push(below.fold(own, Support::union));
        }
        self.supports[term.index()]
    }

    fn has_inputs(&mut self, term: Term) -> bool {
        let support = self.support(term);
        support.meets(support)
    }

    fn mentions(&mut self, root: Term, input: Term) -> bool {
        let (support, mut seen) = (self.support(input), FxHashSet::default());
        self.support(root);
        let mut walk = Walk::to(root);
        while let Some(term) = walk
            .next(self.terms, |it| !self.supports[it.index()].meets(support) || seen.contains(&it))
        {
            seen.insert(term);
        }
        self.steps += seen.len();
        seen.contains(&input)
    }

    /// The two sides of a conjunction, or all of a disjunction, unless no input is at stake.
    fn parts(&mut self, term: Term) -> Vec<Term> {
        let (has_inputs, denial) = (self.has_inputs(term), self.terms.not(term));
        match (self.terms[term].op, self.terms[denial].op) {
            (Op::And, _) if has_inputs => self.terms[term].operands().to_vec(),
            (_, Op::And) if has_inputs => {
                let denied = conjuncts(self.terms, denial);
                self.steps += denied.len();
                denied.into_iter().map(|side| self.terms.not(side)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A test has another branch, in which its equation is denied. An assignment has none.
    fn find_assigned(&mut self, formula: Term) {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![formula]);
        while let Some(term) = pending.pop() {
            pending.extend(seen.insert(term).then(|| self.parts(term)).into_iter().flatten());
        }
        let equations =
            Vec::from_iter(seen.iter().copied().filter(|&it| self.terms[it].op == Op::Eq));
        for equation in equations {
            let ([a, b, _], denial) = (self.terms[equation].args, self.terms.not(equation));
            let is_copy = self.terms.is_variable(a) && self.terms.is_variable(b);
            if !is_copy && !seen.contains(&denial) {
                self.assigned.extend([a, b]);
            }
        }
        self.assigned.extend(&self.nexts);
    }

    fn literal(&mut self, term: Term) -> Solution {
        let mut solution = Solution { holds: Term::TRUE, definitions: BTreeMap::new() };
        let [a, b] = match (self.terms[term].op, self.terms[term].args) {
            (Op::Eq, [a, b, _]) => [a, b],
            (Op::Not, [a, ..]) if self.terms[a].op == Op::Xor => {
                [0, 1].map(|at| self.terms[a].args[at])
            }
            (Op::Not, [a, ..]) => [a, Term::FALSE],
            _ => [term, Term::TRUE],
        };
        self.equate(&mut solution, a, b);
        solution
    }

    /// Adds `a == b`, where neither mentions a defined input.
    fn equate(&mut self, solution: &mut Solution, a: Term, b: Term) {
        let mut ways = [(a, b), (b, a)];
        // A next value is made from what the program has read or computed, not the other way round.
        ways.sort_by_key(|&(input, _)| {
            std::cmp::Reverse((self.nexts.contains(&input), self.assigned.contains(&input), input))
        });
        let definition = ways.into_iter().find(|&(input, value)| {
            self.inputs.binary_search(&input).is_ok()
                && (self.assigned.contains(&input) || self.terms.as_constant(value).is_none())
                && !self.mentions(value, input)
        });
        let Some((input, value)) = definition else {
            let equation = self.terms.equal(a, b);
            solution.holds = self.terms.and(solution.holds, equation);
            return;
        };
        *solution = self.substituted(solution, &[(input, value)].into());
        solution.definitions.insert(input, value);
    }

    fn conjunction(&mut self, a: Part, b: Part) -> Solution {
        let rank =
            |(term, solution): Part| (solution.definitions.len(), self.terms[term].op == Op::Eq);
        let ((_, large), (formula, small)) = if rank(a) < rank(b) { (b, a) } else { (a, b) };
        let mut solution = large.clone();
        if small.definitions.keys().all(|input| large.definitions.contains_key(input)) {
            // It only tests what the other side has defined.
            let test = self.replaced(&[formula], &large.definitions)[0];
            return Solution { holds: self.terms.and(large.holds, test), ..solution };
        }
        for (&input, &value) in &small.definitions {
            let sides = self.replaced(&[input, value], &solution.definitions);
            self.equate(&mut solution, sides[0], sides[1]);
        }
        let holds = self.replaced(&[small.holds], &solution.definitions)[0];
        Solution { holds: self.terms.and(solution.holds, holds), ..solution }
    }

    fn disjunction(&mut self, formula: Term, sides: &[Part]) -> Solution {
        let sides =
            Vec::from_iter(sides.iter().map(|side| side.1).filter(|it| it.holds != Term::FALSE));
        if sides.iter().any(|side| side.definitions.is_empty()) && !self.has_next(&sides) {
            return Solution { holds: formula, definitions: BTreeMap::new() };
        }
        let defined: FxHashSet<Term> =
            sides.iter().flat_map(|side| side.definitions.keys().copied()).collect();
        let sides = Vec::from_iter(sides.into_iter().map(|side| self.completed(side, &defined)));
        let conditions = Vec::from_iter(sides.iter().map(|side| side.holds));
        let (common, rests) = self.factored(&conditions);
        let mut definitions = sides.last().map(|side| side.definitions.clone()).unwrap_or_default();
        for (at, side) in sides.iter().enumerate().rev().skip(1) {
            let is_taken = self.selector(&rests[at], &rests[at + 1..], &common);
            for (input, value) in &mut definitions {
                *value = self.terms.ite(is_taken, side.definitions[input], *value);
            }
        }
        let rests = Vec::from_iter(rests.into_iter().map(|rest| self.terms.all(rest)));
        let (common, some) = (self.terms.all(common), self.terms.any(rests));
        Solution { holds: self.terms.and(common, some), definitions }
    }

    fn has_next(&self, sides: &[&Solution]) -> bool {
        sides
            .iter()
            .flat_map(|side| side.definitions.keys())
            .any(|input| self.nexts.contains(input))
    }

    /// `side`, such that it defines all these inputs.
    fn completed(&mut self, side: &Solution, inputs: &FxHashSet<Term>) -> Solution {
        let mut free =
            Vec::from_iter(inputs.iter().copied().filter(|it| !side.definitions.contains_key(it)));
        free.sort();
        let mut stand_in = |input| {
            let sort = self.terms.sort(input);
            *self.stand_ins.entry(input).or_insert_with(|| self.terms.variable(sort))
        };
        let free = BTreeMap::from_iter(free.into_iter().map(|input| (input, stand_in(input))));
        let mut completed = self.substituted(side, &free);
        completed.definitions.extend(free);
        completed
    }

    /// What all `conditions` share, and the other conjuncts of each.
    fn factored(&mut self, conditions: &[Term]) -> (Vec<Term>, Vec<Vec<Term>>) {
        let mut rests = Vec::from_iter(conditions.iter().map(|&it| conjuncts(self.terms, it)));
        let mut counts = FxHashMap::<Term, usize>::default();
        rests.iter().flatten().for_each(|&it| *counts.entry(it).or_default() += 1);
        self.steps += rests.iter().map(Vec::len).sum::<usize>();
        let is_common = |it: &Term| counts[it] == conditions.len();
        let mut common = Vec::from_iter(rests.iter().take(1).flatten().copied().filter(is_common));
        // In the order of their making, a longer path shares the terms of a shorter one.
        common.sort();
        for rest in &mut rests {
            rest.retain(|it| !is_common(it));
            rest.sort();
        }
        (common, rests)
    }

    /// Whether to take the side with these conjuncts, and none of the `later` ones. It says no more
    /// than it must, as what is taken does not matter where no side holds.
    fn selector(&mut self, own: &[Term], later: &[Vec<Term>], common: &[Term]) -> Term {
        let (mut differences, mut rivals) = (BTreeSet::new(), Vec::new());
        for other in later {
            let difference = self.denied(own, other, common);
            match difference
                .or_else(|| self.denied(other, own, common).map(|it| self.terms.not(it)))
            {
                Some(difference) => differences.extend([difference]),
                None => rivals.push(self.terms.all(other.iter().copied())),
            }
        }
        if rivals.is_empty() {
            return self.terms.all(differences);
        }
        let (holds, has_rival) = (self.terms.all(own.iter().copied()), self.terms.any(rivals));
        let choice = self.terms.variable(Sort::BOOL);
        let wins = self.terms.implies(has_rival, choice);
        self.terms.and(holds, wins)
    }

    /// One of the conjuncts `own` that is the negation of some of the sorted `other` and `common`.
    fn denied(&mut self, own: &[Term], other: &[Term], common: &[Term]) -> Option<Term> {
        let is_given = |it: &Term| other.binary_search(it).or(common.binary_search(it)).is_ok();
        self.steps += own.len();
        own.iter().copied().find(|&conjunct| {
            let denial = self.terms.not(conjunct);
            conjuncts(self.terms, denial).iter().all(is_given)
        })
    }

    fn substituted(&mut self, solution: &Solution, images: &BTreeMap<Term, Term>) -> Solution {
        let roots = Vec::from_iter(solution.definitions.values().copied().chain([solution.holds]));
        let mut roots = self.replaced(&roots, images);
        let holds = roots.pop().expect("it was put last");
        Solution { holds, definitions: solution.definitions.keys().copied().zip(roots).collect() }
    }

    /// `roots` with the `images` of inputs put in. It walks only the terms that may mention one.
    fn replaced(&mut self, roots: &[Term], images: &BTreeMap<Term, Term>) -> Vec<Term> {
        let affected =
            images.keys().fold(Support::default(), |all, &it| all.union(self.support(it)));
        let mut rebuilt = FxHashMap::<Term, Term>::default();
        let replace = |&root: &Term| {
            self.support(root);
            let image = |term: Term, rebuilt: &FxHashMap<Term, Term>| match self.supports
                [term.index()]
            .meets(affected)
            {
                true => images.get(&term).or(rebuilt.get(&term)).copied(),
                false => Some(term),
            };
            let mut walk = Walk::to(root);
            while let Some(term) = walk.next(self.terms, |term| image(term, &rebuilt).is_some()) {
                let new =
                    self.terms.rebuild(term, |operand| image(operand, &rebuilt).unwrap_or(operand));
                rebuilt.insert(term, new);
            }
            image(root, &rebuilt).unwrap_or(root)
        };
        let roots = roots.iter().map(replace).collect();
        self.steps += images.len() / 8 + rebuilt.len();
        roots
    }
}
