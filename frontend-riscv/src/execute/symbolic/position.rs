//! Where a state is: its call stack, and in each call its address and its round of each loop.

use std::rc::Rc;

use binary::FrameExtent;
use binary::cfg::{Cfg, Node};

use super::path::Path;

#[derive(Clone)]
pub struct Position {
    /// The outermost first. A caller stands at its call.
    pub callers: Vec<Frame>,
    pub current: Frame,
}

#[derive(Clone)]
pub struct Frame {
    pub cfg: Rc<Cfg>,
    pub pc: u64,
    /// One for each loop around `pc`.
    pub rounds: Vec<Round>,
    pub return_address: u64,
    /// `sp` at the time of the call, if that is known.
    pub top: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Round {
    /// The address of the head, once the loop has gone round.
    pub head: u64,
    pub count: u64,
    /// How many of the rounds so far some runs have not got through.
    pub undecided: u64,
    /// How many came before the last new byte of input, and do not count for the order of states.
    past: u64,
    /// How many of the first have only swept on through the variables, as start-up code does. Those come to an end.
    pub sweeps: u64,
    /// The work that had been done when the last one began, if that was a sweep.
    pub swept_from: Option<usize>,
    last_store: u64,
    work: usize,
    path: Path,
}

impl Round {
    fn first(head: u64) -> Self {
        Self {
            head,
            count: 0,
            undecided: 0,
            past: 0,
            sweeps: 0,
            swept_from: None,
            last_store: 0,
            work: 0,
            path: Path::ROOT,
        }
    }
}

impl Frame {
    pub fn new(cfg: Rc<Cfg>, return_address: u64, top: Option<u64>) -> Self {
        let pc = cfg.entry;
        let rounds = vec![Round::first(pc); cfg.node(pc).loops.len()];
        Self { cfg, pc, rounds, return_address, top }
    }

    pub fn node(&self) -> &Node {
        self.cfg.node(self.pc)
    }

    /// Moves along an edge of the graph.
    pub fn advance(&mut self, pc: u64) {
        let (from, to) = (self.cfg.node(self.pc), self.cfg.node(pc));
        let shared = from.loops.iter().zip(to.loops.iter()).take_while(|(a, b)| a == b).count();
        self.rounds.truncate(shared);
        if let Some(round) =
            self.rounds.last_mut().filter(|_| to.is_loop_head() && shared == to.loops.len())
        {
            *round = Round { head: pc, count: round.count + 1, ..*round };
        }
        self.rounds.resize(to.loops.len(), Round::first(pc));
        self.pc = pc;
    }

    /// At a loop head, notes the `path` of all the runs that start this round, and how far they are.
    pub fn start_round(&mut self, path: Path, last_store: u64, work: usize) -> Option<Round> {
        let is_loop_head = self.node().is_loop_head();
        let round = self.rounds.last_mut().filter(|_| is_loop_head)?;
        round.undecided += u64::from(round.count > 0 && round.path != path);
        let is_sweep = round.count == round.sweeps + 1
            && round.undecided == 0
            && last_store > round.last_store;
        round.sweeps += u64::from(is_sweep);
        round.swept_from = is_sweep.then_some(round.work);
        (round.path, round.last_store, round.work) =
            (path, last_store, round.swept_from.unwrap_or(work));
        Some(*round)
    }
}

impl Position {
    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.callers.iter().chain([&self.current])
    }

    /// The stack frame with `depth` calls inside it, if it is known.
    pub fn stack_frame(&self, sp: Option<u64>, depth: usize) -> Option<FrameExtent> {
        let index = self.callers.len().checked_sub(depth)?;
        let frame = |index| self.callers.get(index).unwrap_or(&self.current);
        let bottom = if depth == 0 { sp } else { frame(index + 1).top };
        Some(FrameExtent { pc: frame(index).pc, sp: bottom?, top: frame(index).top? })
    }

    /// States with one key can merge, and a run only ever comes to greater keys.
    pub fn key(&self) -> Vec<u64> {
        let mut key = Vec::new();
        for frame in self.frames() {
            let node = frame.node();
            key.push(frame.cfg.entry);
            key.extend(
                node.loops
                    .iter()
                    .zip(&frame.rounds)
                    .flat_map(|(&head, round)| [head, round.count - round.past]),
            );
            key.push(node.rank);
        }
        key
    }

    /// The same without the rounds.
    pub fn location(&self) -> Vec<u64> {
        self.frames().flat_map(|frame| [frame.cfg.entry, frame.pc]).collect()
    }

    /// Has the key count only the rounds from now on.
    pub fn forget_rounds(&mut self) {
        let frames = self.callers.iter_mut().chain([&mut self.current]);
        frames.flat_map(|frame| &mut frame.rounds).for_each(|round| round.past = round.count);
    }

    /// Starts counting rounds afresh, on the root path.
    pub fn restart(&mut self) {
        for frame in self.callers.iter_mut().chain([&mut self.current]) {
            for round in &mut frame.rounds {
                *round = Round::first(round.head);
            }
        }
    }
}
