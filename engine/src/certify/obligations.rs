//! Checks that a witness circuit does whatever the model does, and is bad whenever the model is.
//!
//! A variable of the circuit that the mapping names is *shared*: it takes its value from the model.
//! Any other link, from a gate or from a variable that is shared already, is an *equality* between
//! the two. Certifaiger assumes those, so a circuit that cannot meet one passes vacuously. Here they
//! are proved: at reset and after each step, the circuit's free variables can be chosen to meet them.

use btor2::{Model, Property, Term, TermMap, Terms};
use runtime::Work;
use rustc_hash::FxHashSet;

use super::frame::Frame;
use super::mapping::{Link, sort_mismatch};
use super::quantify::exists;
use crate::context::Context;
use crate::solver::Workload;
use crate::solver::smt::new_solver;
use crate::system::conjuncts;

/// Why the circuit does not simulate the model, if it does not.
pub fn failed_simulation(
    model: &Model,
    circuit: &Model,
    mapping: &[Link],
    property: Option<Property>,
    context: &Context,
) -> Work<Option<String>> {
    if let Some(cause) = sort_mismatch(model, circuit, mapping) {
        return Ok(Some(cause));
    }
    let mut seen = FxHashSet::default();
    let (shared, equalities): (Vec<Link>, Vec<Link>) = (mapping.iter())
        .partition(|link| circuit.terms.is_variable(link.circuit) && seen.insert(link.circuit));
    // An equality that the proof does not need may as well be false.
    match failed_condition(model, circuit, &shared, &[], property, context)? {
        Some(_) if !equalities.is_empty() => {
            failed_condition(model, circuit, &shared, &equalities, property, context)
        }
        failed => Ok(failed),
    }
}

fn failed_condition(
    model: &Model,
    circuit: &Model,
    shared: &[Link],
    equalities: &[Link],
    property: Option<Property>,
    context: &Context,
) -> Work<Option<String>> {
    let own: FxHashSet<Term> = shared.iter().map(|link| link.circuit).collect();
    let theirs: FxHashSet<Term> = shared.iter().chain(equalities).map(|link| link.model).collect();

    let t = &mut Terms::default();
    let [mut m0, mut m1] = [(); 2].map(|()| Frame { model, copies: TermMap::default() });
    let [mut c0, mut c1] = [&mut m0, &mut m1].map(|it| it.share_with(t, circuit, shared));
    let [allowed_m0, allowed_m1, allowed_c0, allowed_c1] =
        [&mut m0, &mut m1, &mut c0, &mut c1].map(|frame| frame.allowed(t));
    let [equal0, equal1] = [(&mut c0, &mut m0), (&mut c1, &mut m1)].map(|(own, theirs)| {
        let equalities = own.equalities(t, theirs, equalities);
        t.all(equalities)
    });
    let (starts, bad_c0) = ([m0.is_reset(t, &theirs), allowed_m0], c0.bad(t, None));
    let steps = [m0.leads_to(t, &mut m1, &theirs), allowed_m0, allowed_m1, allowed_c0, equal0];
    let mut obligations = vec![
        ("reset", [&starts[..], &[equal0]].concat(), vec![c0.is_reset(t, &own), allowed_c0]),
        (
            "transition",
            [&steps[..], &[equal1]].concat(),
            vec![c0.leads_to(t, &mut c1, &own), allowed_c1],
        ),
        ("property", vec![allowed_m0, allowed_c0, equal0, m0.bad(t, property)], vec![bad_c0]),
    ];

    if !equalities.is_empty() {
        let mut first = m0.share_with(t, circuit, shared);
        let choices = first.free_bits(t, |state| state.init);
        first.reset(t);
        let met = first.equalities(t, &mut m0, equalities);
        obligations.push(("mapping", starts.into(), exists(t, &choices, met, &context.budget)?));

        let mut later = m1.share_with(t, circuit, shared);
        let choices = later.free_bits(t, |state| state.next);
        later.follow(t, &mut c0);
        let met = later.equalities(t, &mut m1, equalities);
        // The base and step checks show that the circuit is never bad.
        let premises = [&steps[..], &[t.not(bad_c0)]].concat();
        obligations.push(("mapping", premises, exists(t, &choices, met, &context.budget)?));
    }
    first_failed(t, obligations, context)
}

/// The first obligation whose premises do not imply its goals, in words.
pub fn first_failed(
    t: &mut Terms,
    obligations: Vec<(&str, Vec<Term>, Vec<Term>)>,
    context: &Context,
) -> Work<Option<String>> {
    for (name, premises, goals) in obligations {
        if !follows(t, premises, goals, context)? {
            return Ok(Some(format!("the {name} check fails")));
        }
    }
    Ok(None)
}

fn follows(
    terms: &mut Terms,
    premises: Vec<Term>,
    goals: Vec<Term>,
    context: &Context,
) -> Work<bool> {
    let (premise, goal) = (terms.all(premises), terms.all(goals));
    // Most circuits repeat the model, so most goals are premises word for word.
    let given: FxHashSet<Term> = conjuncts(terms, premise).into_iter().collect();
    let mut open = conjuncts(terms, goal);
    open.retain(|goal| !given.contains(goal));
    if open.is_empty() {
        return Ok(true);
    }
    let mut solver = new_solver(context, Workload::FewHard);
    solver.assert(terms, premise)?;
    for goal in open {
        let violation = terms.not(goal);
        if solver.check(terms, &[violation])? {
            return Ok(false);
        }
    }
    Ok(true)
}
