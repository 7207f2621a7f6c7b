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
use riscv::{Build, Chip, Function, ListedInstruction, MAX_FILE_BYTES, Summary};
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
    let bytes = read_limited(path, |start| start.starts_with(ELF_MAGIC))?;
    Ok(riscv::Program::parse(&path.display().to_string(), &bytes)?)
}

fn load_firmware(path: &Path, chip: &Chip, build: &Build) -> Result<riscv::Program, Error> {
    let is_raw = |start: &[u8]| {
        !start.starts_with(ELF_MAGIC) && (chip.load_address.is_some() || riscv::is_hex(start))
    };
    let bytes = read_limited(path, |start| start.starts_with(ELF_MAGIC) || is_raw(start))?;
    let file = path.display().to_string();
    let refuse =
        |cause: &str| Err(riscv::Error::Input { file: file.clone(), cause: cause.into() }.into());
    match (is_raw(&bytes), bytes.starts_with(ELF_MAGIC)) {
        (true, _) => {
            Ok(riscv::Program::parse_raw(&file, &bytes, chip, &build.architecture("rv32gc"))?)
        }
        (_, true) if chip.load_address.is_some() => {
            refuse("an ELF file has its own addresses, and takes no load address")
        }
        _ if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("bin"))
            && !bytes.starts_with(ELF_MAGIC) =>
        {
            refuse("not an ELF file; a raw image needs a load address")
        }
        _ => Ok(riscv::Program::parse(&file, &bytes)?),
    }
}

/// The `chip` with the devices that a CMSIS-SVD file describes.
pub fn with_svd(chip: Chip, path: impl AsRef<Path>) -> Result<Chip, Error> {
    let bytes = read_limited(path.as_ref(), |start| {
        start.contains(&b'<') || start.iter().all(u8::is_ascii_whitespace)
    })?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(riscv::with_svd(chip, &path.as_ref().display().to_string(), &text)?)
}

/// Reads on only if the start `is_known`, so that an endless device is refused at once.
fn read_limited(path: &Path, is_known: impl Fn(&[u8]) -> bool) -> Result<Vec<u8>, Error> {
    let too_large = || io::Error::other(format!("it is larger than {MAX_FILE_BYTES} bytes"));
    let read = || {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        if file.metadata()?.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
        (&mut file).take(IDENTIFICATION_BYTES).read_to_end(&mut bytes)?;
        if is_known(&bytes) {
            file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
        }
        if bytes.len() as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
    };
    read().map_err(|cause| Error::Read { file: path.display().to_string(), cause })
}
