//! What the user says of the chip that a program runs on.

use std::collections::BTreeMap;
use std::ops::Range;

use binary::svd::Devices;

use crate::Error;

/// The memory map of a chip, as far as the program does not show it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Chip {
    /// Addresses that read as any value. Constant addresses outside of memory do so anyway.
    pub devices: Vec<Range<u64>>,
    /// The names of registers, by address.
    pub registers: BTreeMap<u64, String>,
    /// The RAM; by default, what lies from an image's variables up to its first `sp`.
    pub ram: Vec<Range<u64>>,
    /// Where the first byte of a raw image lies, which is also where it starts.
    pub load_address: Option<u64>,
}

impl Chip {
    pub(super) fn is_described(&self) -> bool {
        !self.devices.is_empty() || !self.ram.is_empty()
    }
}

/// The `chip` with the devices in the `text` of a CMSIS-SVD file, which errors call `file`.
pub fn with_svd(mut chip: Chip, file: &str, text: &str) -> Result<Chip, Error> {
    let found = Devices::parse(text).map_err(|cause| Error::Input { file: file.into(), cause })?;
    chip.devices.extend(found.ranges);
    chip.registers.extend(found.registers);
    Ok(chip)
}
