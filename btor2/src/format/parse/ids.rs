//! What each id of a file stands for.

use std::collections::HashMap;

use crate::format::tokens::LineResult;
use crate::{Meter, Sort, Term};

/// What a line defines.
#[derive(Clone, Copy)]
pub(super) enum Definition {
    Sort(Sort),
    Term(Term),
    /// A line such as `next` or `bad`, to which nothing may refer.
    Statement,
}

/// A table from ids. It is dense as far as the size of the file justifies, so that usual ids are
/// quick and huge ones cost no memory.
pub(super) struct Ids {
    dense: Vec<Option<Definition>>,
    dense_limit: u64,
    sparse: HashMap<u64, Definition>,
}

impl Ids {
    pub fn for_text(text: &[u8]) -> Self {
        Self { dense: Vec::new(), dense_limit: text.len() as u64 / 4, sparse: HashMap::new() }
    }

    pub fn get(&self, id: u64) -> Option<Definition> {
        if id < self.dense_limit {
            *self.dense.get(id as usize)?
        } else {
            self.sparse.get(&id).copied()
        }
    }

    pub fn insert(&mut self, id: u64, definition: Definition, meter: &Meter) -> LineResult<()> {
        if id < self.dense_limit {
            let added = (id as usize + 1).saturating_sub(self.dense.len());
            meter.charge(added * size_of::<Option<Definition>>())?;
            self.dense.resize(self.dense.len() + added, None);
            self.dense[id as usize] = Some(definition);
        } else {
            self.sparse.insert(id, definition);
        }
        Ok(())
    }
}
