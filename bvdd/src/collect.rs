//! Garbage collection. Nodes stay where they are, so the diagrams that are kept stay valid.

use crate::forest::Node;
use crate::{Diagram, Forest, Meter};

impl<M: Meter> Forest<M> {
    /// Frees every diagram that is not one of `roots` or a part of one.
    pub fn collect(&mut self, roots: impl IntoIterator<Item = Diagram>) {
        let mut is_live = vec![false; self.nodes.len()];
        let mut pending: Vec<Diagram> =
            roots.into_iter().chain([Diagram::EMPTY, Diagram::FULL]).collect();
        while let Some(diagram) = pending.pop() {
            if !std::mem::replace(&mut is_live[diagram.index()], true) {
                pending.extend(self.edges(diagram).map(|(_, child)| child));
            }
        }
        self.branches.retain(|diagram| is_live[diagram.index()]);
        self.leaves.retain(|_, diagram| is_live[diagram.index()]);
        self.cache.retain(|diagram| is_live[diagram.index()]);

        let mut edges = Vec::new();
        self.vacant.clear();
        for (index, node) in self.nodes.iter_mut().enumerate().rev() {
            if !is_live[index] {
                *node = Node::leaf(0);
                self.vacant.push(Diagram(index as u32));
            } else if node.edge_count > 0 {
                let old = node.edges();
                node.payload = edges.len() as u64;
                edges.extend_from_slice(&self.edges[old]);
            }
        }
        self.edges.clear();
        self.edges.append(&mut edges);
    }
}
