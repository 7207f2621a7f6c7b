//! Names what a call is made of: arguments, and each piece of memory that the run reads first.

use std::collections::BTreeSet;

use binary::abi::{Parameter, Piece};
use binary::dwarf::{Shape, Type};
use binary::elf::{Image, SymbolKind};
use binary::isa::Register;
use binary::softfloat::Format;
use btor2::word::{little_endian, mask};

use super::lifted::Input;
use super::values::{MAX_BYTES, part_at, show};
use crate::execute::interpreter::{Interpreter, Witness};

/// How far past a pointer a byte still counts as reached through it.
const POINTER_REACH: u64 = 1 << 16;
/// How many pieces of memory are listed.
const MAX_PIECES: usize = 512;

/// A name, a type and an address.
type Object = (String, Type, u64);

/// A pointer among the inputs.
struct Root {
    name: String,
    address: u64,
    target: Type,
}

struct Namer<'a> {
    run: &'a Interpreter<'a>,
    inputs: Vec<Input>,
    roots: Vec<Root>,
}

/// `unnamed` holds the addresses of the memory to name, and `pcs` the instructions of the run.
pub fn inputs(
    run: &Interpreter,
    witness: &Witness,
    unnamed: BTreeSet<u64>,
    pcs: &[u64],
) -> Vec<Input> {
    name_all(run, witness, unnamed, pcs).inputs
}

/// Whether `address` is in a global or a record that the run was given, but in none of its fields.
pub fn is_padding(run: &Interpreter, witness: &Witness, address: u64) -> bool {
    let namer = name_all(run, witness, run.first_reads.keys().copied().collect(), &[]);
    let mut roots = namer.roots.iter().filter(|root| root.address <= address);
    let is_in_object = namer.global(address).is_some()
        || roots.any(|root| root.element_at(address, false).is_some());
    is_in_object && namer.piece(address, false).is_none()
}

fn name_all<'a>(
    run: &'a Interpreter,
    witness: &Witness,
    mut unnamed: BTreeSet<u64>,
    pcs: &[u64],
) -> Namer<'a> {
    let mut namer = Namer { run, inputs: Vec::new(), roots: Vec::new() };
    let read = first_read(&run.context.side.program.image, pcs);
    match &run.context.side.signature {
        Some(signature) => {
            signature.parameters.iter().for_each(|parameter| namer.parameter(parameter, witness))
        }
        None => namer.registers(witness, &read),
    }
    for register in [Register::FRM, Register::FFLAGS] {
        if !witness.call.registers[register.index()].is_zero()
            && (register == Register::FRM || read.contains(&register))
        {
            namer.register(witness, register, &Type::integer(4, false));
        }
    }
    // A piece may be a pointer that names others, so bare addresses come last.
    while namer.inputs.len() < MAX_PIECES
        && let Some(&first) = unnamed.first()
    {
        let named = |is_strict| {
            unnamed.iter().take(MAX_PIECES).find_map(|&address| namer.piece(address, is_strict))
        };
        let named = named(true).or_else(|| named(false));
        let (name, of, start) =
            named.unwrap_or((format!("memory[{first:#x}]"), Type::integer(1, false), first));
        unnamed.retain(|&address| address.wrapping_sub(start) >= of.size.max(1));
        let bytes =
            (0..of.size.min(MAX_BYTES)).map(|at| Some(run.first_byte(start.wrapping_add(at))));
        namer.add(name, &of, &bytes.collect::<Vec<_>>());
    }
    namer
}

impl Namer<'_> {
    fn add(&mut self, name: String, of: &Type, bytes: &[Option<u8>]) {
        if let Shape::Pointer(target) = &of.shape {
            let known = bytes.iter().take(of.size as usize).flatten();
            let address = little_endian(known.copied());
            self.roots.push(Root { name: name.clone(), address, target: Type::clone(target) });
        }
        let value = show(&self.run.context.side.program.debug, of, bytes);
        self.inputs.push(Input { name, type_name: of.name.clone(), value });
    }

    fn parameter(&mut self, parameter: &Parameter, witness: &Witness) {
        let bytes = Piece::gather(&parameter.pieces, |slot| witness.call.slot(slot).number());
        if let (true, &[Piece { slot, .. }]) = (parameter.is_by_reference, &parameter.pieces[..]) {
            let (name, target) = (format!("&{}", parameter.name), parameter.of.clone());
            self.roots.push(Root { name, address: witness.call.slot(slot).number(), target });
        } else if !bytes.is_empty() {
            self.add(parameter.name.clone(), &parameter.of, &bytes);
        }
    }

    /// The argument registers among those that are `read`, and `a0` in any case.
    fn registers(&mut self, witness: &Witness, read: &[Register]) {
        let size = self.run.context.query.word_size().into();
        let arguments = || (0..8).map(Register::argument);
        for register in
            arguments().filter(|register| *register == Register::A0 || read.contains(register))
        {
            let address = self.register(witness, register, &Type::integer(size, true));
            self.roots.push(Root { name: register.to_string(), address, target: Type::void() });
        }
        for register in arguments().map(Register::float).filter(|register| read.contains(register))
        {
            let is_boxed = witness.call.registers[register.index()].number() >> 32 == mask(32);
            let format = if is_boxed { Format::Single } else { Format::Double };
            self.register(witness, register, &Type::float(format));
        }
    }

    /// Adds the first value of a register, and gives its bits.
    fn register(&mut self, witness: &Witness, register: Register, of: &Type) -> u64 {
        let bits = witness.call.registers[register.index()].number();
        self.add(register.to_string(), of, &bits.to_le_bytes().map(Some));
        bits
    }

    /// The name, the type and the address of the scalar that holds `address`. With `is_strict`,
    /// a pointer leads to one object, and not to a row of them.
    fn piece(&self, address: u64, is_strict: bool) -> Option<Object> {
        let mut roots: Vec<&Root> =
            self.roots.iter().filter(|root| root.address <= address).collect();
        roots.sort_by_key(|root| address - root.address);
        let pointees = roots.into_iter().filter_map(|root| root.element_at(address, is_strict));
        self.global(address).into_iter().chain(pointees).find_map(|(name, of, start)| {
            let (path, of, offset) =
                part_at(&self.run.context.side.program.debug, &of, address - start)?;
            let name = match (name.strip_prefix('*'), path.strip_prefix('.')) {
                (Some(pointer), _) if pointer.starts_with('&') => {
                    format!("{}{path}", &pointer[1..])
                }
                (Some(pointer), Some(field)) => format!("{pointer}->{field}"),
                _ => name + &path,
            };
            Some((name, of, start + offset)).filter(|(_, of, start)| address - start < of.size)
        })
    }

    fn global(&self, address: u64) -> Option<Object> {
        let program = &self.run.context.side.program;
        let symbol = program
            .image
            .symbols
            .at(address)
            .filter(|symbol| symbol.kind != SymbolKind::Function)?;
        let declared = || {
            program
                .debug
                .unplaced_variables()
                .find(|entry| entry.symbol_name().as_ref() == Some(&symbol.name))
        };
        let entry = program.debug.static_at(symbol.address).or_else(declared);
        let described = entry
            .and_then(|entry| Some((entry.name()?, entry.declared_type())))
            .filter(|(_, of)| of.size > 0);
        let (name, of) = described.unwrap_or_else(|| {
            let bytes = Type::new("", symbol.size, Shape::Array(Type::integer(1, false).into()));
            let is_word = [1, 2, 4, 8].contains(&symbol.size);
            (
                symbol.readable_name(),
                if is_word { Type::integer(symbol.size, false) } else { bytes },
            )
        });
        Some((name, of, symbol.address))
    }
}

impl Root {
    fn element_at(&self, address: u64, is_strict: bool) -> Option<Object> {
        let of = if self.target.size == 0 { Type::integer(1, false) } else { self.target.clone() };
        let distance = address - self.address;
        let (index, start) = (distance / of.size, address - distance % of.size);
        let is_whole =
            index == 0 && (matches!(of.shape, Shape::Record(_)) || self.name.starts_with('&'));
        let name =
            if is_whole { format!("*{}", self.name) } else { format!("{}[{index}]", self.name) };
        (index == 0 || !is_strict && distance < POINTER_REACH).then_some((name, of, start))
    }
}

/// The registers that the instructions at `pcs` read before they write them.
pub fn first_read(image: &Image, pcs: &[u64]) -> Vec<Register> {
    let (mut is_met, mut read) = ([false; Register::COUNT], Vec::new());
    for decoded in pcs.iter().filter_map(|&pc| image.instruction(pc)) {
        let (result, sources) = decoded.instruction.registers();
        let is_new = |source: &Register| !std::mem::replace(&mut is_met[source.index()], true);
        read.extend(sources.into_iter().filter(is_new));
        is_met[result.index()] = true;
    }
    read
}
