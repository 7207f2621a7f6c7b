//! Which cut points need an invariant. What holds after a call follows exactly from what held
//! before, so only one call of each cycle does.

use super::{CutPoint, Kind};

/// Ranks the other calls, such that every exit among them leads to a higher rank.
pub fn rank_calls(points: &mut [CutPoint]) {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        New,
        Open,
        Done,
    }
    let is_call = |at: usize| matches!(points[at].kind, Kind::Call(_));
    let (mut marks, mut heads, mut postorder) =
        (vec![Mark::New; points.len()], Vec::new(), Vec::new());
    let mut pending =
        Vec::from_iter((0..points.len()).rev().filter(|&at| is_call(at)).map(|at| (at, false)));
    while let Some((at, is_left)) = pending.pop() {
        if is_left {
            marks[at] = Mark::Done;
            postorder.push(at);
        } else if marks[at] == Mark::New {
            marks[at] = Mark::Open;
            let targets = points[at].exits.iter().map(|it| it.target).filter(|&it| is_call(it));
            heads.extend(targets.clone().filter(|&it| marks[it] == Mark::Open));
            pending.push((at, true));
            pending.extend(targets.map(|it| (it, false)));
        }
    }
    for (rank, at) in postorder.into_iter().rev().enumerate().filter(|(_, at)| !heads.contains(at))
    {
        points[at].rank = Some(rank);
    }
}
