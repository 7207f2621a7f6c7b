//! Runs compilers: for a whole program, and for the builds of one file that are compared.

mod bind;
mod database;
mod escaping;
mod facts;
mod files;
mod folder;
mod folding;
mod initialisers;
mod instrument;
mod judge;
mod layout;
mod llvm;
mod nondet;
mod paired;
mod recipe;
mod retarget;
mod sources;
mod steps;
mod target;
mod tools;
mod unit;
mod whole;

use std::ffi::OsString;
use std::path::Path;

pub use database::Unit;
pub use escaping::EscapingSource;
pub use folder::Limits;
pub use paired::{Counterparts, PairedBuild};
pub use recipe::Recipe;
pub use steps::optimisation_steps;
pub use unit::compile_sanitised;
pub use whole::compile;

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Compiler {
    /// `riscv64-unknown-elf-gcc`. clang still judges what is defined.
    Gcc,
    /// `clang`.
    Clang,
    /// gcc where a compiler is validated, and else clang.
    #[default]
    Auto,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    C,
    CPlusPlus,
    Ir,
}

impl Compiler {
    /// Every compiler.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Language {
    fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?;
        match &extension.to_ascii_lowercase()[..] {
            _ if extension == "C" => Some(Self::CPlusPlus),
            "c" | "i" => Some(Self::C),
            "cc" | "cpp" | "cxx" | "c++" => Some(Self::CPlusPlus),
            "ll" | "bc" => Some(Self::Ir),
            _ => None,
        }
    }
}

impl Build {
    /// Whether the name of a file is that of a compilation database.
    pub(crate) fn is_database(path: &Path) -> bool {
        database::Database::is_named(path)
    }

    /// Whether the name of a file is that of C, C++, LLVM IR or a compilation database.
    pub fn is_source(path: &Path) -> bool {
        Language::of(path).is_some() || database::Database::is_named(path)
    }
}
