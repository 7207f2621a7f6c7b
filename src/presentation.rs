//! What the library's messages and traces share with the reports of the command line.
//!
//! This module is internal to rotor, and its interface may change in any release.
#![allow(missing_docs)]

use std::cmp::Reverse;
use std::fmt::{self, Display};

use riscv::{Place, SourceLine};
use serde::{Serialize, Serializer};

use crate::Verdict;

/// What `unknown` means when no step is known to be safe.
pub const STILL_OPEN: &str = "the question is still open";

/// How many items of a list a message names.
const MAX_LISTED: usize = 8;

/// It is shown in hexadecimal, in JSON too, whose numbers do not hold 64 bits.
#[derive(Clone, Copy)]
pub struct Address(pub u64);

/// An instruction's place in JSON.
#[derive(Serialize)]
pub struct Location {
    pub address: Address,
    file: Option<String>,
    line: Option<u64>,
}

/// A [`Location`] with its function.
#[derive(Serialize)]
pub struct Frame<'a> {
    function: &'a Option<String>,
    #[serde(flatten)]
    location: Location,
}

impl Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#x}", self.0)
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Location {
    pub fn new(address: u64, source: Option<&SourceLine>) -> Self {
        let file = source.map(|source| source.path.display().to_string());
        Self { address: Address(address), file, line: source.map(|source| source.line) }
    }
}

impl<'a> From<&'a Place> for Frame<'a> {
    fn from(Place { address, function, source, .. }: &'a Place) -> Self {
        Self { function, location: Location::new(*address, source.as_ref()) }
    }
}

/// `text` on one line, with nothing that a terminal would obey.
pub fn printable(text: &str) -> String {
    let show = |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(show).collect()
}

/// Pads each cell but the last of its row to the width of its column.
pub fn aligned(rows: Vec<Vec<String>>) -> Vec<String> {
    let width =
        |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned()).collect()
}

/// Of the answers about several properties, the least in this order stands for all: the greatest
/// verdict, and among equals the earliest failure or the least that is known.
pub fn rank(
    verdict: Verdict,
    step: Option<usize>,
    bound: Option<usize>,
    vacuous: bool,
) -> impl Ord {
    (Reverse(verdict), step, bound, vacuous)
}

/// The first few `items`, and how many more there are.
pub(crate) fn list(items: impl ExactSizeIterator<Item: Display>) -> String {
    let count = items.len();
    let listed = Vec::from_iter(items.take(MAX_LISTED).map(|item| item.to_string())).join(", ");
    match count {
        0 => "none".into(),
        1..=MAX_LISTED => listed,
        _ => format!("{listed} and {} more", count - MAX_LISTED),
    }
}
