//! Reading and printing models.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use crate::Error;
use crate::source::Source;

/// A transition system with its properties. Clones share it.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) file: String,
    pub(crate) btor2: Arc<btor2::Model>,
}

impl Model {
    /// Reads a BTOR2 file, plain or packed with gzip or xz. The path `-` is standard input.
    ///
    /// It keeps to the default [memory limit](crate::ReadOptions::memory_limit).
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_source(Source::read(path.as_ref(), None)?)
    }

    /// Reads BTOR2 text, which errors call `name`.
    pub fn parse(name: &str, text: &[u8]) -> Result<Self, Error> {
        Self::from_source(Source::new(name, text.into(), None)?)
    }

    /// The number of `bad` and `justice` lines.
    pub fn property_count(&self) -> usize {
        self.btor2.properties().count()
    }

    /// The model in which no state is bad before `step`. Its witnesses are those of this one.
    pub fn without_failures_before(mut self, step: usize) -> Self {
        Arc::make_mut(&mut self.btor2).ignore_bads_before(step);
        self
    }

    /// Writes the model with dense ids, decimal constants and no symbols.
    pub fn write_canonical(&self, out: impl Write) -> io::Result<()> {
        btor2::print(&self.btor2, btor2::PrintStyle::Canonical, out)
    }

    /// Writes the model with its symbols.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        btor2::print(&self.btor2, btor2::PrintStyle::WithSymbols, out)
    }

    fn from_source(source: Source) -> Result<Self, Error> {
        Ok(Self { btor2: Arc::new(source.parse(None)?), file: source.file })
    }
}
