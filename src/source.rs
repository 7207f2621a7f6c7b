//! Text together with the name that errors give it.

use std::borrow::Cow;
use std::path::Path;

use crate::Error;

#[derive(Debug)]
pub(crate) struct Source<'t> {
    pub file: String,
    pub text: Cow<'t, [u8]>,
}

impl Source<'_> {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let is_stdin = path == Path::new("-");
        let file = if is_stdin { "standard input".into() } else { path.display().to_string() };
        match btor2::read_file(path) {
            Ok(text) => Ok(Self { file, text: text.into() }),
            Err(cause) => Err(Error::Read { file, cause }),
        }
    }

    /// Reads it as BTOR2.
    pub fn parse(&self) -> Result<btor2::Model, Error> {
        if btor2::is_blank(&self.text) {
            return Err(Error::Empty { file: self.file.clone() });
        }
        btor2::parse(&self.text).map_err(|error| self.malformed(error))
    }

    pub fn parse_aiger(&self) -> Result<btor2::Model, Error> {
        let file = self.file.clone();
        aiger::parse(&self.text).map_err(|aiger::ParseError { place, cause }| match place {
            aiger::Place::Line(line) => Error::Malformed { file, line, cause },
            aiger::Place::Byte(offset) => Error::MalformedBinary { file, offset, cause },
        })
    }

    pub fn malformed(&self, btor2::ParseError { line, cause }: btor2::ParseError) -> Error {
        Error::Malformed { file: self.file.clone(), line, cause }
    }
}
