//! What a process does when it runs, in terms of the signals as they were before.

use std::collections::BTreeSet;

use btor2::{Sort, Term};

use crate::circuit::Circuit;
use crate::tree::{PlaceId, Variable, VariableId};
use crate::word::Word;

/// A variable or a net, with the placeholders for its value.
#[derive(Clone)]
pub struct Signal {
    pub variable: Variable,
    /// The file and the line of its declaration.
    pub place: Option<(String, usize)>,
    /// Arrays for a memory, and else vectors that hold every element.
    pub value: Word,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Write {
    pub signal: VariableId,
    /// The cell, in a memory.
    pub address: Option<Term>,
    pub low: u32,
    pub value: Word,
    pub enable: Term,
    pub is_blocking: bool,
}

/// Where `condition` holds, the assertion fails or the cover is hit.
#[derive(Clone, Copy)]
pub struct Check {
    pub assertion: usize,
    pub condition: Term,
}

#[derive(Clone, Default)]
pub struct Effects {
    /// Later writes to a memory win. Those to anything else do not overlap.
    pub writes: Vec<Write>,
    pub checks: Vec<Check>,
}

/// A write, and where it comes from.
pub type Drive = (Source, Write);

/// Effects, and when they happen.
#[derive(Clone)]
pub struct Driver {
    pub source: Source,
    pub effects: Effects,
}

#[derive(Clone, Copy)]
pub struct Source {
    /// Drivers of one process do not race.
    pub process: usize,
    pub place: PlaceId,
    pub timing: Timing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    Initial,
    Continuous,
    /// From outside, through an input port.
    Input,
    /// Where nothing else drives the net.
    Pull,
    /// From outside the top module, where the design drives nothing or only pulls.
    Outside,
    /// As this term rises.
    Clock(Term),
    /// As this asynchronous reset begins.
    ResetEdge(Term),
    /// As long as an asynchronous reset lasts.
    Reset,
}

impl Timing {
    /// The term at whose rise it is, if any.
    pub fn edge(self) -> Option<Term> {
        match self {
            Self::Clock(edge) | Self::ResetEdge(edge) => Some(edge),
            _ => None,
        }
    }
}

impl Write {
    pub fn whole(signal: VariableId, value: Word, enable: Term) -> Self {
        Self { signal, address: None, low: 0, value, enable, is_blocking: false }
    }

    pub fn map(self, mut change: impl FnMut(Term) -> Term) -> Self {
        let (address, enable) = (self.address.map(&mut change), change(self.enable));
        Self { address, enable, value: self.value.map(change), ..self }
    }

    /// The part of it that lies in these bits, if any.
    pub fn clip(self, low: u32, width: u32, circuit: &mut Circuit) -> Option<Self> {
        let end = (low + width).min(self.low + circuit.width(self.value.bits));
        let low = low.max(self.low);
        (low < end).then(|| Self {
            low,
            value: circuit.part(self.value, low - self.low, end - low),
            ..self
        })
    }

    /// `old` after the write. It is the memory, or else just the bits that are written.
    pub fn apply(&self, old: Word, circuit: &mut Circuit) -> Word {
        let new = self.address.map_or(self.value, |address| {
            let cell = old.map(|array| circuit.read(array, address));
            let cell = circuit.insert(cell, self.low, self.value);
            old.zip(cell, |array, cell| circuit.write(array, address, cell))
        });
        circuit.choose(self.enable, new, old)
    }
}

/// Where processes write the same bits at once, any of them may come last.
pub fn race(old: Word, drives: &[Drive], circuit: &mut Circuit) -> Word {
    let mut word = drives.iter().fold(old, |old, (_, write)| write.apply(old, circuit));
    let processes = Vec::from_iter(drives.chunk_by(|a, b| a.0.process == b.0.process));
    let span =
        |circuit: &Circuit, write: &Write| (write.low, write.low + circuit.width(write.value.bits));
    for (at, own) in processes.iter().enumerate() {
        let later = BTreeSet::from_iter(
            processes[at + 1..].iter().copied().flatten().map(|it| span(circuit, &it.1)),
        );
        let collides = |(low, end)| later.iter().any(|other| low < other.1 && other.0 < end);
        if own.iter().any(|(_, write)| collides(span(circuit, write))) {
            let again = own.iter().fold(word, |old, (_, write)| write.apply(old, circuit));
            let is_last = circuit.variable(Sort::BOOL);
            word = circuit.choose(is_last, again, word);
        }
    }
    word
}
