//! The templates for loop invariants: the live words at each location, and the program's own
//! comparisons and constants. The engine finds what holds of them.
//!
//! Its answer is not trusted. The model assumes the invariant at a step only because it fails, at
//! the step before, if the invariant is about to break. So it is proved with the rest.

use std::collections::BTreeSet;

use btor2::Op;
use btor2::word::{Lifetime, Word, Words};
use engine::invariants::{Operand, Reading, Role, Templates};
use rustc_hash::FxHashMap;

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

/// A word of the model, read at 32 and at 64 bits.
struct Column {
    word: Word,
    /// Whether 32 bits tell its values apart.
    is_narrow: bool,
    operands: Vec<Operand>,
}

/// What can be said at one location, or about the call.
#[derive(Default)]
struct Scope {
    columns: Vec<Column>,
    conditions: Vec<Word>,
}

/// The locations of a model, and the words of each.
#[derive(Default)]
pub struct Locations {
    /// The states that together say where all sides are.
    pub counters: Vec<Word>,
    pub roles: FxHashMap<Word, Role>,
    locations: Vec<(Location, Scope)>,
    /// For each variable, the position of its location and the word that it stands in.
    variables: FxHashMap<Word, (usize, Word)>,
    /// What never changes.
    call: Scope,
    /// The constants that the program compares with.
    thresholds: BTreeSet<u64>,
}

/// The variables that a word depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Support {
    Call,
    Location(usize),
    Mixed,
}

impl Locations {
    pub fn add(&mut self, location: Location, variables: Vec<(Word, Word)>) {
        let position = self.locations.len();
        self.variables
            .extend(variables.into_iter().map(|(variable, word)| (variable, (position, word))));
        self.locations.push((location, Scope::default()));
    }

    /// Gives each of the live words in `cone`, which has operands first, to its location.
    pub fn collect(&mut self, words: &Words, cone: &[Word]) {
        let (mut supports, mut partners) = (FxHashMap::default(), Vec::new());
        self.thresholds.insert(0);
        for &word in cone {
            let Some((op, operands)) = words.view(word) else { continue };
            let operands = &operands[..op.arity()];
            let support = self.support(words, word, operands, &supports);
            supports.insert(word, support);
            let is_comparison =
                matches!(op, Op::Eq | Op::Ult | Op::Slt) && !words.is_range_check(word);
            let fixed = operands.iter().filter(|&&it| words.lifetime(it) == Lifetime::Run);
            self.thresholds
                .extend(operands.iter().filter_map(|it| it.known()).filter(|_| is_comparison));
            let scope = match support {
                Support::Call => &mut self.call,
                Support::Location(position) => &mut self.locations[position].1,
                Support::Mixed => continue,
            };
            if word.width() == 1 && words.is_variable(word) {
                scope.conditions.push(word);
            } else if let Op::Var(_) = op {
                let standing = self.variables.get(&word).map(|&(_, standing)| standing);
                let shown = standing.filter(|&it| words.constant_part(it) == 0).unwrap_or(word);
                scope.list(words, shown, words.describe(word), self.roles.get(&word).copied());
            } else if is_comparison && scope.conditions.len() < MAX_CONDITIONS {
                scope.conditions.push(word);
            }
            if support != Support::Call && (is_comparison || matches!(op, Op::Add | Op::Sub)) {
                partners.extend(fixed.filter(|operand| operand.known().is_none()));
            }
        }
        // Such as the end of a buffer, or a limit that is read from memory.
        let (arguments, call) = (self.call.columns.len(), &mut self.call);
        partners.into_iter().for_each(|word| call.list(words, word, words.describe(word), None));
        // They come first, so that equations are said with the arguments that they are made of.
        call.columns.rotate_left(arguments);
        self.counters.retain(|counter| supports.contains_key(counter));
    }

    /// The templates where the counters have these `values`. There are none when all is over.
    pub fn templates(&self, values: &[u64]) -> Templates {
        let counters = || self.counters.iter().copied().zip(values.iter().copied());
        let here = (self.locations.iter())
            .filter(|(location, _)| counters().any(|it| it == (location.counter, location.value)));
        if here.clone().all(|(location, _)| location.is_final) {
            return Templates::default();
        }
        let scopes = here.clone().map(|(_, scope)| scope).chain([&self.call]);
        let columns = scopes.clone().flat_map(|scope| &scope.columns);
        let has_wide = columns.clone().any(|column| !column.is_narrow);
        let operands = columns.flat_map(|column| column.operands.iter().cloned());
        Templates {
            name: Vec::from_iter(here.map(|(location, _)| &location.name[..])).join(" with "),
            operands: operands.filter(|it| has_wide || it.word.width() == 32).collect(),
            conditions: scopes.flat_map(|scope| scope.conditions.iter().copied()).collect(),
            thresholds: self.thresholds.clone(),
        }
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

impl Scope {
    fn list(&mut self, words: &Words, word: Word, name: String, role: Option<Role>) {
        let is_new = self.columns.iter().all(|column| column.word != word);
        if !(8..=64).contains(&word.width()) || self.columns.len() == MAX_COLUMNS || !is_new {
            return;
        }
        let values = words.range(word);
        let is_narrow = word.width() <= 32 || values.fits_signed(32) || values.fits_unsigned(32);
        let is_count = word.width() < 32 || is_narrow && word.width() == 64;
        let role = role.unwrap_or(if is_count { Role::Count } else { Role::Unknown });
        let low = words.zero_extend(word, 32);
        let extended = |is_signed| (words.extend(low, 64, is_signed), Reading::Extended);
        let mut readings = match is_narrow {
            true => vec![(low, Reading::Whole), extended(false), extended(true)],
            false => vec![(low, Reading::Truncated), (words.zero_extend(word, 64), Reading::Whole)],
        };
        readings.dedup();
        let varies = words.lifetime(word) == Lifetime::Step;
        let operand = |(word, reading)| Operand { word, name: name.clone(), varies, role, reading };
        let operands = readings.into_iter().map(operand).collect();
        self.columns.push(Column { word, is_narrow, operands });
    }
}
