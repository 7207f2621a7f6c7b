//! The source types in a module's debug information. Opaque pointers show none.

use rustc_hash::FxHashMap;

use super::{Function, Module, syntax};

/// How many qualifiers and aliases may wrap a type.
const MAX_NESTING: usize = 64;
const WRAPPERS: [&str; 4] =
    ["DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type"];

pub struct DebugTypes {
    /// The fields of each node that describes a type, a member or a variable.
    nodes: FxHashMap<String, String>,
    /// The members that are declared in each line, of any file.
    members: FxHashMap<String, Vec<String>>,
    /// Whether an alias lets some type lie at any address.
    pub has_unaligned_alias: bool,
}

/// A member that is an array. Sizes are in bytes.
pub struct ArrayMember {
    pub size: u64,
    /// The size of its record, if that is a union.
    pub union: Option<u64>,
}

impl DebugTypes {
    pub fn new(module: &Module) -> Self {
        let kinds =
            ["!DIDerivedType(", "!DICompositeType(", "!DILocalVariable(", "!DIGlobalVariable("];
        let node = |line: &String| {
            let (name, rest) = line.strip_prefix('!').and(line.split_once(" = "))?;
            let rest = rest.trim_start_matches("distinct ");
            let fields =
                kinds.iter().find_map(|kind| rest.strip_prefix(kind))?.strip_suffix(')')?;
            Some((name.to_owned(), fields.to_owned()))
        };
        let nodes: FxHashMap<_, _> = module.lines.iter().filter_map(node).collect();
        let has_unaligned_alias = nodes
            .values()
            .any(|it| it.starts_with("tag: DW_TAG_typedef") && it.ends_with("align: 8"));
        let mut found = Self { nodes, members: FxHashMap::default(), has_unaligned_alias };
        let members = found.nodes.iter().filter(|(_, it)| it.starts_with("tag: DW_TAG_member"));
        let lines =
            members.filter_map(|(it, _)| Some((found.field(it, "line")?.to_owned(), it.clone())));
        for (line, member) in Vec::from_iter(lines) {
            found.members.entry(line).or_default().push(member);
        }
        found
    }

    fn field(&self, node: &str, key: &str) -> Option<&str> {
        let fields = syntax::split(self.nodes.get(node)?, b',');
        fields.into_iter().find_map(|it| it.strip_prefix(key)?.strip_prefix(": "))
    }

    fn tag(&self, node: &str) -> &str {
        self.field(node, "tag").unwrap_or_default()
    }

    fn size(&self, node: &str) -> Option<u64> {
        Some(self.field(node, "size")?.parse::<u64>().ok()? / 8)
    }

    /// A type, and then each that it is made from.
    fn layers<'a>(&'a self, of: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(of), |it| self.field(it, "baseType")).take(MAX_NESTING)
    }

    fn bare<'a>(&'a self, of: &'a str) -> Option<&'a str> {
        self.layers(of).find(|it| !WRAPPERS.contains(&self.tag(it)))
    }

    /// The type of each variable that the source declares, by the name of its address.
    pub fn variables(&self, function: &Function) -> FxHashMap<String, &str> {
        let records = function.instructions().filter(|it| it.is_debug_record());
        let typed = records.filter_map(|record| {
            let words = Vec::from_iter(syntax::words(&record.text));
            let at = words.iter().position(|it| self.nodes.contains_key(*it))?;
            let address = words[..at].iter().rfind(|it| it.starts_with('%'))?;
            Some(((*address).to_owned(), self.field(words[at], "type")?))
        });
        typed.collect()
    }

    /// Whether it, or each of its elements, is `const`.
    pub fn is_constant(&self, of: &str) -> bool {
        let tags = self.layers(of).map(|it| self.tag(it));
        let mut own = tags.take_while(|it| WRAPPERS.contains(it) || *it == "DW_TAG_array_type");
        own.any(|it| it == "DW_TAG_const_type")
    }

    /// Whether a variable or a member is a `const` pointer. Parameters and libc++'s do not count.
    pub fn has_constant_pointer(&self) -> bool {
        let is_one = |node: &String| {
            self.field(node, "name").filter(|it| !it.starts_with("\"__"))?;
            let of = self.field(node, "type").or(self.field(node, "baseType"))?;
            let is_pointer = self.tag(self.bare(of)?) == "DW_TAG_pointer_type";
            Some(is_pointer && self.is_constant(of) && self.field(node, "arg").is_none())
        };
        self.nodes.keys().any(|it| is_one(it) == Some(true))
    }

    pub fn is_pointer_to_number(&self, of: &str) -> bool {
        let pointer = self.bare(of).filter(|it| self.tag(it) == "DW_TAG_pointer_type");
        let target = pointer.and_then(|it| self.bare(self.field(it, "baseType")?));
        target.is_some_and(|it| it != "null" && !self.nodes.contains_key(it))
    }

    /// For a pointer to a record, the names that clang may have given that in the IR.
    pub fn target_names(&self, pointer: &str) -> Option<[String; 3]> {
        let pointer = self.bare(pointer).filter(|it| self.tag(it) == "DW_TAG_pointer_type")?;
        let target = self.field(pointer, "baseType")?;
        let record = self.bare(target).filter(|it| self.field(it, "elements").is_some())?;
        // A record without a tag gets the name of its alias.
        let names = self.layers(target).take_while(|it| *it != record).chain([record]);
        let name = names.filter_map(|it| self.field(it, "name")).last()?.trim_matches('"');
        Some(["struct", "union", "class"].map(|kind| format!("%{kind}.{name}")))
    }

    /// The arrays among the members that are declared in a `line`.
    pub fn arrays_in(&self, line: &str) -> Vec<ArrayMember> {
        let array = |member: &String| {
            let of = self.bare(self.field(member, "baseType")?)?;
            let record = self.field(member, "scope")?;
            let union = self.size(record).filter(|_| self.tag(record) == "DW_TAG_union_type");
            let size = self.size(of).filter(|_| self.tag(of) == "DW_TAG_array_type")?;
            Some(ArrayMember { size, union })
        };
        self.members.get(line).into_iter().flatten().filter_map(array).collect()
    }
}
