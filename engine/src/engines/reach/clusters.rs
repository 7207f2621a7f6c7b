//! Small groups of latches that steer each other, each cut out as a netlist of its own.
//!
//! Everything around a cluster is free, so it takes at least the values that it really takes.

use std::collections::VecDeque;
use std::ops::Range;

use runtime::{Budget, Work};
use smallvec::SmallVec;

use crate::solver::aig::{Gate, Lit, Var};
use crate::system::{Input, Netlist};

const MAX_LATCHES: usize = 24;
/// Logic outside a cluster is kept if it reads no more leaves than this, as a decoder does.
const MAX_DECODED_LEAVES: usize = 6;

/// The leaves that a gate reads, if they are few.
type Support = Option<SmallVec<[Var; MAX_DECODED_LEAVES]>>;

pub struct Clusters<'a> {
    netlist: &'a Netlist,
    /// The latches of each word, by position.
    words: Vec<Range<usize>>,
    /// By variable, for a latch.
    word_of: Vec<Option<usize>>,
    supports: Vec<Support>,
    /// The words to grow a cluster from, nearest to the property first.
    seeds: VecDeque<usize>,
    is_seeded: Vec<bool>,
    found: Vec<Vec<usize>>,
    budget: &'a Budget,
}

/// A cluster as a netlist without a property, and the position in the whole of each of its latches.
pub struct Cluster {
    pub netlist: Netlist,
    pub positions: Vec<usize>,
}

impl<'a> Clusters<'a> {
    pub fn new(netlist: &'a Netlist, budget: &'a Budget) -> Work<Self> {
        let words: Vec<Range<usize>> = netlist.words().collect();
        let mut word_of = vec![None; netlist.circuit.size()];
        for (word, positions) in words.iter().enumerate() {
            let latches = &netlist.latches[positions.clone()];
            latches.iter().for_each(|latch| word_of[latch.var.index()] = Some(word));
        }
        budget.spend(4 * netlist.circuit.size())?;
        let mut clusters = Self {
            netlist,
            is_seeded: vec![false; words.len()],
            words,
            word_of,
            supports: supports(netlist),
            seeds: VecDeque::new(),
            found: Vec::new(),
            budget,
        };
        let nearest = clusters.words_read_by([netlist.bad])?;
        clusters.sow(&nearest);
        let constrained = clusters.words_read_by(netlist.constraints.iter().copied())?;
        clusters.sow(&constrained);
        Ok(clusters)
    }

    /// The next cluster that lies in no earlier one.
    pub fn next(&mut self) -> Work<Option<Cluster>> {
        while let Some(seed) = self.seeds.pop_front() {
            let words = self.grow(seed)?;
            let contains = |earlier: &Vec<usize>| words.iter().all(|word| earlier.contains(word));
            if !words.is_empty() && !self.found.iter().any(contains) {
                let positions = words.iter().flat_map(|&word| self.words[word].clone()).collect();
                self.found.push(words);
                return self.cut_out(positions).map(Some);
            }
        }
        Ok(None)
    }

    fn sow(&mut self, words: &[usize]) {
        let is_new = |word: &&usize| !std::mem::replace(&mut self.is_seeded[**word], true);
        self.seeds.extend(words.iter().filter(is_new));
    }

    /// The seed with what it reads, and what that reads, narrow words first, while they fit.
    fn grow(&mut self, seed: usize) -> Work<Vec<usize>> {
        let (mut words, mut room) = (Vec::new(), MAX_LATCHES);
        let mut candidates = VecDeque::from([seed]);
        while let Some(word) = candidates.pop_front() {
            let fits = self.words[word].len() <= room && !words.contains(&word);
            if fits {
                room -= self.words[word].len();
                words.push(word);
            }
            // A seed that is too wide still leads to further seeds.
            if fits || words.is_empty() {
                let nexts = self.netlist.latches[self.words[word].clone()].iter().map(|l| l.next);
                let mut read = self.words_read_by(nexts)?;
                self.sow(&read);
                read.sort_by_key(|&word| self.words[word].len());
                candidates.extend(read.into_iter().filter(|_| fits));
            }
        }
        Ok(words)
    }

    /// The words that `roots` read within a step, nearest first.
    fn words_read_by(&self, roots: impl IntoIterator<Item = Lit>) -> Work<Vec<usize>> {
        let (mut words, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        let mut pending: VecDeque<Lit> = roots.into_iter().collect();
        while let Some(var) = pending.pop_front().map(Lit::var) {
            if seen.insert(var) {
                pending.extend(self.netlist.circuit[var].fanin());
                words.extend(self.word_of[var.index()].filter(|word| !words.contains(word)));
            }
        }
        self.budget.spend(4 * seen.len())?;
        Ok(words)
    }

    fn cut_out(&self, mut positions: Vec<usize>) -> Work<Cluster> {
        let Netlist { circuit, latches, constraints, .. } = self.netlist;
        positions.sort_unstable();
        self.budget.spend(2 * circuit.size())?;
        let mut is_steered = vec![false; circuit.size()];
        positions.iter().for_each(|&position| is_steered[latches[position].var.index()] = true);
        for (var, gate) in circuit.gates() {
            is_steered[var.index()] |= gate.fanin().iter().any(|lit| is_steered[lit.var().index()]);
        }
        let is_simple = |var: Var| self.supports[var.index()].is_some();
        let is_kept = |var: Var| is_steered[var.index()] || is_simple(var);

        let nexts = positions.iter().map(|&position| latches[position].next);
        let mut is_needed = vec![false; circuit.size()];
        let mut need = |roots: Vec<Lit>| {
            let mut pending = roots;
            while let Some(var) = pending.pop().map(Lit::var) {
                if !std::mem::replace(&mut is_needed[var.index()], true) && is_kept(var) {
                    pending.extend(circuit[var].fanin());
                }
            }
            is_needed.clone()
        };
        let own = positions.iter().map(|&position| latches[position].var.lit());
        let is_read = need(nexts.chain(own).collect());
        let mut assumed = circuit.factors(constraints.iter().copied());
        assumed.retain(|factor| {
            let leaves = self.supports[factor.var().index()].as_ref();
            leaves.is_some_and(|leaves| leaves.iter().all(|leaf| is_read[leaf.index()]))
        });
        let is_needed = need(assumed.clone());

        let mut part = Netlist::default();
        let mut images = vec![Lit::FALSE; circuit.size()];
        for (var, gate) in circuit.gates().skip(1).filter(|(var, _)| is_needed[var.index()]) {
            let gate = if is_kept(var) { gate } else { Gate::Leaf };
            images[var.index()] = part.circuit.add(gate.map(|lit| lit.through(&images)));
            if gate == Gate::Leaf && !is_steered[var.index()] {
                // No evidence is made of a cluster, so its inputs need no names.
                part.inputs.push(Input { var: images[var.index()].var(), name: false.into() });
            }
        }
        part.latches = positions.iter().map(|&position| latches[position].moved(&images)).collect();
        part.constraints = assumed.iter().map(|factor| factor.through(&images)).collect();
        Ok(Cluster { netlist: part, positions })
    }
}

fn supports(netlist: &Netlist) -> Vec<Support> {
    let mut supports: Vec<Support> = vec![Some(SmallVec::new())];
    for (var, gate) in netlist.circuit.gates().skip(1) {
        let own = (gate == Gate::Leaf).then_some(var).into_iter().collect();
        let union = gate.fanin().iter().try_fold(own, |mut union: SmallVec<_>, lit| {
            for leaf in supports[lit.var().index()].as_ref()? {
                if !union.contains(leaf) {
                    (union.len() < MAX_DECODED_LEAVES).then(|| union.push(*leaf))?;
                }
            }
            Some(union)
        });
        supports.push(union);
    }
    supports
}
