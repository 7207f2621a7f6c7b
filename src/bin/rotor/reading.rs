//! The flags of the commands that read any format.

use std::path::PathBuf;

use clap::Args;
use rotor::{Format, ReadOptions};

use crate::arguments::one_of;

#[derive(Args)]
pub struct Reading {
    /// The design: plain, gzip or xz; `-` is standard input. Verilog may come in several files
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// The format of the design [default: recognised by itself]
    #[arg(long, value_parser = one_of(Format::ALL, Format::name))]
    format: Option<Format>,
    /// The module to check [default: the one that no other instantiates]
    #[arg(long, value_name = "NAME", help_heading = "Verilog")]
    top: Option<String>,
    /// Define a macro
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]", help_heading = "Verilog")]
    define: Vec<String>,
    /// Set a parameter of the top module
    #[arg(short = 'G', long, value_name = "NAME=VALUE", help_heading = "Verilog")]
    parameter: Vec<String>,
    /// Look here too for included files
    #[arg(short = 'I', long, value_name = "FOLDER", help_heading = "Verilog")]
    include: Vec<String>,
    /// Take a step for each change of a clock, even if there is only one
    #[arg(long, help_heading = "Verilog")]
    multiclock: bool,
    /// Take each cover for a property, in place of the assertions
    #[arg(long, help_heading = "Verilog")]
    cover: bool,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.format = self.format;
        options.top = self.top.clone();
        options.defines = self.define.clone();
        options.parameters = self.parameter.clone();
        options.include_folders = self.include.clone();
        options.multiclock = self.multiclock;
        options.cover = self.cover;
        options
    }
}

pub fn only_btor2() -> ReadOptions {
    let mut options = ReadOptions::default();
    options.format = Some(Format::Btor2);
    options
}
