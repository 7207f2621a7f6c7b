//! Modules and their items: assignments, nets, processes, generate blocks and instances.

use crate::declaration::{Shape, Signal};
use crate::expression::Demand;
use crate::generator::{Generator, emit};
use crate::statement::Process;

/// Unlike `always_comb`, this waits for a first change. `rst` has one, even if no operand does.
pub const ALWAYS_STAR: &str = "always @* begin if (rst);";

/// A driver of a net from another module.
const BUFFER: &str = "\
module buffer #(parameter W = 1) (input enable, input [W-1:0] data, inout [W-1:0] pad);
  assign pad = enable ? data : 'z;
endmodule
";

/// Source text with a module `top`, whose inputs are `clk` and those listed.
pub struct Design {
    pub text: String,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub is_negedge: bool,
}

pub struct Port {
    pub name: String,
    pub width: i32,
    pub is_known: bool,
}

/// What is needed to instantiate a module.
struct Module {
    name: String,
    width_parameter: i32,
    inputs: Vec<Signal>,
    outputs: Vec<Signal>,
    /// What hierarchical names can reach.
    internals: Vec<Signal>,
}

impl Design {
    pub fn generate(seed: u64) -> Self {
        let mut generator = Generator::new(seed);
        let mut child = None;
        for _ in 0..generator.pick(&[0, 0, 1, 1, 2]) {
            let name = generator.fresh_name("child");
            child = Some(generator.module(name, child));
        }
        let top = generator.module("top".into(), child);
        let port = |Signal { name, width, is_known, .. }| Port { name, width, is_known };
        let resets =
            ["rst", "rst_n"].map(|name| Port { name: name.into(), width: 1, is_known: true });
        Self {
            text: generator.text() + BUFFER,
            inputs: top.inputs.into_iter().map(port).chain(resets).collect(),
            outputs: top.outputs.into_iter().map(port).collect(),
            is_negedge: generator.is_negedge,
        }
    }
}

impl Generator {
    /// Every signal of a module has an output, so that no difference stays hidden.
    fn module(&mut self, name: String, child: Option<Module>) -> Module {
        self.functions.clear();
        self.has_static_functions = self.one_in(3);
        self.width_parameter = self.rng.i32(1..=9);
        let parameter = |name| Signal { is_constant: true, ..Signal::integer(name) };
        self.scope = vec![parameter("P"), parameter("Q")];
        let default_width = if name == "top" { self.width_parameter } else { 10 };
        let (signing, typed, untyped) =
            (self.pick(&["", "signed "]), self.literal(7), self.literal(4));
        emit!(
            self,
            "module {name} #(parameter int W = {default_width}, \
             parameter {signing}[5:0] P = {typed}, parameter Q = {untyped}) ("
        );
        let mut ports = vec!["input clk, rst, rst_n".to_string()];
        let mut inputs = Vec::new();
        for _ in 0..self.rng.u8(2..=4) {
            let (input, vector) = self.vector("in", true);
            ports.push(format!("input {vector} {}", input.name));
            inputs.push(input);
        }
        self.scope.extend(inputs.clone());
        let port_line = self.lines.len();

        for _ in 0..self.rng.u8(..=2) {
            self.function();
        }
        let first = self.scope.len();
        self.items(1);
        if let Some(child) = child {
            for _ in 0..self.rng.u8(1..=2) {
                self.instance(&child);
            }
            self.items(0);
        }

        let internals = self.scope.split_off(first);
        let mut outputs = Vec::new();
        for signal in &internals {
            let is_known = signal.is_known && (signal.dimensions.is_empty() || self.rng.bool());
            let (name, width) = (self.fresh_name("out"), signal.width);
            ports.push(format!("output {}[{}:0] {name}", self.pick(&["", "signed "]), width - 1));
            emit!(self, "assign {name} = {};", self.word(signal, !is_known));
            outputs.push(Signal { name, width, is_known, ..Signal::default() });
        }
        self.lines.insert(port_line, ports.join(",\n  ") + ");");
        emit!(self, "endmodule");
        Module { name, width_parameter: self.width_parameter, inputs, outputs, internals }
    }

    /// Registers are declared first and driven last, so that logic feeds back through them.
    fn items(&mut self, depth: u8) {
        let reset = self.pick(&[
            None,
            None,
            Some(("posedge rst", "rst")),
            Some(("negedge rst_n", "!rst_n")),
        ]);
        let registers: Vec<_> =
            (0..self.rng.u8(..=2 + depth)).map(|_| self.register(reset.is_some())).collect();
        self.scope.extend(registers.clone());
        for _ in 0..self.rng.u8(1..=2 + 2 * depth) {
            match self.rng.u8(..10) {
                0 => self.local_parameter(),
                1 | 2 => self.resolved_net(),
                3..=5 => self.combinational_process(),
                6 if depth > 0 => self.generate_block(),
                _ => self.continuous_assignment(),
            }
        }
        if !registers.is_empty() {
            self.clocked_process(registers, reset);
        }
    }

    fn register(&mut self, has_reset: bool) -> Signal {
        let is_known = !self.one_in(4);
        if !has_reset && self.rng.bool() {
            let max_words = self.pick(&[6, 40]);
            let memory = self.memory(is_known, max_words);
            self.scoped(
                |signal| signal.is_constant,
                |this| {
                    emit!(this, "initial begin");
                    if is_known || this.rng.bool() {
                        this.fill(&Signal { is_known: true, ..memory.clone() });
                    }
                    for _ in 0..this.rng.u8(..3) {
                        emit!(this, "{} = {};", this.select(&memory, false), this.constant(1));
                    }
                    emit!(this, "end");
                },
            );
            return memory;
        }
        let (register, data_type) = self.variable("r", is_known);
        let starts_at_zero = data_type.starts_with("bit");
        if (is_known && !has_reset && !starts_at_zero) || self.one_in(3) {
            emit!(self, "{data_type} {} = {};", register.name, self.constant(1));
        } else {
            emit!(self, "{data_type} {};", register.name);
        }
        register
    }

    fn clocked_process(&mut self, registers: Vec<Signal>, reset: Option<(&str, &str)>) {
        let task = self.one_in(3).then(|| self.task(|_| true));
        // No other process sees these, so none races with their blocking assignments.
        let mut temporaries = Vec::new();
        for _ in 0..if task.is_some() { 2 } else { self.rng.u8(..=1) } {
            let (temporary, data_type) = self.variable("t", true);
            emit!(self, "{data_type} {} = {};", temporary.name, self.constant(0));
            temporaries.push(temporary);
        }
        let clock = if self.is_negedge { "negedge clk" } else { "posedge clk" };
        if let Some((edge, condition)) = reset {
            let keyword = if self.has_static_functions { "always" } else { "always_ff" };
            emit!(self, "{keyword} @({clock} or {edge}) if ({condition}) begin");
            for register in &registers {
                emit!(self, "{} <= {};", register.name, self.constant(1));
            }
            emit!(self, "end else begin");
        } else {
            emit!(self, "always @({clock}) begin");
        }
        self.scoped(
            |_| true,
            |this| {
                this.scope.extend(temporaries.clone());
                let process = Process {
                    blocking: temporaries,
                    nonblocking: registers,
                    task,
                    ..Process::default()
                };
                this.statements(&process, 0);
                this.statements(&process, 2);
            },
        );
        emit!(self, "end");
    }

    fn combinational_process(&mut self) {
        // The process is not sensitive to what a task reads besides its arguments.
        let task = self.one_in(3).then(|| self.task(|signal| signal.is_constant));
        let mut targets = Vec::new();
        for _ in 0..if task.is_some() { 2 } else { self.rng.u8(1..=2) } {
            let is_known = !self.one_in(4);
            if self.one_in(8) {
                targets.push(self.memory(is_known, 6));
            } else {
                let (target, data_type) = self.variable("c", is_known);
                emit!(self, "{data_type} {};", target.name);
                targets.push(target);
            }
        }
        emit!(
            self,
            "{}",
            if self.has_static_functions { ALWAYS_STAR } else { "always_comb begin" }
        );
        for target in &targets {
            self.fill(target);
            self.scope.push(target.clone());
        }
        self.statements(&Process { blocking: targets, task, ..Process::default() }, 2);
        emit!(self, "end");
    }

    fn local_parameter(&mut self) {
        let (parameter, vector) = self.vector("L", true);
        let (name, is_constant) = (&parameter.name, self.functions.is_empty());
        if is_constant {
            emit!(self, "localparam {vector} {name} = {};", self.constant(3));
        } else {
            // For Icarus this parameter becomes a net, so no constant expression may use it.
            let call = self.scoped(|signal| signal.is_constant, |this| this.call(Demand::known(1)));
            emit!(self, "localparam /* call */ {vector} {name}_value = {call};");
            emit!(self, "wire {vector} {name} = {name}_value;");
        }
        self.scope.push(Signal { is_constant, ..parameter });
    }

    fn continuous_assignment(&mut self) {
        let is_known = self.rng.bool();
        let (target, data_type) = self.variable("w", is_known);
        emit!(self, "{data_type} {};", target.name);
        let parts = match &target.shape {
            Shape::Struct(members) => {
                (0..members.len()).map(|number| format!(".m{number}")).collect()
            }
            Shape::Packed(range) => {
                (range.low..=range.high()).map(|row| format!("[{row}]")).collect()
            }
            _ => vec![String::new()],
        };
        for part in parts {
            emit!(
                self,
                "assign {}{part} = {};",
                target.name,
                self.expression(Demand::value_of(&target))
            );
        }
        self.scope.push(target);
    }

    /// The drivers' data is known: a z in it would yield to another driver only in a simulator.
    fn resolved_net(&mut self) {
        let kind = self.pick(&["wire", "tri", "tri0", "tri1", "wand", "wor"]);
        let is_wired_logic = matches!(kind, "wand" | "wor");
        let (net, vector) = self.vector("n", is_wired_logic);
        let Signal { name, width, .. } = &net;
        emit!(self, "{kind} {vector} {name};");
        for driver in 0..self.rng.u8(2..=3) {
            let enable = self.condition(Demand::known(1));
            // Without an operator, Icarus can merge the net with one that drives it.
            let data = format!("~{}", self.expression(Demand::known(2)));
            if is_wired_logic && (driver == 0 || self.rng.bool()) {
                emit!(self, "assign {name} = {data};");
            } else if self.one_in(4) {
                emit!(
                    self,
                    "buffer #({width}) {name}_{driver}(|{enable}, {width}'({data}), {name});"
                );
            } else {
                let place = if self.one_in(3) {
                    self.scoped(|_| false, |this| this.select(&net, false))
                } else {
                    name.clone()
                };
                emit!(self, "assign {place} = {enable} ? {data} : {width}'bz;");
            }
        }
        self.scope.push(net);
    }

    fn generate_block(&mut self) {
        let label = self.fresh_name("g");
        let body = |this: &mut Self, head: String| {
            emit!(this, "{head} begin : {label}");
            let first = this.scope.len();
            this.items(0);
            emit!(this, "end");
            this.scope.split_off(first)
        };
        if self.rng.bool() {
            let limit = self.rng.i32(1..=8);
            let (wide, narrow) =
                (body(self, format!("if (W > {limit})")), body(self, "else".into()));
            self.import(&label, if self.width_parameter > limit { &wide } else { &narrow });
        } else {
            let genvar = self.fresh_name("k");
            self.scope
                .push(Signal { is_constant: true, ..Signal::integer(&format!("int'({genvar})")) });
            let signals =
                body(self, format!("for (genvar {genvar} = 1; {genvar} < 3; {genvar}++)"));
            self.scope.pop();
            self.import(&format!("{label}[1]"), &signals);
            self.import(&format!("{label}[2]"), &signals);
        }
    }

    /// The widths and signs of the connections need not be those of the ports.
    fn instance(&mut self, child: &Module) {
        let mut connections = vec![".clk, .rst, .rst_n".to_string()];
        for input in &child.inputs {
            let value = if self.rng.bool() {
                self.narrow(Demand::known(1), 12)
            } else {
                self.expression(Demand::known(2))
            };
            // Icarus does not convert a connection to the port's type as an assignment does.
            connections.push(format!(".{}(/*<{}'>*/({value}))", input.name, input.width));
        }
        let mut nets = Vec::new();
        for output in &child.outputs {
            let (net, vector) = self.vector("p", output.is_known);
            emit!(self, "wire {vector} {};", net.name);
            connections.push(format!(".{}({})", output.name, net.name));
            nets.push(net);
        }
        let mut overrides = format!(".W({})", child.width_parameter);
        for parameter in ["P", "Q"] {
            if self.rng.bool() {
                overrides += &format!(", .{parameter}({})", self.constant(1));
            }
        }
        let name = self.fresh_name("u");
        emit!(self, "{} #({overrides}) {name}({});", child.name, connections.join(", "));
        self.scope.extend(nets);
        let reached = self.pick(&child.internals);
        self.import(&name, &[reached]);
    }

    /// Brings signals into scope by hierarchical names, which constant expressions may not have.
    fn import(&mut self, path: &str, signals: &[Signal]) {
        for signal in signals.iter().filter(|signal| !signal.is_constant) {
            self.scope.push(Signal { name: format!("{path}.{}", signal.name), ..signal.clone() });
        }
    }
}
