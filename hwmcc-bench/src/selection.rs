//! Choosing instances by suite, track, name and chance.

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::manifest::{Instance, Suite, Track};

#[derive(clap::Args)]
#[command(next_help_heading = "Instances")]
pub struct Selection {
    /// Only this suite [default: all of the built-in manifest's first corpus, or everything in a
    /// given manifest or results file]
    #[arg(long)]
    suite: Option<Suite>,
    /// Only this track
    #[arg(long)]
    track: Option<Track>,
    /// Only names or families that contain TEXT; repeat it to allow several
    #[arg(long = "match", value_name = "TEXT")]
    patterns: Vec<String>,
    /// Only N of the rest, drawn at random; a larger sample includes a smaller one
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// Which sample to draw
    #[arg(long, value_name = "S", default_value_t = 0, requires = "sample")]
    seed: u64,
}

impl Selection {
    /// The chosen instances, in order of name. `default_suite` stands in for a missing `--suite`.
    pub fn apply<'a>(
        &self,
        instances: impl IntoIterator<Item = &'a Instance>,
        default_suite: Option<Suite>,
    ) -> Result<Vec<&'a Instance>> {
        let suite = self.suite.or(default_suite);
        let (mut chosen, in_other_suites): (Vec<_>, Vec<_>) = instances
            .into_iter()
            .filter(|each| self.admits(each))
            .partition(|each| suite.is_none_or(|suite| suite.includes(each.suite)));
        ensure!(
            !chosen.is_empty() || in_other_suites.iter().all(|each| each.suite != Suite::HeldOut),
            "no instance matches in this suite; some do with --suite held-out"
        );
        if let Some(size) = self.sample {
            // Unlike a random number generator, a hash draws the same sample in every release.
            chosen
                .sort_by_cached_key(|each| Sha256::digest(format!("{} {}", self.seed, each.name)));
            chosen.truncate(size);
        }
        ensure!(!chosen.is_empty(), "no instance matches --suite, --track, --match and --sample");
        chosen.sort_by_key(|each| &each.name);
        Ok(chosen)
    }

    /// Whether `--track` and `--match` allow the instance.
    fn admits(&self, instance: &Instance) -> bool {
        let matches = |text| instance.name.contains(text) || instance.family.contains(text);
        self.track.is_none_or(|track| track == instance.track)
            && (self.patterns.is_empty() || self.patterns.iter().any(matches))
    }
}
