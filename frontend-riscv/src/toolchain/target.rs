//! The machine that a program is compiled for, and what the user's flags mean to clang.

use std::ffi::OsString;

use object::{FileFlags, Object, elf};

use super::Build;
use super::files::parse;

/// How the flags start that change what a source means, and that both compilers take alike.
#[rustfmt::skip]
const MEANINGFUL: [&str; 17] = [
    "-std=", "-ansi", "-nostdinc", "-fsigned-char", "-funsigned-char", "-fno-signed-char",
    "-fno-unsigned-char", "-fshort-", "-fno-short-", "-fpack-struct", "-fwrapv", "-fno-wrapv",
    "-fno-strict-overflow", "-ffreestanding", "-fms-extensions", "-fgnu89-inline", "-Wp,",
];
/// The same for those with a value, which may be the next argument.
const WITH_VALUE: [&str; 8] =
    ["-I", "-D", "-U", "-include", "-imacros", "-isystem", "-iquote", "-idirafter"];

#[derive(Clone)]
pub struct Target {
    pub xlen: u32,
    architecture: String,
    pub abi: String,
}

impl Target {
    /// The one that the flags choose, and else RV64GC or as much of it as they leave.
    pub fn of(build: &Build, default_xlen: u32) -> Self {
        let abi = build.last_value("-mabi=");
        let xlen = abi.map_or(default_xlen, |abi| if abi.starts_with("ilp32") { 32 } else { 64 });
        let architecture = build.architecture(&format!("rv{xlen}imafdc"));
        let (xlen, integers) =
            if architecture.starts_with("rv32") { (32, "ilp32") } else { (64, "lp64") };
        let letters = architecture.split(['_', 'z', 'x']).next().unwrap_or_default();
        let floats =
            [('g', "d"), ('d', "d"), ('f', "f")].into_iter().find(|it| letters.contains(it.0));
        let abi = abi.map_or(format!("{integers}{}", floats.map_or("", |it| it.1)), String::from);
        Self { xlen, architecture, abi }
    }

    pub fn gcc_flags(&self) -> [String; 2] {
        [format!("-march={}", self.architecture), format!("-mabi={}", self.abi)]
    }

    /// clang has the instructions of `Zicsr` and `Zifencei` anyway, and once refused their names.
    pub fn clang_flags(&self) -> [String; 3] {
        let architecture = self.architecture.replace("_zicsr", "").replace("_zifencei", "");
        let [architecture, abi] = Self { architecture, ..self.clone() }.gcc_flags();
        [format!("--target=riscv{}-unknown-elf", self.xlen), architecture, abi]
    }
}

impl Build {
    /// The ISA string that the flags choose, or else `default`.
    #[doc(hidden)]
    pub fn architecture(&self, default: &str) -> String {
        self.last_value("-march=").unwrap_or(default).to_ascii_lowercase()
    }

    /// What follows `stem` in the last flag that starts so.
    pub(super) fn last_value(&self, stem: &str) -> Option<&str> {
        self.flags.iter().rev().find_map(|flag| flag.to_str()?.strip_prefix(stem))
    }

    /// What follows `-O`.
    pub(super) fn level(&self) -> &str {
        match self.last_value("-O") {
            None => "0",
            Some("") => "1",
            Some("fast") => "3",
            Some(level) => level,
        }
    }

    /// Whether the source has to keep to C's rules on aliasing, and the optimiser counts on that.
    pub(super) fn has_strict_aliasing(&self) -> bool {
        let choice = self
            .flags
            .iter()
            .rfind(|it| *it == "-fstrict-aliasing" || *it == "-fno-strict-aliasing");
        choice.map_or(self.level() != "0", |it| it == "-fstrict-aliasing")
    }

    /// The same compiler and target, with no flag that does not change what the source means.
    pub(crate) fn plain(&self) -> Self {
        let target = Target::of(self, 64).gcc_flags().map(OsString::from);
        Self {
            flags: self.flags_for_clang(true).into_iter().cloned().chain(target).collect(),
            ..*self
        }
    }

    /// The flags but for the target. Of those that `are_for_gcc`, clang gets only what it needs to
    /// read the source alike.
    pub(super) fn flags_for_clang(&self, are_for_gcc: bool) -> Vec<&OsString> {
        let starts_with =
            |flag: &OsString, stem: &&str| flag.as_encoded_bytes().starts_with(stem.as_bytes());
        let mut is_value = false;
        let is_meaningful = |flag: &&OsString| {
            let takes_next = !is_value && WITH_VALUE.iter().any(|stem| flag == stem);
            std::mem::replace(&mut is_value, takes_next)
                || MEANINGFUL.iter().chain(&WITH_VALUE).any(|stem| starts_with(flag, stem))
        };
        match are_for_gcc {
            true => self.flags.iter().filter(is_meaningful).collect(),
            false => self.flags.iter().filter(|flag| !starts_with(flag, &"-march=")).collect(),
        }
    }
}

/// The flags that choose libraries with the ABI of `object`.
pub fn library_target(object: &[u8]) -> Result<[String; 2], String> {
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
