//! The program `rotor-worker`, which runs Bitwuzla or Z3 for one of rotor's engines.
//!
//! This crate is internal to rotor, and its interface may change in any release. A fault here may
//! end the process at any point: the engine expects that.
#![cfg(any(feature = "bitwuzla", feature = "z3"))]

#[cfg(feature = "bitwuzla")]
mod bitwuzla;
mod encode;
mod session;
#[cfg(feature = "z3")]
mod z3;

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::process::ExitCode;

use engine::protocol::{self, VERSION};
use session::{Library, Session};

/// Solvers recurse over terms; untouched stack costs nothing.
const STACK_BYTES: usize = 1 << 30;

/// Answers the requests on the socket that is the standard input, until it is closed.
pub fn main() -> ExitCode {
    // The engine reports the last line of the messages.
    std::panic::set_hook(Box::new(|panic| eprintln!("{}", panic.to_string().replace('\n', " "))));
    match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).map(|run| run.join()) {
        Ok(Ok(Ok(()))) => return ExitCode::SUCCESS,
        Err(error) | Ok(Ok(Err(error))) => eprintln!("{error}"),
        Ok(Err(_)) => {}
    }
    ExitCode::from(2)
}

fn run() -> io::Result<()> {
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
    let refusal = |cause: &str| Err(io::Error::other(cause));
    #[cfg_attr(not(feature = "bitwuzla"), expect(unused_variables))]
    let [version, backend, seed, wishes @ ..] = &arguments[..] else {
        return refusal("rotor-worker is a part of rotor, which runs it by itself");
    };
    if version != VERSION {
        return refusal("this rotor-worker belongs to another version of rotor");
    }
    // Solvers take seeds of 31 or 32 bits.
    let seed = (seed.parse::<u64>().map_err(io::Error::other)? % (1 << 31)) as u32;
    match &backend[..] {
        #[cfg(feature = "bitwuzla")]
        "bitwuzla" => serve(bitwuzla::Bitwuzla::new(seed, wishes == [protocol::CORES])),
        #[cfg(feature = "z3")]
        "z3" => serve(z3::Z3::new(seed)),
        _ => refusal(&format!("this rotor-worker was built without {backend}")),
    }
}

fn serve(library: impl Library) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut input = io::BufReader::new(&socket);
    let mut session = Session::new(library);
    loop {
        match protocol::receive(&mut input) {
            Ok(request) => protocol::send(&session.answer(request), &socket)?,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}
