//! Any bits are refused, or are an instruction that depends on no bit beyond its length.
#![no_main]

/// The text and the length of the instruction.
fn decode(bits: u32, xlen: u32) -> Option<(String, u64)> {
    let decoded = binary::isa::decode(bits, xlen)?;
    Some((decoded.instruction.text(|offset| offset.to_string()), decoded.length))
}

libfuzzer_sys::fuzz_target!(|bits: u32| {
    for xlen in [32, 64] {
        let Some((text, length)) = decode(bits, xlen) else { continue };
        let is_compressed = bits & 3 != 3;
        assert_eq!(length, if is_compressed { 2 } else { 4 }, "{text}");
        if is_compressed {
            assert_eq!(decode(bits & 0xffff, xlen), Some((text, length)));
        }
    }
});
