//! Sums up the past in a table: a column for each narrow word of the state, and a row for each
//! combination of values that some run has. A new scope starts from one variable, the row.

use std::cell::RefCell;
use std::rc::Rc;

use btor2::Op;
use bvdd::Diagram;
use rustc_hash::FxHashMap;

use super::ValueSets;
use super::scope::{Scope, UNKNOWN};
use crate::words::{Substitution, Word, Words};

/// As many as one byte can number.
const MAX_ROWS: usize = 256;
const MAX_COLUMNS: usize = 64;

/// A word of the state, with what it is on each of the paths that make up the state.
type Column<const PATHS: usize> = (Word, [Word; PATHS]);

struct Table<'a, const PATHS: usize> {
    paths: [&'a ValueSets; PATHS],
    /// For each path, the row of a run counted from 1, and 0 for what is no run.
    numbers: [Diagram; PATHS],
    rows: Vec<Vec<u64>>,
}

impl ValueSets {
    /// The sets for the runs of all `paths`, and the narrower words that are to stand in the state.
    pub fn regroup<const PATHS: usize>(
        words: &Words,
        paths: [&Self; PATHS],
        mut columns: Vec<Column<PATHS>>,
    ) -> (Self, Substitution) {
        columns.retain(|&(word, _)| word.term().is_some() && word.is_machine_sized());
        for (word, parts) in columns.iter_mut().filter(|(word, parts)| *parts == [*word; PATHS]) {
            // Sums are rewritten to their base and a constant, so it is the base that is asked for.
            if let Some((Op::Add, [base, Word::Known { .. }, _])) = words.view(*word) {
                *word = base;
            }
            *parts = [*word; PATHS];
        }
        // The last are the most likely to be asked for.
        columns.sort_by_cached_key(|&(word, parts)| {
            let was_used = paths.iter().zip(parts).any(|(path, part)| path.knows(part));
            (was_used || is_choice(words, word), word, parts)
        });
        columns.dedup();
        let listed = |(word, parts): Column<PATHS>| {
            let sets = paths.iter().zip(parts).map(|(path, part)| path.leaves(words, part));
            let mut values = sets.collect::<Option<Vec<_>>>()?.concat();
            values.sort_unstable();
            values.dedup();
            // A whole byte is as good when it is made anew.
            ((1..MAX_ROWS).contains(&values.len()) && values != [UNKNOWN])
                .then_some((word, parts, values))
        };
        let mut columns: Vec<_> =
            columns.into_iter().rev().take(MAX_COLUMNS).filter_map(listed).collect();
        columns.sort_by_key(|(.., values)| values.len());

        let mut table =
            Table { paths, numbers: paths.map(|path| path.runs), rows: vec![Vec::new()] };
        let (mut narrowed, mut related, mut unrelated) = (Substitution::default(), vec![], vec![]);
        for (word, parts, values) in columns {
            let (core, whole) = narrow(words, word, &values);
            narrowed.insert(word, whole);
            match core.known() {
                Some(_) => {}
                None if table.add_column(words, parts).is_some() => related.push(core),
                None => unrelated.push((core, values)),
            }
        }
        let mut scope = Scope::new(words, Rc::clone(&paths[0].scope.borrow().work));
        let values = |column: usize| table.rows.iter().map(|row| row[column]).collect();
        scope.vary_together(words, related.into_iter().zip((0..).map(values)).collect());
        unrelated.into_iter().for_each(|column| _ = scope.vary_together(words, vec![column]));
        scope.begin();
        (Self { scope: Rc::new(scope.into()), runs: Diagram::FULL }, narrowed)
    }

    fn knows(&self, word: Word) -> bool {
        self.scope.borrow().has_diagram(word)
    }
}

impl<const PATHS: usize> Table<'_, PATHS> {
    /// Splits the rows by the values of one more word, unless that makes too many.
    fn add_column(&mut self, words: &Words, parts: [Word; PATHS]) -> Option<()> {
        let (split, mut numbers) = (RefCell::new(FxHashMap::default()), self.numbers);
        let renumber = |number: u64, value: u64| {
            let mut split = split.borrow_mut();
            let next = split.len() as u64 + 1;
            if number == 0 { 0 } else { *split.entry((number, value)).or_insert(next) }
        };
        for ((path, part), numbers) in self.paths.iter().zip(parts).zip(&mut numbers) {
            let mut scope = path.scope.borrow_mut();
            let values = scope.partial_diagram(words, part)?;
            *numbers = scope.attempt(words, |forest| forest.zip(*numbers, values, renumber))?;
        }
        let split = Some(split.into_inner()).filter(|rows| (1..=MAX_ROWS).contains(&rows.len()))?;
        let mut rows = vec![Vec::new(); split.len()];
        for ((old, value), new) in split {
            rows[new as usize - 1] = [&self.rows[old as usize - 1][..], &[value]].concat();
        }
        (self.rows, self.numbers) = (rows, numbers);
        Some(())
    }
}

impl Scope {
    /// Lets a new variable pick one position in the lists of values, which are equally long.
    fn vary_together(&mut self, words: &Words, columns: Vec<(Word, Vec<u64>)>) -> Option<()> {
        let row = self.choice(words, (columns.first()?.1.len() - 1) as u8)?;
        for (word, values) in columns {
            let value = |row: u64| match values[row as usize] {
                UNKNOWN => UNKNOWN,
                value => word.like(value).number(),
            };
            let diagram = self.attempt(words, |forest| forest.map(row, value))?;
            self.bind(word, diagram);
        }
        Some(())
    }
}

/// The part of `word` that an extension does not add.
fn unextended(words: &Words, word: Word) -> Word {
    match words.view(word) {
        Some((Op::Sext(_), [inner, ..])) => inner,
        Some((Op::Concat, [high, low, _])) if high.is_zero() => low,
        _ => word,
    }
}

/// Whether `word` looks like the state of a machine: a flag, or what branches or a table chose.
fn is_choice(words: &Words, word: Word) -> bool {
    let core = unextended(words, word);
    core.width() == 1 || words.is_sealed(core) || matches!(words.view(core), Some((Op::Ite, _)))
}

/// The low bits of `word` that its sorted `values` need, and the word as made of them.
///
/// A choice is sealed, or later tests of it would be rewritten into tests of the past.
fn narrow(words: &Words, word: Word, values: &[u64]) -> (Word, Word) {
    let (core, greatest) = (unextended(words, word), values[values.len() - 1]);
    if values.contains(&UNKNOWN) {
        let is_open = is_choice(words, word) && !words.is_sealed(word);
        let whole = if is_open { words.seal(word) } else { word };
        return (whole, whole);
    } else if values.len() == 1 {
        return (word.like(greatest), word.like(greatest));
    } else if !is_choice(words, word) || words.is_sealed(core) {
        return (core, word);
    }
    let bits = (greatest.ilog2() + 1).min(core.width());
    let sealed = words.seal(words.slice(core, 0, bits));
    let is_negative = bits <= greatest.ilog2();
    (sealed, words.extend(sealed, word.width(), is_negative))
}
