//! What the two sides have to agree on where they meet.

use btor2::word::{Interval, Substitution, Word};

use crate::equivalence::graph::{Passed, Product};
use crate::execute::refinement::Incompleteness;

#[derive(Clone, Copy)]
pub enum Flaw {
    Incomplete(Incompleteness),
    Ending,
    /// At this cut point of the first side.
    Arguments(usize),
    Memory,
}

impl Flaw {
    pub fn describe(self, product: &Product) -> String {
        let place = |side: usize, address| product.query.sides[side].program.place(address);
        match self {
            Self::Incomplete(Incompleteness::Doubt(site, cause)) => {
                format!("a run may come to {cause} at {},", place(site.side, site.address))
            }
            Self::Incomplete(Incompleteness::Jump(site)) => {
                format!("the jump at {} may go anywhere,", place(site.side, site.address))
            }
            Self::Incomplete(_) => "a run may come to what is not modelled".into(),
            Self::Ending => "nothing shows that they end alike".into(),
            Self::Arguments(_) => "nothing shows that they pass the same arguments".into(),
            Self::Memory => "nothing shows that a callee gets the same memory".into(),
        }
    }
}

/// The ways in which two calls of one function may differ. Each comes with the images of its words.
pub fn calls_differ(
    product: &Product,
    call: usize,
    [(first, own), (second, theirs)]: [(&Passed, &Substitution); 2],
) -> Vec<(Word, Flaw)> {
    let (words, cell) = (product.words, product.cell);
    let arguments = first.arguments.iter().zip(&second.arguments).map(|((a, bits), (b, _))| {
        let [a, b] = [own[a], theirs[b]].map(|it| words.and(it, it.like(*bits)));
        (words.differ(a, b), Flaw::Arguments(call))
    });
    let exposed =
        Vec::from_iter(first.exposed.iter().map(|(range, is_live)| (range.clone(), own[is_live])));
    let sp = theirs[&second.sp];
    let is_lost = exposed.iter().map(|(range, is_live)| {
        let holders =
            second.exposed.iter().filter(|(it, _)| it.start <= range.start && range.end <= it.end);
        let is_held = words.any(holders.map(|(_, is_live)| theirs[is_live]));
        words.unless(*is_live, words.unless(is_held, words.less(cell.like(range.start), sp)))
    });
    let hidden = product
        .query
        .hidden
        .ranges()
        .map(|range| (cell.like(range.start), range.end - range.start));
    let differs =
        memories_differ(product, [own[&first.memory], theirs[&second.memory]], hidden, &exposed);
    arguments.chain([(words.any(is_lost), Flaw::Memory), (differs, Flaw::Memory)]).collect()
}

/// Whether they do outside the `exceptions`, each an address and a size. At a call, only the parts
/// of the stack count that are `live`.
pub fn memories_differ(
    product: &Product,
    memories: [Word; 2],
    exceptions: impl IntoIterator<Item = (Word, u64)>,
    live: &[(std::ops::Range<u64>, Word)],
) -> Word {
    let (words, cell, stack) = (product.words, product.cell, &product.query.layout.stack);
    let is_in = |(start, size): (Word, u64)| {
        words.is_within(words.subtract(cell, start), Interval::between(cell.width(), 0, size - 1))
    };
    let holds_cell =
        |range: &std::ops::Range<u64>| is_in((cell.like(range.start), range.end - range.start));
    let is_live =
        words.any(live.iter().map(|(range, is_live)| words.and(*is_live, holds_cell(range))));
    let is_dead = words.unless(holds_cell(stack), is_live);
    let is_excepted =
        words.any(exceptions.into_iter().map(is_in).chain((!live.is_empty()).then_some(is_dead)));
    words.unless(
        words.differ(words.read(memories[0], cell), words.read(memories[1], cell)),
        is_excepted,
    )
}
