//! C text with holes, and the random expressions that fill them.
//!
//! All code has two unsigned variables in scope: the input `x`, and a checksum `y`. Whatever is
//! computed or stored ends up in `y`, so that an optimiser cannot drop a faulty operation.
//!
//! | Hole | Becomes | Drawn |
//! | --- | --- | --- |
//! | `$type` | An arithmetic type, which holds at least 0 to 127 | Once for a fragment |
//! | `$length` | A number from 2 to 7 | Once for a fragment |
//! | `$id` | A suffix that keeps names at file scope apart | Once for a fragment |
//! | `$value` | An unsigned expression | For each use |
//! | `$small` | An expression from 0 to 127 | For each use |
//! | `$rare` | A condition that holds for few inputs, or for none | For each use |
//! | `$nested` | Other fragments, which run while this one's objects are live | |

use fastrand::Rng;

const TYPES: [&str; 9] =
    ["char", "signed char", "short", "uint16_t", "int", "unsigned", "long", "size_t", "double"];

/// Statements that depend on nothing but `x` and `y`.
pub struct Fragment {
    /// What they need at file scope.
    pub globals: String,
    pub body: String,
    /// The kind of fault that was planted in them.
    pub fault: Option<String>,
}

impl Fragment {
    /// Fills every hole but `$nested`.
    pub fn instantiate(self, random: &mut Rng, id: usize) -> Self {
        let (element, length) = (pick(random, &TYPES), random.u32(2..8));
        let mut fill = |text: String| {
            let text = text
                .replace("$type", element)
                .replace("$length", &length.to_string())
                .replace("$id", &id.to_string())
                .replace("$small", "($value & 127)");
            let text = replace_each(&text, "$value", || value(random));
            replace_each(&text, "$rare", || rare_condition(random))
        };
        Self { globals: fill(self.globals), body: fill(self.body), ..self }
    }
}

pub fn pick<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())]
}

fn replace_each(text: &str, hole: &str, mut draw: impl FnMut() -> String) -> String {
    let pieces = text.split(hole).map(String::from);
    pieces.reduce(|done, piece| done + &draw() + &piece).unwrap()
}

fn value(random: &mut Rng) -> String {
    match random.u32(..8) {
        0 | 1 => "x".into(),
        2 => "y".into(),
        3 => "(x ^ y)".into(),
        4 => format!("(x >> {})", random.u32(1..5)),
        5 => format!("(x * {})", random.u32(3..12)),
        6 => format!("(x + {})", random.u8(1..)),
        _ => format!("(x < {} ? y : x)", random.u8(1..)),
    }
}

fn rare_condition(random: &mut Rng) -> String {
    match random.u32(..12) {
        0..3 => format!("(x == {})", random.u8(..)),
        3 | 4 => format!("(x > {})", random.u8(230..)),
        5 | 6 => format!("(x % {} == {})", random.u32(11..40), random.u32(..12)),
        7 | 8 => format!("((x * {} & 255) == {})", 2 * random.u32(1..50) + 1, random.u8(..)),
        9 | 10 => format!("((x + y) % 61 == {})", random.u32(..61)),
        // A near miss: no square leaves 2 or 3.
        _ => format!("(x * x % 4 == {})", random.u32(2..4)),
    }
}
