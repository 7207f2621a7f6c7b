//! Tests of the crate through its interface. Every random choice follows from a fixed seed.

mod depth;
mod generate;
mod operators;
mod parsing;
mod printing;
mod quotients;
mod reference_parser;
mod rewriting;
mod simulation;
mod witnesses;
mod words;

use rotor_btor2::{Model, PrintStyle};

fn parsed(text: &str) -> Model {
    rotor_btor2::parse(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn printed(model: &Model, style: PrintStyle) -> String {
    let mut text = Vec::new();
    rotor_btor2::print(model, style, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}
