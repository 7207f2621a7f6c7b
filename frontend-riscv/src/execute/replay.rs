//! Runs the call of a model's trace on the interpreter. Where the two disagree, the model learns.

use std::collections::BTreeSet;

use binary::elf::SymbolKind;
use binary::ranges::extent;
use btor2::word::{Word, Words};
use runtime::{Budget, Work};

use crate::execute::interpreter::{Interpreter, Witness};
use crate::execute::refinement::{Incompleteness, Refinements, Site};
use crate::machine::{Context, Stop, Unmodelled};
use crate::query::Query;

/// The fewest bytes that are concretised at once. Later refinements take as many as all before them,
/// so that few rounds cover a large table.
const MIN_WINDOW: u64 = 64;
pub const TICKS_PER_STEP: usize = 50;

/// The run of each side on one call.
pub struct Replay<'a> {
    pub runs: Vec<Interpreter<'a>>,
}

impl<'a> Replay<'a> {
    /// Runs steps 0 to `last`.
    pub fn new(words: &'a Words, query: &'a Query, witness: &'a Witness, last: usize) -> Self {
        let run = |side| {
            let mut interpreter = Interpreter::new(Context { words, query, side }, witness);
            interpreter.run(last);
            interpreter
        };
        Self { runs: query.sides.iter().map(run).collect() }
    }

    /// The same for a run that may be long, and so has to be charged to a task.
    pub fn metered(
        words: &'a Words,
        query: &'a Query,
        witness: &'a Witness,
        last: usize,
        budget: &Budget,
    ) -> Work<Self> {
        let mut replay = Self::new(words, query, witness, 0);
        for run in &mut replay.runs {
            while run.stop.is_none() && run.steps <= last {
                run.step();
                budget.spend(TICKS_PER_STEP)?;
            }
        }
        Ok(replay)
    }

    /// The step at which the goal is reached, if it is.
    pub fn goal(&self) -> Option<usize> {
        let stops: Vec<_> = self.runs.iter().map(|run| run.stop.as_ref()).collect();
        let is_goal = match stops[..] {
            [Some(Stop::Goal | Stop::Failed(_) | Stop::Needs(_))] => true,
            [Some(Stop::Ended(first)), Some(Stop::Ended(second))] => first != second,
            _ => false,
        };
        self.runs.iter().map(|run| run.steps).max().filter(|_| is_goal)
    }

    /// What a run has come to that is not modelled, and where.
    pub fn unmodelled(&self) -> Option<String> {
        self.runs.iter().find_map(|run| {
            let Some(Stop::Unmodelled(cause)) = run.stop else { return None };
            let (program, pc) = (&run.context.side.program, run.pc);
            let call_site = run.frames.last().map_or(pc, |frame| frame.call_site);
            let is_missing =
                program.runtime.as_ref().is_some_and(|runtime| runtime.elsewhere.contains(pc));
            let missing = program
                .image
                .symbols
                .at(pc)
                .filter(|symbol| is_missing || symbol.kind == SymbolKind::Import);
            // In an entry of the PLT, the load of the address comes just before the jump.
            let jump = if cause == Unmodelled::Elsewhere { pc + 4 } else { pc };
            let import = |name| {
                format!(
                    "a call of `{}`, which another file defines,",
                    binary::elf::demangle(name, false)
                )
            };
            let (what, address) = match (cause, missing, program.image.import_called_at(jump)) {
                (Unmodelled::NoCode, Some(symbol), _) => (import(&symbol.name), run.previous_pc),
                (Unmodelled::NoCode, ..) => (format!("{cause}, to {pc:#x},"), run.previous_pc),
                (Unmodelled::IndirectJump | Unmodelled::Elsewhere, _, Some(name)) => {
                    (import(name), call_site)
                }
                (Unmodelled::Instruction, ..) => {
                    (format!("{cause}, `{}`,", program.instruction_text(pc)), pc)
                }
                _ if program.image.patches.contains_key(&pc) => (cause.to_string(), call_site),
                _ => (cause.to_string(), pc),
            };
            Some(format!("a run comes to {what} at {}", program.place(address)))
        })
    }

    /// Concretises those bytes of the file among its `reads` that the model has wrong. Says whether there are any.
    pub fn learn_constants(
        &self,
        reads: BTreeSet<u64>,
        witness: &Witness,
        refinements: &mut Refinements,
    ) -> bool {
        let query = self.runs[0].context.query;
        let is_wrong = |&address: &u64| {
            query.fixed.contains(address)
                && !refinements.concretised.contains(address)
                && self.runs.iter().any(|run| run.first_reads.contains_key(&address))
                && witness.byte(Word::new(query.xlen, address)) != query.fixed_byte(address)
        };
        let wrong: Vec<u64> = reads.into_iter().filter(is_wrong).collect();
        let known: u64 =
            refinements.concretised.ranges().map(|range| range.end - range.start).sum();
        let window = known.max(MIN_WINDOW).next_power_of_two();
        for address in &wrong {
            refinements
                .concretised
                .extend(query.fixed.within(extent(address - address % window, window)));
        }
        !wrong.is_empty()
    }

    /// Learns how to follow a run through `cause`. Says whether there was anything to learn.
    pub fn learn_way(&self, cause: Incompleteness, refinements: &mut Refinements) -> bool {
        if let Incompleteness::Escape(site) = cause {
            return refinements.escaping.insert(site);
        }
        let mut has_learnt = false;
        for (side, run) in self.runs.iter().enumerate() {
            for &(address, target) in &run.jumps {
                let site = Site { side, address };
                if (cause == Incompleteness::Stray || cause == Incompleteness::Jump(site))
                    && (run.context.side.program.image.code.contains(target)
                        || run.context.side.outside.contains_key(&target))
                {
                    has_learnt |= refinements.jumps.entry(site).or_default().insert(target);
                }
            }
        }
        has_learnt
    }
}
