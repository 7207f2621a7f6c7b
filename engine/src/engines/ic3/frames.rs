//! The lemmas. Each is a cube of blocked states, kept in the last frame in which it holds.

use super::cube::Cube;

pub struct Frames {
    /// Frame 0, the initial states, has no lemmas.
    levels: Vec<Vec<Cube>>,
    /// The infinite frame: the lemmas that hold in every frame.
    infinite: Vec<Cube>,
    /// The lowest frame that has been strengthened since this was last taken.
    lowest_changed: usize,
}

impl Frames {
    pub fn new() -> Self {
        Self { levels: vec![Vec::new()], infinite: Vec::new(), lowest_changed: 1 }
    }

    /// The last frame.
    pub fn top(&self) -> usize {
        self.levels.len() - 1
    }

    pub fn push(&mut self) {
        self.levels.push(Vec::new());
    }

    /// The lemmas that hold in `frame` and are not known to hold later.
    pub fn at(&self, frame: usize) -> &[Cube] {
        &self.levels[frame]
    }

    /// All lemmas that hold in `frame`.
    pub fn from(&self, frame: usize) -> impl Iterator<Item = &Cube> + Clone {
        self.levels[frame..].iter().flatten().chain(&self.infinite)
    }

    pub fn count(&self) -> usize {
        self.levels.iter().chain([&self.infinite]).map(Vec::len).sum()
    }

    /// The last frame, from `frame` on, in which one lemma blocks all of `cube`.
    pub fn blocked_until(&self, frame: usize, cube: &Cube) -> Option<usize> {
        let blocks = |lemmas: &[Cube]| lemmas.iter().any(|lemma| lemma.subsumes(cube));
        if blocks(&self.infinite) {
            return Some(self.top());
        }
        (frame..=self.top()).rev().find(|&frame| blocks(&self.levels[frame]))
    }

    /// A lemma that blocks all of `cube` in `frame`.
    pub fn blocked_by(&self, frame: usize, cube: &Cube) -> Option<&Cube> {
        self.from(frame).find(|lemma| lemma.subsumes(cube))
    }

    /// A lemma of the frame before `frame` that blocks all of `cube`.
    pub fn parent(&self, frame: usize, cube: &Cube) -> Option<&Cube> {
        self.levels[frame - 1]
            .iter()
            .filter(|lemma| lemma.subsumes(cube))
            .min_by_key(|lemma| lemma.len())
    }

    /// Adds a lemma and drops those that it subsumes. Returns the first frame to which it is news.
    pub fn add(&mut self, frame: usize, cube: Cube) -> usize {
        debug_assert!(frame > 0 || self.top() == 0, "frame 0 is the initial states");
        let mut first = 1;
        for level in (1..=frame).rev() {
            let lemmas = &mut self.levels[level];
            if lemmas
                .extract_if(.., |lemma| cube.subsumes(lemma))
                .any(|lemma| lemma.len() == cube.len())
            {
                first = level + 1;
                break;
            }
        }
        self.levels[frame].push(cube);
        self.lowest_changed = self.lowest_changed.min(first);
        first
    }

    /// As [`Frames::add`], for a lemma that holds for ever.
    pub fn add_infinite(&mut self, cube: Cube) -> usize {
        let top = self.top();
        let first = self.add(top, cube);
        let cube = self.levels[top].pop().expect("it was just added");
        self.infinite.retain(|lemma| !cube.subsumes(lemma));
        self.infinite.push(cube);
        first
    }

    /// Drops a lemma of `frame` that those of later frames imply.
    pub fn remove(&mut self, frame: usize, cube: &Cube) {
        self.levels[frame].retain(|lemma| lemma != cube);
    }

    /// The lowest frame that has changed since the last call.
    pub fn take_lowest_changed(&mut self) -> usize {
        let top = self.top();
        std::mem::replace(&mut self.lowest_changed, top)
    }
}
