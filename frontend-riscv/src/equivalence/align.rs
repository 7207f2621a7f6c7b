//! How far the follower goes for each step of the leader. Loops that are rotated, peeled or
//! unrolled keep step, but not one round for one round at all times.

use std::collections::BTreeMap;

use super::graph::{END, Kind, Pair, Product};
use super::run::{Run, Visit};

/// How many steps the follower may take, the likeliest first. A loop over words takes four or eight
/// rounds of `memset`.
const STRIDES: [usize; 6] = [1, 2, 0, 3, 4, 8];
/// How many other cut points it may pass on the way.
const MAX_DETOUR: usize = 4;
/// How many steps the leader may take to its end once the follower has ended unexpectedly.
pub const MAX_LAG: usize = 2;
/// The search for alignments ends once it has found so many, or has looked at so many partial ones.
const MAX_ALIGNMENTS: usize = 12;
const MAX_TRIES: usize = 2000;

/// Where both sides are, and where the leader goes.
pub type Edge = (Pair, usize);

/// What the follower does along an edge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Move {
    /// Without one, it goes to the end or to a call, as the leader does.
    target: Option<usize>,
    /// How often it has to come there.
    pub count: usize,
    /// The most steps that this takes.
    reach: usize,
}

pub enum Progress {
    Arrived,
    Going(Move),
    Lost,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Alignment {
    pub leader: usize,
    pub moves: BTreeMap<Edge, Move>,
}

/// How a run fits an alignment.
pub struct Walk {
    /// The positions in the two traces at which the sides meet.
    pub meetings: Vec<[usize; 2]>,
    pub misfit: Option<Misfit>,
}

pub enum Misfit {
    /// An edge has no move yet. These would do.
    Open(Edge, Vec<Move>),
    Lost,
}

impl Move {
    /// Straight to the end or to the call that the leader comes to.
    pub const ALONG: Self = Self { target: None, count: 1, reach: 1 };

    /// What is left of it once the follower has come to `point`.
    pub fn after(
        self,
        product: &Product,
        leader: usize,
        (_, goal): Edge,
        point: usize,
    ) -> Progress {
        let kind = &product.graphs[1 - leader][point].kind;
        let is_there = self
            .target
            .map_or(*kind == product.graphs[leader][goal].kind, |target| target == point);
        if is_there && self.count == 1 {
            Progress::Arrived
        } else if *kind != Kind::Loop || self.reach <= 1 {
            Progress::Lost
        } else {
            Progress::Going(Self {
                count: self.count - usize::from(is_there),
                reach: self.reach - 1,
                ..self
            })
        }
    }
}

impl Alignment {
    /// Those that all `runs` fit.
    pub fn all(product: &Product, runs: &[Run], leader: usize) -> Vec<Self> {
        let (mut pending, mut found) = (vec![Self { leader, moves: BTreeMap::new() }], Vec::new());
        // A long run shows more of the ways to go on than one that ends at once.
        let mut runs: Vec<&Run> = runs.iter().collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.traces[leader].len().min(STRIDES.len())));
        for _ in 0..MAX_TRIES {
            let Some(mut alignment) =
                pending.pop().filter(|_| found.len() < MAX_ALIGNMENTS && !product.is_late())
            else {
                break;
            };
            match runs.iter().find_map(|run| alignment.walk(product, run).misfit) {
                None => found.push(alignment),
                Some(Misfit::Lost) => {}
                Some(Misfit::Open(edge, moves)) => {
                    pending.extend(moves.into_iter().rev().map(|step| {
                        let mut further = alignment.clone();
                        further.moves.insert(edge, step);
                        further
                    }))
                }
            }
        }
        found
    }

    /// Follows `run`, and lets each move reach as far as it has to.
    pub fn walk(&mut self, product: &Product, run: &Run) -> Walk {
        let (leader, follower) = (self.leader, 1 - self.leader);
        let (mut at, mut meetings) = ([0, 0], Vec::new());
        let longest = self.moves.values().map(|step| step.count).max().unwrap_or(0);
        loop {
            meetings.push(at);
            let pair = [0, 1].map(|side| run.traces[side][at[side]].point);
            let Some(next) = run.traces[leader].get(at[leader] + 1).filter(|_| pair[leader] != END)
            else {
                return Walk { meetings, misfit: None };
            };
            let edge = (pair, next.point);
            let ahead = || run.traces[follower][at[follower]..].iter().map(|visit| visit.point);
            let Some(step) = self.moves.get_mut(&edge) else {
                let ahead: Vec<usize> = ahead().take(STRIDES.iter().sum()).collect();
                let misfit =
                    self.options(product, edge, &ahead).map(|moves| Misfit::Open(edge, moves));
                return Walk { meetings, misfit };
            };
            let mut rest = Move { reach: step.count.max(longest) + MAX_DETOUR, ..*step };
            let mut steps = 0;
            while step.count > 0 {
                let waits = (pair[follower] == END).then_some(END);
                let Some(point) = waits.or(ahead().nth(steps + 1)) else {
                    return Walk { meetings, misfit: None };
                };
                steps += usize::from(waits.is_none());
                match rest.after(product, leader, edge, point) {
                    Progress::Arrived => break,
                    Progress::Going(less) => rest = less,
                    Progress::Lost => {
                        // The follower may have seen sooner that there is nothing left to do.
                        let lag = run.traces[leader][at[leader] + 1..].iter().take(MAX_LAG + 1);
                        let is_loop =
                            |visit: &&Visit| product.graphs[leader][visit.point].kind == Kind::Loop;
                        let ends =
                            lag.clone().find(|visit| !is_loop(visit)).map(|visit| visit.point);
                        let is_over = ends.map_or(lag.count() <= MAX_LAG, |point| point == END);
                        if point != END || !is_over {
                            return Walk { meetings, misfit: Some(Misfit::Lost) };
                        }
                        step.reach = step.reach.max(steps);
                        return Walk { meetings, misfit: None };
                    }
                }
            }
            step.reach = step.reach.max(steps);
            (at[leader], at[follower]) = (at[leader] + 1, at[follower] + steps);
        }
    }

    /// Whether the follower may stay where it is along an edge. A target that goes round while its
    /// source waits might do so for ever.
    pub fn may_wait(&self, product: &Product, (pair, goal): Edge) -> bool {
        let is_onward = goal == END || goal > pair[self.leader];
        self.leader == 0 || !product.query.sides[0].is_source || is_onward
    }

    /// The moves for `edge`, given the cut points of the follower from its present one on. `None` if
    /// its trace stops too soon to tell.
    fn options(&self, product: &Product, (pair, goal): Edge, ahead: &[usize]) -> Option<Vec<Move>> {
        let (leader, graph) = (self.leader, &product.graphs[1 - self.leader]);
        if product.graphs[leader][goal].kind != Kind::Loop {
            return Some(vec![Move::ALONG]);
        }
        let may_wait = self.may_wait(product, (pair, goal));
        let partner =
            self.moves.iter().find(|((_, other), step)| *other == goal && step.target != Some(END));
        let option =
            |steps: usize| {
                let (&target, passed) = ahead.get(..=steps)?.split_last()?;
                let is_open = passed.iter().skip(1).all(|&point| graph[point].kind == Kind::Loop);
                let is_partner = graph[target].kind == Kind::Loop
                    && partner.is_none_or(|(_, step)| step.target == Some(target));
                let count = ahead[1..=steps].iter().filter(|&&point| point == target).count();
                (is_open && (is_partner || target == END) && (steps > 0 || may_wait))
                    .then_some(Move { target: Some(target), count, reach: steps })
            };
        let mut moves: Vec<Move> = STRIDES.into_iter().filter_map(option).collect();
        if let (Some((_, &step)), Some(&END)) = (partner, ahead.last()) {
            moves.push(Move { count: 1, reach: 1, ..step });
        }
        moves.sort_by_key(|step| step.target == Some(END));
        moves.dedup();
        let is_cut_short = ahead.len() <= 2 && ahead.last() != Some(&END);
        (!is_cut_short || moves.iter().any(|step| step.count > 0)).then_some(moves)
    }
}
