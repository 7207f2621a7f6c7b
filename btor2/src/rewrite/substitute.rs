//! Rewrites whole terms from the leaves up.

use crate::{Op, Sort, Term, TermMap, Terms, Walk};

impl Terms {
    /// `root`, simplified, with each term that `images` lists replaced by its image.
    ///
    /// `images` also remembers the results, so one table serves many roots.
    pub fn substitute(&mut self, root: Term, images: &mut TermMap<Term>) -> Term {
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(self, |term| images.contains(term)) {
            let image = self.rebuild(term, |operand| images[operand]);
            images.insert(term, image);
        }
        images[root]
    }

    /// A simplified copy here of `root` in another arena. `copies` remembers the terms copied;
    /// a variable that it does not list gets a new one.
    pub fn import(&mut self, from: &Self, root: Term, copies: &mut TermMap<Term>) -> Term {
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(from, |term| copies.contains(term)) {
            let node = from[term];
            let operands = node.args.map(|operand| copies.get(operand).copied().unwrap_or(operand));
            let copy = match (node.op, self.import_sort(from, node.sort)) {
                (Op::Const(id), _) => self.constant(from[id].clone()),
                (Op::Var(_), sort) => self.variable(sort),
                (Op::Fill(_), Sort::Array(sort)) => self.build(Op::Fill(sort), &operands[..1]),
                (op, _) => self.build(op, &operands[..op.arity()]),
            };
            copies.insert(term, copy);
        }
        copies[root]
    }

    fn import_sort(&mut self, from: &Self, sort: Sort) -> Sort {
        let Sort::Array(array) = sort else { return sort };
        let index = self.import_sort(from, from[array].index);
        let element = self.import_sort(from, from[array].element);
        self.array_sort(index, element)
    }

    /// `term`, simplified, over the images of its operands. A leaf stays as it is.
    pub fn rebuild(&mut self, term: Term, image: impl Fn(Term) -> Term) -> Term {
        let mut node = self[term];
        if matches!(node.op, Op::Const(_) | Op::Var(_)) {
            return term;
        }
        for operand in &mut node.args[..node.op.arity()] {
            *operand = image(*operand);
        }
        self.build(node.op, node.operands())
    }
}
