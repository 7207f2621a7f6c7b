//! The candidates at a pair of cut points: which variable may be said in terms of which words, and
//! where the two memories may differ. The engine fits the equations to the samples.

use btor2::word::{Lifetime, Valuation, Word, Words};
use engine::invariants::{Candidate, Column};

use super::graph::{Pair, Product};
use super::templates::{Templates, load};

/// How many of the terms that never change may be the base of a pointer.
const MAX_BASES: usize = 80;

/// What the candidates may say. Each that is not needed costs queries, and those on sums are hard.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vocabulary {
    /// What the second side's variables are, in the terms of the first.
    Correspondence,
    /// Also relations among the first side's own, and conditions.
    Arithmetic,
}

/// A pair of cut points, with the states that were seen there.
pub struct Node {
    templates: Templates,
    samples: Vec<Sample>,
}

struct Sample {
    valuation: Valuation,
    /// The addresses at which the two memories differ, if they are few.
    differences: Option<Vec<u64>>,
}

pub struct Guess {
    pub candidates: Vec<Candidate>,
    /// The two memories are the same but for these addresses, each with a size.
    pub spots: Option<Vec<(Word, u32)>>,
    /// How many variables of the second side nothing is known of.
    pub unexplained: usize,
}

impl Node {
    pub fn new(product: &Product, pair: Pair) -> Self {
        Self { templates: Templates::new(product, pair), samples: Vec::new() }
    }

    pub fn admit(&mut self, words: &Words, mut valuation: Valuation) {
        let [first, second] = self.templates.memories.map(|memory| valuation.array(words, memory));
        self.samples.push(Sample { differences: first.differences(&second), valuation });
    }

    pub fn guess(&mut self, words: &Words, vocabulary: Vocabulary) -> Guess {
        let spots = self.spots(words);
        let mut guess = Guess { candidates: Vec::new(), spots, unexplained: 0 };
        self.relate_variables(words, vocabulary, &mut guess);
        for holds in self.templates.unchanged.clone() {
            let is_kept = self.column(words, holds).constant() == Some(1);
            guess.candidates.extend(is_kept.then(|| Candidate::new(holds, None)));
        }
        if vocabulary == Vocabulary::Correspondence {
            return guess;
        }
        for condition in self.templates.conditions.clone() {
            let Some(value) = self.column(words, condition).constant() else { continue };
            let holds = if value == 1 { condition } else { words.not(condition) };
            guess.candidates.push(Candidate::new(holds, None));
        }
        guess
    }

    fn column(&mut self, words: &Words, word: Word) -> Column {
        let values = self.samples.iter_mut().map(|sample| sample.valuation.number(words, word));
        Column { word, values: values.collect() }
    }

    fn spots(&mut self, words: &Words) -> Option<Vec<(Word, u32)>> {
        let mut chosen = Vec::new();
        for Sample { valuation, differences } in &mut self.samples {
            for &address in differences.as_ref()? {
                let mut covers = |&spot: &_| is_in_spot(words, valuation, address, spot);
                if !chosen.iter().any(&mut covers) {
                    chosen.push(self.templates.spots.iter().copied().find(covers)?);
                }
            }
        }
        Some(chosen)
    }

    /// The terms and the contents of spots that vary, and that are none of the `own` variables.
    fn varying_terms(&mut self, words: &Words, guess: &Guess, own: &[Column]) -> Vec<Column> {
        let memories = self.templates.memories;
        let held = guess
            .spots
            .iter()
            .flatten()
            .flat_map(|&spot| memories.map(|memory| load(words, memory, spot)));
        let terms: Vec<Word> = held.chain(self.templates.terms.iter().copied()).collect();
        let terms = terms.into_iter().map(|term| self.column(words, term));
        terms
            .filter(|term| term.constant().is_none() && !own.iter().any(|it| it.word == term.word))
            .collect()
    }

    /// Variables, each with how far it has moved from a start that is no constant.
    fn distances(&mut self, words: &Words) -> Vec<(Word, Column)> {
        let starts = self.templates.starts.clone().into_iter();
        starts
            .filter(|(_, start)| start.known().is_none())
            .map(|(variable, start)| {
                (variable, self.column(words, words.subtract(variable, start)))
            })
            .collect()
    }

    /// Says each variable in terms of the first side where it can, so that both sides' steps come
    /// out as the same terms.
    fn relate_variables(&mut self, words: &Words, vocabulary: Vocabulary, guess: &mut Guess) {
        let [own, theirs] = self.templates.variables.clone().map(|all| {
            all.into_iter().map(|variable| self.column(words, variable)).collect::<Vec<_>>()
        });
        let terms = self.varying_terms(words, guess, &own);
        let distances = self.distances(words);
        let is_fixed = |term: &&Column| words.lifetime(term.word) == Lifetime::Run;
        let fixed: Vec<&Column> = terms
            .iter()
            .filter(is_fixed)
            .filter(|term| term.word.width() >= 8)
            .take(MAX_BASES)
            .collect();

        // The variables that are not said in terms of others.
        let mut free: Vec<&Column> =
            own.iter().filter(|column| column.constant().is_none()).collect();
        for (position, column) in own.iter().rev().chain(&theirs).enumerate() {
            let (variable, is_own) = (column.word, position < own.len());
            let others: Vec<&Column> =
                free.iter().copied().filter(|other| other.word != variable).collect();
            let values = match column.constant() {
                Some(value) => vec![variable.like(value)],
                None if is_own && vocabulary == Vocabulary::Correspondence => Vec::new(),
                None => {
                    let terms = terms.iter().filter(|term| !is_own || is_fixed(term));
                    let copied = own.iter().filter(|_| !is_own).chain(others.iter().copied());
                    let mut values = column.copies(words, copied.chain(terms));
                    let bases: Vec<&Column> = fixed.iter().chain(&others).copied().collect();
                    if values.is_empty() || vocabulary == Vocabulary::Arithmetic {
                        values.extend(column.lines(words, &counters(&others, &distances), &bases));
                    }
                    values
                }
            };
            // A register may hold more bits than the source has, none of which matter.
            let narrower = own.iter().filter(|other| {
                !is_own && other.word.width() < variable.width() && other.constant().is_none()
            });
            let cut: Vec<_> = narrower
                .flat_map(|other| {
                    other
                        .copies(words, [column].into_iter())
                        .into_iter()
                        .map(|value| (other.word, value))
                })
                .collect();
            guess.unexplained += usize::from(!is_own && values.is_empty() && cut.is_empty());
            free.retain(|other| other.word != variable);
            free.extend((values.is_empty() && cut.is_empty()).then_some(column));
            let equations = values.into_iter().map(|value| (variable, value)).chain(cut);
            guess.candidates.extend(
                equations.map(|(variable, value)| Candidate::equation(words, variable, value)),
            );
        }
        // A pointer follows from a count, but not the count from the pointer.
        let counts: Vec<&Column> = free
            .iter()
            .copied()
            .filter(|column| theirs.iter().any(|it| it.word == column.word))
            .collect();
        for column in free.iter().filter(|column| own.iter().any(|it| it.word == column.word)) {
            let values = column.lines(words, &counters(&counts, &distances), &fixed);
            guess.candidates.extend(
                values.into_iter().map(|value| Candidate::equation(words, column.word, value)),
            );
        }
    }
}

impl Guess {
    /// Whether a state is one that it allows.
    pub fn allows(&self, words: &Words, memories: [Word; 2], valuation: &mut Valuation) -> bool {
        let [first, second] = memories.map(|memory| valuation.array(words, memory));
        let are_alike = self.spots.as_ref().is_none_or(|spots| {
            let is_spot = |&at: &u64| spots.iter().any(|&it| is_in_spot(words, valuation, at, it));
            first.differences(&second).is_some_and(|addresses| addresses.iter().all(is_spot))
        });
        are_alike && self.candidates.iter().all(|it| valuation.holds(words, it.holds))
    }
}

/// The `variables`, and how far each has moved from its start.
fn counters<'a>(variables: &[&'a Column], distances: &'a [(Word, Column)]) -> Vec<&'a Column> {
    let moved = distances.iter().filter(|(moved, _)| variables.iter().any(|it| it.word == *moved));
    variables.iter().copied().chain(moved.map(|(_, distance)| distance)).collect()
}

fn is_in_spot(words: &Words, at: &mut Valuation, address: u64, (start, size): (Word, u32)) -> bool {
    start.like(address.wrapping_sub(at.number(words, start))).number() < size.into()
}
