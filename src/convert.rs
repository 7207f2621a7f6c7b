//! Writes a model for other tools.

use std::io::{self, Write};

use aiger::Encoding;
use strum::{IntoStaticStr, VariantArray};

use crate::Model;

/// A form in which [`Model::convert`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Target {
    /// BTOR2 with symbols.
    Btor2,
    /// Binary AIGER.
    Aig,
    /// ASCII AIGER.
    Aag,
    /// A graph for Graphviz.
    Dot,
}

impl Target {
    /// Every form.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The name on the command line, which is the usual extension too.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Model {
    /// Writes a model whose properties have the same positions and the same verdicts.
    ///
    /// With `simplify`, it has only what they depend on, and that in a smaller form.
    pub fn convert(&self, target: Target, simplify: bool, out: impl Write) -> io::Result<()> {
        let reduced = |model| if simplify { engine::simplify(&model) } else { Ok(model) };
        let mut model = reduced(btor2::Model::clone(&self.btor2)).map_err(io::Error::other)?;
        let encoding = match target {
            Target::Btor2 => {
                engine::init_inputs_to_states(&mut model);
                return btor2::print(&model, btor2::PrintStyle::WithSymbols, out);
            }
            Target::Dot => return btor2::write_graphviz(&model, out),
            Target::Aig => Encoding::Binary,
            Target::Aag => Encoding::Ascii,
        };
        let gates = engine::to_gates(&engine::with_constant_resets(&model)).and_then(reduced);
        aiger::write(&gates.map_err(io::Error::other)?, encoding, out)
    }
}
