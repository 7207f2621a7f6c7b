//! Draws a model for Graphviz.

use std::io::{self, BufWriter, ErrorKind, Write};

use crate::{Model, Op, Property, Sort, Term, TermMap};

/// Graphviz takes minutes to lay out more terms than this, and nobody could read the picture.
const MAX_TERMS: usize = 10_000;

/// Writes `model` as a graph in which each edge leads from an operand to its use.
pub fn write_graphviz(model: &Model, out: impl Write) -> io::Result<()> {
    let lines = lines(model);
    let definitions = model.states.iter().flat_map(|state| [state.init, state.next]).flatten();
    let conditions = lines.iter().flat_map(|(_, terms)| terms.iter().copied());
    let roots = model.variables().map(|signal| signal.term).chain(definitions).chain(conditions);
    let cone = model.terms.cone(roots);
    if cone.len() > MAX_TERMS {
        let cause = format!("{} terms are too many to draw; the limit is {MAX_TERMS}", cone.len());
        return Err(io::Error::new(ErrorKind::InvalidInput, cause));
    }

    let mut out = BufWriter::new(out);
    writeln!(out, "digraph model {{\n  rankdir=LR;")?;
    let names: TermMap<&str> = model
        .variables()
        .filter_map(|signal| Some((signal.term, signal.name.as_deref()?)))
        .collect();
    for term in cone {
        write_term(model, term, names.get(term).copied(), &mut out)?;
    }
    for state in &model.states {
        let id = state.signal.term.index();
        writeln!(out, "  t{id} [shape=box];")?;
        for (role, source) in [("init", state.init), ("next", state.next)] {
            let Some(source) = source.map(Term::index) else { continue };
            writeln!(out, "  t{source} -> t{id} [label={role}, style=dashed, constraint=false];")?;
        }
    }
    for input in &model.inputs {
        writeln!(out, "  t{} [shape=cds];", input.term.index())?;
    }
    for (position, (label, terms)) in lines.iter().enumerate() {
        writeln!(out, "  line{position} [label={}, shape=octagon];", quoted(label))?;
        terms
            .iter()
            .try_for_each(|term| writeln!(out, "  t{} -> line{position};", term.index()))?;
    }
    writeln!(out, "}}")?;
    out.flush()
}

/// The label of each property, constraint and output, with the terms that it refers to.
fn lines(model: &Model) -> Vec<(String, Vec<Term>)> {
    let label = |kind: String, name: &Option<String>| match name {
        Some(name) => format!("{kind} {name}"),
        None => kind,
    };
    let mut lines = Vec::new();
    for (position, bad) in model.bads.iter().enumerate() {
        lines.push((label(Property::Bad(position).to_string(), &bad.name), vec![bad.term]));
    }
    for (position, line) in model.justice.iter().enumerate() {
        let label = label(Property::Justice(position).to_string(), &line.name);
        lines.push((label, line.conditions.clone()));
    }
    let others =
        [("constraint", &model.constraints), ("fair", &model.fairness), ("output", &model.outputs)];
    for (kind, signals) in others {
        lines.extend(signals.iter().map(|line| (label(kind.into(), &line.name), vec![line.term])));
    }
    lines
}

fn write_term(model: &Model, id: Term, name: Option<&str>, out: &mut impl Write) -> io::Result<()> {
    let (node, id) = (model.terms[id], id.index());
    let text = match node.op {
        Op::Const(constant) => model.terms[constant].number().to_string(),
        Op::Slice { high, low } => format!("[{high}:{low}]"),
        op => name.unwrap_or(op.name()).into(),
    };
    let label = match node.sort {
        Sort::BOOL => text,
        Sort::Bits(width) => format!("{text} : {width}"),
        Sort::Array(_) => format!("{text} : array"),
    };
    writeln!(out, "  t{id} [label={}];", quoted(&label))?;
    let is_ordered = node.op.arity() > 1
        && !matches!(node.op, Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul | Op::Eq | Op::Neq);
    for (position, operand) in (1..).zip(node.operands()) {
        let place = if is_ordered { format!(" [label={position}]") } else { String::new() };
        writeln!(out, "  t{} -> t{id}{place};", operand.index())?;
    }
    Ok(())
}

/// `text` as a label in which Graphviz finds no escape and no entity.
fn quoted(text: &str) -> String {
    let text = text.replace(char::is_control, " ").replace('&', "&amp;");
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
