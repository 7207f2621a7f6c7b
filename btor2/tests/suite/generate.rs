//! Random models, values and traces.

use std::collections::HashMap;
use std::fmt::Write;

use fastrand::Rng;
use rotor_btor2::{ArrayValue, BitVec, Model, Op, Sort, Term, Terms, Trace, Value};

/// A bit-vector that is often one at which operators change their behaviour.
pub fn bits(rng: &mut Rng, width: u32) -> BitVec {
    match rng.u8(..10) {
        0 => BitVec::zero(width),
        1 => BitVec::ones(width),
        2 => BitVec::most_negative(width),
        3 => BitVec::new(width, rng.u32(..=width + 1)),
        4 => BitVec::new(width, 1u128 << rng.u32(..width.min(128))),
        _ => BitVec::from_bits((0..width).map(|_| rng.bool())),
    }
}

pub fn value(rng: &mut Rng, terms: &Terms, sort: Sort) -> Value {
    let shape = match sort {
        Sort::Bits(width) => return bits(rng, width).into(),
        Sort::Array(array) => terms[array],
    };
    let mut array = ArrayValue::filled(value(rng, terms, shape.element));
    for _ in 0..rng.u8(..4) {
        let index = value(rng, terms, shape.index).bits().clone();
        array.cells.insert(index, value(rng, terms, shape.element));
    }
    array.into()
}

/// A value for every free variable at each of `length` steps.
pub fn trace(rng: &mut Rng, model: &Model, length: usize) -> Trace {
    let step = |step| {
        let states = model.states.iter();
        let free = states.filter(|s| if step == 0 { s.init.is_none() } else { s.next.is_none() });
        let variables = free.map(|state| &state.signal).chain(&model.inputs);
        variables.map(|v| (v.term, value(rng, &model.terms, model.terms.sort(v.term)))).collect()
    };
    Trace { steps: (0..length).map(step).collect() }
}

/// Well-sorted terms, each made of earlier ones.
pub struct Pool {
    pub terms: Terms,
    pub members: Vec<Term>,
}

impl Pool {
    /// Bit-vectors of one bit and of two other widths, an array and an array of those.
    pub fn sorts(rng: &mut Rng, terms: &mut Terms) -> [Sort; 5] {
        let index = Sort::Bits(rng.u32(1..=3));
        let element = Sort::Bits(rng.choice([2, 3, 4, 5, 8, 64, 65, 130]).unwrap());
        let array = terms.array_sort(index, element);
        [Sort::BOOL, index, element, array, terms.array_sort(index, array)]
    }

    /// A member, half of the time among the newest so that terms nest.
    fn pick(&self, rng: &mut Rng) -> Term {
        let oldest = if rng.bool() { 0 } else { self.members.len().saturating_sub(4) };
        self.members[rng.usize(oldest..self.members.len())]
    }

    pub fn pick_of(&self, rng: &mut Rng, sort: Sort) -> Term {
        let fitting: Vec<_> =
            self.members.iter().filter(|&&t| self.terms.sort(t) == sort).collect();
        *rng.choice(fitting).unwrap()
    }

    /// Adds the application of some operator. With `fills`, that may be an [`Op::Fill`].
    pub fn grow(&mut self, rng: &mut Rng, fills: bool) -> Term {
        // The rules for these operators look into their operands, so they must meet often.
        const FREQUENT: [Op; 8] =
            [Op::Add, Op::Not, Op::Eq, Op::Ite, Op::Concat, Op::Xor, Op::Read, Op::Write];
        loop {
            let op = match (rng.u8(..12), self.terms.sort(self.pick(rng))) {
                (0 | 1, Sort::Bits(width)) => {
                    let high = rng.u32(..width);
                    Op::Slice { high, low: rng.u32(..=high) }
                }
                (2, _) => rng.choice([Op::Uext, Op::Sext]).unwrap()(rng.u32(..3)),
                (3, Sort::Array(array)) if fills => Op::Fill(array),
                (4..8, _) => rng.choice(FREQUENT).unwrap(),
                _ => *rng.choice(Op::PLAIN).unwrap(),
            };
            for _ in 0..100 {
                let operands: Vec<Term> = (0..op.arity()).map(|_| self.pick(rng)).collect();
                let Ok(term) = self.terms.apply(op, &operands) else { continue };
                if !matches!(self.terms.sort(term), Sort::Bits(300..)) {
                    self.members.push(term);
                    return term;
                }
            }
        }
    }
}

/// The text of a model that btor2tools accepts, with a symbol on every line that has a value.
pub fn model_text(seed: u64) -> String {
    let mut terms = Terms::default();
    let mut rng = Rng::with_seed(seed);
    let sorts = Pool::sorts(&mut rng, &mut terms);
    let pool = Pool { terms, members: Vec::new() };
    let mut author = Author { rng, pool, text: String::new(), last_id: 0, ids: HashMap::new() };
    let states = author.variables(sorts);
    for _ in 0..25 {
        author.operation();
    }
    author.statements(&states);
    author.text
}

struct Author {
    rng: Rng,
    pool: Pool,
    text: String,
    last_id: u32,
    ids: HashMap<Term, u32>,
}

impl Author {
    fn line(&mut self, content: String) -> u32 {
        self.last_id += self.rng.u32(1..=2);
        writeln!(self.text, "{} {content}", self.last_id).unwrap();
        self.last_id
    }

    /// Declares `sort` anew, since sorts compare by shape.
    fn sort(&mut self, sort: Sort) -> u32 {
        let content = match sort {
            Sort::Bits(width) => format!("sort bitvec {width}"),
            Sort::Array(array) => {
                let shape = self.pool.terms[array];
                format!("sort array {} {}", self.sort(shape.index), self.sort(shape.element))
            }
        };
        self.line(content)
    }

    fn define(&mut self, term: Term, keyword: &str, rest: &str) -> u32 {
        let sort = self.sort(self.pool.terms.sort(term));
        let id = self.line(format!("{keyword} {sort}{rest} n{}", self.last_id));
        self.ids.insert(term, id);
        id
    }

    fn leaf(&mut self, sort: Sort, keyword: &str, rest: &str) -> Term {
        let term = self.pool.terms.variable(sort);
        self.pool.members.push(term);
        self.define(term, keyword, rest);
        term
    }

    fn constant(&mut self, width: u32) -> Term {
        let value = bits(&mut self.rng, width);
        let (keyword, digits) = match self.rng.u8(..5) {
            0 => ("const", format!(" {value}")),
            1 => ("consth", format!(" {:x}", value.number())),
            2 if value.is_negative() => ("constd", format!(" -{}", value.negate().number())),
            3 => (self.rng.choice(["zero", "one", "ones"]).unwrap(), String::new()),
            _ => ("constd", format!(" {}", value.number())),
        };
        self.leaf(Sort::Bits(width), keyword, &digits)
    }

    fn operand(&mut self, term: Term) -> String {
        let is_negated = !self.pool.terms.sort(term).is_array() && self.rng.u8(..5) == 0;
        format!(" {}{}", if is_negated { "-" } else { "" }, self.ids[&term])
    }

    fn assign(&mut self, keyword: &str, state: Term, value: Term) {
        let (sort, value) = (self.sort(self.pool.terms.sort(state)), self.operand(value));
        self.line(format!("{keyword} {sort} {}{value}", self.ids[&state]));
    }

    fn variables(&mut self, sorts: [Sort; 5]) -> Vec<Term> {
        let mut states = Vec::new();
        for sort in sorts {
            let cell = match sort {
                Sort::Bits(_) => sort,
                Sort::Array(array) => self.pool.terms[array].element,
            };
            let constant = match cell {
                Sort::Bits(width) => Some(self.constant(width)),
                Sort::Array(_) => None,
            };
            let [first, second] = [(); 2].map(|()| self.leaf(sort, "state", ""));
            for (state, init) in [(first, constant), (second, Some(first))] {
                if let Some(init) = init.filter(|_| self.rng.bool()) {
                    self.assign("init", state, init);
                }
            }
            states.extend([first, second]);
            self.leaf(sort, "input", "");
        }
        states
    }

    fn operation(&mut self) {
        let term = self.pool.grow(&mut self.rng, false);
        let node = self.pool.terms[term];
        let mut rest: String = node.operands().iter().map(|&term| self.operand(term)).collect();
        match node.op {
            Op::Slice { high, low } => rest += &format!(" {high} {low}"),
            Op::Uext(added) | Op::Sext(added) => rest += &format!(" {added}"),
            _ => {}
        }
        self.define(term, node.op.name(), &rest);
    }

    fn statements(&mut self, states: &[Term]) {
        for &state in states {
            if self.rng.u8(..5) > 0 {
                let next = self.pool.pick_of(&mut self.rng, self.pool.terms.sort(state));
                self.assign("next", state, next);
            }
        }
        for keyword in ["bad", "constraint", "output", "bad", "fair", "justice 1"] {
            let condition = self.pool.pick_of(&mut self.rng, Sort::BOOL);
            let condition = self.operand(condition);
            self.line(format!("{keyword}{condition} p{}", self.last_id));
        }
    }
}
