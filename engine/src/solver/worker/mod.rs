//! Runs Bitwuzla or Z3 in a process of its own, since they abort on errors and on lack of memory.
//!
//! The worker is a second program, `rotor-worker`. Unlike a fork or a second run of the current
//! program, that is sound in whatever has rotor as a library, and rotor starts without loading Z3.

pub mod protocol;
mod script;
mod shared;

use std::io::{self, BufReader, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use protocol::{Message, Reply, Request, SharedTerms};
pub use script::Script;

use runtime::{Process, Stop, Work};

use crate::context::Context;
use crate::options::Backend;
use crate::solver::Workload;

const PROGRAM: &str = "rotor-worker";
/// The environment variable that names the program, where it is in none of the usual places.
const PROGRAM_VARIABLE: &str = "ROTOR_WORKER";

/// A running worker. Dropping it ends the process.
pub struct Worker {
    pub shared: SharedTerms,
    backend: Backend,
    socket: BufReader<UnixStream>,
    process: Process,
}

/// The socket as a stream that keeps the engine's budget polled while it is silent.
struct Patient<'a> {
    worker: &'a mut Worker,
    stop: Option<Stop>,
}

impl Worker {
    pub fn start(backend: Backend, workload: Workload, context: &Context) -> Work<Self> {
        backend.ensure_built().map_err(Stop::Failed)?;
        let program = find_program();
        let start = || {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_read_timeout(Some(Process::PATIENCE))?;
            ours.set_write_timeout(Some(Process::PATIENCE))?;
            let mut command = Command::new(&program);
            command.args([protocol::VERSION, backend.name(), &context.options().seed.to_string()]);
            command.args((workload == Workload::ManyEasy).then_some(protocol::CORES));
            // Solvers print to standard output, so the socket serves both ways as the input.
            command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
            let process = context.start_process(command, None)?;
            let socket = BufReader::new(ours);
            io::Result::Ok(Self { shared: SharedTerms::default(), backend, socket, process })
        };
        start().map_err(|error| {
            Stop::Failed(format!(
                "cannot run {}: {error}; {} needs it beside rotor, on PATH or in {PROGRAM_VARIABLE}",
                program.display(),
                backend.name()
            ))
        })
    }

    /// The worker's reply. Only [`Reply::Invariant`] comes with new terms.
    pub fn ask(&mut self, request: Request) -> Work<Message<Reply>> {
        let message = Message { news: self.shared.take_news(), body: request };
        let mut stream = Patient { worker: self, stop: None };
        let reply =
            protocol::send(&message, &mut stream).and_then(|()| protocol::receive(&mut stream));
        match (reply, stream.stop) {
            (Ok(reply), _) => Ok(reply),
            (_, Some(stop)) => Err(stop),
            (Err(_), None) => Err(self.post_mortem()?),
        }
    }

    /// Why work ends on a reply that does not fit the request.
    pub fn refusal(&self, reply: Reply) -> Stop {
        Stop::Failed(match reply {
            Reply::Declined(cause) => format!("{} {cause}", self.backend.name()),
            _ => format!("the {} worker answered another question", self.backend.name()),
        })
    }

    fn post_mortem(&mut self) -> Work<Stop> {
        // A worker that is still there ends when its input does.
        let _ = self.socket.get_ref().shutdown(std::net::Shutdown::Both);
        let ending = self.process.wait_for(|process| Ok(process.ending()))?;
        let (name, ending) = (self.backend.name(), self.process.describe(ending));
        Ok(Stop::Failed(format!("the {name} worker ended with {ending}")))
    }
}

impl Patient<'_> {
    fn transfer(
        &mut self,
        mut attempt: impl FnMut(&mut BufReader<UnixStream>) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let Worker { socket, process, .. } = self.worker;
        let is_silence = |error: &io::Error| {
            matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
        };
        process
            .wait_for(|_| Ok(Some(attempt(socket)).filter(|r| !r.as_ref().is_err_and(is_silence))))
            .unwrap_or_else(|stop| {
                self.stop = Some(stop);
                Err(ErrorKind::Other.into())
            })
    }
}

impl io::Read for Patient<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.transfer(|socket| socket.read(buffer))
    }
}

impl io::Write for Patient<'_> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.transfer(|socket| socket.get_ref().write(buffer))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The program that the environment names, or the one beside the current one, or else its name.
fn find_program() -> PathBuf {
    let beside = || {
        let mut folder = std::env::current_exe().ok()?;
        folder.pop();
        // Cargo keeps tests one folder below the programs.
        if folder.ends_with("deps") {
            folder.pop();
        }
        Some(folder.join(PROGRAM)).filter(|program| program.is_file())
    };
    std::env::var_os(PROGRAM_VARIABLE).map(PathBuf::from).or_else(beside).unwrap_or(PROGRAM.into())
}
