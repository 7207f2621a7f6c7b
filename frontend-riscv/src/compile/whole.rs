//! Builds a program from C, C++ or LLVM IR, for RV64 and with picolibc.
//!
//! The sanitizers add what machine code does not show: the gaps between objects on the stack, and
//! undefined behaviour. Their handlers are in rotor's library, so they need no runtime of their own.

use std::fs;
use std::path::{Path, PathBuf};

use super::files::{as_argument, read, write};
use super::tools::{self, Tool};
use super::{Build, CPLUSPLUS, Compiler, Language, ir, layout};
use crate::process::{SHADOW_OFFSET, library_names};
use crate::{Error, Program};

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

const FILES: [(&str, &str); 4] = [
    ("caffeine.h", include_str!("caffeine.h")),
    ("klee/klee.h", include_str!("klee.h")),
    // Or an empty definition would be optimised away with its calls.
    ("prelude.h", "#pragma weak reach_error\n#pragma weak __VERIFIER_error\n"),
    ("support.c", include_str!("support.c")),
];

/// One build, in a folder of its own.
struct Job<'a> {
    build: &'a Build,
    gcc: Tool,
    folder: &'a Path,
}

/// Compiles and links `sources`. With `keeps_functions`, those that nothing calls stay too.
pub fn compile(
    build: &Build,
    sources: &[PathBuf],
    keeps_functions: bool,
) -> Result<Program, Error> {
    let name = sources.first().map_or(String::new(), |first| first.display().to_string());
    let about = |file: &str, cause: String| Error::Input { file: file.into(), cause };
    let folder = tempfile::tempdir().map_err(|error| about(&name, error.to_string()))?;
    let job = Job::new(build, folder.path()).map_err(|cause| about(&name, cause))?;
    let compile = |(index, source): (usize, &PathBuf)| {
        let object = job.folder.join(format!("unit{index}.o"));
        let compiled = job.compile(source, &object, keeps_functions);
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
        read(&program)
    }
}

/// A function for the linker to find. The library takes its place when the program is loaded.
fn stub(name: &str) -> String {
    format!(
        ".section .text.{name},\"ax\"\n.weak {name}\n.type {name},@function\n.balign 4\n\
         {name}: .word 0\n.size {name},4\n"
    )
}
