//! Arrays of bytes, and bytes that rejoin into the word that they came from.

use super::{Lifetime, Word, Words};
use crate::{Op, Sort};

/// How many merges of paths the bytes of a word are followed through. Each may double the work.
const CHOICE_REACH: u32 = 6;

impl Words {
    /// A free array of bytes.
    pub fn byte_array(&self, name: String, index_width: u32) -> Word {
        let sort = self.array_sort(index_width, 8);
        self.variable_of(name, sort, Lifetime::Run)
    }

    /// The array with `cell` everywhere.
    pub fn filled(&self, index_width: u32, cell: Word) -> Word {
        let Sort::Array(sort) = self.array_sort(index_width, cell.width()) else { unreachable!() };
        self.build(Op::Fill(sort), [cell])
    }

    fn array_sort(&self, index_width: u32, cell_width: u32) -> Sort {
        self.terms.borrow_mut().array_sort(Sort::Bits(index_width), Sort::Bits(cell_width))
    }

    /// `array[index]`
    pub fn read(&self, array: Word, index: Word) -> Word {
        self.build(Op::Read, [array, index])
    }

    /// `array[index := cell]`
    pub fn write(&self, array: Word, index: Word, cell: Word) -> Word {
        self.build(Op::Write, [array, index, cell])
    }

    /// The bytes of `word`, lowest first, in the form that [`Words::join_bytes`] undoes.
    pub fn split_bytes(&self, word: Word) -> impl Iterator<Item = Word> {
        (0..word.width()).step_by(8).map(move |low| match word {
            Word::Term { width: 9.., .. } => {
                self.as_written(Op::Slice { high: low + 7, low }, word)
            }
            _ => self.slice(word, low, 8),
        })
    }

    /// The word with these bytes, lowest first.
    pub fn join_bytes(&self, bytes: &[Word]) -> Word {
        self.join_below_choices(bytes, CHOICE_REACH)
    }

    fn join_below_choices(&self, bytes: &[Word], reach: u32) -> Word {
        let choice =
            |&byte: &Word| self.view(byte).filter(|(op, _)| *op == Op::Ite).map(|(_, parts)| parts);
        if let Some(choices) = bytes.iter().map(choice).collect::<Option<Vec<_>>>()
            && reach > 0
            && choices.iter().all(|parts| parts[0] == choices[0][0])
        {
            let [then, otherwise] = [1, 2].map(|branch| {
                let bytes: Vec<_> = choices.iter().map(|parts| parts[branch]).collect();
                self.join_below_choices(&bytes, reach - 1)
            });
            return self.ite(choices[0][0], then, otherwise);
        }
        let (whole, start) = self.source(bytes[0]);
        let mut positions = (start..).step_by(8).zip(bytes);
        if positions.all(|(low, &byte)| self.source(byte) == (whole, low)) && bytes.len() > 1 {
            return self.slice(whole, start, 8 * bytes.len() as u32);
        }
        self.join(bytes.iter().map(|&byte| {
            let (whole, low) = self.source(byte);
            self.slice(whole, low, 8)
        }))
    }

    /// The word that `word` is a slice of, and the bit at which it starts there.
    fn source(&self, word: Word) -> (Word, u32) {
        match self.view(word) {
            Some((Op::Slice { low, .. }, [whole, ..])) if whole.is_machine_sized() => (whole, low),
            _ => (word, 0),
        }
    }
}
