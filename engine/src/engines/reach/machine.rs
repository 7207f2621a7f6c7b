//! A netlist as diagrams: its initial and bad states, and its steps in a few large parts.

use bvdd::{Bit, Bits, Diagram, Relation};
use runtime::Work;
use rustc_hash::FxHashMap;

use super::Forest;
use super::cover::cube;
use super::encode::encode;
use super::layout::Layout;
use super::node_limit::{Collector, within};
use crate::solver::aig::Lit;
use crate::system::{Latch, Netlist, Traps};

/// Parts are joined while they stay below this many edges.
const MAX_CLUSTER_EDGES: usize = 50_000;
/// A projection that makes more edges on its way is left to each image.
const MAX_PROJECTION_EDGES: usize = 10 * MAX_CLUSTER_EDGES;

pub struct Machine {
    pub initial: Diagram,
    pub bad: Diagram,
    pub steps: Relation,
    /// The states that a search may visit.
    pub within: Diagram,
    /// Other sets that must outlive a search.
    pub kept: Vec<Diagram>,
    /// The current values of the latches.
    pub state: Vec<Bit>,
}

impl Machine {
    /// `allowed` are the conditions on a step.
    pub fn new(
        forest: &mut Forest,
        netlist: &Netlist,
        layout: &Layout,
        traps: &Traps,
        allowed: &[Lit],
    ) -> Work<Self> {
        let Netlist { circuit, latches, .. } = netlist;
        let failure = circuit.factors(netlist.conditions());
        // The next value of a trap's latch is known, and its diagram would be the largest of all.
        let next = |latch: &Latch| {
            let known = traps.avoided().find(|lit| lit.var() == latch.next.var());
            known.map_or(latch.next, |lit| (lit == latch.next).into())
        };
        let roots = [&failure, allowed, &latches.iter().map(next).collect::<Vec<_>>()].concat();
        let mut parts = encode(forest, circuit, layout, &roots)?;
        for (part, &(_, next)) in
            parts[failure.len() + allowed.len()..].iter_mut().zip(&layout.pairs)
        {
            let is_clear = forest.literal(next, false)?;
            *part = forest.xor(*part, is_clear)?;
        }

        let (state, _): (Vec<Bit>, Vec<Bit>) = layout.pairs.iter().copied().unzip();
        // Inputs that latches copy lie on next values, and here are inputs like any other.
        let unmoved: Vec<(Bit, Bit)> = state.iter().map(|&bit| (bit, bit)).collect();
        let failure =
            Relation::new(forest, &parts.drain(..failure.len()).collect::<Vec<_>>(), &unmoved);
        let bad = forest.preimage(&failure, Diagram::FULL)?;

        let state_bits: Bits =
            layout.pairs.iter().flat_map(|&(current, next)| [current, next]).collect();
        let clusters = cluster(forest, parts, &state_bits, bad)?;
        let clusters = without_local_inputs(forest, clusters, &state_bits)?;
        let values =
            latches.iter().zip(&state).filter_map(|(latch, &bit)| Some((bit, latch.init?)));
        let initial = cube(forest, values)?;
        let steps = Relation::new(forest, &clusters, &layout.pairs);
        Ok(Self { initial, bad, steps, within: Diagram::FULL, kept: Vec::new(), state })
    }

    /// What a collection must keep.
    pub fn diagrams(&self) -> impl Iterator<Item = Diagram> {
        self.steps
            .parts()
            .chain([self.initial, self.bad, self.within])
            .chain(self.kept.iter().copied())
    }
}

/// Joins neighbouring parts. Each cluster starts from all that is known of the inputs alone, which
/// often says that only one of them is set.
fn cluster(
    forest: &mut Forest,
    parts: Vec<Diagram>,
    state_bits: &Bits,
    kept: Diagram,
) -> Work<Vec<Diagram>> {
    let last_of_state = |&part: &Diagram| {
        forest.support(part).iter().filter(|&bit| state_bits.contains(bit)).last()
    };
    let mut parts: Vec<(Option<Bit>, Diagram)> =
        parts.iter().map(last_of_state).zip(parts.iter().copied()).collect();
    parts.sort_by_key(|&(last, _)| last.map(std::cmp::Reverse));
    let (mut clusters, mut care) = (vec![Diagram::FULL], Diagram::FULL);
    let mut collector = Collector::default();
    while !parts.is_empty() {
        let (last, part) = parts.remove(0);
        let mut small_intersection = |other| {
            let both = within(forest, MAX_CLUSTER_EDGES, |forest| forest.and(other, part))?;
            Work::Ok(both.filter(|&both| forest.edge_count(both) <= MAX_CLUSTER_EDGES))
        };
        let open = clusters.len() - 1;
        match small_intersection(clusters[open])? {
            Some(both) => clusters[open] = both,
            None => clusters.push(small_intersection(care)?.unwrap_or(part)),
        }
        if last.is_none() {
            care = clusters[0];
        }
        let waiting = parts.iter().map(|&(_, part)| part);
        collector.tidy(forest, waiting.chain(clusters.iter().copied()).chain([care, kept]));
    }
    Ok(clusters)
}

/// Projects away, once and for all, the inputs that only one cluster mentions.
fn without_local_inputs(
    forest: &mut Forest,
    mut clusters: Vec<Diagram>,
    state_bits: &Bits,
) -> Work<Vec<Diagram>> {
    let supports: Vec<Bits> = clusters.iter().map(|&cluster| forest.support(cluster)).collect();
    let mut uses = FxHashMap::<Bit, usize>::default();
    supports.iter().flat_map(Bits::iter).for_each(|bit| *uses.entry(bit).or_default() += 1);
    for (cluster, support) in clusters.iter_mut().zip(supports) {
        let local = support.iter().filter(|&bit| uses[&bit] == 1 && !state_bits.contains(bit));
        let project = |forest: &mut Forest| forest.exists(*cluster, &local.collect());
        *cluster = within(forest, MAX_PROJECTION_EDGES, project)?.unwrap_or(*cluster);
    }
    Ok(clusters)
}
