//! What an invariant may speak of: the live words at each location, and the program's own
//! comparisons and constants.

use std::collections::BTreeSet;

use btor2::Op;
use rustc_hash::FxHashMap;

use crate::words::{Lifetime, Word, Words};

/// The most words of each kind at one location. Relations grow with the square of it.
const MAX_COLUMNS: usize = 16;
const MAX_CONDITIONS: usize = 48;

/// Where one side is: at this value of its counter.
pub struct Location {
    pub counter: Word,
    pub value: u64,
    pub name: String,
    /// Whether the side has stopped.
    pub is_final: bool,
}

/// A word of the model with its name.
pub struct Column {
    word: Word,
    pub name: String,
    pub role: Role,
    /// Whether 32 bits tell its values apart.
    pub is_narrow: bool,
    /// Its low 32 bits, and the ways to read it as 64 bits.
    pub narrow: Word,
    pub wide: Vec<Word>,
}

/// What a word is for, as far as that is known. A pointer is not compared with a count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Pointer,
    Count,
    /// Only equations speak of it.
    Payload,
    Unknown,
}

/// What can be said at one location, or about the call.
#[derive(Default)]
pub struct Topic {
    pub columns: Vec<Column>,
    pub conditions: Vec<Word>,
}

pub struct Vocabulary {
    /// The states that together say where all sides are.
    pub counters: Vec<Word>,
    pub locations: Vec<(Location, Topic)>,
    /// What never changes.
    pub call: Topic,
    /// The constants that the program compares with.
    pub thresholds: BTreeSet<u64>,
}

/// The locations of a model that is being built.
#[derive(Default)]
pub struct Wording {
    pub counters: Vec<Word>,
    pub roles: FxHashMap<Word, Role>,
    locations: Vec<Location>,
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
    pub fn add(&mut self, location: Location, variables: Vec<(Word, Word)>) {
        let position = self.locations.len();
        self.variables
            .extend(variables.into_iter().map(|(variable, word)| (variable, (position, word))));
        self.locations.push(location);
    }

    /// `cone` holds the live words, operands first.
    pub fn vocabulary(mut self, words: &Words, cone: &[Word]) -> Vocabulary {
        let mut topics: Vec<Topic> = self.locations.iter().map(|_| Topic::default()).collect();
        let (mut call, mut thresholds) = (Topic::default(), BTreeSet::from([0]));
        let (mut supports, mut partners) = (FxHashMap::default(), Vec::new());
        for &word in cone {
            let Some((op, operands)) = words.view(word) else { continue };
            let operands = &operands[..op.arity()];
            let support = self.support(words, word, operands, &supports);
            supports.insert(word, support);
            let is_comparison =
                matches!(op, Op::Eq | Op::Ult | Op::Slt) && !words.is_range_check(word);
            let fixed =
                operands.iter().filter(|&&operand| words.lifetime(operand) == Lifetime::Run);
            thresholds.extend(
                fixed.clone().filter_map(|operand| operand.known()).filter(|_| is_comparison),
            );
            let topic = match support {
                Support::Call => &mut call,
                Support::Location(position) => &mut topics[position],
                Support::Mixed => continue,
            };
            if word.width() == 1 && words.is_variable(word) {
                topic.conditions.push(word);
            } else if let Op::Var(_) = op {
                let standing = self.variables.get(&word).map_or(word, |&(_, standing)| standing);
                let is_offset = words.constant_part(standing) != 0;
                topic.list(
                    words,
                    if is_offset { word } else { standing },
                    words.describe(word),
                    self.roles.get(&word).copied(),
                );
            } else if is_comparison && topic.conditions.len() < MAX_CONDITIONS {
                topic.conditions.push(word);
            }
            if support != Support::Call && (is_comparison || matches!(op, Op::Add | Op::Sub)) {
                partners.extend(fixed.filter(|operand| operand.known().is_none()));
            }
        }
        // Such as the end of a buffer, or a limit that is read from memory.
        let arguments = call.columns.len();
        partners.into_iter().for_each(|word| call.list(words, word, words.describe(word), None));
        // They come first, so that equations are said with the arguments that they are made of.
        call.columns.rotate_left(arguments);
        self.counters.retain(|counter| supports.contains_key(counter));
        let locations = self.locations.into_iter().zip(topics).collect();
        Vocabulary { counters: self.counters, locations, call, thresholds }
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

impl Topic {
    fn list(&mut self, words: &Words, word: Word, name: String, role: Option<Role>) {
        let is_new = self.columns.iter().all(|column| column.word != word);
        if !(8..=64).contains(&word.width()) || self.columns.len() == MAX_COLUMNS || !is_new {
            return;
        }
        let values = words.knowledge(word).interval;
        let is_narrow = word.width() <= 32 || values.fits_signed(32) || values.fits_unsigned(32);
        let narrow = words.zero_extend(word, 32);
        let mut wide = match is_narrow {
            true => vec![words.zero_extend(narrow, 64), words.sign_extend(narrow, 64)],
            false => vec![words.zero_extend(word, 64)],
        };
        wide.dedup();
        let is_count = word.width() < 32 || is_narrow && word.width() == 64;
        let role = role.unwrap_or(if is_count { Role::Count } else { Role::Unknown });
        self.columns.push(Column { word, name, role, is_narrow, narrow, wide });
    }
}

impl Vocabulary {
    /// Every word whose value a summary looks at.
    pub fn words(&self) -> impl Iterator<Item = Word> {
        let topics = self.locations.iter().map(|(_, topic)| topic).chain([&self.call]);
        topics.flat_map(|topic| {
            let columns =
                topic.columns.iter().flat_map(|column| column.wide.iter().chain([&column.narrow]));
            columns.chain(&topic.conditions).copied()
        })
    }
}
