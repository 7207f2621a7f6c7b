//! Z3's interpreter of SMT-LIB, which the `z3` crate does not wrap.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};

use crate::session::Declined;

/// Z3 goes on after a command that it refuses, so an answer that follows one means nothing.
pub fn run(commands: &str) -> Result<String, Declined> {
    let commands = CString::new(commands).map_err(|_| "takes no NUL in a script")?;
    let context = z3::Context::thread_local();
    // SAFETY: The context lives as long as this thread. Z3 gives a string that ends in NUL and
    // lasts until the next call, before which it is copied.
    let printed = unsafe {
        let printed = z3_sys::Z3_eval_smtlib2_string(context.get_z3_context(), commands.as_ptr());
        CStr::from_ptr(printed).to_string_lossy().into_owned()
    };
    match printed.lines().find(|line| line.starts_with("(error") || *line == "unsupported") {
        Some(error) => Err(format!("refused a command: {error:.200}")),
        None => Ok(printed),
    }
}
