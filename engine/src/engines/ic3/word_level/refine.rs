//! Follows a path of cubes from reset, and adds predicates where it breaks.
//!
//! It breaks at a cube of which only some states take the step that one was seen to take. The new
//! predicates tell those states from the rest; the more general kinds are tried first.

use btor2::{Op, Sort, Term, TermMap, Terms, Trace, Value};
use runtime::{Stop, Work};

use super::WordRelation;
use super::explain::{Explanation, Valuation};
use crate::engines::ic3::obligations::Obligation;
use crate::engines::ic3::relation::{Relation, Target};

/// States of one width are compared pairwise if there are at most this many.
const MAX_COMPARED: usize = 6;
/// Fixing the inputs rules out one case at a time, and a large array has too many.
const MAX_INSTANCES: usize = 64;

impl WordRelation<'_> {
    /// An execution along the path, if there is one.
    pub(super) fn follow_or_refine(
        &mut self,
        start: &Obligation<Vec<Value>>,
    ) -> Work<Option<Trace>> {
        let constraints = self.reset.system.constraints.clone();
        let mut assumptions = self.after_reset(&start.cube, 0)?;
        for (step, obligation) in start.path().enumerate() {
            let (target, mut copies) = match &obligation.successor {
                None => (Target::Bad, vec![self.reset.bad(step)?]),
                Some(next) => (Target::Cube(&next.cube), self.after_reset(&next.cube, step + 1)?),
            };
            copies.extend(self.reset.all_at(&constraints, step)?);
            assumptions.extend(&copies);
            if !self.reset.check(&assumptions)? {
                let core = self.reset.core(&assumptions)?;
                let goal = self.goal(target).into_iter().chain(constraints).zip(copies);
                let missed = goal.filter(|(_, copy)| core.contains(copy)).map(|(term, _)| term);
                self.refine(missed.collect(), &obligation.step)?;
                return Ok(None);
            }
        }
        self.reset.trace(start.path().count() - 1).map(Some)
    }

    /// Adds atoms that say more about why `goal` holds under `values`.
    fn refine(&mut self, goal: Vec<Term>, values: &[Value]) -> Work<()> {
        let before = self.atom_limit();
        let (atoms, terms) = (&mut self.atoms, self.reset.terms());
        let mut model = Valuation::new(values, atoms.variables());
        let explanation = Explanation::new(terms, &mut model, goal);
        let preimage = explanation.preimage(terms, &mut model);
        preimage.iter().for_each(|&condition| atoms.offer(terms, condition));

        let relevant = atoms.variables().iter().filter(|&&variable| explanation.has(variable));
        let (mut states, inputs): (Vec<Term>, _) = relevant.partition(|&&v| atoms.can_describe(v));
        states.retain(|&state| !terms.sort(state).is_array());
        states.sort_by_key(|&state| terms.width(state));
        let groups: Vec<&[Term]> =
            states.chunk_by(|&a, &b| terms.width(a) == terms.width(b)).collect();
        if atoms.limit() == before {
            for group in groups.iter().filter(|group| group.len() <= MAX_COMPARED) {
                comparisons(terms, group).into_iter().for_each(|term| atoms.add(terms, term));
            }
        }
        for group in groups {
            if atoms.limit() == before {
                group.iter().for_each(|&state| atoms.add_bits(terms, state));
            }
        }
        if atoms.limit() == before && self.instances < MAX_INSTANCES {
            self.instances += 1;
            let mut fixed = TermMap::default();
            for input in inputs {
                let value = model.value(terms, input).clone();
                fixed.insert(input, constant(terms, terms.sort(input), &value));
            }
            for condition in preimage {
                let instance = terms.substitute(condition, &mut fixed);
                atoms.add(terms, instance);
            }
        }
        if atoms.limit() == before {
            return Err(Stop::Declined("no predicate rules out a spurious path".into()));
        }
        Ok(())
    }
}

fn comparisons(terms: &mut Terms, states: &[Term]) -> Vec<Term> {
    let wide = states.iter().filter(|&&state| terms.width(state) > 1).count();
    let pairs = (0..wide).flat_map(|i| (0..i).map(move |j| (states[i], states[j])));
    pairs.flat_map(|(a, b)| [terms.equal(a, b), terms.less(a, b)]).collect()
}

/// The term for a value. It recurses as deep as sorts nest.
fn constant(terms: &mut Terms, sort: Sort, value: &Value) -> Term {
    let Sort::Array(array) = sort else { return terms.constant(value.bits().clone()) };
    let element = terms[array].element;
    let default = constant(terms, element, &value.array().default);
    let filled = terms.build(Op::Fill(array), &[default]);
    value.array().cells.iter().fold(filled, |array, (index, cell)| {
        let (index, cell) = (terms.constant(index.clone()), constant(terms, element, cell));
        terms.write(array, index, cell)
    })
}
