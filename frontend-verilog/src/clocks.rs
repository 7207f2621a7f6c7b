//! Tells the clock of a process from its asynchronous resets.
//!
//! As in synthesis, the resets are the edges whose signals the process tests. What a reset decides
//! holds for as long as it lasts. What the process does regardless happens once, at that edge too.

use btor2::{Op, Term, Terms};
use rustc_hash::FxHashMap;

use crate::circuit::Circuit;
use crate::effects::{Check, Effects, Signal, Timing, Write};
use crate::latches;

const NO_ONE_CLOCK: &str =
    "a block with several edges must test all but one of them, as asynchronous resets";

#[derive(Clone, Copy)]
pub struct Edge {
    /// The edge is the rise of this term.
    pub active: Term,
    /// The edge counts only where this holds.
    pub gate: Term,
    /// Free. Whether a reset acts on a change that a simulator would not wake the process for.
    pub is_level_sensitive: Term,
}

/// A run of a clocked process.
#[derive(Default)]
pub struct Body {
    pub effects: Effects,
    /// The writes for `$past` and monitors, which only the clock makes.
    pub history: Vec<Write>,
    /// Writes to the same registers that act for as long as they are enabled.
    pub resets: Vec<Write>,
    /// The conditions of its branches.
    pub tests: Vec<Term>,
}

pub fn separate(
    edges: &[Edge],
    Body { effects, history, resets, tests }: &Body,
    signals: &[Signal],
    circuit: &mut Circuit,
) -> Result<Vec<(Timing, Effects)>, &'static str> {
    let signal_of = |edge: &Edge, circuit: &Circuit| without_not(edge.active, circuit).0;
    let has_one_signal =
        edges.iter().all(|it| signal_of(it, circuit) == signal_of(&edges[0], circuit));
    let (mut parts, mut clocks) = (Vec::new(), Vec::new());
    for edge in edges {
        let mut during = given(effects, edge.active, true, circuit);
        let apart = (!has_one_signal).then(|| given(effects, edge.active, false, circuit));
        let mut images = FxHashMap::from_iter([(signal_of(edge, circuit), Term::TRUE)]);
        let is_tested =
            |_: &Effects| tests.iter().any(|&it| circuit.cofactor(it, &mut images) != it);
        match apart.filter(is_tested) {
            Some(apart) => parts.extend(reset(*edge, during, &apart, signals, circuit)),
            None => {
                clocks.push(signal_of(edge, circuit));
                during.writes.extend(history);
                parts.push((Timing::Clock(edge.active), gated(during, edge.gate, circuit)));
            }
        }
    }
    if !resets.is_empty() {
        parts.push((Timing::Reset, Effects { writes: resets.clone(), checks: Vec::new() }));
    }
    clocks.dedup();
    let is_idle = effects.writes.is_empty() && effects.checks.is_empty() && history.is_empty();
    if clocks.len() == 1 || is_idle { Ok(parts) } else { Err(NO_ONE_CLOCK) }
}

fn reset(
    Edge { active, gate, is_level_sensitive }: Edge,
    during: Effects,
    apart: &Effects,
    signals: &[Signal],
    circuit: &mut Circuit,
) -> [(Timing, Effects); 2] {
    let (mut lasting, mut once) =
        (Effects::default(), Effects { writes: Vec::new(), checks: during.checks });
    for (write, other) in during.writes.into_iter().zip(&apart.writes) {
        let is_constant =
            write.enable == Term::TRUE && circuit.as_constant(write.value.bits).is_some();
        if write == *other && !is_constant {
            once.writes.push(write);
        } else {
            let mut write = latches::without_feedback(write, signals, circuit);
            if circuit.as_constant(write.value.bits).is_none() {
                let was_active = circuit.delayed(active, Term::FALSE);
                let is_missed = circuit.and_not(was_active, is_level_sensitive);
                write.enable = circuit.and_not(write.enable, is_missed);
            }
            lasting.writes.push(write);
        }
    }
    once.checks.retain(|check| check.condition != Term::FALSE);
    let is_resetting = circuit.and(active, gate);
    [
        (Timing::ResetEdge(active), gated(once, gate, circuit)),
        (Timing::Reset, gated(lasting, is_resetting, circuit)),
    ]
}

/// The term below a `not`, and whether there is one.
pub fn without_not(term: Term, terms: &Terms) -> (Term, bool) {
    if terms[term].op == Op::Not { (terms[term].args[0], true) } else { (term, false) }
}

/// The effects where `active` has this value.
fn given(effects: &Effects, active: Term, value: bool, circuit: &mut Circuit) -> Effects {
    let (signal, is_inverted) = without_not(active, circuit);
    let mut images = FxHashMap::from_iter([(signal, (value != is_inverted).into())]);
    let mut image = |term| circuit.cofactor(term, &mut images);
    let writes = effects.writes.iter().map(|write| write.map(&mut image)).collect();
    let checks = effects.checks.iter().map(|it| Check { condition: image(it.condition), ..*it });
    Effects { writes, checks: checks.collect() }
}

fn gated(mut effects: Effects, gate: Term, circuit: &mut Circuit) -> Effects {
    effects.writes.iter_mut().for_each(|write| write.enable = circuit.and(write.enable, gate));
    effects.writes.retain(|write| write.enable != Term::FALSE);
    effects.checks.iter_mut().for_each(|it| it.condition = circuit.and(it.condition, gate));
    effects
}
