//! Two builds of one source in one program: the user's, and a sanitised reference.
//!
//! The reference uses the variables and literals of the optimised build, where they are. So an
//! address means the same to both, and may be stored, returned and compared like any number.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use binary::elf::{Home, Referent, Symbol, SymbolKind};
use binary::ranges::{RangeSet, extent};

use super::Build;
use super::bind::{Used, bind, escaping_functions};
use super::facts::StaticUses;
use super::files::{read, undefined};
use super::folder::{BuildError, Limits};
use super::instrument::Purpose;
use super::unit::{CODE, IMPORTS, REFERENCE, UnitBuild, VARIABLES, load};
use crate::program::UnsharedObjects;
use crate::{Error, Program};

/// Both compilers define the left shift of any `int`, and firmware counts on that.
const REFERENCE_FLAGS: [&str; 3] =
    ["-fno-sanitize=shift-base", "-fno-fast-math", "-ffp-contract=off"];

/// How many pointers from one constant to another are followed.
const MAX_DEPTH: usize = 3;

const NAMES_OF_FUNCTIONS: [&str; 3] = ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"];

pub struct PairedBuild {
    pub program: Program,
    /// In the order of the reference, which is that of the source.
    pub functions: Vec<Counterparts>,
}

/// One function of the source.
pub struct Counterparts {
    pub name: String,
    pub reference: u64,
    /// Absent if the optimiser has left no such function.
    pub optimised: Option<u64>,
    /// Whether the optimiser knows all its callers, and so need not keep to the ABI or the source.
    pub is_internal: bool,
}

/// How the symbols of the reference relate to those of the optimised build.
#[derive(Default)]
struct Pairing {
    addresses: BTreeMap<String, u64>,
    /// The parts of a split variable go to their places in the reference's.
    parts: BTreeMap<String, u64>,
    /// The reference's variables that the optimiser has found never to change. A write to one ends a proof.
    unchanging: RangeSet,
    unshared: UnsharedObjects,
}

impl PairedBuild {
    pub fn new(build: &Build, source: &Path, limits: Limits) -> Result<Self, Error> {
        let fail = |error: BuildError| error.about(source);
        let refuse = |cause: String| fail(cause.into());
        let unit = UnitBuild::new(build, source, Purpose::Reference, limits).map_err(fail)?;
        let optimised = unit.optimised().map_err(fail)?;
        let mut escaping =
            read(&optimised).and_then(|bytes| escaping_functions(&bytes)).map_err(refuse)?;
        let mut flags = Vec::from(REFERENCE_FLAGS);
        flags.extend(build.has_strict_aliasing().then_some("-fstrict-aliasing"));
        // With that, UBSan traps on an offset from a null pointer.
        let has_object_at_null =
            build.flags.iter().any(|it| it == "-fno-delete-null-pointer-checks");
        flags.extend((!has_object_at_null).then_some("-fdelete-null-pointer-checks"));
        let imports = undefined(std::slice::from_ref(&optimised), true).map_err(refuse)?;
        let (reference, facts) = unit.sanitised("reference.o", &flags, &imports).map_err(fail)?;
        escaping.extend(facts.used);
        unit.localise(&reference).map_err(fail)?;

        let objects = [optimised, reference.clone()];
        let apart = unit.link(&objects, None, false).map_err(fail)?;
        // Until imports have addresses, all pointers to them are alike.
        let draft = load(source, &unit.link(&objects, Some(&apart), false).map_err(fail)?)?;
        let functions = functions(&draft, &escaping);
        let Pairing { mut addresses, parts, unchanging, mut unshared } =
            Pairing::of(&draft, &facts.statics);
        let unaddressed = facts
            .statics
            .unaddressed
            .iter()
            .filter_map(|it| draft.image.symbols.object_at(*addresses.get(it)?));
        unshared.unaddressed.extend(unaddressed.map(Symbol::range));
        let callable = functions.iter().filter(|function| !function.is_internal);
        addresses.extend(
            callable.filter_map(|function| Some((function.name.clone(), function.optimised?))),
        );
        let address = |used: Used| match used {
            Used::Symbol(name) => addresses.get(name).copied(),
            Used::Literal(text) => find_literal(&draft, text),
        };
        let relocated = load(source, &unit.link(&objects, None, true).map_err(fail)?)?;
        let part = |used: Used| {
            if let Used::Symbol(name) = used { parts.get(name).copied() } else { None }
        };
        rebind(&objects[0], part).and_then(|()| rebind(&reference, address)).map_err(refuse)?;
        addresses.extend(parts);

        let mut program = load(source, &unit.link(&objects, Some(&apart), false).map_err(fail)?)?;
        if !defined(&program).eq(defined(&draft)) {
            return Err(Error::Internal("the linker has moved a symbol".into()));
        }
        program.image.constant.extend(unchanging.ranges());
        program.image.references.in_code.extend(bound_references(&relocated, &addresses));
        program.image.annotated = REFERENCE..VARIABLES;
        program.unshared = Some(unshared);
        (program.calls, program.types) = (facts.calls.into(), facts.types.into());
        program.replaceable = facts.replaceable;
        Ok(Self { program, functions })
    }
}

fn rebind(object: &Path, address: impl Fn(Used) -> Option<u64>) -> Result<(), String> {
    std::fs::write(object, bind(&read(object)?, address)?).map_err(|error| error.to_string())
}

/// The uses of variables in `draft`, once those are bound to `addresses`.
fn bound_references(
    draft: &Program,
    addresses: &BTreeMap<String, u64>,
) -> impl Iterator<Item = (u64, Referent)> {
    draft.image.references.in_code.iter().filter_map(|(&pc, &Referent { home, size })| {
        let symbol = draft.image.symbols.object_at(home.address(0))?;
        Some((pc, Referent { home: Home::Address(*addresses.get(&symbol.name)?), size }))
    })
}

fn is_in_reference(symbol: &Symbol) -> bool {
    (REFERENCE..VARIABLES).contains(&symbol.address)
}

fn defined(program: &Program) -> impl Iterator<Item = &Symbol> {
    program.image.symbols.iter().filter(|symbol| (CODE..IMPORTS).contains(&symbol.address))
}

fn functions(program: &Program, escaping: &BTreeSet<String>) -> Vec<Counterparts> {
    let (reference, optimised): (Vec<_>, Vec<_>) =
        program.image.symbols.functions().partition(|symbol| is_in_reference(symbol));
    let counterparts = |symbol: &Symbol| {
        let partner = optimised.iter().find(|other| other.name == symbol.name);
        Counterparts {
            name: symbol.name.clone(),
            reference: symbol.address,
            optimised: partner.map(|partner| partner.address),
            is_internal: partner.is_none_or(|it| it.is_local && !escaping.contains(&it.name)),
        }
    };
    reference.into_iter().map(counterparts).collect()
}

impl Pairing {
    fn of(program: &Program, uses: &StaticUses) -> Self {
        let image = &program.image;
        let objects = defined(program).filter(|it| it.kind == SymbolKind::Object && it.size > 0);
        let (reference, optimised): (Vec<_>, Vec<_>) = objects.partition(|it| is_in_reference(it));
        let is_constant = |symbol: &Symbol| image.constant.contains(symbol.address);
        let mut pairing = Self::default();
        let variables = optimised.iter().filter(|symbol| !is_constant(symbol));
        pairing.unshared.unclear.extend(variables.clone().map(|symbol| symbol.range()));
        pairing.unshared.private.insert(CODE..IMPORTS);
        for exported in variables.filter(|symbol| !symbol.is_local) {
            pairing.unshared.private.remove(exported.range());
        }
        let identities: Vec<_> = optimised.iter().map(|symbol| identity(program, symbol)).collect();
        let own_identities: Vec<_> = reference.iter().map(|it| identity(program, it)).collect();
        for (symbol, own) in reference.into_iter().zip(&own_identities) {
            let mut kin: Vec<_> = optimised
                .iter()
                .zip(&identities)
                .filter(|(_, it)| *it == own)
                .map(|(&other, _)| other)
                .collect();
            if kin.len() > 1 && kin.iter().any(|other| other.name == symbol.name) {
                kin.retain(|other| other.name == symbol.name);
            }
            // A table that is only handed around is likely read, and a variable without a value written.
            let is_written = uses.assigned.contains(&symbol.name)
                || !is_constant(symbol)
                    && !uses.unaddressed.contains(&symbol.name)
                    && image.leading_bytes(symbol.range()).is_empty();
            let is_ambiguous = own_identities.iter().filter(|it| *it == own).count() > 1;
            let parts = optimised
                .iter()
                .filter(|it| it.unnumbered() == Some(&symbol.name) && !is_constant(it));
            let parts = Vec::from_iter(
                parts.filter_map(|&it| Some((it, program.debug.part_at(it.address)?))),
            );
            match kin[..] {
                _ if is_ambiguous && !is_constant(symbol) => {
                    pairing.unshared.unclear.insert(symbol.range())
                }
                _ if !parts.is_empty() && !is_constant(symbol) => pairing.reunite(symbol, parts),
                // The optimiser has kept the variable.
                [other] if other.size == symbol.size && !is_constant(other) => {
                    pairing.addresses.insert(symbol.name.clone(), other.address);
                    pairing.unshared.unclear.remove(other.range());
                }
                // It is constant there, with the same contents.
                [other] if !is_written && are_copies(program, [symbol, other], MAX_DEPTH) => {
                    pairing.addresses.insert(symbol.name.clone(), other.address);
                }
                // The reference can keep a constant of its own.
                _ if is_constant(symbol) => {}
                // It was split, and DWARF does not say how.
                [] if identities.iter().any(|it| it.stem == symbol.name) => {
                    pairing.unshared.unclear.insert(symbol.range())
                }
                // It was removed, or its first value was folded into code or constants.
                _ if kin.iter().all(|other| is_constant(other)) => match is_written {
                    true => pairing.unshared.removed.insert(symbol.range()),
                    false => pairing.unchanging.insert(symbol.range()),
                },
                _ => pairing.unshared.unclear.insert(symbol.range()),
            }
        }
        pairing
    }

    /// A member that has no part of its own stays unclear.
    fn reunite(&mut self, whole: &Symbol, parts: Vec<(&Symbol, Range<u64>)>) {
        self.addresses.insert(whole.name.clone(), whole.address);
        self.unshared.unclear.insert(whole.range());
        for (part, bytes) in parts {
            if bytes.end - bytes.start == part.size && bytes.end <= whole.size {
                self.parts.insert(part.name.clone(), whole.address + bytes.start);
                self.unshared.unclear.remove(extent(whole.address + bytes.start, part.size));
            }
        }
    }
}

/// Whether an object of the reference and one of the optimised build start with the same bytes, but
/// for pointers to what is alike. Those are followed to a `depth`.
fn are_copies(program: &Program, [own, other]: [&Symbol; 2], depth: usize) -> bool {
    let (image, size) = (&program.image, u64::from(program.image.xlen / 8));
    let text = |start: u64| (start..).map(|at| image.byte(at)).take_while(|&it| it != 0);
    let holder = |at| {
        image.symbols.object_at(at).or(image.symbols.at(at)).filter(|it| it.range().contains(&at))
    };
    let lead_alike = |[a, b]: [u64; 2]| match [a, b].map(holder) {
        _ if !(REFERENCE..VARIABLES).contains(&a) || !(CODE..IMPORTS).contains(&b) => false,
        [Some(own), Some(other)] => {
            let is_constant = own.kind == SymbolKind::Object && image.constant.contains(a);
            own.name == other.name
                && a - own.address == b - other.address
                && (!is_constant || depth > 0 && are_copies(program, [own, other], depth - 1))
        }
        [None, None] => {
            image.constant.contains(a) && image.constant.contains(b) && text(a).eq(text(b))
        }
        _ => false,
    };
    let is_alike = |at: u64| {
        let [a, b] = [own, other].map(|it| it.address + at);
        (0..size.min(own.size - at)).all(|at| image.byte(a + at) == image.byte(b + at))
            || at + size <= own.size && lead_alike([a, b].map(|it| image.word(it)))
    };
    own.size == other.size
        && (image.leading_bytes(own.range()) == image.leading_bytes(other.range())
            || (0..own.size).step_by(size as usize).all(is_alike))
}

/// What names an object in both builds. Compilers name static locals as they please, so those are
/// told apart by where they are declared.
#[derive(PartialEq)]
struct Identity<'a> {
    stem: &'a str,
    line: u64,
}

fn identity<'a>(program: &Program, symbol: &'a Symbol) -> Identity<'a> {
    let stem = symbol.unnumbered().unwrap_or(&symbol.name);
    let entry =
        symbol.name.contains('.').then(|| program.debug.static_at(symbol.address)).flatten();
    // clang puts the name of the function in front.
    let stem = stem.rsplit_once('.').filter(|_| entry.is_some()).map_or(stem, |(_, name)| name);
    Identity { stem, line: entry.map_or(0, |entry| entry.declared_line()) }
}

/// Where the optimised build has `text`, if possible as a whole string.
fn find_literal(program: &Program, text: &[u8]) -> Option<u64> {
    let image = &program.image;
    let rest: RangeSet = image.constant.within(CODE..REFERENCE).collect();
    // gcc makes an object of the name of a function.
    let objects = defined(program)
        .filter(|it| !NAMES_OF_FUNCTIONS.contains(&it.unnumbered().unwrap_or(&it.name)));
    let rest = rest.without(image.code.ranges().chain(objects.map(Symbol::range)));
    let places = |range: Range<u64>| {
        let bytes: Vec<u8> = range.clone().map(|address| image.byte(address)).collect();
        let found = bytes.windows(text.len()).enumerate().filter(|(_, window)| *window == text);
        found.map(|(at, _)| (at > 0 && bytes[at - 1] != 0, range.start + at as u64)).min()
    };
    rest.ranges().filter_map(places).min().map(|(_, address)| address)
}
