//! Checks equalities of arrays through their cells.
//!
//! Arrays that differ do so at a witness index. Equal ones agree at every index that is read or
//! written, and at one that is not written; the completed arrays repeat that cell everywhere else.

use btor2::{BitVec, Op, Sort, Term};
use runtime::Work;
use rustc_hash::FxHashSet;

use super::Round;

impl Round<'_> {
    pub(super) fn check_equality(&mut self, equality: Term) -> Work<()> {
        if self.holds(equality)? {
            self.equalities.push((equality, FxHashSet::default()));
            return Ok(());
        }
        let sort = Sort::Bits(self.index_width(equality));
        let witness =
            *self.arrays.witnesses.entry(equality).or_insert_with(|| self.terms.variable(sort));
        let agreement = self.agreement(equality, witness);
        let difference = self.terms.not(agreement);
        self.require(equality, difference)
    }

    /// Looks at each true equality at the indices that are new to it.
    pub(super) fn instantiate_equalities(&mut self) -> Work<()> {
        for position in 0..self.equalities.len() {
            let equality = self.equalities[position].0;
            let width = self.index_width(equality);
            self.pick_unwritten(width);
            let seen = &mut self.equalities[position].1;
            let of_width = self.indices.iter().filter(|((other, _), _)| *other == width);
            let new: Vec<Term> = of_width
                .filter(|((_, value), _)| seen.insert(value.clone()))
                .map(|(_, &index)| index)
                .collect();
            for index in new {
                let (unless, agreement) =
                    (self.terms.not(equality), self.agreement(equality, index));
                self.require(unless, agreement)?;
            }
        }
        Ok(())
    }

    fn pick_unwritten(&mut self, width: u32) {
        let candidates =
            (0..1u64 << width.min(u64::BITS - 1)).map(|number| BitVec::new(width, number));
        if let Some(index) =
            { candidates }.find(|index| !self.written.contains(&(width, index.clone())))
        {
            let constant = self.terms.constant(index.clone());
            self.indices.entry((width, index.clone())).or_insert(constant);
            self.arrays.unwritten.insert(width, index);
        }
    }

    /// Makes `consequence` hold, given that `unless` does not.
    fn require(&mut self, unless: Term, consequence: Term) -> Work<()> {
        self.pending.push(consequence);
        if !self.holds(consequence)? {
            self.lemmas.push(vec![unless, consequence]);
        }
        Ok(())
    }

    /// Whether the sides agree at `index`. The reads are not simplified, so they meet every write.
    fn agreement(&mut self, equality: Term, index: Term) -> Term {
        let [a, b, _] = self.terms[equality].args;
        let [a, b] = [a, b]
            .map(|array| self.terms.apply(Op::Read, &[array, index]).expect("the index fits"));
        self.terms.equal(a, b)
    }

    fn index_width(&self, equality: Term) -> u32 {
        let shape = self.terms.shape(self.terms[equality].args[0]).expect("the sides are arrays");
        shape.index_width()
    }
}
