//! Builds a program from C, C++ or LLVM IR, for RV64 and with picolibc.
//!
//! The sanitizers add what machine code does not show: the gaps between objects on the stack, and
//! undefined behaviour. Their handlers are in rotor's library, so they need no runtime of their own.

mod bind;
mod ir;
mod layout;
mod tools;
mod twin;
mod workshop;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::process::{SHADOW_OFFSET, library_names};
use crate::{Error, Program};
use tools::Tool;
pub use twin::{Counterparts, Seams, Twin};
pub use workshop::{compile_sanitised, optimisation_steps};

/// Floating point rounds as the source says, and each global gets a section to be moved by.
#[rustfmt::skip]
const TARGET: [&str; 9] = [
    "-march=rv64imafdc", "-mabi=lp64d", "-ffp-contract=off", "-mcmodel=medany", "-mno-relax",
    "-msmall-data-limit=0", "-fdata-sections", "-fno-common", "-g",
];

/// These keep the calls, frames and accesses that the checks look at, at any `-O`. Null pointers
/// and overruns are left to rotor's own checks, which name them better.
#[rustfmt::skip]
const SANITIZE: [&str; 5] = [
    "-fsanitize=kernel-address,undefined", "-fno-sanitize=null,object-size,pointer-overflow,vptr",
    "-fno-builtin", "-fno-optimize-sibling-calls", "-fno-delete-null-pointer-checks",
];

const CPLUSPLUS: [&str; 3] = ["-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics"];

const FILES: [(&str, &str); 4] = [
    ("caffeine.h", include_str!("caffeine.h")),
    ("klee/klee.h", include_str!("klee.h")),
    // Or an empty definition would be optimised away with its calls.
    ("prelude.h", "#pragma weak reach_error\n#pragma weak __VERIFIER_error\n"),
    ("support.c", include_str!("support.c")),
];

/// How source files are compiled.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Build {
    /// The compiler for C and C++. LLVM IR always goes to clang, and gcc always links.
    pub compiler: Compiler,
    /// Flags for the compiler, such as `-O2`, `-Iinclude` or `-DNDEBUG`.
    pub flags: Vec<OsString>,
}

/// A compiler for C and C++.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compiler {
    /// `riscv64-unknown-elf-gcc`.
    #[default]
    Gcc,
    /// `clang`.
    Clang,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    C,
    CPlusPlus,
    Ir,
}

/// One build, in a folder of its own.
struct Job<'a> {
    build: &'a Build,
    gcc: Tool,
    folder: &'a Path,
}

impl Compiler {
    /// Every compiler.
    pub const ALL: &[Self] = &[Self::Gcc, Self::Clang];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        ["gcc", "clang"][self as usize]
    }
}

impl Language {
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "c" | "i" => Some(Self::C),
            "cc" | "cpp" | "cxx" | "c++" | "C" => Some(Self::CPlusPlus),
            "ll" | "bc" => Some(Self::Ir),
            _ => None,
        }
    }
}

impl Build {
    /// Whether the name of a file is that of C, C++ or LLVM IR.
    pub fn is_source(path: &Path) -> bool {
        Language::of(path).is_some()
    }

    /// IR may have been optimised before.
    fn optimises(&self, sources: &[PathBuf]) -> bool {
        let is_level =
            |flag: &OsString| flag != "-O0" && flag.as_encoded_bytes().starts_with(b"-O");
        self.flags.iter().any(is_level)
            || sources.iter().any(|source| Language::of(source) == Some(Language::Ir))
    }
}

/// Compiles and links `sources`. With a `function`, the program needs no `main`.
pub fn compile(
    build: &Build,
    sources: &[PathBuf],
    function: Option<&str>,
) -> Result<Program, Error> {
    let name = sources.first().map_or(String::new(), |first| first.display().to_string());
    let about = |file: &str, cause: String| Error::Input { file: file.into(), cause };
    let folder = tempfile::tempdir().map_err(|error| about(&name, error.to_string()))?;
    let job = Job::new(build, folder.path()).map_err(|cause| about(&name, cause))?;
    let compile = |(index, source): (usize, &PathBuf)| {
        let object = job.folder.join(format!("unit{index}.o"));
        let compiled = job.compile(source, &object, function.is_some());
        compiled.map(|()| object).map_err(|cause| about(&source.display().to_string(), cause))
    };
    let objects = sources.iter().enumerate().map(compile).collect::<Result<Vec<_>, _>>()?;
    Program::parse(
        &name,
        &job.link(&objects, build.optimises(sources)).map_err(|cause| about(&name, cause))?,
    )
}

impl<'a> Job<'a> {
    fn new(build: &'a Build, folder: &'a Path) -> Result<Self, String> {
        fs::create_dir(folder.join("klee")).map_err(|error| error.to_string())?;
        FILES.iter().try_for_each(|(name, text)| write(&folder.join(name), text))?;
        Ok(Self { build, gcc: Tool::gcc()?, folder })
    }

    fn compile(&self, source: &Path, object: &Path, keeps_functions: bool) -> Result<(), String> {
        let language =
            Language::of(source).ok_or("among several files, each has to be C, C++ or LLVM IR")?;
        let mut source = as_argument(source)?;
        let is_clang = self.build.compiler == Compiler::Clang || language == Language::Ir;
        let tool = if is_clang { Tool::clang(&self.gcc)? } else { self.gcc.clone() };
        if language == Language::Ir {
            source = ir::retarget(&tool, &source, object)?;
        }
        let mut command = tool.command();
        command.args(TARGET).args(&self.build.flags).arg("-I").arg(self.folder);
        command.arg("-include").arg(self.folder.join("prelude.h"));
        command.args(SANITIZE).args(tool.stack_flags());
        if keeps_functions {
            command.args(tool.keeping_flags());
        }
        match language {
            Language::C => command.args(["-x", "c"]),
            Language::CPlusPlus => command.args(CPLUSPLUS).args(["-x", "c++"]),
            Language::Ir => &mut command,
        };
        let assembly =
            tools::run(command.args(["-S", "-o", "-"]).arg(source), "it does not compile")?;
        let path = object.with_extension("s");
        write(&path, &layout::separate_literals(&assembly))?;
        let mut command = tool.command();
        command.args(TARGET).args(["-g0", "-c"]).arg(path).arg("-o").arg(object);
        tools::run(&mut command, "it does not assemble").map(drop)
    }

    fn link(&self, objects: &[PathBuf], is_optimised: bool) -> Result<Vec<u8>, String> {
        let [stubs, script, program] =
            ["stubs.s", "layout.ld", "program"].map(|name| self.folder.join(name));
        write(&stubs, &library_names().map(stub).collect::<String>())?;
        write(&script, &layout::script(objects, is_optimised)?)?;
        let mut command = self.gcc.command();
        command.args(TARGET).args([
            "-O2",
            "-g0",
            "-ffunction-sections",
            "-nostartfiles",
            "-Wl,-u,exit",
        ]);
        command.arg(format!("-DSHADOW_OFFSET={SHADOW_OFFSET:#x}")).arg("-T").arg(script);
        command.args(objects).arg(self.folder.join("support.c")).arg(stubs);
        tools::run(command.arg("-o").arg(&program), "it does not link")?;
        fs::read(program).map_err(|error| error.to_string())
    }
}

/// A compiler would wait for a pipe, and takes a name with a dash in front for a flag.
fn as_argument(source: &Path) -> Result<PathBuf, String> {
    if !fs::metadata(source).map_err(|error| error.to_string())?.is_file() {
        return Err("it is not a regular file".into());
    }
    Ok(Path::new(if source.starts_with("/") { "" } else { "." }).join(source))
}

/// A function for the linker to find. The library takes its place when the program is loaded.
fn stub(name: &str) -> String {
    format!(
        ".section .text.{name},\"ax\"\n.weak {name}\n.type {name},@function\n.balign 4\n\
         {name}: .word 0\n.size {name},4\n"
    )
}

fn write(path: &Path, text: &str) -> Result<(), String> {
    fs::write(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))
}
