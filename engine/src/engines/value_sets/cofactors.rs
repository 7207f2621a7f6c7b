//! The step of a system, specialised to one class of a variable after the other.
//!
//! Each class decides some tests, and the branches behind them fall away. States that agree on the
//! first variables share that work, and what is left in the end is a little arithmetic.

use btor2::{KnownBits, Op, Term, Terms};
use indexmap::IndexSet;
use runtime::{Budget, Work};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::classes::Variable;

const TERM_TICKS: usize = 8;

/// The handle of a [`Step`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cofactor(usize);

/// What is left of the constraints, the property and the next value of each state.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Step {
    pub allowed: Term,
    pub bad: Term,
    pub nexts: Box<[Term]>,
}

pub struct Cofactors<'a> {
    pub terms: Terms,
    variables: &'a [Variable],
    steps: IndexSet<Step, FxBuildHasher>,
    /// By the position of a variable and its class. There is none if the constraints fail.
    known: FxHashMap<(Cofactor, usize, u8), Option<Cofactor>>,
    /// For each term of one substitution: its image, and its values if it reads no other variable.
    images: FxHashMap<Term, (Term, Option<KnownBits>)>,
    budget: &'a Budget,
}

impl<'a> Cofactors<'a> {
    pub const WHOLE: Cofactor = Cofactor(0);

    pub fn new(terms: Terms, whole: Step, variables: &'a [Variable], budget: &'a Budget) -> Self {
        let (known, images) = Default::default();
        Self { terms, variables, steps: [whole].into_iter().collect(), known, images, budget }
    }

    pub fn step(&self, cofactor: Cofactor) -> &Step {
        &self.steps[cofactor.0]
    }

    /// `cofactor` where the variable at `position` is in this class, unless no such step is allowed.
    pub fn of(&mut self, cofactor: Cofactor, position: usize, class: u8) -> Work<Option<Cofactor>> {
        if let Some(&known) = self.known.get(&(cofactor, position, class)) {
            return Ok(known);
        }
        let Variable { term, classes } = &self.variables[position];
        let own = classes[usize::from(class)];
        // A table keeps its size, and clearing a large one would be most of the work.
        self.images = FxHashMap::default();
        self.images.insert(*term, (own.stand_in, Some(KnownBits::new(0, u64::MAX, own.bounds))));

        let Step { allowed, bad, nexts } = self.step(cofactor).clone();
        let allowed = self.substitute(allowed);
        let result = (allowed != Term::FALSE).then(|| {
            let (bad, nexts) = (self.substitute(bad), nexts.iter().map(|&it| self.substitute(it)));
            let step = Step { allowed, bad, nexts: nexts.collect() };
            Cofactor(self.steps.insert_full(step).0)
        });
        self.known.insert((cofactor, position, class), result);
        self.budget.spend(TERM_TICKS * self.images.len())?;
        Ok(result)
    }

    /// The first position from `first` on whose variable the step still reads.
    pub fn first_read(&self, cofactor: Cofactor, first: usize) -> Work<Option<usize>> {
        let Step { allowed, bad, nexts } = self.step(cofactor);
        let read = cone(&self.terms, [&[*allowed, *bad], &nexts[..]].concat());
        self.budget.spend(TERM_TICKS / 2 * read.len())?;
        Ok((first..self.variables.len()).find(|&at| read.contains(&self.variables[at].term)))
    }

    fn substitute(&mut self, root: Term) -> Term {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            match self.image(term) {
                Ok(image) => {
                    self.images.insert(term, image);
                    pending.pop();
                }
                Err(missing) => pending.push(missing),
            }
        }
        self.images[&root].0
    }

    /// The entry for `term`, or what needs one first. A branch that is not taken is not looked at.
    fn image(&mut self, term: Term) -> Result<(Term, Option<KnownBits>), Term> {
        let (node, width) = (self.terms[term], self.terms.width(term));
        let needed = |term| self.images.get(&term).copied().ok_or(term);
        match node.op {
            Op::Var(_) => return Ok(needed(term).unwrap_or((term, None))),
            Op::Const(_) => return Ok(self.with_value(term)),
            Op::Ite | Op::And => match (node.op, needed(node.args[0])?) {
                (Op::Ite, (Term::TRUE, _)) => return needed(node.args[1]),
                (Op::Ite, (Term::FALSE, _)) => return needed(node.args[2]),
                (_, settled @ (Term::FALSE, _)) => return Ok(settled),
                _ => {}
            },
            _ => {}
        }
        let (arity, mut operands) = (node.op.arity(), node.args);
        let (mut values, mut is_closed) = ([KnownBits::exactly(1, 0); 3], true);
        for (operand, value) in operands[..arity].iter_mut().zip(&mut values) {
            let (image, known) = needed(*operand)?;
            (*operand, *value) = (image, known.unwrap_or(*value));
            is_closed &= known.is_some();
        }
        let known = is_closed.then(|| KnownBits::of(node.op, width, &values[..arity]));
        let image = match known.and_then(KnownBits::single) {
            Some(value) => self.terms.number(width, value),
            None if operands == node.args => return Ok((term, known)),
            None => self.terms.build(node.op, &operands[..arity]),
        };
        Ok((image, self.with_value(image).1.or(known)))
    }

    fn with_value(&self, term: Term) -> (Term, Option<KnownBits>) {
        let exactly = |value| KnownBits::exactly(self.terms.width(term), value);
        (term, self.terms.as_number(term).map(exactly))
    }
}

/// As [`Terms::cone`], in no order, and in a time that does not grow with the arena.
pub fn cone(terms: &Terms, mut pending: Vec<Term>) -> FxHashSet<Term> {
    let mut seen = FxHashSet::default();
    while let Some(term) = pending.pop() {
        if seen.insert(term) {
            pending.extend(terms[term].operands());
        }
    }
    seen
}
