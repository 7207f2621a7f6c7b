//! Proofs that other tools can check.

use std::io::{self, Write};
use std::sync::Arc;

/// A proof, as a witness circuit that simulates the model and is inductive. Clones share it.
#[derive(Clone, Debug)]
pub struct Certificate {
    pub(crate) circuit: Arc<btor2::Model>,
    pub(crate) is_aiger: bool,
}

impl Certificate {
    /// Whether it is a circuit in AIGER, as its design is, and not one in BTOR2.
    pub fn is_aiger(&self) -> bool {
        self.is_aiger
    }

    /// Writes it as text: in Cerbtora's BTOR2 format, or in ASCII AIGER as Certifaiger takes it.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        self.write_encoded(aiger::Encoding::Ascii, out)
    }

    /// As [`Certificate::write`], but AIGER is binary. BTOR2 has only the one form.
    pub fn write_binary(&self, out: impl Write) -> io::Result<()> {
        self.write_encoded(aiger::Encoding::Binary, out)
    }

    fn write_encoded(&self, encoding: aiger::Encoding, out: impl Write) -> io::Result<()> {
        if !self.is_aiger {
            return btor2::print(&self.circuit, btor2::PrintStyle::WithSymbols, out);
        }
        let gates = engine::to_gates(&self.circuit).map_err(io::Error::other)?;
        aiger::write(&gates, encoding, out)
    }
}
