//! One engine's conversation with a library.

use std::collections::HashMap;

use btor2::{Op, Sort, Term, TermMap, Terms, Value, Walk};
use engine::protocol::{Datum, Message, Reachability, Reply, Request, SharedTerms};

use crate::encode::{Encoding, Vocabulary};

/// Up to this width, tests hold the libraries to explicit enumeration.
const TINY_INDEX_WIDTH: u32 = 2;

/// Why a library gives no answer, in words that follow its name.
pub type Declined = String;

/// An incremental SMT solver.
pub trait Library: Vocabulary {
    /// Called before a check, with what its terms and all earlier ones ask of the solver.
    fn prepare(&mut self, demands: Demands) -> Result<(), Declined>;

    fn assert(&mut self, fact: Self::Expression);

    fn check(&mut self, assumptions: &[Self::Expression]) -> Result<bool, Declined>;

    /// After a satisfiable check.
    fn value(&self, variable: &Self::Expression) -> Result<Value, Declined>;

    /// After an unsatisfiable check: whether it needed each of these of its assumptions.
    fn core(&self, assumptions: &[Self::Expression]) -> Vec<bool>;

    fn reach(
        &self,
        _: &mut Terms,
        _: &mut SharedTerms,
        _: Reachability,
    ) -> Result<Reply, Declined> {
        Err("solves no Horn clauses".into())
    }

    /// What commands in SMT-LIB print. They know nothing of the terms.
    fn run_script(&self, _: &str) -> Result<String, Declined> {
        Err("runs no scripts".into())
    }
}

/// The parts of the theory of arrays that terms use.
#[derive(Clone, Copy, Default)]
pub struct Demands {
    pub arrays: bool,
    pub nested_arrays: bool,
    pub array_equality: bool,
    /// An equality with a side that is made from a constant array.
    pub constant_array_equality: bool,
    /// Enough writes to cover every index of an array that is not tiny.
    pub covering_writes: bool,
}

pub struct Session<L: Library> {
    library: L,
    terms: Terms,
    shared: SharedTerms,
    encoding: Encoding<L>,
    demands: Demands,
    /// The arrays that are made from a constant one.
    filled: TermMap<()>,
    /// How many writes there are, by the width of the index.
    writes: HashMap<u32, u64>,
    facts: Vec<Term>,
    /// The values that have been looked up since the last check.
    model: HashMap<Term, Value>,
}

impl<L: Library> Session<L> {
    pub fn new(library: L) -> Self {
        Self {
            library,
            terms: Terms::default(),
            shared: SharedTerms::default(),
            encoding: Encoding::new(),
            demands: Demands::default(),
            filled: TermMap::default(),
            writes: HashMap::new(),
            facts: Vec::new(),
            model: HashMap::new(),
        }
    }

    pub fn answer(&mut self, request: Message<Request>) -> Message<Reply> {
        self.shared.learn(&mut self.terms, request.news);
        let body = self.reply(request.body).unwrap_or_else(Reply::Declined);
        Message { news: self.shared.take_news(), body }
    }

    fn reply(&mut self, request: Request) -> Result<Reply, Declined> {
        Ok(match request {
            Request::Check { facts, assumptions } => Reply::Satisfiable(
                self.check(&self.shared.terms(&facts), &self.shared.terms(&assumptions))?,
            ),
            Request::Values(wanted) => {
                let values = self.shared.terms(&wanted).into_iter();
                let values = values.map(|term| self.value(term).map(Datum::from));
                Reply::Values(values.collect::<Result<_, _>>()?)
            }
            Request::Core(assumptions) => {
                let assumptions = self.encode(&self.shared.terms(&assumptions));
                Reply::Core(self.library.core(&assumptions))
            }
            Request::Reach(question) => {
                self.library.reach(&mut self.terms, &mut self.shared, question)?
            }
            Request::Script(commands) => Reply::Printed(self.library.run_script(&commands)?),
        })
    }

    fn check(&mut self, facts: &[Term], assumptions: &[Term]) -> Result<bool, Declined> {
        let (asserted, assumed) = (self.encode(facts), self.encode(assumptions));
        self.library.prepare(self.demands)?;
        asserted.into_iter().for_each(|fact| self.library.assert(fact));
        self.facts.extend(facts);
        self.model.clear();
        let is_satisfiable = self.library.check(&assumed)?;
        // Solvers decide these parts of the theory more reliably than they give arrays for them.
        if is_satisfiable && (self.demands.array_equality || self.demands.nested_arrays) {
            for condition in [&self.facts[..], assumptions].concat() {
                if !self.value(condition)?.is_true() {
                    return Err("gave arrays that do not satisfy the query".into());
                }
            }
        }
        Ok(is_satisfiable)
    }

    fn encode(&mut self, roots: &[Term]) -> Vec<L::Expression> {
        let Self { library, terms, encoding, demands, filled, writes, .. } = self;
        let mut survey = |term: Term| {
            let node = terms[term];
            let has_filled_operand = node.operands().iter().any(|&below| filled.contains(below));
            if let Sort::Array(sort) = node.sort {
                demands.arrays = true;
                demands.nested_arrays |= terms[sort].element.is_array();
                if let (Op::Write, Sort::Bits(width)) = (node.op, terms[sort].index) {
                    let count = writes.entry(width).or_default();
                    *count += 1;
                    demands.covering_writes |= width > TINY_INDEX_WIDTH && count.ilog2() >= width;
                }
                if has_filled_operand || matches!(node.op, Op::Fill(_)) {
                    filled.insert(term, ());
                }
            } else if node.op == Op::Eq && terms.sort(node.args[0]).is_array() {
                demands.array_equality = true;
                demands.constant_array_equality |= has_filled_operand;
            }
        };
        roots.iter().map(|&root| encoding.encode(library, terms, root, &mut survey)).collect()
    }

    /// Only variables are looked up, so any term has a value and all of them agree.
    fn value(&mut self, root: Term) -> Result<&Value, Declined> {
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(&self.terms, |term| self.model.contains_key(&term)) {
            let value = match (self.terms.is_variable(term), self.encoding.get(term)) {
                (true, Some(variable)) => self.library.value(variable)?,
                (true, None) => Value::zero(&self.terms, self.terms.sort(term)),
                (false, _) => self.terms.evaluate_node(term, |operand| &self.model[&operand]),
            };
            self.model.insert(term, value);
        }
        Ok(&self.model[&root])
    }
}
