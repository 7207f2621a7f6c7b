//! Puts fragments together into a program: in sequence, nested, under branches and behind calls.

use fastrand::Rng;

use super::template::{Fragment, pick};
use super::{arrays, idiom, pointers, values};

/// Ways to reach the `$code` so far, as what goes at file scope and what takes its place. Each runs
/// it for most inputs, so that a fault is seldom hidden.
#[rustfmt::skip]
const CONTEXTS: [(&str, &str); 8] = [
    ("", "$code"),
    ("", "$code"),
    ("", "if (!$rare) {\n$code\n}"),
    ("", "for (int round = 0; round <= (x & 1); round++) {\n$code\n}"),
    ("", "switch ($value % 8) {
            case 0: y += 5; break;
            case 1: y ^= x; /* falls through */
            default:
            $code
          }"),
    ("static unsigned step$id(unsigned x, unsigned y) {\n$code\nreturn y;\n}",
     "y = step$id(x, y);"),
    ("OUTLINED void step$id(unsigned x, unsigned *sum) {\nunsigned y = *sum;\n$code\n*sum = y;\n}",
     "step$id(x, &y);"),
    ("static unsigned step$id(unsigned x, unsigned y) {\n$code\nreturn y;\n}
      unsigned (*hook$id)(unsigned, unsigned) = step$id;",
     "y = hook$id(x, y);"),
];

pub struct Program {
    pub text: String,
    /// The kind of fault that was planted. Whether an input triggers it is for the oracle to say.
    pub fault: Option<String>,
}

impl Program {
    /// Odd seeds get a fault.
    pub fn generate(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let count = random.usize(2..6);
        let faulty = (seed % 2 == 1).then(|| random.usize(..count));
        let (mut globals, mut code, mut fault) = (String::new(), String::new(), None);
        for id in 0..count {
            let fragment = fragment(random, faulty == Some(id)).instantiate(random, id);
            let block = format!("{{\n{}\n}}", fragment.body);
            let joined = if block.contains("$nested") && random.bool() {
                block.replace("$nested", &code)
            } else {
                format!("{code}\n{}", block.replace("$nested", ""))
            };
            let context = context(random, &joined).instantiate(random, id);
            globals += &format!("{}\n{}\n", fragment.globals, context.globals);
            code = context.body;
            fault = fault.or(fragment.fault);
        }
        let text = format!(
            "/* Seed {seed}, planted fault: {} */
            #include \"differential.h\"
            unsigned checksum;
            {globals}
            int main(void) {{
              unsigned x = __VERIFIER_nondet_uchar(), y = 1;
              {code}
              checksum = y;
              return 0;
            }}",
            fault.as_deref().unwrap_or("none")
        );
        Self { text: indent(&text), fault }
    }
}

fn fragment(random: &mut Rng, is_faulty: bool) -> Fragment {
    match random.u32(..10) {
        0..5 => arrays::generate(random, is_faulty),
        5..8 => idiom::generate(random, &pointers::IDIOMS, is_faulty),
        _ => idiom::generate(random, &values::IDIOMS, is_faulty),
    }
}

fn context(random: &mut Rng, code: &str) -> Fragment {
    let (globals, body) = pick(random, &CONTEXTS);
    let [globals, body] = [globals, body].map(|text| text.replace("$code", code));
    Fragment { globals, body, fault: None }
}

fn indent(text: &str) -> String {
    let (mut indented, mut depth) = (String::new(), 0);
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        depth -= usize::from(line.starts_with('}'));
        indented += &format!("{}{line}\n", "  ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
    }
    indented
}
