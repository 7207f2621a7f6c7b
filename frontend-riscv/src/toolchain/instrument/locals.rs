//! Gives local variables their objects and their lifetimes.
//!
//! The annotation that starts a lifetime gives the pointer for it. That is kept in a slot, from which
//! each use of the variable reads it, so nothing need be known of dominance.

use std::collections::{BTreeMap, BTreeSet};

use super::scopes::{Boundary, Scopes};
use super::variables::{self, Variable, Variables};
use super::{Instrumenter, Purpose};
use crate::environment::{
    ALIGNMENT_SHIFT, Annotation, CONSTANT_BIT, MAX_LOCAL_IN_PLACE, WIDEST_ACCESS,
};
use crate::toolchain::llvm::{Function, Instruction, Operand, Writer, syntax};

struct Locals<'a> {
    instrumenter: &'a Instrumenter<'a>,
    /// The variables that get an object, with their slots.
    objects: BTreeMap<&'a str, (&'a Variable, String)>,
    is_process: bool,
    /// Those that are `const`, in a function.
    constants: BTreeSet<String>,
}

impl Instrumenter<'_> {
    pub(super) fn declare_locals(
        &self,
        function: &mut Function,
        variables: &Variables,
        scopes: &Scopes,
    ) {
        let is_process = self.purpose == Purpose::Process;
        let objects =
            variables.iter().filter(|(_, it)| !it.is_scalar || it.may_be_unset && is_process);
        let objects =
            objects.zip(0..).map(|((name, it), at)| (&name[..], (it, format!("%rotor.slot{at}"))));
        let declared = self.debug.variables(function).into_iter();
        let constants = declared
            .filter(|(_, of)| !is_process && self.debug.is_constant(of))
            .map(|it| it.0)
            .collect();
        let locals =
            Locals { instrumenter: self, objects: objects.collect(), is_process, constants };
        let unmarked = locals.objects.iter().filter(|(_, (it, _))| !it.is_marked);
        let mut boundaries =
            scopes.boundaries(function, unmarked.map(|(name, _)| *name), self.stage);

        for (position, name) in scopes.left_by_longjmp(function, locals.objects.keys().copied()) {
            boundaries.entry(position).or_default().push((name, Boundary::End));
        }
        let aliases = variables::aliases(function, variables);
        let (labels, incoming) = (function.labels(), locals.incoming(function));
        let ends: Vec<usize> = function.blocks.iter().map(|it| it.instructions.len() - 1).collect();
        let parameters = function.parameters();
        let parameters =
            Vec::from_iter(parameters.into_iter().map(|it| Operand::parse(it).value.to_owned()));

        function.rewrite(|mut instruction, out| {
            let (block, at) = out.position;
            if out.position == (0, 0) {
                parameters.iter().for_each(|name| locals.allocate(out, name));
            }
            for &(name, boundary) in boundaries.get(&out.position).into_iter().flatten() {
                match boundary {
                    Boundary::Entry if is_process => locals.enter(out, name),
                    Boundary::Entry => {}
                    Boundary::Start => locals.declare(out, name),
                    Boundary::End => locals.end(out, name),
                }
            }
            for name in incoming.get(&block).into_iter().flatten().filter(|_| at == ends[block]) {
                let pointer = locals.at_end(name, block);
                out.define(Some(pointer.clone()), locals.load(name));
                locals.mark_use(out, name, &pointer);
            }
            if let Some(arguments) = instruction.intrinsic("lifetime.") {
                let address = arguments.last().map_or("", |it| it.value);
                let name = aliases.get(address).map_or(address, String::as_str);
                return match instruction.intrinsic("lifetime.start") {
                    _ if !locals.follows_marks(name) => {}
                    Some(_) => locals.declare(out, name),
                    None => locals.end(out, name),
                };
            }
            match instruction.opcode() {
                "alloca" => {
                    let name = instruction.result.clone().unwrap_or_default();
                    locals.place(out, instruction, &name);
                    return locals.allocate(out, &name);
                }
                "ret" => locals.end_frame(out),
                "phi" => {
                    instruction.text =
                        locals.joined(&instruction, |label| labels.get(label).copied())
                }
                _ if instruction.is_debug_record() => locals.redirect_debugger(&mut instruction),
                _ => {}
            }
            if !instruction.is_debug_record() {
                instruction.text = syntax::replace_words(&instruction.text, |word| {
                    let pointer =
                        locals.objects.contains_key(word).then(|| out.value(locals.load(word)))?;
                    locals.mark_use(out, word, &pointer);
                    Some(pointer)
                });
            }
            out.keep(instruction);
        });
    }
}

impl Locals<'_> {
    fn follows_marks(&self, name: &str) -> bool {
        self.objects.get(name).is_some_and(|(it, _)| it.is_marked)
    }

    fn slot(&self, name: &str) -> String {
        let (variable, slot) = &self.objects[name];
        format!("{} {slot}", self.instrumenter.types.pointer_to(&variable.pointer))
    }

    fn load(&self, name: &str) -> String {
        format!("load {}, {}", self.objects[name].0.pointer, self.slot(name))
    }

    /// How far into its room a variable starts, so that it has no more alignment than it asks for.
    fn skew(&self, name: &str) -> Option<u64> {
        let (variable, _) = self.objects.get(name).filter(|_| self.is_process)?;
        variable.alignment.filter(|&it| it < WIDEST_ACCESS && it < variable.size)
    }

    fn place(&self, out: &mut Writer, alloca: Instruction, name: &str) {
        let Some(skew) = self.skew(name) else { return out.keep(alloca) };
        let ((variable, slot), types) = (&self.objects[name], &self.instrumenter.types);
        let (room, of) = (format!("{slot}.room"), format!("[{} x i8]", variable.size + skew));
        out.define(Some(room.clone()), format!("alloca {of}, align {}", 2 * skew));
        let start = out.value(format!(
            "getelementptr {of}, {} {room}, i32 0, i32 {skew}",
            types.pointer_to(&of)
        ));
        out.define(
            alloca.result,
            format!("bitcast {} {start} to {}", types.pointer, variable.pointer),
        );
    }

    /// Makes the slot, and starts a lifetime that lasts as long as the frame.
    fn allocate(&self, out: &mut Writer, name: &str) {
        let Some((variable, slot)) = self.objects.get(name) else { return };
        out.define(Some(slot.clone()), format!("alloca {}", variable.pointer));
        if !self.follows_marks(name) {
            self.declare(out, name);
        }
    }

    fn declare(&self, out: &mut Writer, name: &str) {
        let is_unset = self.is_process && self.objects[name].0.may_be_unset;
        let annotation = if is_unset { Annotation::DeclareUnset } else { Annotation::Declare };
        let (Variable { pointer: of, size, alignment, .. }, instrumenter) =
            (self.objects[name].0, self.instrumenter);
        let alignment =
            alignment.filter(|_| !self.is_process).map_or(0, |it| u64::from(it.ilog2()));
        let size = size
            | alignment << ALIGNMENT_SHIFT
            | u64::from(self.constants.contains(name)) << CONSTANT_BIT;
        let (address, size) = (Operand { of, value: name }, size.to_string());
        let pointer =
            instrumenter.annotate(out, annotation, address, Some(instrumenter.word(&size)));
        out.effect(format!("store {of} {pointer}, {}", self.slot(name)));
    }

    /// An optimiser may keep another variable in the place of one that has not been used yet.
    fn mark_use(&self, out: &mut Writer, name: &str, pointer: &str) {
        if !self.is_process {
            let pointer = Operand { of: &self.objects[name].0.pointer, value: pointer };
            self.instrumenter.annotate(out, Annotation::Renew, pointer, None);
        }
    }

    /// Starts a lifetime unless one is under way.
    fn enter(&self, out: &mut Writer, name: &str) {
        let (of, pointer) = (&self.objects[name].0.pointer, out.value(self.load(name)));
        let pointer = self.instrumenter.annotate(
            out,
            Annotation::Renew,
            Operand { of, value: &pointer },
            None,
        );
        out.effect(format!("store {of} {pointer}, {}", self.slot(name)));
    }

    fn end(&self, out: &mut Writer, name: &str) {
        let address = Operand { of: &self.objects[name].0.pointer, value: name };
        self.instrumenter.annotate(out, Annotation::End, address, None);
    }

    fn end_frame(&self, out: &mut Writer) {
        let lasting = self.objects.keys().filter(|name| !self.follows_marks(name));
        lasting.for_each(|name| self.end(out, name));
    }

    /// For each block, the variables whose address a `phi` takes from it.
    fn incoming(&self, function: &Function) -> BTreeMap<usize, BTreeSet<String>> {
        let (labels, mut incoming) = (function.labels(), BTreeMap::<_, BTreeSet<_>>::new());
        for phi in function.instructions().filter(|it| it.opcode() == "phi") {
            let words: Vec<&str> = syntax::words(&phi.text).collect();
            for pair in words.windows(2).filter(|pair| self.objects.contains_key(pair[0])) {
                let block = labels.get(pair[1]).copied().unwrap_or(0);
                incoming.entry(block).or_default().insert(pair[0].to_owned());
            }
        }
        incoming
    }

    /// The name of the pointer as it is at the end of a `block`.
    fn at_end(&self, name: &str, block: usize) -> String {
        format!("{}.{block}", self.objects[name].1)
    }

    /// The text of a `phi` that takes those pointers.
    fn joined(&self, phi: &Instruction, block: impl Fn(&str) -> Option<usize>) -> String {
        let mut following = syntax::words(&phi.text).skip(1);
        syntax::replace_words(&phi.text, |word| {
            let label = following.next()?;
            self.objects.contains_key(word).then(|| self.at_end(word, block(label).unwrap_or(0)))
        })
    }

    /// A variable that is moved off the stack is found through its slot, and a skewed one in its room.
    fn redirect_debugger(&self, record: &mut Instruction) {
        let found = syntax::words(&record.text).find_map(|word| self.objects.get_key_value(word));
        let Some((name, (variable, slot))) = found else { return };
        if self.is_process && variable.may_be_unset && variable.size > MAX_LOCAL_IN_PLACE {
            let text =
                record.text.replace(&format!("{} {name}", variable.pointer), &self.slot(name));
            record.text = text.replace("!DIExpression()", "!DIExpression(DW_OP_deref)");
        } else if let Some(skew) = self.skew(name) {
            let of =
                self.instrumenter.types.pointer_to(&format!("[{} x i8]", variable.size + skew));
            let text = record
                .text
                .replace(&format!("{} {name}", variable.pointer), &format!("{of} {slot}.room"));
            record.text = text
                .replace("!DIExpression()", &format!("!DIExpression(DW_OP_plus_uconst, {skew})"));
        }
    }
}
