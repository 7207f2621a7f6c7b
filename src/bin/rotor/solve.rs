//! `rotor solve` and `rotor solve-btor2`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use rotor::{Answer, Design, ReadOptions};

use crate::arguments::Search;
use crate::conclusion::{Conclusion, STILL_OPEN};
use crate::each::{self, Spread};
use crate::evidence::Outputs;
use crate::status::Status;
use crate::watch::Watch;

pub fn run(
    files: &[PathBuf],
    reading: ReadOptions,
    search: &Search,
    spread: &Spread,
    start: Instant,
) -> Result<Status> {
    if spread.flags.slurm.is_some() && spread.slurm_task.is_none() {
        return each::run_on_cluster(files, &reading, search, spread, start);
    }
    let options = search.options(start);
    let outputs = Outputs::new(search, &[], &Vec::from_iter(files))?;
    let watch = Watch::new(start, &options)?;
    let asks_each = search.all_properties || reading.cover && options.property.is_none();
    let files = files.to_vec();
    let design = watch.run("reading the model", move || Ok(Design::read(&files, &reading)?));
    let conclusion = Conclusion { search, watch, outputs, start };
    // Leaked, since the process ends with the answer.
    let design = match design {
        Ok(design) => &*Box::leak(Box::new(design)),
        Err(error) if spread.slurm_task.is_some() => return Err(error),
        Err(error) => {
            return conclusion.present(Err(error), |_| STILL_OPEN.into());
        }
    };
    if let Some(task) = &spread.slurm_task {
        return each::run_as_task(design, task, conclusion);
    }
    if asks_each {
        return each::run(design, options, conclusion);
    }
    let solve = move |monitor: &_| Ok(design.solve(&options, monitor)?);
    let answer = conclusion.watch.run_with_grace("solving", solve);
    conclusion.present(answer, |answer: &Answer| design.meaning(answer))
}
