//! One question, from its flags to its evidence and its report.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use rotor::presentation::STILL_OPEN;
use rotor::{Answer, Design, Monitor, Options, Program, Question, Table, TraceFormat, Verdict};

use crate::flags::{Asking, Call, Globals, Reporting, Search};
use crate::output::{
    AnswerReport, Format, Outputs, Rows, Status, console, print_states, promised_format,
};
use crate::watch::{Stopped, Watch};

/// A question whose flags have been checked.
pub struct Session<'a> {
    pub search: &'a Search,
    pub options: Options,
    pub watch: Watch,
    pub outputs: Outputs,
}

/// Checks where `search` and `more` want evidence. It may replace none of the `inputs`.
pub fn outputs(
    search: &Search,
    more: &[(Format, &Option<PathBuf>)],
    inputs: &[PathBuf],
) -> Result<Outputs> {
    let promised = search.certificate.as_deref().and_then(promised_format);
    let usual = [
        (Format::Witness, &search.witness),
        (Format::Vcd, &search.vcd),
        (Format::Junit, &search.junit),
        (Format::Certificate(promised), &search.certificate),
    ];
    let outputs = Outputs::new(&[&usual, more].concat(), inputs, search.is_json())?;
    outputs.reset_reports().map(|()| outputs)
}

impl<'a> Session<'a> {
    pub fn new(
        search: &'a Search,
        more: &[(Format, &Option<PathBuf>)],
        inputs: &[PathBuf],
    ) -> Result<Self> {
        let (outputs, options) = (outputs(search, more, inputs)?, search.options());
        Ok(Self { search, watch: Watch::new(&options)?, options, outputs })
    }

    pub fn about_program(asking: &'a Asking, inputs: &[PathBuf]) -> Result<Self> {
        let trace = (Format::Trace(asking.trace_format), &asking.trace);
        Self::new(&asking.search, &[(Format::Obligation, &asking.emit_btor2), trace], inputs)
    }

    /// Takes on what the task of a project says, if `design` is one.
    pub fn adopt(&mut self, design: &Design) -> Result<()> {
        let Some(task) = design.task() else { return Ok(()) };
        self.options = self.search.options_for(&task.goal);
        self.watch = self.watch.with(&self.options);
        self.outputs.protect(&task.files)
    }

    /// The answer of a search that was stopped for this `reason`.
    pub fn unknown(&self, reason: String) -> Answer {
        Answer::unknown(self.options.engine.name(), reason)
    }

    /// Writes the evidence of an answer, and prints the report with its meaning.
    pub fn conclude(
        self,
        found: Result<(String, Answer)>,
        status: impl Fn(Verdict) -> Status,
    ) -> Result<Status> {
        let (meaning, answer) =
            Stopped::recover(found, |it| (STILL_OPEN.into(), self.unknown(it)))?;
        let Self { search, watch, outputs, .. } = self;
        // Leaked, since the end of the process frees large evidence faster.
        let answer = Box::leak(Box::new(answer));
        answer.warnings.extend(search.ignored());
        answer.warnings.extend(missing_evidence(search, answer));
        let (answer, copy) = (&*answer, outputs.clone());
        console::warn(&answer.warnings);
        let written = match outputs.is_empty() {
            true => Ok(()),
            false => watch.run("writing the evidence", move |_| copy.write(answer, None)),
        };
        if !search.is_json() && search.witness.is_none() {
            print_states(answer);
        }

        // The verdict is worth printing even if its evidence is lost.
        let mut report = AnswerReport::new(meaning, answer);
        let case = report.case("verdict".into(), status(answer.verdict));
        report.error =
            written.and(outputs.write_junit(&[case])).err().map(|error| format!("{error:#}"));
        report.error.iter().for_each(|error| console::diagnose("error", error));
        search.common.reporting.print(&report, &watch.monitor)?;
        Ok(if report.error.is_none() { status(answer.verdict) } else { Status::Undecided })
    }
}

/// Warnings about the evidence that was asked for, and that a safe answer lacks.
fn missing_evidence(search: &Search, answer: &Answer) -> Vec<String> {
    let mut warnings = Vec::new();
    if search.certificate.is_some() && answer.verdict == Verdict::Unreachable {
        warnings.push("no certificate is written for a bounded answer".into());
    }
    if search.show_invariant && answer.invariant.is_none() {
        warnings.extend(match answer.verdict {
            Verdict::Proved => Some("no invariant is shown, since this proof has none".into()),
            Verdict::Unreachable => Some("no invariant is shown for a bounded answer".into()),
            Verdict::Reachable | Verdict::Unknown => None,
        });
    }
    warnings
}

pub fn ask_about_call(call: &Call, question: Question) -> Result<Status> {
    ask_about_function(vec![call.elf.clone()], &call.globals, &call.asking, |_| question)
}

/// Asks the first of `files` the question that `pose` makes once they are all read.
pub fn ask_about_function(
    files: Vec<PathBuf>,
    globals: &Globals,
    asking: &Asking,
    pose: impl FnOnce(&[Program]) -> Question,
) -> Result<Status> {
    let session = Session::about_program(asking, &files)?;
    let read = move || Ok(files.iter().map(Program::read).collect::<Result<Vec<_>, _>>()?);
    let answer = session.watch.read("reading the program", read).and_then(|programs| {
        let (mut question, options) = (pose(programs), session.options.clone());
        question.assumptions = asking.assume.clone();
        (question.initial_data, question.layer) = (globals.initial_data, asking.layer);
        question.usable_pointers = asking.trace_format == TraceFormat::Gdb;
        session.watch.run("solving", move |monitor| {
            programs[0].ask(&question, &options, monitor).map(|it| (question.meaning(&it), it))
        })
    });
    session.conclude(answer, Status::from)
}

/// Runs a survey of many functions within its limits.
pub fn compare(
    options: Options,
    survey: impl FnOnce(&Options, &Monitor) -> Result<Table, rotor::Error> + Send + 'static,
) -> Result<(Table, Monitor)> {
    let watch = Watch::new(&options)?;
    let table = watch.run("comparing", move |monitor| survey(&options, monitor));
    Ok((Stopped::recover(table, Table::stopped)?, watch.monitor))
}

pub fn print_rows(rows: &Rows, reporting: &Reporting, monitor: &Monitor) -> Result<Status> {
    console::warn(BTreeSet::from_iter(rows.warnings()));
    reporting.print(&rows.report(), monitor).map(|()| rows.verdict().into())
}
