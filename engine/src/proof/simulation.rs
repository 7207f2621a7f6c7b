//! Checks that a witness circuit does whatever the model does, and is bad whenever the model is.

use btor2::{Model, Signal, Term, TermMap, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::Work;
use crate::race::Context;
use crate::smt::{Workload, new_solver};
use crate::system::conjuncts;

/// Why the circuit does not simulate the model, if it does not.
pub fn failed_simulation(
    model: &Model,
    circuit: &Model,
    property: Option<usize>,
    context: &Context,
) -> Work<Option<String>> {
    let shared = match shared_variables(model, circuit) {
        Ok(shared) => shared,
        Err(cause) => return Ok(Some(cause)),
    };
    let mut terms = Terms::default();
    let [mut m0, mut m1] = [(); 2].map(|()| Frame { model, copies: TermMap::default() });
    let [mut c0, mut c1] = [&mut m0, &mut m1].map(|theirs| Frame {
        model: circuit,
        copies: shared.iter().map(|&(own, other)| (own, theirs.copy(&mut terms, other))).collect(),
    });
    let own: FxHashSet<Term> = shared.iter().map(|&(own, _)| own).collect();
    let theirs: FxHashSet<Term> = shared.iter().map(|&(_, other)| other).collect();

    let t = &mut terms;
    let [allowed_m0, allowed_m1, allowed_c0, allowed_c1] =
        [&mut m0, &mut m1, &mut c0, &mut c1].map(|frame| frame.allowed(t));
    let obligations = [
        (
            "reset",
            vec![m0.is_reset(t, &theirs), allowed_m0],
            vec![c0.is_reset(t, &own), allowed_c0],
        ),
        (
            "transition",
            vec![m0.leads_to(t, &mut m1, &theirs), allowed_m0, allowed_m1, allowed_c0],
            vec![c0.leads_to(t, &mut c1, &own), allowed_c1],
        ),
        ("property", vec![allowed_m0, allowed_c0, m0.bad(t, property)], vec![c0.bad(t, None)]),
    ];
    for (name, premises, goals) in obligations {
        if !follows(&mut terms, premises, goals, context)? {
            return Ok(Some(format!("the {name} check fails")));
        }
    }
    Ok(None)
}

/// Pairs of a variable of the circuit and the one of the model that it stands for: by symbols such
/// as `=7`, or by position where there are none.
fn shared_variables(model: &Model, circuit: &Model) -> Result<Vec<(Term, Term)>, String> {
    fn states(model: &Model) -> impl Iterator<Item = &Signal> {
        model.states.iter().map(|state| &state.signal)
    }
    let by_id: FxHashMap<u64, &Signal> =
        model.variables().filter_map(|signal| Some((signal.id?, signal))).collect();
    let mut pairs = Vec::new();
    for own in circuit.variables() {
        if let Some(id) = own.name.as_deref().and_then(|name| name.strip_prefix('=')) {
            let other = id.parse().ok().and_then(|id: u64| by_id.get(&id));
            pairs.push((
                own,
                *other.ok_or_else(|| {
                    format!("`={}` names no input or state of the model", id.escape_debug())
                })?,
            ));
        }
    }
    if pairs.is_empty() {
        pairs.extend(
            circuit.inputs.iter().zip(&model.inputs).chain(states(circuit).zip(states(model))),
        );
    }
    let checked = |(own, other): (&Signal, &Signal)| {
        let own_sort = circuit.terms.describe(circuit.terms.sort(own.term));
        let other_sort = model.terms.describe(model.terms.sort(other.term));
        if own_sort == other_sort {
            Ok((own.term, other.term))
        } else {
            Err(format!("a {own_sort} stands for a {other_sort} of the model"))
        }
    };
    pairs.into_iter().map(checked).collect()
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

/// One step of a model or a circuit, copied into a common arena.
struct Frame<'a> {
    model: &'a Model,
    copies: TermMap<Term>,
}

impl Frame<'_> {
    fn copy(&mut self, terms: &mut Terms, term: Term) -> Term {
        terms.import(&self.model.terms, term, &mut self.copies)
    }

    fn allowed(&mut self, terms: &mut Terms) -> Term {
        let copies: Vec<Term> =
            self.model.constraints.iter().map(|line| self.copy(terms, line.term)).collect();
        terms.all(copies)
    }

    fn bad(&mut self, terms: &mut Terms, property: Option<usize>) -> Term {
        let asked = self
            .model
            .bads
            .iter()
            .enumerate()
            .filter(|&(position, _)| property.is_none_or(|p| p == position));
        let copies: Vec<Term> = asked.map(|(_, line)| self.copy(terms, line.term)).collect();
        terms.any(copies)
    }

    fn is_reset(&mut self, terms: &mut Terms, among: &FxHashSet<Term>) -> Term {
        let states = self.model.states.iter().filter(|state| among.contains(&state.signal.term));
        states.filter_map(|state| Some((state.signal.term, state.init?))).fold(
            Term::TRUE,
            |all, (var, init)| {
                let (var, init) = (self.copy(terms, var), self.copy(terms, init));
                let equality = terms.equal(var, init);
                terms.and(all, equality)
            },
        )
    }

    fn leads_to(&mut self, terms: &mut Terms, later: &mut Self, among: &FxHashSet<Term>) -> Term {
        let states = self.model.states.iter().filter(|state| among.contains(&state.signal.term));
        states.filter_map(|state| Some((state.signal.term, state.next?))).fold(
            Term::TRUE,
            |all, (var, next)| {
                let (var, next) = (later.copy(terms, var), self.copy(terms, next));
                let equality = terms.equal(var, next);
                terms.and(all, equality)
            },
        )
    }
}
