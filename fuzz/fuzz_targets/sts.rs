//! Any text is a specification, or is refused with a line that it has.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if let Err(error) = sts::parse(text, &btor2::Meter::unlimited()) {
        let line_ends = text.iter().filter(|byte| b"\r\n".contains(byte)).count();
        assert!((1..=line_ends + 1).contains(&error.line), "{error}");
    }
});
