//! All input comes from one input stream, a part of memory that is free. So a run is its input stream, and
//! objects, arguments and standard input can be saved and varied alike.

use binary::abi::{Parameter, Signature, Slot, widened};
use binary::dwarf::{Shape, Type};
use binary::isa::Register;
use binary::softfloat::{Format, boxed};
use btor2::word::{Word, little_endian};

use crate::environment::{Allocation, Counter, Family, Holder, InnerPointer, Variation};
use crate::machine::{Choice, Cpu, Draw, Kind, Object, Source, Stop, Stream, Value};
use crate::memory::objects::arguments::{self, List};
use crate::memory::objects::heap;

/// Wide enough to count the bits of any input that is varied.
const COUNT_BITS: u32 = 32;

impl Cpu<'_> {
    /// The address of the next `size` bytes of the input stream.
    pub(super) fn draw(&mut self, source: Source, size: Word) -> Word {
        let used = self.advance(Counter::InputUsed, size);
        let start = self.in_stream(&self.process().map.input, used);
        self.machine.note(Draw { source, start, size });
        start
    }

    pub(super) fn draw_object(&mut self) {
        let source = Source::Object { address: self.argument(0), name: self.argument(2) };
        let start = self.draw(source, self.argument(1));
        self.give(Register::T0, start);
    }

    pub(super) fn draw_result(&mut self, bits: u32, is_signed: bool) {
        let number = self.draw_number(Source::Nondet { bits, is_signed }, bits);
        self.give_result(number, is_signed);
    }

    pub(super) fn draw_float(&mut self, format: Format) {
        let number = self.draw_number(Source::NondetFloat(format), format.bits());
        match u64::from(format.bits() / 8) <= self.side.program.image.float_argument_size {
            true => self.give(Register::FA0, boxed(self.words, number)),
            false => self.give_result(number, true),
        }
    }

    fn draw_number(&mut self, source: Source, bits: u32) -> Word {
        let start = self.draw(source, self.word(bits.div_ceil(8).into()));
        self.words.slice(self.peek(start, bits.div_ceil(8)), 0, bits)
    }

    fn give_result(&mut self, number: Word, is_signed: bool) {
        let xlen = self.query.xlen;
        self.give(Register::A0, widened(self.words, number, is_signed, xlen));
        if number.width() > xlen {
            self.give(Register::argument(1), self.words.slice(number, xlen, xlen));
        }
    }

    /// Sets up the input and the arguments.
    pub(super) fn start_process(&mut self) {
        let process = self.process();
        self.vary(&process.scenario.variation);
        if process.runtime.board.is_some() {
            return;
        }
        let (variables, _) = arguments::vector(self, List::Environment);
        if let Some(environ) = self.side.program.image.address_of("environ") {
            self.poke_value(self.word(environ), variables);
        }
        match &self.side.signature {
            // The entry of a file finds in `a0` a function to call at exit.
            _ if process.runtime.function.is_none() => self.give(Register::A0, self.word(0)),
            _ if process.runtime.is_fuzzed => self.pass_fuzz_input(),
            _ if process.runtime.is_whole => self.pass_command_line(variables),
            Some(Signature { parameters, .. }) => {
                let passed =
                    parameters.iter().enumerate().map(|(position, it)| self.pass(position, it));
                let blocks = Vec::from_iter(passed);
                self.pass_inner_pointers(parameters, &blocks);
            }
            None => (0..8).for_each(|position| {
                let start =
                    self.draw(Source::Argument(position), self.word(self.query.word_size().into()));
                let word = self.peek(start, self.query.word_size());
                self.give(Register::argument(position as u64), word);
            }),
        }
    }

    fn pass_command_line(&mut self, variables: Value) {
        let (vector, count) = arguments::vector(self, List::Arguments);
        let is_taken = self.side.signature.as_ref().is_some_and(|it| !it.parameters.is_empty());
        self.note_if(is_taken.into(), Choice::ArgumentCount, count);
        for (position, value) in (0..).zip([Value::plain(count), vector, variables]) {
            self.machine.set_register(Register::argument(position), value);
        }
    }

    /// A constant buffer of exactly the length that the target is told. `argc` and `argv` follow.
    fn pass_fuzz_input(&mut self) {
        let (words, scenario) = (self.words, &self.process().scenario);
        let length = scenario.stdin.map(|it| self.word(it)).unwrap_or_else(|| {
            let any = self.choose(Stream::Environment, 4);
            let any = self.row(0, words.slice(any, 0, scenario.max_length.max(1).ilog2() + 1), 1);
            self.stop_if(words.less(self.word(scenario.max_length), any), Stop::Unassumed);
            any
        });
        let start = self.draw(Source::Fuzzed, length);
        let object = Object::new(Kind::REAL, start, length).also(words, Kind::CONSTANT);
        self.set(Register::A0, Value::plain(start).pointing_to(words, object));
        let (vector, count) = arguments::vector(self, List::Arguments);
        for (position, value) in (1..).zip([Value::plain(length), Value::plain(count), vector]) {
            self.set(Register::argument(position), value);
        }
    }

    /// Gives the object that the argument lies in or points to, if there is one.
    fn pass(
        &mut self,
        position: usize,
        Parameter { of, pieces, is_by_reference, .. }: &Parameter,
    ) -> Option<Value> {
        let (source, first) = (Source::Argument(position), pieces.first()?.slot);
        let block = match self.process().scenario.pointee_size(of) {
            _ if *is_by_reference => Some(self.input_object(source, Some(of), of.size, None)),
            Some(size) => {
                Some(self.input_object(Source::Pointee(position), target(of), size, None))
            }
            None => None,
        };
        if let Some(block) = block {
            self.fill(first, block);
            return Some(block);
        } else if let (Some(pointer), [_, length]) =
            (self.side.program.debug.slice_pointer(of), &pieces[..])
        {
            self.pass_slice(position, &pointer, [first, length.slot]);
            return None;
        }
        let start = self.draw(source, self.word(of.size));
        let masks = self.side.program.debug.value_masks(of, of.size);
        for piece in pieces {
            let part = self.peek(self.words.offset(start, piece.bytes.start), piece.bits() / 8);
            let mask = |at: u64| masks.get(at as usize).copied().unwrap_or(u8::MAX);
            let mask = little_endian(piece.bytes.clone().map(mask));
            let part = self.words.and(part, part.like(mask));
            match piece.slot {
                Slot::Register(register) if register.is_float() => {
                    self.give(register, boxed(self.words, part))
                }
                slot => {
                    let word = widened(self.words, part, of.is_signed(), self.query.xlen);
                    self.fill(slot, Value::plain(word));
                }
            }
        }
        None
    }

    /// The bytes that were drawn for a pointer say only whether it is null.
    fn pass_inner_pointers(&mut self, parameters: &[Parameter], blocks: &[Option<Value>]) {
        let (words, mut inner) = (self.words, Vec::new());
        for (index, InnerPointer { holder, offset, of, size, .. }) in
            self.process().inner_pointers.all.iter().enumerate()
        {
            let (block, pieces) = match *holder {
                Holder::Parameter(position) => (blocks[position], &parameters[position].pieces[..]),
                Holder::Inner(earlier) => (inner[earlier], &[][..]),
            };
            let slot = pieces
                .iter()
                .find(|it| it.bytes.start == *offset && block.is_none())
                .map(|it| it.slot);
            let cell = match (block, slot) {
                (Some(block), _) => Some(block.map(|it| words.offset(it, *offset))),
                (_, Some(Slot::Stack(index))) => Some(Value::plain(self.stack_slot(index))),
                _ => None,
            };
            let drawn = match (cell, slot) {
                (Some(cell), _) => self.load(cell, self.query.word_size()).word,
                (_, Some(Slot::Register(register))) => self.get(register).word,
                _ => self.word(0),
            };
            let object =
                size.map(|size| self.input_object(Source::Inner(index), target(of), size, None));
            let (is_null, null) = (
                words.unless(words.is(drawn, 0), of.is_reference.into()),
                Value::plain(self.word(0)),
            );
            let pointer = Value::ite(words, is_null, null, object.unwrap_or(null));
            match (cell, slot) {
                (_, Some(slot)) => self.fill(slot, pointer),
                (Some(cell), _) => self.store(cell, pointer),
                _ => {}
            }
            inner.push(object);
        }
    }

    /// A slice of Rust has up to as many elements as a pointer would.
    fn pass_slice(&mut self, position: usize, pointer: &Type, slots: [Slot; 2]) {
        let (process, word_size) = (self.process(), self.query.word_size());
        let start = self.draw(Source::Length(position), self.word(word_size.into()));
        let (length, most) = (self.peek(start, word_size), process.scenario.elements);
        self.stop_if(self.words.less(self.word(most), length), Stop::Unassumed);
        self.fill(slots[1], Value::plain(length));
        let size = process.scenario.pointee_size(pointer).unwrap_or(most);
        let used = self.row(0, length, size / most.max(1));
        let block = self.input_object(Source::Pointee(position), target(pointer), size, Some(used));
        self.fill(slots[0], block);
    }

    /// It holds elements of the type `of`. Only so many of its bytes may be `used`.
    fn input_object(
        &mut self,
        source: Source,
        of: Option<&Type>,
        size: u64,
        used: Option<Word>,
    ) -> Value {
        let (allocation, none) =
            (Allocation { family: Family::Caller, is_zeroed: false }, self.word(0));
        let block = heap::allocate(self, self.word(size), none, allocation, none);
        let start = self.draw(source, self.word(size));
        let masks = self.side.program.debug.value_masks(of.unwrap_or(&Type::void()), size);
        for (offset, mask) in (0..).zip(masks) {
            let byte = self.peek(self.words.offset(start, offset), 1);
            let byte = self.words.and(byte, byte.like(mask.into()));
            self.store(block.map(|it| self.words.offset(it, offset)), Value::plain(byte));
        }
        let object = block.shadow.object(self.words).map(|it| it.also(self.words, Kind::ARGUMENT));
        let object = object.map(|it| Object { member_size: used.unwrap_or(it.member_size), ..it });
        object.map_or(block, |it| block.pointing_to(self.words, it))
    }

    fn stack_slot(&self, index: u64) -> Word {
        self.word(self.query.layout.stack_pointer + index * u64::from(self.query.word_size()))
    }

    fn fill(&mut self, slot: Slot, value: Value) {
        match slot {
            Slot::Register(register) => self.machine.set_register(register, value),
            Slot::Stack(index) => self.poke_value(self.stack_slot(index), value),
        }
    }

    fn vary(&mut self, Variation { bytes, most_bytes, most_bits }: &Variation) {
        let (words, none) = (self.words, Word::new(COUNT_BITS, 0));
        let (mut changed, mut flipped) = (none, none);
        let count = |sum, bit| words.add(sum, words.zero_extend(bit, COUNT_BITS));
        for (address, &(byte, may_change)) in (self.process().map.input.start..).zip(bytes) {
            let (address, byte) = (self.word(address), Word::new(8, byte.into()));
            if !may_change {
                self.poke(address, byte);
                continue;
            }
            let flips = words.xor(self.peek(address, 1), byte);
            changed = count(changed, words.not(words.is(flips, 0)));
            flipped = (0..8).map(|at| words.bit(flips, at)).fold(flipped, count);
        }
        for (most, sum) in [(most_bytes, changed), (most_bits, flipped)] {
            let is_more = most.map_or(Word::FALSE, |most| words.less(sum.like(most), sum));
            self.stop_if(is_more, Stop::Unassumed);
        }
    }
}

fn target(pointer: &Type) -> Option<&Type> {
    match &pointer.shape {
        Shape::Pointer(target) => Some(target),
        _ => None,
    }
}
