//! The store of interned nodes.
//!
//! A node's edges are sorted by child, lead to different children, and their sets partition the
//! byte. It has two edges or more, and tests an earlier variable than its children.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::cache::{Cache, Key};
use crate::{Bit, ByteSet, Diagram, Error, Meter, Result, Unmetered, Var};

/// The steps between two calls of the meter.
const STEPS_PER_REPORT: usize = 4096;

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub var: Var,
    pub edge_count: u16,
    pub hash: u32,
    /// The position of the first edge, or the value of a leaf.
    pub payload: u64,
}

impl Node {
    pub fn leaf(value: u64) -> Self {
        Self { var: Var::NONE, edge_count: 0, hash: 0, payload: value }
    }

    #[inline]
    pub fn edges(self) -> Range<usize> {
        let start = if self.var == Var::NONE { 0 } else { self.payload as usize };
        start..start + usize::from(self.edge_count)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Edge {
    pub values: ByteSet,
    pub child: Diagram,
}

/// Diagrams that share their nodes, with the operations on them.
pub struct Forest<M = Unmetered> {
    pub(crate) nodes: Vec<Node>,
    pub(crate) edges: Vec<Edge>,
    /// The places in `nodes` that a collection has freed.
    pub(crate) vacant: Vec<Diagram>,
    pub(crate) branches: HashTable<Diagram>,
    pub(crate) leaves: FxHashMap<u64, Diagram>,
    pub(crate) cache: Cache,
    /// The edges of the nodes being built, innermost last.
    pub(crate) drafts: Vec<Edge>,
    budget: usize,
    meter: M,
    steps: usize,
}

/// Shows the size and the budget. [`Forest::write_dot`] shows a diagram.
impl<M: Meter> fmt::Debug for Forest<M> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Forest");
        fields.field("size", &self.size()).field("budget", &self.budget).finish_non_exhaustive()
    }
}

impl Forest {
    /// An empty forest whose [size](Forest::size) may reach `budget`. Each unit takes about 64
    /// bytes.
    pub fn new(budget: usize) -> Self {
        Self::with_meter(budget, Unmetered)
    }
}

impl<M: Meter> Forest<M> {
    /// As [`Forest::new`], with a meter.
    pub fn with_meter(budget: usize, meter: M) -> Self {
        Self {
            nodes: vec![Node::leaf(0), Node::leaf(1)],
            edges: Vec::new(),
            vacant: Vec::new(),
            branches: HashTable::new(),
            leaves: [(0, Diagram::EMPTY), (1, Diagram::FULL)].into_iter().collect(),
            cache: Cache::new(),
            drafts: Vec::new(),
            budget: budget.min(u32::MAX as usize),
            meter,
            steps: 0,
        }
    }

    /// The size at which operations give up.
    pub fn budget(&self) -> usize {
        self.budget
    }

    /// Changes the budget. What is stored stays, even if it is more.
    pub fn set_budget(&mut self, budget: usize) {
        self.budget = budget.min(u32::MAX as usize);
    }

    /// The number of edges and leaves that are stored, garbage included.
    pub fn size(&self) -> usize {
        self.edges.len() + self.leaves.len()
    }

    /// The word that is always `value`.
    pub fn leaf(&mut self, value: u64) -> Result<Diagram> {
        if let Some(&leaf) = self.leaves.get(&value) {
            return Ok(leaf);
        }
        let leaf = self.store(Node::leaf(value), 1)?;
        self.leaves.insert(value, leaf);
        Ok(leaf)
    }

    /// The set in which `var` has one of `values`.
    pub fn test(&mut self, var: Var, values: ByteSet) -> Result<Diagram> {
        let start = self.drafts.len();
        self.draft(values, Diagram::FULL);
        self.draft(!values, Diagram::EMPTY);
        self.finish(var, start)
    }

    /// The set in which `bit` has this value.
    pub fn literal(&mut self, bit: Bit, value: bool) -> Result<Diagram> {
        let values = ByteSet::with_bit(bit.position());
        self.test(bit.var(), if value { values } else { !values })
    }

    #[inline]
    pub(crate) fn node(&self, diagram: Diagram) -> Node {
        self.nodes[diagram.index()]
    }

    #[inline]
    pub(crate) fn draft(&mut self, values: ByteSet, child: Diagram) {
        if !values.is_empty() {
            self.drafts.push(Edge { values, child });
        }
    }

    /// Takes the drafts from `start` on, which partition the byte, for the edges of a node.
    pub(crate) fn finish(&mut self, var: Var, start: usize) -> Result<Diagram> {
        self.merge_drafts(start);
        let node = self.intern(var, start);
        self.drafts.truncate(start);
        node
    }

    /// Sorts the drafts from `start` on by child, and leaves one for each.
    pub(crate) fn merge_drafts(&mut self, start: usize) {
        let drafts = &mut self.drafts[start..];
        drafts.sort_unstable_by_key(|edge| edge.child);
        let mut kept = 0;
        for position in 1..drafts.len() {
            if drafts[position].child == drafts[kept].child {
                drafts[kept].values = drafts[kept].values | drafts[position].values;
            } else {
                kept += 1;
                drafts[kept] = drafts[position];
            }
        }
        self.drafts.truncate(start + kept + 1);
    }

    /// The cached result for `key`, or else what `compute` gives.
    #[inline]
    pub(crate) fn cached(
        &mut self,
        key: Key,
        compute: impl FnOnce(&mut Self) -> Result<Diagram>,
    ) -> Result<Diagram> {
        self.steps += 1;
        if let Some(result) = self.cache.get(key) {
            return Ok(result);
        } else if self.steps >= STEPS_PER_REPORT
            && !self.meter.spend(std::mem::take(&mut self.steps))
        {
            return Err(Error::Interrupted);
        }
        let start = self.drafts.len();
        let result = compute(self).inspect_err(|_| self.drafts.truncate(start))?;
        self.cache.insert(key, result);
        Ok(result)
    }

    fn intern(&mut self, var: Var, start: usize) -> Result<Diagram> {
        let drafts = &self.drafts[start..];
        self.steps += drafts.len();
        if let [only] = drafts {
            return Ok(only.child);
        }
        let hash = FxBuildHasher.hash_one((var, drafts)) as u32;
        let is_same = |&other: &Diagram| {
            let other = self.node(other);
            other.hash == hash && other.var == var && self.edges[other.edges()] == *drafts
        };
        if let Some(&known) = self.branches.find(widened(hash), is_same) {
            return Ok(known);
        }
        let node =
            Node { var, edge_count: drafts.len() as u16, hash, payload: self.edges.len() as u64 };
        let diagram = self.store(node, drafts.len())?;
        self.edges.extend(&self.drafts[start..]);
        let rehash = |other: &Diagram| widened(self.nodes[other.index()].hash);
        self.branches.insert_unique(widened(hash), diagram, rehash);
        self.cache.fit(self.edges.len());
        Ok(diagram)
    }

    fn store(&mut self, node: Node, size: usize) -> Result<Diagram> {
        if self.size() + size > self.budget {
            return Err(Error::OverBudget);
        }
        let diagram = self.vacant.pop().unwrap_or_else(|| {
            self.nodes.push(node);
            Diagram(self.nodes.len() as u32 - 1)
        });
        self.nodes[diagram.index()] = node;
        Ok(diagram)
    }
}

/// The table takes buckets from the low bits and tags from the high bits.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
