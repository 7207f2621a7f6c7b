//! Checks a read against the writes below it, and against other reads of the same cell.

use btor2::{BitVec, Op, Term};
use runtime::Work;

use super::{Lemma, Round};

const NODE_TICKS: usize = 8;

/// A read followed down to where its value comes from.
#[derive(Clone)]
pub struct Access {
    read: Term,
    pub value: BitVec,
    /// A written value, or an array variable.
    source: Term,
    /// The indices into `source`, innermost first.
    indices: Vec<Term>,
    turns: Vec<Turn>,
}

/// A reason why a read went the way it did.
#[derive(Clone, Copy)]
enum Turn {
    Branch { condition: Term, holds: bool },
    Write { written: Term, index: Term, is_hit: bool },
}

impl Round<'_> {
    pub(super) fn check_read(&mut self, read: Term) -> Work<()> {
        let access = self.follow(read)?;
        if access.indices.is_empty() {
            self.pending.push(access.source);
            if self.value(access.source)? != access.value {
                self.pin(&access);
            }
            return Ok(());
        }
        let indices =
            access.indices.iter().rev().map(|&index| self.value(index)).collect::<Work<_>>()?;
        let first =
            self.arrays.cells.entry((access.source, indices)).or_insert_with(|| access.clone());
        if first.value != access.value {
            let first = first.clone();
            let pairs = first.indices.iter().zip(&access.indices);
            let mut congruence: Lemma = pairs.map(|(&a, &b)| self.terms.differ(a, b)).collect();
            let (a, b) = (self.pin(&first), self.pin(&access));
            congruence.push(self.terms.equal(a, b));
            self.lemmas.push(congruence);
        }
        Ok(())
    }

    fn follow(&mut self, read: Term) -> Work<Access> {
        let mut access = Access {
            read,
            value: self.value(read)?,
            source: read,
            indices: Vec::new(),
            turns: Vec::new(),
        };
        loop {
            self.bits.budget.spend(NODE_TICKS)?;
            let node = self.terms[access.source];
            let [a, b, c] = node.args;
            access.source = match (node.op, access.indices.last()) {
                (Op::Read, _) => {
                    self.note_index(b)?;
                    access.indices.push(b);
                    a
                }
                (Op::Ite, _) => {
                    self.pending.push(a);
                    let holds = self.holds(a)?;
                    access.turns.push(Turn::Branch { condition: a, holds });
                    if holds { b } else { c }
                }
                (Op::Write, Some(&index)) => {
                    let written = self.note_index(b)?;
                    let is_hit = written == self.value(index)?;
                    self.written.insert((written.width(), written));
                    access.turns.push(Turn::Write { written: b, index, is_hit });
                    access.indices.truncate(access.indices.len() - usize::from(is_hit));
                    if is_hit { c } else { a }
                }
                (Op::Fill(_), _) => {
                    access.indices.pop();
                    a
                }
                _ => return Ok(access),
            };
            if access.indices.is_empty() {
                return Ok(access);
            }
        }
    }

    fn note_index(&mut self, index: Term) -> Work<BitVec> {
        self.pending.push(index);
        let value = self.value(index)?;
        self.indices.entry((value.width(), value.clone())).or_insert(index);
        Ok(value)
    }

    /// Says that the read equals its source whenever it goes the same way, and returns that source.
    fn pin(&mut self, access: &Access) -> Term {
        let source = access
            .indices
            .iter()
            .rev()
            .fold(access.source, |array, &index| self.terms.read(array, index));
        if source == access.read || self.expand(access.read) {
            return source;
        }
        let escape = |turn: &Turn| match *turn {
            Turn::Branch { condition, holds } => self.terms.xor(condition, holds.into()),
            Turn::Write { written, index, is_hit } => {
                let is_same = self.terms.equal(written, index);
                self.terms.xor(is_same, is_hit.into())
            }
        };
        let mut lemma: Lemma =
            access.turns.iter().map(escape).filter(|&term| term != Term::FALSE).collect();
        lemma.push(self.terms.equal(access.read, source));
        self.lemmas.push(lemma);
        source
    }
}
