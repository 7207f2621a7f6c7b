//! The time limits that a flag or a results file may give.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};

/// Keeps out what no clock can measure and no `Duration` can hold.
const SECONDS: RangeInclusive<f64> = 0.001..=1e9;
const EXPECTED: &str = "expected a number of seconds from 0.001 to 1e9";

pub fn parse(text: &str) -> Result<f64> {
    check(text.parse().ok().context(EXPECTED)?)
}

pub fn check(seconds: f64) -> Result<f64> {
    ensure!(SECONDS.contains(&seconds), EXPECTED);
    Ok(seconds)
}
