//! Files that hold only the contents of memory: raw bytes, and Intel HEX.

use std::collections::BTreeMap;

use ihex::Record;

use super::{Image, Segment};
use crate::isa::Extensions;
use crate::ranges::RangeSet;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Whether a file that starts with these `bytes` is Intel HEX.
pub fn is_hex(bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii_start();
    text.strip_prefix(b":").is_some_and(|rest| rest.iter().take(8).all(u8::is_ascii_hexdigit))
}

impl Image {
    /// The image for the ISA string `isa`. Its first byte lies at `address`, or where a HEX file says.
    pub fn raw(bytes: &[u8], address: Option<u64>, isa: &str) -> Result<Self, String> {
        let (mut segments, entry) = match is_hex(bytes) {
            true => read_hex(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes))?,
            false => {
                (vec![Segment { address: 0, size: bytes.len() as u64, bytes: bytes.into() }], None)
            }
        };
        let first = segments.first().filter(|it| it.size > 0).ok_or("it holds no bytes")?.address;
        let moved = |at: u64| at.wrapping_sub(first).saturating_add(address.unwrap_or(first));
        segments.iter_mut().for_each(|it| it.address = moved(it.address));
        let all: RangeSet = segments.iter().map(Segment::range).collect();
        let xlen = if isa.starts_with("rv64") { 64 } else { 32 };
        if segments.iter().any(|it| it.range().end >= btor2::word::mask(xlen)) {
            return Err(format!("it does not fit the address space of RV{xlen}"));
        }
        Ok(Self {
            xlen,
            extensions: Extensions::of(isa),
            entry: moved(entry.unwrap_or(first)),
            segments,
            initialised: all.clone(),
            constant: all.clone(),
            code: all.clone(),
            mapped: all,
            is_raw: true,
            ..Self::default()
        })
    }
}

/// The segments in the order of their addresses, and the entry if a record gives it.
fn read_hex(text: &[u8]) -> Result<(Vec<Segment>, Option<u64>), String> {
    let (mut records, mut base, mut entry) = (BTreeMap::new(), 0, None);
    let lines = btor2::lines(text).map(String::from_utf8_lossy).zip(1..);
    for (line, number) in lines.filter(|(line, _)| !line.trim().is_empty()) {
        let record = Record::from_record_string(line.trim());
        match record.map_err(|cause| format!("line {number}: {cause}"))? {
            Record::Data { offset, value } => {
                _ = records.insert((base + u64::from(offset), number), value)
            }
            Record::ExtendedSegmentAddress(segment) => base = u64::from(segment) << 4,
            Record::ExtendedLinearAddress(upper) => base = u64::from(upper) << 16,
            Record::StartSegmentAddress { cs, ip } => {
                entry = Some((u64::from(cs) << 4) + u64::from(ip))
            }
            Record::StartLinearAddress(address) => entry = Some(address.into()),
            Record::EndOfFile => return Ok((joined(records)?, entry)),
        }
    }
    Err("it is cut off: there is no end-of-file record".into())
}

/// `records` has the bytes by their address and their line.
fn joined(records: BTreeMap<(u64, usize), Vec<u8>>) -> Result<Vec<Segment>, String> {
    let mut segments = Vec::<Segment>::new();
    for ((address, line), bytes) in records.into_iter().filter(|it| !it.1.is_empty()) {
        let size = bytes.len() as u64;
        match segments.last_mut() {
            Some(last) if last.range().end > address => {
                return Err(format!(
                    "line {line}: another record has given the byte at {address:#x}"
                ));
            }
            Some(last) if last.range().end == address => {
                last.bytes.extend(bytes);
                last.size += size;
            }
            _ => segments.push(Segment { address, size, bytes }),
        }
    }
    Ok(segments)
}
