//! What a function that is checked alone has to know of the code that it will be linked with.

use super::{Instrumenter, Purpose};
use crate::environment::{Annotation, Violation};
use crate::toolchain::llvm::{Function, Module, Operand, Types, syntax};

/// Those that rotor supplies. No pointer of theirs may be null (C11 7.24.1).
#[rustfmt::skip]
const STRING_FUNCTIONS: [&str; 13] = [
    "@memset", "@memcpy", "@memmove", "@memcmp", "@memchr", "@strlen", "@strcmp", "@strncmp",
    "@strcpy", "@strchr", "@strrchr", "@strspn", "@strcspn",
];

/// The symbols that may stay undefined.
pub fn weak_imports(module: &Module) -> Vec<String> {
    let declared = module.lines.iter().filter(|it| syntax::has_word(it, "extern_weak"));
    declared
        .filter_map(|it| syntax::words(it).find(|it| it.starts_with('@')))
        .map(String::from)
        .collect()
}

impl Instrumenter<'_> {
    pub(super) fn judge_library_calls(&self, function: &mut Function, weak_imports: &[String]) {
        function.rewrite(|instruction, out| {
            if syntax::words(&instruction.text).any(|word| weak_imports.iter().any(|it| it == word))
            {
                self.annotate(out, Annotation::Weak, self.word("0"), None);
            }
            let is_volatile_copy = instruction
                .intrinsic("mem")
                .is_some_and(|it| it.last().is_some_and(|it| it.value == "true"));
            let asks_optimiser = instruction.intrinsic("objectsize").is_some();
            if self.purpose == Purpose::Reference && (is_volatile_copy || asks_optimiser) {
                self.annotate(out, Annotation::Unspecified, self.word("0"), None);
            }
            // Two pointers into one array are a whole number of elements apart.
            if let (true, Some(distance)) =
                (instruction.text.starts_with("sdiv exact "), instruction.operand(0))
            {
                // The back end would fold a remainder by a constant, as the division is exact.
                let size = instruction.operands()[1];
                let rest = out.value(match size.parse::<u64>() {
                    Ok(size) if size.is_power_of_two() => format!("and {distance}, {}", size - 1),
                    _ => format!("srem {distance}, {size}"),
                });
                let is_whole = out.value(format!("icmp eq {} {rest}, 0", distance.of));
                self.require(out, &is_whole, Violation::Domain);
            }
            // UBSan does not look at `__builtin_abs`, which is undefined for the least number.
            if let Some(value) = instruction.operand(0).filter(|_| instruction.is_named("%abscond"))
            {
                let least = -1_i128 << (8 * self.types.layout(value.of).size - 1);
                let fits = out.value(format!("icmp ne {value}, {least}"));
                self.require(out, &fits, Violation::Domain);
            }
            let call = instruction.call().filter(|it| STRING_FUNCTIONS.contains(&it.callee));
            let arguments =
                call.map(|it| it.arguments.iter().map(|it| Operand::parse(it)).collect());
            for pointer in arguments.or_else(|| instruction.intrinsic("mem")).unwrap_or_default() {
                if Types::is_pointer(pointer.of) {
                    let is_object = out.value(format!("icmp ne {pointer}, null"));
                    self.require(out, &is_object, Violation::Domain);
                }
            }
            out.keep(instruction);
        });
    }
}
