//! Turns the sections of a file into a model.

use btor2::{Justice, Meter, Model, Signal, Sort, State, Term, Terms};
use rustc_hash::FxHashMap;

use crate::ParseError;
use crate::graph::{And, Graph, Literal};

/// What a variable of the file stands for.
#[derive(Clone, Copy)]
enum Meaning<'g> {
    Term(Term),
    /// A gate that is yet to be built. An ASCII file may have it after its uses.
    Waiting(&'g And),
    /// A gate whose operands are being built.
    Open,
}

struct Builder<'g> {
    graph: &'g Graph,
    terms: Terms,
    meanings: FxHashMap<u32, Meaning<'g>>,
    meter: &'g Meter,
}

/// The model, and its term for each of the `wanted` literals.
pub fn build(
    graph: &Graph,
    wanted: &[Literal],
    meter: &Meter,
) -> Result<(Model, Vec<Term>), ParseError> {
    let meanings = [(0, Meaning::Term(Term::FALSE))].into_iter().collect();
    let mut builder = Builder { graph, terms: Terms::default(), meanings, meter };
    builder.define_variables()?;
    let wanted = wanted.iter().map(|&literal| builder.term(literal)).collect::<Result<_, _>>()?;
    let mut model = Model {
        inputs: builder.signals(b'i', &graph.inputs)?,
        states: builder.states()?,
        outputs: builder.signals(b'o', &graph.outputs)?,
        bads: builder.signals(b'b', &graph.bads)?,
        constraints: builder.signals(b'c', &graph.constraints)?,
        justice: builder.justice()?,
        fairness: builder.signals(b'f', &graph.fairness)?,
        wires: Vec::new(),
        terms: builder.terms,
    };
    // Before version 1.9, outputs were the only way to state a property.
    if model.bads.is_empty() && model.justice.is_empty() {
        model.bads = std::mem::take(&mut model.outputs);
    }
    // Each question works on a clone.
    model.terms.share();
    let cyclic = btor2::cyclic_state(&model);
    match model.states.iter().position(|state| Some(state.signal.term) == cyclic) {
        None => Ok((model, wanted)),
        Some(position) => {
            Err(graph.latches[position].reset.place.fault("the reset value depends on its latch"))
        }
    }
}

impl<'g> Builder<'g> {
    fn define_variables(&mut self) -> Result<(), ParseError> {
        let Graph { inputs, latches, ands, .. } = self.graph;
        for &literal in inputs.iter().chain(latches.iter().map(|latch| &latch.own)) {
            let variable = self.terms.variable(Sort::BOOL);
            self.define(literal, Meaning::Term(variable))?;
        }
        ands.iter().try_for_each(|gate| self.define(gate.own, Meaning::Waiting(gate)))?;
        ands.iter().try_for_each(|gate| self.build_gate(gate))
    }

    fn define(&mut self, literal: Literal, meaning: Meaning<'g>) -> Result<(), ParseError> {
        let Literal { code, place } = literal;
        place.charge(self.meter, 1)?;
        if code < 2 || code % 2 == 1 {
            Err(place
                .fault(format!("literal {code} is constant or negated, so it cannot be defined")))
        } else if self.meanings.insert(code / 2, meaning).is_some() {
            Err(place.fault(format!("literal {code} is defined twice")))
        } else {
            Ok(())
        }
    }

    fn build_gate(&mut self, root: &'g And) -> Result<(), ParseError> {
        let mut path = vec![root];
        while let Some(&And { own, operands }) = path.last().copied() {
            self.meanings.insert(own.code / 2, Meaning::Open);
            let waiting = operands.iter().find_map(|code| match self.meanings.get(&(code / 2)) {
                Some(&Meaning::Waiting(gate)) => Some(gate),
                _ => None,
            });
            if let Some(gate) = waiting {
                path.push(gate);
                continue;
            }
            let [a, b] = operands.map(|code| self.term(Literal { code, ..own }));
            let gate = self.terms.and(a?, b?);
            self.meanings.insert(own.code / 2, Meaning::Term(gate));
            path.pop();
        }
        Ok(())
    }

    fn term(&mut self, Literal { code, place }: Literal) -> Result<Term, ParseError> {
        place.charge(self.meter, 1)?;
        match self.meanings.get(&(code / 2)) {
            Some(&Meaning::Term(term)) if code % 2 == 1 => Ok(self.terms.not(term)),
            Some(&Meaning::Term(term)) => Ok(term),
            Some(_) => Err(place.fault(format!("literal {code} is on a cycle of gates"))),
            None => Err(place.fault(format!("literal {code} is not defined"))),
        }
    }

    fn name(&self, section: u8, position: usize) -> Option<String> {
        self.graph.symbols.get(&(section, position)).cloned()
    }

    fn signal(&mut self, section: u8, at: usize, literal: Literal) -> Result<Signal, ParseError> {
        let (name, id) = (self.name(section, at), Some(literal.code.into()));
        Ok(Signal { term: self.term(literal)?, name, id })
    }

    fn signals(&mut self, section: u8, literals: &[Literal]) -> Result<Vec<Signal>, ParseError> {
        literals
            .iter()
            .enumerate()
            .map(|(at, &literal)| self.signal(section, at, literal))
            .collect()
    }

    fn states(&mut self) -> Result<Vec<State>, ParseError> {
        let mut states = Vec::new();
        for (position, latch) in self.graph.latches.iter().enumerate() {
            let is_free = latch.reset.code == latch.own.code;
            states.push(State {
                signal: self.signal(b'l', position, latch.own)?,
                init: if is_free { None } else { Some(self.term(latch.reset)?) },
                next: Some(self.term(latch.next)?),
            });
        }
        Ok(states)
    }

    fn justice(&mut self) -> Result<Vec<Justice>, ParseError> {
        let mut lines = Vec::new();
        for (position, literals) in self.graph.justice.iter().enumerate() {
            let conditions = literals.iter().map(|&literal| self.term(literal));
            let conditions = conditions.collect::<Result<_, _>>()?;
            lines.push(Justice { conditions, name: self.name(b'j', position) });
        }
        Ok(lines)
    }
}
