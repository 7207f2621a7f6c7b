//! Core terms as the expressions of an SMT library.
//!
//! SMT-LIB tells conditions from words of one bit, and BTOR2 does not. Every term of one bit is
//! kept as a condition, on which solvers reason best, and is converted where a word is needed.

use btor2::{BitVec, Op, Sort, Term, TermMap, Terms, Walk};

/// The ways to make a library's expressions.
pub trait Vocabulary {
    type Expression: Clone;

    /// A word, even of one bit.
    fn constant(&self, value: &BitVec) -> Self::Expression;

    /// A new variable, which is a condition if `sort` is [`Sort::BOOL`].
    fn variable(&self, terms: &Terms, sort: Sort) -> Self::Expression;

    /// `not`, `and` or `xor` on conditions.
    fn connective(&self, op: Op, operands: &[Self::Expression]) -> Self::Expression;

    /// A core operator with the sorts that SMT-LIB gives it. `eq` and `ite` take conditions too.
    fn operation(&self, terms: &Terms, op: Op, operands: &[Self::Expression]) -> Self::Expression;
}

/// The expression for each term that has been encoded.
pub struct Encoding<V: Vocabulary>(TermMap<V::Expression>);

impl<V: Vocabulary> Encoding<V> {
    pub fn new() -> Self {
        Self(TermMap::default())
    }

    pub fn get(&self, term: Term) -> Option<&V::Expression> {
        self.0.get(term)
    }

    /// The expression for `root`. `on_new` sees each term that is new, after its operands.
    pub fn encode(
        &mut self,
        vocabulary: &V,
        terms: &Terms,
        root: Term,
        mut on_new: impl FnMut(Term),
    ) -> V::Expression {
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(terms, |term| self.0.contains(term)) {
            let expression = self.node(vocabulary, terms, term);
            self.0.insert(term, expression);
            on_new(term);
        }
        self.0[root].clone()
    }

    fn node(&self, vocabulary: &V, terms: &Terms, term: Term) -> V::Expression {
        let node = terms[term];
        let bit = |value: bool| vocabulary.constant(&value.into());
        let kept = |&operand: &Term| self.0[operand].clone();
        let word = |operand: &Term| match terms.sort(*operand) {
            Sort::BOOL => {
                vocabulary.operation(terms, Op::Ite, &[kept(operand), bit(true), bit(false)])
            }
            _ => kept(operand),
        };
        let as_kept = || node.operands().iter().map(kept).collect::<Vec<_>>();
        let as_words = || node.operands().iter().map(word).collect::<Vec<_>>();
        let is_condition = node.sort == Sort::BOOL;
        let word = match node.op {
            Op::Var(_) => return vocabulary.variable(terms, node.sort),
            Op::Not | Op::And | Op::Xor if is_condition => {
                return vocabulary.connective(node.op, &as_kept());
            }
            Op::Eq | Op::Ite => return vocabulary.operation(terms, node.op, &as_kept()),
            Op::Ult => return vocabulary.operation(terms, node.op, &as_words()),
            Op::Const(id) => vocabulary.constant(&terms[id]),
            op => vocabulary.operation(terms, op, &as_words()),
        };
        if is_condition { vocabulary.operation(terms, Op::Eq, &[word, bit(true)]) } else { word }
    }
}
