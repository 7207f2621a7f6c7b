//! The ways in which a step of both sides from one pair of cut points can fail.
//!
//! A step goes on through the calls that need no invariant. Each pair of those is a station, at
//! which the ways that lead there merge, and from which the next are followed.

use std::collections::BTreeMap;
use std::rc::Rc;

use btor2::word::{Substitution, Word, Words};
use engine::invariants::{Access, Candidate, Class, Violation, solve_equations};

use super::Induction;
use super::agreement::{Flaw, calls_differ, memories_differ};
use crate::equivalence::align::{MAX_LAG, Move, Progress};
use crate::equivalence::graph::{CutPoint, END, ENTRY, Exit, Kind, Pair, Product};
use crate::equivalence::guess::Guess;
use crate::equivalence::lookahead::goes_on;

/// How many branches in the body of a loop an equation is split over.
const MAX_SPLITS: u32 = 3;
/// How many steps ahead undefined behaviour may excuse an incompleteness of the second side.
const LOOKAHEAD: usize = 3;

pub struct Step {
    pub pair: Pair,
    /// The first is at `pair`, and each comes after those that lead to it.
    pub stations: Vec<Station>,
    /// The sides come to a state that the guesses do not allow, or the follower does not keep up.
    pub breaches: Vec<Violation>,
    /// What no weaker guess can mend.
    pub failures: Vec<Failure>,
}

pub struct Station {
    pub pair: Pair,
    pub is_reached: Word,
    /// Each variable of the two cut points, in terms of those that the guess leaves free, and of what
    /// the calls since have given.
    pub images: Substitution,
}

pub struct Failure {
    pub pair: Pair,
    pub violation: Violation,
    pub flaw: Flaw,
}

/// One side on its way from a station, and the condition for that.
#[derive(Clone)]
struct Way<'a> {
    point: usize,
    happens: Word,
    state: Substitution,
    /// The exit that it has come by, with what it has shown there.
    last: Option<(&'a Exit, Substitution)>,
}

struct Checker<'a> {
    induction: &'a Induction<'a>,
    words: &'a Words,
    step: Step,
    /// The station whose ways are followed.
    here: Station,
    /// The accesses of the first side from there on, and at earlier stations.
    accesses: Rc<[Access]>,
    earlier: Vec<Access>,
    /// How many blocks those are of.
    groups: usize,
    /// The ways to each later station, by its rank.
    waiting: BTreeMap<(usize, Pair), Vec<Station>>,
}

impl Step {
    pub fn new(induction: &Induction, pair: Pair) -> Self {
        let (product, guess) = (induction.product, &induction.guesses[&pair]);
        let (words, images) = (product.words, images(product.words, product.points(pair), guess));
        let mut known = images.clone();
        let candidates = guess.candidates.iter().map(|it| it.holds);
        let given = [product.assumed, induction.relevant[ENTRY], induction.relevant[pair[0]]];
        let given =
            words.all(candidates.chain(given).map(|holds| words.substitute(holds, &mut known)));

        let (stations, breaches, failures, waiting) = Default::default();
        let mut checker = Checker {
            induction,
            words,
            step: Self { pair, stations, breaches, failures },
            here: Station { pair, is_reached: Word::TRUE, images },
            accesses: Rc::default(),
            earlier: Vec::new(),
            groups: 0,
            waiting,
        };
        checker.leave(given);
        while let Some(ways) = checker.waiting.pop_first().map(|it| it.1) {
            let Some(next) = ways.into_iter().reduce(|a, b| a.merge(words, b)) else { continue };
            let new = checker.accesses[checker.earlier.len()..].iter();
            checker.earlier.extend(new.map(|&it| Access {
                happens: words.and(checker.here.is_reached, it.happens),
                ..it
            }));
            checker.accesses = checker.earlier[..].into();
            checker.step.stations.push(std::mem::replace(&mut checker.here, next));
            checker.leave(Word::TRUE);
        }
        checker.step.stations.push(checker.here);
        checker.step
    }
}

impl Station {
    fn merge(mut self, words: &Words, other: Self) -> Self {
        let mut variables = Vec::from_iter(self.images.keys().copied());
        variables.sort();
        for variable in variables {
            let image =
                words.ite(other.is_reached, other.images[&variable], self.images[&variable]);
            self.images.insert(variable, image);
        }
        Self { is_reached: words.or(self.is_reached, other.is_reached), ..self }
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
        let shown = exit.seen.iter().copied().chain(exit.passed.iter().flat_map(|it| it.words()));
        let before =
            shown.filter(|_| happens != Word::FALSE).map(|word| (word, image(word))).collect();
        Self { point: exit.target, happens, state, last: Some((exit, before)) }
    }
}

impl<'a> Checker<'a> {
    /// Follows all ways from the present station on which `given` holds.
    fn leave(&mut self, given: Word) {
        let (Induction { product, alignment, .. }, pair) = (self.induction, self.here.pair);
        let start = |side: usize, happens| {
            let variables = product.points(pair)[side].variables.iter();
            let state = variables.map(|variable| (*variable, self.here.images[variable])).collect();
            Way { point: pair[side], happens, state, last: None }
        };
        let (leader, follower) = (alignment.leader, 1 - alignment.leader);
        let (mut leading, mut following) = (start(leader, given), start(follower, Word::TRUE));
        let first = if leader == 0 { &mut leading } else { &mut following };
        self.note_accesses(product.points(pair)[0], Word::TRUE, &mut first.state);
        self.note_incomplete(leader, &mut leading);
        for exit in &product.points(pair)[leader].exits {
            let further = leading.through(self.words, exit);
            if further.happens != Word::FALSE {
                self.follow(further, following.clone());
            }
        }
    }

    fn violation(&self, happens: Word) -> Option<Violation> {
        let (given, accesses) = (vec![self.here.is_reached], Rc::clone(&self.accesses));
        (happens != Word::FALSE).then_some(Violation { happens, given, accesses })
    }

    /// The first side goes on from `point` in a `state`, where `happens` holds.
    fn note_accesses(&mut self, point: &CutPoint, happens: Word, state: &mut Substitution) {
        let (words, group) = (self.words, self.groups);
        let new = point.apart.iter().map(|it| it.map(|word| words.substitute(word, state)));
        let new = new.map(|it| Access {
            happens: words.and(happens, it.happens),
            class: Class { group, ..it.class },
            ..it
        });
        (self.accesses, self.groups) =
            (self.accesses.iter().copied().chain(new).collect(), group + 1);
    }

    fn breach(&mut self, happens: Word) {
        self.step.breaches.extend(self.violation(happens));
    }

    fn fail(&mut self, happens: Word, flaw: Flaw) {
        let (pair, violation) = (self.here.pair, self.violation(happens));
        self.step.failures.extend(violation.map(|violation| Failure { pair, violation, flaw }));
    }

    /// That `happens`, and that the first side is not excused in its next steps.
    fn unexcused(&self, happens: Word) -> Word {
        let ahead = goes_on(self.induction.product, self.here.pair[0], LOOKAHEAD);
        self.words.and(happens, self.words.substitute(ahead, &mut self.here.images.clone()))
    }

    fn note_incomplete(&mut self, side: usize, way: &mut Way) {
        let (words, point) = (self.words, &self.induction.product.graphs[side][way.point]);
        if way.last.is_some() {
            self.note_accesses(point, way.happens, &mut way.state);
        }
        if point.incomplete.is_empty() {
            return;
        }
        let counts = self.unexcused(way.happens);
        for (&cause, &happens) in &point.incomplete {
            self.fail(
                words.and(counts, words.substitute(happens, &mut way.state)),
                Flaw::Incomplete(cause),
            );
        }
    }

    /// Takes the follower along every way that the leader's one step asks for.
    fn follow(&mut self, leading: Way<'a>, following: Way<'a>) {
        let (words, product, alignment) =
            (self.words, self.induction.product, &self.induction.alignment);
        let (edge, follower) = ((self.here.pair, leading.point), 1 - alignment.leader);
        let usual = (!leading.is_at_loop(product, alignment.leader)).then_some(Move::ALONG);
        let Some(step) = alignment.moves.get(&edge).copied().or(usual) else {
            return self.breach(self.unexcused(leading.happens));
        };
        if (step.count == 0 || following.point == END) && !alignment.may_wait(product, edge) {
            return self.breach(leading.happens);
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
        self.breach(lost);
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
                    self.breach(self.counting(&further, &waiting));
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
        let mut ways = [&following; 2];
        ways[alignment.leader] = leading;
        let (pair, rank) =
            (ways.map(|it| it.point), product.graphs[alignment.leader][leading.point].rank);
        if rank.is_some() && !self.is_expected(pair) {
            return self.breach(happens);
        }
        if let [Some(first), Some(second)] = ways.map(|it| it.last.as_ref()) {
            let seen = first.0.seen.iter().zip(&second.0.seen);
            let seen = seen.map(|(a, b)| (words.differ(first.1[a], second.1[b]), Flaw::Ending));
            let passed = first.0.passed.as_ref().zip(second.0.passed.as_ref());
            let passed = passed
                .into_iter()
                .flat_map(|(a, b)| calls_differ(product, pair[0], [(a, &first.1), (b, &second.1)]));
            for (differs, flaw) in Vec::from_iter(seen.chain(passed)) {
                self.fail(words.and(happens, differs), flaw);
            }
        }
        if leading.point == END {
            return;
        }
        let variables = product.points(pair).into_iter().zip(ways);
        let mut after: Substitution = variables
            .flat_map(|(point, way)| point.variables.iter().map(|it| (*it, way.state[it])))
            .collect();
        if let Some(rank) = rank {
            let values = ways.iter().flat_map(|it| &it.last).flat_map(|(exit, _)| &exit.given);
            after
                .extend(values.map(|&(variable, value)| (variable, product.given_at(pair, value))));
            let is_reached = words.and(self.here.is_reached, happens);
            return self.waiting.entry((rank, pair)).or_default().push(Station {
                pair,
                is_reached,
                images: after,
            });
        }
        let Some(guess) = guesses.get(&pair) else { return self.breach(happens) };
        let kept = Candidate::all_hold(words, &guess.candidates, &mut after, MAX_SPLITS);
        self.breach(words.unless(happens, kept));
        if let Some(spots) = &guess.spots {
            let memories =
                product.points(pair).map(|point| words.substitute(point.memory, &mut after));
            let spots = Vec::from_iter(
                spots
                    .iter()
                    .map(|&(start, size)| (words.substitute(start, &mut after), size.into())),
            );
            self.breach(words.and(happens, memories_differ(product, memories, spots, &[])));
        }
    }

    /// Whether the sides are taken to come to two calls together. Any other pair is claimed never to
    /// be next, which keeps the stations few.
    fn is_expected(&self, pair: Pair) -> bool {
        let (product, from) = (self.induction.product, self.here.pair);
        let is_alone = |side: usize| {
            let (graph, at) = (&product.graphs[side], pair[side]);
            graph[from[side]]
                .exits
                .iter()
                .all(|it| it.target == at || graph[it.target].kind != graph[at].kind)
        };
        let [first, second] = product.points(pair);
        self.induction.links.contains(&[from, pair])
            || is_alone(0) && is_alone(1)
            || first.line.is_some() && first.line == second.line
    }
}
