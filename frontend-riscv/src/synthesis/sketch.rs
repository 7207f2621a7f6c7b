//! A sequence of instructions whose opcodes and operands are words: variables, or a guess.
//!
//! Each instruction has a register of its own for its result. It picks its sources by position
//! among `zero`, the arguments and the results before it.

use binary::isa::{Instruction, Operand, Register};
use btor2::word::{Interval, Lifetime, Word, Words, signed};

use super::forms::{Form, Kind, LOWER_BITS, UPPER_BITS};

/// `t0` to `t6`, which hold all results but the last.
pub const TEMPORARIES: [u32; 7] = [5, 6, 7, 28, 29, 30, 31];

/// A call of the function, and what it returns.
#[derive(Clone)]
pub struct Example {
    pub arguments: Vec<Word>,
    pub result: Word,
    /// Whether the result seems to be an address in the file or in the stack.
    pub is_own_address: bool,
}

pub struct Sketch<'a> {
    pub forms: &'a [Form],
    arguments: usize,
    /// For each instruction: its form, its two sources and its immediate.
    pub fields: Vec<Word>,
}

impl<'a> Sketch<'a> {
    /// Every sequence of this `length`.
    pub fn any(words: &Words, forms: &'a [Form], arguments: usize, length: usize) -> Self {
        let bits = |count: usize| count.next_power_of_two().ilog2().max(1);
        let step = |position| {
            let source = bits(1 + arguments + position);
            [
                ("form", bits(forms.len())),
                ("rs1", source),
                ("rs2", source),
                ("immediate", UPPER_BITS),
            ]
            .map(|(name, width)| words.variable(format!("{name}{position}"), width, Lifetime::Run))
        };
        Self { forms, arguments, fields: (0..length).flat_map(step).collect() }
    }

    pub fn with(&self, fields: Vec<Word>) -> Self {
        Self { fields, ..*self }
    }

    pub fn length(&self) -> usize {
        self.steps().len()
    }

    fn steps(&self) -> &[[Word; 4]] {
        self.fields.as_chunks().0
    }

    /// Whether `selector` picks a form that passes `test`.
    fn picks(&self, words: &Words, selector: Word, test: impl Fn(&Form) -> bool) -> Word {
        let passing = (0..).zip(self.forms).filter(|(_, form)| test(form));
        words.any(passing.map(|(index, _)| words.is(selector, index)))
    }

    /// Whether it is no sequence, or one that need not be looked at: it spells another in a
    /// second way, or has a result that nothing reads and so is not the shortest.
    pub fn is_redundant(&self, words: &Words) -> Word {
        let mut faults = Vec::new();
        for (position, &[form, first, second, immediate]) in self.steps().iter().enumerate() {
            let (picks, own) =
                (|test| self.picks(words, form, test), (1 + self.arguments + position) as u64);
            let picks: &dyn Fn(fn(&Form) -> bool) -> Word = &picks;
            faults.push(words.not(picks(|_| true)));
            faults.push(words.and(picks(Form::commutes), words.less(first, second)));
            faults.push(words.unless(picks(|form| form.sources() < 1), words.is(first, 0)));
            faults.push(words.unless(picks(|form| form.sources() < 2), words.is(second, 0)));
            faults.extend([first, second].map(|source| words.less(source.like(own - 1), source)));
            for (index, Form { immediates, .. }) in (0..).zip(self.forms) {
                let (least, greatest) = immediates.clone().unwrap_or(0..=0).into_inner();
                let range = Interval::new(UPPER_BITS, least as u64, (greatest - least) as u128);
                faults.push(words.unless(words.is(form, index), words.is_within(immediate, range)));
            }
            let later = self.steps()[position + 1..].iter().flat_map(|step| &step[1..3]);
            let is_read = words.any(later.map(|&source| words.is(source, own)));
            faults.extend((position + 1 < self.length()).then(|| words.not(is_read)));
        }
        words.any(faults)
    }

    /// Whether it gives the result of `example`.
    pub fn fits(&self, words: &Words, example: &Example) -> Word {
        let (zero, xlen) = (example.result.like(0), example.result.width());
        let mut values = [&[zero], &example.arguments[..]].concat();
        for &[form, first, second, immediate] in self.steps() {
            let pick = |selector, choices: &[Word]| {
                let choices = (0..).zip(choices);
                choices.fold(zero, |others, (index, &choice)| {
                    words.ite(words.is(selector, index), choice, others)
                })
            };
            let constant = words.sign_extend(immediate, xlen);
            let has_immediate = self.picks(words, form, |form| form.immediates.is_some());
            // One second operand, so that `add` and `addi` share an adder.
            let (a, b) =
                (pick(first, &values), words.ite(has_immediate, constant, pick(second, &values)));
            let results: Vec<_> = self.forms.iter().map(|form| form.apply(words, a, b)).collect();
            values.push(pick(form, &results));
        }
        // With no instruction, `a0` keeps the first argument.
        let result = if self.fields.is_empty() { values.get(1) } else { values.last() };
        result.map_or(Word::FALSE, |&result| words.equal(result, example.result))
    }

    /// The instructions of a guess.
    pub fn instructions(&self) -> Vec<Instruction> {
        let mut registers = vec![Register::ZERO];
        registers.extend((0..self.arguments as u64).map(Register::argument));
        let temporaries = TEMPORARIES.into_iter().filter_map(Register::numbered);
        registers.extend(temporaries.take(self.length().saturating_sub(1)).chain([Register::A0]));
        let instruction = |(step, &rd): (&[Word; 4], _)| {
            let [form, first, second, immediate] = step.map(Word::number);
            let (rs1, immediate) = (registers[first as usize], signed(immediate, UPPER_BITS));
            let Kind::Compute(alu, width, operand) = self.forms[form as usize].kind else {
                return Instruction::Lui { rd, value: immediate << LOWER_BITS };
            };
            let operand = match operand {
                Operand::None => Operand::None,
                Operand::Register(_) => Operand::Register(registers[second as usize]),
                Operand::Immediate(_) => Operand::Immediate(immediate),
            };
            Instruction::Compute { alu, width, rd, rs1, operand }
        };
        self.steps().iter().zip(&registers[1 + self.arguments..]).map(instruction).collect()
    }
}
