//! The generator's state: its random choices, the names in scope and the text so far.

use fastrand::Rng;

use crate::declaration::Signal;

pub struct Generator {
    pub rng: Rng,
    /// What an expression may read. A combinational signal enters after its last driver, which
    /// rules out loops.
    pub scope: Vec<Signal>,
    /// The names and arities of functions, which give known values for known arguments.
    pub functions: Vec<(String, usize)>,
    /// Whether the present module has static functions. Every caller writes their variables,
    /// which `always_comb` and `always_ff` do not allow.
    pub has_static_functions: bool,
    /// The value of the parameter `W` in every instance of the present module.
    pub width_parameter: i32,
    /// Whether values may exceed 64 bits. Icarus divides those wrongly, so nothing divides then.
    pub is_wide: bool,
    pub is_negedge: bool,
    pub lines: Vec<String>,
    names: usize,
}

/// Appends a formatted line. Its arguments may use the generator.
macro_rules! emit {
    ($generator:ident, $($format:tt)*) => {{
        let line = format!($($format)*);
        $generator.lines.push(line);
    }};
}
pub(crate) use emit;

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (is_wide, is_negedge) = (rng.bool(), rng.u8(..8) == 0);
        let (scope, functions, lines) = Default::default();
        Self {
            rng,
            scope,
            functions,
            has_static_functions: false,
            width_parameter: 1,
            is_wide,
            is_negedge,
            lines,
            names: 0,
        }
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn fresh_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Mostly narrow, so that comparisons hold and sums overflow; at times around a machine word.
    pub fn width(&mut self) -> i32 {
        let large = if self.is_wide { [32, 33, 64, 70] } else { [12, 16, 31, 32] };
        if self.one_in(8) { self.pick(&large) } else { self.rng.i32(1..=9) }
    }

    /// Runs `body` with only those signals in scope that `is_visible` accepts, and forgets the
    /// signals that it declares.
    pub fn scoped<T>(
        &mut self,
        is_visible: fn(&Signal) -> bool,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.scope.clone();
        self.scope.retain(is_visible);
        let result = body(self);
        self.scope = outer;
        result
    }

    /// The lines so far, indented.
    pub fn text(&self) -> String {
        const OPENERS: [&str; 7] =
            ["begin", "module", "function", "task", "case", "casez", "casex"];
        let (mut text, mut depth) = (String::new(), 0);
        for line in &self.lines {
            depth -= usize::from(line.starts_with("end"));
            text += &format!("{}{line}\n", "  ".repeat(depth));
            depth += usize::from(line.split(' ').any(|word| OPENERS.contains(&word)));
        }
        text
    }
}

/// A random value, with a bias to zero, small numbers, minus one and the most negative number.
pub fn binary_digits(rng: &mut Rng, width: i32) -> String {
    let kind = rng.u8(..12);
    let bit = |position| match kind {
        0 => false,
        1 => true,
        2 => position == width - 1,
        3 | 4 => position < 3 && rng.bool(),
        _ => rng.bool(),
    };
    (0..width).rev().map(bit).map(|bit| if bit { '1' } else { '0' }).collect()
}
