//! What real clusters do and a loopback does not, played by wrappers around its commands.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};
use std::time::Duration;

use slurm::Loopback;

use super::mixed;
use crate::{ENDLESS, Folder, Run, eventually};

/// The cluster comes first, so that its jobs end before their folder goes.
struct Site {
    slurm: Loopback,
    folder: Folder,
}

impl Site {
    fn new(model: &str) -> Self {
        let site = Self { slurm: Loopback::start().unwrap(), folder: Folder::new() };
        site.folder.write("model", model);
        fs::create_dir(site.folder.path("bin")).unwrap();
        site
    }

    /// Has `script` run in place of `program`. In it, `real` calls the true one.
    fn wrap(&self, program: &str, script: &str) {
        let name = format!("bin/{program}");
        let real = format!(r#"real() {{ PATH=${{PATH#*:}} {program} "$@"; }}"#);
        self.folder.write(&name, format!("#!/bin/bash\n{real}\n{script}\n"));
        fs::set_permissions(self.folder.path(&name), Permissions::from_mode(0o755)).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        let path = format!("{}:{}", self.folder.path("bin").display(), env!("PATH"));
        let mut command =
            self.folder.command(&format!("solve model --all-properties --slurm run {arguments}"));
        command.env("SLURM_CONF", self.slurm.configuration()).env("PATH", path);
        command
    }

    fn start(&self) -> Child {
        self.command("--bound 3").spawn().unwrap()
    }

    /// Checks that each task of [`mixed`] has given its answer, and has run only once.
    #[track_caller]
    fn assert_complete(&self, leader: Child) -> Run {
        let run = Run::of(leader);
        assert!(run.stdout.contains("in all   : 1 reachable, 2 unreachable"), "{run:?}");
        assert_eq!(self.slurm.ask("squeue -h -r -t all").unwrap().lines().count(), 3, "{run:?}");
        run
    }

    fn is_idle(&self) -> bool {
        self.slurm.ask("squeue -h").unwrap().is_empty()
    }

    #[track_caller]
    fn assert_ctrl_c_cancels(&self, leader: Child) {
        let interrupt = format!("kill -INT {}", leader.id());
        assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
        let run = Run::of(leader);
        assert!(run.stdout.contains("interrupted"), "{run:?}");
        eventually("an empty queue", || self.is_idle());
    }
}

fn first_note(leader: &mut Child) -> String {
    BufReader::new(leader.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap()
}

#[test]
fn jobs_on_another_cluster_are_watched_and_cancelled_there() {
    let site = Site::new(ENDLESS);
    site.wrap("sbatch", r#"echo "$(real "$@");far""#);
    for program in ["squeue", "scancel"] {
        site.wrap(program, r#"if [ "$1" = --clusters=far ]; then real "${@:2}"; fi"#);
    }
    let mut leader = site.command("").spawn().unwrap();
    assert!(first_note(&mut leader).contains("as job 1 on cluster far"));
    leader.kill().and_then(|()| leader.wait()).unwrap();

    let mut leader = site.command("").spawn().unwrap();
    assert!(first_note(&mut leader).contains("waiting for the jobs of an earlier run"));
    site.assert_ctrl_c_cancels(leader);
}

#[test]
fn variables_of_slurm_neither_block_a_run_nor_spare_its_jobs() {
    let site = Site::new(ENDLESS);
    let variables = [("SCANCEL_PARTITION", "other"), ("SBATCH_WAIT", "1")];
    let mut leader = site.command("--timeout 300").envs(variables).spawn().unwrap();
    assert!(first_note(&mut leader).contains("submitted"));
    site.assert_ctrl_c_cancels(leader);
}

#[test]
fn a_passing_failure_of_sbatch_loses_no_task_and_repeats_none() {
    let site = Site::new(&mixed());
    // The second call takes effect, and its answer is lost.
    site.wrap(
        "sbatch",
        r#"echo >>calls
        case $(wc -l <calls) in
          1) echo 'sbatch: error: Unable to contact slurm controller (connect failure)' >&2 ;;
          2) real "$@" --begin=now+2; echo 'Socket timed out on send/recv operation' >&2 ;;
          3) echo 'sbatch: error: the filter of this site is busy' >&2 ;;
          *) real "$@"; exit ;;
        esac
        exit 1"#,
    );
    assert!(site.assert_complete(site.start()).stderr.contains("trying again"));
}

#[test]
fn under_a_limit_tasks_are_submitted_as_others_end() {
    let site = Site::new(&mixed());
    site.wrap(
        "sbatch",
        r#"[[ $* = *--array=0-0* && -z $(squeue -h) ]] && { real "$@"; exit; }
        echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2
        exit 1"#,
    );
    site.assert_complete(site.start());
}

#[test]
fn an_output_that_shows_late_is_not_lost() {
    let site = Site::new(&mixed());
    site.wrap("mv", r#"real "$1" "$2.hidden""#);
    let leader = site.start();
    let hidden = || {
        let files = fs::read_dir(site.folder.path("run")).into_iter().flatten().flatten();
        let paths = files.map(|file| file.path());
        Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|it| it == "hidden")))
    };
    eventually("the end of the jobs", || hidden().len() == 3 && site.is_idle());
    std::thread::sleep(Duration::from_secs(3));
    hidden().iter().for_each(|path| fs::rename(path, path.with_extension("")).unwrap());
    site.assert_complete(leader);
}
