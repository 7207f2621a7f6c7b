//! End-to-end tests of questions on RISC-V programs, which are compiled from `fixtures/`.

mod automata;
mod calls;
mod cases;
mod differential;
mod errors;
mod files;
mod firmware;
mod floats;
mod foreign;
mod harnesses;
mod hidden;
mod layers;
mod mutants;
mod names;
mod origins;
mod patches;
mod programs;
mod projects;
mod random;
mod rust;
mod synthesis;
mod traces;
mod validation;
mod volatility;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const GCC: &str = "riscv64-unknown-elf-gcc";
const LINUX_GCC: &str = "riscv64-linux-gnu-gcc";
const BARE: &str = "-g -ffreestanding -nostdlib -Wl,-e,fail,--no-warn-rwx-segments";

const RV64_O2: &str = "-march=rv64imac -mabi=lp64 -O2";
const RV64_O0: &str = "-march=rv64ima -mabi=lp64 -O0 -gdwarf-4";
const RV32_OS: &str = "-march=rv32imac_zba_zbb_zbs -mabi=ilp32 -Os";

/// A folder to compile and to run rotor in.
struct Folder(TempDir);

#[derive(Debug)]
struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/riscv/fixtures").join(name)
}

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder with `a.elf`, a bare-metal build of a fixture.
    fn with(name: &str, flags: &str) -> Self {
        let folder = Self::new();
        folder.compile(&fixture(name), &format!("{GCC} {BARE} {flags} -o a.elf"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// A command line as a shell would split it.
    fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command =
            Command::new(if words[0] == "rotor" { env!("CARGO_BIN_EXE_rotor") } else { &words[0] });
        command.args(&words[1..]).current_dir(&self.0);
        command
    }

    #[track_caller]
    fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap_or_else(|error| panic!("{line}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// The output of a command that must succeed.
    #[track_caller]
    fn tool(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!(run.status, Some(0), "{line}: {run:?}");
        run.stdout
    }

    #[track_caller]
    fn compile(&self, source: &Path, line: &str) {
        self.tool(&format!("{line} {}", shlex::try_quote(source.to_str().unwrap()).unwrap()));
    }

    /// rotor's answer, with an exit status to match. The limit only keeps a failure from hanging.
    #[track_caller]
    fn ask(&self, arguments: &str) -> Value {
        let (own, flags) = arguments.split_at(arguments.find(" -- ").unwrap_or(arguments.len()));
        let run = self.run(&format!("rotor {own} --json --timeout 120{flags}"));
        let answer: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
        let status = match answer["verdict"].as_str() {
            Some("proved" | "unreachable") => 0,
            Some("reachable") => 1,
            Some("unknown") => 2,
            _ => panic!("{arguments}: {run:?}"),
        };
        assert_eq!(run.status, Some(status), "{run:?}");
        answer
    }

    #[track_caller]
    fn expect(&self, arguments: &str, verdict: &str) -> Value {
        let answer = self.ask(arguments);
        assert_eq!(answer["verdict"], verdict, "{arguments}: {answer}");
        answer
    }

    #[track_caller]
    fn expect_error(&self, arguments: &str, message: &str) {
        let run = self.run(&format!("rotor {arguments}"));
        assert_eq!((run.status, &run.stdout[..]), (Some(2), ""), "{arguments}: {run:?}");
        assert!(
            run.stderr.contains(message) && run.stderr.lines().count() == 1,
            "{arguments}: {run:?}"
        );
    }
}

#[track_caller]
fn assert_mentions(value: &Value, words: &str) {
    assert!(value.to_string().contains(words), "{value} lacks `{words}`");
}

/// `ROTOR_SEEDS=N` tries more random programs.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("ROTOR_SEEDS").map_or(1, |count| count.parse().unwrap())
}

/// The number of the first line of a fixture that holds `text`.
fn line_of(name: &str, text: &str) -> usize {
    let source = std::fs::read_to_string(fixture(name)).unwrap();
    1 + source.lines().position(|line| line.contains(text)).unwrap()
}
