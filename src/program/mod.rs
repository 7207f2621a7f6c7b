//! RISC-V programs. This file reads them, and each submodule asks one kind of question or gives
//! back its answer.

mod harness;
mod outcome;
mod question;
mod refinement;
mod survey;
mod synthesis;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

pub use harness::{Harness, Inspection};
pub use question::Question;
pub use refinement::Refinement;
use riscv::{Function, ListedInstruction, MAX_FILE_BYTES, Summary};
pub use survey::{Compared, Skipped, Survey, Table};

use crate::Error;

const ELF_MAGIC: &[u8] = b"\x7fELF";
/// The length of `e_ident`, with which an ELF file starts.
const IDENTIFICATION_BYTES: u64 = 16;

/// A RISC-V ELF file: an executable, a shared library or an object file. Clones share it.
///
/// ```no_run
/// use rotor::{Condition, Monitor, Options, Program, Question, Verdict};
///
/// let program = Program::read("firmware.elf")?;
/// let mut question = Question::ensures("clamp", Condition::Expression("result <= high".into()));
/// question.assumptions.push("low <= high".into());
///
/// let answer = program.ask(&question, &Options::default(), &Monitor::default())?;
/// assert_eq!(answer.verdict, Verdict::Proved);
/// # Ok::<(), rotor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Program(Arc<riscv::Program>);

impl Program {
    /// Reads an ELF file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self(Arc::new(load(path.as_ref())?)))
    }

    /// Reads the bytes of an ELF file, which errors call `name`.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self(Arc::new(riscv::Program::parse(name, bytes)?)))
    }

    /// The main facts about the file.
    pub fn summary(&self) -> Summary {
        self.0.summary()
    }

    /// The functions in the symbol table, by address.
    pub fn functions(&self) -> Vec<Function> {
        self.0.functions()
    }

    /// The instructions of a function, given by name or by address.
    pub fn disassemble(&self, function: &str) -> Result<Vec<ListedInstruction>, Error> {
        Ok(self.0.disassemble(function)?)
    }

    /// What the user should know about the file, such as that it has no DWARF.
    pub fn warnings(&self) -> &[String] {
        self.0.warnings()
    }
}

fn load(path: &Path) -> Result<riscv::Program, Error> {
    let file = path.display().to_string();
    match read_limited(path) {
        Ok(bytes) => Ok(riscv::Program::parse(&file, &bytes)?),
        Err(cause) => Err(Error::Read { file, cause }),
    }
}

/// Reads on only after the magic number, so that an endless device is refused at once.
fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than {MAX_FILE_BYTES} bytes"));
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    (&mut file).take(IDENTIFICATION_BYTES).read_to_end(&mut bytes)?;
    if bytes.starts_with(ELF_MAGIC) {
        file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}
