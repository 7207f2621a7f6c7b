//! Unpacking each source once. A source has a folder in the cache, with its models and an index.
//! The folder gets its name only when it is complete, so a killed run leaves no half corpus.

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::Candidate;
use super::unpack::{self, Member};
use crate::console::note;

/// The number rises when more kinds of files count as models, so that an entry which lacks them is
/// unpacked again.
const INDEX: &str = "index-2.json";
/// How long a server may take to answer. The transfer itself may take as long as it needs.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Cache {
    root: PathBuf,
}

impl Cache {
    pub fn new(root: Option<&Path>) -> Result<Self> {
        let default = || Some(dirs::cache_dir()?.join("hwmcc-bench"));
        let root = root.map(PathBuf::from).or_else(default).context("no home; give --cache")?;
        Ok(Self { root: path::absolute(root)? })
    }

    pub fn download(&self, address: &str) -> Result<Vec<Candidate>> {
        self.entry(address, address, |folder| {
            note(format_args!("downloading {address}"));
            // This fails only if an earlier download has installed it.
            #[allow(deprecated, reason = "public, checksummed files need no post-quantum secrecy")]
            let _ = rustls::crypto::ring::default_provider().install_default();
            let request = ureq::get(address).config();
            let request = request.timeout_connect(Some(RESPONSE_TIMEOUT));
            let request = request.timeout_recv_response(Some(RESPONSE_TIMEOUT)).build();
            let response = request.call().context("cannot download it")?;
            unpack::archive(response.into_body().into_reader(), folder)
        })
    }

    pub fn archive(&self, path: &Path) -> Result<Vec<Candidate>> {
        self.entry(&identity(path)?, &path.display().to_string(), |folder| {
            note(format_args!("unpacking {}", path.display()));
            unpack::archive(File::open(path)?, folder)
        })
    }

    pub fn compressed_model(&self, path: &Path) -> Result<Candidate> {
        let name = path.to_string_lossy();
        let unpack = |folder: &Path| Ok(vec![unpack::model(File::open(path)?, &name, folder)?]);
        self.entry(&identity(path)?, "", unpack)?.pop().context("its entry in the cache is empty")
    }

    fn entry(
        &self,
        identity: &str,
        source: &str,
        unpack: impl FnOnce(&Path) -> Result<Vec<Member>>,
    ) -> Result<Vec<Candidate>> {
        let folder = self.root.join(format!("{:x}", Sha256::digest(identity)));
        let members = match read_index(&folder) {
            Some(members) => members,
            None => self.fill(&folder, unpack)?,
        };
        let candidate = |member: Member| Candidate {
            origin: format!("{source}/{}", member.name),
            path: member.path_in(&folder),
            sha256: Some(member.sha256),
        };
        Ok(members.into_iter().map(candidate).collect())
    }

    fn fill(
        &self,
        folder: &Path,
        unpack: impl FnOnce(&Path) -> Result<Vec<Member>>,
    ) -> Result<Vec<Member>> {
        let lock = fs::create_dir_all(&self.root)
            .and_then(|()| File::create(folder.with_extension("lock")))
            .with_context(|| format!("cannot write to the cache {}", self.root.display()))?;
        lock.lock()?;
        // Another run may have done the work while this one waited.
        if let Some(members) = read_index(folder) {
            return Ok(members);
        }
        let partial = folder.with_extension("partial");
        for leftover in [folder, &partial].into_iter().filter(|path| path.exists()) {
            fs::remove_dir_all(leftover)?;
        }
        fs::create_dir(&partial)?;
        let members = unpack(&partial).inspect_err(|_| drop(fs::remove_dir_all(&partial)))?;
        fs::write(partial.join(INDEX), serde_json::to_vec(&members)?)?;
        fs::rename(&partial, folder)?;
        Ok(members)
    }
}

/// The members of an entry, if they are all still there.
fn read_index(folder: &Path) -> Option<Vec<Member>> {
    let members: Vec<Member> = serde_json::from_slice(&fs::read(folder.join(INDEX)).ok()?).ok()?;
    let is_intact = |member: &Member| {
        member.path_in(folder).metadata().is_ok_and(|file| file.len() == member.size)
    };
    members.iter().all(is_intact).then_some(members)
}

/// Changes whenever the file does, and is known without reading it.
fn identity(path: &Path) -> Result<String> {
    let file = path.metadata()?;
    Ok(format!("{:?} {} {:?}", path.canonicalize()?, file.len(), file.modified()?))
}
