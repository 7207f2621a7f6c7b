//! The questions: does any property fail, and which of them do?

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use btor2::Property;

use super::part::Part;
use super::{Design, Entry};
use crate::{Answer, Error, Monitor, Options, Verdict, property};

/// The time for each part at first, where there are several. It triples from round to round.
const FIRST_SLICE: Duration = Duration::from_millis(500);

impl Design {
    /// Decides whether any property fails. Evidence is checked before it is returned.
    pub fn solve(&self, options: &Options, monitor: &Monitor) -> Result<Answer, Error> {
        let asked = self.asked(options, false)?;
        let is_plain = |entry: &&Entry| matches!(entry.property, Property::Bad(_));
        let mut answer = match self.parts.get(usize::from(self.is_about_covers)) {
            Some(Part::Model(model, notation))
                if options.property.is_none() && asked.iter().all(is_plain) =>
            {
                let (failed, answer) = notation.solve_any(model, options, monitor)?;
                match asked.iter().find(|entry| Some(entry.property) == failed) {
                    Some(entry) => entry.name(answer),
                    None => answer,
                }
            }
            _ => self.solve_apart(&asked, options, monitor)?,
        };
        answer.warnings.splice(0..0, self.warnings_for(&asked));
        let has_covers = self.entries.iter().any(|entry| entry.is_cover);
        if has_covers && !self.is_about_covers && options.property.is_none() {
            answer
                .warnings
                .push("only the assertions are checked; `--cover` asks about the covers".into());
        }
        Ok(answer)
    }

    /// Gives `report` an answer for each property, covers too, as soon as it has one. That takes
    /// far less time than a question for each. It returns what [`Design::solve`] would, but for the
    /// certificate and the invariant.
    pub fn solve_each(
        &self,
        options: &Options,
        monitor: &Monitor,
        mut report: impl FnMut(&Answer),
    ) -> Result<Answer, Error> {
        let asked = self.asked(options, true)?;
        let mut summary = None;
        self.each(asked.clone(), options, monitor, |entry, answer| {
            report(&answer);
            if entry.listed.decides_verdict || options.property.is_some() {
                summary = Some(worse(summary.take(), answer));
            }
            ControlFlow::Continue(())
        })?;
        Ok(Answer { warnings: self.warnings_for(&asked), ..in_general(summary, options) })
    }

    fn solve_apart(
        &self,
        asked: &[&Entry],
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Answer, Error> {
        let mut summary = None;
        self.each(asked.to_vec(), options, monitor, |_, answer| {
            // Under a bound, another property may have a shorter counterexample.
            let is_final = answer.verdict == Verdict::Reachable && options.bound.is_none();
            summary = Some(worse(summary.take(), answer));
            if is_final { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let mut answer = match summary {
            Some(only) if options.property.is_some() || asked.len() == 1 => return Ok(only),
            summary => in_general(summary, options),
        };
        if answer.verdict == Verdict::Proved && options.certificate {
            answer.warnings.push("these properties have no one certificate; ask about each".into());
        }
        Ok(answer)
    }

    fn asked(&self, options: &Options, with_covers: bool) -> Result<Vec<&Entry>, Error> {
        if let Some(wanted) = &options.property {
            let all: Vec<_> = self.entries.iter().map(|entry| &entry.listed).collect();
            return Ok(vec![&self.entries[property::find(&self.file, &all, wanted)?]]);
        }
        let is_asked =
            |entry: &&Entry| entry.listed.decides_verdict || entry.is_cover && with_covers;
        Ok(self.entries.iter().filter(is_asked).collect())
    }

    fn warnings_for(&self, asked: &[&Entry]) -> Vec<String> {
        let aimless = "the model has no property, so nothing can fail";
        self.warnings.iter().cloned().chain(asked.is_empty().then(|| aimless.into())).collect()
    }

    /// The parts take turns, so that a hard one holds up no other.
    fn each(
        &self,
        mut open: Vec<&Entry>,
        options: &Options,
        monitor: &Monitor,
        mut report: impl FnMut(&Entry, Answer) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let (mut slice, mut flow) = (FIRST_SLICE, ControlFlow::Continue(()));
        while !open.is_empty() {
            let round = std::mem::take(&mut open);
            for group in round.chunk_by(|a, b| a.part == b.part) {
                let turn_end = Instant::now().checked_add(slice).filter(|&end| {
                    group.len() < round.len() && options.deadline.is_none_or(|last| end < last)
                });
                let options =
                    Options { deadline: turn_end.or(options.deadline), ..options.clone() };
                let properties: Vec<Property> = group.iter().map(|entry| entry.property).collect();
                self.parts[group[0].part].solve_each(
                    &properties,
                    &options,
                    monitor,
                    |it, answer| {
                        let entry = group[properties.partition_point(|&property| property < it)];
                        let is_late = turn_end.is_some_and(|end| Instant::now() >= end);
                        match answer.verdict {
                            Verdict::Unknown if is_late => open.push(entry),
                            _ => flow = report(entry, entry.name(answer)),
                        }
                        flow
                    },
                )?;
                if flow.is_break() {
                    return Ok(());
                }
            }
            open.sort_by_key(|entry| (entry.part, entry.property));
            slice = slice.saturating_mul(3);
        }
        Ok(())
    }
}

impl Entry {
    fn name(&self, answer: Answer) -> Answer {
        let property::PropertyInfo { label, name, place, .. } = self.listed.clone();
        Answer { property: Some(label), property_name: name, place, ..answer }
    }
}

/// The answer that stands for both: the earlier failure, or else the less that is known.
fn worse(earlier: Option<Answer>, later: Answer) -> Answer {
    let Some(earlier) = earlier else { return later };
    let rank = |answer: &Answer| match answer.verdict {
        Verdict::Reachable => (0, answer.step()),
        Verdict::Unknown => (1, answer.bound),
        Verdict::Proved | Verdict::Unreachable => (2, Some(answer.vacuous.into())),
    };
    let (mut kept, mut other) =
        if rank(&later) < rank(&earlier) { (later, earlier) } else { (earlier, later) };
    if kept.verdict != Verdict::Reachable {
        other.warnings.retain(|warning| !kept.warnings.contains(warning));
        kept.warnings.append(&mut other.warnings);
    }
    kept
}

/// What the worst answer says of all the properties.
fn in_general(worst: Option<Answer>, options: &Options) -> Answer {
    match worst {
        Some(failure) if failure.verdict == Verdict::Reachable => failure,
        Some(Answer { verdict, backend, bound, vacuous, reason, warnings, .. }) => {
            Answer { bound, vacuous, reason, warnings, ..Answer::bare(verdict, backend) }
        }
        None => {
            let verdict = options.bound.map_or(Verdict::Proved, |_| Verdict::Unreachable);
            Answer { bound: options.bound, ..Answer::bare(verdict, options.engine.name()) }
        }
    }
}
