use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::output::{Destination, Status};

/// Write the manual pages
#[derive(clap::Args)]
pub struct Man {
    /// Where they go
    folder: PathBuf,
}

impl Man {
    pub fn run(self, rotor: clap::Command) -> Result<Status> {
        let (folder, mut rotor) = (self.folder, rotor.disable_help_subcommand(true));
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        rotor.build();
        for command in [&rotor].into_iter().chain(rotor.get_subcommands()) {
            let source = concat!("rotor ", env!("CARGO_PKG_VERSION"));
            let page = clap_mangen::Man::new(command.clone()).source(source);
            let mut text = Vec::new();
            page.render(&mut text)?;
            Destination::new(&folder.join(page.get_filename()), &[])?.write(&text)?;
        }
        Ok(Status::Holds)
    }
}
