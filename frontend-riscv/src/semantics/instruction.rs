//! The semantics of each instruction. To add an instruction, see `binary/src/isa/mod.rs`.
//!
//! In one step, the property looks at the state, and then the instruction changes it.

use binary::isa::{Alu, Atomic, Decoded, Instruction, Operand, Register, Width};
use binary::origins::Role;
use btor2::word::Word;

use crate::environment::Annotation;
use crate::machine::{Cpu, Provenance, Stop, Unmodelled, Value};
use crate::memory::caller::exclude;
use crate::memory::imports::check_import_distance;
use crate::memory::objects::{alignment, placement};
use crate::memory::{self, devices, frames, origins, tags, unset};
use crate::query::Property;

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
        let is_goal = match &self.query.property {
            Property::At(targets) => targets.contains(pc).into(),
            Property::AtAnyStep(condition) => self.evaluate(condition).word,
            Property::AtReturn(_) | Property::Difference(_) | Property::Failure(_) => Word::FALSE,
        };
        self.stop_if(is_goal, Stop::Goal);
        self.give_up_if(image.weak_references.contains(pc).into(), Unmodelled::WeakSymbol);
        self.check_fetch();
        if let Some(callee) = self.side.outside.get(&pc) {
            return self.call_outside(callee);
        } else if let Some(decoded) = image.instruction(pc) {
            return self.execute(pc, decoded);
        }
        if self.side.is_astray_at(pc) {
            self.trap_if(Word::TRUE);
            return Flow::Nowhere;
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
        let link = Value::new(self.word(next), Provenance::IMAGE);
        let is_process = self.query.process().is_some();
        self.note_dependence(instruction);
        match instruction {
            Instruction::Lui { rd, value } => {
                let word = self.word(value as u64);
                self.set(rd, Value::new(word, tags::of_upper(self, pc, word.number())));
            }
            Instruction::Auipc { rd, offset } => {
                self.set(rd, Value::new(self.word(image.beside(pc, offset)), Provenance::IMAGE));
            }
            Instruction::Jal { rd, offset } => {
                origins::before_jump(self);
                self.set(rd, link);
                return Flow::To(image.beside(pc, offset));
            }
            Instruction::Jalr { rd, base, offset } => return self.jump(rd, base, offset, link),
            Instruction::Branch { test, rs1, rs2, offset } => {
                let (a, b) = (self.get(rs1), self.get(rs2));
                check_import_distance(self, a, b);
                unset::check_branch(self, test, a, b);
                placement::check_branch(self, test, [a, b]);
                let is_taken = test.holds(words, a.word, b.word);
                return Flow::Branch { is_taken, target: image.beside(pc, offset), next };
            }
            Instruction::Load { rd, base, offset, size, is_signed } => {
                let address = self.address(base, offset, size, false);
                let value = self.read(address, size);
                self.judge_argument(base, address, value);
                let value = devices::loaded_pointer(self, address, value);
                self.fill_register(rd, value, is_signed);
            }
            Instruction::Store { source, base, offset, size } => {
                let address = self.address(base, offset, size, true);
                let value = origins::in_role(self, Role::Stored, self.get(source));
                self.write(address, value.map(|word| words.slice(word, 0, 8 * size)));
            }
            Instruction::Compute { alu, width, rd, rs1, operand } => {
                self.compute(alu, width, rd, rs1, operand, next);
            }
            Instruction::Atomic { kind, rd, base, source, size } => {
                let address = self.address(base, 0, size, kind != Atomic::LoadReserved);
                let result = self.atomic(
                    kind,
                    address,
                    self.get(source).map(|word| words.slice(word, 0, 8 * size)),
                );
                self.fill_register(rd, result, true);
            }
            Instruction::Float(float) => self.compute_float(float),
            Instruction::Control(control) => self.control(control),
            Instruction::Compound(compound) => {
                if instruction.is_return() {
                    origins::before_jump(self);
                }
                let flows = compound.parts().into_iter().map(|part| match part.is_return() {
                    true => self.jump_to(self.get(Register::RA)),
                    false => self.execute(pc, Decoded { instruction: part, length }),
                });
                return flows.fold(Flow::Nowhere, |_, last| last);
            }
            Instruction::Wfi if self.query.is_comparison() => {
                return self.give_up(Unmodelled::Instruction);
            }
            // `wfi` may end at any time, and the interrupts that it waits for can come anyway.
            Instruction::Fence | Instruction::Wfi => {}
            Instruction::FenceInstructions => self.fence_instructions(),
            Instruction::Mret => return self.return_from_trap(),
            // The functions of `<string.h>` have no other.
            Instruction::Custom(_) if !is_process => self.overlap_if(Word::TRUE),
            Instruction::Custom(number) => {
                self.run_intrinsic(self.process().runtime.intrinsics[number])
            }
            Instruction::Annotation { number, rd, rs1, rs2 } => {
                let Some(annotation) = Annotation::from_repr(number) else {
                    return self.give_up(Unmodelled::Instruction);
                };
                let result = self.annotate(annotation, self.get(rs1), self.get(rs2));
                self.set(rd, result);
            }
            Instruction::Ecall if is_process => self.system_call(),
            Instruction::Ebreak if is_process => return self.trap(),
            Instruction::Ecall => return self.give_up(Unmodelled::SystemCall),
            Instruction::Ebreak => {
                self.trap_if(Word::TRUE);
                return Flow::Nowhere;
            }
        }
        Flow::To(next)
    }

    fn jump(&mut self, rd: Register, base: Register, offset: i64, link: Value) -> Flow {
        let target = self.sum(base, offset);
        origins::before_jump(self);
        self.set(rd, link);
        match rd == Register::ZERO && base == Register::RA {
            true => {
                if self.side.is_optimised_build() {
                    // Nothing but a fault of the compiler's can have changed the return address.
                    let is_code = self.touches(target.word, 1, &self.side.program.image.code);
                    let is_exit = self.words.is(target.word, self.query.layout.exit);
                    self.trap_if(self.words.not(self.words.or(is_code, is_exit)));
                }
                self.jump_to(target)
            }
            false => {
                let target = self.through_pointer(
                    target.map(|it| self.words.unless(it, it.like(1))),
                    rd == Register::RA,
                );
                self.go_to(target)
            }
        }
    }

    pub(super) fn jump_to(&mut self, target: Value) -> Flow {
        self.go_to(target.map(|word| self.words.unless(word, word.like(1))))
    }

    fn go_to(&mut self, target: Value) -> Flow {
        let words = self.words;
        memory::model(self.query).check_jump(self, target);
        if self.query.process().is_none() {
            self.end_if(words.is(target.word, self.query.layout.exit), true);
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
            check_import_distance(self, a, b);
        }
        placement::check_computation(self, alu, rd, [a, b], next);
        alignment::note_computation(self, alu, [a, b]);
        frames::check_alignment(self, alu, [a, b]);
        self.check_division(alu, width, a.word, b.word);
        let result = tags::compute(self, alu, width, a, b);
        let mut result = devices::doubt_offset(self, result, [a, b]);
        match (alu, rs1, operand) {
            (Alu::Add, Register::ZERO, Operand::Immediate(value)) => {
                result.provenance = tags::of_small(self, self.word(value as u64).number()).word();
            }
            (Alu::Add, _, Operand::Immediate(_)) => result = origins::relocated(self, result),
            (Alu::Sll, _, Operand::Immediate(distance)) if result.provenance.is_zero() => {
                result.provenance = tags::of_shifted(self, rs1, distance).word();
            }
            _ => {}
        }
        self.set(rd, unset::marked(self, result, unset::of_result(self, alu, width, a, b)));
    }

    pub(super) fn give_up(&mut self, cause: Unmodelled) -> Flow {
        self.give_up_if(Word::TRUE, cause);
        Flow::Nowhere
    }

    pub(super) fn get(&self, register: Register) -> Value {
        self.machine.register(register)
    }

    pub(super) fn set(&mut self, register: Register, mut value: Value) {
        if register == Register::SP {
            value = memory::model(self.query).move_stack(self, value);
            self.note_stack_depth(value.word);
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

    fn address(&mut self, base: Register, offset: i64, size: u32, is_write: bool) -> Value {
        let address = origins::relocated(self, self.sum(base, offset));
        let address = origins::in_role(self, Role::Address, address);
        if self.is_judged(address) {
            self.judge_access(address, size, is_write);
        }
        if base == Register::SP && self.query.is_about_image() {
            let is_known =
                self.words.or(self.touches_stack(address.word, size), self.is_mapped(address.word));
            self.give_up_if(self.words.not(is_known), Unmodelled::UnknownStack);
        }
        memory::model(self.query).prepare_access(self, address, size);
        address
    }

    /// The load of an instruction. That of an expression sees only memory.
    pub(super) fn read(&mut self, address: Value, size: u32) -> Value {
        let stored = self.load(address, size);
        self.note_sharing(address, size, None);
        devices::read(self, address, stored)
    }

    /// The store of an instruction.
    pub(super) fn write(&mut self, address: Value, value: Value) {
        self.store(address, value);
        self.note_sharing(address, value.word.width() / 8, Some(value));
        self.note_written_code(address.word, value.word.width() / 8);
        self.tell_host(address.word, value.word);
        devices::note_write(self, address, value);
    }

    pub(super) fn load(&mut self, address: Value, size: u32) -> Value {
        memory::model(self.query).load(self, address, size)
    }

    pub(super) fn store(&mut self, address: Value, value: Value) {
        memory::model(self.query).store(self, address, value);
    }

    /// With one hart, `sc` succeeds just if the last `lr` since the last `sc` had its address.
    fn atomic(&mut self, kind: Atomic, address: Value, operand: Value) -> Value {
        let (words, size) = (self.words, operand.word.width() / 8);
        let is_misaligned = words.not(words.is(words.slice(address.word, 0, size.ilog2()), 0));
        exclude(self, address.is_foreign(words), is_misaligned, Unmodelled::MisalignedAtomic);
        self.give_up_if(
            words.unless(is_misaligned, address.is_foreign(words)),
            Unmodelled::MisalignedAtomic,
        );
        let old = self.read(address, size);
        match kind {
            Atomic::LoadReserved => self.set(Register::RESERVATION, Value::plain(address.word)),
            Atomic::StoreConditional => {
                let succeeds = words.equal(self.get(Register::RESERVATION).word, address.word);
                self.set(Register::RESERVATION, Value::plain(self.word(UNRESERVED)));
                self.only_if(succeeds, |cpu| {
                    cpu.write(address, Value::ite(words, succeeds, operand, old))
                });
                return Value::plain(words.zero_extend(words.not(succeeds), 8 * size));
            }
            Atomic::Swap => self.write(address, operand),
            Atomic::Update(alu) => {
                let [a, b] =
                    [old, operand].map(|it| it.map(|it| words.sign_extend(it, self.query.xlen)));
                let result = tags::compute(self, alu, Width::Full, a, b);
                self.write(address, result.map(|word| words.slice(word, 0, 8 * size)));
            }
        }
        old
    }
}
