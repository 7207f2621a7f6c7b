//! Makes a program say what its machine code would not show, before an optimiser can change it.
//!
//! Each pass adds [`Annotation`]s to LLVM IR, as inline assembly. No optimiser looks into that, so
//! what is checked is what the source says, at every level.

mod accesses;
mod alignment;
mod arithmetic;
mod calls;
mod clobbers;
mod constants;
mod containers;
mod downcasts;
mod effective_types;
mod formats;
mod library;
mod locals;
mod members;
mod pointers;
mod promises;
mod ranges;
mod results;
mod rows;
mod scans;
mod scopes;
mod temporaries;
mod variable_length;
mod variable_rows;
mod variables;
mod variadics;

use std::collections::BTreeSet;

use binary::isa::CUSTOM_0;
use rustc_hash::FxHashMap;

pub use alignment::has_unaligned_access;
pub use arithmetic::constant_differences;

use super::llvm::{DebugTypes, Module, Operand, Types, Writer};
use crate::environment::{Annotation, Violation};

/// A copy of a value, of which the compiler knows nothing.
fn hidden(out: &mut Writer, value: Operand) -> String {
    out.value(format!("call {} asm \"\", \"=r,0\"({value}){PURE}", value.of))
}

/// The attributes of an annotation that only gives a value, by a number that no module uses.
const PURE: &str = " #1000000";

/// What a module is instrumented for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A whole program, in which objects have lifetimes.
    Process,
    /// The two functions of `refine`.
    Refinement,
    /// The reference of `validate`, which shares its literals with another build.
    Reference,
}

/// How far the IR is from its source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// rotor has just had clang make it, with UBSan.
    Source,
    Unoptimised,
    /// An optimiser may have moved addresses across members and scopes.
    Optimised,
}

/// What the instrumentation of one module has to know of all.
#[derive(Default)]
pub struct WholeProgram {
    /// Whether some function may return without a value.
    may_lack_result: bool,
    has_va_arg: bool,
    signatures: calls::Signatures,
    printers: formats::Printers,
    address_points: Vec<downcasts::AddressPoint>,
}

impl WholeProgram {
    pub fn add(&mut self, module: &Module, types: &Types, stage: Stage, is_c: bool) {
        self.may_lack_result |= is_c && results::may_lack_result(module, types);
        if stage == Stage::Source {
            self.signatures.extend(calls::signatures(module, types, false));
            self.has_va_arg |= variadics::has_va_arg(module);
            self.printers.extend(formats::printers(module));
            self.address_points.extend(downcasts::address_points(module, false));
        }
    }
}

pub struct Instrumenter<'a> {
    pub whole: &'a WholeProgram,
    pub types: Types,
    pub debug: DebugTypes,
    /// The type of each global variable, by its name.
    pub globals: FxHashMap<String, String>,
    pub purpose: Purpose,
    pub stage: Stage,
    pub will_be_optimised: bool,
    pub is_c: bool,
    /// Whether a struct may be packed, which its type in the IR need not show.
    pub may_pack: bool,
    /// The constant expressions that subtract pointers, and not their addresses as numbers.
    pub differences: BTreeSet<String>,
}

impl Instrumenter<'_> {
    pub fn run(&self, module: &mut Module) {
        let scopes = scopes::Scopes::new(module);
        let is_process = self.purpose == Purpose::Process;
        let (own, formats) =
            (calls::signatures(module, &self.types, true), formats::formats(module));
        let (address_points, weak_imports) =
            (self.visible_address_points(module), library::weak_imports(module));
        for function in &mut module.functions {
            let mut watched = Vec::new();
            if is_process {
                self.mark_temporaries(function);
                self.protect_constants(function);
                watched = self.clobber_locals(function, &scopes);
            }
            let mut variables = variables::find(function, &self.types, self.stage);
            // So they stay in memory, where no optimiser decides what `longjmp` makes of them.
            for (_, variable) in variables.iter_mut().filter(|(name, _)| watched.contains(name)) {
                variable.may_be_unset = true;
            }
            self.judge_results(function);
            self.judge_arithmetic(function);
            if is_process {
                self.restore_alignment(function);
                self.judge_calls(function, &own);
                self.judge_formats(function, &formats, &own);
                self.judge_variadics(function, &own);
                self.judge_downcasts(function, &address_points);
                self.judge_pointers(function);
                self.excuse_volatile_values(function);
                self.bound_rows(function);
                self.bound_variable_rows(function);
            } else {
                self.judge_library_calls(function, &weak_imports);
                self.judge_long_steps(function);
            }
            self.bound_members(function);
            self.widen_to_containers(function);
            self.keep_accesses(function, &variables);
            self.tag_accesses(function, &variables);
            self.declare_locals(function, &variables, &scopes);
            self.declare_arrays(function);
            if is_process && self.will_be_optimised {
                self.hide_addresses(function);
                scopes::keep_frames(function);
            }
        }
        self.withdraw_promises(module);
        module.lines.push(format!("attributes{PURE} = {{ nounwind readnone willreturn }}"));
    }

    /// Adds an annotation, and gives its result. That has the type of `a`.
    fn annotate(
        &self,
        out: &mut Writer,
        annotation: Annotation,
        a: Operand,
        b: Option<Operand>,
    ) -> String {
        out.value(self.annotation(annotation, a.of, a, b))
    }

    /// The call of an annotation whose result has the type `of`.
    fn annotation(
        &self,
        annotation: Annotation,
        of: &str,
        a: Operand,
        b: Option<Operand>,
    ) -> String {
        use Annotation::{
            Enclose, EncloseFirst, EncloseUnion, Member, Owner, Protect, Retreat, Volatile,
        };
        let (register, constraint, operand) = match b {
            Some(b) => ("$2", ",r", format!(", {b}")),
            None => ("x0", "", String::new()),
        };
        let is_pure = matches!(
            annotation,
            Member | Owner | Enclose | EncloseFirst | EncloseUnion | Retreat | Protect | Volatile
        );
        let (effect, clobber, attribute) =
            if is_pure { ("", "", PURE) } else { ("sideeffect ", ",~{memory}", "") };
        let code = format!(".insn r {CUSTOM_0}, 0, {}, $0, $1, {register}", annotation as u8);
        format!(
            "call {of} asm {effect}\"{code}\", \"=r,r{constraint}{clobber}\"({a}{operand}){attribute}"
        )
    }

    fn word<'a>(&self, value: &'a str) -> Operand<'a> {
        Operand { of: self.types.word, value }
    }

    /// Has the run fail unless the truth value `condition` holds.
    fn require(&self, out: &mut Writer, condition: &str, violation: Violation) {
        let holds = out.value(format!("zext i1 {condition} to {}", self.types.word));
        let violation = (violation as u8).to_string();
        self.annotate(out, Annotation::Require, self.word(&holds), Some(self.word(&violation)));
    }
}
