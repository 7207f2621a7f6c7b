//! Names what the environment has chosen in a run.

use binary::Place;
use rustc_hash::FxHashMap;

use super::lifted::Input;
use crate::execute::interpreter::Interpreter;
use crate::machine::Choice;

const MAX_CHOICES: usize = 512;
/// A longer string is cut.
const MAX_TEXT_BYTES: u64 = 64;
/// More arguments than this make a command line that is hard to read.
const FEW_ARGUMENTS: u64 = 4;

pub fn inputs(run: &Interpreter) -> Vec<Input> {
    let (mut inputs, mut uses) = (Vec::<Input>::new(), FxHashMap::default());
    for &(choice, value) in &run.choices {
        let (name, type_name, value) = match choice {
            Choice::Volatile(address) => {
                (variable(run, address.number()), "volatile", value.to_string())
            }
            Choice::Control(csr) => (csr.to_string(), "CSR", value.to_string()),
            Choice::Interrupt(pc) => {
                let place = run.context.side.program.place(pc);
                ("interrupt".into(), "trap", format!("{}, before {place}", cause(value)))
            }
            Choice::Result(function) => (format!("{function}()"), "int", value.to_string()),
            Choice::Given(callee) => {
                let name = run.context.side.outside[&callee].name.as_deref();
                (format!("{}()", name.unwrap_or("(*pointer)")), "result", format!("{value:#x}"))
            }
            Choice::Error(call) => {
                (format!("{call}()"), "call", format!("fails with errno {value}"))
            }
            Choice::Short(call) => {
                (format!("{call}()"), "call", format!("stops after byte {value}"))
            }
            Choice::ArgumentCount => ("argc".into(), "int", value.to_string()),
            Choice::Entry { vector, index, size } => {
                (format!("{vector}[{}]", index.number()), "char *", text(run, value, size.number()))
            }
            Choice::Variable { name, size } => {
                let name = run.text(name.number(), MAX_TEXT_BYTES);
                (
                    format!("getenv(\"{}\")", name.escape_ascii()),
                    "char *",
                    text(run, value, size.number()),
                )
            }
            Choice::Invented | Choice::Doubted(_) => continue,
        };
        let count = *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let is_constant = matches!(choice, Choice::Entry { .. } | Choice::Variable { .. });
        let name = if count == 1 { name } else { format!("{name}#{count}") };
        if (count == 1 || !is_constant) && inputs.len() < MAX_CHOICES {
            inputs.push(Input { name, type_name: type_name.into(), value });
        }
    }
    inputs
}

/// What a line of the trace says of a choice that is made there.
pub fn note(run: &Interpreter, (choice, value): (Choice, u64)) -> Option<String> {
    Some(match choice {
        Choice::Volatile(address) => format!("reads {} = {value}", variable(run, address.number())),
        Choice::Control(csr) => format!("reads {csr} = {value}"),
        Choice::Interrupt(_) => format!("interrupt: {}", cause(value)),
        _ => return None,
    })
}

fn cause(code: u64) -> String {
    match code {
        3 => "machine software".into(),
        7 => "machine timer".into(),
        11 => "machine external".into(),
        _ => format!("number {code}"),
    }
}

/// Whether a tame environment would have done otherwise.
pub fn is_wild(run: &Interpreter) -> bool {
    run.choices.iter().any(|&(choice, value)| match choice {
        Choice::Volatile(_) | Choice::Short(_) => true,
        Choice::Error(call) => call != "malloc",
        Choice::ArgumentCount => value > FEW_ARGUMENTS,
        Choice::Entry { size, .. } | Choice::Variable { size, .. } => {
            size.number() > MAX_TEXT_BYTES
        }
        _ => false,
    })
}

/// The first access that is taken for `volatile`, although it only may be.
pub fn doubted_access(run: &Interpreter) -> Option<Place> {
    run.choices.iter().find_map(|&(choice, _)| match choice {
        Choice::Doubted(pc) => Some(run.context.side.program.place(pc)),
        _ => None,
    })
}

fn variable(run: &Interpreter, address: u64) -> String {
    if let Some(name) =
        run.context.query.process().and_then(|it| it.runtime.chip.registers.get(&address))
    {
        return name.clone();
    }
    match run.context.side.program.image.symbols.at(address) {
        Some(symbol) if symbol.address == address => symbol.readable_name(),
        Some(symbol) => format!("{}+{}", symbol.readable_name(), address - symbol.address),
        None => format!("*{address:#x}"),
    }
}

fn text(run: &Interpreter, start: u64, size: u64) -> String {
    let bytes = (start..start + (size - 1).min(MAX_TEXT_BYTES)).map(|at| run.first_byte(at));
    let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
    match start {
        0 => "NULL".into(),
        _ if bytes.len() as u64 == MAX_TEXT_BYTES => format!("\"{}\"...", bytes.escape_ascii()),
        _ => format!("\"{}\"", bytes.escape_ascii()),
    }
}
