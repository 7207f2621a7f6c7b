//! Frees the products and quotients in a condition, and keeps a few facts about them (Ackermann).
//! A SAT solver cannot see that two multipliers with equal operands agree.
//!
//! The hazard: each fact must hold of the real operator, or the abstraction loses real solutions.

use std::collections::BTreeMap;

use btor2::Op;

use crate::words::{Substitution, Word, Words};

/// A product with a constant of fewer set bits is only a few sums.
const MIN_HARD_BITS: u32 = 5;
/// The constraints between operators of one kind grow with the square of their number.
const MAX_ABSTRACTED: usize = 48;

/// A result, with its operator and its operands.
type Application = (Word, Op, [Word; 2]);

/// A condition that can hold if `condition` can.
pub fn without_hard_operators(words: &Words, condition: Word) -> Word {
    let kinds = hard_applications(words, condition);
    let free = |&(word, ..): &Application| (word, words.state_like("abstracted".into(), word));
    let mut images: Substitution = kinds.values().flatten().map(free).collect();
    let mut parts = vec![words.substitute(condition, &mut images)];
    for terms in kinds.values().map(|terms| &terms[..terms.len().min(MAX_ABSTRACTED)]) {
        for (position, &(word, op, [a, b])) in terms.iter().enumerate() {
            let own = [word, a, b].map(|it| words.substitute(it, &mut images));
            parts.push(bound(words, op, own));
            for &(other, _, [c, d]) in &terms[..position] {
                let other = [other, c, d].map(|it| words.substitute(it, &mut images));
                parts.extend(relations(words, op, own, other));
            }
        }
    }
    words.all(parts)
}

/// Grouped by operator and width.
fn hard_applications(
    words: &Words,
    condition: Word,
) -> BTreeMap<(&'static str, u32), Vec<Application>> {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for word in words.cone(&[condition]).into_iter().filter(|word| word.is_machine_sized()) {
        let Some((op, [a, b, _])) = words.view(word) else { continue };
        let is_hard = match op {
            Op::Mul => b.known().is_none_or(|factor| factor.count_ones() >= MIN_HARD_BITS),
            _ => matches!(op, Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem),
        };
        if is_hard {
            kinds.entry((op.name(), word.width())).or_default().push((word, op, [a, b]));
        }
    }
    kinds
}

/// What the operands of an unsigned division say of the size of its result.
fn bound(words: &Words, op: Op, [result, dividend, divisor]: [Word; 3]) -> Word {
    let is_too_large = match op {
        Op::Udiv => words.less(dividend, result),
        Op::Urem => words.or(words.less(dividend, result), words.not(words.less(result, divisor))),
        _ => Word::FALSE,
    };
    words.or(words.is(divisor, 0), words.not(is_too_large))
}

/// What holds between two results of `op`, each given with its operands.
fn relations(
    words: &Words,
    op: Op,
    [word, a, b]: [Word; 3],
    [other, c, d]: [Word; 3],
) -> Vec<Word> {
    let are_equal = |c, d| words.and(words.equal(a, c), words.equal(b, d));
    let is_same = words.or(are_equal(c, d), words.and((op == Op::Mul).into(), are_equal(d, c)));
    let mut relations = vec![words.or(words.not(is_same), words.equal(word, other))];
    if op == Op::Mul {
        // Strength reduction rests on `(x + k) * y == x * y + k * y`.
        for [x, y, z, w] in [[a, b, c, d], [a, b, d, c], [b, a, c, d], [b, a, d, c]] {
            let Some(k) = words.subtract(x, z).known().filter(|&k| k != 0) else { continue };
            let is_sum = words.equal(word, words.weighted_sum(other, [(y, k)]));
            relations.push(words.or(words.differ(y, w), is_sum));
        }
    }
    relations
}
