mod cluster;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rotor::{Survey, Table};

use crate::flags::{Batch, Common, Toolchain};
use crate::output::{Destination, EXIT_STATUS, Rows, Status};
use crate::session::{compare, print_rows};
use cluster::Cluster;

/// Prove that a compiler's flags have preserved each function of a C file or of a project
#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Validate {
    /// A C or C++ file, or a compile_commands.json
    file: PathBuf,
    /// Look at this function only; repeatable
    #[arg(long, value_name = "F", display_order = 0)]
    function: Vec<String>,
    /// A C expression that holds at the entry of each function that knows its names; repeatable
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, display_order = 1)]
    assume: Vec<String>,
    /// For each difference, write a C program that shows it under QEMU into this folder
    #[arg(long, value_name = "FOLDER", display_order = 1)]
    reproducers: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    batch: Batch,
    #[command(flatten)]
    toolchain: Toolchain,
    #[command(flatten)]
    cluster: Cluster,
}

impl Validate {
    pub fn run(self) -> Result<Status> {
        if let Some(folder) = &self.reproducers {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot make {}", folder.display()))?;
        }
        if self.cluster.is_used() {
            return cluster::run(&self);
        }
        let (survey, file, build) = (self.survey(), self.file.clone(), self.toolchain.build());
        let (table, monitor) = compare(self.common.options(), move |options, monitor| {
            survey.validate(file, &build, options, monitor)
        })?;
        print_rows(&self.rows(&table)?, &self.common.reporting, &monitor)
    }

    fn survey(&self) -> Survey {
        let mut survey = self.batch.survey(&self.assume);
        (survey.functions, survey.reproduces) = (self.function.clone(), self.reproducers.is_some());
        survey
    }

    /// Writes the reproducers on the way.
    fn rows(&self, table: &Table) -> Result<Rows> {
        let mut rows = Rows::new(table);
        for (position, row) in table.compared.iter().enumerate() {
            let (Some(folder), Some(program)) = (&self.reproducers, &row.reproducer) else {
                continue;
            };
            let source = row.file.as_ref().map_or(&*self.file, Path::new);
            // Files and overloads share names.
            let stem = row.function.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
            let file = folder
                .join(format!("{stem:.100}-{:.8}.c", slurm::fingerprint(&(source, &row.function))));
            Destination::new(&file, &[source.into()])?.write(program.as_bytes())?;
            rows.note_reproducer(position, &file);
        }
        Ok(rows)
    }
}
