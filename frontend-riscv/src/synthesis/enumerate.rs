//! Tries sequences with common immediates on numbers. That most often finds one long before the
//! solver would, but never shows that there is none.

use btor2::word::{Word, Words};
use rustc_hash::FxHashSet;

use super::sketch::{Example, Sketch};

const COMMON_IMMEDIATES: [i64; 8] = [0, 1, -1, 31, 63, 32, 16, 8];
/// Two results that agree on so many examples count as the same.
const PROBES: usize = 12;
/// The instructions that are tried in about a second.
const FUEL: usize = 20_000_000;

/// What a register holds in each probe.
type Column = [Word; PROBES];

struct Walk<'a> {
    words: Words,
    any: &'a Sketch<'a>,
    examples: &'a [Example],
    /// The sources that the next instruction can pick, and the fields of those before it.
    columns: Vec<Column>,
    steps: Vec<[u64; 4]>,
    fuel: usize,
}

/// One of the sequences that `any` stands for, which fits all `examples`.
pub fn enumerate<'a>(any: &'a Sketch<'a>, examples: &'a [Example]) -> Option<Sketch<'a>> {
    let probes: &[Example; PROBES] = examples.first_chunk().filter(|_| any.length() > 0)?;
    let zero = probes.each_ref().map(|probe| probe.result.like(0));
    let argument = |position| probes.each_ref().map(|probe| probe.arguments[position]);
    let columns = [zero].into_iter().chain((0..probes[0].arguments.len()).map(argument)).collect();
    Walk { words: Words::default(), any, examples, columns, steps: Vec::new(), fuel: FUEL }.extend()
}

impl<'a> Walk<'a> {
    /// It recurses once for each instruction.
    fn extend(&mut self) -> Option<Sketch<'a>> {
        let is_last = self.steps.len() + 1 == self.any.length();
        let mut seen: FxHashSet<Column> = self.columns.iter().copied().collect();
        for step @ [form, first, second, immediate] in self.choices(is_last) {
            self.fuel = self.fuel.checked_sub(1)?;
            let (form, [a, b]) = (
                &self.any.forms[form as usize],
                [first, second].map(|at| &self.columns[at as usize]),
            );
            let result = |probe: usize| {
                let operand =
                    if form.immediates.is_some() { a[probe].like(immediate) } else { b[probe] };
                form.apply(&self.words, a[probe], operand)
            };
            if is_last && (0..PROBES).any(|probe| result(probe) != self.examples[probe].result) {
                continue;
            }
            let column = std::array::from_fn(result);
            if is_last || seen.insert(column) {
                self.columns.push(column);
                self.steps.push(step);
                if let found @ Some(_) = if is_last { self.finish() } else { self.extend() } {
                    return found;
                }
                self.columns.pop();
                self.steps.pop();
            }
        }
        None
    }

    /// The next instructions. The last one has to read the result before it.
    fn choices(&self, is_last: bool) -> Vec<[u64; 4]> {
        let (count, mut choices) = (self.columns.len() as u64, Vec::new());
        for (index, form) in (0..).zip(self.any.forms) {
            let sources = |position| 0..if position < form.sources() { count } else { 1 };
            let range = form.immediates.clone().unwrap_or(0..=0);
            for (first, second) in
                sources(0).flat_map(|first| sources(1).map(move |second| (first, second)))
            {
                let is_idle = is_last && !self.steps.is_empty() && first.max(second) + 1 < count;
                let is_mirrored = form.commutes() && first < second;
                if !is_idle && !is_mirrored {
                    let immediates =
                        COMMON_IMMEDIATES.into_iter().filter(|value| range.contains(value));
                    choices.extend(immediates.map(|value| [index, first, second, value as u64]));
                }
            }
        }
        choices
    }

    fn finish(&self) -> Option<Sketch<'a>> {
        let fields = self.any.fields.iter().zip(self.steps.as_flattened());
        let guess = self.any.with(fields.map(|(field, &value)| field.like(value)).collect());
        self.examples
            .iter()
            .all(|example| guess.fits(&self.words, example) == Word::TRUE)
            .then_some(guess)
    }
}
