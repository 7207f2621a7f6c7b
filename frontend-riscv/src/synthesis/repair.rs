//! Finds the constants nearest to those of a program with which a question is proved.
//!
//! Nearest, because most checks also hold of a program that refuses all input.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use engine::{Monitor, Options};

use super::guess::{Guesser, reason};
use super::holes::Hole;
use super::{Synthesis, SynthesisVerdict};
use crate::interpreter::Interpreter;
use crate::lessons::{Gap, Lessons};
use crate::machine::Context;
use crate::setting::Setting;
use crate::solver::{Halt, Solver};
use crate::symbolic::{Explorer, Limits};
use crate::words::{Word, Words};
use crate::{Aim, Condition, Error, Inspection, Program, Question, Story, Verdict};

/// How long a proof may take that could only bring the answer nearer.
const IMPROVING_TIME: Duration = Duration::from_secs(10);
/// How long it may take to see that no call returns.
const VACUITY_TIME: Duration = Duration::from_secs(2);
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
    options: &'a Options,
    monitor: &'a Monitor,
    holes: &'a [Hole],
    /// The question, with the holes as variables in memory.
    setting: &'a Setting<'a>,
    guesser: Guesser<'a>,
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
        if matches!(self.aim, Aim::Differ { .. }) {
            return Err(program.error("holes cannot be filled for a comparison of two functions"));
        }
        let function = match &program.runtime {
            Some(runtime) => runtime.function.unwrap_or(runtime.start),
            None => program.function_address(self.function)?,
        };
        let (holes, words) = (program.holes(names, function)?, Words::rewriting());
        let old: Vec<_> = holes.iter().map(|hole| hole.old_value(program)).collect();
        let marked = program.filled(&holes, &old);
        let mut setting = Setting::new(&Question { program: &marked, ..self.clone() })?;
        for hole in &holes {
            setting.constant.remove(hole.range());
            setting.fixed.remove(hole.range());
        }
        let mut guesser = Guesser::new(&words, Solver::new(options, monitor));
        let (unknowns, proper): (Vec<_>, Vec<_>) =
            holes.iter().zip(&old).map(|(hole, &old)| hole.any_value(&words, old)).unzip();
        proper.into_iter().for_each(|condition| guesser.require(condition));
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
            options,
            monitor,
            holes: &holes,
            setting: &setting,
            guesser,
            unknowns,
            distance,
            best: None,
            vacuous: 0,
        };
        let obstacle = repair.search().err().map(reason).transpose()?;
        Ok(repair.conclude(event, obstacle))
    }
}

impl Inspection<'_> {
    /// Finds values for the holes with these `names`, as [`Question::fill_holes`] does, with
    /// which no check fails.
    pub fn fill_holes(self, names: &[String]) -> Result<Synthesis, Error> {
        let (aim, event) = (
            Aim::Fail(self.scenario.clone()),
            format!("run of {} fails a check", self.program.file()),
        );
        self.question(&aim).fill_holes(names, &event, self.options, self.monitor)
    }
}

impl Repair<'_> {
    /// Doubles the distance until there is a solution, and then halves what is left in doubt.
    fn search(&mut self) -> Result<(), Halt> {
        let (words, distance) = (self.guesser.words, self.distance);
        let (wanted, mut least) = ([&self.unknowns[..], &[distance]].concat(), 0_u64);
        loop {
            let most = match self.best {
                Some((_, best)) if best <= least => return Ok(()),
                Some((_, best)) => least.midpoint(best - 1),
                None if self.guesser.guess(Word::TRUE, &[])?.is_none() => return Ok(()),
                None => least.saturating_mul(2),
            };
            // If the farthest bound fails, its counterexample most often refutes all nearer ones.
            let mut guess = self.guesser.guess(words.is(distance, most), &wanted)?;
            if guess.is_none() && least < most {
                guess = self.guesser.guess(words.less(distance, distance.like(most)), &wanted)?;
            }
            match guess.as_deref().and_then(<[_]>::split_last) {
                Some((distance, values)) => self.judge(values, distance.number())?,
                None => least = most.saturating_add(1),
            }
        }
    }

    fn judge(&mut self, values: &[Word], distance: u64) -> Result<(), Halt> {
        let words = self.guesser.words;
        let program = self.question.program.filled(self.holes, values);
        match self.verify(&program)? {
            Verdict::Safe { vacuous: false, .. } => self.best = Some((values.into(), distance)),
            Verdict::Safe { .. } if self.vacuous < MAX_VACUOUS => self.vacuous += 1,
            Verdict::Safe { .. } => {
                let reason = "the constants that were tried leave no run that counts";
                return Err(Halt::Unknown(reason.into(), None));
            }
            Verdict::Reachable { story, .. } => {
                let fails = self.fails_again(&program, &story)?;
                self.guesser.require(words.not(fails));
            }
            Verdict::Unknown { reason, .. } => {
                let filled = self
                    .holes
                    .iter()
                    .zip(values)
                    .map(|(hole, &value)| hole.filled(&program, value));
                let tried: Vec<_> =
                    filled.map(|hole| format!("{} = {}", hole.name, hole.value)).collect();
                return Err(Halt::Unknown(format!("with {}: {reason}", tried.join(", ")), None));
            }
        }
        let changes =
            self.unknowns.iter().zip(values).map(|(&unknown, &value)| words.differ(unknown, value));
        self.guesser.require(words.any(changes));
        Ok(())
    }

    /// The verdict on `program`, which counts as vacuous too if it keeps a contract by not returning.
    fn verify(&self, program: &Program) -> Result<Verdict, Error> {
        let (question, monitor) = (Question { program, ..self.question.clone() }, self.monitor);
        let within = |time: Option<Duration>| {
            let ends =
                time.map(|time| Instant::now() + time).into_iter().chain(self.options.deadline);
            Options { deadline: ends.min(), ..self.options.clone() }
        };
        let options = &within(self.best.as_ref().map(|_| IMPROVING_TIME));
        if let Question { aim: Aim::Fail(scenario), assumptions, layer, .. } = question {
            let inspection = Inspection { program, scenario, assumptions, layer, options, monitor };
            return Ok(inspection.check()?.verdict);
        }
        let mut verdict = question.ask(options, monitor)?.verdict;
        if let (Verdict::Safe { vacuous, .. }, Aim::Violate(_)) = (&mut verdict, question.aim) {
            let aim = &Aim::Satisfy(Condition::Expression("1".into()));
            let returning =
                Question { aim, ..question }.ask(&within(Some(VACUITY_TIME)), monitor)?;
            *vacuous |= matches!(returning.verdict, Verdict::Safe { .. });
        }
        Ok(verdict)
    }

    /// For which values of the holes the call in `story` comes to the goal. A run that is not
    /// followed to its end does not.
    fn fails_again(&self, program: &Program, story: &Story) -> Result<Word, Error> {
        let (words, setting) = (self.guesser.words, self.setting);
        let limits = Limits {
            rounds: u64::MAX,
            work: EXAMPLE_WORK,
            deadline: self.options.deadline,
            bound: Some(2 * story.step + DETOUR),
            has_value_sets: false,
        };
        let (context, memory) =
            (Context { words, setting, side: &setting.sides[0] }, self.memory(program, story)?);
        let mut lessons = Lessons::default();
        loop {
            let mut explorer = Explorer::new(context, 0, &lessons, limits);
            let (state, assumed) = explorer.enter(&story.witness.call, memory);
            let findings = explorer.explore_from_entry(&state).findings;
            let escapes = findings.gaps.into_iter().filter_map(|gap| match gap {
                (Gap::Escape(site), happens) if happens != Word::FALSE => Some(site),
                _ => None,
            });
            let escapes: BTreeSet<_> = escapes.collect();
            if escapes.is_subset(&lessons.escaping) {
                return Ok(words.and(assumed, words.any(findings.goals)));
            }
            lessons.escaping.extend(escapes);
        }
    }

    /// Free memory with the holes, and with the bytes that the run in `story` has read.
    fn memory(&self, program: &Program, story: &Story) -> Result<Word, Error> {
        let (words, plain) = (self.guesser.words, Words::default());
        let setting = &Setting::new(&Question { program, ..self.question.clone() })?;
        let mut run = Interpreter::new(
            Context { words: &plain, setting, side: &setting.sides[0] },
            &story.witness,
        );
        run.run(story.step);
        let input =
            setting.process().map(|process| process.map.input.clone().take(UNREAD_INPUT_BYTES));
        let known = run.first_reads.keys().copied().chain(input.into_iter().flatten());
        let known =
            known.filter(|&address| !setting.fixed.contains(address)).take(MAX_EXAMPLE_BYTES);
        let known = known.map(|address| (address, Word::new(8, run.first_byte(address).into())));
        let holes = self.holes.iter().zip(&self.unknowns);
        let holes = holes.flat_map(|(hole, &value)| hole.range().zip(words.split_bytes(value)));
        Ok(known
            .chain(holes)
            .fold(words.byte_array("memory".into(), setting.xlen), |array, (at, byte)| {
                words.write(array, Word::new(setting.xlen, at), byte)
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
        synthesis.assumptions = self.setting.stated_assumptions(self.question);
        synthesis.assumptions.push(format!(
            "`const volatile` variables are constants, and the holes are {}",
            names.join(", ")
        ));
        let has_floats = self.holes.iter().any(Hole::is_float);
        synthesis.assumptions.extend(has_floats.then(|| "no hole is changed to a NaN".into()));
        synthesis.warnings.extend_from_slice(&self.setting.warnings);
        synthesis
    }
}
