//! Reads the text of a model, in one pass and without rewriting.
//!
//! Traces are replayed on what this returns, so every term stays as the file wrote it.

pub(crate) mod constants;
mod cycles;
mod ids;

use rustc_hash::FxHashMap;

pub use self::cycles::cyclic_state;
use self::ids::{Definition, Ids};
use crate::format::tokens::{self, LineResult, Words, quote};
use crate::{
    BitVec, Justice, MAX_ARRAY_NESTING, MAX_WIDTH, Meter, Model, Op, ParseError, Signal, Sort,
    State, Term,
};

/// The most lines that a model may have, apart from blank ones and comments.
pub const MAX_NODES: usize = 30_000_000;
/// As in `1 bad 2`, with the end of the line.
const MIN_LINE_BYTES: usize = 8;

/// The model that `text` states, whatever memory that takes.
pub fn parse(text: &[u8]) -> Result<Model, ParseError> {
    parse_within(text, &Meter::unlimited())
}

/// The model that `text` states.
pub fn parse_within(text: &[u8], meter: &Meter) -> Result<Model, ParseError> {
    if text.len() > MAX_NODES * MIN_LINE_BYTES
        && let Some((line, _)) = tokens::lines(text).nth(MAX_NODES)
    {
        return Err(ParseError { line, cause: format!("the limit is {MAX_NODES} nodes") });
    }
    let (model, states) = Default::default();
    let mut parser = Parser { model, ids: Ids::for_text(text), states, meter };
    for (line, words) in tokens::lines(text) {
        parser.line(line, words).map_err(|cause| ParseError { line, cause })?;
    }
    // Each question works on a clone.
    parser.model.terms.share();
    match cyclic_state(&parser.model) {
        None => Ok(parser.model),
        Some(state) => Err(ParseError {
            line: parser.states[&state].init_line,
            cause: "cyclic `init`: the value depends on the state that it initialises".into(),
        }),
    }
}

struct Parser<'m> {
    model: Model,
    ids: Ids,
    states: FxHashMap<Term, StatePlace>,
    meter: &'m Meter,
}

/// Where a state is in the model, and its `init` in the file.
struct StatePlace {
    position: usize,
    init_line: usize,
}

impl Parser<'_> {
    fn line(&mut self, line: usize, mut words: Words) -> LineResult<()> {
        self.meter.charge(words.memory())?;
        let id = words.number("an id")?;
        if id == 0 {
            return Err("ids start at 1".into());
        }
        if self.ids.get(id).is_some() {
            return Err(format!("id {id} is already defined"));
        }
        let definition = match words.expect("a keyword")? {
            b"sort" => Definition::Sort(self.sort_line(words)?),
            b"input" => Definition::Term(self.input_line(id, words)?),
            b"state" => Definition::Term(self.state_line(id, words)?),
            b"init" => self.init_line(line, words)?,
            b"next" => self.next_line(words)?,
            b"justice" => self.justice_line(words)?,
            keyword @ (b"bad" | b"constraint" | b"fair" | b"output") => {
                self.signal_line(id, keyword, words)?
            }
            keyword => Definition::Term(self.term_line(id, keyword, words)?),
        };
        self.ids.insert(id, definition, self.meter)
    }

    fn sort_line(&mut self, mut words: Words) -> LineResult<Sort> {
        let sort = match words.expect("`bitvec` or `array`")? {
            b"bitvec" => match words.number("a width")? {
                width @ 1..=MAX_WIDTH => Sort::Bits(width),
                width => return Err(format!("the width {width} is not from 1 to {MAX_WIDTH}")),
            },
            b"array" => {
                let (index, element) = (self.sort(&mut words)?, self.sort(&mut words)?);
                self.model.terms.array_sort(index, element)
            }
            other => return Err(format!("expected `bitvec` or `array`, found {}", quote(other))),
        };
        if self.nesting(sort) > MAX_ARRAY_NESTING {
            return Err(format!("the sort nests more than {MAX_ARRAY_NESTING} arrays"));
        }
        words.symbol().map(|_| sort)
    }

    /// Counts the arrays in both index and element, since depth alone allows exponential size.
    fn nesting(&self, sort: Sort) -> u32 {
        let Sort::Array(array) = sort else { return 0 };
        let shape = self.model.terms[array];
        1 + self.nesting(shape.index) + self.nesting(shape.element)
    }

    fn input_line(&mut self, id: u64, words: Words) -> LineResult<Term> {
        let signal = self.variable(id, words)?;
        let term = signal.term;
        self.model.inputs.push(signal);
        Ok(term)
    }

    fn state_line(&mut self, id: u64, words: Words) -> LineResult<Term> {
        let signal = self.variable(id, words)?;
        let term = signal.term;
        self.states.insert(term, StatePlace { position: self.model.states.len(), init_line: 0 });
        self.model.states.push(State { signal, init: None, next: None });
        Ok(term)
    }

    fn variable(&mut self, id: u64, mut words: Words) -> LineResult<Signal> {
        let sort = self.sort(&mut words)?;
        Ok(Signal { term: self.model.terms.variable(sort), name: words.symbol()?, id: Some(id) })
    }

    fn init_line(&mut self, line: usize, words: Words) -> LineResult<Definition> {
        let (state, value) = self.assignment(words)?;
        let sort = self.model.terms.sort(state);
        let value = self.filled(sort, value).unwrap_or(value);
        self.check_sort("the initial value", value, sort)?;
        let place = self.states.get_mut(&state).expect("only states are assigned");
        place.init_line = line;
        match self.model.states[place.position].init.replace(value) {
            None => Ok(Definition::Statement),
            Some(_) => Err("the state already has an `init`".into()),
        }
    }

    /// The term of `sort` that is `value`, or that has `value` in every cell at some depth.
    fn filled(&mut self, sort: Sort, value: Term) -> Option<Term> {
        match sort {
            _ if sort == self.model.terms.sort(value) => Some(value),
            Sort::Bits(_) => None,
            Sort::Array(array) => {
                let cell = self.filled(self.model.terms[array].element, value)?;
                self.model.terms.apply(Op::Fill(array), &[cell]).ok()
            }
        }
    }

    fn next_line(&mut self, words: Words) -> LineResult<Definition> {
        let (state, value) = self.assignment(words)?;
        self.check_sort("the next value", value, self.model.terms.sort(state))?;
        match self.model.states[self.states[&state].position].next.replace(value) {
            None => Ok(Definition::Statement),
            Some(_) => Err("the state already has a `next`".into()),
        }
    }

    /// The state and the value of an `init` or a `next`.
    fn assignment(&mut self, mut words: Words) -> LineResult<(Term, Term)> {
        let sort = self.sort(&mut words)?;
        let (state, value) = (self.operand(&mut words)?, self.operand(&mut words)?);
        if !self.states.contains_key(&state) {
            return Err("the first operand must be a state".into());
        }
        self.check_sort("the state", state, sort)?;
        words.symbol().map(|_| (state, value))
    }

    fn justice_line(&mut self, mut words: Words) -> LineResult<Definition> {
        let count: u64 = words.number("the number of conditions")?;
        let mut conditions = Vec::new();
        for _ in 0..count {
            conditions.push(self.condition(&mut words)?);
        }
        self.model.justice.push(Justice { conditions, name: words.symbol()? });
        Ok(Definition::Statement)
    }

    fn signal_line(&mut self, id: u64, keyword: &[u8], mut words: Words) -> LineResult<Definition> {
        let (term, signals) = match keyword {
            b"bad" => (self.condition(&mut words)?, &mut self.model.bads),
            b"constraint" => (self.condition(&mut words)?, &mut self.model.constraints),
            b"fair" => (self.condition(&mut words)?, &mut self.model.fairness),
            _ => (self.operand(&mut words)?, &mut self.model.outputs),
        };
        signals.push(Signal { term, name: words.symbol()?, id: Some(id) });
        Ok(Definition::Statement)
    }

    fn term_line(&mut self, id: u64, keyword: &[u8], mut words: Words) -> LineResult<Term> {
        let term = match keyword {
            b"const" | b"constd" | b"consth" | b"zero" | b"one" | b"ones" => {
                self.constant(keyword, &mut words)?
            }
            b"slice" | b"uext" | b"sext" => self.indexed_operation(keyword, &mut words)?,
            _ => self.plain_operation(keyword, &mut words)?,
        };
        if let name @ Some(_) = words.symbol()? {
            self.model.wires.push(Signal { term, name, id: Some(id) });
        }
        Ok(term)
    }

    fn constant(&mut self, keyword: &[u8], words: &mut Words) -> LineResult<Term> {
        let Sort::Bits(width) = self.sort(words)? else {
            return Err("a constant must be a bit-vector".into());
        };
        self.meter.charge(width as usize / 8)?;
        let value = match keyword {
            b"zero" => BitVec::zero(width),
            b"one" => BitVec::one(width),
            b"ones" => BitVec::ones(width),
            b"const" => constants::binary(words.expect("the constant")?, width)?,
            b"constd" => constants::decimal(words.expect("the constant")?, width)?,
            _ => constants::hexadecimal(words.expect("the constant")?, width)?,
        };
        Ok(self.model.terms.constant(value))
    }

    fn indexed_operation(&mut self, keyword: &[u8], words: &mut Words) -> LineResult<Term> {
        let (sort, operand) = (self.sort(words)?, self.operand(words)?);
        let op = match keyword {
            b"uext" => Op::Uext(words.number("a number of bits")?),
            b"sext" => Op::Sext(words.number("a number of bits")?),
            _ => Op::Slice { high: words.number("a high bit")?, low: words.number("a low bit")? },
        };
        self.apply(op, &[operand], sort)
    }

    fn plain_operation(&mut self, keyword: &[u8], words: &mut Words) -> LineResult<Term> {
        let op =
            Op::from_name(keyword).ok_or_else(|| format!("unknown keyword {}", quote(keyword)))?;
        let sort = self.sort(words)?;
        let operands = &mut [Term::FALSE; 3][..op.arity()];
        for operand in operands.iter_mut() {
            *operand = self.operand(words)?;
        }
        self.apply(op, operands, sort)
    }

    fn apply(&mut self, op: Op, operands: &[Term], declared: Sort) -> LineResult<Term> {
        let term = self.model.terms.apply(op, operands).map_err(|error| error.0)?;
        self.check_sort("the result", term, declared).map(|()| term)
    }

    fn sort(&self, words: &mut Words) -> LineResult<Sort> {
        let id = words.number("the id of a sort")?;
        match self.definition(id)? {
            Definition::Sort(sort) => Ok(sort),
            _ => Err(format!("id {id} is no sort")),
        }
    }

    fn condition(&mut self, words: &mut Words) -> LineResult<Term> {
        let term = self.operand(words)?;
        self.check_sort("the condition", term, Sort::BOOL).map(|()| term)
    }

    fn operand(&mut self, words: &mut Words) -> LineResult<Term> {
        let word = words.expect("an operand")?;
        let complemented = word.strip_prefix(b"-");
        let id = tokens::number(complemented.unwrap_or(word), "the id of an operand")?;
        match self.definition(id)? {
            Definition::Term(term) if complemented.is_none() => Ok(term),
            Definition::Term(term) => (self.model.terms.apply(Op::Not, &[term]))
                .map_err(|_| format!("id {id} is an array, which cannot be negated")),
            Definition::Sort(_) => Err(format!("id {id} is a sort, not an operand")),
            Definition::Statement => Err(format!("id {id} has no value, so it is no operand")),
        }
    }

    fn definition(&self, id: u64) -> LineResult<Definition> {
        self.ids.get(id).ok_or_else(|| format!("id {id} is not defined on an earlier line"))
    }

    fn check_sort(&self, what: &str, term: Term, wanted: Sort) -> LineResult<()> {
        let terms = &self.model.terms;
        if terms.sort(term) == wanted {
            return Ok(());
        }
        let (found, wanted) = (terms.describe(terms.sort(term)), terms.describe(wanted));
        Err(format!("{what} is {found}, where {wanted} is expected"))
    }
}
