//! What one step of the model is.
//!
//! With one clock, a step is a cycle: registers take their values between two steps, and a clocked
//! assertion is checked in the step whose values the edge samples.
//!
//! Otherwise a step is any change of the inputs, and holds all the delta cycles that follow from it
//! (IEEE 1800 4.4). The edges that the inputs make sample the values of the step before. Each delta
//! cycle ends with the nonblocking updates, which may make further edges and resets; those see the
//! updates. What is left over, in a ring that never settles, shows in the next step.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use btor2::{Meter, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;
use crate::circuit::{Circuit, Meaning};
use crate::clocks::without_not;
use crate::effects::{Check, Drive, Signal, Write, race};
use crate::gating::{implied_by, through_gates};
use crate::resolve::Resolver;
use crate::word::Word;

type Images = FxHashMap<Term, Term>;

/// Bits that keep their value, where a step is no cycle.
pub struct Register {
    /// The value at the start of the step.
    pub held: Word,
    /// The placeholder for the value after the last delta cycle.
    pub updated: Word,
    pub edges: Vec<Drive>,
    /// Writes that show a delta cycle after their conditions hold, as asynchronous resets do.
    pub deferred: Vec<Drive>,
    /// Writes that show at once. What they leave behind is kept here.
    pub latched: Vec<Drive>,
}

/// What happens at the edges of a step.
#[derive(Default)]
pub struct Settled {
    /// Whether each clock has an edge.
    pub ticks: BTreeMap<Term, Term>,
    /// When each check fails, or is hit.
    pub events: Vec<Term>,
}

struct Clock {
    /// In terms of inputs and of the placeholders of registers.
    signal: Term,
    /// Its level when it was last looked at.
    level: Term,
    /// The state that keeps that level from step to step.
    memory: Term,
    /// The signals that carry it, at the level after the edge.
    aliases: Images,
}

struct Scheduler<'a> {
    resolver: Resolver<'a>,
    registers: &'a [Register],
    checks: &'a [(Term, Check)],
    /// By the term that rises. Those of `$global_clock` are not among them.
    clocks: BTreeMap<Term, Clock>,
    /// The values of the registers as processes see them, and with the updates that are scheduled.
    visible: Vec<Word>,
    scheduled: Vec<Word>,
    /// Each term as it was a step ago.
    earlier: Images,
    /// What a later edge samples from a step ago: the inputs, which are steady around an edge.
    steady: Images,
    settled: Settled,
}

/// Defines the placeholders of the `registers`. The placeholders `sampled` keep their values from
/// before the first delta cycle.
pub fn settle(
    registers: &[Register],
    checks: &[(Term, Check)],
    (signals, sampled): (&[Signal], &[Term]),
    circuit: &mut Circuit,
    meter: &Meter,
) -> Result<Settled, Error> {
    let hidden = Vec::from_iter(sampled.iter().flat_map(|it| circuit.meanings.remove_entry(it)));
    let mut scheduler = Scheduler::new(registers, checks, signals, circuit);
    scheduler.run(meter)?;
    let Scheduler { clocks, visible, settled, .. } = scheduler;
    for Clock { level, memory, .. } in clocks.into_values() {
        circuit.define(memory, Meaning::State { init: Some(Term::TRUE), next: level });
    }
    for (register, value) in registers.iter().zip(visible) {
        register.updated.zip(value, |name, term| circuit.define(name, Meaning::Wire(term)));
    }
    circuit.meanings.extend(hidden);
    Ok(settled)
}

impl Register {
    fn is_blocking(&self) -> bool {
        !self.edges.is_empty() && self.edges.iter().all(|(_, write)| write.is_blocking)
    }
}

impl<'a> Scheduler<'a> {
    fn new(
        registers: &'a [Register],
        checks: &'a [(Term, Check)],
        signals: &'a [Signal],
        circuit: &'a mut Circuit,
    ) -> Self {
        let held = Vec::from_iter(registers.iter().map(|it| it.held));
        let mut scheduler = Self {
            resolver: Resolver::new(circuit, signals),
            registers,
            checks,
            clocks: BTreeMap::new(),
            visible: held.clone(),
            scheduled: held,
            earlier: Images::default(),
            steady: Images::default(),
            settled: Settled { events: vec![Term::FALSE; checks.len()], ..Settled::default() },
        };
        let edges = registers.iter().flat_map(|it| &it.edges).flat_map(|it| it.0.timing.edge());
        let (wires, mut global) = (scheduler.wires_without_latches(signals), BTreeMap::new());
        for clock in BTreeSet::from_iter(edges.chain(checks.iter().map(|it| it.0))) {
            let signal = scheduler.resolver.resolve(clock);
            let circuit = &mut *scheduler.resolver.circuit;
            if without_not(signal, circuit).0 == circuit.global_clock {
                let first_step = circuit.first_step;
                global.insert(clock, circuit.not(first_step));
            } else {
                scheduler.clocks.insert(clock, Clock::new(signal, &wires, circuit));
            }
        }
        // `$global_clock` is no signal of a simulation, and what it clocks changes like an input.
        scheduler.fire(&global, None);
        scheduler.visible.clone_from(&scheduler.scheduled);
        scheduler
    }

    /// Each placeholder with its definition. A latch gives an edge what it held before.
    fn wires_without_latches(&mut self, signals: &[Signal]) -> Vec<(Term, Term)> {
        let names = signals.iter().map(|signal| signal.value.bits);
        let mut wires = Vec::from_iter(names.map(|name| (name, self.resolver.resolve(name))));
        let latches = self.registers.iter().filter(|it| !it.latched.is_empty());
        let mut latched = FxHashSet::from_iter(latches.map(|it| it.updated.bits));
        let circuit = &*self.resolver.circuit;
        for term in circuit.cone(wires.iter().map(|it| it.1)) {
            if circuit[term].operands().iter().any(|it| latched.contains(it)) {
                latched.insert(term);
            }
        }
        wires.retain(|(_, definition)| !latched.contains(definition));
        wires
    }

    /// Those of `terms` that depend on a register of which `is_wanted` holds.
    fn reading(&self, terms: &[Term], is_wanted: impl Fn(&Register) -> bool) -> BTreeSet<Term> {
        let wanted = self.registers.iter().filter(|it| is_wanted(it));
        let mut readers = FxHashSet::from_iter(wanted.flat_map(|it| it.updated.planes()));
        let circuit = &*self.resolver.circuit;
        for term in circuit.cone(terms.iter().copied()) {
            if circuit[term].operands().iter().any(|it| readers.contains(it)) {
                readers.insert(term);
            }
        }
        terms.iter().copied().filter(|term| readers.contains(term)).collect()
    }

    /// Unrolls the delta cycles until nothing changes, or each cause has had one.
    fn run(&mut self, meter: &Meter) -> Result<(), Error> {
        let registers = self.registers;
        let clocks = Vec::from_iter(self.clocks.values().map(|it| it.signal));
        let deferred = registers.iter().flat_map(|it| &it.deferred);
        let causes = deferred.flat_map(|(_, write)| [write.enable, write.value.bits]);
        let causes =
            Vec::from_iter(causes.map(|it| self.resolver.resolve(it)).chain(clocks.clone()));
        let deltas = self.reading(&causes, |_| true).len();
        let passes = self.reading(&clocks, Register::is_blocking).len();
        let closing = if deltas > 0 { self.latches_that_registers_close() } else { Vec::new() };
        if deltas > 0 {
            self.find_steady_inputs(&clocks);
        }

        let mut last_deferred = vec![Vec::new(); registers.len()];
        for delta in 0..=deltas {
            // A blocking assignment makes its edges before any nonblocking one shows.
            for pass in 0..=passes {
                let edges = self.edges();
                let mut present = (delta + pass > 0).then(|| self.present());
                self.fire(&edges, present.as_mut());
                for (position, _) in registers.iter().enumerate().filter(|it| it.1.is_blocking()) {
                    self.visible[position] = self.scheduled[position];
                }
            }
            let (mut now, mut present) = (self.values(), self.present());
            for (position, last) in last_deferred.iter_mut().enumerate() {
                let drives = self.evaluated(&registers[position].deferred, &mut now);
                let writes = Vec::from_iter(drives.iter().map(|it| it.1));
                let value = &mut self.scheduled[position];
                if mem::replace(last, writes) != *last || *value != self.visible[position] {
                    *value = race(*value, &drives, self.resolver.circuit);
                }
            }
            if self.scheduled == self.visible {
                break;
            }
            for &position in &closing {
                let drives = self.evaluated(&registers[position].latched, &mut present);
                self.scheduled[position] =
                    race(self.scheduled[position], &drives, self.resolver.circuit);
            }
            self.visible.clone_from(&self.scheduled);
            self.resolver.circuit.charge(meter)?;
        }
        Ok(())
    }

    /// Their positions. Any other latch has the same value after the last delta cycle alone.
    fn latches_that_registers_close(&mut self) -> Vec<usize> {
        let mut enables = Vec::new();
        for (position, register) in self.registers.iter().enumerate() {
            for (_, write) in &register.latched {
                let enable = self.resolver.resolve(write.enable);
                enables.push((position, through_gates(enable, self.resolver.circuit)));
            }
        }
        let terms = Vec::from_iter(enables.iter().map(|it| it.1));
        let late = self.reading(&terms, |it| it.latched.is_empty());
        enables.into_iter().filter(|it| late.contains(&it.1)).map(|it| it.0).collect()
    }

    fn find_steady_inputs(&mut self, clocks: &[Term]) {
        let writes = self.registers.iter().flat_map(|it| it.edges.iter().chain(&it.latched));
        let read = writes
            .flat_map(|(_, it)| it.value.planes().into_iter().chain([it.enable]).chain(it.address));
        let read = read.chain(self.checks.iter().map(|it| it.1.condition));
        let read = Vec::from_iter(read.map(|term| self.resolver.resolve(term)));
        let circuit = &*self.resolver.circuit;
        let mut changing = FxHashSet::from_iter(circuit.cone(clocks.iter().copied()));
        changing.extend(self.registers.iter().flat_map(|it| it.updated.planes()));
        let is_input = |it: &Term| circuit.is_variable(*it) && !circuit.meanings.contains_key(it);
        let inputs =
            circuit.cone(read).into_iter().filter(|it| is_input(it) && !changing.contains(it));
        for input in Vec::from_iter(inputs) {
            let before = self.before(input);
            self.steady.insert(input, before);
        }
    }

    /// What the placeholders of the registers stand for now.
    fn values(&self) -> Images {
        let pairs = self.registers.iter().zip(&self.visible);
        pairs.flat_map(|(it, value)| it.updated.planes().into_iter().zip(value.planes())).collect()
    }

    /// The same, with the inputs as an edge samples them.
    fn present(&self) -> Images {
        self.steady.clone().into_iter().chain(self.values()).collect()
    }

    fn evaluate(&mut self, term: Term, images: &mut Images) -> Term {
        let term = self.resolver.resolve(term);
        self.resolver.circuit.cofactor(term, images)
    }

    fn evaluated(&mut self, drives: &[Drive], images: &mut Images) -> Vec<Drive> {
        drives
            .iter()
            .map(|&(source, write)| (source, write.map(|it| self.evaluate(it, images))))
            .collect()
    }

    /// The clocks that may have risen since the last call, with the conditions. None does in step 0.
    fn edges(&mut self) -> BTreeMap<Term, Term> {
        let (mut values, circuit) = (self.values(), &mut *self.resolver.circuit);
        let edges = self.clocks.iter_mut().map(|(&name, clock)| {
            let level = circuit.cofactor(clock.signal, &mut values);
            let level = through_gates(level, circuit);
            let (before, first_step) = (mem::replace(&mut clock.level, level), circuit.first_step);
            let rises = circuit.and_not(level, before);
            let is_same = level == before;
            (name, if is_same { Term::FALSE } else { circuit.and_not(rises, first_step) })
        });
        edges.filter(|&(_, edge)| edge != Term::FALSE).collect()
    }

    /// Runs what the `edges` wake, on the `present` values or else on those of the step before.
    fn fire(&mut self, edges: &BTreeMap<Term, Term>, mut present: Option<&mut Images>) {
        let mut sample =
            |it: &mut Self, clock, term| match (&mut present, it.clocks.get_mut(&clock)) {
                (Some(present), _) => it.evaluate(term, present),
                (None, Some(clock)) => {
                    let term = it.resolver.circuit.cofactor(term, &mut clock.aliases);
                    it.before(term)
                }
                (None, None) => it.before(term),
            };
        for (position, register) in self.registers.iter().enumerate() {
            let mut fired = Vec::new();
            for &(source, write) in &register.edges {
                let Some((&clock, &edge)) =
                    source.timing.edge().and_then(|it| edges.get_key_value(&it))
                else {
                    continue;
                };
                let write = write.map(|term| sample(self, clock, term));
                fired.push((
                    source,
                    Write { enable: self.resolver.circuit.and(edge, write.enable), ..write },
                ));
            }
            self.scheduled[position] =
                race(self.scheduled[position], &fired, self.resolver.circuit);
        }
        for (position, &(clock, Check { mut condition, .. })) in self.checks.iter().enumerate() {
            let Some(&edge) = edges.get(&clock) else { continue };
            // On `$global_clock`, a check applies in each step.
            if self.clocks.contains_key(&clock) {
                let sampled = sample(self, clock, condition);
                condition = self.resolver.circuit.and(edge, sampled);
            }
            let event = &mut self.settled.events[position];
            *event = self.resolver.circuit.or(*event, condition);
        }
        for (&clock, &edge) in edges {
            let tick = self.settled.ticks.entry(clock).or_insert(Term::FALSE);
            *tick = self.resolver.circuit.or(*tick, edge);
        }
    }

    fn before(&mut self, term: Term) -> Term {
        let circuit = &mut *self.resolver.circuit;
        *self.earlier.entry(term).or_insert_with(|| match circuit.as_constant(term) {
            Some(_) => term,
            None => {
                let zero = circuit.filled(circuit.sort(term), false);
                circuit.delayed(term, zero)
            }
        })
    }
}

impl Clock {
    fn new(signal: Term, wires: &[(Term, Term)], circuit: &mut Circuit) -> Self {
        let signal = through_gates(signal, circuit);
        let mut levels = implied_by(signal, circuit);
        let aliases = wires.iter().filter_map(|&(name, definition)| {
            Some((name, circuit.cofactor(definition, &mut levels))).filter(|it| it.1 != definition)
        });
        let (aliases, memory) = (aliases.collect(), circuit.like(signal));
        Self { signal, level: memory, memory, aliases }
    }
}
