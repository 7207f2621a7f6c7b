//! Demands of an AIGER witness what `aigsim -c` does not.

/// After the status `1`, aigsim fails unless the trace starts in an initial state and, while the
/// constraints hold, reaches each claimed bad state or closes a fair loop for each claimed justice
/// property. But it exits 0 on the status `0` or `2`, which has no trace, so the claim has to be
/// demanded here.
pub fn claims_a_property(witness: &[u8]) -> bool {
    // aigsim skips comments (`c`) and reports of a safe depth (`u`).
    let mut lines = witness
        .split(|&byte| byte == b'\n')
        .filter(|line| !matches!(line.first(), Some(b'c' | b'u')));
    matches!(
        (lines.next(), lines.next()),
        (Some(b"1"), Some([b'b' | b'j', digit, ..])) if digit.is_ascii_digit()
    )
}
