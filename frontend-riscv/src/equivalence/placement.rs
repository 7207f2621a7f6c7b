//! Guesses where the target has each local whose address the source lets out: at the address that
//! it lets out in the same way, and in the nearest line. The proof shows whether that is right.

use std::collections::BTreeMap;

use binary::ranges::extent;

use crate::Program;
use crate::machine::{Channel, Exposure, Leak, Local, MAX_PLACEMENTS, Placement, SOURCE_DEPTH};
use crate::query::Query;

/// Each channel's leaks in the order of the source, with the lines of their calls, inlined or not.
type ByChannel<'a> = BTreeMap<Channel, Vec<(Vec<u64>, &'a Leak)>>;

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
    let by_channel = [0, 1].map(|side| by_channel(&query.sides[side].program, &leaks[side]));
    match query.sides[0].is_source {
        true => place(query, &by_channel, &mut exposure),
        false => shift(query, &by_channel, &mut exposure),
    }
    let has_grown = exposure.placements.len() > known.placements.len()
        || !exposure.ranges.ranges().eq(known.ranges.ranges());
    (has_grown && exposure.placements.len() as u64 <= MAX_PLACEMENTS).then_some(exposure)
}

/// Each leak of the first side with that of the second which is likeliest to be the same.
fn partners<'a>(query: &Query, [own, theirs]: &[ByChannel<'a>; 2]) -> Vec<[&'a Leak; 2]> {
    let mut pairs = Vec::new();
    for (own, theirs) in own.iter().filter_map(|(channel, it)| Some((it, theirs.get(channel)?))) {
        for (position, (lines, leak)) in own.iter().enumerate() {
            // Only two builds of one source have the same lines.
            let is_one_source = query.sides[0].program.unshared.is_some();
            let partner = match !is_one_source && theirs.len() == own.len() {
                true => theirs.get(position),
                false => theirs.iter().min_by_key(|(other, _)| {
                    Vec::from_iter(lines.iter().zip(other).map(|(a, b)| a.abs_diff(*b)))
                }),
            };
            pairs.extend(partner.map(|(_, it)| [*leak, *it]));
        }
    }
    pairs
}

/// Puts the variables of a source where the target has them.
fn place(query: &Query, leaks: &[ByChannel; 2], exposure: &mut Exposure) {
    let (top, mut votes) = (query.layout.stack_pointer, BTreeMap::<&Local, Vec<_>>::new());
    for [leak, partner] in partners(query, leaks) {
        let Some(variable) = &leak.pointee else { continue };
        let start = partner.address.wrapping_sub(leak.address.wrapping_sub(variable.start));
        let is_in_frame = (top - SOURCE_DEPTH..=top.saturating_sub(variable.size)).contains(&start);
        if is_in_frame && start.is_multiple_of(variable.alignment) && variable.size > 0 {
            let (local, is_constant) = (variable.local.clone(), variable.is_constant);
            let range = extent(start, variable.size);
            votes.entry(&variable.local).or_default().push(Placement { local, range, is_constant });
        }
    }
    votes.retain(|&local, _| exposure.placements.iter().all(|it| it.local != *local));
    for votes in votes.into_values() {
        let count = |vote: &&Placement| votes.iter().filter(|it| it.range == vote.range).count();
        let likeliest = votes.iter().max_by_key(count);
        exposure.ranges.extend(likeliest.map(|it| it.range.clone()));
        exposure.placements.extend(likeliest.cloned());
        exposure.depths = [SOURCE_DEPTH, 0];
    }
}

/// Moves the frames of one ELF file so that the first variable to leak lies where the other has it,
/// and shares all that leak.
fn shift(query: &Query, leaks: &[ByChannel; 2], exposure: &mut Exposure) {
    let before = exposure.depths;
    let is_described = |pair: &[&Leak; 2]| pair.iter().all(|it| !it.reach.is_empty());
    // What lies above a frame moves along only if DWARF says what it is.
    if exposure.ranges.is_empty()
        && query.sides.iter().all(|it| it.described(it.entry).is_some())
        && let Some(pair) = partners(query, leaks).into_iter().find(is_described)
    {
        exposure.depths = pair.map(|it| it.address - pair[0].address.min(pair[1].address));
    }
    for (side, leaks) in leaks.iter().enumerate() {
        let by = exposure.depths[side] - before[side];
        let reaches = leaks.values().flatten().map(|(_, it)| &it.reach).filter(|it| !it.is_empty());
        exposure.ranges.extend(reaches.map(|it| it.start - by..it.end - by));
    }
}

fn by_channel<'a>(program: &Program, leaks: &'a [Leak]) -> ByChannel<'a> {
    let mut channels = ByChannel::new();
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
