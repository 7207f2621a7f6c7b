//! The terms that two processes both know, each in its own arena. A term is sent only once.

use btor2::{BitVec, Op, Sort, Term, TermMap, Terms, Walk};
use serde::{Deserialize, Serialize};

/// The position of a term among those that have been sent, in either direction.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Id(u32);

/// How to make the next shared term.
#[derive(Debug, Serialize, Deserialize)]
pub enum Definition {
    Constant(Vec<bool>),
    Variable(Widths),
    Slice {
        of: Id,
        high: u32,
        low: u32,
    },
    Uext(Id, u32),
    Sext(Id, u32),
    Fill(Id, Widths),
    /// The position of the operator in [`Op::PLAIN`], and its operands.
    Plain(usize, Vec<Id>),
}

/// A sort: the width of each index, outermost first, and that of the bit-vectors inside.
#[derive(Debug, Serialize, Deserialize)]
pub struct Widths(Vec<u32>, u32);

/// One side's table of the shared terms. Every call must pass the same arena.
#[derive(Debug, Default)]
pub struct SharedTerms {
    terms: Vec<Term>,
    ids: TermMap<Id>,
    news: Vec<Definition>,
}

impl SharedTerms {
    /// The id of `root`. The other side knows it once it has the news.
    pub fn share(&mut self, terms: &Terms, root: Term) -> Id {
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(terms, |term| self.ids.contains(term)) {
            self.news.push(self.definition(terms, term));
            self.add(term);
        }
        self.ids[root]
    }

    /// As [`SharedTerms::share`], for each of `roots`.
    pub fn share_all(&mut self, terms: &Terms, roots: &[Term]) -> Vec<Id> {
        roots.iter().map(|&root| self.share(terms, root)).collect()
    }

    /// The terms shared since the last call, which the next message must carry.
    pub fn take_news(&mut self) -> Vec<Definition> {
        std::mem::take(&mut self.news)
    }

    /// Makes the terms that the other side has shared, as core terms.
    pub fn learn(&mut self, terms: &mut Terms, news: Vec<Definition>) {
        for definition in news {
            let term = match definition {
                Definition::Constant(bits) => terms.constant(BitVec::from_bits(bits)),
                Definition::Variable(widths) => {
                    let sort = widths.sort(terms);
                    terms.variable(sort)
                }
                Definition::Slice { of, high, low } => terms.slice(self.term(of), high, low),
                Definition::Uext(of, added) => terms.zero_extend(self.term(of), added),
                Definition::Sext(of, added) => terms.sign_extend(self.term(of), added),
                Definition::Fill(cell, widths) => {
                    let Sort::Array(sort) = widths.sort(terms) else {
                        panic!("a fill is an array")
                    };
                    terms.build(Op::Fill(sort), &[self.term(cell)])
                }
                Definition::Plain(op, operands) => {
                    terms.build(Op::PLAIN[op], &self.terms(&operands))
                }
            };
            self.add(term);
        }
    }

    /// This side's term for `id`.
    pub fn term(&self, id: Id) -> Term {
        self.terms[id.0 as usize]
    }

    /// This side's term for each of `ids`.
    pub fn terms(&self, ids: &[Id]) -> Vec<Term> {
        ids.iter().map(|&id| self.term(id)).collect()
    }

    fn add(&mut self, term: Term) {
        self.ids.insert(term, Id(self.terms.len() as u32));
        self.terms.push(term);
    }

    fn definition(&self, terms: &Terms, term: Term) -> Definition {
        let node = terms[term];
        let first = || self.ids[node.args[0]];
        match node.op {
            Op::Const(id) => Definition::Constant(terms[id].bits().collect()),
            Op::Var(_) => Definition::Variable(Widths::of(terms, node.sort)),
            Op::Slice { high, low } => Definition::Slice { of: first(), high, low },
            Op::Uext(added) => Definition::Uext(first(), added),
            Op::Sext(added) => Definition::Sext(first(), added),
            Op::Fill(_) => Definition::Fill(first(), Widths::of(terms, node.sort)),
            op => Definition::Plain(
                Op::PLAIN.iter().position(|&plain| plain == op).expect("the rest are plain"),
                node.operands().iter().map(|&operand| self.ids[operand]).collect(),
            ),
        }
    }
}

impl Widths {
    fn of(terms: &Terms, mut sort: Sort) -> Self {
        let mut indices = Vec::new();
        loop {
            match sort {
                Sort::Bits(width) => return Self(indices, width),
                Sort::Array(array) => {
                    indices.push(terms[array].index_width());
                    sort = terms[array].element;
                }
            }
        }
    }

    fn sort(&self, terms: &mut Terms) -> Sort {
        let around = |element, &index| terms.array_sort(Sort::Bits(index), element);
        self.0.iter().rev().fold(Sort::Bits(self.1), around)
    }
}
