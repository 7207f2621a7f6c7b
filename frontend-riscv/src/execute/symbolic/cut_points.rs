//! Builds the graph of cut points: the large-block encoding of Beyer et al. ("Software Model
//! Checking via Large-Block Encoding", FMCAD 2009).
//!
//! A cut point is a loop head or a skipped call, in one call stack. A block is every path from one
//! cut point to the next ones, merged, so an invariant is needed only at cut points. Only loops
//! that do not unroll are cut. The state at a cut point is a [`Template`], which is widened until
//! it holds every state that arrives; each widening has its block explored again.

use super::template::Template;
use super::{Arrival, Exploration, Explorer, Position, State};

/// More cut points than this come from a recursion.
const MAX_CUT_POINTS: usize = 250;

/// `T` is what the caller notes of each arrival at a cut point.
pub struct Graph<T> {
    pub from_entry: Block<T>,
    pub points: Vec<CutPoint<T>>,
}

pub struct CutPoint<T> {
    pub position: Position,
    pub template: Template,
    pub block: Block<T>,
    /// Whether `block` is that of the present template.
    is_explored: bool,
}

/// The runs from the entry or from one cut point.
#[derive(Default)]
pub struct Block<T> {
    pub found: Exploration,
    /// For each of its arrivals, the index of the cut point and the caller's note.
    pub targets: Vec<(usize, T)>,
}

/// Why a function has no graph.
pub struct TooLarge(pub &'static str);

struct Builder<'a, 'e, T, E> {
    explorer: &'a mut Explorer<'e>,
    entry: &'a State,
    prefix: &'a dyn Fn(usize) -> String,
    arrive: &'a dyn Fn(&mut Explorer, &mut Arrival) -> Result<T, E>,
    points: Vec<CutPoint<T>>,
}

/// The graph of the runs from `entry`. The variables of a cut point get the `prefix` of its index,
/// and `arrive` may change each state before a template takes it in.
pub fn build<T: Default, E: From<TooLarge>>(
    explorer: &mut Explorer,
    entry: &State,
    prefix: &dyn Fn(usize) -> String,
    arrive: &dyn Fn(&mut Explorer, &mut Arrival) -> Result<T, E>,
) -> Result<Graph<T>, E> {
    loop {
        let builder = Builder { explorer, entry, prefix, arrive, points: Vec::new() };
        if let Some(graph) = builder.reach_fixpoint()? {
            tracing::debug!(cut_points = graph.points.len(), "built the graph of cut points");
            return Ok(graph);
        }
    }
}

impl<T: Default, E: From<TooLarge>> Builder<'_, '_, T, E> {
    /// `None` if another loop has to be cut or a jump has a new target, and all has to be redone.
    fn reach_fixpoint(mut self) -> Result<Option<Graph<T>>, E> {
        let position = self.explorer.entry_position();
        let Some(from_entry) = self.explore(position, self.entry.clone())? else { return Ok(None) };
        while let Some(index) = self.points.iter().rposition(|point| !point.is_explored) {
            let point = &mut self.points[index];
            point.is_explored = true;
            let (position, state) = (point.position.clone(), point.template.state.clone());
            let Some(block) = self.explore(position, state)? else { return Ok(None) };
            self.points[index].block = block;
        }
        Ok(Some(Graph { from_entry, points: self.points }))
    }

    fn explore(&mut self, position: Position, state: State) -> Result<Option<Block<T>>, E> {
        let Some(mut found) = self.explorer.explore(position, state) else { return Ok(None) };
        if found.is_out_of_work {
            return Err(TooLarge("the code is too large to follow").into());
        } else if !found.open_loops.is_subset(&self.explorer.cuts) {
            self.explorer.cuts.extend(found.open_loops);
            return Ok(None);
        }
        let mut targets = Vec::new();
        for arrival in &mut found.arrivals {
            let note = (self.arrive)(self.explorer, arrival)?;
            targets.push((self.admit(arrival)?, note));
        }
        Ok(Some(Block { found, targets }))
    }

    /// Widens or makes the cut point of an arrival, and gives its index.
    fn admit(&mut self, Arrival { position, state, .. }: &Arrival) -> Result<usize, TooLarge> {
        let (context, location, count) =
            (self.explorer.context, position.location(), self.points.len());
        let known = self.points.iter().position(|point| point.position.location() == location);
        match known {
            Some(index) => {
                let has_grown = self.points[index].template.admit(context, state);
                self.points[index].is_explored &= !has_grown;
            }
            None if count == MAX_CUT_POINTS => {
                return Err(TooLarge("there are too many loops and calls"));
            }
            None => self.points.push(CutPoint {
                position: position.clone(),
                template: Template::new(context, (self.prefix)(count), self.entry, state),
                block: Block::default(),
                is_explored: false,
            }),
        }
        Ok(known.unwrap_or(count))
    }
}
