//! The prototype of each call. clang has lowered records to scalars and pairs of words, so only
//! the RISC-V convention for those is left to apply.

use binary::abi::Slot;
use binary::isa::Register;
use btor2::word::mask;
use rustc_hash::FxHashMap;

use crate::prototype::{
    Argument, CallSites, Pointee, Promise, Prototype, RETURNING_TWICE, Returned,
};
use crate::toolchain::llvm::{DebugTypes, Function, Instruction, Module, Operand, Types, syntax};
use crate::toolchain::target::Target;

const PURE: [&str; 4] = ["readonly", "readnone", "memory(read)", "memory(none)"];
const ALLOCATING: [&str; 2] = ["noalias", "allocsize"];
const PROMISES: [&str; 4] = ["builtin", "nonnull", "nocallback", "memory"];
const FLOAT_REGISTERS: u64 = 8;

struct Reader<'a> {
    target: &'a Target,
    types: Types,
    /// What follows the name of each group of attributes and of each location.
    definitions: FxHashMap<&'a str, &'a str>,
}

/// The slots that the arguments so far have taken.
#[derive(Default)]
struct Taken {
    words: u64,
    floats: u64,
}

/// A callee is left out if one of its calls is not understood.
pub fn sites(module: &Module, target: &Target) -> CallSites {
    let lines = module.lines.iter().map(|it| it.trim_start_matches("attributes "));
    let definitions = lines.filter_map(|it| it.split_once(" = ")).collect();
    let reader = Reader { target, types: Types::new(module, target.xlen), definitions };
    let (debug, mut sites, mut unread) =
        (DebugTypes::new(module), CallSites::default(), Vec::new());
    // The other build may make such a call, or take its inline definition.
    let inline =
        module.functions.iter().filter(|it| syntax::has_word(&it.header, "available_externally"));
    let inline = Vec::from_iter(inline.map(|it| &it.name()[1..]));
    for function in &module.functions {
        let locals = reader.locals(function, &debug);
        for (instruction, next) in function.instructions().zip(function.instructions().skip(1)) {
            let Some(call) = instruction.call().filter(|it| it.callee.starts_with(['@', '%', '(']))
            else {
                continue;
            };
            let name = syntax::words(call.callee).find_map(|it| it.strip_prefix('@'));
            if name.is_some_and(|it| it.starts_with("llvm.")) {
                continue;
            }
            let callee = name.map(String::from);
            // UBSan has put its check in the place of `noreturn`.
            let is_last = next.opcode() == "unreachable"
                || next.text.starts_with("br i1 false") && next.metadata.contains("!nosanitize");
            let least = if name.is_some_and(|it| inline.contains(&it)) {
                Promise::Other
            } else {
                Promise::None
            };
            match reader.prototype(instruction, &locals).map(|it| Prototype {
                never_returns: it.never_returns || is_last,
                promise: it.promise.max(least),
                ..it
            }) {
                Some(it) => sites.0.entry(callee).or_default().push((reader.line(instruction), it)),
                None => unread.push(callee),
            }
        }
    }
    sites.0.retain(|callee, _| !unread.contains(callee));
    sites
}

impl Reader<'_> {
    fn line(&self, instruction: &Instruction) -> u64 {
        let location = instruction.location().and_then(|it| self.definitions.get(it));
        let line =
            location.and_then(|it| syntax::words(it).skip_while(|word| *word != "line").nth(1));
        line.and_then(|it| it.parse().ok()).unwrap_or(0)
    }

    /// The named variables of a function, by each value that is their address.
    fn locals<'f>(
        &self,
        function: &'f Function,
        debug: &DebugTypes,
    ) -> FxHashMap<&'f str, Pointee> {
        let (declared, mut locals) = (debug.variables(function), FxHashMap::default());
        for instruction in function.instructions() {
            let Some(name) = instruction.result.as_deref() else { continue };
            let local = match (instruction.opcode(), &instruction.operands()[..]) {
                ("alloca", &[of, alignment]) if alignment.starts_with("align ") => {
                    declared.get(name).map(|it| Pointee {
                        size: self.types.layout(of).size,
                        is_writable: !debug.is_constant(it),
                    })
                }
                ("bitcast" | "getelementptr", operands)
                    if operands.iter().skip(2).all(|it| it.ends_with(" 0")) =>
                {
                    instruction.derived_from().and_then(|it| locals.get(it).copied())
                }
                _ => None,
            };
            locals.extend(local.map(|it| (name, it)));
        }
        locals
    }

    fn prototype(
        &self,
        instruction: &Instruction,
        locals: &FxHashMap<&str, Pointee>,
    ) -> Option<Prototype> {
        let call = instruction.call()?;
        let (before, (result, listed)) =
            (&instruction.text[..call.range.start], instruction.call_type()?);
        let group =
            syntax::words(&instruction.text[call.range.end..]).find(|it| it.starts_with('#'));
        let attributes = group.and_then(|it| self.definitions.get(it).copied()).unwrap_or_default();
        let has = |word: &str| syntax::has_word(attributes, word) || syntax::has_word(before, word);
        if has("returns_twice")
            || RETURNING_TWICE.iter().any(|it| syntax::has_word(call.callee, &format!("@{it}")))
        {
            return None;
        }
        let named = listed.iter().take_while(|it| **it != "...").count();
        let (mut taken, mut arguments) = (Taken::default(), Vec::new());
        for (position, text) in call.arguments.iter().enumerate() {
            let Operand { of, value } = Operand::parse(text);
            let is_extended = ["signext", "zeroext"].iter().any(|it| syntax::has_word(text, it));
            let local = locals.get(value).copied();
            arguments.extend(self.place(of, position >= named, &mut taken)?.into_iter().map(
                |(slot, bits)| Argument {
                    slot,
                    bits: mask(if is_extended && matches!(slot, Slot::Register(_)) {
                        self.target.xlen
                    } else {
                        bits
                    }),
                    is_defined: syntax::has_word(text, "noundef"),
                    may_be_address: bits == self.target.xlen,
                    local,
                },
            ));
        }
        let promise = match PURE.iter().any(|it| attributes.contains(it)) {
            true => Promise::Pure,
            false if PROMISES.into_iter().any(has) => Promise::Other,
            false if ALLOCATING.into_iter().any(has) => Promise::Fresh,
            false => Promise::None,
        };
        let result = self.returned(result, before);
        Some(Prototype { arguments, result, never_returns: has("noreturn"), promise })
    }

    /// Each slot of the next argument, with how many of its bits that takes.
    fn place(&self, of: &str, is_variadic: bool, taken: &mut Taken) -> Option<Vec<(Slot, u32)>> {
        let (xlen, bits) = (self.target.xlen, u32::try_from(8 * self.types.layout(of).size).ok()?);
        if self.is_hard_float(of) && !is_variadic && taken.floats < FLOAT_REGISTERS {
            taken.floats += 1;
            return Some(vec![(
                Slot::Register(Register::argument(taken.floats - 1).float()),
                bits,
            )]);
        } else if bits > 2 * xlen || of.starts_with(['<', '{', '%']) && !Types::is_pointer(of) {
            return None;
        }
        let is_embedded = self.target.abi.ends_with('e');
        let registers = if is_embedded { 6 } else { 8 };
        let is_aligned = bits > xlen && Types::array(of).is_none() && !is_embedded;
        if is_aligned && (is_variadic || taken.words >= registers) {
            taken.words = taken.words.next_multiple_of(2);
        }
        let piece = |_| {
            taken.words += 1;
            let slot = match (taken.words - 1).checked_sub(registers) {
                Some(index) => Slot::Stack(index),
                None => Slot::Register(Register::argument(taken.words - 1)),
            };
            (slot, if of == "i1" { 1 } else { bits.min(xlen) })
        };
        Some((0..bits.div_ceil(xlen)).map(piece).collect())
    }

    fn is_hard_float(&self, of: &str) -> bool {
        of == "float" && self.target.abi.ends_with(['f', 'd'])
            || of == "double" && self.target.abi.ends_with('d')
    }

    /// `attributes` has those of the result.
    fn returned(&self, of: &str, attributes: &str) -> Returned {
        let is_signed = syntax::has_word(attributes, "signext");
        let integer = of.strip_prefix('i').and_then(|it| it.parse().ok());
        match integer {
            _ if of == "void" => Returned::Nothing,
            _ if self.is_hard_float(of) => {
                Returned::Float { bits: 8 * self.types.layout(of).size as u32 }
            }
            Some(bits) if is_signed || syntax::has_word(attributes, "zeroext") => {
                Returned::Integer { bits, is_signed }
            }
            _ if Types::is_pointer(of) || of == self.types.word => {
                Returned::Integer { bits: self.target.xlen, is_signed }
            }
            _ => Returned::ANY,
        }
    }
}
