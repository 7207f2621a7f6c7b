//! A real Slurm of one node, with its own key, ports and folder.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

/// It only keeps a failing test from hanging.
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// Debian's Slurm on the loopback address. Its arrays hold two tasks, so that tests need several.
pub struct Loopback {
    daemons: Vec<Child>,
    folder: TempDir,
}

impl Loopback {
    /// Returns when the node takes jobs.
    pub fn start() -> Result<Self> {
        let mut slurm = Self { daemons: Vec::new(), folder: TempDir::new()? };
        let mut key = [0; 64];
        File::open("/dev/urandom")?.read_exact(&mut key)?;
        let mut private = File::options();
        private
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(slurm.file("key"))?
            .write_all(&key)?;
        fs::write(slurm.configuration(), slurm.settings()?)?;

        let files = ["socket", "key-file", "pid-file", "seed-file"];
        let file = |flag: &str| slurm.file(flag.trim_end_matches("-file"));
        let files = files.map(|flag| format!("--{flag}={}", file(flag).display()));
        slurm.spawn("munged", Command::new("/usr/sbin/munged").args(["-F", "-f"]).args(files))?;
        slurm.until("munged", |slurm| Ok(slurm.file("socket").exists()))?;
        slurm.spawn("slurmctld", Command::new("/usr/sbin/slurmctld").arg("-D"))?;
        slurm.spawn("slurmd", Command::new("/usr/sbin/slurmd").args(["-D", "-N", "localhost"]))?;
        slurm.until("slurmd", |slurm| Ok(slurm.ask("sinfo -h -o %t")?.trim() == "idle"))?;
        Ok(slurm)
    }

    /// The value of `SLURM_CONF` for its clients.
    pub fn configuration(&self) -> PathBuf {
        self.file("slurm.conf")
    }

    /// The standard output of one of Slurm's commands.
    pub fn ask(&self, command: &str) -> Result<String> {
        let mut words = command.split(' ');
        let mut client = Command::new(words.next().unwrap_or_default());
        let output = client.args(words).env("SLURM_CONF", self.configuration()).output()?;
        Ok(String::from_utf8(output.stdout)?)
    }

    fn settings(&self) -> Result<String> {
        let listeners = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
        let (controller, node) = (listeners[0].local_addr()?, listeners[1].local_addr()?);
        let (controller, node) = (controller.port(), node.port());
        let (folder, user) = (self.folder.path().display(), self.ask("id -un")?);
        let user = user.trim();
        Ok(format!(
            "ClusterName=test
            SlurmctldHost=localhost(127.0.0.1)
            SlurmctldPort={controller}
            SlurmdPort={node}
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            SlurmUser={user}
            SlurmdUser={user}
            AuthInfo=socket={folder}/socket
            StateSaveLocation={folder}/state
            SlurmdSpoolDir={folder}/spool
            SlurmctldPidFile={folder}/slurmctld.pid
            SlurmdPidFile={folder}/slurmd.pid
            ProctrackType=proctrack/linuxproc
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU
            SlurmdParameters=config_overrides
            SchedulerParameters=batch_sched_delay=0,sched_interval=1
            MaxArraySize=2
            NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
            PartitionName=all Nodes=ALL Default=YES
            "
        ))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn spawn(&mut self, name: &str, daemon: &mut Command) -> Result<()> {
        let log = File::create(self.file(name))?;
        daemon.env("SLURM_CONF", self.configuration()).stdout(log.try_clone()?).stderr(log);
        let advice = || format!("cannot start {name}; `make test` installs it");
        self.daemons.push(daemon.spawn().with_context(advice)?);
        Ok(())
    }

    fn until(&self, daemon: &str, is_ready: impl Fn(&Self) -> Result<bool>) -> Result<()> {
        let start = Instant::now();
        while !is_ready(self)? {
            let log = fs::read_to_string(self.file(daemon))?;
            ensure!(start.elapsed() < START_TIMEOUT, "{daemon} did not come up:\n{log}");
            thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }
}

impl Drop for Loopback {
    /// The jobs go first, since their steps wait for ever on a controller that is gone.
    fn drop(&mut self) {
        if self.daemons.len() > 1 {
            let _ = self.ask("scancel --partition=all");
            let _ = self.until("slurmd", |slurm| Ok(slurm.ask("squeue -h")?.is_empty()));
        }
        for daemon in self.daemons.iter_mut().rev() {
            let _ = daemon.kill().and_then(|()| daemon.wait());
        }
    }
}
