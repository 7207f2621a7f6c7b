use std::path::PathBuf;

use anyhow::{Result, ensure};
use rotor::{Refinement, TraceFormat};

use crate::flags::{Asking, Globals, Toolchain};
use crate::output::{EXIT_STATUS, Status};
use crate::session::Session;

/// Prove that `tgt` in a C file does what `src` does, wherever that is defined
#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Refine {
    /// A C or C++ file with both functions
    file: PathBuf,
    /// The original function
    #[arg(long, value_name = "F", default_value = "src", display_order = 0)]
    function: String,
    /// The function that is to stand for it
    #[arg(long, value_name = "G", default_value = "tgt", display_order = 1)]
    function_b: String,
    #[command(flatten)]
    globals: Globals,
    #[command(flatten)]
    asking: Asking,
    #[command(flatten)]
    toolchain: Toolchain,
}

impl Refine {
    pub fn run(self) -> Result<Status> {
        let Self { file, asking, .. } = self;
        ensure!(
            asking.trace_format != TraceFormat::Gdb,
            "a GDB script needs an ELF file of your own"
        );
        let mut refinement = Refinement::default();
        (refinement.source, refinement.target) = (self.function, self.function_b);
        (refinement.build, refinement.layer) = (self.toolchain.build(), asking.layer);
        refinement.assumptions = asking.assume.clone();
        refinement.initial_data = self.globals.initial_data;

        let session = Session::about_program(&asking, std::slice::from_ref(&file))?;
        let options = session.options.clone();
        let answer = session.watch.run("solving", move |monitor| {
            let answer = refinement.check(file, &options, monitor);
            answer.map(|answer| (refinement.meaning(&answer), answer))
        });
        session.conclude(answer, Status::from)
    }
}
