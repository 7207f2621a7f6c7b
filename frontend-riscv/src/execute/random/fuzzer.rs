//! Greybox fuzzing of two functions. To take a branch the other way, it changes the input that holds
//! one operand into the other, as in Redqueen (Aschermann et al., NDSS 2019).

use std::collections::BTreeMap;

use binary::abi::Slot;
use btor2::word::{Substitution, Word, Words, little_endian, mask};
use fastrand::Rng;
use runtime::{Budget, Work, tunable};

use super::generator::{Branch, Edge, InputGenerator, Strategies, Trial};
use super::taint::Source;
use crate::execute::interpreter::{Witness, addresses};
use crate::execute::replay::TICKS_PER_STEP;
use crate::machine::Access;
use crate::query::Query;
use crate::semantics::Call;

tunable! {
    /// Fuzzing ends after so many steps that cover nothing new.
    MAX_STALE_STEPS: "riscv.fuzzing-patience" = 3_000_000, 0..=u64::MAX;
}

/// The steps of a call. One trial in `PATIENT_PERIOD` may take that many times more.
const PATIENCE: usize = 3_000;
const PATIENT_PERIOD: usize = 64;
/// What it costs to set a call up, in steps.
const SETUP_STEPS: usize = 100;
/// An operand whose sources are not known is taken to come from one of the last few loads.
const RECENT_LOADS: usize = 6;
const MAX_SEEDS: usize = 2000;

/// A call that has covered something new.
#[derive(Clone)]
struct Seed {
    call: Call<Word>,
    memory: BTreeMap<u64, u8>,
    strategies: Strategies,
    loads: Vec<(u64, Access)>,
    branches: Vec<Branch>,
    steps: usize,
}

/// Something that the caller or a callee chooses.
#[derive(Clone, Copy)]
enum Input {
    Argument(Slot),
    /// With the address of the instruction that loads it.
    Loaded(u64, Access),
}

#[derive(Default)]
struct Opening {
    attempts: usize,
    /// The seeds that have come to the branch, by their index.
    near_misses: Vec<(usize, Branch)>,
}

pub struct Fuzzer<'a> {
    words: Words,
    any: Call<Word>,
    arguments: Vec<Input>,
    generator: InputGenerator<'a>,
    seeds: Vec<Seed>,
    /// The ways that no call has gone yet.
    frontier: BTreeMap<Edge, Opening>,
    stale_steps: usize,
}

impl<'a> Fuzzer<'a> {
    pub fn new(query: &'a Query, random: &'a mut Rng) -> Self {
        let words = Words::default();
        let any = Call::any(&words, query);
        let parameters = query.sides[0].signature.iter().flat_map(|it| &it.parameters);
        let arguments =
            parameters.flat_map(|it| &it.pieces).map(|it| Input::Argument(it.slot)).collect();
        let mut generator = InputGenerator::new(query, random);
        generator.is_context_sensitive = true;
        Self {
            words,
            any,
            arguments,
            generator,
            seeds: Vec::new(),
            frontier: BTreeMap::new(),
            stale_steps: 0,
        }
    }

    /// The next call on which the sides seem to end differently, with its steps. It goes on for
    /// `persistence` times as long as usual.
    pub fn next_difference(
        &mut self,
        persistence: usize,
        budget: &Budget,
    ) -> Work<Option<(Witness, usize)>> {
        while self.stale_steps < persistence * MAX_STALE_STEPS.count() {
            let (call, patience) = self.next_call();
            let Trial { steps, has_ended, is_new, difference } =
                self.generator.try_call(&self.words, &call, patience);
            let cost = SETUP_STEPS + steps[0] + steps[1];
            budget.spend(TICKS_PER_STEP * cost)?;
            self.stale_steps += cost;
            if is_new && self.seeds.len() < MAX_SEEDS {
                self.keep(call, if has_ended { steps[0] } else { 0 });
                self.stale_steps = 0;
                tracing::trace!(
                    seeds = self.seeds.len(),
                    covered = self.generator.coverage.len(),
                    ?steps,
                    "a new seed"
                );
            }
            if difference.is_some() {
                return Ok(difference);
            }
        }
        Ok(None)
    }

    fn keep(&mut self, call: Call<Word>, steps: usize) {
        let InputGenerator { memory, strategies, loads, branches, .. } = &self.generator;
        let branches =
            Vec::from_iter(branches.values().copied().filter(|it| it.other_way.is_some()));
        for &branch in &branches {
            let opening = branch.other_way.map(|it| self.frontier.entry(it).or_default());
            opening.into_iter().for_each(|it| it.near_misses.push((self.seeds.len(), branch)));
        }
        self.frontier.retain(|edge, _| !self.generator.coverage.contains(edge));
        let (memory, strategies, loads) = (memory.clone(), strategies.clone(), loads.clone());
        self.seeds.push(Seed { call, memory, strategies, loads, branches, steps });
    }

    /// With the steps that it may take. The generator has its memory.
    fn next_call(&mut self) -> (Call<Word>, usize) {
        let random = &mut *self.generator.random;
        let patience =
            PATIENCE * if random.usize(..PATIENT_PERIOD) == 0 { PATIENT_PERIOD } else { 1 };
        if self.seeds.is_empty() || random.u8(..16) == 0 {
            return (self.generator.next_call(&self.words, &self.any, &[]), patience);
        }
        // The later seeds have gone further.
        let mut later = |count| random.usize(..count).max(random.usize(..count));
        let opening = self.frontier.values_mut().min_by_key(|it| it.attempts);
        let (index, mut aim) = match opening.filter(|_| later(2) == 1) {
            Some(Opening { attempts, near_misses }) => {
                *attempts += 1;
                let (index, branch) = near_misses[later(near_misses.len())];
                (index, Some(branch))
            }
            None => (later(self.seeds.len()), None),
        };
        let mut seed = self.seeds[index].clone();
        self.generator.strategies = std::mem::take(&mut seed.strategies);
        for _ in 0..[1, 1, 1, 2, 4][self.generator.random.usize(..5)] {
            let random = &mut *self.generator.random;
            match aim
                .take()
                .or_else(|| random.choice(&seed.branches).copied().filter(|_| random.bool()))
            {
                Some(branch) => self.turn(&mut seed, branch),
                None => self.redraw(&mut seed),
            };
        }
        self.generator.memory = seed.memory;
        (seed.call, patience.max(2 * seed.steps))
    }

    /// The arguments, and the first `count` loads.
    fn inputs(&self, seed: &Seed, count: usize) -> Vec<Input> {
        let loads = seed.loads[..count].iter().map(|&(pc, access)| Input::Loaded(pc, access));
        self.arguments.iter().copied().chain(loads).collect()
    }

    fn redraw(&mut self, seed: &mut Seed) -> Option<()> {
        let inputs = self.inputs(seed, seed.loads.len());
        let input = self.generator.random.choice(inputs)?;
        let site = if let Input::Loaded(pc, _) = input { pc } else { u64::MAX };
        self.generator.strategies.remove(&site);
        let (old, width) = seed.value(input);
        let value = match self.generator.random.u8(..4) {
            0 => old ^ 1 << self.generator.random.u32(..width),
            _ => self.generator.number(site, width == self.any.probe.width()),
        };
        self.set(seed, input, value);
        Some(())
    }

    fn turn(&mut self, seed: &mut Seed, Branch { mut operands, loads, .. }: Branch) -> Option<()> {
        self.generator.random.shuffle(&mut operands);
        operands.sort_by_key(|(_, sources)| sources.iter().next().is_none());
        let [(from, sources), (to, _)] = operands;
        let traced = sources.iter().map(|source| match source {
            Source::Argument(register) => Input::Argument(Slot::Register(register)),
            Source::Load(index) => Input::Loaded(seed.loads[index].0, seed.loads[index].1),
        });
        let mut inputs = Vec::from_iter(traced);
        if inputs.is_empty() || self.generator.random.u8(..8) == 0 {
            inputs = self.inputs(seed, loads);
        }
        let random = &mut *self.generator.random;
        let holds_operand = |it: &&Input| {
            let (value, width) = seed.value(**it);
            value == from & mask(width)
        };
        let mut candidates =
            Vec::from_iter(inputs.iter().rev().filter(holds_operand).take(RECENT_LOADS));
        if candidates.is_empty() || random.u8(..4) == 0 {
            candidates = inputs.iter().rev().take(RECENT_LOADS).collect();
        }
        let input = *random.choice(candidates)?;
        let change = to.wrapping_sub(from).wrapping_add_signed([0, 0, 1, -1][random.usize(..4)]);
        let value = match random.u8(..8) {
            // The branch may test one bit.
            0 => seed.value(input).0 ^ 1 << random.u32(..seed.value(input).1),
            1 => seed.value(input).0.wrapping_sub(change),
            2 if from != seed.value(input).0 => {
                let width = seed.value(input).1;
                random.u64(..) & mask(width) >> random.u32(..width)
            }
            _ => seed.value(input).0.wrapping_add(change),
        };
        self.set(seed, input, value);
        Some(())
    }

    fn set(&self, seed: &mut Seed, input: Input, value: u64) {
        match input {
            Input::Loaded(_, access) => {
                seed.memory.extend(addresses(access).zip(value.to_le_bytes()))
            }
            Input::Argument(slot) => {
                // It is the extension of its variable.
                let variables = self.words.variables(&[self.any.slot(slot)]).into_iter();
                let mut values = Substitution::from_iter(variables.map(|it| (it, it.like(value))));
                *seed.call.slot_mut(slot) = self.words.substitute(self.any.slot(slot), &mut values);
            }
        }
    }
}

impl Seed {
    /// With its width.
    fn value(&self, input: Input) -> (u64, u32) {
        match input {
            Input::Argument(slot) => (self.call.slot(slot).number(), self.call.slot(slot).width()),
            Input::Loaded(_, access) => {
                let bytes = addresses(access).map(|it| self.memory.get(&it).copied().unwrap_or(0));
                (little_endian(bytes), 8 * access.size)
            }
        }
    }
}
