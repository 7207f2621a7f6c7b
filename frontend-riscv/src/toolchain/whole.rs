//! Builds a whole program from C, C++ or LLVM IR, with picolibc.
//!
//! UBSan's handlers are in rotor's library, so it needs no runtime of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use binary::elf::spells;

use super::database::Database;
use super::files::{defined, read, undefined, write};
use super::folder::{BuildError, BuildFolder, Limits};
use super::initialisers::bound_members;
use super::instrument::{Purpose, Stage};
use super::judge::{Judge, Unit};
use super::layout::{self, ANNOTATED};
use super::llvm::{Module, Types, syntax};
use super::sources::{self, Source};
use super::target::{Target, library_target};
use super::tools::Tool;
use super::{Build, Compiler, Language, nondet, retarget};
use crate::environment::{OPTIMISED_IR, OWN_STREAMS, library_names};
use crate::{Error, Program};

/// Floating point rounds as the source says. Null pointers and overruns are left to rotor's own
/// checks, which name them better.
const COMMON: [&str; 3] =
    ["-ffp-contract=off", "-mcmodel=medany", "-fno-sanitize=null,object-size,pointer-overflow"];

/// These keep the calls, frames and accesses that the checks look at, at any `-O`.
#[rustfmt::skip]
const GCC: [&str; 15] = [
    "-c", "-g", "-mno-relax", "-msmall-data-limit=0", "-fdata-sections", "-fno-common", "-fno-lto",
    "-fno-pic", "-fsanitize=undefined,float-cast-overflow", "-fno-sanitize=vptr", "-fno-builtin",
    "-fno-optimize-sibling-calls", "-fno-delete-null-pointer-checks", "-fno-section-anchors",
    // Or a store that nothing reads is gone before it can be checked.
    "-fno-tree-pta",
];
/// They keep a static function as its source has it, so that a run can start there.
const GCC_KEEPING: [&str; 5] =
    ["-fkeep-static-functions", "-fno-ipa-cp", "-fno-ipa-sra", "-fno-ipa-vrp", "-fno-ipa-bit-cp"];

/// The parts of `wrappers.c`, each with the functions that it wraps.
const WRAPPERS: [(&str, &[&str]); 2] = [
    ("-DFORMATS", &["sprintf", "snprintf", "vsprintf", "vsnprintf"]),
    ("-DBUFFERS", &["setvbuf", "setbuf"]),
];

const FILES: [(&str, &str); 6] = [
    ("include/caffeine.h", include_str!("include/caffeine.h")),
    ("include/klee/klee.h", include_str!("include/klee.h")),
    ("prelude.h", include_str!("include/prelude.h")),
    ("harness.c", include_str!("harness.c")),
    ("support.c", include_str!("support.c")),
    ("wrappers.c", include_str!("wrappers.c")),
];

/// One build, in a folder of its own.
struct Job<'a> {
    build: &'a Build,
    /// The file that an error about the whole program names.
    first: &'a Path,
    sources: Vec<Source>,
    function: Option<&'a str>,
    target: Target,
    gcc: Tool,
    folder: BuildFolder<'a>,
}

/// The assembly that defines a symbol, by its name.
type Definitions = BTreeMap<String, String>;

/// Compiles and links `sources`, such that a run can start at `function`. A compilation database
/// among them is a library: it gives the files that the others need.
pub fn compile(
    build: &Build,
    sources: &[PathBuf],
    function: Option<&str>,
    limits: Limits,
) -> Result<Program, Error> {
    let (job, nondet) = (Job::new(build, sources, function, limits)?, &mut Definitions::new());
    if build.compiler != Compiler::Gcc
        || sources.iter().all(|it| Language::of(it) == Some(Language::Ir))
    {
        return job.program(|_| true, nondet);
    }
    // What only gcc can compile gets the weaker checks of any ELF file, and the answer says so.
    let judge = match job.program(|_| true, nondet) {
        Err(Error::Input { .. }) => None,
        judged => Some(Arc::new(judged?)),
    };
    let mut program = job.program(|language| language == Language::Ir, nondet)?;
    program.judge = judge;
    Ok(program)
}

impl<'a> Job<'a> {
    fn new(
        build: &'a Build,
        files: &'a [PathBuf],
        function: Option<&'a str>,
        limits: Limits<'a>,
    ) -> Result<Self, Error> {
        let (mut xlen, mut sources, mut database) = (64, Vec::new(), Database::default());
        for file in files.iter().filter(|it| Database::is_named(it)) {
            database.add(file).map_err(|cause| BuildError::from(cause).about(file))?;
        }
        for file in files.iter().filter(|it| !Database::is_named(it)) {
            let refuse = |cause: String| BuildError::from(cause).about(file);
            sources.push(Source::new(file, &database, build).map_err(refuse)?);
            if Language::of(file) == Some(Language::Ir) {
                xlen = retarget::machine(file).map_err(refuse)?.1;
            }
        }
        let first = files.first().map_or(Path::new(""), |it| it);
        let prepared = BuildFolder::new(limits).and_then(|folder| {
            FILES.iter().try_for_each(|(name, text)| write(&folder.path().join(name), text))?;
            Ok((Tool::gcc(&folder)?, folder))
        });
        let (gcc, folder) = prepared.map_err(|it| it.about(first))?;
        let is_chosen = ["-march=", "-mabi="].iter().any(|it| build.last_value(it).is_some());
        let flags =
            if is_chosen || database.target.is_empty() { &build.flags } else { &database.target };
        let target = Target::of(&Build { flags: flags.clone(), ..*build }, xlen);
        let mut job = Self { build, first, sources, function, target, gcc, folder };
        if !database.entries.is_empty() {
            let judge = job.judge().map_err(|error| error.about(first))?;
            let needed = sources::needed(&job.sources, function, &database, build, &judge)?;
            job.sources.extend(needed);
        }
        Ok(job)
    }

    fn own_flags(&self) -> Vec<OsString> {
        let [headers, prelude] =
            ["include", "prelude.h"].map(|it| self.folder.path().join(it).into());
        ["-I".into(), headers, "-include".into(), prelude]
            .into_iter()
            .chain(COMMON.map(OsString::from))
            .collect()
    }

    fn judge(&self) -> Result<Judge<'_>, BuildError> {
        let mut own_flags = self.own_flags();
        // The machine sees a misaligned access itself.
        own_flags.push("-fno-sanitize=alignment".into());
        own_flags.extend(self.function.map(|_| "-femit-all-decls".into()));
        Ok(Judge {
            clang: Tool::clang(&self.gcc, &self.folder)?,
            folder: &self.folder,
            target: &self.target,
            purpose: Purpose::Process,
            flags: Vec::new(),
            own_flags,
            level: self.build.level(),
        })
    }

    /// The program in which the judge has compiled the files of some languages, and gcc the others.
    /// Only the judge can add to the `nondet` functions.
    fn program(
        &self,
        is_judged: impl Fn(Language) -> bool,
        nondet: &mut Definitions,
    ) -> Result<Program, Error> {
        let judge = self.judge().map_err(|error| error.about(self.first))?;
        let (mut units, mut objects) = (Vec::new(), Vec::new());
        for (index, whole @ Source { name, path: source, .. }) in self.sources.iter().enumerate() {
            let language = Language::of(source).unwrap_or(Language::C);
            let stem = if is_judged(language) { "annotated" } else { "plain" };
            let object = self.folder.path().join(format!("{stem}_unit{index}.o"));
            let unit = match language {
                _ if !is_judged(language) => {
                    self.compile_with_gcc(whole, language, &object).map(|()| None)
                }
                Language::Ir => {
                    retarget::read(&judge.clang, source, &self.target, &self.folder).map(Some)
                }
                _ => judge.with_flags(whole.flags_for_clang()).read(source).map(Some),
            };
            units.extend(
                unit.map_err(|error| error.about(name))?.map(|unit| (name, unit, object.clone())),
            );
            objects.push(object);
        }
        let whole = judge.survey(units.iter().map(|(_, unit, _)| unit));
        let has_streams = units.iter().any(|(_, unit, _)| makes_streams(&unit.module));
        let has_optimised_ir = units.iter().any(|(_, unit, _)| unit.stage == Stage::Optimised);
        let marks = [(OWN_STREAMS, has_streams), (OPTIMISED_IR, has_optimised_ir)];
        let marks =
            Vec::from_iter(marks.into_iter().filter_map(|(mark, is_set)| is_set.then_some(mark)));
        let has_folded_address = units.iter().any(|(_, unit, _)| unit.is_folded);
        let (mut symbols, mut initialisers) = (BTreeSet::new(), Vec::new());
        for (name, mut unit, object) in units {
            symbols.extend(unit.module.globals().keys().map(|it| it[1..].trim_matches('"').into()));
            initialisers.append(&mut unit.initialisers);
            self.adapt_harness(&mut unit);
            nondet.extend(nondet::definitions(
                &unit.module,
                &Types::new(&unit.module, self.target.xlen),
            ));
            let compiled = judge.compile(unit, &whole, &COMMON[..2], &object);
            compiled.map_err(|error| error.about(name))?;
        }
        let linked =
            self.link(&objects, &marks, nondet).map_err(|error| error.about(self.first))?;
        let mut program = Program::parse(&self.first.display().to_string(), &linked)?;
        let [start, end] = ANNOTATED.map(|name| program.image.address_of(name).unwrap_or(0));
        program.image.annotated = start..end;
        program.has_folded_address = has_folded_address;
        bound_members(&mut program, &symbols, &initialisers);
        Ok(program)
    }

    fn adapt_harness(&self, Unit { module, .. }: &mut Unit) {
        // Where a run starts has to stay as its source has it.
        for function in &mut module.functions {
            if self.function.is_some_and(|name| spells(&function.name()[1..], name)) {
                let is_discardable = |word: &str| word == "internal" || word == "linkonce_odr";
                function.header =
                    syntax::replace_words(&function.header, |it| is_discardable(it).then_some(""));
            }
        }
        let declared = |line: &String| line.contains("signext i8 @__VERIFIER_nondet_char(");
        if module.lines.iter().any(declared) {
            module.replace_words(|it| {
                (it == "@__VERIFIER_nondet_char").then_some("@__VERIFIER_nondet_signed_char")
            });
        }
    }

    fn compile_with_gcc(
        &self,
        source: &Source,
        language: Language,
        object: &Path,
    ) -> Result<(), BuildError> {
        let is_c = language == Language::C;
        let mut command =
            if is_c { self.gcc.command() } else { self.gcc.cplusplus(&self.folder)? };
        command
            .args(&source.build.flags)
            .args(self.target.gcc_flags())
            .args(GCC)
            .args(self.own_flags());
        command.args(self.function.iter().flat_map(|_| GCC_KEEPING));
        command
            .args(["-x", if is_c { "c" } else { "c++" }])
            .arg(&source.path)
            .arg("-o")
            .arg(object);
        self.folder.run(&mut command, "it does not compile").map(drop)
    }

    /// The arguments that wrap the functions which `objects` call, and leave to the library.
    fn wrappers(&self, objects: &[PathBuf]) -> Result<Vec<OsString>, BuildError> {
        let (called, own, mut arguments) =
            (undefined(objects, true)?, defined(objects)?, Vec::new());
        for (part, names) in WRAPPERS {
            if names.iter().any(|it| called.contains(*it))
                && names.iter().all(|it| !own.contains(*it))
            {
                arguments.push(part.into());
                arguments.extend(names.iter().map(|name| format!("-Wl,--wrap={name}").into()));
            }
        }
        arguments
            .extend((!arguments.is_empty()).then(|| self.folder.path().join("wrappers.c").into()));
        Ok(arguments)
    }

    /// The `marks` are symbols that tell the runtime about the program.
    fn link(
        &self,
        objects: &[PathBuf],
        marks: &[&str],
        nondet: &Definitions,
    ) -> Result<Vec<u8>, BuildError> {
        let [stubs, script, support, harness, program] =
            ["stubs.s", "layout.ld", "support.c", "harness.c", "program"]
                .map(|name| self.folder.path().join(name));
        let mut definitions = nondet.clone();
        definitions.extend(
            library_names(!marks.contains(&OWN_STREAMS)).map(|name| (name.into(), stub(name))),
        );
        write(&stubs, definitions.into_values().collect::<String>())?;
        write(&script, layout::script(objects, marks)?)?;
        let mut command = self.gcc.command();
        command
            .args(library_target(&read(objects.first().ok_or("there is no file to compile")?)?)?);
        command.args([
            "-O2",
            "-mcmodel=medany",
            "-mno-relax",
            "-ffunction-sections",
            "-fno-builtin",
            "-nostartfiles",
        ]);
        command.arg("-Wl,-u,exit,--emit-relocs,--no-relax,--wrap=fclose").arg("-T").arg(script);
        command.args(self.wrappers(objects)?);
        let calls_harness =
            undefined(objects, true)?.iter().chain(nondet.keys()).any(|it| is_of_harness(it));
        command
            .args(objects)
            .args([support, stubs])
            .args(calls_harness.then_some(harness))
            .arg("-o")
            .arg(&program);
        self.folder.run(&mut command, "it does not link")?;
        Ok(read(&program)?)
    }
}

/// Whether `harness.c` may define this symbol. Most programs need not wait for it to compile.
fn is_of_harness(symbol: &str) -> bool {
    symbol == "assert"
        || ["__CPROVER_", "__VERIFIER_", "__rotor_", "klee_", "nondet_"]
            .iter()
            .any(|it| symbol.contains(it))
}

/// Whether a module has a `FILE` of its own, whose functions output would run.
fn makes_streams(module: &Module) -> bool {
    const FILE: &str = "%struct.__file";
    let locals = module.instructions().filter(|it| it.opcode() == "alloca").map(|it| &it.text);
    let others =
        module.lines.iter().filter(|it| it.starts_with(['@', '%']) && !it.starts_with(FILE));
    locals.chain(others).any(|text| syntax::has_word(&text.replace(&format!("{FILE}*"), ""), FILE))
        || module.lines.iter().any(|line| line.contains(" @fdevopen("))
}

/// A function for the linker to find. The library takes its place when the program is loaded.
fn stub(name: &str) -> String {
    format!(
        ".section .text.{name},\"ax\"\n.weak {name}\n.type {name},@function\n.balign 4\n\
         {name}: .word 0\n.size {name},4\n"
    )
}
