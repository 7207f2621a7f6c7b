//! Bounds a pointer to an array in a struct by that array, and one to an array in a union by the union.
//!
//! The address of a member of a global would be folded into a constant. So the source is compiled
//! with an attribute on every field, which makes clang mark each access to one.

use super::{Instrumenter, Stage};
use crate::environment::{Annotation, Owner};
use crate::toolchain::llvm::{Flow, Function, Instruction, Operand, Types, Writer, syntax};

pub(super) const MARK: &str = "ptr.annotation";

/// How the names of the functions start that take a string.
#[rustfmt::skip]
const STRINGS: [&str; 8] =
    ["@str", "@stp", "@sprintf", "@snprintf", "@vsprintf", "@vsnprintf", "@fgets", "@sscanf"];
/// The functions that print one.
#[rustfmt::skip]
const PRINTERS: [&str; 7] =
    ["@puts", "@fputs", "@perror", "@printf", "@fprintf", "@dprintf", "@asprintf"];

/// A step of a `getelementptr` into a struct.
#[derive(Clone, Copy)]
struct Selection<'a> {
    record: &'a str,
    member: &'a str,
    index: usize,
    /// Whether only padding may follow.
    is_last: bool,
}

/// What is known of an address that is that of a member.
#[derive(Default)]
struct Member<'a> {
    selection: Option<Selection<'a>>,
    /// The line of its declaration.
    line: Option<&'a str>,
    /// Whether the selection is that of a union around it.
    is_nested: bool,
}

impl Instrumenter<'_> {
    pub(super) fn bound_members(&self, function: &mut Function) {
        if self.stage == Stage::Optimised {
            return;
        }
        let flow = Flow::new(function);
        function.rewrite(|instruction, out| {
            if let Some(&[address, ..]) = instruction.intrinsic(MARK).as_deref() {
                let bounded = self
                    .taken_array(&instruction, &flow)
                    .map(|(of, member)| self.bound(out, address, &of, &member, true));
                let address = bounded.as_deref().map_or(address, |it| address.like(it));
                return out.define(
                    instruction.result.clone(),
                    format!("bitcast {address} to {}", address.of),
                );
            }
            // A copy constructor copies several members at once, from the address of the first.
            let is_meant =
                self.is_c || instruction.opcode() != "bitcast" || is_passed(&instruction, &flow);
            let array =
                instruction.viewed().filter(|(of, _)| is_meant && Types::array(of).is_some());
            let bounded = array.and_then(|(of, base)| {
                let mut member = self.member(base.value, of, &flow)?;
                let is_element = |it: &Instruction| it.is_named("%arrayidx");
                let mut uses = instruction.result.iter().flat_map(|it| flow.uses(it));
                let is_kept = !is_element(&instruction)
                    && (instruction.opcode() != "bitcast" || uses.any(|(it, _)| !is_element(it)));
                // A string has to fit its own array, even in a union.
                member.line = member.line.filter(|_| !is_string(&instruction, &flow));
                Some(instruction.with(base.value, &self.bound(out, base, of, &member, is_kept)))
            });
            out.keep(bounded.unwrap_or(instruction));
        });
    }

    /// `pointer`, which may touch only `size` bytes from there on.
    pub(super) fn as_member(
        &self,
        out: &mut Writer,
        pointer: Operand,
        size: u64,
        owner: Option<Owner>,
    ) -> String {
        let size = size.cast_signed().to_string();
        let narrowed = self.annotate(out, Annotation::Member, pointer, Some(self.word(&size)));
        let Some(Owner(owner)) = owner else { return narrowed };
        self.annotate(
            out,
            Annotation::Owner,
            pointer.like(&narrowed),
            Some(self.word(&owner.to_string())),
        )
    }

    /// Only a pointer that `is_kept` may be led back to its struct, and so needs an owner.
    fn bound(
        &self,
        out: &mut Writer,
        pointer: Operand,
        of: &str,
        member: &Member,
        is_kept: bool,
    ) -> String {
        let ((length, element), size) =
            (Types::array(of).unwrap_or_default(), self.types.layout(of).size);
        let selection =
            member.selection.filter(|it| !member.is_nested && !Types::is_union(it.record));
        let (size, owner) = match (self.union_around(member, size, selection.is_some()), selection)
        {
            // A flexible member reaches to the end of its object.
            _ if length <= member.selection.is_none_or(|it| it.is_last).into() => {
                (u64::MAX, (element == "i8").then_some(Owner::FLEXIBLE_BYTES))
            }
            (Some(union), _) => (union, None),
            (None, Some(it)) if it.index == 0 => {
                (size, Some(Owner::of(&self.types.structure(it.record))))
            }
            (None, Some(it)) => (size, Some(Owner::at(self.types.offset(it.record, it.index)))),
            (None, None) => (size, None),
        };
        self.as_member(out, pointer, size, owner.filter(|_| is_kept))
    }

    /// No instruction selects a member of a union, so only its declaration shows that it is one.
    fn union_around(&self, member: &Member, size: u64, is_selected: bool) -> Option<u64> {
        let declared = self.debug.arrays_in(member.line.filter(|_| !is_selected)?);
        declared.iter().filter(|it| it.size == size).filter_map(|it| it.union).max()
    }

    /// With opaque pointers, only its `mark` shows `&user.name`. This gives the type of the array.
    fn taken_array<'a>(
        &'a self,
        mark: &'a Instruction,
        flow: &'a Flow,
    ) -> Option<(String, Member<'a>)> {
        let result = mark.result.as_deref().filter(|_| self.types.is_opaque())?;
        let is_taken = |(it, _): &(&Instruction, &str)| {
            it.opcode() != "getelementptr"
                && it.intrinsic(MARK).is_none()
                && (self.is_c || it.intrinsic("mem").is_none())
        };
        let member =
            flow.uses(result).iter().any(is_taken).then(|| self.member(result, "", flow))??;
        let of = member.selection.filter(|_| !member.is_nested)?.member;
        let (size, declared) = (self.types.layout(of).size, self.debug.arrays_in(member.line?));
        // A global may have been cast to another type.
        let is_sure = mark.intrinsic(MARK)?[0].value.starts_with('%')
            || declared.iter().any(|it| it.size == size);
        (Types::array(of).is_some() && is_sure).then(|| (of.into(), member))
    }

    /// If `address`, which is taken for the type `of`, is that of a member, what is known of that.
    fn member<'a>(&'a self, mut address: &'a str, of: &str, flow: &'a Flow) -> Option<Member<'a>> {
        let mut found = Member::default();
        while let Some(definition) = flow.definition(address) {
            let is_marked = found.line.is_some();
            if let Some(arguments) = definition.intrinsic(MARK) {
                (address, found.is_nested) = (arguments[0].value, is_marked);
                found.line = found.line.or(arguments.get(3).map(|it| it.value));
            } else if definition.opcode() == "getelementptr"
                && (is_marked || self.stage != Stage::Source)
            {
                found.selection = self.selection(&definition.operands(), of, false);
                return (is_marked || found.selection.is_some()).then_some(found);
            } else if definition.opcode() == "bitcast"
                && (is_marked || !self.is_c && self.stage == Stage::Source)
            {
                address = definition.operand(0)?.value;
            } else {
                break;
            }
        }
        let whole = || Some(vec![&self.globals.get(address)?[..], address, "i32 0"]);
        let operands = syntax::constant_operands(address, "getelementptr").or_else(whole);
        found.selection = operands.and_then(|it| self.selection(&it, of, self.types.is_opaque()));
        found.line.is_some().then_some(found)
    }

    /// The step of a `getelementptr` that selects a member of the type `of`, or else the last.
    /// A constant that `is_folded` has lost the zeros at its end.
    fn selection<'a>(
        &'a self,
        operands: &[&'a str],
        of: &str,
        is_folded: bool,
    ) -> Option<Selection<'a>> {
        let (mut record, mut found) = (*operands.first()?, None::<Selection>);
        let mut indices = operands.get(3..)?.iter().map(|it| Operand::parse(it).value);
        let mut is_member = false;
        while let Some(index) = indices.next().or((is_folded && !is_member).then_some("0")) {
            let Some(members) = self.types.members(record) else {
                (record, is_member) = (Types::array(record)?.1, false);
                continue;
            };
            let index: usize = index.parse().ok()?;
            let (&member, rest) = members.get(index..)?.split_first()?;
            let is_padding = |it: &str| Types::array(it).is_some_and(|it| it.1 == "i8");
            let is_last = rest.is_empty() || rest.len() == 1 && is_padding(rest[0]);
            found = Some(Selection { record, member, index, is_last });
            if member == of {
                break;
            }
            (record, is_member) = (member, true);
        }
        found
    }
}

/// Whether the result of an instruction becomes a reference, a pointer or the value of a condition.
fn is_passed(instruction: &Instruction, flow: &Flow) -> bool {
    instruction.result.iter().flat_map(|it| flow.uses(it)).any(|(user, _)| match user.call() {
        Some(call) => !call.callee.starts_with("@llvm."),
        None => matches!(user.opcode(), "phi" | "ret" | "store"),
    })
}

fn takes_string(function: &str) -> bool {
    STRINGS.iter().any(|it| function.starts_with(it)) || PRINTERS.contains(&function)
}

/// Whether the result of an instruction goes to a function that takes a string.
fn is_string(instruction: &Instruction, flow: &Flow) -> bool {
    instruction.result.iter().flat_map(|it| flow.uses(it)).any(|(user, _)| match user.call() {
        Some(call) => takes_string(call.callee),
        None => user.is_named("%arraydecay") && is_string(user, flow),
    })
}
