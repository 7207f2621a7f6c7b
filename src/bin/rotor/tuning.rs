//! `--tune` and `--list-tuning`: the runtime's named constants.

use anyhow::{Result, anyhow};
use rotor::presentation::aligned;
use runtime::tuning::{self, Constant};

use crate::output::{Status, Text};

pub fn apply<'a>(mut settings: impl Iterator<Item = &'a (String, u64)>) -> Result<()> {
    let result = settings.try_for_each(|(name, value)| tuning::set(name, *value));
    result.map_err(|cause| anyhow!("--tune: {cause}; see `rotor --list-tuning`"))
}

pub fn list() -> Result<Status> {
    let row = |Constant { name, default, range, help, .. }: &Constant| {
        let most = if *range.end() == u64::MAX { String::new() } else { range.end().to_string() };
        vec![
            name.to_string(),
            default.to_string(),
            format!("{}..{most}", range.start()),
            help.to_string(),
        ]
    };
    let headings = ["name", "default", "range", "meaning"].map(String::from).into();
    let rows = [headings].into_iter().chain(tuning::all().into_iter().map(row));
    let mut text = Text::default();
    aligned(rows.collect()).iter().for_each(|line| text.line(line));
    text.print().map(|()| Status::Holds)
}
