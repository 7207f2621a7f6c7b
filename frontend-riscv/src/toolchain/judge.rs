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
use super::folding::{self, Initialiser, Tree};
use super::instrument::{
    Instrumenter, Purpose, Stage, WholeProgram, constant_differences, has_unaligned_access,
};
use super::llvm::{DebugTypes, Module, Types};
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
    pub initialisers: Vec<Initialiser>,
    /// Whether its code may still have an address that has lost the bounds of its array.
    pub is_folded: bool,
}

impl<'a> Judge<'a> {
    pub fn with_flags(&self, flags: Vec<&'a OsString>) -> Self {
        Self { flags, clang: self.clang.clone(), own_flags: self.own_flags.clone(), ..*self }
    }

    /// Translates C or C++.
    pub fn read(&self, source: &Path) -> Result<Unit, BuildError> {
        let translate = |flags: &[&str]| {
            let text =
                self.folder.run(self.front_end(source)?.args(flags), "it does not compile")?;
            Ok::<_, BuildError>(Module::parse(&text))
        };
        let module = translate(&[])?;
        let mut differences = constant_differences(&module);
        if !differences.is_empty() {
            // That leaves no constant for a difference of addresses that were cast to numbers.
            differences =
                constant_differences(&translate(&["-fsanitize=unsigned-integer-overflow"])?);
        }
        let is_c = Language::of(source) == Some(Language::C);
        let (is_process, types) =
            (self.purpose == Purpose::Process, Types::new(&module, self.target.xlen));
        let needs_tree = is_process && folding::needs_tree(&module, &types);
        let mut unit = Unit {
            may_pack: is_process
                && has_unaligned_access(&module, &types)
                && self.may_pack(source)?,
            module,
            is_c,
            stage: Stage::Source,
            clang: self.clang.clone(),
            differences,
            initialisers: Vec::new(),
            is_folded: false,
        };
        if needs_tree {
            self.unfold(source, &mut unit)?;
        }
        Ok(unit)
    }

    fn unfold(&self, source: &Path, unit: &mut Unit) -> Result<(), BuildError> {
        let (path, is_c) = (self.folder.path().join("unfolded.i"), unit.is_c);
        let translate = |text: &str, flags: &[&str]| {
            write(&path, text)?;
            let mut command = self.compiler(!is_c)?;
            self.add_flags(&mut command, !is_c);
            command.args(flags).args(["-x", if is_c { "cpp-output" } else { "c++-cpp-output" }]);
            self.folder.run(command.arg(&path), "it does not compile")
        };
        let text = self.preprocess(source)?;
        let json = translate(&text, &["-fsyntax-only", "-Xclang", "-ast-dump=json"])?;
        let tree = Tree::parse(&json);
        unit.initialisers = folding::initialisers(&tree);
        unit.is_folded = folding::has_folded_reference(&tree);
        match folding::unfolded(&text, &tree, is_c).map(|it| translate(&it, &[])) {
            Some(Ok(translated)) => unit.module = Module::parse(&translated),
            // The source needs one of those addresses as a constant.
            Some(Err(BuildError::Failed(_))) => unit.is_folded = true,
            Some(Err(stopped)) => return Err(stopped),
            None => {}
        }
        Ok(())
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

    fn compiler(&self, is_cplusplus: bool) -> Result<Command, BuildError> {
        if is_cplusplus { self.clang.cplusplus(self.folder) } else { Ok(self.clang.command()) }
    }

    fn front_end(&self, source: &Path) -> Result<Command, BuildError> {
        let is_cplusplus = Language::of(source) == Some(Language::CPlusPlus);
        let mut command = self.compiler(is_cplusplus)?;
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
        let Unit { mut module, stage, is_c, may_pack, clang, differences, .. } = unit;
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
