//! Explicit search for fair cycles, the oracle for tiny models without arrays.

use std::collections::{BTreeMap, BTreeSet};

use btor2::{BitVec, Model, Term, TermMap, Value};

/// The values of the states that have a `next`.
type Memory = Vec<BitVec>;
/// Where a step leads, and a bit for each condition that holds in it.
type Edge = (Memory, usize);
type Graph = BTreeMap<Memory, BTreeSet<Edge>>;

/// The last step of the shortest lasso that violates this `justice` line.
pub fn shortest_lasso(model: &Model, justice: usize) -> Option<usize> {
    let fairness = model.fairness.iter().map(|line| line.term);
    let conditions: Vec<Term> = fairness.chain(model.justice[justice].conditions.clone()).collect();
    let (first, later) = graphs(model, &conditions);
    let all = (1 << conditions.len()) - 1;
    let cycle = |start: &Memory, edges: &BTreeSet<Edge>| {
        distances(&later, edges.clone()).get(&(start.clone(), all)).copied()
    };
    let from_reset = first.iter().filter_map(|(start, edges)| cycle(start, edges));
    let stems = distances(&later, first.values().flatten().cloned().collect());
    let with_stem =
        stems.iter().filter_map(|((start, _), stem)| Some(stem + cycle(start, later.get(start)?)?));
    from_reset.chain(with_stem).min().map(|steps| steps - 1)
}

/// The steps that an execution may take at first, and later.
fn graphs(model: &Model, conditions: &[Term]) -> (Graph, Graph) {
    let states = model.states.iter().map(|state| &state.signal);
    let variables: Vec<Term> = model.inputs.iter().chain(states).map(|it| it.term).collect();
    let size: u32 = variables.iter().map(|&variable| model.terms.width(variable)).sum();
    let (mut first, mut later) = (Graph::new(), Graph::new());
    for mut number in 0..1u64 << size {
        let mut values = TermMap::<Value>::default();
        for &variable in &variables {
            values.insert(variable, BitVec::new(model.terms.width(variable), number).into());
            number >>= model.terms.width(variable);
        }
        let mut value =
            |term| model.terms.evaluate(term, &mut values, |_| unreachable!()).bits().clone();
        if model.constraints.iter().any(|line| value(line.term).is_zero()) {
            continue;
        }
        let (from, to): (Memory, Memory) = (model.states.iter())
            .filter_map(|state| Some((value(state.signal.term), value(state.next?))))
            .unzip();
        let held = conditions.iter().fold(0, |held, &it| 2 * held + usize::from(value(it).bit(0)));
        let mut resets =
            model.states.iter().filter_map(|state| Some([state.signal.term, state.init?]));
        if resets.all(|[state, init]| value(state) == value(init)) {
            first.entry(from.clone()).or_default().insert((to.clone(), held));
        }
        later.entry(from).or_default().insert((to, held));
    }
    (first, later)
}

/// The steps to each state with each set of conditions seen, where `frontier` takes one.
fn distances(graph: &Graph, mut frontier: BTreeSet<Edge>) -> BTreeMap<Edge, usize> {
    let mut distances = BTreeMap::new();
    for steps in 1.. {
        frontier.retain(|place| !distances.contains_key(place));
        if frontier.is_empty() {
            break;
        }
        distances.extend(frontier.iter().map(|place| (place.clone(), steps)));
        let successors = frontier.iter().flat_map(|(from, seen)| {
            graph.get(from).into_iter().flatten().map(move |(to, held)| (to.clone(), seen | held))
        });
        frontier = successors.collect();
    }
    distances
}
