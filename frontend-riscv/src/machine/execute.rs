//! One step: the question looks at the state, and then an instruction changes it.

use super::{Cpu, Origin, Stop, Unmodelled, Value};
use crate::elf::{Linking, SymbolKind};
use crate::isa::{Alu, Atomic, Decoded, Instruction, LOWER_REACH, Operand, Register, Width};
use crate::setting::Goal;
use crate::words::Word;

/// The reservation when there is none. No aligned access has this address.
pub(super) const UNRESERVED: u64 = u64::MAX;

/// Where a run goes on, if it has not stopped.
pub enum Flow {
    To(u64),
    Branch { is_taken: Word, target: u64, next: u64 },
    Jump(Word),
    Nowhere,
}

impl Cpu<'_> {
    pub fn step(&mut self, pc: u64) -> Flow {
        let image = &self.side.program.image;
        self.pc = pc;
        let is_goal = match &self.setting.goal {
            Goal::At(targets) => targets.contains(pc).into(),
            Goal::AtAnyStep(condition) => self.evaluate(condition).word,
            Goal::AtReturn(_) | Goal::Difference(_) | Goal::Failure(_) => Word::FALSE,
        };
        self.stop_if(is_goal, Stop::Goal);
        self.give_up_if(image.weak_references.contains(pc).into(), Unmodelled::WeakSymbol);
        if let Some(decoded) = image.instruction(pc) {
            return self.execute(pc, decoded);
        }
        let Some(bits) = image.instruction_bits(pc) else {
            return self.give_up(Unmodelled::NoCode);
        };
        self.check_encoding(bits);
        self.give_up(Unmodelled::Instruction)
    }

    pub fn execute(&mut self, pc: u64, Decoded { instruction, length }: Decoded) -> Flow {
        let (words, image) = (self.words, &self.side.program.image);
        let next = image.beside(pc, length as i64);
        let link = Value::new(self.word(next), Origin::IMAGE);
        let is_process = self.setting.process().is_some();
        match instruction {
            Instruction::Lui { rd, value } => {
                let word = self.word(value as u64);
                self.set(rd, Value::new(word, self.origin_of_upper(pc, word.number())));
            }
            Instruction::Auipc { rd, offset } => {
                self.set(rd, Value::new(self.word(image.beside(pc, offset)), Origin::IMAGE));
            }
            Instruction::Jal { rd, offset } => {
                self.set(rd, link);
                return Flow::To(image.beside(pc, offset));
            }
            Instruction::Jalr { rd, base, offset } => return self.jump(rd, base, offset, link),
            Instruction::Branch { test, rs1, rs2, offset } => {
                self.check_import_distance(self.get(rs1), self.get(rs2));
                let is_taken = test.holds(words, self.get(rs1).word, self.get(rs2).word);
                return Flow::Branch { is_taken, target: image.beside(pc, offset), next };
            }
            Instruction::Load { rd, base, offset, size, is_signed } => {
                let address = self.address(base, offset, size);
                let value = self.load(address, size);
                self.fill_register(rd, value, is_signed);
            }
            Instruction::Store { source, base, offset, size } => {
                let address = self.address(base, offset, size);
                self.store(address, self.get(source).map(|word| words.slice(word, 0, 8 * size)));
            }
            Instruction::Compute { alu, width, rd, rs1, operand } => {
                self.compute(alu, width, rd, rs1, operand, next);
            }
            Instruction::Atomic { kind, rd, base, source, size } => {
                let address = self.address(base, 0, size);
                let result = self.atomic(
                    kind,
                    address,
                    self.get(source).map(|word| words.slice(word, 0, 8 * size)),
                );
                self.set(rd, result.map(|word| words.sign_extend(word, image.xlen)));
            }
            Instruction::Float(float) => self.compute_float(float),
            Instruction::Control(control) => self.control(control),
            Instruction::Fence => {}
            Instruction::Service(service) => self.serve(service),
            Instruction::Ecall if is_process => self.system_call(),
            Instruction::Ebreak if is_process => return self.trap(),
            Instruction::Ecall => return self.give_up(Unmodelled::SystemCall),
            Instruction::Ebreak => {
                self.stop_if(self.side.is_source.into(), Stop::Unassumed);
                self.end_if(Word::TRUE, false);
                return Flow::Nowhere;
            }
        }
        Flow::To(next)
    }

    fn jump(&mut self, rd: Register, base: Register, offset: i64, link: Value) -> Flow {
        let words = self.words;
        let target = self.sum(base, offset).map(|word| words.unless(word, word.like(1)));
        self.set(rd, link);
        if self.setting.process().is_some() {
            self.check_target(target.word);
        } else {
            self.give_up_if(target.is_foreign(words), Unmodelled::IndirectJump);
            self.end_if(words.is(target.word, self.setting.layout.exit), true);
        }
        Flow::Jump(target.word)
    }

    fn compute(
        &mut self,
        alu: Alu,
        width: Width,
        rd: Register,
        rs1: Register,
        operand: Operand,
        next: u64,
    ) {
        let (a, b) = (self.get(rs1), self.operand(operand));
        if matches!(alu, Alu::Sub | Alu::Xor | Alu::Slt | Alu::Sltu) {
            self.check_import_distance(a, b);
        }
        if let (Alu::Add, Width::Full, Operand::Register(rs2)) = (alu, width, operand)
            && self.setting.process().is_some()
            && rs1 != Register::ZERO
        {
            self.check_sum(rd, [rs1, rs2], next);
        }
        self.check_division(alu, width, a.word, b.word);
        let mut result = self.result(alu, width, a, b);
        if let (Alu::Add, Register::ZERO, Operand::Immediate(value)) = (alu, rs1, operand) {
            result.origin = self.origin_of_small(self.word(value as u64).number()).word();
        }
        self.set(rd, result);
    }

    fn give_up(&mut self, cause: Unmodelled) -> Flow {
        self.give_up_if(Word::TRUE, cause);
        Flow::Nowhere
    }

    pub(super) fn get(&self, register: Register) -> Value {
        self.machine.register(register)
    }

    pub(super) fn set(&mut self, register: Register, mut value: Value) {
        if register == Register::SP && self.setting.process().is_some() {
            value = self.move_stack(value);
        } else if register == Register::SP {
            // Start-up code may move to a stack of its own, which is memory like any other.
            let is_outside =
                self.words.not(self.touches_stack(self.words.offset(value.word, u64::MAX), 1));
            let is_exhausted =
                self.words.and(Origin::STACK.is_in(self.words, value.origin), is_outside);
            self.give_up_if(is_exhausted, Unmodelled::StackExhausted);
        }
        if register != Register::ZERO {
            self.machine.set_register(register, value);
        }
    }

    pub(super) fn operand(&self, operand: Operand) -> Value {
        match operand {
            Operand::None => Value::plain(self.word(0)),
            Operand::Register(register) => self.get(register),
            Operand::Immediate(value) => Value::plain(self.word(value as u64)),
        }
    }

    fn sum(&self, base: Register, offset: i64) -> Value {
        self.get(base).map(|word| self.words.offset(word, offset as u64))
    }

    fn address(&mut self, base: Register, offset: i64, size: u32) -> Value {
        let address = self.sum(base, offset);
        if self.setting.process().is_none() {
            self.machine.confine(address, size);
        }
        address
    }

    fn result(&self, alu: Alu, width: Width, a: Value, b: Value) -> Value {
        let (words, blur) = (self.words, Origin::BLURRED_IMAGE);
        let word = alu.apply(words, width, a.word, b.word);
        let mut origin = Origin::of_result(words, alu, width, a.origin, b.origin);
        // Masks and moduli such as 0xffff look like addresses, but what they leave seldom does.
        if matches!(alu, Alu::And | Alu::Andn | Alu::Rem | Alu::Remu)
            && blur.is_in(words, origin) != Word::FALSE
        {
            origin = words.ite(self.is_mapped(word), origin, words.unless(origin, blur.word()));
        }
        Value { word, origin }
    }

    /// The linker shortens the address of data near 0 to a `li`, which may as well be a number.
    fn origin_of_small(&self, value: u64) -> Origin {
        let image = &self.side.program.image;
        let is_data = value != 0
            && image.linking == Linking::Fixed
            && image.mapped.contains(value)
            && image.symbols.at(value).is_none_or(|symbol| symbol.kind != SymbolKind::Function);
        if is_data { Origin::BLURRED_IMAGE } else { Origin::NONE }
    }

    /// `lui` starts an address if the twelve bits that follow can reach into the file.
    fn origin_of_upper(&self, pc: u64, value: u64) -> Origin {
        let image = &self.side.program.image;
        let (first, last) =
            (value.saturating_sub(LOWER_REACH), value.saturating_add(LOWER_REACH - 1));
        let reach = image.mapped.touching(first, last);
        let is_number = reach.is_empty() && !image.import_references.contains(pc);
        if is_number || image.linking == Linking::PositionIndependent {
            Origin::NONE
        } else {
            Origin::IMAGE
        }
    }

    /// With one hart, `sc` succeeds just if the last `lr` since the last `sc` had its address.
    fn atomic(&mut self, kind: Atomic, address: Value, operand: Value) -> Value {
        let (words, size) = (self.words, operand.word.width() / 8);
        let is_misaligned = words.not(words.is(words.slice(address.word, 0, size.ilog2()), 0));
        self.exclude(address.is_foreign(words), is_misaligned, Unmodelled::MisalignedAtomic);
        self.give_up_if(
            words.unless(is_misaligned, address.is_foreign(words)),
            Unmodelled::MisalignedAtomic,
        );
        let old = self.load(address, size);
        match kind {
            Atomic::LoadReserved => self.set(Register::RESERVATION, Value::plain(address.word)),
            Atomic::StoreConditional => {
                let succeeds = words.equal(self.get(Register::RESERVATION).word, address.word);
                self.set(Register::RESERVATION, Value::plain(self.word(UNRESERVED)));
                self.only_if(succeeds, |cpu| {
                    cpu.store(address, Value::ite(words, succeeds, operand, old))
                });
                return Value::plain(words.zero_extend(words.not(succeeds), 8 * size));
            }
            Atomic::Swap => self.store(address, operand),
            Atomic::Update(alu) => {
                let word = alu.apply(words, Width::Full, old.word, operand.word);
                let origin = Origin::of_result(words, alu, Width::Full, old.origin, operand.origin);
                self.store(address, Value { word, origin });
            }
        }
        old
    }
}
