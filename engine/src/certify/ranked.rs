//! Checks that a witness circuit rules out fair loops, by the obligations of Certifaiger.
//!
//! Its conditions read two states. Q(a, b) says that, for each property, one of them fails. It must
//! hold wherever a is reachable from b, and so on each step of a loop. There the condition that
//! fails goes on failing, and the model's fails with it.

use btor2::{Model, Op, Term, TermMap, Terms};
use runtime::{Stop, Work};
use rustc_hash::FxHashSet;

use super::frame::Frame;
use super::mapping::Link;
use super::obligations::first_failed;
use crate::context::Context;

/// Why the circuit does not prove these `justice` lines. It must simulate the model, and be safe.
pub fn failed_ranking(
    model: &Model,
    circuit: &Model,
    links: &[Link],
    interventions: &[(Term, Term)],
    lines: &[usize],
    context: &Context,
) -> Work<Option<String>> {
    let shape = |model: &Model, line: usize| {
        Some((model.justice.get(line)?.conditions.len(), model.fairness.len()))
    };
    if let Some(line) = lines.iter().find(|&&line| shape(model, line) != shape(circuit, line)) {
        // Certifaiger takes further conditions. Nothing ties those to the model, so they prove nothing.
        return Err(Stop::Declined(format!(
            "its conditions do not match those of j{line} one for one"
        )));
    }
    let mut seen = FxHashSet::default();
    let is_shared = |it: &Link| circuit.terms.is_variable(it.circuit) && seen.insert(it.circuit);
    let shared = Vec::from_iter(links.iter().copied().filter(is_shared));
    let latches = circuit.states.iter().map(|state| state.signal.term).collect();

    let t = &mut Terms::default();
    let [mut m0, mut m1] = [(); 2].map(|()| Frame { model, copies: TermMap::default() });
    let [mut c0, mut c1] = [&mut m0, &mut m1].map(|it| it.share_with(t, circuit, &shared));
    let mut c2 = Frame { model: circuit, copies: TermMap::default() };
    let steps = [c0.leads_to(t, &mut c1, &latches), c1.leads_to(t, &mut c2, &latches)];
    let in_model = [m0.allowed(t), m1.allowed(t)];
    let mut frames = [c0, c1, c2];
    let good = frames.each_mut().map(|frame| {
        let bad = frame.bad(t, None);
        let parts = [frame.allowed(t), t.not(bad)];
        t.all(parts)
    });

    let mut relate = |a, b| {
        let mut pair = intervened(t, &mut frames, [a, b], interventions);
        failures(t, &mut pair, lines)
    };
    let [(q01, fails01), (q12, fails12), (q02, _), (q10, _)] =
        [relate(0, 1), relate(1, 2), relate(0, 2), relate(1, 0)];
    let (_, fails_in_model) = failures(t, &mut m0, lines);
    let mut each_implies = |these: &[Term], those: &[Term]| {
        Vec::from_iter(these.iter().zip(those).map(|(&this, &that)| t.implies(this, that)))
    };
    let (live, persists) =
        (each_implies(&fails01, &fails_in_model), each_implies(&fails01, &fails12));
    let step = vec![good[0], good[1], steps[0]];
    let obligations = vec![
        ("liveness", [&step[..], &in_model].concat(), live),
        ("decrease", step.clone(), vec![q10]),
        ("closure", [&step[..], &[good[2], q02]].concat(), vec![q12]),
        ("consistency", [&step[..], &[good[2], steps[1], q01, q12]].concat(), persists),
    ];
    first_failed(t, obligations, context)
}

/// The first of two `frames`, in which the interventions have their values from the second.
fn intervened<'a>(
    terms: &mut Terms,
    frames: &mut [Frame<'a>],
    [own, other]: [usize; 2],
    interventions: &[(Term, Term)],
) -> Frame<'a> {
    let model = frames[own].model;
    let variables = model.variables().map(|it| (it.term, frames[own].copy(terms, it.term)));
    let mut copies: TermMap<Term> = variables.collect();
    for &(source, target) in interventions {
        let value = frames[other].copy(terms, source);
        match model.terms[target].op {
            Op::Const(_) => None,
            Op::Not => copies.insert(model.terms[target].args[0], terms.not(value)),
            _ => copies.insert(target, value),
        };
    }
    Frame { model, copies }
}

/// Whether some condition of each line fails, and whether each of their conditions does.
fn failures(terms: &mut Terms, frame: &mut Frame, lines: &[usize]) -> (Term, Vec<Term>) {
    let (mut all, mut each) = (Term::TRUE, Vec::new());
    for &line in lines {
        let mut some = Term::FALSE;
        for condition in frame.model.recurring(line) {
            let holds = frame.copy(terms, condition);
            let fails = terms.not(holds);
            some = terms.or(some, fails);
            each.push(fails);
        }
        all = terms.and(all, some);
    }
    (all, each)
}
