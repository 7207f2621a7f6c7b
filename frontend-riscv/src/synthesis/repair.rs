//! Finds the constants nearest to those of a program with which a question is proved.
//!
//! Nearest, because most checks also hold of a program that refuses all input.

use std::collections::BTreeSet;
use std::time::Duration;

use btor2::word::{Word, Words};
use engine::Verdict;
use engine::{Monitor, Options};

use super::guess::{Halt, Synthesiser};
use super::holes::Hole;
use super::{Synthesis, SynthesisVerdict};
use crate::execute::interpreter::Interpreter;
use crate::execute::refinement::{Incompleteness, Refinements};
use crate::execute::symbolic::{Explorer, Limits, Merging};
use crate::machine::Context;
use crate::query::Query;
use crate::solver;
use crate::verify::Counterexample;
use crate::{Error, Goal, Inspection, LiftedTrace, Program, Question};

/// How long a proof may take that could only bring the answer nearer.
const IMPROVING_TIME: Duration = Duration::from_secs(10);
/// Constants with which no run counts are ruled out only one by one.
const MAX_VACUOUS: usize = 64;
/// With other constants an example is followed for twice its steps and so many more.
const DETOUR: usize = 200;
/// About a second.
const EXAMPLE_WORK: usize = 4_000_000;
/// The bytes that an example fixes. To leave others to the solver only rules out less.
const MAX_EXAMPLE_BYTES: usize = 2048;
const UNREAD_INPUT_BYTES: usize = 256;

struct Repair<'a> {
    question: &'a Question<'a>,
    task: &'a engine::Context,
    monitor: &'a Monitor,
    holes: &'a [Hole],
    /// The question, with the holes as variables in memory.
    query: &'a Query,
    synthesiser: Synthesiser<'a>,
    /// The value of each hole.
    unknowns: Vec<Word>,
    /// The sum of their distances from the old values.
    distance: Word,
    /// The nearest solution so far, with its distance.
    best: Option<(Vec<Word>, u64)>,
    vacuous: usize,
}

impl Question<'_> {
    /// Finds values for the holes with these `names`, or for all in the file of the function, with
    /// which the question is proved. `event` says what it looks for, such as "call of f fails".
    pub fn fill_holes(
        &self,
        names: &[String],
        event: &str,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Synthesis, Error> {
        let program = self.program;
        if matches!(self.goal, Goal::Differ { .. }) {
            return Err(program.error("holes cannot be filled for a comparison of two functions"));
        }
        let function = match &program.runtime {
            Some(runtime) => runtime.function.unwrap_or(runtime.start),
            None => program.function_address(self.function)?,
        };
        let (holes, words) = (program.holes(names, function)?, Words::rewriting());
        let old: Vec<_> = holes.iter().map(|hole| hole.old_value(program)).collect();
        let marked = program.filled(&holes, &old);
        let mut query = Query::new(&Question { program: &marked, ..self.clone() })?;
        for hole in &holes {
            query.constant.remove(hole.range());
            query.fixed.remove(hole.range());
        }
        let task = &engine::Context::new(options, monitor);
        let mut synthesiser = Synthesiser::new(&words, task);
        let (unknowns, proper): (Vec<_>, Vec<_>) =
            holes.iter().zip(&old).map(|(hole, &old)| hole.any_value(&words, old)).unzip();
        proper.into_iter().for_each(|condition| synthesiser.require(condition));
        let distances = holes
            .iter()
            .zip(&unknowns)
            .zip(old)
            .map(|((hole, &new), old)| hole.distance(&words, new, old));
        let distance = distances.fold(Word::new(64, 0), |sum, more| {
            let total = words.add(sum, more);
            words.ite(words.less(total, sum), total.like(u64::MAX), total)
        });
        let mut repair = Repair {
            question: self,
            task,
            monitor,
            holes: &holes,
            query: &query,
            synthesiser,
            unknowns,
            distance,
            best: None,
            vacuous: 0,
        };
        let obstacle = repair.search().err().map(Halt::reason).transpose()?;
        Ok(repair.conclude(event, obstacle))
    }
}

impl Inspection<'_> {
    /// Finds values for the holes with these `names`, as [`Question::fill_holes`] does, with
    /// which no check fails.
    pub fn fill_holes(self, names: &[String]) -> Result<Synthesis, Error> {
        let (goal, event) = (
            Goal::Fail(self.scenario.clone()),
            format!("run of {} fails a check", self.program.file()),
        );
        self.question(&goal).fill_holes(names, &event, self.options, self.monitor)
    }
}

impl Repair<'_> {
    /// Doubles the distance until there is a solution, and then halves what is left in doubt.
    fn search(&mut self) -> Result<(), Halt> {
        let (words, distance) = (self.synthesiser.words, self.distance);
        let (wanted, mut least) = ([&self.unknowns[..], &[distance]].concat(), 0_u64);
        loop {
            let most = match self.best {
                Some((_, best)) if best <= least => return Ok(()),
                Some((_, best)) => least.midpoint(best - 1),
                None if self.synthesiser.guess(Word::TRUE, &[])?.is_none() => return Ok(()),
                None => least.saturating_mul(2),
            };
            // If the farthest bound fails, its counterexample most often refutes all nearer ones.
            let mut guess = self.synthesiser.guess(words.is(distance, most), &wanted)?;
            if guess.is_none() && least < most {
                guess =
                    self.synthesiser.guess(words.less(distance, distance.like(most)), &wanted)?;
            }
            match guess.as_deref().and_then(<[_]>::split_last) {
                Some((distance, values)) => self.check_candidate(values, distance.number())?,
                None => least = most.saturating_add(1),
            }
        }
    }

    fn check_candidate(&mut self, values: &[Word], distance: u64) -> Result<(), Halt> {
        let words = self.synthesiser.words;
        let program = self.question.program.filled(self.holes, values);
        tracing::debug!(distance, "verifying a guess for the holes");
        match self.verify(&program)? {
            Verdict::Proved { vacuous: false, .. } | Verdict::Unreachable { vacuous: false } => {
                self.best = Some((values.into(), distance))
            }
            Verdict::Proved { .. } | Verdict::Unreachable { .. } if self.vacuous < MAX_VACUOUS => {
                self.vacuous += 1
            }
            Verdict::Proved { .. } | Verdict::Unreachable { .. } => {
                let reason = "the constants that were tried leave no run that counts";
                return Err(Halt::Unknown(reason.into()));
            }
            Verdict::Reachable { trace, .. } => {
                let fails = self.fails_again(&program, &trace.lifted)?;
                self.synthesiser.require(words.not(fails));
            }
            Verdict::Unknown { reason, .. } => {
                let filled = self
                    .holes
                    .iter()
                    .zip(values)
                    .map(|(hole, &value)| hole.filled(&program, value));
                let tried: Vec<_> =
                    filled.map(|hole| format!("{} = {}", hole.name, hole.value)).collect();
                return Err(Halt::Unknown(format!("with {}: {reason}", tried.join(", "))));
            }
        }
        let changes =
            self.unknowns.iter().zip(values).map(|(&unknown, &value)| words.differ(unknown, value));
        self.synthesiser.require(words.any(changes));
        Ok(())
    }

    /// The verdict on `program`, which counts as vacuous too if it keeps a contract by not returning.
    fn verify(&self, program: &Program) -> Result<Verdict<Box<Counterexample>>, Error> {
        let (question, monitor) = (Question { program, ..self.question.clone() }, self.monitor);
        let within = |time| solver::within(self.task.options(), time);
        let options = &within(if self.best.is_some() { IMPROVING_TIME } else { Duration::MAX });
        if let Question { goal: Goal::Fail(scenario), assumptions, layer, .. } = question {
            let inspection = Inspection { program, scenario, assumptions, layer, options, monitor };
            return Ok(inspection.check()?.verdict);
        }
        Ok(question.ask(options, monitor)?.verdict)
    }

    /// For which values of the holes the call in `lifted` comes to the goal. A run that is not
    /// followed to its end does not.
    fn fails_again(&self, program: &Program, lifted: &LiftedTrace) -> Result<Word, Error> {
        let (words, query) = (self.synthesiser.words, self.query);
        let limits = Limits {
            rounds: u64::MAX,
            work: EXAMPLE_WORK,

            bound: Some(2 * lifted.step + DETOUR),
            merging: Merging::Always,
            value_set_work: None,
        };
        let (context, memory) =
            (Context { words, query, side: &query.sides[0] }, self.memory(program, lifted)?);
        let mut refinements = Refinements::default();
        loop {
            let mut explorer = Explorer::new(context, 0, &refinements, limits, &self.task.budget);
            let (state, assumed) = explorer.enter(&lifted.witness.call, memory);
            let stops = explorer.explore_from_entry(&state).stops;
            let escapes = stops.incomplete.into_iter().filter_map(|cause| match cause {
                (Incompleteness::Escape(site), happens) if happens != Word::FALSE => Some(site),
                _ => None,
            });
            let escapes: BTreeSet<_> = escapes.collect();
            if escapes.is_subset(&refinements.escaping) {
                return Ok(words.and(assumed, words.any(stops.goals)));
            }
            refinements.escaping.extend(escapes);
        }
    }

    /// Free memory with the holes, and with the bytes that the run in `lifted` has read.
    fn memory(&self, program: &Program, lifted: &LiftedTrace) -> Result<Word, Error> {
        let (words, plain) = (self.synthesiser.words, Words::default());
        let query = &Query::new(&Question { program, ..self.question.clone() })?;
        let mut run = Interpreter::new(
            Context { words: &plain, query, side: &query.sides[0] },
            &lifted.witness,
        );
        run.run(lifted.step);
        let input =
            query.process().map(|process| process.map.input.clone().take(UNREAD_INPUT_BYTES));
        let known = run.first_reads.keys().copied().chain(input.into_iter().flatten());
        let known = known.filter(|&address| !query.fixed.contains(address)).take(MAX_EXAMPLE_BYTES);
        let known = known.map(|address| (address, Word::new(8, run.first_byte(address).into())));
        let holes = self.holes.iter().zip(&self.unknowns);
        let holes = holes.flat_map(|(hole, &value)| hole.range().zip(words.split_bytes(value)));
        Ok(known
            .chain(holes)
            .fold(words.byte_array("memory".into(), query.xlen), |array, (at, byte)| {
                words.write(array, Word::new(query.xlen, at), byte)
            }))
    }

    fn conclude(self, event: &str, obstacle: Option<String>) -> Synthesis {
        let mut synthesis = match (self.best, obstacle) {
            (Some((values, _)), obstacle) => {
                let filled = self
                    .holes
                    .iter()
                    .zip(values)
                    .map(|(hole, value)| hole.filled(self.question.program, value));
                let warning =
                    obstacle.map(|reason| format!("nearer constants may do too: {reason}"));
                Synthesis {
                    holes: filled.collect(),
                    is_minimal: warning.is_none(),
                    warnings: warning.into_iter().collect(),
                    ..Synthesis::new(
                        SynthesisVerdict::Found,
                        format!("with these constants, no {event}"),
                    )
                }
            }
            (None, Some(reason)) => Synthesis::unknown(reason),
            (None, None) => {
                let caveat = if self.vacuous > 0 { ", or no run counts" } else { "" };
                Synthesis::new(
                    SynthesisVerdict::Impossible,
                    format!("whatever the holes are, a {event}{caveat}"),
                )
            }
        };
        let names: Vec<_> = self.holes.iter().map(|hole| &hole.name[..]).collect();
        synthesis.assumptions = self.query.stated_assumptions(self.question);
        synthesis.assumptions.push(format!(
            "`const volatile` variables are constants, and the holes are {}",
            names.join(", ")
        ));
        let has_floats = self.holes.iter().any(Hole::is_float);
        synthesis.assumptions.extend(has_floats.then(|| "no hole is changed to a NaN".into()));
        synthesis.warnings.extend_from_slice(&self.query.warnings);
        synthesis
    }
}
