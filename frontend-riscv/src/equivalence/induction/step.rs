//! The ways in which a step of both sides from one pair of cut points can fail.

use btor2::word::{Interval, Substitution, Word, Words};
use engine::invariants::{Candidate, solve_equations};

use super::Induction;
use crate::equivalence::align::{MAX_LAG, Move, Progress};
use crate::equivalence::graph::{CutPoint, END, ENTRY, Exit, Kind, Pair, Product};
use crate::equivalence::guess::Guess;
use crate::equivalence::lookahead::survives;
use crate::execute::refinement::Incompleteness;

/// How many branches in the body of a loop an equation is split over.
const MAX_SPLITS: u32 = 3;
/// How many steps ahead undefined behaviour may excuse an incompleteness of the second side.
const LOOKAHEAD: usize = 3;

pub struct Step {
    pub pair: Pair,
    /// Each variable of the two cut points, in terms of those that the guess leaves free.
    pub images: Substitution,
    /// The sides come to a state that the guesses do not allow, or the follower does not keep up.
    pub breaches: Vec<Word>,
    pub incomplete: Vec<(Word, Option<Incompleteness>)>,
    /// They end or call differently.
    pub differences: Vec<Word>,
}

/// One side on its way, and the condition for that.
#[derive(Clone)]
struct Way<'a> {
    point: usize,
    happens: Word,
    state: Substitution,
    /// The exit that it has come by, with the state before.
    last: Option<(&'a Exit, Substitution)>,
}

struct Checker<'a> {
    induction: &'a Induction<'a>,
    words: &'a Words,
    step: Step,
}

impl Step {
    pub fn new(induction: &Induction, pair: Pair) -> Self {
        let (product, guess, leader) =
            (induction.product, &induction.guesses[&pair], induction.alignment.leader);
        let (words, points) = (product.words, product.points(pair));
        let images = images(words, points, guess);
        let mut known = images.clone();
        let candidates = guess.candidates.iter().map(|it| it.holds);
        let given = [product.assumed, induction.relevant[ENTRY], induction.relevant[pair[0]]];
        let given =
            words.all(candidates.chain(given).map(|holds| words.substitute(holds, &mut known)));

        let (breaches, incomplete, differences) = Default::default();
        let mut checker = Checker {
            induction,
            words,
            step: Self { pair, images, breaches, incomplete, differences },
        };
        let start = |side: usize| {
            let state = points[side].variables.iter().map(|variable| (*variable, known[variable]));
            Way { point: pair[side], happens: Word::TRUE, state: state.collect(), last: None }
        };
        let (mut leading, following) = (Way { happens: given, ..start(leader) }, start(1 - leader));
        checker.note_incomplete(leader, &mut leading);
        for exit in &points[leader].exits {
            checker.follow(leading.through(words, exit), following.clone());
        }
        checker.step
    }
}

/// Putting these in place of the variables changes nothing in a state that the `guess` allows.
fn images(words: &Words, points: [&CutPoint; 2], guess: &Guess) -> Substitution {
    let mut scalars: Substitution = solve_equations(words, &guess.candidates).into_iter().collect();
    let mut arrays = Substitution::default();
    let [first, second] = points.map(|point| point.memory);
    let defined = [(second, first), (first, second)]
        .into_iter()
        .find(|&(memory, _)| points.iter().any(|point| point.variables.contains(&memory)));
    if let (Some((memory, mut image)), Some(spots)) = (defined, &guess.spots) {
        for address in spots
            .iter()
            .flat_map(|&(start, size)| (0..size).map(move |at| words.offset(start, at.into())))
        {
            image = words.write(image, address, words.read(memory, address));
        }
        arrays.insert(memory, words.substitute(image, &mut scalars));
    }
    let variables = points.iter().flat_map(|point| &point.variables);
    variables
        .map(|&variable| {
            (variable, words.substitute(words.substitute(variable, &mut scalars), &mut arrays))
        })
        .collect()
}

impl<'a> Way<'a> {
    fn is_at_loop(&self, product: &Product, side: usize) -> bool {
        product.graphs[side][self.point].kind == Kind::Loop
    }

    fn through(&mut self, words: &Words, exit: &'a Exit) -> Self {
        let mut image = |word| words.substitute(word, &mut self.state);
        let happens = words.and(self.happens, image(exit.happens));
        let values = exit.values.iter().filter(|_| happens != Word::FALSE);
        let state = values.map(|&(variable, value)| (variable, image(value))).collect();
        let shown = exit.seen.iter().chain(&exit.passed).filter(|_| happens != Word::FALSE);
        let before = shown.map(|&word| (word, image(word))).collect();
        Self { point: exit.target, happens, state, last: Some((exit, before)) }
    }
}

impl<'a> Checker<'a> {
    fn note_incomplete(&mut self, side: usize, way: &mut Way) {
        let (words, product) = (self.words, self.induction.product);
        let incomplete = &product.graphs[side][way.point].incomplete;
        if incomplete.is_empty() {
            return;
        }
        let ahead = survives(product, self.step.pair[0], LOOKAHEAD);
        let counts = words.and(way.happens, words.substitute(ahead, &mut self.step.images.clone()));
        for (&cause, &happens) in incomplete {
            self.step
                .incomplete
                .push((words.and(counts, words.substitute(happens, &mut way.state)), Some(cause)));
        }
    }

    /// Takes the follower along every way that the leader's one step asks for.
    fn follow(&mut self, leading: Way<'a>, following: Way<'a>) {
        let (words, product, alignment) =
            (self.words, self.induction.product, &self.induction.alignment);
        let (edge, follower) = ((self.step.pair, leading.point), 1 - alignment.leader);
        let Some(&step) = alignment.moves.get(&edge).filter(|_| leading.happens != Word::FALSE)
        else {
            let ahead = survives(product, self.step.pair[0], LOOKAHEAD);
            let counts = words.substitute(ahead, &mut self.step.images.clone());
            return self.step.breaches.push(words.and(leading.happens, counts));
        };
        if (step.count == 0 || following.point == END) && !alignment.may_wait(product, edge) {
            return self.step.breaches.push(leading.happens);
        }
        let following = Way { happens: leading.happens, ..following };
        if step.count == 0 {
            return self.meet(&leading, following);
        }
        let (mut pending, mut lost): (Vec<(Way, Move)>, _) = (vec![(following, step)], Word::FALSE);
        while let Some((mut way, step)) = pending.pop() {
            self.note_incomplete(follower, &mut way);
            for exit in &product.graphs[follower][way.point].exits {
                let further = way.through(words, exit);
                match step.after(product, alignment.leader, edge, exit.target) {
                    _ if further.happens == Word::FALSE => {}
                    Progress::Arrived => self.meet(&leading, further),
                    Progress::Going(rest) => pending.push((further, rest)),
                    Progress::Lost
                        if exit.target == END && leading.is_at_loop(product, alignment.leader) =>
                    {
                        self.finish(Way { happens: further.happens, ..leading.clone() }, further)
                    }
                    Progress::Lost => lost = words.or(lost, self.counting(&leading, &further)),
                }
            }
        }
        self.step.breaches.push(lost);
    }

    /// The follower has ended a little sooner, so the leader has to catch up.
    fn finish(&mut self, leading: Way<'a>, ended: Way<'a>) {
        let (product, leader) = (self.induction.product, self.induction.alignment.leader);
        let mut pending = vec![(leading, MAX_LAG)];
        while let Some((mut way, steps)) = pending.pop() {
            self.note_incomplete(leader, &mut way);
            for exit in &product.graphs[leader][way.point].exits {
                let further = way.through(self.words, exit);
                let waiting = Way { happens: further.happens, ..ended.clone() };
                if further.happens == Word::FALSE {
                    continue;
                } else if exit.target == END {
                    self.meet(&further, waiting);
                } else if steps > 1 && further.is_at_loop(product, leader) {
                    pending.push((further, steps - 1));
                } else {
                    self.step.breaches.push(self.counting(&further, &waiting));
                }
            }
        }
    }

    /// The condition that both go these ways, and that the first side is not excused right after.
    fn counting(&self, leading: &Way, following: &Way) -> Word {
        let first = if self.induction.alignment.leader == 0 { leading } else { following };
        let is_relevant =
            self.words.substitute(self.induction.relevant[first.point], &mut first.state.clone());
        self.words.and(following.happens, is_relevant)
    }

    fn meet(&mut self, leading: &Way, following: Way) {
        let (words, Induction { product, alignment, guesses, .. }) = (self.words, self.induction);
        let happens = self.counting(leading, &following);
        if let (Some((own, own_images)), Some((other, other_images))) =
            (&leading.last, &following.last)
            && (leading.point == END || own.passed.is_some())
        {
            let seen = own
                .seen
                .iter()
                .zip(&other.seen)
                .map(|(a, b)| words.differ(own_images[a], other_images[b]));
            let passed = own.passed.zip(other.passed).map(|(a, b)| {
                let hidden = product
                    .query
                    .hidden
                    .ranges()
                    .map(|range| (self.word(range.start), range.end - range.start));
                self.memories_differ([own_images[&a], other_images[&b]], hidden)
            });
            let differences: Vec<Word> =
                seen.chain(passed).map(|differs| words.and(happens, differs)).collect();
            self.step.differences.extend(differences);
        }
        if leading.point == END {
            return;
        }
        let mut pair = [following.point; 2];
        pair[alignment.leader] = leading.point;
        let Some(guess) = guesses.get(&pair) else { return self.step.breaches.push(happens) };
        let mut after = following.state;
        after.extend(&leading.state);
        let kept = Candidate::all_hold(words, &guess.candidates, &mut after, MAX_SPLITS);
        self.step.breaches.push(words.unless(happens, kept));
        if let Some(spots) = &guess.spots {
            let memories =
                product.points(pair).map(|point| words.substitute(point.memory, &mut after));
            let spots = spots
                .iter()
                .map(|&(start, size)| (words.substitute(start, &mut after), size.into()));
            self.step.breaches.push(words.and(happens, self.memories_differ(memories, spots)));
        }
    }

    /// Whether they do outside the `exceptions`, each an address and a size.
    fn memories_differ(
        &self,
        memories: [Word; 2],
        exceptions: impl Iterator<Item = (Word, u64)>,
    ) -> Word {
        let (words, cell) = (self.words, self.induction.product.cell);
        let is_excepted = words.any(exceptions.map(|(start, size)| {
            words.is_within(
                words.subtract(cell, start),
                Interval::between(cell.width(), 0, size - 1),
            )
        }));
        words.unless(
            words.differ(words.read(memories[0], cell), words.read(memories[1], cell)),
            is_excepted,
        )
    }

    fn word(&self, value: u64) -> Word {
        self.induction.product.cell.like(value)
    }
}
