//! End-to-end tests of the binary.

mod aiger;
mod certify;
mod cluster;
#[cfg(target_os = "linux")]
mod compilers;
mod convert;
mod evidence;
#[cfg(target_os = "linux")]
mod external;
mod help;
mod input;
mod limits;
#[cfg(target_os = "linux")]
mod memory;
mod observing;
mod properties;
mod solve;
mod solvers;
mod spare_rows;
mod sts;
mod symbiyosys;
mod tutorials;
mod verilog;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// A counter of 64 bits that takes too long to come to its bad state.
const ENDLESS: &str = "\
1 sort bitvec 1
2 sort bitvec 64
3 zero 2
4 state 2
5 init 2 4 3
6 inc 2 4
7 next 2 4 6
8 redand 1 4
9 bad 8
";

/// A folder to run rotor in, which starts with a copy of each example.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
        for example in fs::read_dir(examples).unwrap().map(Result::unwrap) {
            if example.path().is_file() {
                fs::copy(example.path(), folder.0.path().join(example.file_name())).unwrap();
            }
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The line that another process writes to a file.
    fn await_line(&self, name: &str) -> String {
        eventually(name, || fs::read(self.path(name)).is_ok_and(|text| text.ends_with(b"\n")));
        self.read(name).trim().into()
    }

    /// rotor with the words of `arguments`, and a pipe for each standard stream.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rotor"));
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(self.spawn(arguments))
    }

    /// The object that `--json` gives, after checking the exit status.
    #[track_caller]
    fn json(&self, arguments: &str, status: i32) -> Value {
        self.run(&format!("{arguments} --json")).json(status)
    }
}

#[derive(Debug)]
struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Run {
    fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    fn json(&self, status: i32) -> Value {
        assert_eq!(self.status, Some(status), "{self:?}");
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    fn assert_error(&self, message: &str) {
        assert_eq!((self.status, &self.stdout[..]), (Some(2), ""), "{self:?}");
        assert!(self.stderr.contains(message) && self.stderr.lines().count() == 1, "{self:?}");
    }
}

#[track_caller]
fn assert_mentions(value: &Value, words: &str) {
    assert!(value.as_str().is_some_and(|text| text.contains(words)), "{value} lacks `{words}`");
}

/// btor2tools refuses such a model.
#[track_caller]
fn assert_no_init_reads_an_input(text: &str) {
    let model = btor2::parse(text.as_bytes()).unwrap();
    let read = model.terms.cone(model.states.iter().filter_map(|state| state.init));
    assert!(!model.inputs.iter().any(|input| read.contains(&input.term)), "{text}");
}

fn signal(child: &Child, name: &str) {
    let kill = Command::new("sh").args(["-c", &format!("kill -s {name} {}", child.id())]).status();
    assert!(kill.unwrap().success());
}

/// The letter by which Linux says what a process is doing, if there is one.
#[cfg(target_os = "linux")]
fn state_of(pid: &str) -> Option<char> {
    let status = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    status.rsplit_once(") ")?.1.chars().next()
}

/// Waits for another process. The limit only keeps a failing test from hanging.
#[track_caller]
fn eventually(what: &str, condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "never came: {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The seeds of a random test: so many, unless `ROTOR_TEST_MODELS` asks for another number.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..std::env::var("ROTOR_TEST_MODELS").map_or(count, |count| count.parse().unwrap())
}
