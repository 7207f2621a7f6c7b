//! Adds the start and the library to a program, and leads its functions there.

use std::ops::Range;

use binary::abi::Signature;
use binary::elf::{Image, Symbol};
use binary::isa::{Float, Instruction, Register};
use binary::ranges::{RangeSet, extent};
use binary::softfloat::FLEN;
use binary::{Binary, InputError};
use btor2::word::mask;

use super::Intrinsic;
use super::assemble::{LENGTH, Line, add, assemble, lines};

const LIBRARY: &str = include_str!("library.s");

/// The symbols around the code that rotor has compiled itself.
pub const INSTRUMENTED: [&str; 2] = ["__rotor_instrumented_start", "__rotor_instrumented_end"];
/// The end of that code if it is not optimised.
pub const UNOPTIMISED: &str = "__rotor_unoptimised_end";
/// Those around the symbols that it has found no definition of.
pub const MISSING: [&str; 2] = ["__rotor_missing_start", "__rotor_missing_end"];
/// A program with one of these is linked with glibc, picolibc or newlib.
const LIBC_MARKS: [&str; 4] =
    ["__libc_start_main", "__libc_init_array", "_set_tls", INSTRUMENTED[0]];
/// How the names of the functions start that may read a string a whole word at a time.
const WORD_WISE_STEMS: [&str; 5] = ["str", "stp", "mem", "rawmem", "wcs"];

#[derive(Clone)]
pub struct Runtime {
    /// The first instruction of a run.
    pub start: u64,
    /// The function that the start calls, unless the file's own entry is the start.
    pub function: Option<u64>,
    /// Whether the run is that of the whole program, and not of one function.
    pub is_whole: bool,
    pub library: Range<u64>,
    /// The code that asks for its own checks of the stack.
    pub instrumented: Range<u64>,
    /// The code whose arithmetic on pointers is known to be that of its source.
    pub unoptimised: Range<u64>,
    /// The code and data that another file would have to give.
    pub elsewhere: RangeSet,
    /// The code that may read past the end of a string, within an aligned word.
    pub word_wise: RangeSet,
    /// The functions of the C library that the library stands in for.
    pub summarised: Vec<&'static str>,
    /// Whether frames have to be told from later ones at the same address.
    pub has_setjmp: bool,
    pub has_assumptions: bool,
    /// What each [`Instruction::Custom`] does.
    pub intrinsics: Vec<Intrinsic>,
}

/// The functions that the library can stand in for in a static program.
pub fn library_names() -> impl Iterator<Item = &'static str> {
    let lines = lines(LIBRARY).into_iter().filter(|line| line.condition != "dynamic");
    lines.flat_map(|line| line.labels).filter(|label| !label.starts_with('.'))
}

impl Runtime {
    /// Patches `binary`, so that a run starts as [`crate::Program::into_process`] says.
    pub fn install(binary: &mut Binary, function: Option<&str>) -> Result<Self, InputError> {
        let has_main = binary.image.address_of("main").is_some();
        let name = function.or(has_main.then_some("main"));
        let called = name.map(|name| binary.function_address(name)).transpose()?;
        if called.is_none()
            && (binary.image.instruction_bits(binary.image.entry).is_none()
                || binary.image.address_of(INSTRUMENTED[0]).is_some())
        {
            return Err(binary.error("it has no `main`; name a function to start at"));
        }
        let is_whole = name.is_none_or(|name| name == "main");
        let (mut lines, base) = (lines(LIBRARY), binary.image.free_address());
        let float_size = (binary.image.float_argument_size as u32).min(FLEN / 8);
        lines.retain(|line| float_size > 0 || !line.keeps_float());
        let mut intrinsics = Vec::new();
        let mut code = assemble(&lines, binary.image.xlen / 8, float_size, &mut intrinsics);
        let start = base.wrapping_add(LENGTH * code.len() as u64);
        code.extend(
            called
                .iter()
                .flat_map(|&called| start_code(binary, start, called, is_whole, &mut intrinsics)),
        );
        let library = extent(base, LENGTH * code.len() as u64);
        if library.end >= mask(binary.image.xlen) {
            return Err(binary.error("the program leaves no room in the address space"));
        }
        let [first, end] = INSTRUMENTED.map(|name| binary.image.address_of(name).unwrap_or(0));
        let mut runtime = Runtime {
            start: called.map_or(binary.image.entry, |_| start),
            function: called,
            is_whole,
            library,
            instrumented: first..end,
            unoptimised: first..binary.image.address_of(UNOPTIMISED).unwrap_or(0),
            elsewhere: elsewhere(&binary.image),
            word_wise: RangeSet::default(),
            summarised: Vec::new(),
            has_setjmp: false,
            has_assumptions: false,
            intrinsics,
        };
        if called.is_none() {
            binary.image.leave_to_start_up();
        }
        redirect(binary, &lines, &mut runtime);
        let addresses = (base..).step_by(LENGTH as usize);
        addresses.zip(code).for_each(|(address, code)| binary.image.patch(address, code));

        Ok(runtime)
    }
}

/// Calls the constructors, the function, and after `main` also `exit`.
fn start_code(
    binary: &Binary,
    start: u64,
    function: u64,
    is_whole: bool,
    intrinsics: &mut Vec<Intrinsic>,
) -> Vec<Instruction> {
    let call = |code: &mut Vec<Instruction>, target: u64| {
        let offset = target.wrapping_sub(start.wrapping_add(LENGTH * code.len() as u64)) as i64;
        code.push(Instruction::Jal { rd: Register::RA, offset });
    };
    // `s2` to `s9`, and `fs2` to `fs9`, keep the arguments meanwhile.
    let kept =
        || (0..8).filter_map(|n| Some((Register::argument(n.into()), Register::numbered(18 + n)?)));
    let has_floats = !is_whole && binary.image.float_argument_size > 0;
    let copy = |rd: Register, source: Register| {
        let float = Instruction::Float(Float::copy(rd.float(), source.float()));
        [add(rd, source, 0)].into_iter().chain(has_floats.then_some(float))
    };
    let (mut code, constructors) = (Vec::new(), binary.image.constructors());
    if !constructors.is_empty() {
        code.extend(kept().flat_map(|(argument, saved)| copy(saved, argument)));
        constructors.into_iter().for_each(|constructor| call(&mut code, constructor));
        code.extend(kept().flat_map(|(argument, saved)| copy(argument, saved)));
    }
    call(&mut code, function);
    if is_whole {
        let is_void = Signature::of(binary, function).is_some_and(|main| main.result.size == 0);
        code.extend(is_void.then(|| add(Register::A0, Register::ZERO, 0)));
        code.push(Intrinsic::CheckStatus.register(intrinsics));
        binary.image.address_of("exit").into_iter().for_each(|exit| call(&mut code, exit));
    }
    code.push(Intrinsic::Finish.register(intrinsics));
    code
}

/// Makes each function that the library has jump there.
fn redirect(binary: &mut Binary, lines: &[Line], runtime: &mut Runtime) {
    let has_libc = LIBC_MARKS.iter().any(|mark| binary.image.symbols.named(mark).is_some());
    let is_libc = |address| has_libc && !is_own_code(binary, address, runtime);
    let (mut jumps, mut names, mut summarised) = (Vec::new(), Vec::new(), Vec::new());
    let entries = binary.image.entries_by_name();
    for (line, target) in lines.iter().zip(runtime.library.clone().step_by(LENGTH as usize)) {
        for &label in &line.labels {
            for &(address, is_import) in entries.get(label).into_iter().flatten() {
                if is_import
                    || line.condition == "always"
                    || line.condition == "libc" && is_libc(address)
                {
                    jumps.push((address, target));
                    names.push(label);
                    summarised.extend((line.condition == "libc").then_some(label));
                }
            }
        }
    }
    let is_word_wise = |symbol: &&Symbol| {
        let name = symbol.name.trim_start_matches('_');
        WORD_WISE_STEMS.iter().any(|stem| name.starts_with(stem)) && is_libc(symbol.address)
    };
    runtime.word_wise =
        binary.image.symbols.functions().filter(is_word_wise).map(Symbol::range).collect();
    summarised.dedup();
    runtime.summarised = summarised;
    runtime.has_setjmp = names.iter().any(|name| name.contains("setjmp"));
    runtime.has_assumptions = names.iter().any(|name| name.ends_with("_assume"));
    for (address, target) in jumps {
        let offset = target.wrapping_sub(address) as i64;
        binary.image.patch(address, Instruction::Jal { rd: Register::ZERO, offset });
    }
}

/// Whether a function is the program's own, although the C library has one of its name.
fn is_own_code(binary: &Binary, address: u64, runtime: &Runtime) -> bool {
    let called = runtime.function.and_then(|function| binary.debug.function_at(function));
    let pair = called.zip(binary.debug.function_at(address));
    runtime.instrumented.contains(&address) || pair.is_some_and(|(a, b)| a.is_in_unit_of(&b))
}

fn elsewhere(image: &Image) -> RangeSet {
    let mut unknown = image.mapped.clone().without(image.initialised.ranges());
    let [first, end] = MISSING.map(|name| image.address_of(name).unwrap_or(0));
    unknown.insert(first..end);
    unknown.extend(image.stored_copies.iter().cloned());
    unknown
}
