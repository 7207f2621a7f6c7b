//! End-to-end tests. The tools are shell scripts, and each model is the text of its own verdict,
//! so `cat {model}` is a model checker that is always right.

mod aiger;
mod cluster;
mod compare;
mod corpus;
mod evidence;
mod held_out;
mod limits;
mod resume;
mod run;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use sha2::{Digest, Sha256};

const SAFE: &str = "; safe\nunsat\n";
const BUGGY: &str = "; buggy\nsat\n";
const OPEN: &str = "; open\nunknown\n";
/// Runs the tool that is always right.
const CAT: &str = "--tool 'cat=cat {model}'";

/// A folder with a corpus of three instances and their manifest.
struct Bench(tempfile::TempDir);

impl Bench {
    fn new() -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        bench.write("manifest.tsv", "name\tsha256\ttrack\tfamily\tverdict\tsuite\n");
        for (name, model, rest) in [
            ("safe", SAFE, "bv\tf\tproved\tsmoke"),
            ("buggy", BUGGY, "bv\tf\treachable\tquick"),
            ("open", OPEN, "array\tg\tunknown\tall"),
        ] {
            bench.add(&format!("{name}.btor2"), model, rest);
        }
        bench
    }

    /// Adds a model to the corpus, and a row to the manifest whose last four columns are `rest`.
    fn add(&self, file: &str, model: &str, rest: &str) {
        self.write(&format!("my corpus/{file}"), model);
        let (name, _) = file.rsplit_once('.').unwrap();
        let row = format!("x/{name}\t{:x}\t{rest}\n", Sha256::digest(model));
        self.write("manifest.tsv", self.read("manifest.tsv") + &row);
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A child writes the script: were it open here, a fork in another test could keep it busy.
    fn script(&self, name: &str, body: &str) {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#])
            .arg(self.path(name))
            .arg(body);
        assert!(shell.status().unwrap().success());
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Runs the binary, checks its exit code, and returns all that it printed, single-spaced.
    #[track_caller]
    fn call(&self, arguments: &str, code: i32) -> Printed {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hwmcc-bench"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.path(""));
        command.env("SLURM_CONF", self.path("slurm.conf"));
        let output = command.env("NO_PROXY", "127.0.0.1").output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{text}");
        Printed(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    #[track_caller]
    fn run_on(&self, corpus: &str, arguments: &str, code: i32) -> Printed {
        let common = "run --manifest manifest.tsv --cache cache --out out.jsonl";
        self.call(&format!("{common} --corpus '{corpus}' {arguments}"), code)
    }

    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> Printed {
        self.run_on("my corpus", arguments, code)
    }

    /// One field of each stored result.
    fn stored(&self, pointer: &str) -> Vec<serde_json::Value> {
        let parse = |line| serde_json::from_str::<serde_json::Value>(line).unwrap();
        self.read("out.jsonl")
            .lines()
            .filter_map(|line| parse(line).pointer(pointer).cloned())
            .collect()
    }
}

struct Printed(String);

impl Printed {
    #[track_caller]
    fn has(&self, text: &str) -> &Self {
        assert!(self.0.contains(text), "no `{text}` in: {}", self.0);
        self
    }

    #[track_caller]
    fn lacks(&self, text: &str) -> &Self {
        assert!(!self.0.contains(text), "`{text}` in: {}", self.0);
        self
    }
}
