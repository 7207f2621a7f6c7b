//! Any bytes are refused, or are a circuit that can be written and read back in both encodings.
#![no_main]

use aiger::Encoding;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = aiger::parse_certificate(bytes, &btor2::Meter::unlimited());
    let Ok(model) = aiger::parse(bytes, &btor2::Meter::unlimited()) else { return };
    let shape = |it: &btor2::Model| (it.inputs.len(), it.states.len(), it.properties().count());
    for encoding in [Encoding::Ascii, Encoding::Binary] {
        let mut written = Vec::new();
        aiger::write(&model, encoding, &mut written).expect("what was AIGER can be written so");
        assert_eq!(
            shape(
                &aiger::parse(&written, &btor2::Meter::unlimited())
                    .expect("the writer writes AIGER")
            ),
            shape(&model)
        );
    }
});
