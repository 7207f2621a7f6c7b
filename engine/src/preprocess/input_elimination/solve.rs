//! Solves a formula of conjunctions, disjunctions and equations for its inputs, from the leaves up.
//!
//! Where the sides of a disjunction may both hold, a new input chooses. So whatever meets the formula
//! is still among the solutions.

use std::collections::{BTreeMap, BTreeSet};

use btor2::{Op, Term, Terms, Walk};
use runtime::{Budget, Work};
use rustc_hash::{FxHashMap, FxHashSet};

use super::branches::join;
use super::roles::{Disjunction, as_equation, disjunctions};
use crate::solver::skeleton::Skeleton;
use crate::system::by_cases;

const STEP_TICKS: usize = 10;
/// The limit on a diagram of the conditions at one fork.
const MAX_EDGES: usize = 300;

/// The formula is `holds` together with the definitions. Neither mentions a defined input.
#[derive(Clone)]
pub struct Solution {
    pub holds: Term,
    pub definitions: BTreeMap<Term, Term>,
}

/// A superset of some inputs, as a bit for the position of each modulo its size.
#[derive(Clone, Copy, Default)]
struct Support([u128; 4]);

struct Solver<'a> {
    terms: &'a mut Terms,
    /// In order.
    inputs: &'a [Term],
    /// The inputs that the next value of a state reads.
    nexts: BTreeSet<Term>,
    supports: Vec<Support>,
    /// For one of them that only some sides of a disjunction define, its value on the others.
    stand_ins: FxHashMap<Term, Term>,
    skeleton: Skeleton,
    budget: &'a Budget,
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
    let nexts = nexts.iter().copied().filter(|it| inputs.binary_search(it).is_ok()).collect();
    let allowance = budget.allow(ticks);
    let disjunctions = disjunctions(terms, formula, inputs, &nexts, budget)?;
    let (supports, stand_ins, steps) = Default::default();
    let skeleton = Skeleton::new(MAX_EDGES, budget);
    let mut solver = Solver { terms, inputs, nexts, supports, stand_ins, skeleton, budget, steps };

    let mut solved = FxHashMap::<Term, Solution>::default();
    for (&term, disjunction) in &disjunctions {
        let mut conjuncts = disjunction.sides.iter().flatten();
        if disjunction.assigned.is_empty() && !conjuncts.any(|it| solved.contains_key(it)) {
            continue;
        }
        let mut sides = Vec::new();
        for side in &disjunction.sides {
            sides.push(solver.conjunction(side, &solved, disjunction));
            budget.spend(STEP_TICKS * (side.len() + std::mem::take(&mut solver.steps)))?;
            if allowance.is_spent() {
                return Ok(None);
            }
        }
        solved.insert(term, solver.disjunction(sides, disjunction)?);
    }
    Ok(solved.remove(&formula))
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

    /// Solves a side of `outer`. Some of its conjuncts are `solved` already.
    fn conjunction(
        &mut self,
        conjuncts: &[Term],
        solved: &FxHashMap<Term, Solution>,
        outer: &Disjunction,
    ) -> Solution {
        let (mut equations, mut tests) = (Vec::new(), Vec::new());
        for inner in conjuncts.iter().filter_map(|it| solved.get(it)) {
            equations.extend(inner.definitions.iter().map(|(&input, &value)| [input, value]));
            tests.push(inner.holds);
        }
        let inner_count = equations.len();
        for &literal in conjuncts.iter().filter(|it| !solved.contains_key(it)) {
            let ends = as_equation(self.terms, literal);
            match ends.iter().any(|end| outer.assigned.contains(end)) {
                true => equations.push(ends),
                false => tests.push(literal),
            }
        }
        // An equation with a constant is a test if there is another for the same input.
        equations[inner_count..].sort_by_key(|ends| matches!(self.terms[ends[1]].op, Op::Const(_)));

        let mut solution = Solution { holds: Term::TRUE, definitions: BTreeMap::new() };
        for (position, ends) in equations.into_iter().enumerate() {
            let ends = self.replaced(&ends, &solution.definitions);
            let mut ways = [(ends[0], ends[1]), (ends[1], ends[0])];
            if position >= inner_count {
                // A next value is made from what the program has read or computed.
                let rank = |it: Term| (self.nexts.contains(&it), outer.computes(it), it);
                ways.sort_by_key(|&(input, _)| std::cmp::Reverse(rank(input)));
            }
            let definition = ways.into_iter().find(|&(input, value)| {
                outer.assigned.contains(&input) && !self.mentions(value, input)
            });
            match definition {
                Some((input, value)) => {
                    solution = self.substituted(&solution, &[(input, value)].into());
                    solution.definitions.insert(input, value);
                }
                None => tests.push(self.terms.equal(ends[0], ends[1])),
            }
        }
        let tests = self.replaced(&tests, &solution.definitions);
        Solution { holds: self.terms.all(tests), ..solution }
    }

    fn disjunction(&mut self, mut sides: Vec<Solution>, own: &Disjunction) -> Work<Solution> {
        sides.retain(|side| side.holds != Term::FALSE);
        let defined =
            BTreeSet::from_iter(sides.iter().flat_map(|side| side.definitions.keys().copied()));
        let (mut kept, mut stand_ins) = (Vec::new(), BTreeMap::new());
        for input in defined {
            let is_next = self.nexts.contains(&input);
            let mut others =
                sides.iter().filter(|side| !side.definitions.contains_key(&input)).peekable();
            let is_read = |side: &Solution| {
                side.definitions.values().chain([&side.holds]).any(|&it| self.mentions(it, input))
            };
            if others.peek().is_none()
                || !is_next && !own.shared.contains(&input) && !others.any(is_read)
            {
                kept.push(input);
            } else if is_next {
                let sort = self.terms.sort(input);
                stand_ins.insert(
                    input,
                    *self.stand_ins.entry(input).or_insert_with(|| self.terms.variable(sort)),
                );
                kept.push(input);
            } else {
                // It is only a test after all.
                for side in &mut sides {
                    let test =
                        side.definitions.remove(&input).map(|value| self.terms.equal(input, value));
                    side.holds = self.terms.and(side.holds, test.unwrap_or(Term::TRUE));
                }
            }
        }
        for side in &mut sides {
            let mut free = stand_ins.clone();
            free.retain(|input, _| !side.definitions.contains_key(input));
            *side = self.substituted(side, &free);
            side.definitions.extend(free);
        }

        let paths = Vec::from_iter(sides.iter().map(|side| side.holds));
        let (holds, taken) = join(self.terms, &paths, &mut self.skeleton, self.budget)?;
        self.steps += sides.len() * kept.len() / 4;
        let definition = |input| {
            let cases = taken
                .iter()
                .zip(&sides)
                .filter_map(|(&it, side)| Some((it, *side.definitions.get(&input)?)));
            (input, by_cases(self.terms, cases))
        };
        Ok(Solution { holds, definitions: kept.into_iter().map(definition).collect() })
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
