//! Gives code to the functions of `<string.h>` that an object file imports, for a comparison.
//! Compilers call them in place of loops, loads and stores, so their calls are no events.

use binary::abi::Slot;
use binary::elf::{Image, Symbol};
use binary::isa::{Instruction, Register};

use super::assemble::{LENGTH, assemble, lines};
use crate::prototype::{Argument, Promise, Prototype, Returned};

const LIBRARY: &str = concat!(include_str!("library/strings.s"), ".return:\nret");
const POINTER: Returned = Returned::Bits([u64::MAX, 0, 0, 0]);
const INT: Returned = Returned::Integer { bits: 32, is_signed: true };

/// Each with the number of its arguments, its result, and whether it writes no memory.
const FUNCTIONS: [(&str, u64, Returned, bool); 15] = [
    ("memset", 3, POINTER, false),
    ("memcpy", 3, POINTER, false),
    ("memmove", 3, POINTER, false),
    ("strcpy", 2, POINTER, false),
    ("stpcpy", 2, POINTER, false),
    ("strncpy", 3, POINTER, false),
    ("strcat", 2, POINTER, false),
    ("strncat", 3, POINTER, false),
    ("memcmp", 3, INT, true),
    ("bcmp", 3, INT, true),
    ("strcmp", 2, INT, true),
    ("strncmp", 3, INT, true),
    ("strlen", 1, POINTER, true),
    ("memchr", 3, POINTER, true),
    ("strchr", 2, POINTER, true),
];

/// The instructions that `image` lacks for that, by their addresses. An import has room for all of
/// the library, after a jump to its own part.
pub fn string_functions(image: &Image) -> Vec<(u64, Instruction)> {
    let imports = FUNCTIONS.iter().filter_map(|(name, ..)| image.symbols.named(name));
    let is_missing = |it: &&Symbol| {
        image.import_area.contains(&it.address) && !image.patches.contains_key(&it.address)
    };
    let body = |Symbol { name, address, .. }: &Symbol| {
        let lines = lines(LIBRARY);
        let before = lines.iter().take_while(|it| !it.labels.contains(&&name[..])).count();
        let offset = (before as i64 + 1) * LENGTH as i64;
        let jump = Instruction::Jal { rd: Register::ZERO, offset };
        let code = assemble(&lines, image.xlen / 8, 0, &mut Vec::new());
        (*address..).step_by(LENGTH as usize).zip([jump].into_iter().chain(code))
    };
    imports.filter(is_missing).flat_map(body).collect()
}

/// How one of them is called.
pub fn supplied_prototype(name: &str) -> Option<Prototype> {
    let &(_, count, result, is_pure) = FUNCTIONS.iter().find(|it| it.0 == name)?;
    let argument = |index| Argument {
        slot: Slot::Register(Register::argument(index)),
        bits: u64::MAX,
        is_defined: true,
        may_be_address: true,
        local: None,
    };
    let promise = if is_pure { Promise::Pure } else { Promise::Other };
    Some(Prototype {
        arguments: (0..count).map(argument).collect(),
        result,
        never_returns: false,
        promise,
    })
}
