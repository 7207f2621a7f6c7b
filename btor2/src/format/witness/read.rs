//! Reads witnesses, whichever checker wrote them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{Assignment, Witness, is_free};
use crate::format::parse::constants::binary;
use crate::format::tokens::{self, LineResult, Words, quote};
use crate::{BitVec, Meter, Model, ParseError, ReplayError, Sort, Term, Terms, Value};

/// Whether `text` holds a witness, as no model does.
pub fn is_witness(text: &[u8]) -> bool {
    tokens::lines(text).any(|(_, words)| is_header(words))
}

fn is_header(words: Words) -> bool {
    words.eq([b"sat"])
}

/// Every witness for `model` in `text`. Lines around them, such as a checker's log, are skipped.
pub fn read_witnesses(
    model: &Model,
    text: &[u8],
    meter: &Meter,
) -> Result<Vec<Witness>, ParseError> {
    let mut witnesses = Vec::new();
    let mut lines = tokens::lines(text);
    while let Some((header, _)) = lines.find(|&(_, words)| is_header(words)) {
        witnesses.push(Reader::new(model).read(header, &mut lines, meter)?);
    }
    Ok(witnesses)
}

/// The part of a witness that a line is in.
#[derive(Clone, Copy, PartialEq)]
enum Block {
    Claims,
    States,
    Inputs,
    End,
}

struct Reader<'m> {
    model: &'m Model,
    witness: Witness,
    block: Block,
    /// What the current step has said, to refuse a second, different value.
    said: HashMap<(Term, Vec<Option<BitVec>>), BitVec>,
}

impl<'m> Reader<'m> {
    fn new(model: &'m Model) -> Self {
        Self { model, witness: Witness::default(), block: Block::Claims, said: HashMap::new() }
    }

    /// Reads from after the header, which is on line `last`, to the final `.`.
    fn read<'t>(
        mut self,
        mut last: usize,
        lines: impl Iterator<Item = (usize, Words<'t>)>,
        meter: &Meter,
    ) -> Result<Witness, ParseError> {
        for (line, words) in lines {
            let read = meter.charge(words.memory()).and_then(|()| self.line(line, words));
            read.map_err(|cause| ParseError { line, cause })?;
            if self.block == Block::End {
                return Ok(self.witness);
            }
            last = line;
        }
        Err(ParseError { line: last, cause: "the witness ends without its final `.`".into() })
    }

    fn line(&mut self, line: usize, mut words: Words) -> LineResult<()> {
        match words.expect("a value")? {
            b"." => {
                self.block = Block::End;
                Ok(())
            }
            [b'#', step @ ..] => self.header(Block::States, step),
            [b'@', step @ ..] => self.header(Block::Inputs, step),
            first if self.block == Block::Claims => {
                [first].into_iter().chain(words).try_for_each(|claim| self.claim(claim))
            }
            position => self.assignment(line, position, words),
        }
    }

    fn claim(&mut self, word: &[u8]) -> LineResult<()> {
        let (claims, count) = match word[0] {
            b'b' => (&mut self.witness.bads, self.model.bads.len()),
            b'j' => (&mut self.witness.justice, self.model.justice.len()),
            _ => return Err(format!("expected a property such as `b0`, found {}", quote(word))),
        };
        let position = tokens::number(&word[1..], "the number of a property")?;
        if position >= count {
            return Err(format!("the model has no property {}", quote(word)));
        }
        claims.push(position);
        Ok(())
    }

    fn header(&mut self, block: Block, step: &[u8]) -> LineResult<()> {
        let steps = &mut self.witness.trace.steps;
        if (self.block, block) != (Block::States, Block::Inputs) {
            steps.push(BTreeMap::new());
            self.said.clear();
        }
        let (found, expected) = (tokens::number::<usize>(step, "a step")?, steps.len() - 1);
        if found != expected {
            return Err(format!("expected step {expected}, found step {found}"));
        }
        self.block = block;
        Ok(())
    }

    fn assignment(&mut self, line: usize, position: &[u8], words: Words) -> LineResult<()> {
        let step = self.witness.trace.steps.len() - 1;
        let (variable, is_free) = self.variable(position, step)?;
        let terms = &self.model.terms;
        let sort = terms.sort(variable);
        let (indices, bits) = indices_and_bits(terms, sort, words)?;
        let earlier = self.said.insert((variable, indices.clone()), bits.clone());
        if earlier.is_some_and(|earlier| earlier != bits) {
            return Err("an earlier line of this step gives another value".into());
        }
        if is_free {
            let values = &mut self.witness.trace.steps[step];
            let value = values.entry(variable).or_insert_with(|| Value::zero(terms, sort));
            *cell(terms, sort, value, indices) = bits.into();
        } else {
            self.witness.restated.push(Assignment { line, step, variable, indices, bits });
        }
        Ok(())
    }

    /// The variable at a position of the current block, and whether it is free at `step`.
    fn variable(&self, position: &[u8], step: usize) -> LineResult<(Term, bool)> {
        let position: usize = tokens::number(position, "the number of a state or an input")?;
        let missing = |kind| format!("the model has no {kind} {position}, counting from 0");
        if self.block == Block::States {
            let state = self.model.states.get(position).ok_or_else(|| missing("state"))?;
            Ok((state.signal.term, is_free(state, step)))
        } else {
            Ok((self.model.inputs.get(position).ok_or_else(|| missing("input"))?.term, true))
        }
    }
}

/// Reads the rest of a line about a variable of `sort`. Its symbol means nothing.
fn indices_and_bits(
    terms: &Terms,
    mut sort: Sort,
    mut words: Words,
) -> LineResult<(Vec<Option<BitVec>>, BitVec)> {
    let mut indices = Vec::new();
    let mut word = words.expect("a value")?;
    loop {
        let shape = match sort {
            Sort::Bits(width) => return Ok((indices, binary(word, width)?)),
            Sort::Array(array) => terms[array],
        };
        let Sort::Bits(index_width) = shape.index else {
            return Err(ReplayError::ArrayIndices.to_string());
        };
        sort = shape.element;
        // Pono leaves out `[*]`.
        let [b'[', index @ .., b']'] = word else {
            indices.push(None);
            continue;
        };
        indices.push((index != b"*").then(|| binary(index, index_width)).transpose()?);
        word = words.expect("a value")?;
    }
}

/// The place in `value` that `indices` lead to. Cells that are new on the way start as zero.
fn cell<'v>(
    terms: &Terms,
    mut sort: Sort,
    mut value: &'v mut Value,
    indices: Vec<Option<BitVec>>,
) -> &'v mut Value {
    for index in indices {
        let (Sort::Array(array_sort), Value::Array(array)) = (sort, value) else {
            unreachable!("there is one index for each level of arrays")
        };
        sort = terms[array_sort].element;
        let array = Arc::make_mut(array);
        value = match index {
            Some(index) => array.cells.entry(index).or_insert_with(|| Value::zero(terms, sort)),
            None => &mut array.default,
        };
    }
    value
}
