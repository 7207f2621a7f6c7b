//! Rewrites words for the states in which some literals hold.

use btor2::Op;
use btor2::word::{Substitution, Word, Words};

use super::stores::Stores;

pub struct Simplifier<'a> {
    words: &'a Words,
    /// Atoms with their values, and words with older ones that they equal.
    known: &'a Substitution,
    pub images: Substitution,
    pub stores: Stores<'a>,
}

impl<'a> Simplifier<'a> {
    pub fn new(words: &'a Words, known: &'a Substitution) -> Self {
        Self { words, known, images: Substitution::default(), stores: Stores::new(words, known) }
    }

    pub fn image(&mut self, root: Word) -> Word {
        let mut pending = vec![root];
        while let Some(&word) = pending.last() {
            if self.images.contains_key(&word) {
                pending.pop();
            } else if let Some(operand) = self.missing(word) {
                pending.push(operand);
            } else {
                let image = self
                    .known
                    .get(&word)
                    .map(|it| self.images[it])
                    .unwrap_or_else(|| self.rebuilt(word));
                self.images.insert(word, image);
            }
        }
        self.images[&root]
    }

    /// A word whose image that of `word` needs. A branch that is not taken needs none.
    fn missing(&self, word: Word) -> Option<Word> {
        let is_missing = |it: &Word| !self.images.contains_key(it);
        if let Some(other) = self.known.get(&word) {
            return Some(*other).filter(is_missing);
        }
        let (op, operands) = self.words.view(word)?;
        match self.images.get(&operands[0]).and_then(|it| it.known()).filter(|_| op == Op::Ite) {
            Some(condition) => Some(operands[2 - condition as usize]).filter(is_missing),
            None => operands[..op.arity()].iter().copied().find(is_missing),
        }
    }

    /// `word` on the images of its operands.
    pub fn rebuilt(&mut self, word: Word) -> Word {
        let (words, Some((op, mut operands))) = (self.words, self.words.view(word)) else {
            return word;
        };
        if op == Op::Ite
            && let Some(condition) = self.image(operands[0]).known()
        {
            return self.image(operands[2 - condition as usize]);
        }
        for operand in &mut operands[..op.arity()] {
            *operand = self.image(*operand);
        }
        let [a, b, _] = operands;
        match op {
            Op::Read => self.stores.read(a, b),
            // A byte that was stored is a slice as it was written, to which no rule has been applied.
            Op::Slice { low, .. } if word.width() == 8 && a.is_machine_sized() => {
                words.slice(a, low, 8)
            }
            Op::Concat => self
                .bytes(word)
                .map_or_else(|| words.with_operands(word, operands), |it| joined(words, &it)),
            Op::And | Op::Or | Op::Xor => {
                narrowed(words, op, [a, b]).unwrap_or_else(|| words.with_operands(word, operands))
            }
            // match: c < a   result: !(a < c + 1)
            Op::Ult | Op::Slt
                if a.known().is_some() && words.binary(op, a, words.offset(a, 1)) == Word::TRUE =>
            {
                words.not(words.binary(op, b, words.offset(a, 1)))
            }
            _ => words.with_operands(word, operands),
        }
    }

    /// The images of the bytes of what may be a load, lowest first.
    fn bytes(&mut self, mut word: Word) -> Option<Vec<Word>> {
        let (words, mut bytes) = (self.words, Vec::new());
        let is_load = [16, 32, 64].contains(&word.width());
        while let Some((Op::Concat, [high, low, _])) =
            words.view(word).filter(|it| is_load && it.1[0].width() == 8)
        {
            bytes.push(self.image(high));
            word = low;
        }
        let rest = (!bytes.is_empty()).then(|| self.image(word))?;
        bytes.extend((0..rest.width()).step_by(8).rev().map(|low| words.slice(rest, low, 8)));
        bytes.reverse();
        Some(bytes)
    }
}

/// The word with these `bytes`. The rewriter may have taken each from another part of it.
fn joined(words: &Words, bytes: &[Word]) -> Word {
    let width = 8 * bytes.len() as u32;
    let whole = match words.view(bytes[bytes.len() - 1]) {
        _ if bytes.len() == 1 => return bytes[0],
        Some((Op::Slice { high, .. }, [whole, ..])) if high + 1 >= width => {
            Some(words.slice(whole, high + 1 - width, width))
        }
        Some((Op::Sext(_), _)) => {
            Some(words.sign_extend(joined(words, &bytes[..bytes.len() / 2]), width))
        }
        None => Some(words.zero_extend(joined(words, &bytes[..bytes.len() / 2]), width)),
        _ => None,
    };
    let has_bytes =
        |it: &Word| (0..).zip(bytes).all(|(at, &byte)| words.slice(*it, 8 * at, 8) == byte);
    whole.filter(has_bytes).unwrap_or_else(|| words.join_bytes(bytes))
}

/// match:  (0 ++ a) op (0 ++ b), on bits or bytes that a compiler has kept in registers
/// result: 0 ++ (a op b)
fn narrowed(words: &Words, op: Op, operands: [Word; 2]) -> Option<Word> {
    let whole = Some(operands[0]).filter(|it| it.is_machine_sized())?.width();
    let bits = operands.map(|it| words.known_bits(it).significant_bits());
    let width = [1, u8::BITS].into_iter().find(|&it| bits[0].max(bits[1]) <= it && it < whole)?;
    let [a, b] = operands.map(|it| words.slice(it, 0, width));
    Some(words.zero_extend(words.binary(op, a, b), whole))
}
