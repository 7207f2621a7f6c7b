//! The blocks of a function, and how instructions are added to them.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;

use super::{Instruction, syntax};

pub struct Function {
    pub header: String,
    pub blocks: Vec<Block>,
    /// How many values were added.
    added: usize,
}

pub struct Block {
    /// Empty for an entry without a name.
    pub label: String,
    pub instructions: Vec<Instruction>,
}

/// A block, and an instruction in it.
pub type Position = (usize, usize);

/// Takes the instructions that stand for an old one, and gives them its place in the source.
pub struct Writer<'a> {
    pub position: Position,
    written: &'a mut Vec<Instruction>,
    added: &'a mut usize,
    metadata: String,
}

impl Function {
    pub fn parse<'a>(header: &str, body: impl Iterator<Item = &'a str>) -> Self {
        let mut blocks: Vec<(&str, Vec<String>)> = vec![("", Vec::new())];
        for line in body.filter(|line| !line.is_empty() && !line.starts_with(';')) {
            let Some(indented) = line.strip_prefix("  ") else {
                let end = syntax::outermost(line, b':').next().unwrap_or(0);
                blocks.push((&line[..end], Vec::new()));
                continue;
            };
            let lines = &mut blocks.last_mut().expect("there is an entry").1;
            let goes_on = indented.starts_with([' ', ']']) && !indented.trim().starts_with('#');
            match lines.last_mut().filter(|_| goes_on) {
                Some(begun) => begun.extend([" ", indented.trim()]),
                None => lines.push(indented.trim().into()),
            }
        }
        let blocks = blocks.into_iter().filter(|(_, lines)| !lines.is_empty());
        let blocks = blocks.map(|(label, lines)| Block {
            label: label.into(),
            instructions: lines.iter().map(|line| Instruction::parse(line)).collect(),
        });
        Self { header: header.into(), blocks: blocks.collect(), added: 0 }
    }

    /// With its sigil.
    pub fn name(&self) -> &str {
        syntax::words(&self.header).find(|word| word.starts_with('@')).unwrap_or_default()
    }

    pub fn parameters(&self) -> Vec<&str> {
        let start = self.header.find(self.name()).unwrap_or(0);
        let inside = syntax::groups(&self.header[start..]).next().unwrap_or_default();
        syntax::split(&self.header[start..][inside], b',')
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub fn positioned(&self) -> impl Iterator<Item = (Position, &Instruction)> {
        self.blocks.iter().enumerate().flat_map(|(index, block)| {
            block.instructions.iter().enumerate().map(move |(at, it)| ((index, at), it))
        })
    }

    /// The index of each block by its label. That of the entry may be missing.
    pub fn labels(&self) -> FxHashMap<String, usize> {
        self.blocks
            .iter()
            .enumerate()
            .map(|(at, block)| (format!("%{}", block.label), at))
            .collect()
    }

    pub fn successors(&self) -> Vec<Vec<usize>> {
        let labels = self.labels();
        let targets = |block: &Block| {
            let words =
                block.instructions.last().into_iter().flat_map(|it| syntax::words(&it.text));
            words.filter_map(|word| labels.get(word).copied()).collect()
        };
        self.blocks.iter().map(targets).collect()
    }

    /// Whether every path to the block `last` comes through the block `first`.
    pub fn dominates(&self, first: usize, last: usize) -> bool {
        let (successors, mut pending) = (self.successors(), vec![0]);
        let mut seen = rustc_hash::FxHashSet::from_iter([first]);
        while let Some(block) = pending.pop() {
            pending.extend(seen.insert(block).then_some(&successors[block]).into_iter().flatten());
        }
        first == last || !seen.contains(&last)
    }

    pub(super) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let instructions = self.blocks.iter_mut().flat_map(|block| &mut block.instructions);
        instructions.map(|it| &mut it.text).chain([&mut self.header])
    }

    /// Replaces each instruction by what `change` writes for it.
    pub fn rewrite(&mut self, mut change: impl FnMut(Instruction, &mut Writer)) {
        for (index, block) in self.blocks.iter_mut().enumerate() {
            for (at, instruction) in std::mem::take(&mut block.instructions).into_iter().enumerate()
            {
                let metadata = instruction.location().map(|it| format!(", !dbg {it}"));
                let mut writer = Writer {
                    position: (index, at),
                    written: &mut block.instructions,
                    added: &mut self.added,
                    metadata: metadata.unwrap_or_default(),
                };
                change(instruction, &mut writer);
            }
        }
    }
}

impl Writer<'_> {
    pub fn keep(&mut self, instruction: Instruction) {
        self.written.push(instruction);
    }

    /// Adds an instruction that gives the value of this name, or none.
    pub fn define(&mut self, result: Option<String>, text: String) {
        self.keep(Instruction { result, text, metadata: self.metadata.clone() });
    }

    pub fn effect(&mut self, text: String) {
        self.define(None, text);
    }

    /// Adds an instruction, and gives the name of its value.
    pub fn value(&mut self, text: String) -> String {
        *self.added += 1;
        let name = format!("%rotor.{}", self.added);
        self.define(Some(name.clone()), text);
        name
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}", self.header)?;
        for Block { label, instructions } in &self.blocks {
            if !label.is_empty() {
                writeln!(out, "{label}:")?;
            }
            instructions.iter().try_for_each(|instruction| writeln!(out, "  {instruction}"))?;
        }
        writeln!(out, "}}")
    }
}
