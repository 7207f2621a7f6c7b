use anyhow::Result;

use crate::output::{Status, console};

/// Print a script with which a shell completes rotor's commands
#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut rotor: clap::Command) -> Result<Status> {
        // Made in memory, since the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut rotor, "rotor", &mut script);
        console::to_stdout(|out| out.write_all(&script)).map(|()| Status::Holds)
    }
}
