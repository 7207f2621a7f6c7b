//! The line table.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use gimli::{Dwarf, Reader as _, Unit, UnitRef};
use rustc_hash::FxHashMap;

use super::Reader;
use crate::elf::Image;

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine {
    /// The path at the time of compiling.
    pub path: Arc<Path>,
    /// Counted from one.
    pub line: u64,
}

/// Shows the name of the file without its folder.
impl fmt::Display for SourceLine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.path.file_name().unwrap_or_default().display(), self.line)
    }
}

/// The rows of all units, sorted by address.
pub struct Lines(Vec<Row>);

struct Row {
    address: u64,
    /// Absent where code ends, or belongs to no line.
    source: Option<SourceLine>,
    starts_statement: bool,
}

impl Lines {
    pub(super) fn read(
        dwarf: &Dwarf<Reader>,
        units: &[Unit<Reader>],
        image: &Image,
    ) -> gimli::Result<Self> {
        let mut sequences: Vec<Vec<Row>> = Vec::new();
        for unit in units {
            let Some(program) = unit.line_program.clone() else { continue };
            let (mut rows, mut sequence) = (program.rows(), Vec::new());
            let mut paths = FxHashMap::default();
            while let Some((_, row)) = rows.next_row()? {
                let file = row.file_index();
                let path =
                    paths.entry(file).or_insert_with(|| file_path(unit.unit_ref(dwarf), file));
                let source = path.clone().zip(row.line()).filter(|_| !row.end_sequence());
                let source = source.map(|(path, line)| SourceLine { path, line: line.get() });
                sequence.push(Row {
                    address: row.address(),
                    source,
                    starts_statement: row.is_stmt(),
                });
                if row.end_sequence() {
                    sequences.push(std::mem::take(&mut sequence));
                }
            }
        }
        let is_zero_ambiguous = sequences.iter().filter(|rows| rows[0].address == 0).count() > 1;
        sequences.retain(|rows| {
            let range = rows[0].address..rows[rows.len() - 1].address;
            image.code.contains(range.start)
                && (!is_zero_ambiguous || super::is_kept(image, &range))
        });
        sequences.sort_by_key(|rows| rows[0].address);
        let mut rows: Vec<Row> = sequences.into_iter().flatten().collect();
        rows.sort_by_key(|row| row.address);
        Ok(Self(rows))
    }

    /// The line of the instruction at `address`.
    pub fn at(&self, address: u64) -> Option<&SourceLine> {
        self.0[..self.0.partition_point(|row| row.address <= address)].last()?.source.as_ref()
    }

    /// Whether a statement starts at `address`.
    pub fn starts_statement(&self, address: u64) -> bool {
        let rest = &self.0[self.0.partition_point(|row| row.address < address)..];
        let mut here = rest.iter().take_while(|row| row.address == address);
        here.any(|row| row.starts_statement && row.source.is_some())
    }

    /// Each row in a file whose path ends with `file`: its line, its address, and whether a
    /// statement starts there.
    pub fn in_file(&self, file: &Path) -> impl Iterator<Item = (&SourceLine, u64, bool)> {
        let file = normalised(file);
        self.0.iter().filter_map(move |row| {
            let source = row.source.as_ref().filter(|source| source.path.ends_with(&file))?;
            Some((source, row.address, row.starts_statement))
        })
    }
}

pub(super) fn file_path(unit: UnitRef<Reader>, index: u64) -> Option<Arc<Path>> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(index)?;
    let folder = file.directory(header).filter(|_| file.directory_index() != 0);
    let parts = [folder, Some(file.path_name())].into_iter().flatten();
    let parts = unit
        .comp_dir
        .clone()
        .into_iter()
        .chain(parts.filter_map(|part| unit.attr_string(part).ok()));
    let path: PathBuf =
        parts.filter_map(|part| Some(part.to_string_lossy().ok()?.replace('\\', "/"))).collect();
    Some(normalised(&path).into())
}

/// `path` without `.`, and without `..` where it can go.
fn normalised(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}
