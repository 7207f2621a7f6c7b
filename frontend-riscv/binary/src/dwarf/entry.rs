//! One debugging information entry, with the attributes that it inherits.

use std::ops::Range;

use gimli::{AttributeValue, DebuggingInformationEntry, DwAt, DwTag, Reader as _, UnitRef};

use super::{DebugInfo, EntryId, Reader};

/// How many declarations may stand behind each other. It ends cycles in damaged files.
const MAX_ORIGINS: usize = 8;

/// A function, a variable, a type or a part of one.
#[derive(Clone)]
pub struct Entry<'a> {
    pub(super) info: &'a DebugInfo,
    unit: usize,
    raw: DebuggingInformationEntry<Reader>,
}

impl<'a> Entry<'a> {
    pub(super) fn new(
        info: &'a DebugInfo,
        unit: usize,
        raw: DebuggingInformationEntry<Reader>,
    ) -> Self {
        Self { info, unit, raw }
    }

    pub fn id(&self) -> EntryId {
        EntryId { unit: self.unit, offset: self.raw.offset() }
    }

    pub fn is_in_unit_of(&self, other: &Self) -> bool {
        self.unit == other.unit
    }

    pub(super) fn tag(&self) -> DwTag {
        self.raw.tag()
    }

    pub(super) fn unit(&self) -> UnitRef<'a, Reader> {
        self.info.units[self.unit].unit_ref(&self.info.dwarf)
    }

    /// An attribute of this very entry.
    pub(super) fn own(&self, name: DwAt) -> Option<AttributeValue<Reader>> {
        self.raw.attr_value(name)
    }

    /// This entry or the nearest of its declarations that has the attribute.
    fn holder(&self, name: DwAt) -> Option<Self> {
        let origin = |entry: &Self| {
            let links = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];
            links.into_iter().find_map(|link| entry.own_reference(link))
        };
        let mut chain = std::iter::successors(Some(self.clone()), origin).take(MAX_ORIGINS);
        chain.find(|entry| entry.raw.has_attr(name))
    }

    pub(super) fn attribute(&self, name: DwAt) -> Option<AttributeValue<Reader>> {
        self.holder(name)?.own(name)
    }

    pub(super) fn number(&self, name: DwAt) -> Option<u64> {
        let value = self.holder(name)?.raw.attr_value_raw(name)?;
        value.udata_value().or_else(|| value.sdata_value().map(|number| number as u64))
    }

    pub(super) fn reference(&self, name: DwAt) -> Option<Self> {
        let entry = self.holder(name)?.own_reference(name)?;
        // A type may only be declared here, and defined in a type unit.
        entry.own_reference(gimli::DW_AT_signature).or(Some(entry))
    }

    pub(super) fn own_reference(&self, name: DwAt) -> Option<Self> {
        self.info.entry(match self.own(name)? {
            AttributeValue::UnitRef(offset) => EntryId { unit: self.unit, offset },
            AttributeValue::DebugInfoRef(offset) => {
                let mut units = self.info.units.iter().enumerate();
                units.find_map(|(unit, known)| {
                    Some(EntryId { unit, offset: offset.to_unit_offset(&known.header)? })
                })?
            }
            AttributeValue::DebugTypesRef(signature) => *self.info.signatures.get(&signature)?,
            _ => return None,
        })
    }

    pub(super) fn has(&self, name: DwAt) -> bool {
        self.holder(name).is_some()
    }

    fn text(&self, name: DwAt) -> Option<String> {
        let holder = self.holder(name)?;
        let text = holder.unit().attr_string(holder.own(name)?).ok()?;
        Some(text.to_string_lossy().ok()?.into_owned())
    }

    pub fn name(&self) -> Option<String> {
        self.text(gimli::DW_AT_name)
    }

    /// The name that the linker knows it by.
    pub fn symbol_name(&self) -> Option<String> {
        self.text(gimli::DW_AT_linkage_name).or_else(|| self.name())
    }

    /// The value of an enumerator, or of a variable that the compiler has made a constant.
    pub fn constant(&self) -> Option<u64> {
        self.number(gimli::DW_AT_const_value)
    }

    pub(super) fn children(&self) -> Vec<Self> {
        let mut children = Vec::new();
        let Ok(mut tree) = self.unit().entries_tree(Some(self.raw.offset())) else {
            return children;
        };
        let Ok(mut nodes) = tree.root().map(|root| root.children()) else { return children };
        while let Ok(Some(node)) = nodes.next() {
            children.push(Self::new(self.info, self.unit, node.entry().clone()));
        }
        children
    }

    pub(super) fn children_tagged(&self, tag: DwTag) -> Vec<Self> {
        self.children().into_iter().filter(|child| child.tag() == tag).collect()
    }

    /// The addresses of its code.
    pub fn ranges(&self) -> Vec<Range<u64>> {
        self.try_ranges().unwrap_or_default()
    }

    pub(super) fn try_ranges(&self) -> gimli::Result<Vec<Range<u64>>> {
        let (mut found, mut ranges) = (Vec::new(), self.unit().die_ranges(&self.raw)?);
        while let Some(range) = ranges.next()? {
            found.push(range.begin..range.end);
        }
        Ok(found)
    }

    /// Whether its unit was compiled so that a sanitizer traps. Only gcc notes its flags.
    pub fn traps_on_undefined_behaviour(&self) -> bool {
        let flags = self.producer();
        ["-fsanitize-undefined-trap-on-error", "-fsanitize-trap"]
            .iter()
            .any(|flag| flags.contains(flag))
    }

    /// Whether LLVM has optimised this function. Only then does it describe its calls.
    pub fn is_optimised_by_llvm(&self) -> bool {
        [gimli::DW_AT_call_all_calls, gimli::DW_AT_GNU_all_call_sites]
            .into_iter()
            .any(|it| self.has(it))
            && self.producer().contains("clang")
    }

    /// Whether nothing shows that another compiler has made `other`, or with other flags.
    pub fn is_built_like(&self, other: &Self) -> bool {
        let build = |it: &Self| (it.producer(), it.is_optimised_by_llvm());
        build(self) == build(other)
    }

    fn producer(&self) -> String {
        let root =
            self.info.entry(EntryId { unit: self.unit, offset: self.unit().header.root_offset() });
        root.and_then(|root| root.text(gimli::DW_AT_producer)).unwrap_or_default()
    }

    pub(super) fn language(&self) -> Option<gimli::DwLang> {
        let root = self.unit().entry(self.unit().header.root_offset()).ok()?;
        let Some(AttributeValue::Language(language)) = root.attr_value(gimli::DW_AT_language)
        else {
            return None;
        };
        Some(language)
    }
}
