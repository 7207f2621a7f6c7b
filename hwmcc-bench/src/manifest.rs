//! The list of instances. The project keeps their names, checksums and verdicts, not their files.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::verdict::{self, Verdict};

const BUILT_IN: &str = include_str!("../manifest.tsv");
const COLUMNS: [&str; 6] = ["name", "sha256", "track", "family", "verdict", "suite"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instance {
    /// Unique. The part after the last `/` is the name of the file, less its extensions.
    pub name: String,
    /// Of the uncompressed model, in lower case.
    pub sha256: String,
    pub track: Track,
    pub family: String,
    /// The published verdict, or `Unknown` if there is none.
    pub expected: Verdict,
    pub suite: Suite,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Track {
    /// Bit-vectors only
    Bv,
    /// Bit-vectors and arrays
    Array,
    /// Safety, in AIGER
    Aig,
    /// Liveness, in AIGER
    Live,
}

/// The language of a model, which is also that of its witnesses and certificates.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Btor2,
    Aiger,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Suite {
    /// Easy instances, for tests
    Smoke,
    /// Instances near a ten-second limit, for tuning; does not include smoke
    Quick,
    /// All of the first corpus, smoke and quick included
    All,
    /// The second corpus: other families, and AIGER; shares no instance with the other suites
    HeldOut,
}

impl Suite {
    /// Whether this suite has the instances whose row in the manifest says `listed`.
    pub fn includes(self, listed: Self) -> bool {
        self == listed || (self == Self::All && listed != Self::HeldOut)
    }
}

impl Instance {
    pub fn format(&self) -> Format {
        match self.track {
            Track::Bv | Track::Array => Format::Btor2,
            Track::Aig | Track::Live => Format::Aiger,
        }
    }

    /// The track and the family, since one submitter's models differ a lot between tracks.
    pub fn group(&self) -> String {
        format!("{}/{}", self.track, self.family)
    }
}

/// A manifest of these instances.
pub fn text<'a>(instances: impl Iterator<Item = &'a Instance>) -> String {
    let rows = instances.map(|Instance { name, sha256, track, family, expected, suite }| {
        format!("{name}\t{sha256}\t{track}\t{family}\t{expected}\t{suite}\n")
    });
    COLUMNS.join("\t") + "\n" + &rows.collect::<String>()
}

/// Reads the manifest at `path`, or else the built-in one.
pub fn load(path: Option<&Path>) -> Result<Vec<Instance>> {
    let Some(path) = path else { return parse(BUILT_IN.as_bytes(), "built-in manifest") };
    let name = path.display().to_string();
    parse(&fs::read(path).with_context(|| format!("cannot read {name}"))?, &name)
}

fn parse(bytes: &[u8], file: &str) -> Result<Vec<Instance>> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let mut lines = text.lines();
    ensure!(
        fields(lines.next().unwrap_or_default()) == COLUMNS,
        "{file}:1: expected the tab-separated header `{}`",
        COLUMNS.join(" ")
    );
    let mut names = HashSet::new();
    let mut instances = Vec::new();
    for (line, number) in lines.zip(2..).filter(|(line, _)| !line.trim().is_empty()) {
        let instance = parse_row(line).with_context(|| format!("{file}:{number}"))?;
        let name = &instance.name;
        ensure!(names.insert(name.clone()), "{file}:{number}: `{name}` is listed twice");
        instances.push(instance);
    }
    Ok(instances)
}

fn fields(line: &str) -> Vec<&str> {
    line.split('\t').map(str::trim).collect()
}

fn parse_row(line: &str) -> Result<Instance> {
    let fields = fields(line);
    let [name, sha256, track, family, verdict, suite] = fields[..] else {
        bail!("expected {} tab-separated fields, found {}", COLUMNS.len(), fields.len());
    };
    ensure!(!name.is_empty(), "the name is empty");
    ensure!(
        sha256.len() == 64 && sha256.bytes().all(|digit| digit.is_ascii_hexdigit()),
        "checksum `{sha256}` is not 64 hexadecimal digits"
    );
    Ok(Instance {
        name: name.into(),
        sha256: sha256.to_lowercase(),
        track: Track::from_str(track, true)
            .map_err(|_| anyhow!("track `{track}` is not bv, array, aig or live"))?,
        family: family.into(),
        expected: verdict::named(verdict)
            .filter(|&verdict| verdict != Verdict::Unreachable)
            .with_context(|| format!("verdict `{verdict}` is not proved, reachable or unknown"))?,
        suite: Suite::from_str(suite, true)
            .map_err(|_| anyhow!("suite `{suite}` is not smoke, quick, all or held-out"))?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_and_a_byte_order_mark_do_not_matter() {
        let windows = format!("\u{feff}{}\r\n", BUILT_IN.replace('\n', "\r\n"));
        assert_eq!(parse(windows.as_bytes(), "m").unwrap().len(), load(None).unwrap().len());
    }

    #[test]
    fn a_manifest_is_written_as_it_was_read() {
        assert_eq!(text(load(None).unwrap().iter()), BUILT_IN);
    }

    #[test]
    fn errors_name_the_file_the_line_and_the_cause() {
        let good = format!("a\t{}\tbv\tf\tproved\tall", "0".repeat(64));
        for (row, cause) in [
            ("a b c".into(), "found 1"),
            (good.replace("00", "0"), "checksum"),
            (good.replace("bv", "bits"), "track `bits`"),
            (good.replace("proved", "safe"), "verdict `safe`"),
            (good.replace("all", "most"), "suite `most`"),
            (good.clone(), "listed twice"),
        ] {
            let text = format!("{}\n{good}\n{row}\n", COLUMNS.join("\t"));
            let error = format!("{:#}", parse(text.as_bytes(), "m.tsv").unwrap_err());
            assert!(error.starts_with("m.tsv:3: ") && error.contains(cause), "{error}");
        }
    }
}
