//! Taking the models out of an archive. Each is stored under its checksum and links are ignored,
//! so no path that an archive names is ever written to.

use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use liblzma::read::XzDecoder;
use serde::{Deserialize, Serialize};

use super::{ModelName, checksum};
use crate::manifest::Format;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const XZ_MAGIC: &[u8] = b"\xfd7zXZ\0";

#[derive(Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub sha256: String,
    pub size: u64,
}

impl Member {
    pub fn path_in(&self, folder: &Path) -> PathBuf {
        // Some tools choose their parser by the extension.
        let extension = match ModelName::parse(&self.name) {
            Some(ModelName { format: Format::Aiger, extension, .. }) => extension,
            _ => "btor2",
        };
        folder.join(format!("{}.{extension}", self.sha256))
    }
}

pub fn archive(source: impl Read, folder: &Path) -> Result<Vec<Member>> {
    const DAMAGED: &str = "not an intact tar, tar.gz or tar.xz archive";
    let mut archive = tar::Archive::new(decompress(source)?);
    let mut members = Vec::new();
    for entry in archive.entries().context(DAMAGED)? {
        // The cause is left out, because tar quotes the raw bytes of whatever it was given.
        let entry = entry.ok().context(DAMAGED)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if entry.header().entry_type().is_file() && ModelName::parse(&name).is_some() {
            let member = model(entry, &name, folder);
            members.push(member.with_context(|| format!("cannot unpack {name}"))?);
        }
    }
    // The checksum of a compressed stream comes after the last member.
    io::copy(&mut archive.into_inner(), &mut io::sink()).context(DAMAGED)?;
    ensure!(!members.is_empty(), "it holds no .btor, .btor2, .aig or .aag file");
    Ok(members)
}

pub fn model(source: impl Read, name: &str, folder: &Path) -> Result<Member> {
    let incoming = folder.join("incoming");
    let size = io::copy(&mut decompress(source)?, &mut File::create(&incoming)?)?;
    let member = Member { name: name.into(), sha256: checksum(&incoming)?, size };
    fs::rename(incoming, member.path_in(folder))?;
    Ok(member)
}

/// Goes by the content, since an address need not end in an extension.
fn decompress<'a>(mut source: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut head = Vec::new();
    source.by_ref().take(XZ_MAGIC.len() as u64).read_to_end(&mut head)?;
    let whole = Cursor::new(head.clone()).chain(source);
    Ok(if head.starts_with(GZIP_MAGIC) {
        Box::new(MultiGzDecoder::new(whole))
    } else if head.starts_with(XZ_MAGIC) {
        Box::new(XzDecoder::new_multi_decoder(whole))
    } else {
        Box::new(whole)
    })
}
