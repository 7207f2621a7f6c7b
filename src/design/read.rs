//! Recognises the format of a file, and has its frontend read it.

use std::path::Path;
use std::sync::Arc;

use btor2::Property;

use super::part::{Notation, Part};
use super::{Design, Entry};
use crate::property::PropertyInfo;
use crate::source::Source;
use crate::waveform::Hierarchy;
use crate::{Error, Model};

/// A language in which a [`Design`] is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// BTOR2.
    Btor2,
    /// AIGER 1.9, ASCII or binary.
    Aiger,
    /// Theta's symbolic transition systems.
    Sts,
    /// Verilog or SystemVerilog, which needs Yosys.
    Verilog,
}

/// How to read a [`Design`]. All but the format are for Verilog.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// By default it is recognised by the content, or else by the name of the file.
    pub format: Option<Format>,
    /// The module to check. By default, the one that no other has for a part.
    pub top: Option<String>,
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Values for the parameters of the top module, as `NAME=VALUE`.
    pub parameters: Vec<String>,
    /// Where `` `include `` looks, besides the folder of its file.
    pub include_folders: Vec<String>,
    /// Take a step for each change of a clock, even if there is only one.
    pub multiclock: bool,
    /// Ask about the `cover` statements, and not about the assertions.
    pub cover: bool,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[Self::Btor2, Self::Aiger, Self::Sts, Self::Verilog];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Btor2 => "btor2",
            Self::Aiger => "aiger",
            Self::Sts => "sts",
            Self::Verilog => "verilog",
        }
    }

    /// The name of the file only decides whose complaint is heard about one that starts wrongly.
    fn of(Source { file, text }: &Source) -> Self {
        match file.rsplit('.').next() {
            _ if aiger::is_aiger(text) => Self::Aiger,
            _ if sts::is_sts(text) => Self::Sts,
            _ if btor2::is_btor2(text) => Self::Btor2,
            _ if verilog::is_verilog(text) => Self::Verilog,
            Some("aag" | "aig") => Self::Aiger,
            Some("sts" | "system") => Self::Sts,
            Some("v" | "sv") => Self::Verilog,
            _ => Self::Btor2,
        }
    }
}

impl Design {
    /// Reads a file as [`Model::read`] does, or the several files of a design in Verilog.
    pub fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self, Error> {
        let sources = paths.iter().map(|path| Source::read(path.as_ref()));
        Self::from_sources(&sources.collect::<Result<Vec<_>, _>>()?, options)
    }

    /// Reads the content of one file, which errors call `name`.
    pub fn parse(name: &str, text: &[u8], options: &ReadOptions) -> Result<Self, Error> {
        Self::from_sources(&[Source { file: name.into(), text: text.into() }], options)
    }

    fn from_sources(sources: &[Source], options: &ReadOptions) -> Result<Self, Error> {
        let format_of = |source| options.format.unwrap_or_else(|| Format::of(source));
        let refusal = |source: &Source, cause: &str| {
            Err(Error::Design { file: source.file.clone(), cause: cause.into() })
        };
        let source = match sources {
            [] => return Err(Error::Empty { file: "no file".into() }),
            _ if sources.iter().any(|source| format_of(source) == Format::Verilog) => {
                return Self::from_verilog(sources, options);
            }
            [only] if options.are_for_verilog() => {
                return refusal(only, "it is not Verilog, which some of the options are for");
            }
            [only] => only,
            [_, second, ..] => return refusal(second, "only Verilog may come in several files"),
        };
        let model = |btor2| Model { file: source.file.clone(), btor2: Arc::new(btor2) };
        match format_of(source) {
            Format::Aiger => Ok(Self::of_model(model(source.parse_aiger()?), Notation::Aiger)),
            Format::Sts => Self::from_sts(source),
            _ => Ok(model(source.parse()?).into()),
        }
    }

    fn from_sts(source: &Source) -> Result<Self, Error> {
        let mut design = Self::empty(source.file.clone());
        let systems = sts::parse(&source.text).map_err(|error| source.malformed(error))?;
        for (part, system) in systems.into_iter().enumerate() {
            let property = Property::Bad(part);
            let (label, name) = (property.to_string(), Some(system.name.clone()));
            let listed = PropertyInfo { label, name, place: None, decides_verdict: true };
            design.entries.push(Entry { listed, part, property, is_cover: false });
            design.parts.push(Part::Sts(Arc::new(system)));
        }
        Ok(design)
    }

    fn from_verilog(sources: &[Source], options: &ReadOptions) -> Result<Self, Error> {
        let file = sources.iter().map(|source| &source.file[..]).collect::<Vec<_>>().join(", ");
        let sources: Vec<_> =
            sources.iter().map(|Source { file, text }| verilog::Source { file, text }).collect();
        let ReadOptions { top, defines, parameters, include_folders, multiclock, .. } =
            options.clone();
        let settings = verilog::Settings { top, defines, parameters, include_folders, multiclock };
        let verilog::Design { top, assertions, covers, clock, warnings } =
            verilog::read(&sources, &settings).map_err(|verilog::Error { place, cause }| {
                match place {
                    Some((file, line)) => Error::Malformed { file, line, cause },
                    None => Error::Design { file: file.clone(), cause },
                }
            })?;

        let has_only_covers = assertions.places.is_empty() && !covers.places.is_empty();
        let is_about_covers = options.cover || has_only_covers;
        let mut design = Self { is_about_covers, warnings, ..Self::empty(file) };
        let notation = Notation::Verilog(Arc::new(Hierarchy { top, clock }));
        design.add_statements(assertions, false, notation.clone());
        design.add_statements(covers, true, notation);
        Ok(design)
    }

    fn add_statements(&mut self, all: verilog::Statements, is_cover: bool, notation: Notation) {
        for (position, (bad, place)) in all.model.bads.iter().zip(all.places).enumerate() {
            let label = format!("{}{position}", if is_cover { 'c' } else { 'b' });
            let (name, decides_verdict) = (bad.name.clone(), is_cover == self.is_about_covers);
            let listed = PropertyInfo { label, name, place, decides_verdict };
            let (part, property) = (self.parts.len(), Property::Bad(position));
            self.entries.push(Entry { listed, part, property, is_cover });
        }
        let model = Model { file: self.file.clone(), btor2: Arc::new(all.model) };
        self.parts.push(Part::Model(model, notation));
    }
}

impl ReadOptions {
    fn are_for_verilog(&self) -> bool {
        let lists = [&self.defines, &self.parameters, &self.include_folders];
        self.top.is_some() || self.multiclock || self.cover || lists.iter().any(|it| !it.is_empty())
    }
}
