//! Finds room in the address space for the stack, and for all else that the file does not have.

use std::ops::Range;

use binary::abi::Signature;
use binary::ranges::{RangeSet, extent};
use btor2::word::mask;

use crate::{Error, Program};

/// The room for the stack, and for each other part of the [`Layout`].
pub const PART_SIZE: u64 = 1 << 20;

/// The room above `sp` for `argc`, `argv` and the environment.
const COMMAND_LINE_SIZE: u64 = 64;

/// What a call needs beside the program, put where the program has nothing.
#[derive(Clone)]
pub struct Layout {
    /// All of the parts below.
    pub block: Range<u64>,
    /// This call's stack, the arguments on it included.
    pub stack: Range<u64>,
    pub stack_pointer: u64,
    pub thread_pointer: u64,
    /// Where `ra` leads.
    pub exit: u64,
    /// Where a counterexample that is meant for a debugger keeps the caller's data.
    pub heap: Range<u64>,
    /// What starts with zeros in a whole program. It lies outside the block.
    pub cleared: Range<u64>,
    /// The streams of what the environment chooses, also outside.
    pub choices: Range<u64>,
}

impl Layout {
    /// Where a call through a pointer of the caller's leads, by the index of its prototype.
    pub fn unknown_callee(&self, index: usize) -> u64 {
        self.exit - 4 * (index as u64 + 1)
    }

    pub fn new(
        program: &Program,
        signature: Option<&Signature>,
        stack_size: u64,
        taken: &mut RangeSet,
    ) -> Result<Self, Error> {
        // Near where Linux puts the stack. On RV64 no 32-bit index reaches it from a global.
        let wish = if program.image.xlen == 64 { 0x3f_ffe0_0000 } else { 0x7ee0_0000 };
        let extra = stack_size.next_multiple_of(PART_SIZE) - PART_SIZE;
        let start = reserve(taken, program, wish - extra, 4 * PART_SIZE + extra)?;
        let part = |index| start + extra + index * PART_SIZE;
        let frame_size = match &program.runtime {
            Some(runtime) if runtime.is_whole => COMMAND_LINE_SIZE,
            _ => signature.map_or(0, |signature| signature.frame_size),
        };
        if frame_size > PART_SIZE / 2 {
            return Err(program.error("the function takes too many arguments"));
        }
        let (wish, size) =
            if program.image.xlen == 64 { (1 << 48, 1 << 43) } else { (0x7800_0000, 1 << 26) };
        let own_stack = program.runtime.as_ref().and_then(|it| it.board.as_ref()?.stack.clone());
        Ok(Self {
            choices: extent(reserve(taken, program, wish, size)?, size),
            block: start..part(4),
            stack_pointer: own_stack.as_ref().map_or(part(1), |it| it.end),
            stack: own_stack.unwrap_or(part(1) - stack_size..part(1) + frame_size),
            thread_pointer: part(2),
            exit: part(2) - 4,
            heap: part(3)..part(4),
            cleared: 0..0,
        })
    }
}

/// Takes `size` free addresses, at `wish` if it can.
pub fn reserve(
    taken: &mut RangeSet,
    program: &Program,
    wish: u64,
    size: u64,
) -> Result<u64, Error> {
    let after = taken.ranges().filter_map(|range| range.end.checked_next_multiple_of(PART_SIZE));
    let is_free = |&start: &u64| {
        start
            .checked_add(size)
            .is_some_and(|end| end < mask(program.image.xlen) && !taken.meets(start, end))
    };
    let start = std::iter::once(wish).chain(after).find(is_free);
    let start =
        start.ok_or_else(|| program.error("the program leaves no room in the address space"))?;
    taken.insert(extent(start, size));
    Ok(start)
}
