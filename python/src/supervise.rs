//! Runs a call on a thread of its own, so that Python's threads go on and Ctrl-C is heard.

use std::io;
use std::time::Duration;

use pyo3::prelude::*;
use rotor::{Error, Monitor};
use runtime::Supervisor;

use crate::RotorError;

/// How long a cancelled call gets to end. One that does not, such as a stalled read, is left behind.
const GRACE: Duration = Duration::from_millis(500);

pub fn supervise<T: Send + 'static>(
    python: Python<'_>,
    work: impl FnOnce(&Monitor) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    python.detach(|| {
        let (monitor, mut signals) = (Monitor::default(), Ok(()));
        let result = Supervisor::new(None, &monitor, GRACE).run(work, || {
            // A daemon thread may still be here when the interpreter shuts down.
            if let Some(raised @ Err(_)) = Python::try_attach(|python| python.check_signals()) {
                monitor.cancel();
                signals = raised;
            }
        });
        signals?;
        result.map_err(|stop| RotorError::new_err(stop.to_string()))?.map_err(exception)
    })
}

fn exception(error: Error) -> PyErr {
    match &error {
        Error::Read { cause, .. } if cause.raw_os_error().is_some() => {
            io::Error::new(cause.kind(), error.to_string()).into()
        }
        _ => RotorError::new_err(error.to_string()),
    }
}
