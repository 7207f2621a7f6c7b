//! Notes where addresses in the stack leave a function.

use std::ops::Range;

use binary::isa::Register;
use btor2::Op;
use btor2::word::Word;

use super::machine::SymbolicMachine;
use crate::machine::{Channel, Context, Kind, Leak, Local, Machine, Provenance, Value, Variable};

/// How many of the words that one chooses among are looked at.
const MAX_CHOICES: usize = 8;

impl SymbolicMachine<'_> {
    pub(super) fn leaks(&self, channel: Channel, value: Value) -> Vec<Leak> {
        let (words, object) = (self.context.words, value.shadow.object(self.context.words));
        if Provenance::STACK.is_in(words, value.provenance) == Word::FALSE && object.is_none() {
            return Vec::new();
        }
        let addresses = self.stack_addresses(value.word);
        let mut sites = self.call_sites();
        sites.extend(matches!(channel, Channel::Store(_)).then_some(self.position.current.pc));
        let pointee = object.and_then(|object| {
            let largest = |word| self.values(word, MAX_CHOICES)?.pop();
            let &[start] = &self.stack_addresses(object.start)[..] else { return None };
            Some(Variable {
                local: self.local(start)?,
                start,
                size: largest(object.size)?,
                alignment: largest(object.key)?,
                is_constant: object.is(words, Kind::CONSTANT) == Word::TRUE,
            })
        });
        addresses
            .into_iter()
            .map(|address| Leak {
                channel,
                sites: sites.clone(),
                address,
                pointee: pointee.clone(),
                reach: self.reach(address),
            })
            .collect()
    }

    /// The places in the stack that `word` may be, or start from.
    fn stack_addresses(&self, word: Word) -> Vec<u64> {
        let (words, mut pending, mut found) = (self.context.words, vec![word], Vec::new());
        for _ in 0..2 * MAX_CHOICES {
            let Some(word) = pending.pop() else { break };
            match words.view(word) {
                Some((Op::Ite, [_, a, b])) => pending.extend([a, b]),
                _ => found.push(words.constant_part(word)),
            }
        }
        found.retain(|it| self.context.query.layout.stack.contains(it));
        found.dedup();
        found
    }

    fn local(&self, start: u64) -> Option<Local> {
        let (sp, callers) = (self.register(Register::SP).word.known(), &self.position.callers);
        let holds = |&depth: &usize| {
            self.position.stack_frame(sp, depth).is_some_and(|it| it.contains(start))
        };
        let depth = (0..=callers.len()).find(holds)?;
        let call_sites = callers[..callers.len() - depth].iter().map(|it| it.pc).collect();
        Some(Local { call_sites, home: start + self.exposure()?.depths[self.site.side] })
    }

    fn reach(&self, address: u64) -> Range<u64> {
        let Context { query, side, .. } = self.context;
        let mut frames = self.frames().into_iter().filter(|_| !query.sides[0].is_source);
        let variables = frames.find(|it| it.contains(address)).map(|it| side.frame_variables(it));
        let mut variables = variables.iter().flat_map(|it| it.iter());
        variables.find(|it| it.range.contains(&address)).map_or(0..0, |it| it.reach.clone())
    }
}
