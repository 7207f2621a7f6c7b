//! Verilog and SystemVerilog with `assert`, `assume` and `cover`, as Yosys reads them.
//!
//! This crate is internal to rotor, and its interface may change in any release.

mod clocks;
mod outline;
mod script;
mod statements;
mod tokens;
mod yosys;

use btor2::Model;
pub use clocks::Clock;
use clocks::Clocking;

/// Yosys puts each model between these. A line of JSON never starts with a semicolon.
const START_OF_MODEL: &str = "\n; BTOR description";
const END_OF_MODEL: &str = "; end of yosys output\n";

/// The text of a file, with the path that messages and `` `include `` go by.
pub struct Source<'t> {
    /// The path.
    pub file: &'t str,
    /// The text.
    pub text: &'t [u8],
}

/// How to read the sources.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The module to check. Without it, there must be just one that no other has for a part.
    pub top: Option<String>,
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Values for the parameters of the top module, as `NAME=VALUE`.
    pub parameters: Vec<String>,
    /// Where `` `include `` looks too.
    pub include_folders: Vec<String>,
    /// Take a step for each change of any clock, even if the design seems to have one clock.
    pub multiclock: bool,
}

/// A design as two models, which differ in their `bad` lines.
pub struct Design {
    /// The name of the top module.
    pub top: String,
    /// Each is bad where it fails.
    pub assertions: Statements,
    /// Each is bad where it is reached.
    pub covers: Statements,
    /// The one clock, if a step is a cycle of it.
    pub clock: Option<Clock>,
    /// What Yosys has warned of, and what else the user should know.
    pub warnings: Vec<String>,
}

/// A model with a `bad` line for each statement of a kind, named by its label or else its place.
pub struct Statements {
    /// The model.
    pub model: Model,
    /// The place of each statement as `file:line`, where Yosys has kept it.
    pub places: Vec<Option<String>>,
}

/// Why there is no design.
#[derive(Debug)]
pub struct Error {
    /// The file and the line at fault, if Yosys names them.
    pub place: Option<(String, usize)>,
    /// What is wrong.
    pub cause: String,
}

impl From<String> for Error {
    fn from(cause: String) -> Self {
        Self { place: None, cause }
    }
}

/// Whether `text` has a module, outside of comments.
pub fn is_verilog(text: &[u8]) -> bool {
    tokens::words(text).any(|(_, word)| word == b"endmodule")
}

/// Has Yosys read the sources.
pub fn read(sources: &[Source], settings: &Settings) -> Result<Design, Error> {
    outline::check(sources, settings)?;
    let (printed, mut warnings) = yosys::run(script::job(sources, settings)?)?;
    let (netlist, models) = printed.split_at(printed.find(START_OF_MODEL).unwrap_or(0));
    let [assertions, covers] = models.split_terminator(END_OF_MODEL).collect::<Vec<_>>()[..] else {
        return Err(String::from("Yosys has written no model").into());
    };
    let (top, clocking) = clocks::survey(netlist)?;
    let clock = match clocking {
        Clocking::Single(clock) => clock,
        Clocking::Several if settings.multiclock => None,
        Clocking::Several => {
            let mut design = read(sources, &Settings { multiclock: true, ..settings.clone() })?;
            design.warnings.push(clocks::SEVERAL.into());
            return Ok(design);
        }
    };
    warnings.dedup();
    Ok(Design {
        top,
        assertions: statements::read(assertions, "assert", sources)?,
        covers: statements::read(covers, "cover", sources)?,
        clock,
        warnings,
    })
}
