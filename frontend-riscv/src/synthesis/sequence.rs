//! Superoptimisation: finds a shortest sequence of instructions that can take the place of a function.
//!
//! Each length is searched by CEGIS over a sketch whose opcodes and operands are variables, much as
//! in Gulwani et al., "Synthesis of Loop-free Programs" (PLDI 2011).

use std::sync::Arc;

use binary::abi::Slot;
use binary::dwarf::Shape;
use binary::isa::{Decoded, Instruction, Register};
use btor2::word::{Word, Words};
use btor2::{ArrayValue, BitVec};
use engine::Verdict;
use engine::{Monitor, Options};
use fastrand::Rng;

use super::enumerate::enumerate;
use super::forms::{self, Form};
use super::guess::{Halt, Synthesiser};
use super::sketch::{Example, Sketch, TEMPORARIES};
use super::{Synthesis, SynthesisVerdict};
use crate::execute::interpreter::{Interpreter, Witness};
use crate::execute::random::random_call;
use crate::machine::{Context, Machine, Provenance, Stop};
use crate::query::Query;
use crate::semantics::Call;
use crate::{Condition, Error, Goal, Program, Question};

const MAX_LENGTH: usize = TEMPORARIES.len() + 1;
/// With 16 registers, the temporaries end at `t2`.
const MAX_EMBEDDED_LENGTH: usize = 4;
/// The calls that a guess has to get right before the engine is asked, and the steps of each.
const SAMPLES: usize = 128;
const SAMPLE_STEPS: usize = 2000;

/// Which function a sequence has to equal, and what it may be made of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SequenceSearch {
    /// The function, by name or by address. It takes and gives integers in registers.
    pub function: String,
    /// Instructions such as `addi`, and extensions: `i`, `m`, `zba`, `zbb`, `zbc`, `zbs` or
    /// `zicond`. By default, `i`.
    pub instructions: Vec<String>,
    /// The most instructions to try: 4 by default, and at most 8.
    pub max_length: usize,
    /// C expressions that hold at entry.
    pub assumptions: Vec<String>,
}

struct Superoptimiser<'a> {
    /// The function against itself.
    question: &'a Question<'a>,
    query: &'a Query,
    options: &'a Options,
    monitor: &'a Monitor,
    forms: &'a [Form],
    arguments: usize,
    /// Those that have refuted a guess, and those that have not yet.
    examples: Vec<Example>,
    samples: Vec<Example>,
}

/// How a search among the sequences of one length ends.
enum Sought {
    Found(Vec<Instruction>),
    Absent,
    /// The function does more than to return a value.
    Impure,
}

impl SequenceSearch {
    /// A search among the base instructions.
    pub fn new(function: &str) -> Self {
        Self {
            function: function.into(),
            instructions: Vec::new(),
            max_length: 4,
            assumptions: Vec::new(),
        }
    }
}

impl Program {
    /// Tries each length in turn.
    pub fn shortest_sequence(
        self: &Arc<Self>,
        search: &SequenceSearch,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Synthesis, Error> {
        let SequenceSearch { function, instructions, max_length, assumptions } = search;
        let most = if self.image.is_embedded { MAX_EMBEDDED_LENGTH } else { MAX_LENGTH };
        if *max_length > most {
            return Err(self.error(format!("a sequence has at most {most} instructions")));
        }
        let forms =
            &forms::named(instructions, self.image.xlen).map_err(|cause| self.error(cause))?;
        let goal =
            &Goal::Differ { program: Arc::clone(self), function: function.clone(), register: None };
        let question = &Question::new(self, function, goal, assumptions);
        let query = &Query::new(question)?;
        let arguments = argument_registers(query)
            .map_err(|cause| self.error(format!("`{function}` {cause}")))?;
        let (examples, samples) = Default::default();
        let mut optimiser = Superoptimiser {
            question,
            query,
            options,
            monitor,
            forms,
            arguments,
            examples,
            samples,
        };
        optimiser.sample();
        Ok(Synthesis {
            vocabulary: forms.iter().map(|form| form.name.clone()).collect(),
            assumptions: query.stated_assumptions(question),
            warnings: query.warnings.clone(),
            ..optimiser.search(*max_length)?
        })
    }
}

/// How many registers the function takes.
fn argument_registers(query: &Query) -> Result<usize, &'static str> {
    let signature =
        query.sides[0].signature.as_ref().ok_or("needs DWARF that says how it is called")?;
    let is_integer = |slot| matches!(slot, Slot::Register(register) if !register.is_float());
    let mut count = 0;
    for parameter in &signature.parameters {
        let mut slots = parameter.pieces.iter().map(|piece| piece.slot);
        if parameter.is_by_reference || parameter.pieces.is_empty() || !slots.all(is_integer) {
            return Err("has an argument that is not in integer registers");
        }
        count += parameter.pieces.len();
    }
    let fits = signature.result.is_scalar() && signature.result_pieces.len() == 1;
    fits.then_some(count).ok_or("does not return an integer or a pointer in one register")
}

impl Superoptimiser<'_> {
    fn sample(&mut self) {
        let (words, mut random) = (Words::default(), Rng::with_seed(self.options.seed));
        let any = Call::any(&words, self.query);
        for _ in 0..SAMPLES {
            let memory = ArrayValue::filled(BitVec::new(8, 0_u8).into()).into();
            let witness = Witness { call: random_call(&words, &any, &mut random), memory };
            self.samples.extend(self.example(&witness, SAMPLE_STEPS));
        }
    }

    /// `None` unless the function returns by its step `last`.
    fn example(&self, witness: &Witness, last: usize) -> Option<Example> {
        let (words, query) = (&Words::default(), self.query);
        let mut run = Interpreter::new(Context { words, query, side: &query.sides[0] }, witness);
        run.run(last);
        let (a0, result) = (Register::A0.index(), run.register(Register::A0));
        matches!(&run.stop, Some(Stop::Ended(seen)) if seen[0] == Word::TRUE).then(|| Example {
            arguments: witness.call.registers[a0..][..self.arguments].into(),
            result: result.word,
            is_own_address: Provenance::OWN.is_in(words, result.provenance) == Word::TRUE,
        })
    }

    fn search(&mut self, max_length: usize) -> Result<Synthesis, Error> {
        let function = self.question.function;
        let none = |length| {
            format!("no sequence of {length} or fewer of these instructions equals {function}")
        };
        for length in 0..=max_length {
            return Ok(match self.seek(length) {
                Ok(Sought::Absent) => continue,
                Ok(Sought::Found(instructions)) => {
                    let meaning = format!(
                        "this sequence equals {function}, and no shorter one of these instructions does"
                    );
                    let instructions = instructions
                        .into_iter()
                        .map(|found| found.text(|_| String::new()))
                        .collect();
                    Synthesis {
                        instructions,
                        is_minimal: true,
                        ..Synthesis::new(SynthesisVerdict::Found, meaning)
                    }
                }
                Ok(Sought::Impure) => {
                    let meaning = format!(
                        "{function} can change memory or stop at ebreak, which no sequence does"
                    );
                    Synthesis::new(SynthesisVerdict::Impossible, meaning)
                }
                Err(halt) if length == 0 => Synthesis::unknown(halt.reason()?),
                Err(halt) => {
                    let meaning = format!("{}; longer ones are open", none(length - 1));
                    Synthesis { meaning, ..Synthesis::unknown(halt.reason()?) }
                }
            });
        }
        Ok(Synthesis::new(SynthesisVerdict::Impossible, none(max_length)))
    }

    fn seek(&mut self, length: usize) -> Result<Sought, Halt> {
        let words = &Words::rewriting();
        let mut synthesiser =
            Synthesiser::new(words, &engine::Context::new(self.options, self.monitor));
        tracing::debug!(length, examples = self.examples.len(), "searching the sequences");
        let any = Sketch::any(words, self.forms, self.arguments, length);
        synthesiser.require(words.not(any.is_redundant(words)));
        self.examples.iter().for_each(|example| synthesiser.require(any.fits(words, example)));
        let mut enumerates = true;
        loop {
            let known = [&self.examples[..], &self.samples].concat();
            let likely = enumerates.then(|| enumerate(&any, &known)).flatten();
            enumerates = likely.is_some();
            let guess = match likely {
                Some(guess) => guess,
                None => match synthesiser.guess(Word::TRUE, &any.fields)? {
                    Some(fields) => any.with(fields),
                    None => return Ok(Sought::Absent),
                },
            };
            let refutes = |example: &Example| guess.fits(words, example) == Word::FALSE;
            let example = match self.samples.iter().position(refutes) {
                Some(index) => self.samples.swap_remove(index),
                None => match self.verify(&guess.instructions())? {
                    None => {
                        self.check_results()?;
                        return Ok(Sought::Found(guess.instructions()));
                    }
                    Some((witness, step)) => match self.example(&witness, step).filter(refutes) {
                        Some(example) => example,
                        None => return Ok(Sought::Impure),
                    },
                },
            };
            synthesiser.require(any.fits(words, &example));
            self.examples.push(example);
        }
    }

    /// Refuses a function that a sequence equals only on paper: one that never returns, or whose
    /// result depends on where the program lies.
    fn check_results(&self) -> Result<(), Halt> {
        let Question { program, function, .. } = self.question;
        let refuse = |fault: &str| Err(program.error(format!("`{function}` {fault}")).into());
        let known = || self.examples.iter().chain(&self.samples);
        let signature = self.query.sides[0].signature.as_ref();
        if signature.is_some_and(|signature| matches!(signature.result.shape, Shape::Pointer(_)))
            && known().any(|example| example.is_own_address)
        {
            return refuse("returns an address of the program's own, which may move");
        } else if known().next().is_some() {
            return Ok(());
        }
        let goal = &Goal::Satisfy(Condition::Expression("1".into()));
        let returning = Question { goal, ..self.question.clone() };
        match returning.ask(self.options, self.monitor)?.verdict {
            Verdict::Reachable { .. } => Ok(()),
            Verdict::Proved { .. } | Verdict::Unreachable { .. } => refuse("never returns"),
            Verdict::Unknown { reason, .. } => Err(Halt::Unknown(reason)),
        }
    }

    /// Adds the sequence to the program as a function, and compares the two: in all of `a0`, since
    /// callers count on its extension, and in memory. Gives a call that tells them apart.
    fn verify(&self, instructions: &[Instruction]) -> Result<Option<(Witness, usize)>, Halt> {
        let mut program = self.question.program.clone();
        let start = program.image.free_address();
        let ret = Decoded::RETURN.instruction;
        for (address, &instruction) in (start..).step_by(4).zip(instructions.iter().chain([&ret])) {
            program.image.patch(address, instruction);
        }
        let program = Arc::new(program);
        for register in [Some(Register::A0.to_string()), None] {
            let goal = &Goal::Differ {
                program: Arc::clone(&program),
                function: start.to_string(),
                register,
            };
            let question = Question { program: &program, goal, ..self.question.clone() };
            match question.ask(self.options, self.monitor)?.verdict {
                Verdict::Proved { vacuous: false, .. }
                | Verdict::Unreachable { vacuous: false } => {}
                Verdict::Proved { .. } | Verdict::Unreachable { .. } => {
                    return Err(program.error("no call satisfies the assumptions").into());
                }
                Verdict::Reachable { trace, .. } => {
                    return Ok(Some((trace.lifted.witness, trace.lifted.step)));
                }
                Verdict::Unknown { reason, .. } => return Err(Halt::Unknown(reason)),
            }
        }
        Ok(None)
    }
}
