//! Random inputs that lean towards one value, differently in each lane.

use std::collections::VecDeque;

use fastrand::Rng;

use crate::solver::aig::Lanes;

/// Leanings last for the whole walk, or for that halved a few times.
const MAX_HALVINGS: u32 = 3;
const MIN_PHASE: usize = 8;

pub struct Stimulus {
    leanings: Vec<Leaning>,
    /// The mean number of steps for which a lane keeps its leanings.
    phase: usize,
    /// The lanes that are due for new ones are these, turned further each time.
    due: Lanes,
    until_change: usize,
    /// The lanes in which the steadiest inputs never change, as a reset must not on a long way.
    is_strict: Lanes,
    /// The values of the last few steps, the oldest first, and how many more steps get new ones.
    recent: VecDeque<Vec<Lanes>>,
    fresh_steps: usize,
}

/// In each lane: the usual value, and how rare the other is.
#[derive(Clone, Copy, Default)]
struct Leaning {
    usual: Lanes,
    is_steady: Lanes,
    is_steadier: Lanes,
}

impl Stimulus {
    pub fn new(inputs: usize, length: usize, random: &mut Rng) -> Self {
        let phase = (length >> random.u32(..=MAX_HALVINGS)).max(MIN_PHASE);
        let (leanings, is_strict) = (vec![Leaning::default(); inputs], random.u64(..));
        Self {
            leanings,
            phase,
            due: Lanes::MAX,
            until_change: 0,
            is_strict,
            recent: [Vec::new()].into(),
            fresh_steps: usize::MAX,
        }
    }

    /// From this step on, the last `period` values come again and again.
    pub fn repeat_from(&mut self, step: usize, period: usize) {
        (self.recent, self.fresh_steps) = (vec![Vec::new(); period].into(), step.max(period));
    }

    /// The next value of each input.
    pub fn next(&mut self, random: &mut Rng) -> &[Lanes] {
        let mut values = self.recent.pop_front().unwrap_or_default();
        if self.fresh_steps > 0 {
            self.fresh_steps -= 1;
            values.clear();
            values.extend(self.draw(random));
        }
        self.recent.push_back(values);
        &self.recent[self.recent.len() - 1]
    }

    fn draw(&mut self, random: &mut Rng) -> impl Iterator<Item = Lanes> {
        if self.until_change == 0 {
            self.change(random);
        }
        self.until_change -= 1;
        let may_change = !self.is_strict;
        self.leanings.iter().map(move |leaning| {
            // The odds of the other value are 1/2, 1/4, 1/16, 1/128 or none.
            let [a, b, c] = [(); 3].map(|()| random.u64(..));
            let sixteenth = a & b & c & a.rotate_left(21);
            let rarest = sixteenth & b.rotate_left(13) & c.rotate_left(29) & a.rotate_left(43);
            let Leaning { usual, is_steady, is_steadier } = *leaning;
            let slight = a & (b | !is_steadier);
            let strong = sixteenth & (rarest & may_change | !is_steadier);
            usual ^ (slight & !is_steady | strong & is_steady)
        })
    }

    /// Gives an eighth of the lanes new leanings, and all of them at the start.
    fn change(&mut self, random: &mut Rng) {
        for Leaning { usual, is_steady, is_steadier } in &mut self.leanings {
            for lanes in [usual, is_steady, is_steadier] {
                *lanes ^= random.u64(..) & self.due;
            }
        }
        self.due = if self.due == Lanes::MAX { 0xff } else { self.due.rotate_left(8) };
        self.until_change = self.phase / 8;
    }
}
