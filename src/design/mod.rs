//! Models, circuits and specifications in any format that rotor reads.

mod execution;
mod identity;
mod meaning;
mod part;
mod read;
mod solve;

pub use execution::Execution;
use part::{Notation, Part};
pub use read::{Format, ReadOptions};

use crate::property::PropertyInfo;
use crate::{Error, Model};

/// A system with its properties, from BTOR2, AIGER, STS or Verilog. Answers use its own names.
///
/// ```
/// use rotor::{Design, Monitor, Options, ReadOptions, Verdict};
///
/// let text = "specification Doubling { property positive : {
///     var x : int  initial x = 1  transition x' = 2 * x
/// } models G(x > 0) }";
/// let design = Design::parse("example", text.as_bytes(), &ReadOptions::default())?;
/// let answer = design.solve(&Options::default(), &Monitor::default())?;
/// assert_eq!(answer.verdict, Verdict::Proved);
/// # Ok::<(), rotor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Design {
    file: String,
    parts: Vec<Part>,
    /// In the order of the parts.
    entries: Vec<Entry>,
    /// Whether a question that names no property is about the covers, and not about the others.
    is_about_covers: bool,
    warnings: Vec<String>,
}

/// A property of a design.
#[derive(Clone, Debug)]
struct Entry {
    listed: PropertyInfo,
    part: usize,
    /// What the part calls it.
    property: btor2::Property,
    is_cover: bool,
}

impl Design {
    /// The model in BTOR2 that questions are about, which a specification in STS lacks.
    pub fn model(&self) -> Result<&Model, Error> {
        match self.parts.get(usize::from(self.is_about_covers)) {
            Some(Part::Model(model, _)) => Ok(model),
            _ => {
                let cause = "STS has unbounded numbers, so it has no model in BTOR2".into();
                Err(Error::Design { file: self.file.clone(), cause })
            }
        }
    }

    /// The properties for which [`Design::solve_each`] gives an answer.
    pub fn properties(&self) -> impl Iterator<Item = &PropertyInfo> {
        let is_asked = |entry: &&Entry| entry.listed.decides_verdict || entry.is_cover;
        self.entries.iter().filter(is_asked).map(|entry| &entry.listed)
    }

    /// What the user should know about how it was read. Each answer repeats this.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn empty(file: String) -> Self {
        let (parts, entries, warnings) = Default::default();
        Self { file, parts, entries, is_about_covers: false, warnings }
    }

    fn of_model(model: Model, notation: Notation) -> Self {
        let mut design = Self::empty(model.file.clone());
        let entry = |property| {
            let listed = PropertyInfo::new(&model.btor2, property);
            Entry { listed, part: 0, property, is_cover: false }
        };
        design.entries = model.btor2.properties().map(entry).collect();
        design.parts = vec![Part::Model(model, notation)];
        design
    }
}

impl From<Model> for Design {
    fn from(model: Model) -> Self {
        Self::of_model(model, Notation::Btor2)
    }
}
