//! Parsers for the values of flags.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Keeps clap out of the library's interface, where a derive would put it.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().copied().map(name)).map(move |word| {
        all.iter().copied().find(|&value| name(value) == word).expect("clap admits only the names")
    })
}

pub fn setting(word: &str) -> Result<(String, u64), &'static str> {
    let parse = |(name, value): (&str, &str)| Some((name.into(), value.parse().ok()?));
    word.split_once('=').and_then(parse).ok_or("expected a name, `=` and a whole number")
}

pub fn seconds(word: &str) -> Result<Duration, &'static str> {
    let seconds = word.parse::<f64>().ok().filter(|&seconds| seconds >= 0.0);
    let seconds = seconds.ok_or("expected a number of seconds, such as 10 or 0.5")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}
