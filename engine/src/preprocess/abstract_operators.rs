//! Operator abstraction: products and quotients as uninterpreted functions (Burch and Dill,
//! "Automatic verification of pipelined microprocessor control").
//!
//! A SAT solver cannot see that two multipliers with equal operands agree. So each such operator
//! becomes a read of a table at both its operands. Only what is unsatisfiable then carries over.

use btor2::word::{Substitution, Word, Words};
use btor2::{Op, Sort, Term, Terms};
use rustc_hash::FxHashMap;

/// A narrower product or quotient is cheap enough as gates.
const MIN_WIDTH: u32 = 8;
/// A product with a constant of fewer set bits is only a few sums.
const MIN_FACTOR_BITS: usize = 5;
/// The lemmas between the applications of one operator grow with the square of their number.
const MAX_RELATED: usize = 48;

/// Whether `term` is a multiplication or division that is worth abstracting.
pub fn is_hard_operator(terms: &Terms, term: Term) -> bool {
    let node = terms[term];
    let is_hard = match (node.op, terms.as_constant(node.args[1])) {
        (Op::Mul, Some(factor)) => factor.number().count_ones() >= MIN_FACTOR_BITS,
        (op, _) => matches!(op, Op::Mul | Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem),
    };
    is_hard && terms.width(term) >= MIN_WIDTH
}

/// An array variable for each operator and width that has been abstracted.
#[derive(Default)]
pub struct OperatorTables(FxHashMap<(Op, Sort), Term>);

impl OperatorTables {
    /// Each table with its operator.
    pub fn iter(&self) -> impl Iterator<Item = (Term, Op)> {
        self.0.iter().map(|(&(op, _), &table)| (table, op))
    }

    /// `term` as a read of its table, if it is a hard operator.
    pub fn look_up(&mut self, terms: &mut Terms, term: Term) -> Term {
        if !is_hard_operator(terms, term) {
            return term;
        }
        let node = terms[term];
        let operands = terms.concat(node.args[0], node.args[1]);
        let table = *self.0.entry((node.op, node.sort)).or_insert_with(|| {
            let sort = terms.array_sort(terms.sort(operands), node.sort);
            terms.variable(sort)
        });
        terms.read(table, operands)
    }

    /// A condition without hard operators that can hold if `condition` can. It comes with lemmas
    /// about them, each of which must hold of the real operator.
    pub fn abstract_condition(&mut self, words: &Words, condition: Word) -> Word {
        let mut images = Substitution::default();
        let (mut applications, mut lemmas) = (Vec::<(Op, [Word; 3])>::new(), Vec::new());
        for word in words.cone(&[condition]).into_iter().filter(|word| word.is_machine_sized()) {
            if words.with_terms([word], |terms, [it]| is_hard_operator(terms, it).into()).is_zero()
            {
                continue;
            }
            let exact = words.substitute(word, &mut images);
            let result = words.with_terms([exact], |terms, [it]| self.look_up(terms, it));
            images.insert(word, result);
            let Some((op, [a, b, _])) = words.view(exact).filter(|_| result != exact) else {
                continue;
            };
            lemmas.push(bound(words, op, [result, a, b]));
            let alike = applications.iter().filter(|it| it.0 == op && it.1[0].width() == a.width());
            for &(_, earlier) in alike.take(MAX_RELATED) {
                lemmas.extend(relations(words, op, [result, a, b], earlier));
            }
            applications.push((op, [result, a, b]));
        }
        words.and(words.substitute(condition, &mut images), words.all(lemmas))
    }
}

/// `b != 0 -> a / b <= a`, and `b != 0 -> a % b <= a & a % b < b`.
fn bound(words: &Words, op: Op, [result, a, b]: [Word; 3]) -> Word {
    let is_too_large = match op {
        Op::Udiv => words.less(a, result),
        Op::Urem => words.or(words.less(a, result), words.not(words.less(result, b))),
        _ => Word::FALSE,
    };
    words.or(words.is(b, 0), words.not(is_too_large))
}

/// What holds between two results of `op`, each given with its operands. Congruence follows from
/// the table too, but here the rewriter often decides it.
fn relations(words: &Words, op: Op, [own, a, b]: [Word; 3], [other, c, d]: [Word; 3]) -> Vec<Word> {
    let are_equal = |c, d| words.and(words.equal(a, c), words.equal(b, d));
    let is_same = words.or(are_equal(c, d), words.and((op == Op::Mul).into(), are_equal(d, c)));
    let mut relations = vec![words.or(words.not(is_same), words.equal(own, other))];
    if op == Op::Mul {
        // Strength reduction rests on `(x + k) * y == x * y + k * y`.
        for [x, y, z, w] in [[a, b, c, d], [a, b, d, c], [b, a, c, d], [b, a, d, c]] {
            let Some(k) = words.subtract(x, z).known().filter(|&k| k != 0) else { continue };
            let is_sum = words.equal(own, words.weighted_sum(other, [(y, k)]));
            relations.push(words.or(words.differ(y, w), is_sum));
        }
    }
    relations
}
