//! The memory of a counterexample, as the arrays and variables of a C program.

use std::collections::BTreeSet;
use std::ops::Range;

use binary::elf::{Symbol, SymbolKind};
use binary::ranges::{RangeSet, extent};

use crate::execute::interpreter::Interpreter;

const PAGE: u64 = 4096;
/// A smaller address cannot be told from a number.
const FIRST_ADDRESS: u64 = 1 << 20;

pub struct Places<'a> {
    /// Whole pages, so that each address keeps its alignment.
    pub areas: Vec<Range<u64>>,
    pub variables: Vec<&'a Symbol>,
    /// The bytes that have to be set before the call.
    pub inputs: BTreeSet<u64>,
}

impl<'a> Places<'a> {
    pub fn of(runs: &[Interpreter<'a>]) -> Result<Self, &'static str> {
        let (query, image) = (runs[0].context.query, &runs[0].context.side.program.image);
        let (layout, mut pages, mut variables) = (&query.layout, RangeSet::default(), Vec::new());
        let is_callers = |at: &u64| {
            !(layout.stack.start..layout.stack_pointer).contains(at)
                && !layout.choices.contains(at)
                && !query.hidden.contains(*at)
        };
        let inputs = BTreeSet::from_iter(
            runs.iter().flat_map(|it| it.first_reads.keys().copied()).filter(is_callers),
        );
        let written = runs.iter().flat_map(Interpreter::written_addresses).filter(is_callers);
        for address in BTreeSet::from_iter(inputs.iter().copied().chain(written)) {
            match image
                .symbols
                .at(address)
                .filter(|it| matches!(it.kind, SymbolKind::Object | SymbolKind::Import))
            {
                Some(symbol) if symbol.name.contains('.') => {
                    return Err("it needs a static variable of a function");
                }
                Some(_) if image.annotated.contains(&address) => {
                    return Err("it needs a variable that the optimiser has split");
                }
                Some(symbol) => variables.push(symbol),
                None if address < FIRST_ADDRESS || address.checked_add(2 * PAGE).is_none() => {
                    return Err("its pointers cannot be told from numbers");
                }
                // A pointer may lie before the bytes that are reached through it, or after them.
                None => pages.insert(extent(address - address % PAGE - PAGE, 3 * PAGE)),
            }
        }
        variables.dedup();
        Ok(Self { areas: pages.ranges().collect(), variables, inputs })
    }
}
