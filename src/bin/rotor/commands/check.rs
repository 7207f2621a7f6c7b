use std::path::PathBuf;

use anyhow::{Result, ensure};
use rotor::{Answer, Harness, Inspection, TraceFormat};

use crate::flags::{Asking, Compiling, Environment, Firmware};
use crate::output::{Destination, EXIT_STATUS, Status};
use crate::session::Session;

/// Find an input that crashes a program or breaks an assertion, or prove that there is none
#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Check {
    /// A RISC-V ELF, raw or Intel HEX file; or C, C++, LLVM IR and compile_commands.json to compile
    #[arg(required = true, value_name = "PROGRAM")]
    files: Vec<PathBuf>,
    /// Start at this function, with any arguments [default: main]
    #[arg(long, value_name = "F", display_order = 0)]
    function: Option<String>,
    #[command(flatten)]
    environment: Environment,
    #[command(flatten)]
    firmware: Firmware,
    #[command(flatten)]
    pub asking: Asking,
    /// Write the failing input: the bytes that the program takes, in that order
    #[arg(long, value_name = "FILE", help_heading = "Evidence")]
    save_input: Option<PathBuf>,
    #[command(flatten)]
    compiling: Compiling,
}

impl Check {
    pub fn run(self) -> Result<Status> {
        let lists_all = self.asking.search.all_properties;
        let check = if lists_all { Harness::check_all } else { Harness::check };
        self.inspect(
            None,
            || Ok(()),
            move |harness, (), inspection, options, monitor| {
                let answer = check(harness, inspection, options, monitor)?;
                Ok((harness.meaning(&answer), answer))
            },
        )
    }

    /// Loads the program, and whatever `read` takes from the file `other`, and reports what
    /// `search` finds in them.
    pub fn inspect<T: Send + Sync + 'static>(
        self,
        other: Option<PathBuf>,
        read: impl FnOnce() -> Result<T> + Send + 'static,
        search: impl FnOnce(
            &Harness,
            &T,
            &Inspection,
            &rotor::Options,
            &rotor::Monitor,
        ) -> Result<(String, Answer)>
        + Send
        + 'static,
    ) -> Result<Status> {
        let asking = &self.asking;
        ensure!(
            asking.trace_format != TraceFormat::Gdb,
            "a GDB script cannot run a whole program; use --save-input"
        );
        let inputs =
            Vec::from_iter(self.files.iter().chain(&self.firmware.svd).cloned().chain(other));
        let session = Session::about_program(asking, &inputs)?;
        let saved = self.input_destination(&inputs)?;
        let mut inspection = self.environment.inspection(&asking.assume);
        inspection.layer = asking.layer;

        let (options, build) =
            (session.options.clone(), self.compiling.build(&inspection.scenario.checks));
        let loaded = session.watch.read("reading the program", move || {
            Ok((
                read()?,
                Harness::load_on(
                    &self.firmware.chip()?,
                    &self.files,
                    self.function.as_deref(),
                    &build,
                )?,
            ))
        });
        let answer = loaded.and_then(|(other, harness)| {
            session
                .watch
                .run("solving", move |it| search(harness, other, &inspection, &options, it))
        });
        if let (Some(saved), Ok((_, Answer { source_trace: Some(trace), .. }))) = (saved, &answer) {
            saved.write(trace.saved_input())?;
        }
        session.conclude(answer, Status::from)
    }

    /// Where `--save-input` puts the failing input, which must be where nothing else goes.
    fn input_destination(&self, inputs: &[PathBuf]) -> Result<Option<Destination>> {
        let Some(path) = &self.save_input else { return Ok(None) };
        let destination = Destination::new(path, inputs)?;
        ensure!(
            destination != Destination::StandardOutput,
            "--save-input needs a file, not standard output"
        );
        for other in self.asking.counterexample_files() {
            ensure!(
                Destination::new(other, inputs)? != destination,
                "--save-input names the file of another output"
            );
        }
        Ok(Some(destination))
    }
}
