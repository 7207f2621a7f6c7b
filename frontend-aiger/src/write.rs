//! Writes a model of one-bit terms as AIGER.

use std::io::{self, BufWriter, ErrorKind, Write};

use btor2::{Model, Op, Signal, Sort, Term, TermMap};

use crate::Encoding;

/// The literal of each term, and the gates that make them. Variables are numbered as the binary
/// form demands: inputs, latches, then each gate after its operands.
struct Numbering {
    literals: TermMap<u32>,
    leaves: u32,
    ands: Vec<[u32; 2]>,
}

/// Writes `model`, which may have only `not`, `and`, `xor` and `ite`, and no state without `next`.
pub fn write(model: &Model, encoding: Encoding, out: impl Write) -> io::Result<()> {
    // Without a property, a reader would take the outputs for bad states.
    let outputs = if model.properties().next().is_some() { &model.outputs[..] } else { &[] };
    let Numbering { literals, leaves, ands } = Numbering::new(model, outputs)?;
    let is_ascii = encoding == Encoding::Ascii;
    let mut out = BufWriter::new(out);

    let Model { inputs, states, bads, constraints, justice, fairness, .. } = model;
    let mut counts = vec![leaves as usize + ands.len(), inputs.len(), states.len(), outputs.len()];
    counts.extend([ands.len(), bads.len(), constraints.len(), justice.len(), fairness.len()]);
    while let [_, _, _, _, _, .., 0] = counts[..] {
        counts.pop();
    }
    write!(out, "{}", if is_ascii { "aag" } else { "aig" })?;
    counts.iter().try_for_each(|count| write!(out, " {count}"))?;
    writeln!(out)?;

    for input in inputs.iter().filter(|_| is_ascii) {
        writeln!(out, "{}", literals[input.term])?;
    }
    for state in states {
        let own = literals[state.signal.term];
        let next = literals[state.next.ok_or_else(|| unwritable("a state without `next`"))?];
        if is_ascii {
            write!(out, "{own} ")?;
        }
        match state.init.map_or(own, |init| literals[init]) {
            0 => writeln!(out, "{next}")?,
            reset => writeln!(out, "{next} {reset}")?,
        }
    }
    for line in outputs.iter().chain(bads).chain(constraints) {
        writeln!(out, "{}", literals[line.term])?;
    }
    justice.iter().try_for_each(|line| writeln!(out, "{}", line.conditions.len()))?;
    let conditions = justice.iter().flat_map(|line| &line.conditions);
    for &condition in conditions.chain(fairness.iter().map(|line| &line.term)) {
        writeln!(out, "{}", literals[condition])?;
    }
    for (variable, [a, b]) in (leaves + 1..).zip(ands) {
        if is_ascii {
            writeln!(out, "{} {a} {b}", 2 * variable)?;
        } else {
            write_binary_number(2 * variable - a, &mut out)?;
            write_binary_number(a - b, &mut out)?;
        }
    }
    write_symbols(model, outputs, &mut out)?;
    out.flush()
}

impl Numbering {
    fn new(model: &Model, outputs: &[Signal]) -> io::Result<Self> {
        let numbered = model.variables().map(|leaf| leaf.term).zip((2..).step_by(2));
        let mut numbering = Self {
            literals: numbered.chain([(Term::FALSE, 0), (Term::TRUE, 1)]).collect(),
            leaves: (model.inputs.len() + model.states.len()) as u32,
            ands: Vec::new(),
        };
        let definitions = model.states.iter().flat_map(|state| [state.init, state.next]).flatten();
        let lines = [outputs, &model.bads, &model.constraints, &model.fairness];
        let lines = lines.into_iter().flatten().map(|line| line.term);
        let justice = model.justice.iter().flat_map(|line| line.conditions.iter().copied());
        for term in model.terms.cone(definitions.chain(lines).chain(justice)) {
            let node = model.terms[term];
            let [a, b, c] = node.args.map(|operand| numbering.literals[operand]);
            let literal = match node.op {
                _ if node.sort != Sort::BOOL => return Err(unwritable("a word or an array")),
                _ if numbering.literals.contains(term) => continue,
                Op::Not => a ^ 1,
                Op::And => numbering.and(a, b),
                Op::Xor => numbering.ite(a, b ^ 1, b),
                Op::Ite => numbering.ite(a, b, c),
                op => return Err(unwritable(op.name())),
            };
            numbering.literals.insert(term, literal);
        }
        Ok(numbering)
    }

    fn and(&mut self, a: u32, b: u32) -> u32 {
        self.ands.push([a.max(b), a.min(b)]);
        2 * (self.leaves + self.ands.len() as u32)
    }

    fn ite(&mut self, select: u32, then: u32, otherwise: u32) -> u32 {
        let [first, second] = [self.and(select, then), self.and(select ^ 1, otherwise)];
        self.and(first ^ 1, second ^ 1) ^ 1
    }
}

fn unwritable(what: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, format!("AIGER cannot express {what}"))
}

fn write_binary_number(mut number: u32, out: &mut impl Write) -> io::Result<()> {
    while number >= 0x80 {
        out.write_all(&[number as u8 | 0x80])?;
        number >>= 7;
    }
    out.write_all(&[number as u8])
}

fn write_symbols(model: &Model, outputs: &[Signal], out: &mut impl Write) -> io::Result<()> {
    fn names(signals: &[Signal]) -> Vec<&Option<String>> {
        signals.iter().map(|signal| &signal.name).collect()
    }
    let sections = [
        ('i', names(&model.inputs)),
        ('l', model.states.iter().map(|state| &state.signal.name).collect()),
        ('o', names(outputs)),
        ('b', names(&model.bads)),
        ('c', names(&model.constraints)),
        ('j', model.justice.iter().map(|line| &line.name).collect()),
        ('f', names(&model.fairness)),
    ];
    for (letter, names) in sections {
        for (position, name) in names.into_iter().enumerate() {
            let Some(name) = name else { continue };
            writeln!(out, "{letter}{position} {}", name.replace(char::is_control, "_"))?;
        }
    }
    Ok(())
}
