//! The names of types, in casts and `sizeof`.

use binary::dwarf::{Entry, Shape, Type};
use binary::softfloat::Format;

use super::names::agreed;
use super::{Compiled, Compiler};

impl Compiler<'_> {
    /// The type that a row of words spells, such as `unsigned long` or `uint8_t`.
    pub(super) fn named_type(&self, words: &[&str]) -> Compiled<Option<Type>> {
        let words: Vec<&str> =
            words.iter().copied().filter(|word| !["const", "volatile"].contains(word)).collect();
        let count = |wanted| words.iter().filter(|&&word| word == wanted).count();
        let keywords = ["signed", "unsigned", "char", "short", "int", "long"];
        Ok(Some(match words[..] {
            [] => return Ok(None),
            ["result"] if self.has_result => return Ok(None),
            [name] if self.parameters().iter().any(|parameter| parameter.name == name) => {
                return Ok(None);
            }
            ["void"] => Type::void(),
            ["bool" | "_Bool"] => Type::new("bool", 1, Shape::Boolean),
            ["float"] => Type::float(Format::Single),
            ["double"] => Type::float(Format::Double),
            ["long", "double"] => Type::new("long double", 16, Shape::Float),
            ["size_t" | "uintptr_t"] => self.long(false),
            ["ssize_t" | "intptr_t" | "ptrdiff_t"] => self.long(true),
            _ if words.iter().all(|word| keywords.contains(word)) => {
                // A plain `char` is unsigned on RISC-V.
                let is_signed = count("unsigned") == 0 && count("char") <= count("signed");
                let size = match (count("char"), count("short"), count("long")) {
                    (0, 0, 0) => 4,
                    (0, 0, 1) => self.word_size(),
                    (0, 0, _) => 8,
                    (0, ..) => 2,
                    _ => 1,
                };
                Type::integer(size, is_signed)
            }
            [name] => {
                let sized = [1, 2, 4, 8]
                    .map(|size| [true, false].map(|is_signed| Type::integer(size, is_signed)));
                match sized.into_iter().flatten().find(|of| of.name == name) {
                    Some(of) => of,
                    None => return self.typedef(name),
                }
            }
            _ => return Ok(None),
        }))
    }

    fn typedef(&self, name: &str) -> Compiled<Option<Type>> {
        let debug = &self.program.debug;
        let typedefs =
            self.nearest(debug.typedefs().filter(|entry| entry.name().as_deref() == Some(name)));
        // A typedef of another file hides no value.
        if typedefs.first().is_some_and(|first| !self.is_own(first))
            && (self.global(name)?.is_some() || self.enumerator(name)?.is_some())
        {
            return Ok(None);
        }
        agreed(typedefs.iter().map(Entry::declared_type), |a, b| debug.are_alike(a, b), name)
    }
}
