//! Reads where a chip has its devices, and what their registers are called, from CMSIS-SVD.

use std::collections::BTreeMap;
use std::ops::Range;

use roxmltree::{Document, Node};

use crate::parse_number;
use crate::ranges::extent;

/// With their arrays spelt out. The largest vendors' files have a tenth of this.
const MAX_REGISTERS: usize = 1 << 20;
/// How many clusters may lie in each other, and how many elements may derive from each other.
const MAX_DEPTH: usize = 16;

#[derive(Default)]
pub struct Devices {
    pub ranges: Vec<Range<u64>>,
    /// Such as `USART1.DR`, by address. Of several at one address, the first counts.
    pub registers: BTreeMap<u64, String>,
    count: usize,
}

/// An element, which has what it lacks from the one that it is derived from.
#[derive(Clone, Copy)]
struct Element<'a>(Node<'a, 'a>);

impl Devices {
    /// An error starts with its line.
    pub fn parse(text: &str) -> Result<Self, String> {
        let document =
            Document::parse(text).map_err(|error| format!("line {}: {error}", error.pos().row))?;
        let (device, mut devices) = (Element(document.root_element()), Self::default());
        let list =
            device.child("peripherals").ok_or_else(|| device.error("it has no <peripherals>"))?;
        let bits = device.size(32)?;
        for peripheral in list.children("peripheral") {
            for (name, offset) in peripheral.instances(&mut devices.count)? {
                let base = peripheral.required("baseAddress")?.saturating_add(offset);
                for block in peripheral.children("addressBlock") {
                    let start = base.saturating_add(block.required("offset")?);
                    devices.ranges.push(extent(start, block.required("size")?));
                }
                if let Some(registers) = peripheral.child("registers") {
                    devices.add_registers(
                        registers,
                        &name,
                        (base, peripheral.size(bits)?),
                        MAX_DEPTH,
                    )?;
                }
            }
        }
        Ok(devices)
    }

    fn add_registers(
        &mut self,
        parent: Element,
        prefix: &str,
        (base, bits): (u64, u64),
        depth: usize,
    ) -> Result<(), String> {
        let depth = depth.checked_sub(1).ok_or_else(|| parent.error("clusters nest too deeply"))?;
        for member in parent.children("register").into_iter().chain(parent.children("cluster")) {
            for (name, offset) in member.instances(&mut self.count)? {
                let address =
                    base.saturating_add(member.required("addressOffset")?).saturating_add(offset);
                let name = format!("{prefix}.{name}");
                if member.0.has_tag_name("cluster") {
                    self.add_registers(member, &name, (address, member.size(bits)?), depth)?;
                    continue;
                }
                // Address blocks are optional, and often too short.
                let bits = member.size(bits)?;
                self.ranges.push(extent(address, bits.div_ceil(8)));
                self.registers.entry(address).or_insert(name);
            }
        }
        Ok(())
    }
}

impl Element<'_> {
    fn error(self, cause: &str) -> String {
        format!("line {}: {cause}", self.0.document().text_pos_at(self.0.range().start).row)
    }

    fn own_children(self, tag: &str) -> impl Iterator<Item = Self> {
        self.0.children().filter(move |it| it.has_tag_name(tag)).map(Self)
    }

    fn name(self) -> Option<String> {
        self.own_children("name").next().map(Self::text)
    }

    fn origin(&self) -> Option<Self> {
        let path = self.0.attribute("derivedFrom")?;
        let sibling =
            self.0.parent()?.children().map(Self).find(|it| it.name().as_deref() == Some(path));
        let inner = |outer: Self, name| {
            outer.0.descendants().map(Self).find(|it| it.name().as_deref() == Some(name))
        };
        sibling.or_else(|| path.split('.').try_fold(Self(self.0.document().root()), inner))
    }

    fn children(self, tag: &str) -> Vec<Self> {
        let lineage = std::iter::successors(Some(self), Self::origin).take(MAX_DEPTH);
        lineage
            .map(|it| Vec::from_iter(it.own_children(tag)))
            .find(|it| !it.is_empty())
            .unwrap_or_default()
    }

    fn child(self, tag: &str) -> Option<Self> {
        self.children(tag).first().copied()
    }

    fn text(self) -> String {
        self.0.text().unwrap_or_default().trim().into()
    }

    fn required(self, tag: &str) -> Result<u64, String> {
        let lacks = || self.error(&format!("<{}> has no <{tag}>", self.0.tag_name().name()));
        let child = self.child(tag).ok_or_else(lacks)?;
        let text = child.text();
        let number = match text.trim_start_matches('+') {
            binary if binary.starts_with('#') => u64::from_str_radix(&binary[1..], 2).ok(),
            other => parse_number(other),
        };
        number.ok_or_else(|| child.error(&format!("<{tag}> holds no number")))
    }

    /// The bits of its registers, or else the `inherited` number.
    fn size(self, inherited: u64) -> Result<u64, String> {
        if self.child("size").is_some() { self.required("size") } else { Ok(inherited) }
    }

    /// The name and the offset of each element, if this is an array. They add to `count`.
    fn instances(self, count: &mut usize) -> Result<Vec<(String, u64)>, String> {
        let name = self.child("name").ok_or_else(|| self.error("a <name> is missing"))?.text();
        let (length, stride) = match self.child("dim") {
            Some(_) => (self.required("dim")?, self.required("dimIncrement")?),
            None => (1, 0),
        };
        *count = count.saturating_add(length as usize);
        if *count > MAX_REGISTERS {
            return Err(self.error(&format!("there are more than {MAX_REGISTERS} registers")));
        }
        let indices = self.child("dimIndex").map(Self::text).unwrap_or_default();
        let listed: Vec<&str> = indices.split(',').map(str::trim).collect();
        let index = |at: u64| match indices
            .split_once('-')
            .map(|it| (it.0.parse::<u64>(), it.0.as_bytes()))
        {
            Some((Ok(first), _)) => first.saturating_add(at).to_string(),
            Some((_, &[letter])) => char::from(letter.wrapping_add(at as u8)).into(),
            _ => listed
                .get(at as usize)
                .filter(|it| !it.is_empty())
                .map_or(at.to_string(), |&it| it.into()),
        };
        Ok((0..length)
            .map(|at| (name.replace("%s", &index(at)), at.saturating_mul(stride)))
            .collect())
    }
}
