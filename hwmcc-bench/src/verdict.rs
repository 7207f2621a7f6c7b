//! Verdicts, and how rotor, rIC3 and btormc spell them on standard output.

pub use engine::VerdictKind as Verdict;
use serde::Deserialize;

/// `unreachable` holds only within a bound, so it neither solves an instance nor contradicts anything.
pub fn is_final(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::Proved | Verdict::Reachable)
}

pub fn named(name: &str) -> Option<Verdict> {
    serde_json::from_value(name.into()).ok()
}

/// Finds the verdict in all that a tool printed.
pub fn recognise(output: &str) -> Option<Verdict> {
    in_json(output).or_else(|| output.split(['\n', '\r']).filter_map(in_line).max())
}

fn in_json(text: &str) -> Option<Verdict> {
    #[derive(Deserialize)]
    struct Answer {
        verdict: Verdict,
    }
    serde_json::from_str::<Answer>(text).ok().map(|answer| answer.verdict)
}

fn in_line(line: &str) -> Option<Verdict> {
    let (key, value) = line.split_once(':').unwrap_or(("", line));
    match (key.trim().to_lowercase().as_str(), value.trim().to_lowercase().as_str()) {
        ("verdict", name) => named(name),
        ("", "unsat") => Some(Verdict::Proved),
        ("", "sat") => Some(Verdict::Reachable),
        ("", "unknown") => Some(Verdict::Unknown),
        _ => in_json(line),
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;

    #[test]
    fn each_tool_is_understood() {
        for (output, verdict) in [
            ("verdict  : proved\nelapsed  : 1ms\n", Some(Proved)),
            ("verdict  : unreachable\nbound    : 9\n", Some(Unreachable)),
            ("{\n  \"verdict\": \"reachable\",\n  \"step\": 3\n}\n", Some(Reachable)),
            ("{\"error\": \"sat\"}\n", None),
            ("unsat\nb0\n", Some(Proved)),
            ("frame 7\runsat\n", Some(Proved)),
            ("unsat\nb0\nsat\nb1\n@0\n.\n", Some(Reachable)),
            ("UNSAT\n", Some(Proved)),
            ("SAT\n", Some(Reachable)),
            ("solver: sat\nsaturating\n", None),
        ] {
            assert_eq!(super::recognise(output), verdict, "{output}");
        }
    }
}
