//! Compiles one file for the target that its flags choose, and links it with next to nothing.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{FileFlags, Object, ObjectSymbol, elf};

use super::files::{as_argument, parse, read, undefined, write};
use super::folder::{BuildError, BuildFolder, Limits};
use super::tools::Tool;
use super::{Build, CPLUSPLUS, Compiler, Language};
use crate::{Error, Program};

/// Where each part starts. Few numbers look like these addresses, and few devices lie there.
pub const CODE: u64 = 0x6d20_0000;
pub const REFERENCE: u64 = 0x6e20_0000;
pub const VARIABLES: u64 = 0x7020_0000;
pub const IMPORTS: u64 = 0x7420_0000;
const END: u64 = 0x7e00_0000;

/// The room for a symbol that the file does not define.
const IMPORT_SIZE: u64 = 1 << 16;

/// They follow the user's flags. Each object and each literal gets a section or a symbol.
#[rustfmt::skip]
const UNOPTIMISED: [&str; 10] = [
    "-O0", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error", "-fno-sanitize=vptr",
    "-fno-lto", "-fno-pic", "-fno-common", "-fdata-sections", "-msmall-data-limit=0",
    "-fsanitize=float-cast-overflow",
];

/// What gcc compiles for unless it is told otherwise.
const DEFAULT_TARGET: &str = "-march=rv64imafdc";

/// The tools for one source file, and a folder for what they make.
pub struct UnitBuild<'a> {
    build: &'a Build,
    pub(super) source: PathBuf,
    pub(super) gcc: Tool,
    compiler: Tool,
    pub(super) folder: BuildFolder<'a>,
}

/// Compiles `source` without optimisation, so that undefined behaviour traps.
pub fn compile_sanitised(build: &Build, source: &Path, limits: Limits) -> Result<Program, Error> {
    let linked = UnitBuild::new(build, source, limits).and_then(|unit| {
        let object = [unit.sanitised("unit.o", &[])?];
        unit.link(&object, Some(&unit.link(&object, None)?))
    });
    load(source, &linked.map_err(|error| error.about(source))?)
}

/// The program in what the linker has made of `source`.
pub fn load(source: &Path, linked: &[u8]) -> Result<Program, Error> {
    let mut program = Program::parse(&source.display().to_string(), linked)?;
    program.image.symbols.import(IMPORTS..END);
    Ok(program)
}

impl<'a> UnitBuild<'a> {
    pub fn new(build: &'a Build, source: &Path, limits: Limits<'a>) -> Result<Self, BuildError> {
        if !matches!(Language::of(source), Some(Language::C | Language::CPlusPlus)) {
            return Err("its name is not that of a C or C++ file".into());
        }
        let (source, folder) = (as_argument(source)?, BuildFolder::new(limits)?);
        let gcc = Tool::gcc(&folder)?;
        let is_clang = build.compiler == Compiler::Clang;
        let compiler = if is_clang { Tool::clang(&gcc, &folder)? } else { gcc.clone() };
        Ok(Self { build, source, gcc, compiler, folder })
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The compiler with the user's flags, and with DWARF, which changes no code.
    pub(super) fn command(&self) -> Command {
        let mut command = self.compiler.command();
        if self.build.compiler == Compiler::Clang {
            let has_target = |flag: &OsString| flag.as_encoded_bytes().starts_with(b"-march=");
            command.args(["--target=riscv64-unknown-elf", "-mno-relax"]);
            command.args((!self.build.flags.iter().any(has_target)).then_some(DEFAULT_TARGET));
        }
        if Language::of(&self.source) == Some(Language::CPlusPlus) {
            command.args(CPLUSPLUS);
        }
        command.args(&self.build.flags).arg("-g");
        command
    }

    /// The object file that the user's flags give.
    pub fn optimised(&self) -> Result<PathBuf, BuildError> {
        let object = self.path("optimised.o");
        let mut command = self.command();
        self.folder.run(
            command.arg("-c").arg(&self.source).arg("-o").arg(&object),
            "it does not compile",
        )?;
        Ok(object)
    }

    pub fn sanitised(&self, name: &str, flags: &[&str]) -> Result<PathBuf, BuildError> {
        let (assembly, object) = (self.path("sanitised.s"), self.path(name));
        let mut command = self.command();
        command.args(UNOPTIMISED).args(flags).args(["-S", "-o", "-"]).arg(&self.source);
        let text = self.folder.run(&mut command, "it does not compile")?;
        // That is how clang traps.
        write(
            &assembly,
            &text.replace("\tunimp\t\n", "\tebreak\n").replace("\tunimp\n", "\tebreak\n"),
        )?;
        let mut command = self.command();
        command.args(["-g0", "-fno-pic", "-c"]).arg(assembly).arg("-o").arg(&object);
        self.folder.run(&mut command, "it does not assemble")?;
        Ok(object)
    }

    /// Makes every symbol of `object` local, so that another may define the same names.
    pub fn localise(&self, object: &Path) -> Result<(), BuildError> {
        let objcopy =
            self.folder.run(self.gcc.command().arg("-print-prog-name=objcopy"), "gcc fails")?;
        let mut command = Command::new(objcopy.trim());
        // Of two groups with one name, such as an inline function has, the linker would keep one.
        command.args(["--wildcard", "--localize-symbol=*", "--remove-section=.group"]).arg(object);
        self.folder.run(&mut command, "objcopy fails").map(drop)
    }

    /// Links `objects`. What a first try has left undefined gets room of its own, and nothing else
    /// moves for that.
    pub fn link(
        &self,
        objects: &[PathBuf],
        first_try: Option<&[u8]>,
    ) -> Result<Vec<u8>, BuildError> {
        let [library, script, program] =
            ["library.s", "layout.ld", "program"].map(|name| self.path(name));
        let mut assembly = include_str!("strings.s").to_owned();
        if let Some(linked) = first_try {
            let (linked, mut missing) = (parse(linked)?, undefined(objects, true)?);
            for symbol in linked.symbols().filter(|it| it.is_global() && !it.is_undefined()) {
                missing.remove(symbol.name().unwrap_or_default());
            }
            assembly.extend(missing.iter().map(|name| import(name)));
        }
        write(&library, &assembly)?;
        write(&script, &layout())?;
        let mut command = self.gcc.bare_command();
        command.args(library_target(&read(&objects[0])?)?).args(["-nostdlib", "-static"]);
        command.arg("-Wl,--no-relax,-e,0,--unresolved-symbols=ignore-all").arg("-T").arg(script);
        command.args(objects).arg(library).args([
            OsStr::new("-lgcc"),
            "-o".as_ref(),
            program.as_ref(),
        ]);
        self.folder.run(&mut command, "it does not link")?;
        Ok(read(&program)?)
    }
}

fn import(name: &str) -> String {
    format!(
        ".section .imports,\"aw\",@nobits\n.globl {name}\n.type {name},@object\n.balign 4096\n\
         {name}: .zero {IMPORT_SIZE}\n.size {name},{IMPORT_SIZE}\n"
    )
}

/// The flags that choose a libgcc with the ABI of `object`.
fn library_target(object: &[u8]) -> Result<[String; 2], String> {
    let file = parse(object)?;
    let FileFlags::Elf { e_flags, .. } = file.flags() else {
        return Err("the compiler makes no ELF file".into());
    };
    let (base, integers) = if file.is_64() { ("rv64", "lp64") } else { ("rv32", "ilp32") };
    let (extensions, floats) = match e_flags.riscv_float_abi() {
        _ if e_flags.0 & elf::EF_RISCV_RVE.0 != 0 => ("em", "e"),
        elf::EF_RISCV_FLOAT_ABI_SOFT => ("im", ""),
        elf::EF_RISCV_FLOAT_ABI_SINGLE => ("imafc", "f"),
        _ => ("imafdc", "d"),
    };
    Ok([format!("-march={base}{extensions}"), format!("-mabi={integers}{floats}")])
}

fn layout() -> String {
    let code = "INPUT_SECTION_FLAGS(SHF_ALLOC & SHF_EXECINSTR)";
    let constants = "INPUT_SECTION_FLAGS(SHF_ALLOC & !SHF_WRITE)";
    let variables = "INPUT_SECTION_FLAGS(SHF_ALLOC & SHF_WRITE & !SHF_TLS)";
    format!(
        "SECTIONS {{
  .reference.text {REFERENCE:#x} : {{ {code} *reference.o(*) }}
  .reference.rodata : {{ {constants} *reference.o(*) *reference.o(.data.rel.ro*) }}
  .reference.data ALIGN(4096) : {{ {variables} *reference.o(*) }}
  .text {CODE:#x} : {{ {code} *(*) }}
  .rodata : {{ {constants} *(*) *(.data.rel.ro* .got .got.plt) }}
  .imports {IMPORTS:#x} : {{ *(.imports) }}
  .bss {VARIABLES:#x} : {{ *(.bss .bss.* .sbss .sbss.* COMMON) }}
  .sdata ALIGN(4096) : {{ *(.sdata .sdata.*) }}
  .data : {{ {variables} *(*) }}
  .tdata : {{ *(.tdata .tdata.*) }}
  .tbss : {{ *(.tbss .tbss.*) }}
}}
"
    )
}
