//! The branches that paths have taken, as a tree. Paths that meet again choose their values by
//! the conditions since they parted, and forget those conditions if no path is missing.

use std::collections::BTreeSet;

use btor2::word::{Word, Words};

/// A node of the tree. A parent is less than its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path(usize);

impl Path {
    pub const ROOT: Self = Self(0);
}

pub struct Paths(Vec<Node>);

struct Node {
    parent: Path,
    /// What this path adds to its parent's condition.
    step: Word,
    condition: Word,
    kind: Kind,
}

enum Kind {
    Fork {
        sibling: Path,
    },
    /// The union of these forks.
    Union(BTreeSet<Path>),
}

impl Default for Paths {
    fn default() -> Self {
        let kind = Kind::Union(BTreeSet::new());
        Self(vec![Node { parent: Path::ROOT, step: Word::TRUE, condition: Word::TRUE, kind }])
    }
}

impl Paths {
    pub fn condition(&self, path: Path) -> Word {
        self.0[path.0].condition
    }

    /// The parent, and the condition under which it goes on as `path`.
    pub fn last_step(&self, path: Path) -> (Path, Word) {
        (self.0[path.0].parent, self.0[path.0].step)
    }

    /// The paths on which `condition` holds and fails.
    pub fn fork(&mut self, words: &Words, parent: Path, condition: Word) -> [Path; 2] {
        let first = self.0.len();
        [(condition, first + 1), (words.not(condition), first)].map(|(step, sibling)| {
            self.push(words, parent, step, Kind::Fork { sibling: Path(sibling) })
        })
    }

    /// The union of `parts`, which is `ancestor` where `step` holds.
    pub fn union(&mut self, words: &Words, ancestor: Path, step: Word, parts: Vec<Path>) -> Path {
        let forks = self.forks(parts);
        if step == Word::TRUE || forks == self.forks(vec![ancestor]) {
            return ancestor;
        }
        self.push(words, ancestor, step, Kind::Union(forks))
    }

    /// The fewest forks that make up `parts`. The root is made of none.
    fn forks(&self, mut parts: Vec<Path>) -> BTreeSet<Path> {
        let mut forks = BTreeSet::new();
        while let Some(part) = parts.pop() {
            match &self.0[part.0].kind {
                Kind::Union(members) => parts.extend(members),
                Kind::Fork { sibling } if forks.remove(sibling) => {
                    parts.push(self.0[part.0].parent)
                }
                Kind::Fork { .. } => drop(forks.insert(part)),
            }
        }
        forks
    }

    fn push(&mut self, words: &Words, parent: Path, step: Word, kind: Kind) -> Path {
        let condition = words.and(self.condition(parent), step);
        self.0.push(Node { parent, step, condition, kind });
        Path(self.0.len() - 1)
    }
}
