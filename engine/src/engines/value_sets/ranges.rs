//! Interval analysis of what is left of the steps: the values that each class has held so far.

use btor2::{Interval, KnownBits, Op, Term, Terms, mask};
use bvdd::ByteSet;
use indexmap::IndexMap;
use runtime::{Budget, Work};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::classes::{Class, Variable};
use super::cofactors::cone;

/// A range that has grown this often is widened to its whole class.
const MAX_GROWTHS: usize = 300;
/// How many signs one evaluation takes apart. Each doubles its cases.
const MAX_SIGN_SPLITS: usize = 6;
const OPERATOR_TICKS: usize = 5;

/// The position of a state with a value for it, or else a condition.
type Assignment = (Option<usize>, Term);

pub struct Ranges<'a> {
    variables: &'a [Variable],
    /// By the stand-in of a class: the values that it may have, and how often they have grown.
    hulls: FxHashMap<Term, (Interval, usize)>,
    /// Each with the classes that it leads to.
    assignments: IndexMap<Assignment, (Expression, ByteSet), FxBuildHasher>,
    /// Whether a range has grown since the assignments were evaluated.
    is_stale: bool,
    budget: &'a Budget,
}

/// The operators of a term, operands first.
struct Expression(Vec<Operator>);

struct Operator {
    term: Term,
    operands: [usize; 3],
    /// Where its sign is, if a choice depends on that, as in a signed division.
    sign: Option<usize>,
}

/// The values of the first operators of an expression, and the signs that they assume.
#[derive(Clone, Default)]
struct Evaluation {
    values: Vec<KnownBits>,
    signs: Vec<(usize, bool)>,
}

impl<'a> Ranges<'a> {
    /// The first `state_count` variables have had no value yet. The others may have any.
    pub fn new(variables: &'a [Variable], state_count: usize, budget: &'a Budget) -> Self {
        let free = variables[state_count..].iter().flat_map(|input| &input.classes);
        let hulls = free.map(|class| (class.stand_in, (class.bounds, 0))).collect();
        Self { variables, hulls, assignments: IndexMap::default(), is_stale: false, budget }
    }

    /// The values that a class has held.
    pub fn hull(&self, class: Class) -> Interval {
        self.hulls.get(&class.stand_in).map_or(class.bounds, |&(hull, _)| hull)
    }

    pub fn may_hold(&mut self, terms: &mut Terms, condition: Term) -> Work<bool> {
        Ok(self.targets(terms, (None, condition))?.contains(1))
    }

    /// Gives the state at `position` the value of a term, and returns the classes that it may be in.
    pub fn assign(&mut self, terms: &mut Terms, position: usize, value: Term) -> Work<ByteSet> {
        self.targets(terms, (Some(position), value))
    }

    /// Gives the state at `position` any of these values.
    pub fn admit(&mut self, position: usize, values: Interval) -> ByteSet {
        let top = mask(values.width);
        let last = values.low.wrapping_add(values.span) & top;
        let parts = if values.low <= last {
            [(values.low, last); 2]
        } else {
            [(values.low, top), (0, last)]
        };
        let mut entered = ByteSet::EMPTY;
        for (index, &class) in (0..).zip(&self.variables[position].classes) {
            let (first, last) = class.bounds.unsigned();
            let common = parts.into_iter().map(|(low, high)| (low.max(first), high.min(last)));
            for (low, high) in common.filter(|(low, high)| low <= high) {
                entered = entered | ByteSet::single(index);
                self.grow(class, low, high);
            }
        }
        entered
    }

    /// Repeats all assignments until no range grows. Returns whether any has a new outcome.
    pub fn settle(&mut self, terms: &Terms) -> Work<bool> {
        let (mut assignments, mut has_changed) = (std::mem::take(&mut self.assignments), false);
        while std::mem::take(&mut self.is_stale) {
            for (&(position, _), (expression, targets)) in &mut assignments {
                let now = self.evaluate(terms, position, expression)? | *targets;
                has_changed |= std::mem::replace(targets, now) != now;
            }
        }
        self.assignments = assignments;
        Ok(has_changed)
    }

    /// Forgets the outcomes of all assignments.
    pub fn forget(&mut self) {
        self.assignments.clear();
    }

    pub fn has_grown(&self) -> bool {
        self.is_stale
    }

    fn targets(&mut self, terms: &mut Terms, assignment: Assignment) -> Work<ByteSet> {
        if let Some(&(_, targets)) = self.assignments.get(&assignment) {
            return Ok(targets);
        }
        let expression = Expression::new(terms, assignment.1);
        let targets = self.evaluate(terms, assignment.0, &expression)?;
        self.assignments.insert(assignment, (expression, targets));
        Ok(targets)
    }

    /// The classes of `state` that get a value, or without a state the outcomes of a condition.
    fn evaluate(&mut self, terms: &Terms, state: Option<usize>, of: &Expression) -> Work<ByteSet> {
        let (mut targets, mut pending) = (ByteSet::EMPTY, vec![Evaluation::default()]);
        while let Some(mut evaluation) = pending.pop() {
            self.budget.spend(OPERATOR_TICKS * of.0.len())?;
            if let Some(sign) = self.advance(terms, of, &mut evaluation) {
                pending.extend([false, true].map(|it| evaluation.assuming(sign, it)));
                continue;
            }
            let result = evaluation.values[of.0.len() - 1].interval;
            let outcomes = || (0..=1).filter(|&bit| result.contains(bit.into())).collect();
            targets = targets | state.map_or_else(outcomes, |state| self.admit(state, result));
        }
        Ok(targets)
    }

    /// Goes on to the end, or to a word that should be split on its sign. Returns where that sign is.
    fn advance(
        &self,
        terms: &Terms,
        of: &Expression,
        evaluation: &mut Evaluation,
    ) -> Option<usize> {
        let Evaluation { values, signs } = evaluation;
        of.0[values.len()..].iter().find_map(|operator| {
            let value = match signs.iter().find(|&&(at, _)| at == values.len()) {
                Some(&(_, is_set)) => KnownBits::exactly(1, is_set.into()),
                None => self.value(terms, operator, values),
            };
            values.push(value);
            let has_both_signs = value.open >> (value.interval.width - 1) == 1;
            operator.sign.filter(|_| has_both_signs && signs.len() < MAX_SIGN_SPLITS)
        })
    }

    fn value(&self, terms: &Terms, operator: &Operator, earlier: &[KnownBits]) -> KnownBits {
        let (op, width) = (terms[operator.term].op, terms.width(operator.term));
        match (op, terms.as_number(operator.term)) {
            (_, Some(number)) => KnownBits::exactly(width, number),
            (Op::Var(_), _) => KnownBits::new(0, u64::MAX, self.hulls[&operator.term].0),
            _ => KnownBits::of(op, width, &operator.operands.map(|at| earlier[at])[..op.arity()]),
        }
    }

    fn grow(&mut self, class: Class, low: u64, high: u64) {
        if class.bounds.single().is_some() {
            return;
        }
        let between = |low, high| Interval::between(class.bounds.width, low, high);
        let (hull, growths) = self.hulls.entry(class.stand_in).or_insert((between(low, high), 0));
        let (first, last) = hull.unsigned();
        if low < first || high > last {
            *growths += 1;
            let wider = between(low.min(first), high.max(last));
            *hull = if *growths < MAX_GROWTHS { wider } else { class.bounds };
            self.is_stale = true;
        }
    }
}

impl Evaluation {
    /// The case in which the last word is negative, or is not. Its `sign` may come before or after it.
    fn assuming(&self, sign: usize, is_negative: bool) -> Self {
        let Self { mut values, mut signs } = self.clone();
        let word = values.last_mut().expect("a word was just evaluated");
        let top = word.interval.width - 1;
        *word =
            word.within(Interval::new(top + 1, u64::from(is_negative) << top, mask(top).into()));
        if let Some(earlier) = values.get_mut(sign) {
            *earlier = KnownBits::exactly(1, is_negative.into());
        }
        signs.push((sign, is_negative));
        Self { values, signs }
    }
}

impl Expression {
    fn new(terms: &mut Terms, root: Term) -> Self {
        let mut parts = Vec::from_iter(cone(terms, vec![root]));
        parts.sort_unstable();
        let position = |term| parts.binary_search(&term).unwrap_or(0);
        let plain = |&term| Operator { term, operands: terms[term].args.map(position), sign: None };
        let mut operators = Vec::from_iter(parts.iter().map(plain));
        for &choice in &parts {
            let (Op::Ite, [condition, _, word]) = (terms[choice].op, terms[choice].args) else {
                continue;
            };
            let width = terms.width(word);
            if width > 1 && terms.bit(word, width - 1) == condition {
                operators[position(word)].sign = Some(position(condition));
            }
        }
        Self(operators)
    }
}
