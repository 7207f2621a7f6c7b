//! The build that says what is defined: clang's IR with UBSan, before any pass has run.
//!
//! gcc cannot be that judge. It folds `a + b - b`, and narrows `short r = a * b`, before its
//! sanitizer looks, even without optimisation.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::Language;
use super::files::write;
use super::folder::{BuildError, BuildFolder};
use super::folding::unfolded;
use super::instrument::{
    Instrumenter, Purpose, Stage, WholeProgram, constant_differences, has_unaligned_access,
};
use super::llvm::{DebugTypes, Module, Types};
use super::mentions::mentions;
use super::target::Target;
use super::tools::Tool;

/// With these clang marks lifetimes as it does for an optimiser, but runs none and assumes nothing.
#[rustfmt::skip]
const FRONT_END: [&str; 21] = [
    "-S", "-emit-llvm", "-o", "-", "-O1", "-Xclang", "-disable-llvm-passes", "-gdwarf-4",
    "-fno-discard-value-names", "-fno-strict-aliasing", "-fno-builtin", "-fno-finite-loops",
    "-fno-delete-null-pointer-checks", "-fno-optimize-sibling-calls", "-fno-lto", "-fno-common",
    "-ftls-model=local-exec", "-Wno-everything", "-fsanitize=undefined", "-fno-sanitize=vptr,function",
    "-msmall-data-limit=0",
];
/// The driver allows these only with link-time optimisation, for which rotor stands in.
#[rustfmt::skip]
const DOWNCASTS: [&str; 7] = [
    "-fvisibility=hidden", "-Xclang", "-flto-unit", "-Xclang", "-fsanitize=cfi-derived-cast",
    "-Xclang", "-fsanitize-trap=cfi-derived-cast",
];
/// Each object gets a section, and each address a relocation that names it.
const BACK_END: [&str; 5] = ["-c", "-gdwarf-4", "-fno-pic", "-fdata-sections", "-Wno-everything"];

/// Has clang mark each access to a member. The end has to follow the source in its own file.
const MARKING: [&str; 2] = [
    "#pragma clang attribute push (__attribute__((annotate(\"member\"))), apply_to = field)\n",
    "\n\n#pragma clang attribute pop\n",
];

pub struct Judge<'a> {
    pub clang: Tool,
    pub folder: &'a BuildFolder<'a>,
    pub target: &'a Target,
    pub purpose: Purpose,
    /// The user's flags, and those that have the last word.
    pub flags: Vec<&'a OsString>,
    pub own_flags: Vec<OsString>,
    /// What follows `-O`.
    pub level: &'a str,
}

/// A file on its way through the judge.
pub struct Unit {
    pub module: Module,
    pub stage: Stage,
    pub is_c: bool,
    pub may_pack: bool,
    /// The clang that can read it.
    pub clang: Tool,
    pub differences: BTreeSet<String>,
    pub flattened: BTreeSet<String>,
}

impl Judge<'_> {
    /// Translates C or C++.
    pub fn read(&self, source: &Path) -> Result<Unit, BuildError> {
        let translate = |flags: &[&str]| {
            let text =
                self.folder.run(self.front_end(source)?.args(flags), "it does not compile")?;
            Ok::<_, BuildError>(Module::parse(&text))
        };
        let mut module = translate(&[])?;
        let mut differences = constant_differences(&module);
        if !differences.is_empty() {
            // That leaves no constant for a difference of addresses that were cast to numbers.
            differences =
                constant_differences(&translate(&["-fsanitize=unsigned-integer-overflow"])?);
        }
        let is_c = Language::of(source) == Some(Language::C);
        if is_c && self.purpose == Purpose::Process {
            module = self.without_folded_pointers(source, &module)?.unwrap_or(module);
        }
        let may_pack = self.purpose == Purpose::Process
            && has_unaligned_access(&module, &Types::new(&module, self.target.xlen))
            && self.may_pack(source)?;
        Ok(Unit {
            flattened: self.flattened(source, &module)?,
            module,
            is_c,
            may_pack,
            stage: Stage::Source,
            clang: self.clang.clone(),
            differences,
        })
    }

    /// Another translation of `source`, if `module` may have lost the bounds of a `const` pointer.
    fn without_folded_pointers(
        &self,
        source: &Path,
        module: &Module,
    ) -> Result<Option<Module>, BuildError> {
        let debug = DebugTypes::new(module);
        let names = debug.constant_pointers();
        if names.is_empty() {
            return Ok(None);
        }
        let Some(text) = unfolded(&self.preprocess(source)?, &names) else { return Ok(None) };
        let (path, mut command) = (self.folder.path().join("unfolded.i"), self.clang.command());
        write(&path, text)?;
        self.add_flags(&mut command, false);
        command.args(["-x", "cpp-output"]).arg(path);
        // It fails if the source needs such a pointer as a constant, which only clang and gcc allow.
        Ok(self.folder.run(&mut command, "it does not compile").ok().map(|it| Module::parse(&it)))
    }

    /// The globals with rows of bytes that the source may take for one array.
    fn flattened(&self, source: &Path, module: &Module) -> Result<BTreeSet<String>, BuildError> {
        let mut globals = module.globals();
        globals.retain(|_, of| of.ends_with(" x i8]]"));
        if globals.is_empty() || self.purpose != Purpose::Process {
            return Ok(BTreeSet::new());
        }
        let text = self.preprocess(source)?;
        // A static local has the name of its function in front, and C++ mangles both.
        let is_flattened = |global: &String| {
            let mut names = global[1..].split(|it: char| it == '.' || it.is_ascii_digit());
            let is_named =
                |name: &str| !name.is_empty() && mentions(&text, name).any(|it| it.is_flattening());
            global[1..].split('.').any(is_named) || global.starts_with("@_Z") && names.any(is_named)
        };
        Ok(globals.into_keys().filter(is_flattened).collect())
    }

    fn may_pack(&self, source: &Path) -> Result<bool, BuildError> {
        let has_flag =
            self.flags.iter().any(|it| it.as_encoded_bytes().starts_with(b"-fpack-struct"));
        let text = self.preprocess(source)?;
        let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        Ok(has_flag || words.any(|it| ["pack", "packed", "__packed__"].contains(&it)))
    }

    pub fn preprocess(&self, source: &Path) -> Result<String, BuildError> {
        self.folder.run(self.front_end(source)?.arg("-E"), "it does not compile")
    }

    fn front_end(&self, source: &Path) -> Result<Command, BuildError> {
        let is_cplusplus = Language::of(source) == Some(Language::CPlusPlus);
        let mut command =
            if is_cplusplus { self.clang.cplusplus(self.folder)? } else { self.clang.command() };
        let [start, link, copy] =
            ["marking.h", "source", "marked"].map(|name| self.folder.path().join(name));
        write(&start, MARKING[0])?;
        let text = std::fs::read(source).map_err(|error| error.to_string())?;
        write(&copy, [&text, MARKING[1].as_bytes()].concat())?;
        // clang reads the copy under the name of the source. Its flag ends that name at a `;`.
        let mut name = source;
        if source.as_os_str().as_encoded_bytes().contains(&b';') {
            let _ = std::fs::remove_file(&link);
            let linked = source.canonicalize().and_then(|it| std::os::unix::fs::symlink(it, &link));
            linked.map_err(|error| error.to_string())?;
            command.arg("-iquote").args(source.parent());
            name = &link;
        }
        let mapping = OsString::from_iter([name.as_os_str(), ";".as_ref(), copy.as_os_str()]);
        command.args(["-Xclang", "-remap-file", "-Xclang"]).arg(mapping).arg("-include").arg(start);
        self.add_flags(&mut command, is_cplusplus);
        command.args(["-x", if is_cplusplus { "c++" } else { "c" }]).arg(source);
        Ok(command)
    }

    fn add_flags(&self, command: &mut Command, is_cplusplus: bool) {
        command
            .args(&self.flags)
            .args(self.target.clang_flags())
            .args(FRONT_END)
            .args(&self.own_flags);
        if is_cplusplus && self.purpose == Purpose::Process {
            command.args(DOWNCASTS);
        }
        // Or `return` would write nothing for a struct that a variable holds.
        command.args((!is_cplusplus).then_some("-fno-elide-constructors"));
        command.args((self.level == "0").then_some("-U__OPTIMIZE__"));
    }

    pub fn survey<'u>(&self, units: impl IntoIterator<Item = &'u Unit>) -> WholeProgram {
        let mut whole = WholeProgram::default();
        for Unit { module, stage, is_c, .. } in units {
            whole.add(module, &Types::new(module, self.target.xlen), *stage, *is_c);
        }
        whole
    }

    /// Instruments a unit, and compiles it to `object`.
    pub fn compile(
        &self,
        unit: Unit,
        whole: &WholeProgram,
        flags: &[&str],
        object: &Path,
    ) -> Result<(), BuildError> {
        let Unit { mut module, stage, is_c, may_pack, clang, differences, flattened } = unit;
        let will_be_optimised = stage == Stage::Source && self.level != "0";
        let (types, purpose) = (Types::new(&module, self.target.xlen), self.purpose);
        Instrumenter {
            types,
            purpose,
            stage,
            will_be_optimised,
            whole,
            debug: DebugTypes::new(&module),
            globals: module.globals(),
            is_c,
            may_pack,
            differences,
            flattened,
        }
        .run(&mut module);
        let (path, mut command) = (object.with_extension("ll"), clang.command());
        write(&path, module.to_string())?;
        command
            .args(self.target.clang_flags())
            .args(BACK_END)
            .args(flags)
            .arg(format!("-O{}", self.level));
        if self.level != "0" {
            // Strength reduction would reach one array from the address of another.
            command.args(["-mllvm", "-disable-lsr"]);
        }
        if stage != Stage::Source {
            command.args(["-Xclang", "-disable-llvm-passes"]);
        }
        self.folder.run(command.arg(path).arg("-o").arg(object), "it does not compile").map(drop)
    }
}
