//! Looks over the sources for what Yosys would leave out without a word.

use std::collections::HashMap;

use crate::{Error, Source};

/// Refuses a `bind`, and several modules that could each be the top one.
pub fn check(sources: &[Source], has_top: bool) -> Result<(), Error> {
    let (mut modules, mut uses) = (Vec::new(), HashMap::<&[u8], usize>::new());
    for source in sources {
        let mut previous: &[u8] = b"";
        for (line, word) in words(source.text) {
            match (previous, word) {
                (_, b"bind") => {
                    let cause = "`bind` is not supported, since Yosys does not carry it out".into();
                    return Err(Error { place: Some((source.file.into(), line)), cause });
                }
                (b"module", _) => modules.push(word),
                (b"endmodule", _) => {}
                _ => *uses.entry(word).or_default() += 1,
            }
            previous = word;
        }
    }
    modules.retain(|module| !uses.contains_key(module));
    modules.sort_unstable();
    modules.dedup();
    match modules[..] {
        [first, second, ..] if !has_top => {
            let [first, second] = [first, second].map(btor2::quote);
            Err(format!("both {first} and {second} could be the top module; name it").into())
        }
        _ => Ok(()),
    }
}

/// The words outside comments and strings, each with its line.
pub fn words(mut text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$`".contains(byte);
    let mut line = 1;
    let pieces = std::iter::from_fn(move || {
        let through = |end: &[u8]| {
            let found = text.windows(end.len()).skip(end.len()).position(|window| window == end);
            found.map_or(text.len(), |position| position + 2 * end.len())
        };
        let length = match text {
            [] => return None,
            [b'/', b'/', ..] => text.iter().take_while(|byte| !b"\r\n".contains(byte)).count(),
            [b'/', b'*', ..] => through(b"*/"),
            [b'"', ..] => through(b"\"").min(through(b"\n")),
            _ => text.iter().take_while(|byte| is_in_word(byte)).count().max(1),
        };
        let piece;
        (piece, text) = text.split_at(length);
        line += piece.iter().filter(|&&byte| byte == b'\n').count();
        Some((line, piece))
    });
    pieces.filter(move |(_, piece)| is_in_word(&piece[0]))
}
