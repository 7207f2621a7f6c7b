//! An invariant as text for people: one condition a line, in the notation of Verilog.

use btor2::{Model, Op, Sort, Term, TermMap, Terms};
use rustc_hash::FxHashMap;

use crate::system::{Invariant, conjuncts};

/// A term that is used twice gets a name if its text is longer than this.
const MAX_REPEATED_LENGTH: usize = 32;
/// Any term gets a name beyond this length, or a chain of terms would take quadratic time.
const MAX_LENGTH: usize = 500;

/// How loosely the outermost operator of a phrase binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Atom,
    Prefix,
    Arithmetic,
    Comparison,
    Conjunction,
    Disjunction,
    /// Operators whose place few readers know by heart.
    Unclear,
}

#[derive(Clone)]
struct Phrase {
    text: String,
    level: Level,
}

/// How a term is written, and how its complement is.
struct Wording {
    plain: Phrase,
    negated: Phrase,
}

struct Writer<'a> {
    terms: &'a Terms,
    wordings: TermMap<Wording>,
    /// The lines that explain names which the model lacks.
    definitions: Vec<String>,
}

/// The conjuncts of `invariant`, then a line for each name that is not the model's.
pub fn infix(model: &Model, invariant: &Invariant) -> String {
    let mut terms = invariant.terms.clone();
    let whole = terms.all(invariant.conjuncts.iter().copied());
    let mut conditions = conjuncts(&terms, whole);
    conditions.sort();
    if conditions.is_empty() {
        conditions.push(Term::TRUE);
    }
    let helpers: TermMap<_> = invariant.helpers.iter().map(|helper| (helper.var, helper)).collect();
    let steps = |var| helpers.get(var).into_iter().flat_map(|state| [state.init, state.next]);
    let cone = terms.cone_through(conditions.iter().copied(), |var| steps(var).flatten());

    let writer = Writer::new(&terms, &cone, &names(model));
    let text = |term| &writer.wordings[term].plain.text;
    let mut lines: Vec<String> = conditions.iter().map(|&term| text(term).clone()).collect();
    lines.extend(writer.definitions.iter().cloned());
    for helper in cone.iter().filter_map(|&term| helpers.get(term)) {
        let [init, next] =
            [helper.init, helper.next].map(|term| term.map_or("anything", |t| text(t)));
        lines.push(format!("where {} starts as {init} and becomes {next}", text(helper.var)));
    }
    if invariant.depth > 1 {
        lines.push(format!("by induction over {} steps", invariant.depth));
    }
    lines.join("\n")
}

/// Each variable's symbol, or its position where the symbol is missing or ambiguous.
fn names(model: &Model) -> TermMap<String> {
    let inputs = model.inputs.iter().enumerate().map(|(k, input)| ("input", k, input));
    let states = model.states.iter().enumerate().map(|(k, state)| ("state", k, &state.signal));
    let variables = inputs.chain(states);
    let mut bearers: FxHashMap<&str, usize> = FxHashMap::default();
    for symbol in variables.clone().filter_map(|(.., signal)| signal.name.as_deref()) {
        *bearers.entry(symbol).or_default() += 1;
    }
    variables
        .map(|(kind, position, signal)| {
            let symbol = signal.name.as_deref().filter(|symbol| bearers[symbol] == 1);
            (signal.term, symbol.map_or_else(|| format!("@{kind}{position}"), quoted))
        })
        .collect()
}

/// A symbol, in quotes if it could be taken for anything else.
fn quoted(symbol: &str) -> String {
    let is_word = symbol.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && symbol.chars().all(|c| c.is_alphanumeric() || "_.$".contains(c))
        && !["true", "false", "anything"].contains(&symbol);
    if is_word { symbol.into() } else { format!("{symbol:?}") }
}

impl<'a> Writer<'a> {
    fn new(terms: &'a Terms, cone: &[Term], names: &TermMap<String>) -> Self {
        let mut uses = vec![0usize; terms.count()];
        for &operand in cone.iter().flat_map(|&term| terms[term].operands()) {
            uses[operand.index()] += 1;
        }
        let mut writer = Self { terms, wordings: TermMap::default(), definitions: Vec::new() };
        let mut helpers = (0..).map(|count| format!("@helper{count}"));
        for &term in cone {
            let wording = if terms.is_variable(term) {
                let name = names.get(term).cloned().or_else(|| helpers.next());
                writer.with_complement(term, Level::Atom, name.unwrap_or_default())
            } else {
                let longest = if uses[term.index()] > 1 { MAX_REPEATED_LENGTH } else { MAX_LENGTH };
                writer.shortened(term, longest)
            };
            writer.wordings.insert(term, wording);
        }
        writer
    }

    fn shortened(&mut self, term: Term, longest: usize) -> Wording {
        let wording = self.wording(term);
        if wording.plain.text.len() <= longest {
            return wording;
        }
        let name = format!("@{}", self.definitions.len() + 1);
        self.definitions.push(format!("where {name} = {}", wording.plain.text));
        self.with_complement(term, Level::Atom, name)
    }

    fn wording(&self, term: Term) -> Wording {
        use Level::*;
        let node = self.terms[term];
        let [a, b, c] = node.args;
        let plain = |operand, level| self.wordings[operand].plain.within(level);
        let negated = |operand, level| self.wordings[operand].negated.within(level);
        let joined = |sign, level| format!("{} {sign} {}", plain(a, level), plain(b, level));
        let comparison = |sign, opposite| Wording {
            plain: Comparison.phrase(joined(sign, Arithmetic)),
            negated: Comparison.phrase(joined(opposite, Arithmetic)),
        };
        let is_condition = node.sort == Sort::BOOL;
        let (level, text) = match node.op {
            Op::Not => {
                let Wording { plain, negated } = &self.wordings[a];
                return Wording { plain: negated.clone(), negated: plain.clone() };
            }
            Op::And if is_condition => {
                let either = format!("{} || {}", negated(a, Disjunction), negated(b, Disjunction));
                let both = Conjunction.phrase(joined("&&", Conjunction));
                return Wording { plain: both, negated: Disjunction.phrase(either) };
            }
            Op::Xor if is_condition => return comparison("!=", "=="),
            Op::Eq => return comparison("==", "!="),
            Op::Ult => return comparison("<", ">="),
            Op::Const(_) if is_condition => (Atom, (term == Term::TRUE).to_string()),
            Op::Const(id) => (Atom, self.terms[id].number().to_string()),
            Op::And => (Unclear, joined("&", Prefix)),
            Op::Xor => (Unclear, joined("^", Prefix)),
            Op::Add => (Arithmetic, joined("+", Prefix)),
            Op::Sub => (Arithmetic, joined("-", Prefix)),
            Op::Mul => (Arithmetic, joined("*", Prefix)),
            Op::Udiv => (Arithmetic, joined("/", Prefix)),
            Op::Urem => (Arithmetic, joined("%", Prefix)),
            Op::Sll => (Arithmetic, joined("<<", Prefix)),
            Op::Srl => (Arithmetic, joined(">>", Prefix)),
            Op::Sra => (Arithmetic, joined(">>>", Prefix)),
            Op::Slice { high, low } if high == low => (Atom, format!("{}[{low}]", plain(a, Atom))),
            Op::Slice { high, low } => (Atom, format!("{}[{high}:{low}]", plain(a, Atom))),
            Op::Concat => (Atom, format!("{{{}, {}}}", self.sized(a), self.sized(b))),
            Op::Sext(added) => (Atom, format!("sext({}, {added})", plain(a, Unclear))),
            Op::Read => (Atom, format!("{}[{}]", plain(a, Atom), plain(b, Unclear))),
            Op::Ite => {
                let condition = plain(a, Comparison);
                (Unclear, format!("{condition} ? {} : {}", self.sized(b), self.sized(c)))
            }
            op => {
                let operands: Vec<_> = node.operands().iter().map(|&o| plain(o, Unclear)).collect();
                (Atom, format!("{}({})", op.name(), operands.join(", ")))
            }
        };
        self.with_complement(term, level, text)
    }

    /// An operand whose width no other operand gives away.
    fn sized(&self, term: Term) -> String {
        match self.terms.as_constant(term) {
            Some(constant) => format!("{}'d{}", constant.width(), constant.number()),
            None => self.wordings[term].plain.within(Level::Comparison),
        }
    }

    fn with_complement(&self, term: Term, level: Level, text: String) -> Wording {
        let sign = if self.terms.sort(term) == Sort::BOOL { '!' } else { '~' };
        let plain = level.phrase(text);
        Wording {
            negated: Level::Prefix.phrase(format!("{sign}{}", plain.within(Level::Atom))),
            plain,
        }
    }
}

impl Level {
    fn phrase(self, text: String) -> Phrase {
        Phrase { text, level: self }
    }
}

impl Phrase {
    /// The text for a place that takes nothing looser than `loosest`.
    fn within(&self, loosest: Level) -> String {
        if self.level <= loosest { self.text.clone() } else { format!("({})", self.text) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VARIABLES: &str = "1 sort bitvec 1\n2 sort bitvec 8\n3 sort array 2 2\n4 state 1 busy\n\
        5 state 2 cpu.x\n6 state 2\n7 state 3 memory\n8 input 1 a+b\n9 constd 2 10\n";

    /// The text of the invariant that excludes the bad states of the model.
    fn written(lines: &str) -> String {
        let model = btor2::parse(format!("{VARIABLES}{lines}").as_bytes()).unwrap();
        let crate::system::System { mut terms, bad, .. } =
            crate::system::System::whole(&model, None);
        let conjuncts = vec![terms.not(bad)];
        infix(&model, &Invariant::new(terms, conjuncts))
    }

    #[test]
    fn negations_move_inwards_and_names_stay_apart_from_operators() {
        assert_eq!(written("10 and 1 4 -8\n11 bad 10\n"), "!busy || \"a+b\"");
        assert_eq!(written("10 ult 1 5 9\n11 bad 10\n12 bad 4\n"), "cpu.x >= 10\n!busy");
        assert_eq!(
            written("10 read 2 7 6\n11 and 2 5 10\n12 eq 1 11 9\n13 bad 12\n"),
            "(cpu.x & memory[@state2]) != 10"
        );
    }

    #[test]
    fn a_shared_term_is_written_once() {
        let squares: String = (10..200).map(|id| format!("{} mul 2 {id} {id}\n", id + 1)).collect();
        let text = written(&format!("10 add 2 5 6\n{squares}201 eq 1 200 9\n202 bad 201\n"));
        assert!(text.len() < 10_000, "{}", text.len());
        assert!(text.contains("\nwhere @1 = (cpu.x + @state2) * (cpu.x + @state2)\n"), "{text}");
    }
}
