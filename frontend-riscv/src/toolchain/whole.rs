//! Builds a program from C, C++ or LLVM IR, for RV64 and with picolibc.
//!
//! The sanitizers add what machine code does not show: the red zones between objects on the stack, and
//! undefined behaviour. Their handlers are in rotor's library, so they need no runtime of their own.

use std::fs;
use std::path::{Path, PathBuf};

use super::files::{as_argument, read, write};
use super::folder::{BuildError, BuildFolder, Limits};
use super::tools::Tool;
use super::{Build, CPLUSPLUS, Compiler, Language, ir, layout};
use crate::environment::{SHADOW_OFFSET, library_names};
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
    folder: BuildFolder<'a>,
}

/// Compiles and links `sources`. With `keeps_functions`, those that nothing calls stay too.
pub fn compile(
    build: &Build,
    sources: &[PathBuf],
    keeps_functions: bool,
    limits: Limits,
) -> Result<Program, Error> {
    let first = sources.first().map_or(Path::new(""), PathBuf::as_path);
    let job = Job::new(build, limits).map_err(|error| error.about(first))?;
    let compile = |(index, source): (usize, &PathBuf)| {
        let object = job.folder.path().join(format!("unit{index}.o"));
        let compiled = job.compile(source, &object, keeps_functions);
        compiled.map(|()| object).map_err(|error| error.about(source))
    };
    let objects = sources.iter().enumerate().map(compile).collect::<Result<Vec<_>, _>>()?;
    let linked =
        job.link(&objects, build.optimises(sources)).map_err(|error| error.about(first))?;
    Program::parse(&first.display().to_string(), &linked)
}

impl<'a> Job<'a> {
    fn new(build: &'a Build, limits: Limits<'a>) -> Result<Self, BuildError> {
        let folder = BuildFolder::new(limits)?;
        fs::create_dir(folder.path().join("klee")).map_err(|error| error.to_string())?;
        FILES.iter().try_for_each(|(name, text)| write(&folder.path().join(name), text))?;
        Ok(Self { build, gcc: Tool::gcc(&folder)?, folder })
    }

    fn compile(
        &self,
        source: &Path,
        object: &Path,
        keeps_functions: bool,
    ) -> Result<(), BuildError> {
        let language =
            Language::of(source).ok_or("among several files, each has to be C, C++ or LLVM IR")?;
        let mut source = as_argument(source)?;
        let is_clang = self.build.compiler == Compiler::Clang || language == Language::Ir;
        let tool = if is_clang { Tool::clang(&self.gcc, &self.folder)? } else { self.gcc.clone() };
        if language == Language::Ir {
            source = ir::retarget(&tool, &source, object, &self.folder)?;
        }
        let mut command = tool.command();
        command.args(TARGET).args(&self.build.flags).arg("-I").arg(self.folder.path());
        command.arg("-include").arg(self.folder.path().join("prelude.h"));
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
            self.folder.run(command.args(["-S", "-o", "-"]).arg(source), "it does not compile")?;
        let path = object.with_extension("s");
        write(&path, &layout::separate_literals(&assembly))?;
        let mut command = tool.command();
        command.args(TARGET).args(["-g0", "-c"]).arg(path).arg("-o").arg(object);
        self.folder.run(&mut command, "it does not assemble").map(drop)
    }

    fn link(&self, objects: &[PathBuf], is_optimised: bool) -> Result<Vec<u8>, BuildError> {
        let [stubs, script, program] =
            ["stubs.s", "layout.ld", "program"].map(|name| self.folder.path().join(name));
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
        command.args(objects).arg(self.folder.path().join("support.c")).arg(stubs);
        self.folder.run(command.arg("-o").arg(&program), "it does not link")?;
        Ok(read(&program)?)
    }
}

/// A function for the linker to find. The library takes its place when the program is loaded.
fn stub(name: &str) -> String {
    format!(
        ".section .text.{name},\"ax\"\n.weak {name}\n.type {name},@function\n.balign 4\n\
         {name}: .word 0\n.size {name},4\n"
    )
}
