//! Several words behind one handle, which is as cheap to copy and to compare as a number.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Word, Words};

/// A handle that only its maker can open. Equal words give equal handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuple(u32);

#[derive(Default)]
pub(super) struct Tuples {
    parts: Vec<Rc<[Word]>>,
    handles: FxHashMap<Rc<[Word]>, Tuple>,
}

impl Words {
    /// The handle of these `parts`.
    pub fn tuple(&self, parts: &[Word]) -> Tuple {
        let tuples = &mut *self.tuples.borrow_mut();
        tuples.handles.get(parts).copied().unwrap_or_else(|| {
            let (tuple, parts) = (Tuple(tuples.parts.len() as u32), Rc::from(parts));
            tuples.parts.push(Rc::clone(&parts));
            tuples.handles.insert(parts, tuple);
            tuple
        })
    }

    /// The words of a tuple, which has to have `N`.
    pub fn parts<const N: usize>(&self, Tuple(index): Tuple) -> [Word; N] {
        self.tuples.borrow().parts[index as usize][..].try_into().expect("the tuple has N words")
    }
}
