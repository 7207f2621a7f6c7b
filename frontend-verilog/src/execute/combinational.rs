//! Combinational blocks that are one thing in a simulator and another in hardware.
//!
//! A block that reads a variable before it writes it sees an old value in a simulator, and the new
//! one in hardware. A block whose sensitivity list lacks a signal misses its changes in a simulator
//! only. The model allows both, so that a proof holds for both.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use btor2::{Sort, Term};
use rustc_hash::FxHashMap;

use super::access::Target;
use super::{Executor, Run};
use crate::circuit::{Circuit, Meaning};
use crate::effects::Effects;
use crate::tree::{ExpressionId, PlaceId, ProcessKind, StatementId, VariableId, VariableKind};
use crate::word::Word;
use crate::{Error, latches};

/// Reads of bits that a block has not written yet, but may write later.
#[derive(Default)]
pub struct EarlyReads {
    /// The variables that the block both reads from outside and assigns.
    watched: BTreeSet<VariableId>,
    all: Vec<EarlyRead>,
    /// The reads that no assignment has followed yet, by variable, lowest bit and width.
    fresh: FxHashMap<(VariableId, u32, u32), usize>,
}

struct EarlyRead {
    variable: VariableId,
    low: u32,
    width: u32,
    /// A placeholder, since what it gives depends on what follows.
    value: Word,
    /// Where an assignment follows.
    overwritten: Option<PlaceId>,
}

impl EarlyReads {
    /// The position and the placeholder of a read, if the variable is watched.
    pub fn note(
        &mut self,
        variable: VariableId,
        low: u32,
        width: u32,
        circuit: &mut Circuit,
    ) -> Option<(usize, Word)> {
        self.watched.get(&variable)?;
        let position = *self.fresh.entry((variable, low, width)).or_insert_with(|| {
            let value = circuit.placeholder(Sort::Bits(width));
            self.all.push(EarlyRead { variable, low, width, value, overwritten: None });
            self.all.len() - 1
        });
        Some((position, self.all[position].value))
    }
}

impl<'t> Executor<'t> {
    pub(super) fn combinational(
        &mut self,
        kind: &'t ProcessKind,
        body: StatementId,
    ) -> Result<Effects, Error> {
        let place = self.run.place;
        self.statement(body)?;
        let assigned = self.run.path.assigned.segments().map(|(variable, ..)| variable);
        let is_watched = |id: &VariableId| {
            self.run.reads.contains_key(id) && self.tree.variables[*id].kind == VariableKind::Static
        };
        let watched = BTreeSet::from_iter(assigned.filter(is_watched));
        if !watched.is_empty() {
            self.run = Run {
                early: EarlyReads { watched, ..EarlyReads::default() },
                ..Run::new(kind, place)
            };
            self.statement(body)?;
            self.define_early_reads();
        }
        let mut effects = self.finish();
        for write in effects.writes.iter_mut().filter(|it| self.run.reads.contains_key(&it.signal))
        {
            *write = latches::without_feedback(*write, &self.signals, &mut self.circuit);
        }
        if let ProcessKind::Sensitive(list) = kind {
            let wakes = self.wakes(list, &effects)?;
            effects.writes.iter_mut().for_each(|it| it.enable = self.circuit.and(it.enable, wakes));
        }
        Ok(effects)
    }

    /// What is left of a blocking assignment where it gives the target another value than its own.
    pub(super) fn overwrite(&mut self, target: Target, value: Word) -> (Word, Term) {
        let Target { signal, low, width, enable, .. } = target;
        if !self.run.early.watched.contains(&signal) {
            return (value, enable);
        }
        let own = self.read(signal, low, width);
        let (value, is_own) = latches::split_word(value, own, &mut self.circuit);
        let enable = self.circuit.and_not(enable, is_own);
        let EarlyReads { all, fresh, .. } = &mut self.run.early;
        for &position in self.run.path.early.iter().filter(|_| enable != Term::FALSE) {
            let read = &mut all[position];
            if read.variable == signal && read.low < low + width && low < read.low + read.width {
                read.overwritten.get_or_insert(self.run.place);
                fresh.remove(&(signal, read.low, read.width));
            }
        }
        (value, enable)
    }

    fn define_early_reads(&mut self) {
        for read in mem::take(&mut self.run.early.all) {
            let signal = &self.signals[read.variable];
            let value = match read.overwritten {
                None => self.circuit.part(signal.value, read.low, read.width),
                Some(place) => {
                    let name = &signal.variable.name;
                    let doubt = format!(
                        "the block may have read `{name}` before this assignment, and then got any value"
                    );
                    let bits =
                        self.circuit.doubt(Sort::Bits(read.width), self.tree.remark(place, doubt));
                    self.circuit.known(bits)
                }
            };
            read.value.zip(value, |name, term| self.circuit.define(name, Meaning::Wire(term)));
        }
    }

    /// Whether a block with this sensitivity list runs in a step.
    fn wakes(&mut self, list: &[ExpressionId], effects: &Effects) -> Result<Term, Error> {
        let needed = mem::take(&mut self.run.reads);
        self.run.early = EarlyReads::default();
        let listed = list.iter().map(|&it| self.expression(it)).collect::<Result<Vec<_>, _>>()?;
        // Only a plain part of a signal is sure to change whenever its bits do.
        let mut covered = BTreeMap::<VariableId, Vec<(u32, u32)>>::new();
        for &item in list {
            let targets = self.targets(item).unwrap_or_default().into_iter();
            for it in targets.filter(|it| it.enable == Term::TRUE || it.address.is_some()) {
                covered.entry(it.signal).or_default().push((it.low, it.width));
            }
        }
        for it in &effects.writes {
            covered.entry(it.signal).or_default().push((it.low, self.circuit.width(it.value.bits)));
        }
        let missing = needed.iter().filter(|&(id, reads)| {
            let mut parts = covered.remove(id).unwrap_or_default();
            parts.sort_unstable();
            let reach = |end: u32, &(low, width): &(u32, u32)| {
                if low <= end { end.max(low + width) } else { end }
            };
            reads.iter().any(|&(low, width)| parts.iter().fold(low, reach) < low + width)
        });
        let mut missing = missing.map(|(&id, _)| &self.signals[id].variable);
        let Some(missing) = missing.find(|it| it.kind != VariableKind::Retained) else {
            return Ok(Term::TRUE);
        };
        let doubt = format!(
            "the sensitivity list lacks `{}`, so the block may miss its changes",
            missing.name
        );
        let anyway = self.circuit.doubt(Sort::BOOL, self.tree.remark(self.run.place, doubt));
        let mut causes = vec![anyway, self.circuit.first_step];
        for Word { bits, .. } in listed {
            let zero = self.circuit.filled(self.circuit.sort(bits), false);
            let before = self.circuit.delayed(bits, zero);
            causes.push(self.circuit.differ(bits, before));
        }
        Ok(self.circuit.any(causes))
    }
}
