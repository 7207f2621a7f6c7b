//! Faults in a file, or in a name that is looked up in it.

/// The file is no RISC-V program, or lacks what is asked for.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct InputError {
    pub file: String,
    pub cause: String,
}

/// The end of a message: those of the `known` names that `name` may be a slip for.
pub fn suggestion(name: &str, known: impl IntoIterator<Item = String>) -> String {
    /// The likeness, from 0 to 1, below which a name is no help.
    const MIN_LIKENESS: f64 = 0.8;
    const MAX_NAMES: usize = 3;
    let likeness = |other: &str| {
        let last = other.split('(').next().and_then(|path| path.rsplit("::").next());
        strsim::jaro_winkler(name, other).max(strsim::jaro_winkler(name, last.unwrap_or(other)))
    };
    let mut near: Vec<_> = known.into_iter().map(|other| (likeness(&other), other)).collect();
    near.retain(|&(likeness, _)| likeness >= MIN_LIKENESS);
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    near.dedup();
    let names: Vec<_> = near.iter().take(MAX_NAMES).map(|(_, name)| format!("`{name}`")).collect();
    if names.is_empty() { String::new() } else { format!("; did you mean {}?", names.join(" or ")) }
}
