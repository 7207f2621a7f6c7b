//! Words: diagrams whose leaves are numbers of up to 64 bits.

use crate::cache::{Family, Tag};
use crate::{ByteSet, Diagram, Forest, Meter, Operator, Result, Var};

impl<M: Meter> Forest<M> {
    /// The word that is the value of `var`.
    pub fn byte(&mut self, var: Var) -> Result<Diagram> {
        let leaves = (0..256).map(|value| self.leaf(value)).collect::<Result<Vec<_>>>()?;
        let start = self.drafts.len();
        (0..=u8::MAX)
            .zip(leaves)
            .for_each(|(value, leaf)| self.draft(ByteSet::single(value), leaf));
        self.finish(var, start)
    }

    /// `operator` on the low `width` bits of two words. Panics unless the width is 1 to 64.
    pub fn word(
        &mut self,
        operator: Operator,
        width: u32,
        a: Diagram,
        b: Diagram,
    ) -> Result<Diagram> {
        assert!((1..=u64::BITS).contains(&width), "a word has 1 to 64 bits");
        let tag = self.cache.tag(Family::Word(operator, width));
        self.zipped(tag, a, b, &|a, b| operator.evaluate(width, a, b))
    }

    /// Any function of one word.
    pub fn map(&mut self, word: Diagram, function: impl Fn(u64) -> u64) -> Result<Diagram> {
        self.zip(word, Diagram::EMPTY, |value, _| function(value))
    }

    /// Any function of two words.
    pub fn zip(
        &mut self,
        a: Diagram,
        b: Diagram,
        function: impl Fn(u64, u64) -> u64,
    ) -> Result<Diagram> {
        let tag = self.cache.fresh_tag();
        self.zipped(tag, a, b, &function)
    }

    fn zipped(
        &mut self,
        tag: Tag,
        a: Diagram,
        b: Diagram,
        function: &impl Fn(u64, u64) -> u64,
    ) -> Result<Diagram> {
        match self.as_constant(a).zip(self.as_constant(b)) {
            Some((a, b)) => self.leaf(function(a, b)),
            None => self.apply(tag, a, b, |forest, a, b| forest.zipped(tag, a, b, function)),
        }
    }
}
