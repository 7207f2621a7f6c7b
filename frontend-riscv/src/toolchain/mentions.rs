//! Where preprocessed C names a variable, for what clang has folded out of the IR.

/// The text on either side of a name, without the blanks next to it.
pub struct Mention<'a> {
    pub before: &'a str,
    pub after: &'a str,
}

pub fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn mentions<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = Mention<'a>> {
    let sides = text.match_indices(name).map(|(at, _)| (&text[..at], &text[at + name.len()..]));
    sides
        .filter(|(before, after)| !before.ends_with(is_in_name) && !after.starts_with(is_in_name))
        .map(|(before, after)| Mention { before: before.trim_end(), after: after.trim_start() })
}

impl Mention<'_> {
    fn operator_before(&self) -> &str {
        self.before.trim_end_matches([' ', '\t', '\n', '('])
    }

    /// Whether `&` may be applied to the variable, or to a part of it.
    pub fn has_ampersand(&self) -> bool {
        self.operator_before().ends_with('&') && !self.operator_before().ends_with("&&")
    }

    /// Whether an array of arrays may be taken for one array, as in `(char *)m` or `&m[0][0]`.
    pub fn is_flattening(&self) -> bool {
        match self.after.starts_with('[') {
            true => self.has_ampersand() && self.after.starts_with("[0][0]"),
            false => self.has_ampersand() || self.operator_before().ends_with("*)"),
        }
    }

    /// Whether a number may be added to the variable or to a part of it, or taken from that.
    pub fn has_offset(&self) -> bool {
        let mut depth = 0_usize;
        let rest = self.after.trim_start_matches(|it: char| {
            let is_in_index = depth > 0;
            depth = (depth + usize::from(it == '[')).saturating_sub((it == ']').into());
            is_in_index || is_in_name(it) || it.is_whitespace() || "[.)".contains(it)
        });
        rest.starts_with(['+', '-']) || self.operator_before().ends_with('+')
    }
}
