//! Verdicts, and how rotor, rIC3 and btormc spell them on standard output.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Ordered so that the verdict on several properties is the greatest of theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Proved,
    /// Only within a bound, so it neither solves an instance nor contradicts anything.
    Unreachable,
    Unknown,
    Reachable,
}

impl Verdict {
    fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Unreachable => "unreachable",
            Self::Unknown => "unknown",
            Self::Reachable => "reachable",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Proved, Self::Unreachable, Self::Unknown, Self::Reachable]
            .into_iter()
            .find(|verdict| verdict.name() == name)
    }

    pub fn is_final(self) -> bool {
        matches!(self, Self::Proved | Self::Reachable)
    }

    pub fn contradicts(self, other: Self) -> bool {
        self.is_final() && other.is_final() && self != other
    }

    /// Finds the verdict in all that a tool printed.
    pub fn recognise(output: &str) -> Option<Self> {
        Self::in_json(output).or_else(|| output.lines().filter_map(Self::in_line).max())
    }

    fn in_json(text: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Answer {
            verdict: Verdict,
        }
        serde_json::from_str::<Answer>(text).ok().map(|answer| answer.verdict)
    }

    fn in_line(line: &str) -> Option<Self> {
        let (key, value) = line.split_once(':').unwrap_or(("", line));
        match (key.trim().to_lowercase().as_str(), value.trim().to_lowercase().as_str()) {
            ("verdict", name) => Self::from_name(name),
            ("", "unsat") => Some(Self::Proved),
            ("", "sat") => Some(Self::Reachable),
            ("", "unknown") => Some(Self::Unknown),
            _ => Self::in_json(line),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{self, *};

    #[test]
    fn each_tool_is_understood() {
        for (output, verdict) in [
            ("verdict  : proved\nelapsed  : 1ms\n", Some(Proved)),
            ("verdict  : unreachable\nbound    : 9\n", Some(Unreachable)),
            ("{\n  \"verdict\": \"reachable\",\n  \"step\": 3\n}\n", Some(Reachable)),
            ("{\"error\": \"sat\"}\n", None),
            ("unsat\nb0\n", Some(Proved)),
            ("unsat\nb0\nsat\nb1\n@0\n.\n", Some(Reachable)),
            ("UNSAT\n", Some(Proved)),
            ("SAT\n", Some(Reachable)),
            ("solver: sat\nsaturating\n", None),
        ] {
            assert_eq!(Verdict::recognise(output), verdict, "{output}");
        }
    }
}
