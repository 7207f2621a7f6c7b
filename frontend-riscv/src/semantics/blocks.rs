//! `memset`, `memcpy`, `memmove` and `strcpy` of a few bytes, in one step. Compilers put loads and stores
//! in their place, which no loop over bytes keeps step with.

use binary::isa::Register;
use btor2::word::Word;

use crate::machine::{Cpu, Unmodelled, Value};

/// A longer block is left to the loop.
const MAX_BLOCK: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum BlockFunction {
    Memset,
    Memcpy,
    Memmove,
    Strcpy,
}

impl Cpu<'_> {
    /// At the entry of a `function`, does its work if the size is known and small.
    pub fn move_block(&mut self, function: BlockFunction) -> bool {
        let words = self.words;
        let [to, from, size] = [0, 1, 2].map(|it| self.get(Register::argument(it)));
        let size = match function {
            BlockFunction::Strcpy => self.size_of_literal(from.word),
            _ => self.settled(size.word).known(),
        };
        let Some(size) = size.filter(|&it| it <= MAX_BLOCK) else {
            return false;
        };
        if function == BlockFunction::Memcpy {
            let is_near = |a, b| words.less(words.subtract(a, b), self.word(size));
            let overlap = words.or(is_near(to.word, from.word), is_near(from.word, to.word));
            self.overlap_if(words.and(overlap, words.differ(to.word, from.word)));
            self.machine.note_copy([to.word, from.word], size as u32);
        }
        let (mut at, mut chunks) = (0, Vec::new());
        while at < size {
            let length = 1 << (size - at).min(self.query.word_size().into()).ilog2();
            let value = match function {
                BlockFunction::Memset => from.map(|it| repeated(self, it, length)),
                _ => self.read(self.after(from, at), length),
            };
            chunks.push((at, value));
            at += u64::from(length);
        }
        for (at, value) in chunks {
            self.write(self.after(to, at), value);
        }
        true
    }

    /// The two ends of a copy overlap where `condition` holds. Only a source is excused by that.
    pub(super) fn overlap_if(&mut self, condition: Word) {
        match self.machine.exposure() {
            _ if self.query.sides[0].is_source => self.trap_if(condition),
            Some(_) => self.end_astray_if(condition),
            None => self.give_up_if(condition, Unmodelled::Overlap),
        }
    }

    fn size_of_literal(&self, start: Word) -> Option<u64> {
        let start = start.known()?;
        let mut constant = (start..start.saturating_add(MAX_BLOCK))
            .take_while(|&at| self.query.constant.contains(at));
        constant.find(|&at| self.query.fixed_byte(at) == 0).map(|end| end - start + 1)
    }

    fn after(&self, start: Value, offset: u64) -> Value {
        start.map(|it| self.words.offset(it, offset))
    }
}

fn repeated(cpu: &Cpu, byte: Word, count: u32) -> Word {
    cpu.words.join((0..count).map(|_| cpu.words.slice(byte, 0, 8)))
}
