//! `rotor solve-btor2`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use rotor::{Answer, Model, Options, Verdict};

use crate::arguments::Solve;
use crate::conclusion::Conclusion;
use crate::evidence::Outputs;
use crate::report::Status;
use crate::watch::Watch;

pub fn run(Solve { file, search }: &Solve, start: Instant) -> Result<Status> {
    let options = search.options(start);
    let outputs = Outputs::new(search, &[], &[file])?;
    let watch = Watch::new(start, &options)?;
    let answer = solve(&watch, file.clone(), options);
    Conclusion { search, watch, outputs, start }.present(answer, meaning)
}

fn solve(watch: &Watch, file: PathBuf, options: Options) -> Result<Answer> {
    let model = watch.run("reading the model", move || Ok(Model::read(file)?))?;
    // Leaked, since the process ends with the answer.
    let model = &*Box::leak(Box::new(model));
    watch.run_with_grace("solving", move |monitor| Ok(model.solve(&options, monitor)?))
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
