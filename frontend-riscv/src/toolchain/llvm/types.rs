//! How RISC-V lays out the types of a module.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{Module, syntax};

pub struct Types {
    /// The integer that is as wide as a pointer.
    pub word: &'static str,
    /// A pointer to bytes.
    pub pointer: &'static str,
    word_size: u64,
    structs: FxHashMap<String, String>,
    measured: RefCell<FxHashMap<String, Layout>>,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub size: u64,
    alignment: u64,
    pub has_array: bool,
}

impl Types {
    pub fn new(module: &Module, xlen: u32) -> Self {
        let structs = module.lines.iter().filter(|line| line.starts_with('%'));
        let structs = structs.filter_map(|line| line.split_once(" = type "));
        let texts = module.instructions().map(|it| &it.text).chain(&module.lines);
        let is_opaque = texts.into_iter().any(|text| syntax::has_word(text, "ptr"));
        Self {
            word: if xlen == 64 { "i64" } else { "i32" },
            pointer: if is_opaque { "ptr" } else { "i8*" },
            word_size: (xlen / 8).into(),
            structs: structs.map(|(name, body)| (name.into(), body.into())).collect(),
            measured: RefCell::default(),
        }
    }

    pub fn is_opaque(&self) -> bool {
        self.pointer == "ptr"
    }

    pub fn is_union(of: &str) -> bool {
        of.trim_start_matches(['%', '"']).starts_with("union.")
    }

    /// The same in every module: it has no names, and one type for all pointers.
    pub fn structure(&self, of: &str) -> String {
        match (Self::array(of), self.members(of)) {
            _ if Self::is_pointer(of) => "ptr".into(),
            (Some((length, element)), _) => format!("[{length} x {}]", self.structure(element)),
            (_, Some(members)) => {
                format!(
                    "{{{}}}",
                    Vec::from_iter(members.iter().map(|it| self.structure(it))).join(",")
                )
            }
            _ => of.into(),
        }
    }

    pub fn pointer_to(&self, of: &str) -> String {
        if self.is_opaque() { "ptr".into() } else { format!("{of}*") }
    }

    pub fn is_pointer(of: &str) -> bool {
        of == "ptr" || of.ends_with('*')
    }

    /// The length and the element of an array.
    pub fn array(of: &str) -> Option<(u64, &str)> {
        repeated(of.strip_prefix('[')?.strip_suffix(']')?)
    }

    /// The members of a struct.
    pub fn members<'a>(&'a self, of: &'a str) -> Option<Vec<&'a str>> {
        let body = self.body(of).trim_start_matches('<').trim_end_matches('>');
        Some(syntax::split(body.strip_prefix('{')?.strip_suffix('}')?, b','))
    }

    fn body<'a>(&'a self, of: &'a str) -> &'a str {
        self.structs.get(of).map_or(of, String::as_str)
    }

    pub fn layout(&self, of: &str) -> Layout {
        if let Some(&layout) = self.measured.borrow().get(of) {
            return layout;
        }
        let layout = self.measure(of);
        self.measured.borrow_mut().insert(of.into(), layout);
        layout
    }

    /// Where the member with this `index` starts in a struct.
    pub fn offset(&self, record: &str, index: usize) -> u64 {
        let (members, is_packed) =
            (self.members(record).unwrap_or_default(), self.body(record).starts_with('<'));
        let (mut start, mut end) = (0, 0_u64);
        for member in members.into_iter().take(index + 1).map(|it| self.layout(it)) {
            start = end.next_multiple_of(if is_packed { 1 } else { member.alignment });
            end = start.saturating_add(member.size);
        }
        start
    }

    fn measure(&self, of: &str) -> Layout {
        let scalar = |size: u64| Layout { size, alignment: size.max(1), has_array: false };
        if Self::is_pointer(of) {
            scalar(self.word_size)
        } else if let Some((length, element)) = Self::array(of) {
            let Layout { size, alignment, .. } = self.layout(element);
            Layout { size: size.saturating_mul(length), alignment, has_array: true }
        } else if let Some(members) = self.members(of) {
            let (mut whole, is_packed) = (scalar(0), self.body(of).starts_with('<'));
            for member in members.into_iter().map(|it| self.layout(it)) {
                let alignment = if is_packed { 1 } else { member.alignment };
                whole.size = whole.size.next_multiple_of(alignment) + member.size;
                whole.alignment = whole.alignment.max(alignment);
                whole.has_array |= member.has_array;
            }
            Layout { size: whole.size.next_multiple_of(whole.alignment), ..whole }
        } else if let Some((length, element)) = repeated(of.trim_matches(['<', '>'])) {
            scalar((length * self.layout(element).size).next_power_of_two())
        } else if let Some(bits) = of.strip_prefix('i').and_then(|it| it.parse::<u64>().ok()) {
            let alignment = bits.div_ceil(8).next_power_of_two().min(2 * self.word_size);
            Layout { size: bits.div_ceil(8).next_multiple_of(alignment), ..scalar(alignment) }
        } else {
            scalar(match of {
                "half" | "bfloat" => 2,
                "float" => 4,
                "double" => 8,
                _ => 16,
            })
        }
    }
}

fn repeated(text: &str) -> Option<(u64, &str)> {
    let (length, element) = text.split_once(" x ")?;
    Some((length.parse().ok()?, element))
}
