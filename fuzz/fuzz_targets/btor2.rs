//! Any text is refused, or is a model whose canonical form reads back as itself.
#![no_main]

use btor2::{Model, PrintStyle};

/// Wider constants only take long to print.
const MAX_PRINTED_WIDTH: usize = 4096;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let Ok(model) = btor2::parse(text) else { return };
    let words = text.split(|byte| !byte.is_ascii_digit());
    let mut numbers = words.filter_map(|word| btor2::number::<usize>(word, "").ok());
    if numbers.all(|number| number <= MAX_PRINTED_WIDTH) {
        let first = canonical(&model);
        let second = canonical(&btor2::parse(&first).expect("the printer writes BTOR2"));
        assert_eq!(String::from_utf8(first), String::from_utf8(second));
    }
});

fn canonical(model: &Model) -> Vec<u8> {
    let mut text = Vec::new();
    btor2::print(model, PrintStyle::Canonical, &mut text).expect("memory takes any text");
    text
}
