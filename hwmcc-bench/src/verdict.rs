//! Verdicts, and how rotor, rIC3, btormc and AIGER witnesses spell them on standard output.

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
    in_json(output).or_else(|| {
        let lines = output.split(['\n', '\r']).filter(|line| !line.is_empty());
        let headers = lines.clone().zip(lines.clone().skip(1)).filter_map(in_aiger_header);
        lines.filter_map(in_line).chain(headers).max()
    })
}

/// An AIGER witness starts with a status and, on the next line, properties such as `b0` or `j0`.
/// A digit alone is no verdict: it may as well be a depth, or a step of a trace with one input.
fn in_aiger_header((status, properties): (&str, &str)) -> Option<Verdict> {
    let is_index = |text: &str| text.trim_end().parse::<u32>().is_ok();
    let are_properties = properties.strip_prefix(['b', 'j'])?.split(['b', 'j']).all(is_index);
    match status.trim_end() {
        "0" if are_properties => Some(Verdict::Proved),
        "1" if are_properties => Some(Verdict::Reachable),
        "2" if are_properties => Some(Verdict::Unknown),
        _ => None,
    }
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
            ("UNSAT\n0\n", Some(Proved)),
            ("u7\n0\nb0\n.\n", Some(Proved)),
            ("1\r\nj0\r\n0\r\n0\r\n.\r\n", Some(Reachable)),
            ("0\nb0\n.\n1\nb1b2\n0\n0\n.\n", Some(Reachable)),
            ("2\nb0\n.\n", Some(Unknown)),
            ("0\n1\n", None),
            ("1\nbound 1\n0\nb\n", None),
            ("solver: sat\nsaturating\n", None),
        ] {
            assert_eq!(super::recognise(output), verdict, "{output}");
        }
    }
}
