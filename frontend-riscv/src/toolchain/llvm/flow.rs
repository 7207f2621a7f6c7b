//! Where the values of a function come from, and where they go.

use rustc_hash::FxHashMap;

use super::{Function, Instruction, syntax};

/// A copy of a function's instructions, so that it can be asked while the function is rewritten.
pub struct Flow {
    instructions: Vec<Instruction>,
    definitions: FxHashMap<String, usize>,
    uses: FxHashMap<String, Vec<usize>>,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let instructions = Vec::from_iter(function.instructions().cloned());
        let (mut definitions, mut uses) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for (index, instruction) in instructions.iter().enumerate() {
            definitions.extend(instruction.result.clone().map(|name| (name, index)));
            if !instruction.is_debug_record() {
                let names = syntax::words(&instruction.text).filter(|it| it.starts_with('%'));
                names.for_each(|name| uses.entry(name.to_owned()).or_default().push(index));
            }
        }
        Self { instructions, definitions, uses }
    }

    pub fn definition(&self, value: &str) -> Option<&Instruction> {
        Some(&self.instructions[*self.definitions.get(value)?])
    }

    /// The instructions that use `value` or a cast of it, each with the name that it uses.
    pub fn uses<'a>(&'a self, value: &'a str) -> Vec<(&'a Instruction, &'a str)> {
        let direct = self.uses.get(value).into_iter().flatten().map(|&it| &self.instructions[it]);
        let through_casts = |it: &'a Instruction| match (it.opcode(), &it.result) {
            ("bitcast", Some(cast)) => self.uses(cast),
            _ => vec![(it, value)],
        };
        direct.flat_map(through_casts).collect()
    }

    /// What `value` is a cast of, or else itself.
    pub fn uncast<'a>(&'a self, value: &'a str) -> &'a str {
        let cast = self.definition(value).filter(|it| it.opcode() == "bitcast");
        cast.and_then(Instruction::derived_from).map_or(value, |it| self.uncast(it))
    }

    /// The variable that `address` lies in.
    pub fn base<'a>(&'a self, mut address: &'a str) -> &'a str {
        while let Some(from) = self.definition(address).and_then(Instruction::derived_from) {
            address = from;
        }
        address
    }
}
