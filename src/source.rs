//! Text together with the name that errors give it.
//!
//! Each step of reading keeps to a `memory_limit`, as that of [`ReadOptions`](crate::ReadOptions).

use std::borrow::Cow;
use std::io::{self, ErrorKind};
use std::path::Path;

use btor2::Meter;

use crate::Error;

/// Roughly what a design takes to list a property, beside its model.
const PROPERTY_BYTES: usize = 256;

#[derive(Debug)]
pub(crate) struct Source<'t> {
    pub file: String,
    pub text: Cow<'t, [u8]>,
}

impl<'t> Source<'t> {
    pub fn read(path: &Path, memory_limit: Option<u64>) -> Result<Self, Error> {
        let is_stdin = path == Path::new("-");
        let file = if is_stdin { "standard input".into() } else { path.display().to_string() };
        Self::load(file, memory_limit, |meter| btor2::read_file(path, meter).map(Cow::from))
    }

    pub fn new(name: &str, bytes: Cow<'t, [u8]>, memory_limit: Option<u64>) -> Result<Self, Error> {
        Self::load(name.into(), memory_limit, |meter| btor2::decode(bytes, meter))
    }

    fn load(
        file: String,
        memory_limit: Option<u64>,
        load: impl FnOnce(&Meter) -> io::Result<Cow<'t, [u8]>>,
    ) -> Result<Self, Error> {
        let meter = engine::memory_meter(memory_limit);
        match load(&meter) {
            Ok(text) => Ok(Self { file, text }),
            Err(cause) if meter.is_exhausted() || cause.kind() == ErrorKind::OutOfMemory => {
                Err(Error::MemoryLimit { file })
            }
            Err(cause) => Err(Error::Read { file, cause }),
        }
    }

    /// Reads it as BTOR2.
    pub fn parse(&self, memory_limit: Option<u64>) -> Result<btor2::Model, Error> {
        if btor2::is_blank(&self.text) {
            return Err(Error::Empty { file: self.file.clone() });
        }
        self.model_by(btor2::parse_within, memory_limit)
    }

    /// As [`Source::parse_by`], with memory to spare for a list of the model's properties.
    pub fn model_by<E: Fault>(
        &self,
        parser: impl FnOnce(&[u8], &Meter) -> Result<btor2::Model, E>,
        memory_limit: Option<u64>,
    ) -> Result<btor2::Model, Error> {
        let listed = |text: &[u8], meter: &Meter| {
            let model = parser(text, meter)?;
            let listing = PROPERTY_BYTES * (model.bads.len() + model.justice.len());
            Ok::<_, E>(meter.charge(listing).map(|()| model))
        };
        self.parse_by(listed, memory_limit)?
            .map_err(|_| Error::MemoryLimit { file: self.file.clone() })
    }

    /// What `parser` makes of it.
    pub fn parse_by<T, E: Fault>(
        &self,
        parser: impl FnOnce(&[u8], &Meter) -> Result<T, E>,
        memory_limit: Option<u64>,
    ) -> Result<T, Error> {
        let (meter, file) = (engine::memory_meter(memory_limit), self.file.clone());
        parser(&self.text, &meter).map_err(|fault| {
            if meter.is_exhausted() { Error::MemoryLimit { file } } else { fault.in_file(file) }
        })
    }
}

/// The error of a parser, which does not know the name of its file.
pub(crate) trait Fault {
    fn in_file(self, file: String) -> Error;
}

impl Fault for btor2::ParseError {
    fn in_file(self, file: String) -> Error {
        Error::Malformed { file, line: self.line, cause: self.cause }
    }
}

impl Fault for aiger::ParseError {
    fn in_file(self, file: String) -> Error {
        match self.place {
            aiger::Place::Line(line) => Error::Malformed { file, line, cause: self.cause },
            aiger::Place::Byte(offset) => {
                Error::MalformedBinary { file, offset, cause: self.cause }
            }
        }
    }
}
