//! Debugging information, in DWARF 2 to 5.
//!
//! Loading reads every entry once, to index it and to find damage. Details are read when they are
//! asked for, and one that cannot be read counts as absent.

mod declarations;
mod entry;
mod handles;
mod lines;
mod location;
mod masks;
mod records;
mod scopes;
mod types;
mod volatile;

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::{DebugTypeSignature, Dwarf, EndianArcSlice, LittleEndian, Unit, UnitOffset, UnitType};
use rustc_hash::FxHashMap;

pub use crate::elf::Home;
use crate::elf::Image;
pub use entry::Entry;
pub use handles::{Handles, Lead};
pub use lines::{Lines, SourceLine};
pub use location::Frame;
pub use records::Member;
pub use scopes::Activation;
pub use types::{Shape, Type};

type Reader = EndianArcSlice<LittleEndian>;

/// The handle of an [`Entry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryId {
    unit: usize,
    offset: UnitOffset,
}

/// What the compiler says about a program.
pub struct DebugInfo {
    dwarf: Dwarf<Reader>,
    units: Vec<Unit<Reader>>,
    /// The type that each type unit is for.
    signatures: FxHashMap<DebugTypeSignature, EntryId>,
    pub lines: Lines,
    index: Index,
}

/// The entries that are looked up by address or by name.
#[derive(Default)]
struct Index {
    /// The code of each function, sorted by address.
    functions: Vec<(Range<u64>, EntryId)>,
    /// Functions that are described without their code, as when gcc has merged two equal ones.
    unplaced_functions: Vec<EntryId>,
    declared_functions: Vec<EntryId>,
    inlined_calls: Vec<EntryId>,
    /// The variables that have a fixed home, sorted by it.
    statics: Vec<(Home, EntryId)>,
    /// Those of the static variables that are split.
    parts: Vec<(u64, Range<u64>)>,
    /// Globals whose place only a symbol gives: thread-local ones, and those of other files.
    unplaced_variables: Vec<EntryId>,
    enumerations: Vec<EntryId>,
    typedefs: Vec<EntryId>,
}

impl DebugInfo {
    pub fn read(mut sections: BTreeMap<String, Vec<u8>>, image: &Image) -> gimli::Result<Self> {
        let dwarf = Dwarf::load(|section| -> gimli::Result<_> {
            Ok(Reader::new(
                sections.remove(section.name()).unwrap_or_default().into(),
                LittleEndian,
            ))
        })?;
        let (mut units, mut headers) = (Vec::new(), dwarf.units());
        while let Some(header) = headers.next()? {
            units.push(dwarf.unit(header)?);
        }
        let lines = Lines::read(&dwarf, &units, image)?;
        // DWARF 4 has its type units in a section of their own.
        let mut headers = dwarf.type_units();
        while let Some(header) = headers.next()? {
            units.push(dwarf.unit(header)?);
        }
        let signature = |(unit, known): (usize, &Unit<Reader>)| match known.header.type_() {
            UnitType::Type { type_signature, type_offset: offset } => {
                Some((type_signature, EntryId { unit, offset }))
            }
            _ => None,
        };
        let signatures = units.iter().enumerate().filter_map(signature).collect();
        let info = Self { dwarf, units, signatures, lines, index: Index::default() };
        let mut index = Index::default();
        for unit in 0..info.units.len() {
            info.index_unit(unit, image, &mut index)?;
        }
        index.functions.sort_by_key(|(range, _)| range.start);
        index.statics.sort_by_key(|&(home, _)| home);
        Ok(Self { index, ..info })
    }

    /// Says nothing.
    pub fn none(image: &Image) -> Self {
        Self::read(BTreeMap::new(), image).expect("no sections hold no damage")
    }

    fn index_unit(&self, unit: usize, image: &Image, index: &mut Index) -> gimli::Result<()> {
        let mut cursor = self.units[unit].entries();
        while let Some(raw) = cursor.next_dfs()? {
            let id = EntryId { unit, offset: raw.offset() };
            let entry = || Entry::new(self, unit, raw.clone());
            match raw.tag() {
                gimli::DW_TAG_variable if !raw.has_attr(gimli::DW_AT_location) => {
                    let is_global = raw.has_attr(gimli::DW_AT_external) || raw.depth() == 1;
                    index.unplaced_variables.extend(is_global.then_some(id));
                }
                gimli::DW_TAG_subprogram if raw.has_attr(gimli::DW_AT_declaration) => {
                    index.declared_functions.push(id)
                }
                _ if raw.has_attr(gimli::DW_AT_declaration) => {}
                gimli::DW_TAG_subprogram => {
                    let ranges = entry().try_ranges()?;
                    if ranges.is_empty() && raw.has_attr(gimli::DW_AT_external) {
                        index.unplaced_functions.push(id);
                    }
                    let kept = ranges.into_iter().filter(|range| is_kept(image, range));
                    index.functions.extend(kept.map(|range| (range, id)));
                }
                gimli::DW_TAG_inlined_subroutine => index.inlined_calls.push(id),
                gimli::DW_TAG_variable => match entry().home() {
                    Some(home) => index.statics.push((home, id)),
                    None => index.parts.extend(entry().parts()),
                },
                gimli::DW_TAG_enumeration_type => index.enumerations.push(id),
                gimli::DW_TAG_typedef => index.typedefs.push(id),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.index.functions.is_empty()
    }

    /// Whether every unit describes its variables, which one from assembly or `-g1` does not.
    pub fn lists_variables(&self) -> bool {
        let mut roots = (self.units.iter().enumerate())
            .filter(|(_, known)| !matches!(known.header.type_(), UnitType::Type { .. }))
            .map(|(unit, known)| self.entry(EntryId { unit, offset: known.header.root_offset() }));
        !self.is_empty() && roots.all(|root| root.is_some_and(|root| root.is_fully_compiled()))
    }

    pub fn function_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.index.functions.iter().map(|(range, _)| range.clone())
    }

    pub fn entry(&self, id: EntryId) -> Option<Entry<'_>> {
        Some(Entry::new(self, id.unit, self.units[id.unit].entry(id.offset).ok()?))
    }

    /// The function whose code holds `address`.
    pub fn function_at(&self, address: u64) -> Option<Entry<'_>> {
        let below = self.index.functions.partition_point(|(range, _)| range.start <= address);
        let (range, id) = self.index.functions[..below].last()?;
        self.entry(*id).filter(|_| range.contains(&address))
    }

    pub fn unplaced_function(&self, symbol: &str) -> Option<Entry<'_>> {
        self.entries(&self.index.unplaced_functions)
            .find(|entry| entry.symbol_name().as_deref() == Some(symbol))
    }

    pub fn unplaced_variables(&self) -> impl Iterator<Item = Entry<'_>> {
        self.entries(&self.index.unplaced_variables)
    }

    pub fn inlined_calls(&self) -> impl Iterator<Item = Entry<'_>> {
        self.entries(&self.index.inlined_calls)
    }

    /// The global and static variables.
    pub fn statics(&self) -> impl Iterator<Item = (Home, Entry<'_>)> {
        self.index.statics.iter().filter_map(|&(home, id)| Some((home, self.entry(id)?)))
    }

    pub fn static_at(&self, address: u64) -> Option<Entry<'_>> {
        let found =
            self.index.statics.binary_search_by_key(&Home::Address(address), |&(home, _)| home);
        self.entry(self.index.statics[found.ok()?].1)
    }

    /// The bytes of a split variable that lie at `address`.
    pub fn part_at(&self, address: u64) -> Option<Range<u64>> {
        self.index.parts.iter().find(|it| it.0 == address).map(|it| it.1.clone())
    }

    pub fn enumerations(&self) -> impl Iterator<Item = Entry<'_>> {
        self.entries(&self.index.enumerations)
    }

    pub fn typedefs(&self) -> impl Iterator<Item = Entry<'_>> {
        self.entries(&self.index.typedefs)
    }

    fn entries<'a>(&'a self, ids: &'a [EntryId]) -> impl Iterator<Item = Entry<'a>> {
        ids.iter().filter_map(|&id| self.entry(id))
    }
}

/// A linker leaves the description of code that it drops at address 0, where other code may be.
fn is_kept(image: &Image, range: &Range<u64>) -> bool {
    let is_function = || image.symbols.starting_at(0).any(|symbol| symbol.size == range.end);
    image.code.contains(range.start) && (range.start != 0 || is_function())
}
