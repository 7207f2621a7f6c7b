//! What an invariant may speak of: the live words at each location, and the program's own
//! comparisons and constants.

use std::collections::BTreeSet;

use btor2::{Op, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::words::{Export, Lifetime, Word, Words};

/// The most words of each kind at one location. Relations grow with the square of it.
const MAX_COLUMNS: usize = 16;
const MAX_CONDITIONS: usize = 48;

/// Where one side is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Location<W> {
    pub counter: W,
    pub value: u64,
}

/// A word of the model with its name.
pub struct Column {
    pub name: String,
    /// Whether 32 bits tell its values apart.
    pub is_narrow: bool,
    /// Its low 32 bits, and the ways to read it as 64 bits.
    pub narrow: Term,
    pub wide: Vec<Term>,
}

/// What can be said at one location, or about the call.
#[derive(Default)]
pub struct Topic {
    pub columns: Vec<Column>,
    pub conditions: Vec<(Term, String)>,
}

pub struct Vocabulary {
    /// The states that together say where all sides are.
    pub counters: Vec<Term>,
    pub locations: Vec<(Location<Term>, String, Topic)>,
    /// What never changes.
    pub call: Topic,
    /// The constants that the program compares with.
    pub thresholds: BTreeSet<u64>,
}

/// The locations of a model that is being built.
#[derive(Default)]
pub struct Wording {
    pub counters: Vec<Word>,
    locations: Vec<(Location<Word>, String)>,
    /// For each variable, the position of its location and the word that it stands in.
    variables: FxHashMap<Word, (usize, Word)>,
}

/// The variables that a word depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Support {
    Call,
    Location(usize),
    Mixed,
}

impl Wording {
    pub fn add(&mut self, location: Location<Word>, name: String, variables: Vec<(Word, Word)>) {
        let position = self.locations.len();
        self.variables
            .extend(variables.into_iter().map(|(variable, word)| (variable, (position, word))));
        self.locations.push((location, name));
    }

    /// `cone` holds the live words, operands first.
    pub fn vocabulary(self, words: &Words, cone: &[Word], export: &mut Export) -> Vocabulary {
        let mut topics: Vec<Topic> = self.locations.iter().map(|_| Topic::default()).collect();
        let (mut call, mut thresholds) = (Topic::default(), BTreeSet::from([0]));
        let (mut supports, mut listed) = (FxHashMap::default(), FxHashSet::default());
        let mut list = |topic: &mut Topic, word: Word, name, export: &mut Export| {
            if (8..=64).contains(&word.width())
                && topic.columns.len() < MAX_COLUMNS
                && listed.insert(word)
            {
                topic.columns.push(Column::new(words, word, name, export));
            }
        };
        for &word in cone {
            let Some((op, operands)) = words.view(word) else { continue };
            let operands = &operands[..op.arity()];
            let support = self.support(words, word, operands, &supports);
            supports.insert(word, support);
            let topic = match support {
                Support::Call => &mut call,
                Support::Location(position) => &mut topics[position],
                Support::Mixed => continue,
            };
            let is_comparison = matches!(op, Op::Eq | Op::Ult | Op::Slt);
            if let Op::Var(_) = op {
                let standing = self.variables.get(&word).map_or(word, |&(_, standing)| standing);
                let is_offset = words.constant_part(standing) != 0;
                list(topic, if is_offset { word } else { standing }, words.describe(word), export);
            } else if is_comparison && topic.conditions.len() < MAX_CONDITIONS {
                topic.conditions.push((export.term(word), words.describe(word)));
            }
            if support != Support::Call && (is_comparison || matches!(op, Op::Add | Op::Sub)) {
                for &operand in
                    operands.iter().filter(|&&operand| words.lifetime(operand) == Lifetime::Run)
                {
                    match operand.known() {
                        Some(value) if is_comparison => drop(thresholds.insert(value)),
                        Some(_) => {}
                        None => list(&mut call, operand, words.describe(operand), export),
                    }
                }
            }
        }
        let live: FxHashSet<Word> = cone.iter().copied().collect();
        let counters = self.counters.iter().filter(|counter| live.contains(counter));
        let counters = counters.map(|&counter| export.term(counter)).collect();
        let located = |((Location { counter, value }, name), topic)| {
            (Location { counter: export.term(counter), value }, name, topic)
        };
        let locations = self.locations.into_iter().zip(topics).map(located).collect();
        Vocabulary { counters, locations, call, thresholds }
    }

    fn support(
        &self,
        words: &Words,
        word: Word,
        operands: &[Word],
        supports: &FxHashMap<Word, Support>,
    ) -> Support {
        if words.lifetime(word) == Lifetime::Run {
            return Support::Call;
        } else if let Some(&(position, _)) = self.variables.get(&word) {
            return Support::Location(position);
        }
        let varying = operands.iter().filter_map(|operand| supports.get(operand).copied());
        let varying = varying.filter(|&support| support != Support::Call);
        varying.reduce(|a, b| if a == b { a } else { Support::Mixed }).unwrap_or(Support::Mixed)
    }
}

impl Column {
    fn new(words: &Words, word: Word, name: String, export: &mut Export) -> Self {
        let values = words.knowledge(word).interval;
        let is_narrow = word.width() <= 32 || values.fits_signed(32) || values.fits_unsigned(32);
        let narrow = words.zero_extend(word, 32);
        let mut wide = match is_narrow {
            true => vec![words.zero_extend(narrow, 64), words.sign_extend(narrow, 64)],
            false => vec![words.zero_extend(word, 64)],
        };
        wide.dedup();
        Self {
            name,
            is_narrow,
            narrow: export.term(narrow),
            wide: wide.into_iter().map(|word| export.term(word)).collect(),
        }
    }
}
