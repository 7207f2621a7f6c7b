//! Procedural statements, functions and tasks.

use crate::declaration::Signal;
use crate::expression::Demand;
use crate::generator::{Generator, emit};

/// What the statements of one process or subroutine may do.
#[derive(Default)]
pub struct Process {
    pub blocking: Vec<Signal>,
    pub nonblocking: Vec<Signal>,
    /// A task with an input, an output and an inout. No other process calls it, which would race.
    pub task: Option<String>,
    pub is_function: bool,
    /// Whether loops count with `i0` and `i1`, by their depth, and declare nothing. A scope within
    /// an automatic subroutine makes Icarus read unrelated memories as x.
    pub has_counters: bool,
}

impl Generator {
    pub fn statements(&mut self, process: &Process, depth: u8) {
        for _ in 0..self.rng.u8(1..=2) {
            match if depth == 0 { u8::MAX } else { self.rng.u8(..10) } {
                0 | 1 => self.conditional(process, depth - 1),
                2..=4 => self.case(process, depth - 1),
                5 | 6 => self.bounded_loop(process, depth - 1),
                7 if process.is_function => {
                    let condition = self.condition(Demand::known(1));
                    emit!(self, "if ({condition}) return {};", self.expression(Demand::known(2)));
                }
                _ => self.assignment(process),
            }
        }
    }

    /// Gives every bit of `target` a value, with blocking assignments.
    pub fn fill(&mut self, target: &Signal) {
        self.scoped(
            |_| true,
            |this| {
                let mut word = target.name.clone();
                for range in &target.dimensions {
                    let (index, low, high) = (this.fresh_name("i"), range.low, range.high());
                    emit!(this, "for (int {index} = {low}; {index} <= {high}; {index}++)");
                    word += &format!("[{index}]");
                    this.scope.push(Signal::integer(&index));
                }
                let mut value = this.expression(Demand::value_of(target));
                // Words that are alike would hide a wrong address.
                for index in this.scope.iter().rev().take(target.dimensions.len()) {
                    value = format!("{value} * 5 + {}", index.name);
                }
                emit!(this, "{word} = {value};");
            },
        );
    }

    /// Declares a function of its arguments and of parameters, which keeps nothing between calls.
    pub fn function(&mut self) {
        let (result, result_type) = self.vector("f", true);
        let arity = self.rng.usize(1..=3);
        self.scoped(
            |signal| signal.is_constant,
            |this| {
                let formals: Vec<_> = (0..arity).map(|_| this.formal("input").1).collect();
                let lifetime = if this.has_static_functions { "" } else { "automatic " };
                let formals = formals.join(", ");
                emit!(this, "function {lifetime}logic {result_type} {}({formals});", result.name);
                let (local, local_type) = this.vector("t", true);
                emit!(this, "logic {local_type} {};", local.name);
                emit!(this, "int i0, i1;");
                this.fill(&local);
                this.scope.push(local.clone());
                let process = Process {
                    blocking: vec![local.clone()],
                    is_function: true,
                    has_counters: true,
                    ..Process::default()
                };
                this.statements(&process, 2);
                let value = format!("{} ^ {}", local.name, this.expression(Demand::known(1)));
                if this.rng.bool() {
                    emit!(this, "return {value};")
                } else {
                    emit!(this, "{} = {value};", result.name)
                }
                emit!(this, "endfunction");
            },
        );
        self.functions.push((result.name, arity));
    }

    /// Declares a task for [`Process::task`], which reads the signals that `is_visible` accepts.
    pub fn task(&mut self, is_visible: fn(&Signal) -> bool) -> String {
        let name = self.fresh_name("task");
        self.scoped(is_visible, |this| {
            let [(_, input), (sum, inout)] =
                ["input", "inout"].map(|direction| this.formal(direction));
            let (result, output) = this.vector("a", true);
            let (lifetime, output) =
                (this.pick(&["", "automatic "]), format!("{output} {}", result.name));
            emit!(this, "task {lifetime}{name}({input}, output logic {output}, {inout});");
            emit!(this, "int i0, i1;");
            this.fill(&result);
            this.scope.push(result.clone());
            this.statements(
                &Process { blocking: vec![result, sum], has_counters: true, ..Process::default() },
                1,
            );
            emit!(this, "endtask");
        });
        name
    }

    /// Brings an argument into scope, and gives its declaration.
    fn formal(&mut self, direction: &str) -> (Signal, String) {
        let (signal, vector) = self.vector("a", true);
        self.scope.push(signal.clone());
        let declaration = format!("{direction} logic {vector} {}", signal.name);
        (signal, declaration)
    }

    fn assignment(&mut self, process: &Process) {
        let is_blocking = self.rng.usize(..process.blocking.len() + process.nonblocking.len())
            < process.blocking.len();
        let targets = if is_blocking { &process.blocking } else { &process.nonblocking };
        let (target, other) = (self.pick(targets), self.pick(targets));
        let are_apart = target.name != other.name
            && target.dimensions.is_empty()
            && other.dimensions.is_empty();
        let operator = if is_blocking { "=" } else { "<=" };
        match (self.rng.u8(..6), &process.task) {
            (0..=2, Some(task)) if is_blocking && are_apart && other.is_known => {
                let input = self.expression(Demand::known(2));
                emit!(self, "{task}({input}, {}, {});", target.name, other.name);
            }
            (3, _) if are_apart => {
                let value = self.expression(Demand::known(3));
                emit!(self, "{{{}, {}}} {operator} {value};", target.name, other.name);
            }
            (4, _) if is_blocking && target.dimensions.is_empty() => {
                let operator =
                    self.pick(&["+=", "-=", "*=", "&=", "|=", "^=", "<<=", ">>=", ">>>="]);
                let mut value = self.expression(Demand::value_of(&target));
                // Icarus gives the distance of such a shift the width of the target.
                if operator.len() > 2 {
                    value = format!("$unsigned(1'({value}))");
                }
                emit!(self, "{} {operator} {value};", target.name);
            }
            _ => {
                // slang refuses a write that misses in a constant function.
                let may_miss = !process.is_function && self.rng.bool();
                // Icarus aborts if a part begins outside a memory's word, as any variable part may
                // while a combinational process waits for its first inputs.
                let part = match (target.dimensions.is_empty(), is_blocking) {
                    (false, true) => self.scoped(|_| false, |this| this.part(&target.shape, false)),
                    (is_vector, _) => self.part(&target.shape, may_miss && is_vector),
                };
                let place = self.word(&target, may_miss) + &part;
                emit!(self, "{place} {operator} {};", self.expression(Demand::value_of(&target)));
            }
        }
    }

    fn block(&mut self, head: &str, process: &Process, depth: u8) {
        emit!(self, "{head} begin");
        self.statements(process, depth);
        emit!(self, "end");
    }

    fn conditional(&mut self, process: &Process, depth: u8) {
        let condition = self.condition(Demand::known(1));
        self.block(&format!("if ({condition})"), process, depth);
        if self.rng.bool() {
            self.block("else", process, depth);
        }
    }

    /// Items may overlap or miss a value whatever the qualifier says: a simulator only warns.
    fn case(&mut self, process: &Process, depth: u8) {
        let qualifier = self.pick(&["", "", "", "unique ", "unique0 ", "priority "]);
        // In a constant function, slang makes an error of the warning.
        let qualifier = if process.is_function { "" } else { qualifier };
        let (keyword, others) =
            self.pick(&[("case", ""), ("case", "xz"), ("casez", "??zx"), ("casex", "?xxz")]);
        let (width, is_reversed) = (self.rng.i32(1..=4), self.one_in(6));
        let selector = match self.expression(Demand::known(2)) {
            _ if is_reversed => "1'b1".into(),
            selector if self.one_in(5) => selector,
            selector => format!("{width}'({selector})"),
        };
        let hint = self.pick(&["", "", "", "", " // synopsys full_case parallel_case"]);
        // Icarus can extend a bare selector with the wrong sign.
        emit!(self, "{qualifier}{keyword} ({selector}/*< | 1'sb0>*/){hint}");
        let items = self.rng.u8(1..=3);
        let default = self.rng.u8(..=items + 1);
        for position in 0..=items {
            if position == default {
                self.block("default:", process, 0);
            }
            if position < items {
                let label = |_| match self.rng.u8(..8) {
                    _ if is_reversed => self.condition(Demand::known(0)),
                    0 => self.narrow(Demand::known(1), 4),
                    1 => self.rng.i32(-2..4).to_string(),
                    2 => self.literal(width + 1),
                    3 => self.literal(width),
                    _ => self.pattern(width, others),
                };
                let labels: Vec<_> = (0..=position % 2).map(label).collect();
                self.block(&format!("{}:", labels.join(", ")), process, depth);
            }
        }
        emit!(self, "endcase");
    }

    fn bounded_loop(&mut self, process: &Process, depth: u8) {
        if self.one_in(5) {
            let times = self.rng.u8(..=3);
            return self.block(&format!("repeat ({times})"), process, depth);
        }
        let (counter, declare) = if process.has_counters {
            (format!("i{depth}"), "")
        } else {
            (self.fresh_name("j"), "int ")
        };
        let low = self.rng.i32(-1..=1);
        let end = low + self.rng.i32(1..=3);
        self.scope.push(Signal::integer(&counter));
        if self.one_in(4) {
            let condition =
                if self.rng.bool() { self.condition(Demand::known(1)) } else { "1".into() };
            let scope = format!(" : loop_{counter} int {counter};");
            emit!(self, "begin{}", if process.has_counters { "" } else { &scope });
            emit!(self, "{counter} = {low};");
            emit!(self, "while ({counter} < {end} && {condition}) begin");
            self.statements(process, depth);
            emit!(self, "{counter}++;");
            emit!(self, "end");
            emit!(self, "end");
        } else {
            let (from, test, to, step) = self.pick(&[(low, "<", end, "++"), (end, ">", low, "--")]);
            let head = format!(
                "for ({declare}{counter} = {from}; {counter} {test} {to}; {counter}{step})"
            );
            self.block(&head, process, depth);
        }
        self.scope.pop();
    }
}
