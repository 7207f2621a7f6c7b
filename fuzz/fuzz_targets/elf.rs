//! Any bytes are refused, or are a binary whose code, symbols and DWARF can all be looked at.
#![no_main]

use binary::abi::Signature;
use binary::dwarf::{Frame, Shape};
use binary::isa::Register;
use binary::{Binary, FrameExtent};

/// Of each kind of thing, only so many are looked at, which keeps a run short.
const FEW: usize = 8;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(binary) = Binary::parse("fuzzed", bytes) else { return };
    let (debug, image) = (&binary.debug, &binary.image);
    assert!(binary.summary().code.iter().all(|code| image.mapped.covers(code.start, code.end - 1)));
    image.constructors();
    for function in binary.functions().into_iter().take(FEW) {
        let pc = function.address;
        if function.size < bytes.len() as u64 {
            let _ = binary.disassemble(&function.name);
        }
        let _ = binary.target_addresses(&function.name);
        binary.place(pc);
        binary.frame_objects(FrameExtent { pc, sp: 0x1000, top: 0x2000 });
        if let Some(signature) = Signature::of(&binary, pc) {
            signature.result_bits(Register::A0);
        }
        for activation in debug.activations(pc) {
            let (function, registers) = (&activation.function, &[0x1000; Register::COUNT]);
            let frame =
                Frame { function, pc, registers, at_entry: registers, memory: &|_| Some(1) };
            activation.variables.iter().for_each(|variable| drop(variable.bytes(&frame, 16)));
        }
    }
    let variables = debug.statics().map(|(_, entry)| entry).take(FEW);
    for entry in variables.chain(debug.typedefs().take(FEW)) {
        if let Shape::Record(record) = entry.declared_type().shape {
            debug.members(record);
        }
    }
    debug.enumerations().take(FEW).for_each(|entry| drop(entry.enumerator("B")));
});
