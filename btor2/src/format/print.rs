//! Writes a model as BTOR2 text.
//!
//! Inputs come first, then the states, each after its `init` value as btor2tools demands, then the
//! other terms, the `next` lines and the properties. A sort is declared just before its first use.

use std::io::{self, BufWriter, ErrorKind, Write};

use rustc_hash::FxHashMap;

use crate::{Model, Node, Op, Signal, Sort, State, Term, TermMap, Terms, Walk};

/// The widest index of an array that is filled by writing each cell, at two lines a cell.
const MAX_SPELLED_INDEX_WIDTH: u32 = 12;

/// What [`print()`] keeps of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrintStyle {
    /// Every term and no symbol. Printing what this prints changes nothing.
    Canonical,
    /// The names of inputs, states and properties, and only the terms that something refers to.
    WithSymbols,
}

/// Writes `model` with dense ids and decimal constants.
///
/// BTOR2 can say [`Op::Fill`] only as an `init`, so any other adds a state. A large array that is
/// filled with what can change fails with [`ErrorKind::InvalidInput`], as does a variable that is
/// not declared.
pub fn print(model: &Model, style: PrintStyle, out: impl Write) -> io::Result<()> {
    let mut printer = Printer {
        terms: &model.terms,
        style,
        out: BufWriter::with_capacity(1 << 16, out),
        last_id: 0,
        sorts: FxHashMap::default(),
        printed: TermMap::default(),
    };
    printer.variables(model)?;
    if style == PrintStyle::Canonical {
        // Every arena holds the two truth values, so they are printed only where they are used.
        let is_written = |&term: &Term| term > Term::TRUE && !is_fill(&model.terms, term);
        for term in model.terms.iter().filter(is_written) {
            printer.term(term)?;
        }
    }
    printer.statements(model)?;
    printer.out.flush()
}

/// Whether what [`print()`] writes with symbols equals `model` in unreachable states too, as a
/// certificate must. It does not if a large array is filled other than as a whole `init`.
pub fn prints_exactly(model: &Model) -> bool {
    let terms = &model.terms;
    let inits = model.states.iter().filter_map(|state| state.init).map(|i| below_fills(terms, i));
    let nexts = model.states.iter().filter_map(|state| state.next);
    let lines = [&model.outputs, &model.constraints, &model.bads, &model.fairness];
    let lines = lines.into_iter().flatten().map(|line| line.term);
    let justice = model.justice.iter().flat_map(|justice| justice.conditions.iter().copied());
    let cone = terms.cone(inits.chain(nexts).chain(lines).chain(justice));
    cone.into_iter().all(|term| match terms[term].op {
        Op::Fill(array) => matches!(terms[array].index, Sort::Bits(..=MAX_SPELLED_INDEX_WIDTH)),
        _ => true,
    })
}

fn below_fills(terms: &Terms, mut term: Term) -> Term {
    while is_fill(terms, term) {
        term = terms[term].args[0];
    }
    term
}

fn unprintable(cause: &str) -> io::Result<Id> {
    Err(io::Error::new(ErrorKind::InvalidInput, cause))
}

fn is_fill(terms: &Terms, term: Term) -> bool {
    matches!(terms[term].op, Op::Fill(_))
}

/// The states in the model's order, but each after those that its `init` needs.
fn in_init_order(model: &Model) -> Vec<&State> {
    let states: TermMap<&State> = model.states.iter().map(|s| (s.signal.term, s)).collect();
    let mut done = TermMap::default();
    let mut order = Vec::with_capacity(model.states.len());
    for state in &model.states {
        let mut walk = Walk::to(state.signal.term);
        while let Some(term) = walk.next(&model.terms, |term| done.contains(term)) {
            let state = states.get(term).copied();
            if let Some(init) = state.and_then(|state| state.init).filter(|&i| !done.contains(i)) {
                walk.detour(init);
            } else {
                done.insert(term, ());
                order.extend(state);
            }
        }
    }
    order
}

type Id = u32;

#[derive(Clone, Copy)]
struct Printed {
    id: Id,
    /// Whether no variable is below the term.
    is_constant: bool,
}

struct Printer<'m, W: Write> {
    terms: &'m Terms,
    style: PrintStyle,
    out: BufWriter<W>,
    last_id: Id,
    sorts: FxHashMap<Sort, Id>,
    printed: TermMap<Printed>,
}

impl<W: Write> Printer<'_, W> {
    fn variables(&mut self, model: &Model) -> io::Result<()> {
        for input in &model.inputs {
            self.variable("input", input)?;
        }
        for state in in_init_order(model) {
            let init = state.init.map(|init| self.initial_value(init)).transpose()?;
            let [sort, id] = self.variable("state", &state.signal)?;
            if let Some(init) = init {
                self.start_line("init", &[sort, id])?;
                writeln!(self.out, " {init}")?;
            }
        }
        Ok(())
    }

    /// Gives the ids of the sort and of the variable.
    fn variable(&mut self, keyword: &str, signal: &Signal) -> io::Result<[Id; 2]> {
        let sort = self.sort(self.terms.sort(signal.term))?;
        let id = self.line(keyword, &[sort], signal.name.as_deref())?;
        self.printed.insert(signal.term, Printed { id, is_constant: false });
        Ok([sort, id])
    }

    /// The operand for an `init` line, which is negative for a complement.
    fn initial_value(&mut self, init: Term) -> io::Result<i64> {
        let value = below_fills(self.terms, init);
        let id = self.term(value)?;
        // btor2tools fills an array with a negated constant, but not with a `not` line.
        Ok(match self.terms[value] {
            Node { op: Op::Not, args: [operand, ..], .. } if value != init => {
                -i64::from(self.printed[operand].id)
            }
            _ => id.into(),
        })
    }

    fn statements(&mut self, model: &Model) -> io::Result<()> {
        for state in in_init_order(model) {
            if let Some(next) = state.next {
                let sort = self.sort(self.terms.sort(next))?;
                let numbers = [sort, self.term(state.signal.term)?, self.term(next)?];
                self.line("next", &numbers, None)?;
            }
        }
        self.signals("output", &model.outputs)?;
        self.signals("constraint", &model.constraints)?;
        self.signals("bad", &model.bads)?;
        self.signals("fair", &model.fairness)?;
        for justice in &model.justice {
            let mut numbers = vec![justice.conditions.len() as u32];
            for &condition in &justice.conditions {
                numbers.push(self.term(condition)?);
            }
            self.line("justice", &numbers, justice.name.as_deref())?;
        }
        Ok(())
    }

    fn signals(&mut self, keyword: &str, signals: &[Signal]) -> io::Result<()> {
        for signal in signals {
            let id = self.term(signal.term)?;
            self.line(keyword, &[id], signal.name.as_deref())?;
        }
        Ok(())
    }

    /// The id of `root`, after printing whatever it needs.
    fn term(&mut self, root: Term) -> io::Result<Id> {
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(self.terms, |term| self.printed.contains(term)) {
            let is_constant =
                self.terms[term].operands().iter().all(|&below| self.printed[below].is_constant);
            let id = self.node(term, is_constant)?;
            self.printed.insert(term, Printed { id, is_constant });
        }
        Ok(self.printed[root].id)
    }

    fn node(&mut self, term: Term, is_constant: bool) -> io::Result<Id> {
        let node = self.terms[term];
        let sort = self.sort(node.sort)?;
        let mut numbers = [sort; 4];
        for (number, &operand) in numbers[1..].iter_mut().zip(node.operands()) {
            *number = self.printed[operand].id;
        }
        let (keyword, first) = (node.op.name(), numbers[1]);
        match node.op {
            Op::Var(_) => unprintable("a variable is neither an input nor a state"),
            Op::Fill(array) => match self.terms[array].index {
                Sort::Bits(width @ ..=MAX_SPELLED_INDEX_WIDTH) => {
                    self.fill_by_writes(sort, width, first)
                }
                _ if is_constant => self.fill_by_init(sort, first),
                _ => unprintable("BTOR2 cannot fill a large array anew at every step"),
            },
            Op::Const(constant) => {
                self.start_line(keyword, &[sort])?;
                writeln!(self.out, " {}", self.terms[constant].number()).map(|()| self.last_id)
            }
            Op::Slice { high, low } => self.line(keyword, &[sort, first, high, low], None),
            Op::Uext(added) | Op::Sext(added) => self.line(keyword, &[sort, first, added], None),
            op => self.line(keyword, &numbers[..=op.arity()], None),
        }
    }

    /// Hides every cell of a new state, so the array is full even in the unreachable states that
    /// the check of a certificate looks at.
    fn fill_by_writes(&mut self, sort: Id, index_width: u32, cell: Id) -> io::Result<Id> {
        let index_sort = self.sort(Sort::Bits(index_width))?;
        let mut array = self.line("state", &[sort], None)?;
        for index in 0..1 << index_width {
            let index = self.line("constd", &[index_sort, index], None)?;
            array = self.line("write", &[sort, array, index, cell], None)?;
        }
        Ok(array)
    }

    /// A new state that is full in every reachable state.
    fn fill_by_init(&mut self, sort: Id, cell: Id) -> io::Result<Id> {
        let state = self.line("state", &[sort], None)?;
        self.line("init", &[sort, state, cell], None)?;
        self.line("next", &[sort, state, state], None).map(|_| state)
    }

    fn sort(&mut self, sort: Sort) -> io::Result<Id> {
        if let Some(&id) = self.sorts.get(&sort) {
            return Ok(id);
        }
        let id = match sort {
            Sort::Bits(width) => self.line("sort bitvec", &[width], None)?,
            Sort::Array(array) => {
                let shape = self.terms[array];
                let numbers = [self.sort(shape.index)?, self.sort(shape.element)?];
                self.line("sort array", &numbers, None)?
            }
        };
        self.sorts.insert(sort, id);
        Ok(id)
    }

    fn line(&mut self, keyword: &str, numbers: &[u32], name: Option<&str>) -> io::Result<Id> {
        self.start_line(keyword, numbers)?;
        if let (Some(name), PrintStyle::WithSymbols) = (name, self.style) {
            write!(self.out, " {}", as_symbol(name))?;
        }
        self.out.write_all(b"\n").map(|()| self.last_id)
    }

    /// Avoids `write!`, which would take most of the time.
    fn start_line(&mut self, keyword: &str, numbers: &[u32]) -> io::Result<()> {
        let mut digits = itoa::Buffer::new();
        self.last_id += 1;
        self.out.write_all(digits.format(self.last_id).as_bytes())?;
        self.out.write_all(b" ")?;
        self.out.write_all(keyword.as_bytes())?;
        for &number in numbers {
            self.out.write_all(b" ")?;
            self.out.write_all(digits.format(number).as_bytes())?;
        }
        Ok(())
    }
}

/// `name` as one word that starts no comment.
pub(crate) fn as_symbol(name: &str) -> String {
    let word = name.replace(|c: char| c.is_whitespace() || c.is_control(), "_");
    if word.is_empty() || word.starts_with(';') { format!("_{word}") } else { word }
}
