//! Functions, the calls inlined into them, and the variables that are in scope at an address.

use gimli::AttributeValue;

use super::lines::file_path;
use super::{DebugInfo, Entry, SourceLine};

/// A function at work, whether it was called or inlined.
pub struct Activation<'a> {
    pub function: Entry<'a>,
    pub source: Option<SourceLine>,
    pub variables: Vec<Entry<'a>>,
}

impl DebugInfo {
    /// The function at `address` and then each call inlined there, the innermost last.
    pub fn activations(&self, address: u64) -> Vec<Activation<'_>> {
        let mut activations: Vec<Activation> = Vec::new();
        let mut next = self.function_at(address);
        while let Some(scope) = next {
            if scope.tag() != gimli::DW_TAG_lexical_block {
                if let Some(caller) = activations.last_mut() {
                    caller.source = scope.call_site();
                }
                let source = self.lines.at(address).cloned();
                activations.push(Activation {
                    function: scope.clone(),
                    source,
                    variables: Vec::new(),
                });
            }
            let children = scope.children();
            if let Some(activation) = activations.last_mut() {
                activation
                    .variables
                    .extend(children.iter().filter(|child| child.is_variable()).cloned());
            }
            next = children.into_iter().find(|child| {
                matches!(
                    child.tag(),
                    gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine
                ) && child.ranges().iter().any(|range| range.contains(&address))
            });
        }
        activations
    }
}

impl Entry<'_> {
    fn is_variable(&self) -> bool {
        matches!(self.tag(), gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter)
    }

    fn call_site(&self) -> Option<SourceLine> {
        let AttributeValue::FileIndex(file) = self.own(gimli::DW_AT_call_file)? else {
            return None;
        };
        Some(SourceLine {
            path: file_path(self.unit(), file)?,
            line: self.number(gimli::DW_AT_call_line)?,
        })
    }

    /// The parameters of a function, in the order of its declaration.
    pub fn parameters(&self) -> Vec<Self> {
        let own = self.children_tagged(gimli::DW_TAG_formal_parameter);
        let Some(origin) = self.own_reference(gimli::DW_AT_abstract_origin) else { return own };
        // Only the function's own entries say where the parameters are.
        let placed = |declared: Self| {
            let origin_of =
                |entry: &Self| Some(entry.own_reference(gimli::DW_AT_abstract_origin)?.id());
            own.iter()
                .find(|entry| origin_of(entry) == Some(declared.id()))
                .cloned()
                .unwrap_or(declared)
        };
        origin.children_tagged(gimli::DW_TAG_formal_parameter).into_iter().map(placed).collect()
    }

    /// Whether the description of a function can be trusted to list what callers pass.
    pub fn lists_arguments(&self) -> bool {
        let convention = self.attribute(gimli::DW_AT_calling_convention);
        // With -g1 there are no types, and so every function looks like `void f()`.
        let is_typed = self.has(gimli::DW_AT_type) || self.has(gimli::DW_AT_prototyped);
        convention != Some(AttributeValue::CallingConvention(gimli::DW_CC_nocall))
            && self.language() != Some(gimli::DW_LANG_Mips_Assembler)
            && (is_typed || self.unit_has_types())
    }

    /// Whether its unit comes from a compiler that has described types and variables.
    pub fn is_fully_compiled(&self) -> bool {
        self.language() != Some(gimli::DW_LANG_Mips_Assembler) && self.unit_has_types()
    }

    /// Whether a function has a parameter or a local variable called `name`, in any block.
    pub fn declares(&self, name: &str) -> bool {
        let origin = self.own_reference(gimli::DW_AT_abstract_origin);
        let mut pending: Vec<Self> = origin.iter().chain([self]).flat_map(Self::children).collect();
        while let Some(entry) = pending.pop() {
            if entry.is_variable() && entry.name().as_deref() == Some(name) {
                return true;
            } else if entry.tag() == gimli::DW_TAG_lexical_block {
                pending.extend(entry.children());
            }
        }
        false
    }

    /// The variables of a function in all its blocks, and in what is inlined into it.
    pub fn local_variables(&self) -> Vec<Self> {
        self.contents().into_iter().filter(Self::is_variable).collect()
    }

    /// The symbols of the functions that are inlined into this one.
    pub fn inlined_functions(&self) -> Vec<String> {
        let calls =
            self.contents().into_iter().filter(|it| it.tag() == gimli::DW_TAG_inlined_subroutine);
        calls.filter_map(|it| it.symbol_name()).collect()
    }

    fn contents(&self) -> Vec<Self> {
        let (mut contents, mut pending) = (Vec::new(), self.children());
        while let Some(entry) = pending.pop() {
            if matches!(entry.tag(), gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine)
            {
                pending.extend(entry.children());
            }
            contents.push(entry);
        }
        contents
    }

    fn unit_has_types(&self) -> bool {
        let mut entries = self.unit().unit.entries();
        std::iter::from_fn(|| Some(entries.next_dfs().ok()??.has_attr(gimli::DW_AT_type)))
            .any(|typed| typed)
    }

    /// Whether this is a function with Rust's own calling convention, which no document fixes.
    pub fn is_rust(&self) -> bool {
        self.language() == Some(gimli::DW_LANG_Rust) && self.has(gimli::DW_AT_linkage_name)
    }
}
