//! `rotor solve-btor2`.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rotor::{Answer, Counterexample, Model, Options, Verdict};
use serde_json::Value;

use crate::arguments::Solve;
use crate::destination::Destination;
use crate::report::{self, Report, Status};
use crate::watch::{Stopped, Watch};

/// A kind of evidence.
#[derive(Clone, Copy)]
enum Format {
    Witness,
    Vcd,
    Certificate,
}

pub fn run(arguments: &Solve, start: Instant) -> Result<Status> {
    let options = arguments.options(start);
    let outputs = outputs(arguments)?;
    let watch = Watch::new(start, &options)?;
    let backend = options.engine.name();
    let mut answer = match solve(&watch, arguments.file.clone(), options) {
        Ok(answer) => answer,
        Err(error) => Answer::unknown(backend, error.downcast::<Stopped>()?.to_string()),
    };
    answer.warnings.extend(unmet_wishes(arguments, &answer));
    let written = write_evidence(&watch, answer.clone(), outputs);

    let mut report = describe(&answer, start.elapsed());
    for warning in &answer.warnings {
        report::diagnose("warning", warning);
    }
    // The verdict is worth printing even if its evidence is lost.
    if let Err(error) = &written {
        report::diagnose("error", &format!("{error:#}"));
        report.json_only("error", format!("{error:#}"));
    }
    report.print(arguments.common.json)?;
    let status = match (answer.verdict, written) {
        (Verdict::Unknown, _) | (_, Err(_)) => Status::Undecided,
        (Verdict::Reachable, _) => Status::Fails,
        (Verdict::Proved | Verdict::Unreachable, _) => Status::Holds,
    };
    // The process is about to end, which frees large evidence faster.
    std::mem::forget(answer);
    Ok(status)
}

fn solve(watch: &Watch, file: PathBuf, options: Options) -> Result<Answer> {
    let model = watch.run("reading the model", move || Ok(Model::read(file)?))?;
    // Leaked, since the process ends with the answer.
    let model = &*Box::leak(Box::new(model));
    watch.run_with_grace("solving", move |monitor| Ok(model.solve(&options, monitor)?))
}

fn outputs(arguments: &Solve) -> Result<Vec<(Format, Destination)>> {
    let mut outputs = Vec::new();
    for (format, path) in [
        (Format::Witness, &arguments.witness),
        (Format::Vcd, &arguments.vcd),
        (Format::Certificate, &arguments.certificate),
    ] {
        let Some(path) = path else { continue };
        let destination = Destination::new(path, &arguments.file)?;
        let is_stdout = destination == Destination::StandardOutput;
        ensure!(!is_stdout || !arguments.common.json, "--json needs standard output to itself");
        outputs.push((format, destination));
    }
    // A certificate may share a file with either, since a run gives one or the other.
    if let [(Format::Witness, witness @ Destination::File(_)), (Format::Vcd, vcd), ..] =
        &outputs[..]
    {
        ensure!(witness != vcd, "--witness and --vcd name the same file");
    }
    Ok(outputs)
}

fn unmet_wishes(arguments: &Solve, answer: &Answer) -> Vec<String> {
    let mut warnings = Vec::new();
    if arguments.unbounded && !arguments.bound.is_empty() {
        warnings.push("--bound is ignored with --unbounded or --portfolio".into());
    }
    if arguments.certificate.is_some() && answer.verdict == Verdict::Unreachable {
        warnings.push("no certificate is written for a bounded answer".into());
    }
    if arguments.show_invariant && answer.invariant.is_none() {
        warnings.extend(match answer.verdict {
            Verdict::Proved => Some("no invariant is shown, since this proof has none".into()),
            Verdict::Unreachable => Some("no invariant is shown for a bounded answer".into()),
            Verdict::Reachable | Verdict::Unknown => None,
        });
    }
    warnings
}

fn write_evidence(
    watch: &Watch,
    answer: Answer,
    outputs: Vec<(Format, Destination)>,
) -> Result<()> {
    if outputs.is_empty() {
        return Ok(());
    }
    watch.run_with_grace("writing the evidence", move |_| {
        for (format, destination) in outputs {
            // Made in memory first, so that a stop on the way leaves no file behind.
            let mut bytes = Vec::new();
            if let Some(result) = render(&answer, format, &mut bytes) {
                result.context("cannot print the evidence")?;
                destination.write(&bytes)?;
            }
        }
        Ok(())
    })
}

/// Gives `None` if the answer has no evidence of this format.
fn render(answer: &Answer, format: Format, out: &mut Vec<u8>) -> Option<io::Result<()>> {
    Some(match format {
        Format::Witness => answer.counterexample.as_ref()?.write_witness(out),
        Format::Vcd => answer.counterexample.as_ref()?.write_vcd(out),
        Format::Certificate => answer.certificate.as_ref()?.write(out),
    })
}

fn describe(answer: &Answer, elapsed: Duration) -> Report {
    let mut report = Report::default();
    report.field("verdict", Some(answer.verdict.to_string()));
    report.field("bound", answer.bound);
    report.field("step", answer.counterexample.as_ref().map(Counterexample::step));
    report.elapsed(elapsed);
    report.field("backend", Some(answer.backend));
    report.field("property", answer.property.as_deref());
    report.field("reason", answer.reason.as_deref());
    report.field("meaning", Some(meaning(answer)));
    report.paragraph("invariant", answer.invariant.as_deref());
    report.json_only("property_name", answer.property_name.as_deref());
    report.json_only("vacuous", answer.vacuous);
    report.json_only("warnings", &answer.warnings[..]);
    // Every question has the same keys. These say nothing about a BTOR2 model.
    for key in ["assumptions", "check", "inputs"] {
        report.json_only(key, Value::Null);
    }
    report
}

fn meaning(answer: &Answer) -> String {
    let subject = match (&answer.property, &answer.property_name) {
        (Some(property), Some(name)) => format!("the bad state {property} ({name})"),
        (Some(property), None) => format!("the bad state {property}"),
        (None, _) => "a bad state".into(),
    };
    let meaning = match (answer.verdict, answer.bound) {
        (Verdict::Reachable, _) => format!("an execution reaches {subject}"),
        (Verdict::Unknown, None) => "the question is still open".into(),
        (Verdict::Unknown, Some(bound)) => {
            format!("no execution reaches {subject} in steps 0 to {bound}; later steps are open")
        }
        (_, Some(bound)) => format!("no execution reaches {subject} in steps 0 to {bound}"),
        (_, None) => format!("no execution ever reaches {subject}"),
    };
    let caveat = ", but only because no execution satisfies the constraints";
    if answer.vacuous { meaning + caveat } else { meaning }
}
