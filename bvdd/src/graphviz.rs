//! Pictures of diagrams.

use std::io::{self, Write};

use crate::{Diagram, Forest, Meter, Var};

impl<M: Meter> Forest<M> {
    /// Writes `diagram` in Graphviz's DOT language, with each variable labelled by `name`.
    pub fn write_dot(
        &self,
        diagram: Diagram,
        name: impl Fn(Var) -> String,
        mut out: impl Write,
    ) -> io::Result<()> {
        writeln!(out, "digraph bvdd {{")?;
        for node in self.descendants(diagram).into_iter().rev() {
            match self.var(node) {
                Some(var) => writeln!(out, "  n{} [label=\"{}\"];", node.0, escaped(&name(var)))?,
                None => {
                    writeln!(out, "  n{} [shape=box, label={}];", node.0, self.node(node).payload)?
                }
            }
            for (values, child) in self.edges(node) {
                writeln!(out, "  n{} -> n{} [label=\"{values}\"];", node.0, child.0)?;
            }
        }
        writeln!(out, "}}")
    }
}

fn escaped(label: &str) -> String {
    label.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
}
