//! Runs a call on a thread of its own, so that Python's threads go on and Ctrl-C is heard.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use pyo3::prelude::*;
use rotor::{Error, Monitor};

use crate::RotorError;

/// How often Python gets to run its signal handlers.
const TICK: Duration = Duration::from_millis(20);
/// How long a cancelled call gets to end. One that does not, such as a stalled read, is left behind.
const GRACE: Duration = Duration::from_millis(500);
/// What a main thread usually has, since native solvers count on it.
const STACK_BYTES: usize = 8 << 20;

pub fn supervise<T: Send + 'static>(
    python: Python<'_>,
    work: impl FnOnce(&Monitor) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (monitor, (sender, receiver)) = (Monitor::default(), mpsc::channel());
    let shared = monitor.clone();
    let worker = thread::Builder::new().stack_size(STACK_BYTES);
    worker.spawn(move || drop(sender.send(work(&shared))))?;
    python.detach(move || {
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(result) => return result.map_err(exception),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(RotorError::new_err("internal error"));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            // A daemon thread may still be here when the interpreter shuts down.
            if let Some(Err(raised)) = Python::try_attach(|python| python.check_signals()) {
                monitor.cancel();
                let _ = receiver.recv_timeout(GRACE);
                return Err(raised);
            }
        }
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
