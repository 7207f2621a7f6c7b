//! Guesses where the target has each local whose address the source lets out: at the address that
//! it lets out in the same way, and in the nearest line. The proof shows whether that is right.

use std::collections::BTreeMap;

use binary::ranges::extent;

use crate::Program;

use crate::machine::{Channel, Exposure, Leak, Local, MAX_PLACEMENTS, Placement, SOURCE_DEPTH};
use crate::query::Query;

/// `known` with more of the stack shared, if the `leaks` of the two sides suggest any.
pub fn extend(query: &Query, known: &Exposure, leaks: &[Vec<Leak>; 2]) -> Option<Exposure> {
    let (mut exposure, top) = (known.clone(), query.layout.stack_pointer);
    // Large arguments and results lie at one address for both.
    let copies = query.sides[0].signature.iter().flat_map(|it| &it.copies);
    if let Some(start) = copies.map(|(_, distance)| top + distance).min()
        && leaks[0].iter().any(|it| it.address >= start)
    {
        exposure.ranges.insert(start..query.layout.stack.end);
    }
    let mut votes = BTreeMap::<&Local, Vec<_>>::new();
    let [own, theirs] = [0, 1].map(|side| by_channel(&query.sides[side].program, &leaks[side]));
    for (channel, own) in &own {
        for (position, (lines, leak)) in own.iter().enumerate() {
            let (Some(variable), Some(theirs)) = (&leak.pointee, theirs.get(channel)) else {
                continue;
            };
            let partner = match query.is_refinement() && theirs.len() == own.len() {
                true => theirs.get(position),
                false => theirs.iter().min_by_key(|(other, _)| {
                    Vec::from_iter(lines.iter().zip(other).map(|(a, b)| a.abs_diff(*b)))
                }),
            };
            let start = partner.map_or(0, |(_, it)| {
                it.address.wrapping_sub(leak.address.wrapping_sub(variable.start))
            });
            let is_in_frame =
                (top - SOURCE_DEPTH..=top.saturating_sub(variable.size)).contains(&start);
            if is_in_frame && start.is_multiple_of(variable.alignment) && variable.size > 0 {
                let (local, is_constant) = (variable.local.clone(), variable.is_constant);
                votes.entry(&variable.local).or_default().push(Placement {
                    local,
                    range: extent(start, variable.size),
                    is_constant,
                });
            }
        }
    }
    votes.retain(|&local, _| known.placements.iter().all(|it| it.local != *local));
    for votes in votes.into_values() {
        let count = |vote: &&Placement| votes.iter().filter(|it| it.range == vote.range).count();
        let likeliest = votes.iter().max_by_key(count);
        exposure.ranges.extend(likeliest.map(|it| it.range.clone()));
        exposure.placements.extend(likeliest.cloned());
    }
    let has_grown = exposure.placements.len() > known.placements.len()
        || !exposure.ranges.ranges().eq(known.ranges.ranges());
    (has_grown && exposure.placements.len() as u64 <= MAX_PLACEMENTS).then_some(exposure)
}

/// Each channel's leaks in the order of the source, with the lines of their calls, inlined or not.
fn by_channel<'a>(
    program: &Program,
    leaks: &'a [Leak],
) -> BTreeMap<Channel, Vec<(Vec<u64>, &'a Leak)>> {
    let mut channels = BTreeMap::<_, Vec<(Vec<u64>, &Leak)>>::new();
    for leak in leaks {
        let activations = leak.sites.iter().flat_map(|&it| program.debug.activations(it));
        let lines = activations.map(|it| it.source.map_or(0, |it| it.line)).collect();
        channels.entry(leak.channel).or_default().push((lines, leak));
    }
    for leaks in channels.values_mut() {
        leaks.sort_by_key(|(lines, it)| (lines.clone(), it.address));
        leaks.dedup_by_key(|(lines, it)| (lines.clone(), it.address));
    }
    channels
}
