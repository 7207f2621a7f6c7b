//! The shared folder. A task has the files `NAME.sh`, `NAME.log` and, once finished, `NAME.out`.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::Task;

/// How late one machine may see the file of another. NFS caches a folder for up to a minute.
pub const LATENCY: Duration = Duration::from_secs(75);

/// The output gets its name only when it is whole.
const BEFORE_COMMAND: &str = r#"[ -e "$task.out" ] && exit 0
exec 2>"$task.log"
part=$task.$SLURM_JOB_ID.part
cd "$directory" || exit
"#;
const AFTER_COMMAND: &str = r#" >"$part" && exec mv "$part" "$task.out"
status=$?
rm -f "$part"
[ -s "$task.log" ] || echo "exit status $status" >&2
exit $status
"#;

const NOT_THERE_YET: [ErrorKind; 2] = [ErrorKind::NotFound, ErrorKind::StaleNetworkFileHandle];

/// Keeps a reason short, whatever a task has printed.
const MAX_DIAGNOSTIC_CHARS: usize = 300;

pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            fs::create_dir_all(path)?;
            let lock = File::options().append(true).create(true).open(path.join("lock"))?;
            // Some shared file systems have no locks, which must not keep them from being used.
            if let Err(TryLockError::WouldBlock) = lock.try_lock() {
                bail!("another run is using it");
            }
            Ok(Self { path: path.canonicalize()?, _lock: lock })
        };
        open().with_context(|| format!("cannot use {}", path.display()))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes the script that a job runs.
    pub fn prepare(&self, task: &Task) -> Result<()> {
        let command = task.command.iter().map(|word| quoted(word));
        let script = [
            b"task=".into(),
            quoted(self.path.join(&task.name).as_os_str())?,
            b"\ndirectory=".into(),
            quoted(std::env::current_dir()?.as_os_str())?,
            b"\n".into(),
            BEFORE_COMMAND.into(),
            command.collect::<Result<Vec<_>>>()?.join(&b' '),
            AFTER_COMMAND.into(),
        ];
        let path = self.file(task, "sh");
        fs::write(&path, script.concat())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// NFS remembers that a file was missing until it has a reason to look at the folder again.
    pub fn refresh(&self) {
        let _ = fs::read_dir(&self.path).map(|mut entries| entries.next());
    }

    pub fn output(&self, task: &Task) -> Result<Option<Vec<u8>>> {
        let path = self.file(task, "out");
        match fs::read(&path) {
            Err(error) if NOT_THERE_YET.contains(&error.kind()) => Ok(None),
            read => read.map(Some).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    pub fn forget(&self, task: &Task) -> Result<()> {
        let path = self.file(task, "out");
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
    }

    /// The last words of a task that did not finish.
    pub fn diagnostic(&self, task: &Task) -> String {
        let log = fs::read(self.file(task, "log")).unwrap_or_default();
        match String::from_utf8_lossy(&log).lines().rfind(|line| !line.trim().is_empty()) {
            Some(line) => format!("{line:.MAX_DIAGNOSTIC_CHARS$}"),
            None => format!("Slurm's logs are in {}", self.path.display()),
        }
    }

    fn file(&self, task: &Task, extension: &str) -> PathBuf {
        self.path.join(format!("{}.{extension}", task.name))
    }
}

fn quoted(word: &OsStr) -> Result<Vec<u8>> {
    Ok(shlex::bytes::try_quote(word.as_bytes())?.into_owned())
}
