//! Finding the manifest's instances in folders and archives.
//!
//! An instance is known by its checksum, because every archive has a layout of its own. Names
//! only say where to look first, and tell a damaged file from a missing one.

mod cache;
mod unpack;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use self::cache::Cache;
use crate::console::note;
use crate::manifest::{Format, Instance};

/// How many missing instances an error names.
const MISSING_SHOWN: usize = 10;
const EXTENSIONS: [(&str, Format); 4] = [
    ("btor2", Format::Btor2),
    ("btor", Format::Btor2),
    ("aig", Format::Aiger),
    ("aag", Format::Aiger),
];

pub struct Corpus {
    candidates: Vec<Candidate>,
    cache: Cache,
}

/// A file that may be an instance.
struct Candidate {
    /// Where the user would look for it.
    origin: String,
    /// A plain model once `sha256` is known; until then it may be compressed.
    path: PathBuf,
    /// Computed on demand, so that a small suite does not read a large folder.
    sha256: Option<String>,
}

impl Corpus {
    pub fn open(sources: &[OsString], cache: Option<&Path>) -> Result<Self> {
        let cache = Cache::new(cache)?;
        let mut candidates = Vec::new();
        for source in sources {
            let is_address =
                |text: &&str| text.starts_with("http://") || text.starts_with("https://");
            let path = Path::new(source);
            let found = match source.to_str().filter(is_address) {
                Some(address) => cache.download(address),
                None if path.is_dir() => list_folder(path),
                None => cache.archive(path),
            };
            candidates.extend(found.with_context(|| format!("corpus {}", path.display()))?);
        }
        Ok(Self { candidates, cache })
    }

    /// Pairs each wanted instance with its uncompressed file.
    pub fn locate<'a>(
        &mut self,
        wanted: &[&'a Instance],
        manifest: &[Instance],
        allow_missing: bool,
    ) -> Result<Vec<(&'a Instance, PathBuf)>> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for &instance in wanted {
            if let Some(path) = self.find(instance)? {
                found.push((instance, path));
            } else {
                self.ensure_undamaged(instance, manifest)?;
                missing.push(instance.name.as_str());
            }
        }
        if !missing.is_empty() {
            let count = missing.len();
            if count > MISSING_SHOWN {
                missing.splice(MISSING_SHOWN.., ["..."]);
            }
            let (total, names) = (wanted.len(), missing.join(", "));
            let lack = format!("the corpus lacks {count} of {total} instances: {names}");
            ensure!(!found.is_empty(), "{lack}");
            ensure!(allow_missing, "{lack}; add a --corpus, or skip them with --allow-missing");
            note(format_args!("warning: {lack}"));
        }
        Ok(found)
    }

    fn find(&mut self, instance: &Instance) -> Result<Option<PathBuf>> {
        let (namesakes, others): (Vec<_>, Vec<_>) =
            self.candidates.iter_mut().partition(|candidate| candidate.is_named_like(instance));
        for candidate in namesakes.into_iter().chain(others) {
            candidate.identify(&self.cache)?;
            if candidate.sha256.as_ref() == Some(&instance.sha256) {
                return Ok(Some(candidate.path.clone()));
            }
        }
        Ok(None)
    }

    /// Fails on a file with the instance's name, unless it is its namesake from another track.
    fn ensure_undamaged(&self, instance: &Instance, manifest: &[Instance]) -> Result<()> {
        for candidate in self.candidates.iter().filter(|each| each.is_named_like(instance)) {
            let sha256 = candidate.sha256.as_deref().unwrap_or_default();
            if !manifest
                .iter()
                .any(|other| other.sha256 == sha256 && candidate.is_named_like(other))
            {
                let (origin, name, expected) =
                    (&candidate.origin, &instance.name, &instance.sha256);
                bail!("{origin}: wrong checksum {sha256}; the manifest has {expected} for {name}");
            }
        }
        Ok(())
    }
}

impl Candidate {
    /// The format counts too, since the competition publishes most word-level models in AIGER as
    /// well, under the same name.
    fn is_named_like(&self, instance: &Instance) -> bool {
        let name = instance.name.rsplit('/').next().unwrap_or_default();
        let stem = ModelName::parse(name).map_or(name, |name| name.stem);
        ModelName::parse(&self.origin)
            .is_some_and(|file| file.stem == stem && file.format == instance.format())
    }

    fn identify(&mut self, cache: &Cache) -> Result<()> {
        if self.sha256.is_some() {
            return Ok(());
        }
        let origin = || self.origin.clone();
        if self.origin.ends_with(".gz") || self.origin.ends_with(".xz") {
            let plain = cache.compressed_model(&self.path).with_context(origin)?;
            (self.path, self.sha256) = (plain.path, plain.sha256);
        } else {
            self.sha256 = Some(checksum(&self.path).with_context(origin)?);
        }
        Ok(())
    }
}

fn list_folder(folder: &Path) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let entry = entry?;
        let origin = entry.path().display().to_string();
        if entry.file_type().is_file() && ModelName::parse(&origin).is_some() {
            candidates.push(Candidate {
                origin,
                path: path::absolute(entry.path())?,
                sha256: None,
            });
        }
    }
    Ok(candidates)
}

/// The parts of a model's file name, less any `.gz` or `.xz`.
struct ModelName<'a> {
    stem: &'a str,
    extension: &'a str,
    format: Format,
}

impl<'a> ModelName<'a> {
    /// Gives `None` unless the extensions are those of a model.
    fn parse(path: &'a str) -> Option<Self> {
        let name = path.rsplit('/').next()?;
        let name = name.strip_suffix(".gz").or(name.strip_suffix(".xz")).unwrap_or(name);
        let (stem, extension) = name.rsplit_once('.')?;
        let (_, format) = EXTENSIONS.into_iter().find(|&(known, _)| known == extension)?;
        Some(Self { stem, extension, format })
    }
}

pub fn checksum(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}
