//! What a process has written on its way to one point.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use btor2::Term;

use crate::circuit::Circuit;
use crate::tree::VariableId;
use crate::word::Word;

#[derive(Clone)]
pub struct Path {
    /// When the process gets here.
    pub condition: Term,
    /// By blocking assignments to static variables.
    pub assigned: Store,
    /// By nonblocking assignments.
    pub scheduled: Store,
    /// The automatic variables of the innermost call.
    pub locals: Store,
    /// The positions of the early reads on the way.
    pub early: BTreeSet<usize>,
}

/// Paths share the variables in which they do not differ.
#[derive(Clone, Default)]
pub struct Store(BTreeMap<VariableId, Rc<Segments>>);

/// By their lowest bits. They do not overlap.
#[derive(Clone, Default)]
struct Segments(BTreeMap<u32, Segment>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Segment {
    pub width: u32,
    /// It means nothing unless the bits are written.
    pub value: Word,
    pub is_written: Term,
}

impl Path {
    pub fn new(condition: Term) -> Self {
        let (assigned, scheduled, locals, early) = Default::default();
        Self { condition, assigned, scheduled, locals, early }
    }

    pub fn is_dead(&self) -> bool {
        self.condition == Term::FALSE
    }

    /// Joins a path that excludes this one. `selector` holds on that path, and not on this one.
    pub fn merge(&mut self, other: Self, selector: Term, circuit: &mut Circuit) {
        if self.is_dead() {
            *self = other;
        } else if !other.is_dead() {
            self.condition = circuit.or(self.condition, other.condition);
            self.assigned.merge(other.assigned, selector, circuit);
            self.scheduled.merge(other.scheduled, selector, circuit);
            self.early.extend(other.early);
            self.locals.merge(other.locals, selector, circuit);
        }
    }
}

impl Store {
    /// Each segment with its variable and its lowest bit.
    pub fn segments(&self) -> impl Iterator<Item = (VariableId, u32, Segment)> {
        self.0.iter().flat_map(|(&id, all)| all.0.iter().map(move |(&low, &it)| (id, low, it)))
    }

    /// Some bits of a variable. `unwritten` gives those that the store may lack.
    pub fn read(
        &self,
        variable: VariableId,
        (low, width): (u32, u32),
        circuit: &mut Circuit,
        mut unwritten: impl FnMut(&mut Circuit, u32, u32) -> Word,
    ) -> Word {
        let Some(segments) = self.0.get(&variable) else { return unwritten(circuit, low, width) };
        let pieces = segments.cover(low, width, circuit).into_iter();
        let parts = Vec::from_iter(pieces.map(|(low, width, segment)| match segment {
            Some(Segment { value, is_written: Term::TRUE, .. }) => value,
            Some(Segment { value, is_written, .. }) => {
                let old = unwritten(circuit, low, width);
                circuit.choose(is_written, value, old)
            }
            None => unwritten(circuit, low, width),
        }));
        circuit.join(&parts)
    }

    pub fn write(&mut self, variable: VariableId, low: u32, new: Segment, circuit: &mut Circuit) {
        if new.is_written == Term::FALSE {
            return;
        }
        let segments = Rc::make_mut(self.0.entry(variable).or_default());
        segments.split(low, circuit);
        segments.split(low + new.width, circuit);
        if new.is_written == Term::TRUE {
            let covered = Vec::from_iter(segments.0.range(low..low + new.width).map(|it| *it.0));
            for low in covered {
                segments.0.remove(&low);
            }
            segments.0.insert(low, new);
            return;
        }
        for (start, width, old) in segments.cover(low, new.width, circuit) {
            let part = Segment { is_written: Term::TRUE, ..new.part(start - low, width, circuit) };
            segments
                .0
                .extend(choose(new.is_written, Some(part), old, circuit).map(|it| (start, it)));
        }
    }

    fn merge(&mut self, mut other: Self, selector: Term, circuit: &mut Circuit) {
        for &variable in other.0.keys() {
            self.0.entry(variable).or_default();
        }
        for (variable, own) in &mut self.0 {
            let theirs = other.0.remove(variable).unwrap_or_default();
            if !Rc::ptr_eq(own, &theirs) {
                Rc::make_mut(own).merge(Rc::unwrap_or_clone(theirs), selector, circuit);
            }
        }
    }
}

impl Segments {
    /// The lowest bit, the width and the segment, if any, of each piece of these bits.
    fn cover(
        &self,
        low: u32,
        width: u32,
        circuit: &mut Circuit,
    ) -> Vec<(u32, u32, Option<Segment>)> {
        let (mut pieces, mut at, end) = (Vec::new(), low, low + width);
        for (&start, segment) in
            self.0.range(..low).next_back().into_iter().chain(self.0.range(low..end))
        {
            if start > at {
                pieces.push((at, start - at, None));
                at = start;
            }
            let stop = end.min(start + segment.width);
            if stop > at {
                pieces.push((at, stop - at, Some(segment.part(at - start, stop - at, circuit))));
                at = stop;
            }
        }
        pieces.extend((at < end).then(|| (at, end - at, None)));
        pieces
    }

    /// Sees to it that no segment has bits on both sides of `at`.
    fn split(&mut self, at: u32, circuit: &mut Circuit) {
        if let Some((&low, &whole)) = self.0.range(..at).next_back()
            && low + whole.width > at
        {
            self.0.insert(low, whole.part(0, at - low, circuit));
            self.0.insert(at, whole.part(at - low, low + whole.width - at, circuit));
        }
    }

    fn merge(&mut self, mut other: Self, selector: Term, circuit: &mut Circuit) {
        let changed = |a: &Self, b: &Self| {
            let changed = a.0.iter().filter(|&(low, it)| b.0.get(low) != Some(it));
            Vec::from_iter(changed.flat_map(|(&low, it)| [low, low + it.width]))
        };
        let mut cuts = [changed(self, &other), changed(&other, self)].concat();
        cuts.sort_unstable();
        cuts.dedup();
        for &cut in &cuts {
            self.split(cut, circuit);
            other.split(cut, circuit);
        }
        for low in cuts {
            let [theirs, own] = [&other, self].map(|side| side.0.get(&low).copied());
            self.0.extend(choose(selector, theirs, own, circuit).map(|it| (low, it)));
        }
    }
}

impl Segment {
    fn part(self, low: u32, width: u32, circuit: &mut Circuit) -> Self {
        Self { width, value: circuit.part(self.value, low, width), ..self }
    }
}

fn choose(
    selector: Term,
    then: Option<Segment>,
    otherwise: Option<Segment>,
    circuit: &mut Circuit,
) -> Option<Segment> {
    let (a, b) = (then.or(otherwise)?, otherwise.or(then)?);
    let [then, otherwise] = [then, otherwise].map(|it| it.map_or(Term::FALSE, |it| it.is_written));
    let is_written = circuit.ite(selector, then, otherwise);
    Some(Segment { width: a.width, value: circuit.choose(selector, a.value, b.value), is_written })
}
