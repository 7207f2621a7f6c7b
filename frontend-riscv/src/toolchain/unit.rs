//! Compiles one file for the target that its flags choose, and links it with next to nothing.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use super::facts::SourceFacts;
use super::files::{as_argument, is_plain_char, parse, read, undefined, write};
use super::folder::{BuildError, BuildFolder, Limits};
use super::instrument::Purpose;
use super::judge::Judge;
use super::target::{Target, library_target};
use super::tools::Tool;
use super::{Build, Compiler, Language};
use crate::{Error, Program};

/// Where each part starts. Few numbers look like these addresses, and few devices lie there.
pub const CODE: u64 = 0x6d20_0000;
pub const REFERENCE: u64 = 0x6e20_0000;
pub const VARIABLES: u64 = 0x7020_0000;
pub const IMPORTS: u64 = 0x7420_0000;
const END: u64 = 0x7e00_0000;

/// The room for a symbol that the file does not define.
const IMPORT_SIZE: u64 = 1 << 16;

/// A function traps where its behaviour is undefined. Annotations know the sizes of objects.
const TRAPPING: [&str; 2] = ["-fsanitize-trap=undefined", "-fno-sanitize=object-size"];

/// The tools for one source file, and a folder for what they make.
pub struct UnitBuild<'a> {
    build: &'a Build,
    pub(super) source: PathBuf,
    pub(super) gcc: Tool,
    clang: Tool,
    target: Target,
    purpose: Purpose,
    pub(super) folder: BuildFolder<'a>,
}

/// Compiles `source` without optimisation, so that undefined behaviour traps.
pub fn compile_sanitised(build: &Build, source: &Path, limits: Limits) -> Result<Program, Error> {
    let linked = UnitBuild::new(build, source, Purpose::Refinement, limits).and_then(|unit| {
        let (object, facts) = unit.sanitised("unit.o", &["-femit-all-decls"], &BTreeSet::new())?;
        let object = [object];
        Ok((unit.link(&object, Some(&unit.link(&object, None, false)?), true)?, facts))
    });
    let (linked, facts) = linked.map_err(|error| error.about(source))?;
    let mut program = load(source, &linked)?;
    (program.calls, program.replaceable) = (facts.calls.into(), facts.replaceable);
    program.image.annotated = CODE..REFERENCE;
    Ok(program)
}

/// The program in what the linker has made of `source`.
pub fn load(source: &Path, linked: &[u8]) -> Result<Program, Error> {
    let mut program = Program::parse(&source.display().to_string(), linked)?;
    program.image.symbols.import(IMPORTS..END);
    Ok(program)
}

impl<'a> UnitBuild<'a> {
    pub fn new(
        build: &'a Build,
        source: &Path,
        purpose: Purpose,
        limits: Limits<'a>,
    ) -> Result<Self, BuildError> {
        if !matches!(Language::of(source), Some(Language::C | Language::CPlusPlus)) {
            return Err("its name is not that of a C or C++ file".into());
        }
        let (source, folder) = (as_argument(source)?, BuildFolder::new(limits)?);
        let gcc = Tool::gcc(&folder)?;
        let (clang, target) = (Tool::clang(&gcc, &folder)?, Target::of(build, 64));
        Ok(Self { build, source, gcc, clang, target, purpose, folder })
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The compiler with the user's flags, and with DWARF, which changes no code.
    pub(super) fn command(&self) -> Result<Command, BuildError> {
        let is_clang = self.build.compiler == Compiler::Clang;
        let tool = if is_clang { &self.clang } else { &self.gcc };
        let is_c = Language::of(&self.source) == Some(Language::C);
        let mut command = if is_c { tool.command() } else { tool.cplusplus(&self.folder)? };
        match is_clang {
            true => command
                .args(self.build.flags_for_clang(false))
                .args(self.target.clang_flags())
                .arg("-gdwarf-4"),
            false => command.args(&self.build.flags).args(self.target.gcc_flags()).arg("-g"),
        };
        command.args(["-x", if is_c { "c" } else { "c++" }]);
        Ok(command)
    }

    /// The object file that the user's flags give.
    pub fn optimised(&self) -> Result<PathBuf, BuildError> {
        let object = self.path("optimised.o");
        let mut command = self.command()?;
        self.folder.run(
            command.arg("-c").arg(&self.source).arg("-o").arg(&object),
            "it does not compile",
        )?;
        Ok(object)
    }

    /// The object file that the judge gives, with these `flags` of its own.
    pub fn sanitised(
        &self,
        name: &str,
        flags: &[&str],
        imports: &BTreeSet<String>,
    ) -> Result<(PathBuf, SourceFacts), BuildError> {
        let are_for_gcc = match self.build.compiler {
            Compiler::Auto => self.purpose == Purpose::Reference,
            compiler => compiler == Compiler::Gcc,
        };
        let judge = Judge {
            clang: self.clang.clone(),
            folder: &self.folder,
            target: &self.target,
            purpose: self.purpose,
            flags: self.build.flags_for_clang(are_for_gcc),
            own_flags: TRAPPING.iter().chain(flags).map(OsString::from).collect(),
            level: "0",
        };
        let (mut unit, object) = (judge.read(&self.source)?, self.path(name));
        // A compiler may take an inline definition or the external one (C11 6.7.4p7).
        for function in
            unit.module.functions.iter_mut().filter(|it| !imports.contains(&it.name()[1..]))
        {
            function.header =
                function.header.replacen("define available_externally ", "define linkonce_odr ", 1);
        }
        let (whole, facts) = (judge.survey([&unit]), SourceFacts::of(&unit.module, &self.target));
        judge.compile(unit, &whole, &[], &object).map(|()| (object, facts))
    }

    /// Makes every symbol of `object` local, so that another may define the same names.
    pub fn localise(&self, object: &Path) -> Result<(), BuildError> {
        let mut command = self.objcopy()?;
        // Of two groups with one name, such as an inline function has, the linker would keep one.
        command.args(["--wildcard", "--localize-symbol=*", "--remove-section=.group"]).arg(object);
        self.folder.run(&mut command, "objcopy fails").map(drop)
    }

    pub(super) fn objcopy(&self) -> Result<Command, BuildError> {
        let path =
            self.folder.run(self.gcc.command().arg("-print-prog-name=objcopy"), "gcc fails")?;
        Ok(Command::new(path.trim()))
    }

    /// Links `objects`. What a first try has left undefined gets room of its own, and nothing else
    /// moves for that.
    pub fn link(
        &self,
        objects: &[PathBuf],
        first_try: Option<&[u8]>,
        keeps_relocations: bool,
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
        write(&script, layout(&objects[0])?)?;
        let mut command = self.gcc.bare_command();
        command.args(library_target(&read(&objects[0])?)?).args(["-nostdlib", "-static"]);
        command.arg("-Wl,--no-relax,-e,0,--unresolved-symbols=ignore-all").arg("-T").arg(script);
        command.args(keeps_relocations.then_some("-Wl,--emit-relocs"));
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

/// Each section of code in the `first` object is followed by zeros, which trap. In the user's link,
/// a run that passes its end would come to anything.
fn layout(first: &Path) -> Result<String, String> {
    let code = "INPUT_SECTION_FLAGS(SHF_ALLOC & SHF_EXECINSTR)";
    let (bytes, file) = (read(first)?, first.file_name().unwrap_or_default().display());
    let mut fenced = String::new();
    for section in parse(&bytes)?.sections().filter(|it| it.kind() == SectionKind::Text) {
        let name = section.name_bytes().unwrap_or_default().iter().map(|&byte| char::from(byte));
        let pattern = String::from_iter(name.map(|c| if is_plain_char(c) { c } else { '?' }));
        fenced += &format!("{code} *{file}(\"{pattern}\") LONG(0) ");
    }
    let constants = "INPUT_SECTION_FLAGS(SHF_ALLOC & !SHF_WRITE)";
    let variables = "INPUT_SECTION_FLAGS(SHF_ALLOC & SHF_WRITE & !SHF_TLS)";
    Ok(format!(
        "SECTIONS {{
  .reference.text {REFERENCE:#x} : {{ {code} *reference.o(*) }}
  .reference.rodata : {{ {constants} *reference.o(*) *reference.o(.data.rel.ro*) }}
  .reference.data ALIGN(4096) : {{ {variables} *reference.o(*) }}
  .text {CODE:#x} : {{ {fenced} {code} *(*) }}
  .rodata : {{ {constants} *(*) *(.data.rel.ro* .got .got.plt) }}
  .imports {IMPORTS:#x} : {{ *(.imports) }}
  .bss {VARIABLES:#x} : {{ *(.bss .bss.* .sbss .sbss.* COMMON) }}
  .sdata ALIGN(4096) : {{ *(.sdata .sdata.*) }}
  .data : {{ {variables} *(*) }}
  .tdata : {{ *(.tdata .tdata.*) }}
  .tbss : {{ *(.tbss .tbss.*) }}
}}
"
    ))
}
