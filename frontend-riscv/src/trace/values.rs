//! Values as their source types read them.

use binary::dwarf::{DebugInfo, Member, Shape, Type};
use btor2::word::signed;

/// How much of a value is read, and how many of its parts are shown.
pub const MAX_BYTES: u64 = 256;
const MAX_PARTS: usize = 32;
const MAX_DEPTH: u32 = 4;

/// The bytes of a value, the lowest first. One that is not known is `None`.
pub type Bytes = [Option<u8>];

pub fn show(debug: &DebugInfo, of: &Type, bytes: &Bytes) -> String {
    Printer { debug, bytes }.part(of, 0, None, MAX_DEPTH)
}

struct Printer<'a> {
    debug: &'a DebugInfo,
    bytes: &'a Bytes,
}

impl Printer<'_> {
    fn part(&self, of: &Type, first_bit: u64, bits: Option<u64>, depth: u32) -> String {
        match &of.shape {
            Shape::Array(_) | Shape::Record(_) if depth == 0 => "{...}".into(),
            Shape::Array(element) => {
                let offsets = (0..of.size).step_by(element.size.max(1) as usize);
                braced(offsets.map(|at| {
                    self.part(
                        element,
                        first_bit.saturating_add(at.saturating_mul(8)),
                        None,
                        depth - 1,
                    )
                }))
            }
            Shape::Record(record) => {
                braced(self.debug.members(*record).into_iter().map(|member| {
                    let value = self.part(
                        &member.of,
                        first_bit.saturating_add(member.first_bit),
                        member.bits,
                        depth - 1,
                    );
                    member.name.map_or(value.clone(), |name| format!("{name} = {value}"))
                }))
            }
            _ => self
                .scalar(of, first_bit, bits.unwrap_or(of.size.saturating_mul(8)))
                .unwrap_or("?".into()),
        }
    }

    fn scalar(&self, of: &Type, first_bit: u64, width: u64) -> Option<String> {
        let bit =
            |at: u64| Some(u128::from((*self.bytes.get((at / 8) as usize)?)? >> (at % 8) & 1));
        let mut bits =
            (first_bit..first_bit.checked_add(width).filter(|_| (1..=128).contains(&width))?).rev();
        let number = bits.try_fold(0, |high, at| Some(high << 1 | bit(at)?))?;
        Some(match (&of.shape, width) {
            (Shape::Integer { is_signed: true }, ..=64) => {
                signed(number as u64, width as u32).to_string()
            }
            (Shape::Integer { is_signed: true }, _) => (number as i128).to_string(),
            (Shape::Integer { .. } | Shape::Boolean, _) => number.to_string(),
            (Shape::Float, 32) => float(f32::from_bits(number as u32), number),
            (Shape::Float, 64) => float(f64::from_bits(number as u64), number),
            _ => format!("{number:#x}"),
        })
    }
}

/// The shortest decimal that reads back as the same number. A NaN shows its bits.
fn float(value: impl Copy + Into<f64> + std::fmt::Debug, bits: u128) -> String {
    if value.into().is_nan() { format!("nan({bits:#x})") } else { format!("{value:?}") }
}

fn braced(parts: impl Iterator<Item = String>) -> String {
    let mut parts: Vec<String> = parts.take(MAX_PARTS + 1).collect();
    parts.iter_mut().skip(MAX_PARTS).for_each(|last| *last = "...".into());
    format!("{{{}}}", parts.join(", "))
}

/// The innermost element or field that holds a byte of an object: the path to it, such as
/// `[2].next`, its type and its offset. A record with bit-fields there stays whole, and
/// padding is nothing.
pub fn part_at(debug: &DebugInfo, of: &Type, offset: u64) -> Option<(String, Type, u64)> {
    let (mut path, mut of, mut start) = (String::new(), of.clone(), 0);
    for _ in 0..2 * MAX_DEPTH {
        let rest = offset - start;
        let holds = |member: &Member| {
            (member.first_bit / 8..(member.first_bit / 8).saturating_add(member.of.size))
                .contains(&rest)
        };
        (of, start) = match &of.shape {
            Shape::Array(element) if element.size > 0 => {
                path += &format!("[{}]", rest / element.size);
                (Type::clone(element), offset - rest % element.size)
            }
            Shape::Record(record) if !debug.is_union(*record) => {
                let member = debug.members(*record).into_iter().find(holds)?;
                if member.bits.is_some() {
                    break;
                }
                path.extend(member.name.map(|name| format!(".{name}")));
                (member.of, start + member.first_bit / 8)
            }
            _ => break,
        };
    }
    Some((path, of, start))
}
