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
const MAX_SIGN_SPLITS: u32 = 6;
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

    fn evaluate(&mut self, terms: &Terms, state: Option<usize>, of: &Expression) -> Work<ByteSet> {
        let mut targets = ByteSet::EMPTY;
        // Each case has the values of the first operators, and the signs that it has assumed.
        let mut cases = vec![(Vec::<KnownBits>::new(), Vec::<(usize, bool)>::new())];
        while let Some((mut values, signs)) = cases.pop() {
            self.budget.spend(OPERATOR_TICKS * of.0.len())?;
            let Some(operator) = of.0[values.len()..].iter().find(|operator| {
                let assumed = signs.iter().find(|&&(at, _)| at == values.len());
                let value = match assumed {
                    Some(&(_, is_set)) => KnownBits::exactly(1, is_set.into()),
                    None => self.value(terms, operator, &values),
                };
                values.push(value);
                let has_both_signs = value.open >> (value.interval.width - 1) == 1;
                operator.sign.is_some() && has_both_signs && signs.len() < MAX_SIGN_SPLITS as usize
            }) else {
                let result = values[values.len() - 1].interval;
                let outcomes = || (0..=1).filter(|&bit| result.contains(bit.into())).collect();
                targets = targets | state.map_or_else(outcomes, |it| self.admit(it, result));
                continue;
            };
            let (word, sign) = (values.len() - 1, operator.sign.expect("it was just found"));
            let width = values[word].interval.width;
            for is_negative in [false, true] {
                let half = Interval::new(
                    width,
                    u64::from(is_negative) << (width - 1),
                    mask(width - 1).into(),
                );
                let mut values = values.clone();
                values[word] = values[word].within(half);
                values
                    .get_mut(sign)
                    .into_iter()
                    .for_each(|it| *it = KnownBits::exactly(1, is_negative.into()));
                cases.push((values, [&signs[..], &[(sign, is_negative)]].concat()));
            }
        }
        Ok(targets)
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
