//! The code around `main`, in place of the library's own start.

use binary::Binary;
use binary::abi::Signature;
use binary::isa::{Float, Instruction, Register};

use super::Intrinsic;
use super::assemble::LENGTH;

/// Code that is being laid out from an address on.
pub struct Start<'a> {
    binary: &'a Binary,
    base: u64,
    intrinsics: &'a mut Vec<Intrinsic>,
    pub code: Vec<Instruction>,
}

impl<'a> Start<'a> {
    pub fn new(binary: &'a Binary, base: u64, intrinsics: &'a mut Vec<Intrinsic>) -> Self {
        Self { binary, base, intrinsics, code: Vec::new() }
    }

    fn here(&self) -> u64 {
        self.base.wrapping_add(LENGTH * self.code.len() as u64)
    }

    fn call(&mut self, target: u64) {
        let offset = target.wrapping_sub(self.here()) as i64;
        self.code.push(Instruction::Jal { rd: Register::RA, offset });
    }

    fn run(&mut self, intrinsic: Intrinsic) {
        self.code.push(intrinsic.register(self.intrinsics));
    }

    fn add_ending(&mut self) {
        self.binary.image.destructors().into_iter().for_each(|destructor| self.call(destructor));
        self.run(Intrinsic::Finish);
    }

    /// Adds the place to which the reset code of an image may return.
    pub fn add_return(&mut self) -> u64 {
        let address = self.here();
        self.run(Intrinsic::Finish);
        address
    }

    /// Adds `exit` for a file that lacks it.
    pub fn add_exit(&mut self) -> u64 {
        let address = self.here();
        self.run(Intrinsic::CheckStatus);
        self.add_ending();
        address
    }

    /// Adds the code that calls the constructors, the `function`, and after `main` also `exit`.
    pub fn add_entry(&mut self, function: u64, is_whole: bool, is_fuzzed: bool) -> u64 {
        let image = &self.binary.image;
        let (entry, has_floats) = (self.here(), !is_whole && image.float_argument_size > 0);
        // `s2` to `s9`, and `fs2` to `fs9`, keep the arguments meanwhile.
        let kept = || {
            (0..8).filter_map(|n| Some((Register::argument(n.into()), Register::numbered(18 + n)?)))
        };
        let copy = |rd: Register, source: Register| {
            let float = Instruction::Float(Float::copy(rd.float(), source.float()));
            [Instruction::add(rd, source, 0)].into_iter().chain(has_floats.then_some(float))
        };
        // glibc's `exit` runs the destructors only because its start has registered them.
        let is_glibc = is_whole && image.address_of("__libc_start_main").is_some();
        let register = image.address_of("__cxa_atexit").filter(|_| is_glibc);
        let constructors = image.constructors();
        let initialiser = image.address_of("LLVMFuzzerInitialize").filter(|_| is_fuzzed);
        if !constructors.is_empty() || register.or(initialiser).is_some() {
            self.code.extend(kept().flat_map(|(argument, saved)| copy(saved, argument)));
            register.into_iter().for_each(|register| self.register_destructors(register));
            constructors.into_iter().for_each(|constructor| self.call(constructor));
            let command_line = kept().skip(2).map(|(_, saved)| saved);
            initialiser.into_iter().for_each(|it| self.initialise_fuzzer(it, command_line.clone()));
            self.code.extend(kept().flat_map(|(argument, saved)| copy(argument, saved)));
        }
        self.call(function);
        if !is_whole || is_fuzzed {
            self.run(Intrinsic::Finish);
            return entry;
        }
        if Signature::of(self.binary, function).is_some_and(|main| main.result.size == 0) {
            self.code.push(Instruction::add(Register::A0, Register::ZERO, 0));
        }
        self.run(Intrinsic::CheckStatus);
        image.address_of("exit").into_iter().for_each(|exit| self.call(exit));
        self.add_ending();
        entry
    }

    /// The `function` gets the addresses of `argc` and `argv`, which the first of the `sources` hold.
    fn initialise_fuzzer(&mut self, function: u64, sources: impl Iterator<Item = Register>) {
        let (base, size) = (Register::SP, self.binary.image.xlen / 8);
        self.code.push(Instruction::add(base, base, -16));
        for (source, (argument, offset)) in sources.zip([(Register::A0, 0), (Register::A1, 8)]) {
            self.code.extend([
                Instruction::Store { source, base, offset, size },
                Instruction::add(argument, base, offset),
            ]);
        }
        self.call(function);
    }

    fn register_destructors(&mut self, register: u64) {
        for destructor in self.binary.image.destructors().into_iter().rev() {
            let offset = destructor.wrapping_sub(self.here()) as i64;
            self.code.push(Instruction::Auipc { rd: Register::A0, offset });
            self.code.extend(
                [1, 2].map(|at| Instruction::add(Register::argument(at), Register::ZERO, 0)),
            );
            self.call(register);
        }
    }
}
