//! Finds the statement behind each `bad` line.
//!
//! Yosys gives ranges such as `fifo.sv:40.22-41.35`, as the symbol or in the comment after a label.
//! It may list the instances around the statement too, and start a range at the token before it.

use std::borrow::Cow;
use std::fs;

use crate::script::label;
use crate::{Source, Statements, tokens};

/// The model in `text`, whose `bad` lines are the statements that start with `keyword`.
pub fn read(text: &str, keyword: &str, sources: &[Source]) -> Result<Statements, String> {
    let mut model = btor2::parse(text.as_bytes())
        .map_err(|error| format!("cannot read the model that Yosys has written: {error}"))?;
    // The user never sees these ids, so a certificate must go by positions.
    model.variables_mut().for_each(|signal| signal.id = None);
    let lines = text.lines().filter(|line| line.split(' ').nth(1) == Some("bad"));
    let mut places = Vec::new();
    for (bad, line) in model.bads.iter_mut().zip(lines) {
        let comment = line.split_once(" ; ").map(|(_, ranges)| ranges);
        let ranges = comment.or(bad.name.as_deref()).unwrap_or_default();
        let place = place(ranges, keyword, sources);
        if comment.is_none() && place.is_some() {
            bad.name.clone_from(&place);
        }
        places.push(place);
    }
    Ok(Statements { model, places })
}

struct Range<'t> {
    file: &'t str,
    first: usize,
    last: usize,
}

fn place(ranges: &str, keyword: &str, sources: &[Source]) -> Option<String> {
    let ranges: Vec<Range> = ranges.split('|').filter_map(Range::parse).collect();
    let found = ranges.iter().rev().find_map(|range| range.find(keyword, sources));
    found.or_else(|| ranges.last().map(|range| format!("{}:{}", range.file, range.last)))
}

impl<'t> Range<'t> {
    fn parse(text: &'t str) -> Option<Self> {
        let (file, positions) = text.rsplit_once(':')?;
        let mut lines = positions.split('-').map(|it| it.split('.').next()?.parse().ok());
        Some(Self { file, first: lines.next()??, last: lines.next()?? })
    }

    /// The last of its lines that has the word `keyword`.
    fn find(&self, keyword: &str, sources: &[Source]) -> Option<String> {
        let as_symbol = |file: &str| label(file).replace(' ', "_");
        let (file, text) =
            match sources.iter().find(|it| as_symbol(it.file) == as_symbol(self.file)) {
                Some(source) => (source.file, Cow::from(source.text)),
                None => (self.file, fs::read(self.file).ok()?.into()),
            };
        let words = tokens::words(&text).take_while(|&(line, _)| line <= self.last);
        let found = words.filter(|&(line, word)| line >= self.first && word == keyword.as_bytes());
        let found = found.last();
        found.map(|(number, _)| format!("{file}:{number}"))
    }
}
