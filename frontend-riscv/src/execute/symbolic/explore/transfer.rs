//! Takes a state on from a branch, a jump, a call or a return, to where it waits for others.

use std::collections::BTreeSet;

use binary::isa::{Decoded, Register};
use btor2::Op;
use btor2::word::Word;

use super::{Explorer, Group, Merging};
use crate::execute::refinement::{Incompleteness, Site};
use crate::execute::symbolic::position::Frame;
use crate::execute::symbolic::{Position, State};
use crate::machine::{EntryState, Machine, Stop, Unmodelled};
use crate::query::Property;
use crate::semantics::TrapKind;

/// The most targets that one jump is followed to.
const MAX_TARGETS: usize = 4096;
/// The most values of a cursor that a state is split by.
const MAX_SPLIT: usize = 64;

impl Explorer<'_> {
    pub(super) fn branch(
        &mut self,
        mut position: Position,
        mut state: State,
        is_taken: Word,
        target: u64,
        next: u64,
    ) {
        let context = self.context;
        // A sanitizer's check is no fork, or it would be in every later choice.
        let ways = [(is_taken, target, next), (context.words.not(is_taken), next, target)];
        let check = ways.into_iter().find(|&(_, way, _)| context.side.is_excused_at(way));
        if let Some((fails, _, onward)) = check {
            self.machine(&position, &mut state).stop_if(fails, Stop::Unassumed);
            return self.transfer(position, state, onward);
        }
        if let Some(sets) = state
            .facts
            .sets
            .as_ref()
            .filter(|_| self.cursors.is_some() && is_taken.known().is_none())
            && let Some(progress) =
                sets.last_input(context.words, is_taken).filter(|&it| it > state.progress)
        {
            state.progress = progress;
            position.forget_rounds();
        }
        let [taken, passed] = self.fork(state, is_taken);
        if let Some(state) = taken {
            self.transfer(position.clone(), state, target);
        }
        if let Some(state) = passed {
            self.transfer(position, state, next);
        }
    }

    /// The states in which `condition` holds and fails.
    fn fork(&mut self, state: State, condition: Word) -> [Option<State>; 2] {
        let words = self.context.words;
        match state.facts.decided(words, condition) {
            Word::TRUE => [Some(state), None],
            Word::FALSE => [None, Some(state)],
            _ => {
                self.found.branches.push(condition);
                let [holds, fails] = self.paths.fork(words, state.path, condition);
                [(state.clone(), holds, condition), (state, fails, words.not(condition))].map(
                    |(mut state, path, fact)| {
                        state.facts.assume(words, fact);
                        Some(State { path, ..state })
                    },
                )
            }
        }
    }

    /// Sends the runs that trap here to their handlers, and gives the rest.
    ///
    /// A handler counts as called. That of an interrupt returns to the same place, which makes a loop.
    pub(super) fn take_traps(
        &mut self,
        position: &Position,
        mut state: State,
        entry: &EntryState,
    ) -> Option<State> {
        let context = self.context;
        for kind in TrapKind::ALL {
            let mut machine = self.machine(position, &mut state);
            let Some(trap) =
                context.cpu(&mut machine, entry).pending_trap(kind, position.current.pc)
            else {
                continue;
            };
            let [taken, passed] = self.fork(state, trap.happens);
            if let Some(mut state) = taken {
                let handler =
                    context.cpu(&mut self.machine(position, &mut state), entry).take_trap(trap);
                self.jump(position.clone(), state, handler, Some(trap.resumption));
            }
            state = passed?;
        }
        Some(state)
    }

    /// Follows a jump to each of its targets. That of a trap has a `resumption`.
    pub(super) fn jump(
        &mut self,
        position: Position,
        mut state: State,
        target: Word,
        resumption: Option<u64>,
    ) {
        let go = |this: &mut Self, position, state, address| match resumption {
            Some(resumption) => this.call(position, state, address, resumption),
            None => this.transfer(position, state, address),
        };
        let (words, code) = (self.context.words, &self.context.side.program.image.code);
        let query = self.context.query;
        let is_code = |&address: &u64| code.contains(address) || query.is_unknown_callee(address);
        let targets = match state.facts.values(words, target, MAX_TARGETS) {
            Some(all) if all.len() == 1 || all.iter().all(is_code) => all,
            listed => {
                let site = Site { side: self.side, address: position.current.pc };
                let mut likely = self.likely_targets(&position, site);
                likely.extend(listed.into_iter().flatten().filter(is_code));
                if let Some((Op::Ite, [_, a, b])) = words.view(target) {
                    let cases = [a, b].into_iter().filter_map(Word::known);
                    likely.extend(cases.filter(|&it| query.is_unknown_callee(it)));
                }
                let is_likely = words.any(likely.iter().map(|&address| words.is(target, address)));
                self.machine(&position, &mut state)
                    .mark_incomplete(words.not(is_likely), Incompleteness::Jump(site));
                likely.into_iter().collect()
            }
        };
        for (address, state) in self.split(state, target, &targets) {
            go(self, position.clone(), state, address);
        }
    }

    /// A state for each of the `values` that `word` has. It has no others.
    fn split(&mut self, state: State, word: Word, values: &[u64]) -> Vec<(u64, State)> {
        let Some((&last, others)) = values.split_last() else { return Vec::new() };
        let (mut parts, mut rest) = (Vec::new(), Some(state));
        for &value in others {
            let Some(state) = rest else { break };
            let there;
            [there, rest] = self.fork(state, self.context.words.is(word, value));
            parts.extend(there.map(|it| (value, it)));
        }
        parts.extend(rest.map(|it| (last, it)));
        parts
    }

    /// Where a jump has been seen to go, where it should return to, and where the question asks
    /// whether an overwritten return address can make it go.
    fn likely_targets(&self, position: &Position, site: Site) -> BTreeSet<u64> {
        let mut likely: BTreeSet<u64> = self.refinements.targets(site).collect();
        likely.extend(position.callers.last().map(|_| position.current.return_address));
        if let Property::At(goals) = &self.context.query.property {
            likely.extend(goals.ranges().next().map(|range| range.start));
        }
        likely
    }

    /// Takes a state from its instruction to `target`, by a call, a return or an edge.
    pub(super) fn transfer(&mut self, position: Position, state: State, target: u64) {
        let (side, pc) = (self.context.side, position.current.pc);
        let decoded =
            if self.is_skipped(&position) { Some(Decoded::RETURN) } else { side.instruction(pc) };
        if let Some(decoded) = decoded {
            self.transfer_by(decoded, position, state, target);
        }
    }

    fn transfer_by(
        &mut self,
        decoded: Decoded,
        mut position: Position,
        mut state: State,
        target: u64,
    ) {
        let pc = position.current.pc;
        if state.alive == Word::FALSE {
            return;
        } else if decoded.instruction.is_call() {
            return self.call(position, state, target, pc + decoded.length);
        }
        self.count_step(&mut state);
        if decoded.instruction.is_indirect() {
            let returning =
                position.frames().enumerate().filter(|(_, frame)| frame.return_address == target);
            if let Some((depth @ 1.., _)) = returning.last() {
                position.callers.truncate(depth);
                position.current = position.callers.remove(depth - 1);
            }
        }
        let frame = &mut position.current;
        if !frame.cfg.has_edge(frame.pc, target) {
            self.cfgs.add_edge(frame.pc, target);
            self.is_stale = true;
            return;
        }
        frame.advance(target);
        self.enqueue(position, state, 0);
    }

    fn call(&mut self, mut position: Position, mut state: State, target: u64, return_address: u64) {
        if state.alive == Word::FALSE {
            return;
        }
        self.count_step(&mut state);
        let cfg = self.cfgs.get(&self.context.side.program.image, target);
        let callee =
            Frame::new(cfg, return_address, state.registers[Register::SP.index()].word.known());
        position.callers.push(std::mem::replace(&mut position.current, callee));
        let depth = position.callers.iter().filter(|caller| caller.cfg.entry == target).count();
        self.enqueue(position, state, depth as u64);
    }

    /// `recursion` says how many calls of the function that was just called are open.
    fn enqueue(&mut self, position: Position, mut state: State, recursion: u64) {
        let (frame, intercept) = (&position.current, self.intercept);
        if (self.is_skipped(&position) || self.intercepted.contains(&frame.pc))
            && self.with_cpu(&position, &mut state, intercept)
        {
            let target = frame.return_address;
            self.with_cpu(&position, &mut state, |cpu| {
                let is_lost =
                    cpu.words.differ(cpu.machine.register(Register::RA).word, cpu.word(target));
                cpu.give_up_if(is_lost, Unmodelled::IndirectJump);
                cpu.execute(cpu.pc, Decoded::RETURN)
            });
            return self.transfer_by(Decoded::RETURN, position, state, target);
        }
        let (queue, key) = if recursion > self.limits.rounds {
            return self.exhaust(&position, state);
        } else if frame.node().is_loop_head() && self.cuts.contains(&frame.pc)
            || self.is_skipped(&position)
        {
            (&mut self.at_cuts, (0, position.location(), Group::Heap(0)))
        } else {
            let group = match (self.limits.merging, &self.cursors) {
                (_, Some(_)) => return self.enqueue_by_cursors(position, state),
                (Merging::AfterForks(forks), _) if self.queue.len() < forks => {
                    Group::Path(state.path)
                }
                _ => Group::Heap(state.heap_shape(self.context)),
            };
            (&mut self.queue, (state.progress, position.key(), group))
        };
        queue.entry(key).or_insert((position, Vec::new())).1.push(state);
    }

    fn enqueue_by_cursors(&mut self, position: Position, state: State) {
        let (context, Some(cursors)) = (self.context, &mut self.cursors) else { return };
        let held = cursors.words(context, &position, &state);
        for &word in held.iter().flatten().filter(|it| it.known().is_none()) {
            if cursors.too_wide.contains(&word) {
                continue;
            }
            let Some(values) = state.facts.values(context.words, word, MAX_SPLIT) else {
                cursors.too_wide.insert(word);
                continue;
            };
            for (value, mut part) in self.split(state, word, &values) {
                part.settle(context, word, value);
                self.enqueue_by_cursors(position.clone(), part);
            }
            return;
        }
        let numbers = held.into_iter().map(|it| it?.known()).collect();
        let key =
            (state.progress, position.key(), Group::Cursors(state.heap_shape(context), numbers));
        self.queue.entry(key).or_insert((position, Vec::new())).1.push(state);
    }
}
