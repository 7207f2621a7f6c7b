//! The state at a loop head: what is the same in every round stays, and the rest is a variable.
//! The variables are the φ-nodes of SSA form, each as narrow as its values allow.

use btor2::word::{Interval, Lifetime, Word, Words};
use rustc_hash::FxHashMap;

use super::State;
use crate::machine::{Context, FIELD_NAMES, Provenance, Value};

/// The widths that a variable may have below that of its word, each with whether it is signed.
const SHAPES: [(u32, bool); 4] = [(8, false), (16, false), (32, true), (32, false)];

/// What lies above a `float` in its register.
const BOX: u64 = u64::MAX << 32;

const PROVENANCE: &str = "provenance";

/// A word that is `base` plus the extension of a variable.
#[derive(Clone, Copy)]
struct Phi {
    variable: Word,
    /// The first value of a pointer, which says what object it walks over; or [`BOX`].
    base: u64,
}

pub struct Template {
    pub state: State,
    /// What the names of its variables start with.
    prefix: String,
    /// By the word that stands in the state.
    phis: FxHashMap<Word, Phi>,
}

impl Template {
    /// The template for the first `arrival`. `entry` is the state at the start of the function.
    pub fn new(context: Context, prefix: String, entry: &State, arrival: &State) -> Self {
        let state =
            State { registers: arrival.registers, memory: arrival.memory.clone(), ..entry.clone() };
        let mut template = Self { state, prefix, phis: FxHashMap::default() };
        template.admit(context, arrival);
        template
    }

    /// Grows until it can hold `arrival`, and says whether it had to.
    pub fn admit(&mut self, context: Context, arrival: &State) -> bool {
        let words = context.words;
        let cells = |state: &State| state.memory.spaces().map(|space| space.cells.len());
        let (cells_before, mut has_grown) = (cells(&self.state), false);
        // Each is taken out when it is met, so two places share one only while their values agree.
        let (mut earlier, mut shared) = (std::mem::take(&mut self.phis), FxHashMap::default());
        self.state.combine(context, arrival, |place, old, new| {
            let is_pointer = old.word.is_machine_sized()
                && (Provenance::OWN.is_in(words, old.provenance) == Word::TRUE
                    || old.shadow.object(words).is_some());
            let mut widen = |old: Word, new: Word, part: &str| {
                if let Some(&word) = shared.get(&(old, new)) {
                    return word;
                }
                let values = |word| arrival.facts.range(words, word);
                let own = words.range(old);
                let all = if old.is_machine_sized() { own.hull(values(new)) } else { own };
                let (word, phi) = match earlier.remove(&old) {
                    Some(phi) if all == own => (old, phi),
                    None if old == new && words.lifetime(old) == Lifetime::Run => return old,
                    narrower => {
                        has_grown = true;
                        // Most provenances vary only in whether they are the caller's.
                        let first = match (part, place.is_in_float_unit()) {
                            ("", true) => (all.unsigned().0 >= BOX).then_some(BOX),
                            ("", false) => old.known().filter(|_| is_pointer),
                            (PROVENANCE, _) => {
                                old.known().map(|flags| flags & !Provenance::CALLER.word().number())
                            }
                            _ => None,
                        };
                        let base = narrower.map(|phi| phi.base).or(first).unwrap_or(0);
                        let dot = if part.is_empty() { "" } else { "." };
                        Phi::new(
                            words,
                            format!("{}{place}{dot}{part}", self.prefix),
                            old,
                            all,
                            base,
                        )
                    }
                };
                self.phis.insert(word, phi);
                // So a key stays equal to its lock, and a pointer to its bounds, with no invariant.
                shared.extend(context.query.process().map(|_| ((old, new), word)));
                word
            };
            Value {
                word: widen(old.word, new.word, ""),
                provenance: widen(old.provenance, new.provenance, PROVENANCE),
                shadow: old.shadow.zip(words, new.shadow, |at, a, b| widen(a, b, FIELD_NAMES[at])),
            }
        });
        has_grown || cells_before != cells(&self.state)
    }

    /// Each variable with the value that it takes from `arrival`, which must have been admitted.
    pub fn assignments(&self, context: Context, arrival: &State) -> Vec<(Word, Word)> {
        let (words, mut assignments) = (context.words, Vec::new());
        self.state.clone().combine(context, arrival, |_, old, new| {
            let mut assign = |old: Word, new: Word| {
                if let Some(&Phi { variable, base }) = self.phis.get(&old) {
                    let narrowed =
                        || words.slice(words.offset(new, base.wrapping_neg()), 0, variable.width());
                    assignments
                        .push((variable, if new.is_machine_sized() { narrowed() } else { new }));
                }
                old
            };
            assign(old.word, new.word);
            assign(old.provenance, new.provenance);
            old.shadow.zip(words, new.shadow, |_, old, new| assign(old, new));
            old
        });
        assignments
    }

    /// Each variable with the word that it stands in.
    pub fn variables(&self) -> Vec<(Word, Word)> {
        let mut variables: Vec<_> =
            self.phis.iter().map(|(&word, phi)| (phi.variable, word)).collect();
        variables.sort();
        variables
    }
}

impl Phi {
    /// A word of the sort of `like` that can take all `values`.
    fn new(words: &Words, name: String, like: Word, values: Interval, base: u64) -> (Word, Self) {
        if !like.is_machine_sized() {
            let variable = words.state_like(name, like);
            return (variable, Self { variable, base });
        }
        let (width, is_signed) = shape(values.moved(base.wrapping_neg()));
        let variable = words.variable(name, width, Lifetime::Step);
        (
            words.offset(words.extend(variable, like.width(), is_signed), base),
            Self { variable, base },
        )
    }
}

fn shape(values: Interval) -> (u32, bool) {
    let fits = |&(width, is_signed): &(u32, bool)| {
        width < values.width
            && if is_signed { values.fits_signed(width) } else { values.fits_unsigned(width) }
    };
    let flag = (values.width < u8::BITS).then_some((1, false));
    flag.into_iter().chain(SHAPES).find(fits).unwrap_or((values.width, false))
}
