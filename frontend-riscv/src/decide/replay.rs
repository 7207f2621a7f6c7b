//! Runs the call of a model's trace on the interpreter. Where the two disagree, the model learns.

use btor2::Trace;

use crate::elf::SymbolKind;
use crate::interpreter::{Interpreter, Witness};
use crate::layers::Obligation;
use crate::lessons::{Gap, Lessons, Site};
use crate::machine::{Context, Stop, Unmodelled};
use crate::ranges::extent;
use crate::setting::Setting;
use crate::words::{Word, Words};

/// The fewest bytes that are spelt out at once. Later lessons take as many as all before them,
/// so that few rounds cover a large table.
const MIN_WINDOW: u64 = 64;

/// The run of each side on one call.
pub struct Replay<'a> {
    pub runs: Vec<Interpreter<'a>>,
}

impl<'a> Replay<'a> {
    /// Runs steps 0 to `last`.
    pub fn new(words: &'a Words, setting: &'a Setting, witness: &'a Witness, last: usize) -> Self {
        let run = |side| {
            let mut interpreter = Interpreter::new(Context { words, setting, side }, witness);
            interpreter.run(last);
            interpreter
        };
        Self { runs: setting.sides.iter().map(run).collect() }
    }

    /// The step at which the goal is reached, if it is.
    pub fn goal(&self) -> Option<usize> {
        let stops: Vec<_> = self.runs.iter().map(|run| run.stop.as_ref()).collect();
        let is_goal = match stops[..] {
            [Some(Stop::Goal | Stop::Failed(_))] => true,
            [Some(Stop::Ended(first)), Some(Stop::Ended(second))] => first != second,
            _ => false,
        };
        self.runs.iter().map(|run| run.steps).max().filter(|_| is_goal)
    }

    /// What a run has come to that is not modelled, and where.
    pub fn unmodelled(&self) -> Option<String> {
        self.runs.iter().find_map(|run| {
            let Some(Stop::Unmodelled(cause)) = run.stop else { return None };
            let (program, pc) = (run.context.side.program, run.pc);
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
                    crate::elf::demangle(name, false)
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

    /// Spells out the bytes of the file that the trace has wrong. Says whether there are any.
    pub fn learn_constants(
        &self,
        obligation: &Obligation,
        trace: &Trace,
        witness: &Witness,
        lessons: &mut Lessons,
    ) -> bool {
        let setting = self.runs[0].context.setting;
        let is_wrong = |&address: &u64| {
            setting.fixed.contains(address)
                && !lessons.spelt_out.contains(address)
                && self.runs.iter().any(|run| run.first_reads.contains_key(&address))
                && witness.byte(Word::new(setting.xlen, address)) != setting.fixed_byte(address)
        };
        let wrong: Vec<u64> = obligation.array_reads(trace).into_iter().filter(is_wrong).collect();
        let known: u64 =
            lessons.spelt_out.ranges().iter().map(|range| range.end - range.start).sum();
        let window = known.max(MIN_WINDOW).next_power_of_two();
        for address in &wrong {
            lessons
                .spelt_out
                .extend(setting.fixed.within(extent(address - address % window, window)));
        }
        !wrong.is_empty()
    }

    /// Learns how to follow a run through `gap`. Says whether there was anything to learn.
    pub fn learn_way(&self, gap: Gap, lessons: &mut Lessons) -> bool {
        if let Gap::Escape(site) = gap {
            return lessons.escaping.insert(site);
        }
        let mut has_learnt = false;
        for (side, run) in self.runs.iter().enumerate() {
            for &(address, target) in &run.jumps {
                let site = Site { side, address };
                if (gap == Gap::Stray || gap == Gap::Jump(site))
                    && run.context.side.program.image.code.contains(target)
                {
                    has_learnt |= lessons.jumps.entry(site).or_default().insert(target);
                }
            }
        }
        has_learnt
    }
}
