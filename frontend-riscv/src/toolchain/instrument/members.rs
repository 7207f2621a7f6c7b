//! Bounds a pointer that decays from an array in a struct by that array.
//!
//! The address of a member of a global would be folded into a constant. So the source is compiled
//! with an attribute on every field, which makes clang mark each access to one.

use rustc_hash::FxHashMap;

use super::{Instrumenter, Stage};
use crate::environment::Annotation;
use crate::toolchain::llvm::{Function, Instruction, Operand, Types, syntax};

const MARK: &str = "ptr.annotation";

impl Instrumenter {
    pub(super) fn bound_members(&self, function: &mut Function) {
        if self.stage == Stage::Optimised {
            return;
        }
        let definitions = function.definitions();
        function.rewrite(|instruction, out| {
            if let Some(&[member, ..]) = instruction.intrinsic(MARK).as_deref() {
                return out.define(
                    instruction.result.clone(),
                    format!("bitcast {member} to {}", member.of),
                );
            }
            // A copy constructor copies several members at once, from the address of the first.
            let counts =
                |of| self.is_c || instruction.opcode() != "bitcast" || Types::array(of).is_none();
            let Some((of, base)) = viewed(&instruction).filter(|&(of, _)| counts(of)) else {
                return out.keep(instruction);
            };
            let mut pointer = base.value.to_owned();
            for (annotation, size) in self.bounds(of, base.value, &definitions) {
                let size = size.cast_signed().to_string();
                pointer =
                    self.annotate(out, annotation, base.like(&pointer), Some(self.word(&size)));
            }
            out.keep(instruction.with(base.value, &pointer));
        });
    }

    /// What it means that `base` is used as the address of an array or a struct.
    fn bounds(
        &self,
        of: &str,
        base: &str,
        definitions: &FxHashMap<String, Instruction>,
    ) -> Vec<(Annotation, u64)> {
        let layout = self.types.layout(of);
        if let Some((length, _)) = Types::array(of) {
            // A flexible member reaches to the end of its object.
            let size = |is_last| if length > u64::from(is_last) { layout.size } else { u64::MAX };
            let member = self.as_member(base, definitions).map(|it| (Annotation::Member, size(it)));
            return Vec::from_iter(member);
        } else if !base.starts_with('%') {
            return Vec::new();
        } else if of.trim_start_matches(['%', '"']).starts_with("union.") {
            return vec![(Annotation::EncloseUnion, layout.size)];
        } else if !layout.has_array {
            return Vec::new();
        }
        let mut first = of;
        while let Some(&[member, ..]) = self.types.members(first).as_deref() {
            first = member;
        }
        let first =
            Types::array(first).map(|_| (Annotation::EncloseFirst, self.types.layout(first).size));
        first.into_iter().chain([(Annotation::Enclose, layout.size)]).collect()
    }

    /// If `address` is that of a member, whether that may be the last of its struct.
    fn as_member<'a>(
        &self,
        mut address: &'a str,
        definitions: &'a FxHashMap<String, Instruction>,
    ) -> Option<bool> {
        let mut is_marked = false;
        while let Some(definition) = definitions.get(address) {
            if let Some(arguments) = definition.intrinsic(MARK) {
                (address, is_marked) = (arguments[0].value, true);
            } else if definition.opcode() == "getelementptr"
                && (is_marked || self.stage != Stage::Source)
            {
                return self.selects_last(&definition.operands()).or(is_marked.then_some(true));
            } else if definition.opcode() == "bitcast"
                && (is_marked || !self.is_c && self.stage == Stage::Source)
            {
                address = definition.operand(0)?.value;
            } else {
                break;
            }
        }
        let constant =
            syntax::groups(address).next().filter(|_| address.starts_with("getelementptr"));
        let is_last =
            constant.and_then(|inside| self.selects_last(&syntax::split(&address[inside], b',')));
        is_marked.then_some(is_last.unwrap_or(true))
    }

    /// For the operands of a `getelementptr` that goes into a struct, whether only padding may follow
    /// the innermost member.
    fn selects_last(&self, operands: &[&str]) -> Option<bool> {
        let (mut of, mut is_last) = (*operands.first()?, None);
        for index in operands.get(3..)? {
            of = match self.types.members(of) {
                Some(members) => {
                    let (member, rest) =
                        members.get(Operand::parse(index).value.parse().ok()?..)?.split_first()?;
                    let is_padding = |it: &str| Types::array(it).is_some_and(|it| it.1 == "i8");
                    is_last = Some(rest.is_empty() || rest.len() == 1 && is_padding(rest[0]));
                    member
                }
                None => Types::array(of)?.1,
            };
        }
        is_last
    }
}

/// The array or struct that an instruction takes an address for, and that address. With typed
/// pointers a cast shows it too, as in `&user.name` or in `container_of`.
fn viewed(instruction: &Instruction) -> Option<(&str, Operand<'_>)> {
    match (instruction.opcode(), &instruction.operands()[..]) {
        ("getelementptr", &[of, base, _, _, ..]) => Some((of, Operand::parse(base))),
        ("bitcast", &[cast]) => {
            Some((cast.rsplit_once(" to ")?.1.strip_suffix('*')?, Operand::parse(cast)))
        }
        _ => None,
    }
}
