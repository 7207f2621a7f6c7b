//! Looks over the sources for what Yosys would leave out without a word.

use std::collections::HashMap;

use crate::tokens::words;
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
