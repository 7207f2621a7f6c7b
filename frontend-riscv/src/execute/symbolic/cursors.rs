//! The variables that addresses are made of, such as the cursors of a parser.
//!
//! To merge paths on which one of them differs makes every later access a choice, which costs far
//! more than the merge saves (Kuznetsov et al., "Efficient State Merging in Symbolic Execution",
//! PLDI 2012). They are found by trying: an address that a merge has made names its variables.

use std::hash::{Hash, Hasher};

use binary::isa::Register;
use btor2::Op;
use btor2::word::{Word, Words};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::state::Place;
use super::{Position, State};
use crate::machine::Context;

/// How many terms of an address are looked at.
const MAX_TERMS: usize = 200;

/// Where a variable is kept. Other variables have the same place at other times.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Instruction(u64),
    /// In the frame of the function with this entry.
    Function(u64),
    Program,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Variable {
    Register(Register),
    /// In a frame, the address counts from its top.
    Memory(u64),
}

#[derive(Default)]
pub struct Cursors {
    known: FxHashMap<Scope, Vec<Variable>>,
    /// The variables that hold each word which only chooses among constants.
    merged: FxHashMap<Word, Vec<(Scope, Variable)>>,
    /// The addresses that were looked at.
    seen: FxHashSet<Word>,
    /// Whether one was found since this was last cleared.
    pub has_grown: bool,
}

impl Cursors {
    /// Notes that a merge at `position` has put `chosen` in a `place` that has held these `values`.
    pub fn note_merge(
        &mut self,
        context: Context,
        position: &Position,
        place: Place,
        chosen: Word,
        values: [Word; 2],
    ) {
        if !values.iter().all(|it| it.known().is_some() || self.merged.contains_key(it)) {
            return;
        }
        let variable = match place {
            Place::Register(register) => {
                (Scope::Instruction(position.current.pc), Variable::Register(register))
            }
            Place::Global(address) => (Scope::Program, Variable::Memory(address)),
            Place::Stack(offset) => {
                let address = context.query.layout.stack_pointer.wrapping_add_signed(offset);
                let tops = position.frames().filter_map(|it| Some((it.top?, it.cfg.entry)));
                match tops.filter(|&(top, _)| top > address).last() {
                    Some((top, entry)) => {
                        (Scope::Function(entry), Variable::Memory(address.wrapping_sub(top)))
                    }
                    None => (Scope::Program, Variable::Memory(address)),
                }
            }
            Place::Array => return,
        };
        self.merged.entry(chosen).or_default().push(variable);
    }

    /// Takes the variables that merges have put into `address` for cursors.
    pub fn note_address(&mut self, words: &Words, address: Word) {
        if address.known().is_some() || !self.seen.insert(address) {
            return;
        }
        let mut pending = vec![address];
        for _ in 0..MAX_TERMS {
            let Some(word) = pending.pop() else { break };
            for &(scope, variable) in self.merged.get(&word).into_iter().flatten() {
                let known = self.known.entry(scope).or_default();
                self.has_grown |= !known.contains(&variable);
                known.extend(Some(variable).filter(|it| !known.contains(it)));
            }
            match words.view(word) {
                Some((Op::Ite, [_, then, otherwise])) => pending.extend([then, otherwise]),
                Some((Op::Read, _)) | None => {}
                Some((op, operands)) => pending.extend(&operands[..op.arity()]),
            }
        }
    }

    /// A number that is the same for states whose cursors are.
    pub fn digest(&self, context: Context, position: &Position, state: &State) -> u64 {
        let functions =
            position.frames().filter_map(|it| Some((Scope::Function(it.cfg.entry), it.top?)));
        let (mut hasher, sp) =
            (FxHasher::default(), state.registers[Register::SP.index()].word.known());
        for (scope, base) in
            functions.chain([(Scope::Instruction(position.current.pc), 0), (Scope::Program, 0)])
        {
            for variable in self.known.get(&scope).into_iter().flatten() {
                let word = match *variable {
                    Variable::Register(register) => Some(state.registers[register.index()].word),
                    Variable::Memory(offset)
                        if base != 0 && sp > Some(base.wrapping_add(offset)) =>
                    {
                        None
                    }
                    Variable::Memory(offset) => {
                        state.memory.cell(context, base.wrapping_add(offset))
                    }
                };
                word.and_then(Word::known).hash(&mut hasher);
            }
        }
        state.heap_shape(context).hash(&mut hasher);
        hasher.finish()
    }

    /// Forgets the words of an exploration that starts over.
    pub fn restart(&mut self) {
        (self.merged, self.seen, self.has_grown) = Default::default();
    }
}
