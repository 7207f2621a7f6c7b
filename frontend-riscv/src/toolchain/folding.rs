//! Keeps clang from folding a `const` pointer to an array in a struct, or to a row.
//!
//! It puts the bare address in place of each use, which loses the bounds of the array, and no flag
//! stops that. So such a pointer loses its `const` in the preprocessed source. In C that changes
//! nothing else, as long as the program compiles and does not take the pointer's address.

use std::collections::BTreeSet;

use super::mentions::{is_in_name, mentions};

/// `text` without that `const` on the pointers with these `names`. `None` if there is none to drop.
pub fn unfolded(text: &str, names: &BTreeSet<&str>) -> Option<String> {
    let is_derived = |after: &str| {
        let value = after.strip_prefix('=').and_then(|it| it.split(';').next());
        value.is_some_and(|it| it.contains(['.', '[']) || it.contains("->"))
    };
    let mut changed = text.to_owned();
    for name in names {
        let all = Vec::from_iter(mentions(text, name));
        let escapes = all.iter().any(|it| it.has_ampersand() && !it.after.starts_with(['[', '-']));
        if escapes || !all.iter().any(|it| is_derived(it.after)) {
            continue;
        }
        // An `extern` declaration has to agree with the definition.
        for declarator in all.iter().filter(|it| is_derived(it.after) || it.after.starts_with(';'))
        {
            let before = declarator.before;
            let start = before.trim_end_matches(|it: char| is_in_name(it) || it.is_whitespace());
            for word in before[start.len()..].split_whitespace().filter(|it| *it == "const") {
                let at = word.as_ptr().addr() - text.as_ptr().addr();
                changed.replace_range(at..at + word.len(), &" ".repeat(word.len()));
            }
        }
    }
    (changed != text).then_some(changed)
}
