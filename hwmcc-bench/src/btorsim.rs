//! Works around the faults of btorsim, without the help of rotor's own parser.

/// Ids are multiplied by this, which leaves room for the lines that spell out an `sra`.
const SPACING: i64 = 8;

/// btorsim fails unless each claimed property is reached while the constraints hold. But it exits
/// 0 on a file that claims nothing, such as an empty one, so the claim has to be demanded here.
pub fn claims_a_property(witness: &[u8]) -> bool {
    // Not `lines`: btorsim skips a header that ends in a carriage return.
    let mut lines = witness
        .split(|&byte| byte == b'\n')
        .skip_while(|line| line.is_empty() || line.starts_with(b";"));
    matches!(
        (lines.next(), lines.next().map(<[u8]>::trim_ascii_start)),
        (Some(b"sat"), Some([b'b', digit, ..])) if digit.is_ascii_digit()
    )
}

/// On a line such as `6 bad -2`, btorsim indexes an array with the negative id, and then accepts
/// false witnesses. No model of the built-in manifest has such a line.
pub fn is_misled_by(model: &str) -> bool {
    lines(model).any(|words| {
        matches!(words[..], [_, "bad" | "constraint", operand, ..] if operand.starts_with('-'))
    })
}

/// btorsim's `sra` ignores the sign. Gives the same model with `srl` in its place, if it has any.
pub fn without_sra(model: &str) -> Option<String> {
    lines(model).find(|words| words.get(1) == Some(&"sra"))?;
    lines(model).map(|words| respell(&words)).collect()
}

fn respell(words: &[&str]) -> Option<String> {
    let spaced = |word: &str| word.parse::<i64>().ok()?.checked_mul(SPACING);
    if let [id, "sra", sort, word, amount, ..] = *words {
        let [id, sort, word, amount] = [spaced(id)?, spaced(sort)?, spaced(word)?, spaced(amount)?];
        let [bit, zero, is_negative, plain, flipped] = [5, 4, 3, 2, 1].map(|back| id - back);
        return Some(format!(
            "{bit} sort bitvec 1\n\
             {zero} zero {sort}\n\
             {is_negative} slt {bit} {word} {zero}\n\
             {plain} srl {sort} {word} {amount}\n\
             {flipped} srl {sort} {} {amount}\n\
             {id} ite {sort} {is_negative} -{flipped} {plain}\n",
            -word
        ));
    }
    let operands = operand_positions(words)?;
    let respelled = words.iter().enumerate().map(|(position, &word)| {
        let is_id = position == 0 || operands.contains(&position);
        if is_id { Some(spaced(word)?.to_string()) } else { Some(word.into()) }
    });
    Some(respelled.collect::<Option<Vec<_>>>()?.join(" ") + "\n")
}

/// Where a line names sorts and other lines.
fn operand_positions(words: &[&str]) -> Option<std::ops::Range<usize>> {
    Some(match *words.get(1)? {
        "sort" if words.get(2) == Some(&"bitvec") => 0..0,
        "sort" => 3..5,
        "justice" => 3..words.get(2)?.parse::<usize>().ok()?.checked_add(3)?,
        "input" | "state" | "zero" | "one" | "ones" | "const" | "constd" | "consth" => 2..3,
        "bad" | "constraint" | "fair" | "output" => 2..3,
        "not" | "inc" | "dec" | "neg" | "redand" | "redor" | "redxor" => 2..4,
        "slice" | "uext" | "sext" => 2..4,
        "ite" | "write" => 2..6,
        _ => 2..5,
    })
}

/// The words of each line that has any, up to its comment.
fn lines(model: &str) -> impl Iterator<Item = Vec<&str>> {
    let words = |line| str::split_whitespace(line).take_while(|word| !word.starts_with(';'));
    model.lines().map(move |line| Vec::from_iter(words(line))).filter(|words| !words.is_empty())
}

#[cfg(test)]
mod tests {
    use super::{is_misled_by, without_sra};

    #[test]
    fn btorsim_is_not_trusted_with_negated_properties() {
        assert!(is_misled_by("2 input 1\n3 bad -2\n"));
        assert!(is_misled_by("2 input 1\n3 constraint -2\n4 bad 2\n"));
        assert!(!is_misled_by("; bad -2\n2 input 1\n3 and 1 2 -2\n4 bad 3\n"));
    }

    #[test]
    fn only_ids_change_when_sra_is_spelled_out() {
        let model = "1 sort bitvec 4 ; a nibble\n2 input 1 7\n3 constd 1 2\n4 sra 1 -2 3\n\
                     5 sort bitvec 1\n6 slice 5 4 3 3\n7 bad 6 9\n";
        let spelled = "8 sort bitvec 4\n16 input 8 7\n24 constd 8 2\n\
                       27 sort bitvec 1\n28 zero 8\n29 slt 27 -16 28\n30 srl 8 -16 24\n\
                       31 srl 8 16 24\n32 ite 8 29 -31 30\n\
                       40 sort bitvec 1\n48 slice 40 32 3 3\n56 bad 48 9\n";
        assert_eq!(without_sra(model).unwrap(), spelled);
        assert_eq!(without_sra("1 sort bitvec 4\n2 input 1 sra\n"), None);
    }
}
