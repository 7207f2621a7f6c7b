//! A cast of C++ to a derived class needs an object of that class.
//!
//! clang's control-flow integrity asks `llvm.type.test` whether a vtable belongs to the class, and
//! leaves the answer to the linker. Here the vtables that the program defines give it.

use super::Instrumenter;
use crate::environment::Violation;
use crate::toolchain::llvm::{Function, Module, syntax};

/// A place in a vtable that objects point to, with the classes that they may have.
#[derive(Clone)]
pub struct AddressPoint {
    table: String,
    offset: String,
    classes: Vec<String>,
}

/// Those of the vtables that `module` defines, either all or those that others can name.
pub fn address_points(module: &Module, is_own: bool) -> Vec<AddressPoint> {
    let node = |name: &str| {
        let fields =
            module.lines.iter().find_map(|it| it.strip_prefix(name)?.strip_prefix(" = !{"))?;
        fields.strip_suffix('}')?.split_once(", ")
    };
    let mut points = Vec::<AddressPoint>::new();
    let tables = module.lines.iter().filter(|it| it.starts_with("@_ZT") && it.contains(" !type "));
    for line in tables.filter(|it| is_own || !syntax::has_word(it, "internal")) {
        let words = Vec::from_iter(syntax::words(line));
        let members = words.windows(2).filter(|it| it[0] == "!type").filter_map(|it| node(it[1]));
        // A class without a name means nothing in another module.
        for (offset, class) in members.filter(|(_, class)| is_own || class.starts_with("!\"")) {
            match points.iter_mut().find(|it| it.table == words[0] && it.offset == offset) {
                Some(point) => point.classes.push(class.into()),
                None => points.push(AddressPoint {
                    table: words[0].into(),
                    offset: offset.into(),
                    classes: vec![class.into()],
                }),
            }
        }
    }
    points
}

impl Instrumenter<'_> {
    /// Those of the whole program. `module` gets a declaration of each vtable that it lacks.
    pub(super) fn visible_address_points(&self, module: &mut Module) -> Vec<AddressPoint> {
        if !module.lines.iter().any(|it| it.contains("@llvm.type.test(")) {
            return Vec::new();
        }
        let mut points = address_points(module, true);
        for point in &self.whole.address_points {
            let declaration = format!("{} = external constant i8", point.table);
            if !self.globals.contains_key(&point.table) && !module.lines.contains(&declaration) {
                module.lines.push(declaration);
            }
            if points.iter().all(|it| (&it.table, &it.offset) != (&point.table, &point.offset)) {
                points.push(point.clone());
            }
        }
        points
    }

    pub(super) fn judge_downcasts(&self, function: &mut Function, points: &[AddressPoint]) {
        function.rewrite(|instruction, out| {
            let Some(&[table, class]) = instruction.intrinsic("type.test").as_deref() else {
                return out.keep(instruction);
            };
            let (pointer, mut holds) = (self.types.pointer, "true".to_owned());
            for point in points.iter().filter(|it| it.classes.iter().all(|it| it != class.value)) {
                let of = self
                    .types
                    .pointer_to(self.globals.get(&point.table).map_or("i8", String::as_str));
                let start = out.value(format!("bitcast {of} {} to {pointer}", point.table));
                let other =
                    out.value(format!("getelementptr i8, {pointer} {start}, {}", point.offset));
                let differs = out.value(format!("icmp ne {table}, {other}"));
                holds = out.value(format!("and i1 {holds}, {differs}"));
            }
            self.require(out, &holds, Violation::Downcast);
            out.define(instruction.result.clone(), "and i1 true, true".into());
        });
    }
}
