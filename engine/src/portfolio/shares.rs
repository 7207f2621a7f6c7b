//! How the time is divided.
//!
//! Few engines win most often, and start at once. Specialists start late, so easy models do not pay
//! for them. Those that win quickly or never fade.

use crate::race::Entry;

pub const PREPROCESSING: Entry = Entry::steady("preprocessing", 8);
pub const IC3: Entry = Entry::steady("ic3", 6);
pub const SECOND_IC3: Entry = Entry::late("ic3", 4);
pub const SPARE_IC3: Entry = Entry::late("ic3", 1);
pub const ARRAY_IC3: Entry = Entry::steady("ic3", 4);
pub const WORD_IC3: Entry = Entry::fading("ic3", 2);
pub const KIND: Entry = Entry::steady("kind", 4).greedy();
pub const CEGAR: Entry = Entry::steady("cegar", 3);
pub const WORD_CEGAR: Entry = Entry::fading("cegar", 4);
pub const DIAGRAM_CEGAR: Entry = Entry::late("cegar", 3).greedy();
pub const SIMULATION: Entry = Entry::fading("simulation", 3);
pub const IMPLICATIONS: Entry = Entry::late("implications", 2);
pub const BVDD: Entry = Entry::late("bvdd", 2).greedy();
pub const CLUSTERS: Entry = Entry::late("bvdd", 1).greedy();
pub const NARROW_BMC: Entry = Entry::fading("bmc", 1).greedy();
pub const SPACER: Entry = Entry::steady("spacer", 4);
pub const EXTERNAL: Entry = Entry::steady("external", 8);

/// The more bits of logic a step has, the less far IC3 gets, and the more a shallow bug is the best
/// hope.
pub fn bmc_on(logic_bits: u64) -> Entry {
    const BITS_PER_SHARE: u64 = 3000;
    Entry::steady("bmc", (logic_bits / BITS_PER_SHARE).clamp(3, 24) as u32).greedy()
}
