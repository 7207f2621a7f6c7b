//! The limits and choices of one question.

use std::num::{NonZeroU64, NonZeroUsize};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rotor::Engine;

const BYTES_PER_MB: u64 = 1 << 20;

/// Its time runs from the moment it is made.
#[pyclass(frozen, module = "rotor._native")]
pub struct Options(pub rotor::Options);

#[pymethods]
impl Options {
    #[new]
    #[pyo3(signature = (*, bound, timeout, memory_limit, jobs, seed, engine, property, certificate))]
    #[expect(clippy::too_many_arguments, reason = "Python passes them by name")]
    fn new(
        bound: Option<i64>,
        timeout: Option<f64>,
        memory_limit: Option<NonZeroU64>,
        jobs: Option<NonZeroUsize>,
        seed: u64,
        engine: &str,
        property: Option<String>,
        certificate: bool,
    ) -> PyResult<Self> {
        if timeout.is_some_and(|seconds| seconds.is_nan() || seconds < 0.0) {
            return Err(PyValueError::new_err("the timeout must be a number of seconds from 0 up"));
        }
        let timeout = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let bound = bound.map(usize::try_from).transpose();

        Ok(Self(rotor::Options {
            bound: bound.map_err(|_| PyValueError::new_err("the bound must be 0 or more"))?,
            deadline: timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            memory_limit: memory_limit.map(|mb| mb.get().saturating_mul(BYTES_PER_MB)),
            jobs,
            seed,
            engine: one_of(engine, Engine::ALL, Engine::name)?,
            property,
            certificate,
            show_invariant: true,
            ..Default::default()
        }))
    }
}

pub fn one_of<T: Copy>(word: &str, all: &[T], name: fn(T) -> &'static str) -> PyResult<T> {
    all.iter().copied().find(|&value| name(value) == word).ok_or_else(|| {
        let names = Vec::from_iter(all.iter().copied().map(name)).join(", ");
        PyValueError::new_err(format!("{word:?} is none of {names}"))
    })
}
