//! Gates as one-bit terms: the inverse of bit-blasting.

use btor2::{Term, Terms};

use super::{Circuit, Gate, Lit, Var};

/// The term of each variable of a circuit.
pub struct GateTerms(Vec<Term>);

impl GateTerms {
    pub fn term(&self, lit: Lit, terms: &mut Terms) -> Term {
        let plain = self.0[lit.var().index()];
        if lit.is_negated() { terms.not(plain) } else { plain }
    }
}

impl Circuit {
    /// Builds every gate over the terms of the `leaves`. A leaf that is not listed is false.
    pub fn to_terms(
        &self,
        leaves: impl IntoIterator<Item = (Var, Term)>,
        terms: &mut Terms,
    ) -> GateTerms {
        let mut gates = GateTerms(vec![Term::FALSE; self.size()]);
        for (var, name) in leaves {
            gates.0[var.index()] = name;
        }
        for (var, gate) in self.gates() {
            let term = |lit| gates.term(lit, terms);
            gates.0[var.index()] = match gate {
                Gate::Leaf => continue,
                Gate::And(fanin) => {
                    let [a, b] = fanin.map(term);
                    terms.and(a, b)
                }
                Gate::Xor(fanin) => {
                    let [a, b] = fanin.map(term);
                    terms.xor(a, b)
                }
                Gate::Ite(fanin) => {
                    let [select, a, b] = fanin.map(term);
                    terms.ite(select, a, b)
                }
            };
        }
        gates
    }
}
