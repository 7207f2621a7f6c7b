//! Makes a program say what its machine code would not show, before an optimiser can change it.
//!
//! Each pass adds [`Annotation`]s to LLVM IR, as inline assembly. No optimiser looks into that, so
//! what is checked is what the source says, at every level.

mod accesses;
mod arithmetic;
mod locals;
mod members;
mod promises;
mod results;
mod scopes;
mod variable_length;
mod variables;

use std::collections::BTreeSet;

use binary::isa::CUSTOM_0;

pub use arithmetic::constant_differences;
pub use results::may_lack_result;

use super::llvm::{Module, Operand, Types, Writer};
use crate::environment::Annotation;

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

pub struct Instrumenter {
    pub types: Types,
    pub purpose: Purpose,
    pub stage: Stage,
    pub will_be_optimised: bool,
    /// Whether some function of the program may return without a value.
    pub may_lack_result: bool,
    /// In C++ that is undefined at once, and UBSan sees it.
    pub is_c: bool,
    /// The constant expressions that subtract pointers, and not their addresses as numbers.
    pub differences: BTreeSet<String>,
}

impl Instrumenter {
    pub fn run(&self, module: &mut Module) {
        let scopes = scopes::Scopes::new(module);
        let is_process = self.purpose == Purpose::Process;
        for function in &mut module.functions {
            let variables = variables::find(function, &self.types, self.stage);
            self.judge_results(function);
            self.judge_arithmetic(function);
            self.bound_members(function);
            self.keep_accesses(function, &variables);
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
        use Annotation::{Enclose, EncloseFirst, EncloseUnion, Member, Volatile};
        let (register, constraint, operand) = match b {
            Some(b) => ("$2", ",r", format!(", {b}")),
            None => ("x0", "", String::new()),
        };
        let is_pure =
            matches!(annotation, Member | Enclose | EncloseFirst | EncloseUnion | Volatile);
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
    fn require(&self, out: &mut Writer, condition: &str) {
        let holds = out.value(format!("zext i1 {condition} to {}", self.types.word));
        self.annotate(out, Annotation::Require, self.word(&holds), None);
    }
}
