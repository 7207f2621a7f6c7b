//! Notes where addresses in the stack leave a function.

use binary::isa::Register;
use btor2::word::Word;

use super::machine::SymbolicMachine;
use crate::machine::{Channel, Local, Machine, Provenance, Value};

/// A word that chooses among more constants is taken for a sum.
const MAX_CHOICES: usize = 8;

#[derive(Clone)]
pub struct Leak {
    pub channel: Channel,
    /// The line of the store or of the call.
    pub line: u64,
    pub address: u64,
    /// Only annotated code knows it.
    pub pointee: Option<Variable>,
}

#[derive(Clone)]
pub struct Variable {
    pub local: Local,
    pub start: u64,
    pub size: u64,
    pub alignment: u64,
}

impl SymbolicMachine<'_> {
    pub(super) fn leak(&self, channel: Channel, value: Value) -> Option<Leak> {
        let (words, object) = (self.context.words, value.shadow.object(self.context.words));
        if Provenance::STACK.is_in(words, value.provenance) == Word::FALSE && object.is_none() {
            return None;
        }
        let address = self.stack_address(value.word)?;
        let pc = match (channel, self.position.callers.last()) {
            (Channel::Argument(..), Some(caller)) => caller.pc,
            _ => self.position.current.pc,
        };
        let line = self.context.side.program.debug.lines.at(pc).map_or(0, |it| it.line);
        let pointee = object.and_then(|object| {
            let largest = |word| self.values(word, MAX_CHOICES)?.pop();
            let start = self.stack_address(object.start)?;
            Some(Variable {
                local: self.local(start)?,
                start,
                size: largest(object.size)?,
                alignment: largest(object.key)?,
            })
        });
        Some(Leak { channel, line, address, pointee })
    }

    /// A place in the stack that `word` may be, or start from.
    fn stack_address(&self, word: Word) -> Option<u64> {
        let mut values = self
            .values(word, MAX_CHOICES)
            .into_iter()
            .flatten()
            .chain([self.context.words.constant_part(word)]);
        values.find(|it| self.context.query.layout.stack.contains(it))
    }

    fn local(&self, start: u64) -> Option<Local> {
        let (sp, callers) = (self.register(Register::SP).word.known(), &self.position.callers);
        let holds = |&depth: &usize| {
            self.position.stack_frame(sp, depth).is_some_and(|it| it.contains(start))
        };
        let depth = (0..=callers.len()).find(holds)?;
        let call_sites = callers[..callers.len() - depth].iter().map(|it| it.pc).collect();
        Some(Local {
            call_sites,
            home: start + self.exposure()?.depth(self.context.side.is_source),
        })
    }
}
