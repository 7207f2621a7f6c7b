//! What the functions without code do in a counterexample, as C.

use std::collections::BTreeMap;

use binary::abi::Slot;
use binary::isa::Register;

use super::Text;
use crate::execute::interpreter::{Interpreter, Registers};
use crate::machine::first_unlike;
use crate::prototype::Outside;
use crate::prototype::{MAX_POINTEE, Returned};
use crate::semantics::CALLEE;

pub const ARGUMENT_REGISTERS: u64 = 8;

/// One call, as the callee finds and leaves it.
pub struct Made<'a> {
    pub callee: &'a Outside,
    pub before: Registers,
    /// The first bytes of each local that it gets, by the position of the argument, if they are set.
    locals: BTreeMap<(u64, u64), Option<u8>>,
    /// An expression for the address of each byte that it writes, with the value.
    writes: Vec<(String, u8)>,
    result: u64,
}

impl Made<'_> {
    fn argument(&self, position: u64) -> u64 {
        self.before[Register::argument(position).index()]
    }

    pub fn pointer(&self) -> Option<u64> {
        self.callee.name.is_none().then(|| self.before[CALLEE.index()])
    }
}

pub fn made<'a>(run: &Interpreter<'a>) -> Result<Vec<Made<'a>>, &'static str> {
    let (mut again, mut calls) = (Interpreter::new(run.context, run.inputs), Vec::new());
    let (stack, probe) = (&run.context.query.layout.stack, run.inputs.call.probe.number());
    while again.stop.is_none() && again.steps <= run.steps {
        let Some(callee) = run.context.side.outside.get(&again.pc) else {
            again.step();
            continue;
        };
        if let Returned::Float { .. } = callee.prototype.result {
            return Err("a function without code gives a floating-point number");
        }
        let (before, step) = (again.registers(), again.steps);
        let bytes = (0..ARGUMENT_REGISTERS).flat_map(|position| {
            let (register, start) =
                (Register::argument(position), before[Register::argument(position).index()]);
            let local = callee.prototype.argument(Slot::Register(register)).and_then(|it| it.local);
            let size =
                local.filter(|_| stack.contains(&start)).map_or(0, |it| it.size.min(MAX_POINTEE));
            (0..size).map(move |offset| ((position, offset), start + offset))
        });
        let bytes = Vec::from_iter(bytes);
        let locals = bytes
            .iter()
            .map(|&(key, at)| (key, Some(again.byte(at)).filter(|&it| it != again.first_byte(at))))
            .collect();
        let byte_at_probe = again.byte(probe);
        again.step();
        let filled = bytes.iter().filter(|(_, at)| again.written_at(*at) == Some(step));
        let mut writes = Vec::from_iter(filled.map(|((position, offset), at)| {
            (format!("a[{position}] + {offset}"), again.byte(*at))
        }));
        writes.extend(
            (again.byte(probe) != byte_at_probe)
                .then(|| (format!("moved({probe:#x})"), again.byte(probe))),
        );
        calls.push(Made {
            callee,
            before,
            locals,
            writes,
            result: again.registers()[Register::A0.index()],
        });
    }
    Ok(calls)
}

/// Defines `stub0` and so on for the `names`. Each says that it is called, and does what the callee
/// has done at that point.
pub fn write_stubs(
    text: &mut Text,
    runs: &[Interpreter],
    calls: &[Vec<Made>; 2],
    names: &[&Option<String>],
) {
    let unlike = first_unlike([&runs[0].events, &runs[1].events]).map(|(index, _)| index);
    text.line("static word answer(const char *name, const word *a) {");
    text.line("  static int calls;");
    text.line("  say(\"calls \"), say(name), say(\"\\n\");");
    text.line("  switch (calls++) {");
    for index in 0..calls[0].len().max(calls[1].len()) {
        let pair = calls.each_ref().map(|it| it.get(index));
        let Some(call) = pair[0].or(pair[1]) else { continue };
        text.line(format!("  case {index}:"));
        if unlike == Some(index) {
            if let [Some(first), Some(second)] = pair {
                text.line(format!("    {}", difference(&runs[0], first, second)));
            }
            text.line("    finish();");
            break;
        }
        call.writes
            .iter()
            .for_each(|(address, byte)| text.line(format!("    BYTE({address}) = {byte};")));
        match call.callee.prototype.never_returns {
            true => text.line("    finish();"),
            false => text.line(format!("    return moved({:#x});", call.result)),
        }
    }
    text.line("  }\n  return 0;\n}");
    let list =
        |item: &dyn Fn(u64) -> String| Vec::from_iter((0..ARGUMENT_REGISTERS).map(item)).join(", ");
    let (parameters, arguments) = (list(&|at| format!("word a{at}")), list(&|at| format!("a{at}")));
    for (index, name) in names.iter().enumerate() {
        let shown = name.as_deref().unwrap_or("a function pointer");
        if name.is_some() {
            text.line(format!("word stub{index}({parameters}) __asm__({shown:?});"));
        }
        text.line(format!("word stub{index}({parameters}) {{"));
        text.line(format!("  return answer({shown:?}, (word[]){{{arguments}}});\n}}"));
    }
}

/// A statement that shows in what two calls of one function differ.
fn difference(run: &Interpreter, first: &Made, second: &Made) -> String {
    let query = run.context.query;
    let is_passed = |&position: &u64| {
        first.callee.prototype.argument(Slot::Register(Register::argument(position))).is_some()
    };
    for position in (0..ARGUMENT_REGISTERS).filter(is_passed) {
        let values = [first, second].map(|it| it.argument(position));
        if values.iter().all(|&it| query.constant.contains(it)) {
            if query.fixed_byte(values[0]) != query.fixed_byte(values[1]) {
                return format!("show(\"*a{position}\", BYTE(a[{position}]));");
            }
        } else if values[0] != values[1] && !values.iter().all(|it| query.layout.stack.contains(it))
        {
            return format!("show(\"a{position}\", unmoved(a[{position}]));");
        }
    }
    match first
        .locals
        .iter()
        .find(|(key, byte)| byte.is_some() && second.locals.get(key) != Some(byte))
    {
        Some(((position, offset), _)) => {
            format!("show(\"a{position}[{offset}]\", BYTE(a[{position}] + {offset}));")
        }
        None => super::shown_byte(run, run.inputs.call.probe.number()),
    }
}
