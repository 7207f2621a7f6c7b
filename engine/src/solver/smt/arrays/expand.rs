//! Defines a troublesome read once and for all, as a choice among the values written below it.
//!
//! A lemma covers one way through the writes, and a read may need one for each write. The choice
//! covers all ways in the size of the longest.

use btor2::Term;

use super::Round;

/// A read is expanded once it has had a lemma for every so many arrays below it.
const ARRAYS_PER_VIOLATION: usize = 200;

impl Round<'_> {
    /// Counts a violation of `read`. True if it is expanded now, and so needs no other lemma.
    pub(super) fn expand(&mut self, read: Term) -> bool {
        if self.arrays.expanded.contains(&read) {
            return true;
        }
        let violations = self.arrays.violations.entry(read).or_default();
        *violations += 1;
        let limit = *violations * ARRAYS_PER_VIOLATION;
        let [array, index, _] = self.terms[read].args;
        let Some(expansion) =
            self.terms.expand_read(array, index, limit).filter(|&choice| choice != read)
        else {
            return false;
        };
        self.arrays.expanded.insert(read);
        self.lemmas.push(vec![self.terms.equal(read, expansion)]);
        true
    }
}
