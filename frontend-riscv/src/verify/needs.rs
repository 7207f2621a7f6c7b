//! A question on a whole program starts without what few programs need and all would pay for. A run
//! that comes to such a [`Need`] has it asked again.

use binary::elf::Symbol;
use binary::ranges::extent;
use btor2::word::Words;
use engine::{Context, Options, Verdict};

use super::{Inspection, Outcome};
use crate::environment::Scenario;
use crate::execute::random::find_call;
use crate::execute::replay::Replay;
use crate::machine::{Need, Stop};
use crate::query::Query;
use crate::question::{Goal, Question};
use crate::{Error, Program};

/// How many bytes a handler is taken to share at once, where no symbol says.
const SHARED_BLOCK: u64 = 32;
/// The steps of the random runs that look for what handlers need.
const NEED_STEPS: usize = 20_000;
/// What they get besides for each byte that start-up code may clear, in sections of up to this size.
const STEPS_PER_BYTE: usize = 20;
const MAX_START_UP_BYTES: u64 = 1 << 20;

impl Inspection<'_> {
    /// Asks until no run needs more than the question has.
    pub(super) fn search(
        self,
        mut scenario: Scenario,
        options: &Options,
    ) -> Result<Outcome, Error> {
        let (mut program, mut random) =
            (self.program.clone(), fastrand::Rng::with_seed(options.seed));
        loop {
            let (goal, refined) =
                (Goal::Fail(scenario.clone()), Inspection { program: &program, ..self });
            let question = refined.question(&goal);
            let missing =
                match question.first_need(&mut random, &Context::new(options, self.monitor))? {
                    Some(need) => (need, Vec::new()),
                    None => {
                        let outcome = question.ask(options, self.monitor)?;
                        let Verdict::Reachable { trace, .. } = &outcome.verdict else {
                            return Ok(outcome);
                        };
                        let Some(need) = trace.lifted.need else { return Ok(outcome) };
                        (need, trace.lifted.code.clone())
                    }
                };
            refine(&mut program, &mut scenario, missing);
        }
    }
}

impl Question<'_> {
    /// What a handler needs in a few random runs, which takes far less time to find than in a model.
    fn first_need(
        &self,
        random: &mut fastrand::Rng,
        task: &Context,
    ) -> Result<Option<Need>, Error> {
        if !self.program.runtime.as_ref().is_some_and(|it| it.is_firmware) {
            return Ok(None);
        }
        let sections = self.program.image.sections.iter().filter(|it| it.is_writable);
        let start_up = sections
            .map(|it| {
                (it.range.end - it.range.start).min(MAX_START_UP_BYTES) as usize * STEPS_PER_BYTE
            })
            .sum::<usize>();
        let (query, words) = (Query::new(self)?, Words::default());
        let Ok(Some((witness, step))) =
            find_call(&query, random, NEED_STEPS + start_up, &task.budget)
        else {
            return Ok(None);
        };
        Ok(match Replay::new(&words, &query, &witness, step).runs[0].stop {
            Some(Stop::Needs(need)) if need != Need::Code => Some(need),
            _ => None,
        })
    }
}

/// Adds what a run needs, with the `code` that it is about to run, to the question.
fn refine(program: &mut Program, scenario: &mut Scenario, (need, code): (Need, Vec<(u64, u8)>)) {
    tracing::debug!(?need, "a run needs more than the question has");
    let handlers = &mut scenario.handlers;
    match need {
        Need::Placement => scenario.places_freely = true,
        Need::EveryInterrupt => handlers.is_unbounded = true,
        Need::HandlerStack(depth) => handlers.stack = 2 * depth.number(),
        Need::Shared { address, size, is_write } => {
            let (address, set) = (
                address.number(),
                if is_write { &mut handlers.writes } else { &mut handlers.reads },
            );
            let object = program.image.symbols.object_at(address).map(Symbol::range);
            set.extend([
                extent(address, size.into()),
                object.unwrap_or(extent(address - address % SHARED_BLOCK, SHARED_BLOCK)),
            ]);
        }
        Need::Code => {
            scenario.rewrites += 1;
            for (address, byte) in code {
                program.image.code.insert(extent(address, 1));
                program.image.rewritten.entry(address).or_insert(byte);
            }
        }
    }
}
