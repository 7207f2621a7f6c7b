//! The module `rotor._native`. The package around it has the signatures that users see.

mod answer;
mod options;
mod program;
mod supervise;

use std::path::PathBuf;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use rotor::{Answer, Design, Error, Format, ReadOptions};

use crate::answer::Fields;
use crate::options::Options;
use crate::supervise::supervise;

pyo3::create_exception!(
    rotor,
    RotorError,
    PyException,
    "A file is malformed, or a question does not fit it."
);

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::answer::Trace;
    #[pymodule_export]
    use super::program::{Program, Question};
    #[pymodule_export]
    use super::{Options, RotorError, solve_btor2};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

#[pyfunction]
fn solve_btor2(python: Python<'_>, path: PathBuf, options: &Options) -> PyResult<Fields> {
    let options = options.0.clone();
    let mut reading = ReadOptions::default();
    (reading.format, reading.memory_limit) = (Some(Format::Btor2), options.memory_limit);
    supervise(python, move |monitor| {
        let design = match Design::read(&[path], &reading) {
            Err(Error::MemoryLimit { .. }) => {
                let reason = "memory limit while reading the model";
                let answer = Answer::unknown(options.engine.name(), reason);
                return Ok(Fields::new(rotor::presentation::STILL_OPEN.into(), answer));
            }
            design => design?,
        };
        let answer = design.solve(&options, monitor)?;
        Ok(Fields::new(design.meaning(&answer), answer))
    })
}
