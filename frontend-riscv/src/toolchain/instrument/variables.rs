//! Finds the local variables that need an object, and those that may be read before they are set.

use std::collections::BTreeMap;

use super::Stage;
use crate::toolchain::llvm::{Function, Instruction, Operand, Position, Types, syntax};

/// By the name of its address.
pub type Variables = BTreeMap<String, Variable>;

pub struct Variable {
    /// The type of its address.
    pub pointer: String,
    pub size: u64,
    /// What its `alloca` asks for.
    pub alignment: Option<u64>,
    /// Whether it is only ever loaded and stored as a whole.
    pub is_scalar: bool,
    pub may_be_unset: bool,
    /// Whether intrinsics mark where its lifetime starts and ends.
    pub is_marked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Start,
    /// All of it is written.
    Assignment,
    Use,
}

/// Whether an `alloca` gives room in the frame, and not anew each time it runs.
pub fn is_fixed((block, _): Position, alloca: &Instruction) -> bool {
    block == 0 && alloca.operands()[1..].iter().all(|it| it.starts_with("align "))
}

pub fn find(function: &Function, types: &Types, stage: Stage) -> Variables {
    let new = |of: &str, is_parameter: bool| Variable {
        pointer: types.pointer_to(of),
        size: types.layout(of).size,
        alignment: None,
        is_scalar: !is_parameter,
        may_be_unset: false,
        is_marked: false,
    };
    let allocas =
        function.positioned().filter(|(at, it)| it.opcode() == "alloca" && is_fixed(*at, it));
    let allocas = allocas.filter_map(|(_, it)| {
        let alignment = it.text.rsplit_once(", align ").and_then(|(_, it)| it.parse().ok());
        Some((it.result.clone()?, Variable { alignment, ..new(it.operands()[0], false) }))
    });
    let mut variables: Variables = allocas.collect();
    let (aliases, successors) = (aliases(function, &variables), function.successors());
    let mut events = BTreeMap::<&str, Vec<(usize, Event)>>::new();
    for ((block, _), instruction) in function.positioned() {
        if instruction.is_debug_record()
            || instruction.result.as_ref().is_some_and(|it| aliases.contains_key(it))
        {
            continue;
        }
        for word in syntax::words(&instruction.text) {
            let name = aliases.get(word).map_or(word, String::as_str);
            let Some(variable) = variables.get_mut(name) else { continue };
            let event = variable.note(instruction, word, name == word, types, stage);
            events.entry(name).or_default().extend(event.map(|it| (block, it)));
        }
    }
    for (name, events) in events {
        let variable = variables.get_mut(name).expect("it has had events");
        variable.may_be_unset = is_used_unset(&events, &successors);
    }
    variables.extend(function.parameters().into_iter().filter_map(|parameter| {
        let (_, copied) = parameter.split_once(" byval")?;
        let of = &copied[syntax::groups(copied).next()?];
        Some((Operand::parse(parameter).value.into(), new(of, true)))
    }));
    variables
}

/// The casts of the address of each variable.
pub fn aliases(function: &Function, variables: &Variables) -> BTreeMap<String, String> {
    let casts = function.instructions().filter(|it| it.opcode() == "bitcast");
    let pairs = casts.filter_map(|it| Some((it.result.clone()?, it.operand(0)?.value.to_owned())));
    pairs.filter(|(_, cast)| variables.contains_key(cast)).collect()
}

impl Variable {
    /// What `instruction` does to it through the address `name`.
    fn note(
        &mut self,
        instruction: &Instruction,
        name: &str,
        is_own_name: bool,
        types: &Types,
        stage: Stage,
    ) -> Option<Event> {
        if instruction.intrinsic("lifetime.").is_some() {
            self.is_marked = stage != Stage::Optimised;
            return instruction.intrinsic("lifetime.start").map(|_| Event::Start);
        }
        let is_only_use =
            syntax::words(&instruction.text).filter(|word| *word == name).count() == 1;
        let is_target = |operand: &Operand| is_only_use && operand.value == name;
        let accessed = instruction.address().filter(is_target).and(instruction.operand(0));
        let is_whole = accessed.is_some_and(|it| types.layout(it.of).size == self.size);
        self.is_scalar &= is_whole && is_own_name;
        let is_filled = instruction.intrinsic("mem").is_some_and(|arguments| {
            is_target(&arguments[0]) && arguments[2].value.parse() == Ok(self.size)
        });
        let is_assigned = is_filled || is_whole && instruction.opcode() == "store";
        Some(if is_assigned { Event::Assignment } else { Event::Use })
    }
}

/// Whether a path leads from the entry or from a start to a use, without an assignment.
pub fn is_used_unset(events: &[(usize, Event)], successors: &[Vec<usize>]) -> bool {
    let first_of = |block: usize| events.partition_point(|&(other, _)| other < block);
    let starts = events.iter().enumerate().filter(|(_, (_, event))| *event == Event::Start);
    let mut pending: Vec<_> = starts.map(|(at, &(block, _))| (block, at + 1)).collect();
    // A variable with a start is never used before it, and may lie far from the entry.
    pending.extend(pending.is_empty().then_some((0, 0)));
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some((block, next)) = pending.pop() {
        match events.get(next).filter(|(other, _)| *other == block) {
            Some((_, Event::Use)) => return true,
            Some(_) => {}
            None => {
                let fresh = successors[block].iter().filter(|&&it| seen.insert(it));
                pending.extend(fresh.map(|&it| (it, first_of(it))));
            }
        }
    }
    false
}
