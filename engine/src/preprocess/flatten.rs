//! Replaces small arrays by their cells.

use std::collections::BTreeMap;
use std::rc::Rc;

use btor2::{ArraySort, Op, Sort, Term, TermMap, Terms};
use runtime::{Budget, Work, tunable};

use super::reconstruction::Reconstruction;
use crate::system::{State, System};

tunable! {
    /// Beyond this many gates for one array sort, IC3 does better by abstraction.
    pub MAX_ARRAY_GATES: "flatten.max-gates" = 2_000_000, 0..=u64::MAX;
}
/// The widest index of an array that may be flattened.
const MAX_INDEX_WIDTH: u32 = 16;
const CELL_TICKS: usize = 20;

/// Flattens each array sort whose operations come to at most `max_gates`.
pub fn flatten(
    system: &mut System,
    max_gates: u64,
    reconstruction: &mut Reconstruction,
    budget: &Budget,
) -> Work<()> {
    // An array of arrays leaves cells that are arrays, for the next round.
    loop {
        let cone = system.cone();
        let sorts = small_sorts(&system.terms, &cone, max_gates);
        if sorts.is_empty() {
            return Ok(());
        }
        system.pass("array flattening", budget, |system| {
            flatten_sorts(system, cone, &sorts, reconstruction, budget)
        })?;
    }
}

fn flatten_sorts(
    system: &mut System,
    cone: Vec<Term>,
    sorts: &[ArraySort],
    reconstruction: &mut Reconstruction,
    budget: &Budget,
) -> Work<()> {
    let mut flattener = Flattener {
        terms: &mut system.terms,
        images: TermMap::default(),
        cells: TermMap::default(),
    };
    for term in cone {
        let is_chosen =
            matches!(flattener.terms.sort(term), Sort::Array(sort) if sorts.contains(&sort));
        if is_chosen {
            let cells = flattener.cells_of(term, reconstruction);
            budget.spend(CELL_TICKS * cells.len())?;
            flattener.cells.insert(term, cells);
        } else {
            let image = flattener.image_of(term);
            flattener.images.insert(term, image);
        }
    }
    system.states = system.states.iter().flat_map(|state| flattener.states_of(state)).collect();
    for root in system.constraints.iter_mut().chain([&mut system.bad]) {
        *root = flattener.images[*root];
    }
    system.trim();
    Ok(())
}

/// The small array sorts that no other array has for its cells.
fn small_sorts(terms: &Terms, cone: &[Term], max_gates: u64) -> Vec<ArraySort> {
    let mut operations = BTreeMap::<ArraySort, u64>::new();
    for node in cone.iter().map(|&term| terms[term]) {
        let touched =
            if matches!(node.op, Op::Read | Op::Eq) { terms.sort(node.args[0]) } else { node.sort };
        if let Sort::Array(sort) = touched {
            *operations.entry(sort).or_default() += 1;
        }
    }
    let is_inner = |sort| operations.keys().any(|&outer| terms[outer].element == Sort::Array(sort));
    let is_small =
        |sort, count: u64| bits(terms, Sort::Array(sort)).saturating_mul(count) <= max_gates;
    operations
        .iter()
        .filter(|&(&sort, &count)| is_small(sort, count) && !is_inner(sort))
        .map(|(&sort, _)| sort)
        .collect()
}

fn bits(terms: &Terms, sort: Sort) -> u64 {
    match sort {
        Sort::Bits(width) => width.into(),
        Sort::Array(array) => match terms[array].index_width() {
            width if width > MAX_INDEX_WIDTH => u64::MAX,
            width => bits(terms, terms[array].element).saturating_mul(1 << width),
        },
    }
}

struct Flattener<'a> {
    terms: &'a mut Terms,
    /// The new term for each term that is not flattened.
    images: TermMap<Term>,
    cells: TermMap<Rc<[Term]>>,
}

impl Flattener<'_> {
    fn cells_of(&mut self, array: Term, reconstruction: &mut Reconstruction) -> Rc<[Term]> {
        let node = self.terms[array];
        let [a, b, c] = node.args;
        match node.op {
            Op::Var(_) => reconstruction.split(self.terms, array).into(),
            Op::Fill(sort) => vec![self.images[a]; 1 << self.terms[sort].index_width()].into(),
            Op::Ite => {
                let pairs = self.cells[b].iter().zip(&*self.cells[c]);
                pairs
                    .map(|(&then, &otherwise)| {
                        self.terms.ite_joined(self.images[a], then, otherwise)
                    })
                    .collect()
            }
            Op::Write => {
                let selects = decode(self.terms, self.images[b]);
                let pairs = selects.into_iter().zip(&*self.cells[a]);
                pairs.map(|(select, &cell)| self.terms.ite(select, self.images[c], cell)).collect()
            }
            op => unreachable!("`{}` gives no outermost array", op.name()),
        }
    }

    fn image_of(&mut self, term: Term) -> Term {
        let node = self.terms[term];
        let [a, b, _] = node.args;
        match (node.op, self.cells.get(a)) {
            (Op::Read, Some(cells)) => select(self.terms, cells, self.images[b]),
            (Op::Eq, Some(cells)) => {
                let pairs = cells.iter().zip(&*self.cells[b]);
                let agreements: Vec<Term> = pairs.map(|(&a, &b)| self.terms.equal(a, b)).collect();
                self.terms.all(agreements)
            }
            _ => self.terms.rebuild(term, |operand| self.images[operand]),
        }
    }

    fn states_of(&self, state: &State) -> Vec<State> {
        let parts = |term| match self.cells.get(term) {
            Some(cells) => &cells[..],
            None => std::slice::from_ref(&self.images[term]),
        };
        let part = |term: Option<Term>, position: usize| term.map(|term| parts(term)[position]);
        let vars = parts(state.var).iter().enumerate();
        vars.map(|(position, &var)| State {
            var,
            init: part(state.init, position),
            next: part(state.next, position),
        })
        .collect()
    }
}

/// For each value of `index`, whether it has that value.
fn decode(terms: &mut Terms, index: Term) -> Vec<Term> {
    let width = terms.width(index);
    let has_value = |value| {
        let value = terms.number(width, value);
        terms.equal(index, value)
    };
    (0..1 << width).map(has_value).collect()
}

/// The cell at `index`, through a tree of multiplexers.
fn select(terms: &mut Terms, cells: &[Term], index: Term) -> Term {
    if let Some(position) = terms.as_constant(index).and_then(|index| index.to_u64()) {
        return cells[position as usize];
    }
    let mut level = cells.to_vec();
    for position in 0..terms.width(index) {
        let bit = terms.bit(index, position);
        level = level.chunks(2).map(|pair| terms.ite(bit, pair[1], pair[0])).collect();
    }
    level[0]
}
