//! The pointers inside the arguments of `--function`. Each is null, or has an object of its own.

use binary::abi::Signature;
use binary::dwarf::{DebugInfo, Shape, Type};

/// The most pointers in a row that lead to an object from an argument.
const MAX_DEPTH: usize = 3;
/// A level that would exceed one of these is left null as a whole.
const MAX_OBJECTS: usize = 64;
const MAX_BYTES: u64 = 1 << 16;

/// Each comes after the one that leads to it.
#[derive(Default)]
pub struct InnerPointers {
    pub all: Vec<InnerPointer>,
    /// How many in a row can have objects, if there are more beyond that.
    pub cut_at: Option<usize>,
}

pub struct InnerPointer {
    pub holder: Holder,
    pub offset: u64,
    /// Such as `list->next`.
    pub name: String,
    pub of: Type,
    /// The size of its object. Without one it is always null.
    pub size: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    /// The parameter at this position, or what it points to.
    Parameter(usize),
    /// The object of an earlier one.
    Inner(usize),
}

impl InnerPointers {
    /// `size_for` says how large an object a pointer gets, unless it points to code.
    pub fn new(
        debug: &DebugInfo,
        signature: &Signature,
        size_for: impl Fn(&Type) -> Option<u64>,
    ) -> Self {
        let inside = |holder, name: &str, of: &Type| {
            let mut found = Vec::new();
            match (&of.shape, size_for(of)) {
                (Shape::Pointer(target), Some(size)) if size == target.size => {
                    collect(debug, target, &format!("(*{name})"), 0, &mut found)
                }
                (Shape::Pointer(target), Some(size)) => {
                    elements(debug, target, size, name, 0, &mut found)
                }
                _ if debug.slice_pointer(of).is_none() => collect(debug, of, name, 0, &mut found),
                _ => {}
            }
            let pointer = |(offset, name, of)| {
                Some(InnerPointer { holder, offset, name, size: Some(size_for(&of)?), of })
            };
            Vec::from_iter(found.into_iter().filter_map(pointer))
        };
        let parameters = signature.parameters.iter().enumerate();
        let mut level = Vec::from_iter(
            parameters.flat_map(|(at, it)| inside(Holder::Parameter(at), &it.name, &it.of)),
        );
        let mut found = Self::default();
        for depth in 0.. {
            let first = found.all.len();
            found.all.append(&mut level);
            let bytes = found.all.iter().filter_map(|it| it.size).fold(0, u64::saturating_add);
            if first == found.all.len() {
                break;
            } else if depth == MAX_DEPTH || found.all.len() > MAX_OBJECTS || bytes > MAX_BYTES {
                found.all[first..].iter_mut().for_each(|it| it.size = None);
                found.cut_at = Some(depth);
                break;
            }
            let added = found.all.iter().enumerate().skip(first);
            level.extend(added.flat_map(|(at, it)| inside(Holder::Inner(at), &it.name, &it.of)));
        }
        found
    }
}

type Found = Vec<(u64, String, Type)>;

/// Adds the pointers in an object at `offset`. Those in a union may as well be numbers.
fn collect(debug: &DebugInfo, of: &Type, name: &str, offset: u64, found: &mut Found) {
    /// It ends a record that holds itself, in a damaged file.
    const MAX_NAME_BYTES: usize = 1000;
    match &of.shape {
        _ if name.len() > MAX_NAME_BYTES || offset > MAX_BYTES => {}
        Shape::Pointer(_) => found.push((offset, name.trim_end().into(), of.clone())),
        Shape::Array(element) => {
            elements(debug, element, of.size.min(MAX_BYTES), name, offset, found)
        }
        Shape::Record(record) if !debug.is_union(*record) && debug.slice_pointer(of).is_none() => {
            for member in debug.members(*record) {
                let path = match (
                    name.strip_prefix("(*").and_then(|it| it.strip_suffix(')')),
                    &member.name,
                ) {
                    (Some(pointer), Some(field)) => format!("{pointer}->{field}"),
                    (None, Some(field)) => format!("{}.{field}", name.trim_end()),
                    (_, None) => format!("{name} "),
                };
                collect(debug, &member.of, &path, offset + member.first_bit / 8, found);
            }
        }
        _ => {}
    }
}

fn elements(
    debug: &DebugInfo,
    element: &Type,
    size: u64,
    name: &str,
    offset: u64,
    found: &mut Found,
) {
    for index in
        0..size.checked_div(element.size).filter(|_| element.may_hold_address()).unwrap_or(0)
    {
        collect(debug, element, &format!("{name}[{index}]"), offset + index * element.size, found);
    }
}
