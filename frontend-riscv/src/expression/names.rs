//! What the names in an expression stand for.

use binary::abi::{Parameter, Piece, Slot};
use binary::dwarf::{Entry, Home, Shape, Type};
use binary::elf::SymbolKind;
use binary::isa::Register;
use binary::suggestion;

use super::operand::{Operand, Part};
use super::{Compiled, Compiler, Expression, Node, floats};

impl<'a> Compiler<'a> {
    /// The first of: the result, a parameter, a global, an enumerator, a register.
    pub(super) fn name(&mut self, name: &str) -> Compiled<Operand> {
        let result = (name == "result").then(|| self.result());
        if let Some(Ok(result)) = result {
            return Ok(result);
        } else if let Some(parameter) = self.parameters().iter().find(|known| known.name == name) {
            return self.parameter(parameter);
        } else if let Some(global) = self.global(name)? {
            return Ok(global);
        }
        let constant = self.enumerator(name)?.or(match name {
            "NULL" | "nullptr" | "false" => Some((0, Type::int())),
            "true" => Some((1, Type::int())),
            _ => None,
        });
        if let Some((value, of)) = constant {
            Ok(Operand::number(of, value))
        } else if let Some(constant) = floats::constant(name) {
            Ok(constant)
        } else if let Some(register) = Register::named(name.strip_prefix('$').unwrap_or(name)) {
            let function = self.program.debug.function_at(self.function);
            if function.is_some_and(|function| function.declares(name)) {
                return Err(format!(
                    "`{name}` is a variable whose place is not known; the register is `${name}`"
                ));
            }
            Ok(self.register(register))
        } else {
            result.unwrap_or_else(|| Err(self.unknown(name)))
        }
    }

    pub(super) fn enumerator(&self, name: &str) -> Compiled<Option<(u64, Type)>> {
        let enumerations = self.program.debug.enumerations();
        let homes = self.nearest(enumerations.filter(|it| it.enumerator(name).is_some()));
        let meanings = homes.iter().filter_map(|home| home.enumerator(name));
        agreed(meanings, |a, b| a.0 == b.0 && a.1.name == b.1.name, name)
    }

    /// Those of the function's own unit, if it has any.
    pub(super) fn nearest(&self, entries: impl Iterator<Item = Entry<'a>>) -> Vec<Entry<'a>> {
        let (own, others): (Vec<_>, Vec<_>) = entries.partition(|entry| self.is_own(entry));
        if own.is_empty() { others } else { own }
    }

    pub(super) fn is_own(&self, entry: &Entry) -> bool {
        self.program.debug.function_at(self.function).is_some_and(|own| entry.is_in_unit_of(&own))
    }

    pub(super) fn parameters(&self) -> &'a [Parameter] {
        self.signature.map_or(&[], |signature| &signature.parameters)
    }

    fn unknown(&self, name: &str) -> String {
        if self.signature.is_none() {
            return format!(
                "`{name}` is no register, and no DWARF gives this function's parameters"
            );
        }
        let globals = self.program.debug.statics().filter_map(|(_, entry)| entry.name());
        let known = self.parameters().iter().map(|parameter| parameter.name.clone()).chain(globals);
        format!(
            "`{name}` is no parameter, global or register{}",
            suggestion(name, known.chain(["result".into()]))
        )
    }

    fn result(&mut self) -> Compiled<Operand> {
        let a0: Expression = Node::Register(Register::A0).into();
        match self.signature {
            _ if !self.has_result => Err("`result` exists only once the function returns".into()),
            None => Ok(Operand::computed(self.long(true), a0)),
            Some(signature) if signature.result.shape == Shape::Void => {
                Err("the function has no result".into())
            }
            Some(signature) if signature.returns_in_memory => {
                Ok(Operand::in_memory(signature.result.clone(), self.capture(a0)))
            }
            Some(signature) => {
                let parts = signature.result_pieces.iter().map(|piece| self.part(piece));
                Ok(Operand::in_words(signature.result.clone(), parts.collect()))
            }
        }
    }

    fn parameter(&mut self, parameter: &Parameter) -> Compiled<Operand> {
        if parameter.pieces.is_empty() {
            return Err(format!(
                "`{}` is in no register or stack slot that is known",
                parameter.name
            ));
        }
        let parts = parameter.pieces.iter().map(|piece| self.part(piece));
        let mut parts: Vec<_> = parts.map(|(bits, word)| (bits, self.capture(word))).collect();
        Ok(match parameter.is_by_reference {
            true if self.is_at_entry => Operand::in_memory(parameter.of.clone(), parts.remove(0).1),
            true => Operand::in_first_memory(parameter.of.clone(), parts.remove(0).1),
            false => Operand::in_words(parameter.of.clone(), parts),
        })
    }

    /// One of the floating-point unit gives its bits.
    fn register(&mut self, register: Register) -> Operand {
        self.names_rounding |= register == Register::FRM;
        let operand = Node::Register(register).into();
        if !register.is_in_float_unit() {
            return Operand::computed(self.long(true), operand);
        }
        let of = Type::integer(if register.is_float() { 8 } else { 4 }, !register.is_float());
        let width = of.bits();
        Operand::computed(of, Node::Resize { operand, width, is_signed: false }.into())
    }

    fn part(&self, Piece { slot, bytes }: &Piece) -> Part {
        (8 * bytes.start..8 * bytes.end, self.slot(*slot))
    }

    fn slot(&self, slot: Slot) -> Expression {
        match slot {
            Slot::Register(register) => Node::Register(register).into(),
            Slot::Stack(index) => {
                let address =
                    self.offset(Node::Register(Register::SP).into(), index * self.word_size());
                Node::Load { address, size: self.word_size() as u32 }.into()
            }
        }
    }

    /// Of several with one name, the function's own counts, and then the one in its file.
    pub(super) fn global(&self, name: &str) -> Compiled<Option<Operand>> {
        let (debug, image) = (&self.program.debug, &self.program.image);
        let is_present =
            |home| !matches!(home, Home::Address(address) if !image.mapped.contains(address));
        let mut found: Vec<(Home, Entry)> = (debug.statics())
            .filter(|(home, entry)| is_present(*home) && entry.name().as_deref() == Some(name))
            .collect();
        if found.is_empty() {
            let unplaced =
                debug.unplaced_variables().filter(|entry| entry.name().as_deref() == Some(name));
            found.extend(unplaced.filter_map(|entry| Some((self.home_by_symbol(&entry)?, entry))));
        }
        if let Some(activation) = debug.activations(self.function).first() {
            let nearness = |entry: &Entry| {
                let is_own = activation.variables.iter().any(|own| own.id() == entry.id());
                (is_own, entry.is_in_unit_of(&activation.function))
            };
            let nearest = found.iter().map(|(_, entry)| nearness(entry)).max();
            found.retain(|(_, entry)| Some(nearness(entry)) == nearest);
        }
        found.dedup_by_key(|(home, _)| *home);
        let (address, entry) = match &found[..] {
            [] => return Ok(None),
            [(Home::Address(address), entry)] => (Node::Address(*address).into(), entry),
            [(Home::Thread(offset), entry)] => {
                (self.offset(Node::Register(Register::TP).into(), *offset), entry)
            }
            _ => return Err(format!("several static variables are called `{name}`")),
        };
        Ok(Some(Operand::in_memory(entry.declared_type(), address)))
    }

    fn home_by_symbol(&self, variable: &Entry) -> Option<Home> {
        let name = variable.symbol_name()?;
        let mut symbols = self.program.image.symbols.iter().filter(|symbol| symbol.name == name);
        let symbol = symbols.next().filter(|_| symbols.next().is_none())?;
        Some(if symbol.kind == SymbolKind::ThreadLocal { Home::Thread } else { Home::Address }(
            symbol.address,
        ))
    }
}

/// The one meaning that all definitions of `name` give it.
pub fn agreed<T>(
    mut meanings: impl Iterator<Item = T>,
    are_alike: impl Fn(&T, &T) -> bool,
    name: &str,
) -> Compiled<Option<T>> {
    let Some(first) = meanings.next() else { return Ok(None) };
    if meanings.all(|other| are_alike(&first, &other)) {
        Ok(Some(first))
    } else {
        Err(format!("`{name}` has several definitions that differ"))
    }
}
