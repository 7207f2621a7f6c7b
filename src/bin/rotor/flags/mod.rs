//! The flags that several commands share.

mod common;
mod design;
mod firmware;
mod function;
mod parse;
mod program;
mod search;

pub use common::{Common, Limits, Reporting, Scope};
pub use design::{Input, Reading};
pub use firmware::Firmware;
pub use function::{Asking, Batch, Call, Globals, RegisterTest, Toolchain};
pub use parse::one_of;
pub use program::{Compiling, Environment};
pub use search::Search;
