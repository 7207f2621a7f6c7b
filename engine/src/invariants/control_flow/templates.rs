//! What may be claimed of the bit-vectors at a location. It comes from what the program itself
//! compares and counts.

use std::collections::BTreeSet;

use btor2::word::{Word, Words};
use btor2::{Op, signed};

use super::graph::{Graph, Node};
use crate::invariants::summary::{Operand, Reading, Role, Templates};

/// Relations grow with the square of the operands.
const MAX_OPERANDS: usize = 20;
const MAX_CONDITIONS: usize = 48;
/// Each doubles the cases of a location.
const MAX_SPLITS: usize = 3;

/// The program's comparisons, and the constants in them.
pub struct Vocabulary {
    pub comparisons: Vec<Word>,
    thresholds: BTreeSet<u64>,
}

impl Vocabulary {
    pub fn new(graph: &Graph) -> Self {
        let words = graph.words;
        let comparisons =
            Vec::from_iter(graph.cone().into_iter().filter(|&it| is_comparison(words, it)));
        let compared = comparisons.iter().filter_map(|&it| compared(words, it)).flat_map(|it| it.0);
        let assigned = graph.nodes.iter().flat_map(Node::roots);
        let thresholds = compared.chain(assigned).filter_map(Word::known).chain([0]).collect();
        Self { comparisons, thresholds }
    }

    pub fn templates(&self, graph: &Graph, node: &Node) -> Templates {
        let words = graph.words;
        let sayable = |word: &Word| node.can_say(words, *word, None);
        let data = node.live.iter().copied().filter(|it| it.width() > 1);
        let flags = node.live.iter().copied().filter(|it| it.width() == 1);
        let operand = |word| Operand {
            word,
            name: words.describe(word),
            varies: true,
            role: Role::Unknown,
            reading: Reading::Whole,
        };
        let operands = data.chain(conserved(graph).filter(sayable)).take(MAX_OPERANDS).map(operand);
        let conditions = flags.chain(self.comparisons.iter().copied().filter(sayable));
        Templates {
            name: String::new(),
            operands: operands.collect(),
            conditions: conditions.take(MAX_CONDITIONS).collect(),
            thresholds: self.thresholds.clone(),
        }
    }
}

/// The conditions that tell the phases of a loop apart: those on which its step depends.
pub fn phases(words: &Words, node: &Node) -> Vec<Word> {
    let nexts = node.steps.iter().flat_map(|step| step.nexts.iter().copied());
    let cone = words.cone(&Vec::from_iter(nexts.chain(node.steps.iter().map(|step| step.guard))));
    let is_split = |&word: &Word| is_comparison(words, word) && node.can_say(words, word, None);
    cone.into_iter().filter(is_split).take(MAX_SPLITS).collect()
}

/// For each two counters of a step, the sum of their multiples that it leaves as it is.
fn conserved(graph: &Graph) -> impl Iterator<Item = Word> {
    let (words, mut sums) = (graph.words, BTreeSet::new());
    for step in graph.nodes.iter().flat_map(|node| &node.steps) {
        let changes = graph.states.iter().zip(&step.nexts).filter(|(state, _)| state.width() > 1);
        let strides = changes
            .filter_map(|(&state, &next)| Some((state, words.subtract(next, state).known()?)));
        let counters = Vec::from_iter(strides.filter(|&(_, stride)| stride != 0));
        for (position, &(x, dx)) in counters.iter().enumerate() {
            for &(y, dy) in counters[..position].iter().filter(|(y, _)| y.width() == x.width()) {
                let sign = signed(dy, x.width()).signum() as u64;
                let parts = [(x, dy.wrapping_mul(sign)), (y, dx.wrapping_mul(sign).wrapping_neg())];
                sums.insert(words.weighted_sum(x.like(0), parts));
            }
        }
    }
    sums.into_iter()
}

fn is_comparison(words: &Words, word: Word) -> bool {
    let is_sign = |(op, _)| matches!(op, Op::Slice { .. }) && word.width() == 1;
    compared(words, word).is_some() || words.view(word).is_some_and(is_sign)
}

/// The two words that a comparison is about, and whether it takes them as signed.
pub fn compared(words: &Words, comparison: Word) -> Option<([Word; 2], bool)> {
    let (op @ (Op::Eq | Op::Ult | Op::Slt), [a, b, _]) = words.view(comparison)? else {
        return None;
    };
    // In a core term, a signed comparison is an unsigned one with the signs flipped.
    let sign = a.like(1 << a.width().checked_sub(1)?);
    let unflipped = |word: Word| match words.view(word) {
        Some((Op::Xor, [inner, flip, _])) if flip == sign => Some(inner),
        _ => word.known().map(|_| words.xor(word, sign)),
    };
    Some(match (unflipped(a), unflipped(b)) {
        (Some(a), Some(b)) if op == Op::Ult => ([a, b], true),
        _ => ([a, b], op == Op::Slt),
    })
}
