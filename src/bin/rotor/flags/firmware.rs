//! The flags that describe a chip.

use std::ops::Range;
use std::path::PathBuf;

use clap::Args;
use rotor::Chip;

#[derive(Args)]
pub struct Firmware {
    /// Addresses that read as any value, as START..END or START+SIZE
    #[arg(long, value_name = "RANGE", value_parser = range, help_heading = "Firmware")]
    device: Vec<Range<u64>>,
    /// Take devices, and the names of their registers, from this CMSIS-SVD file
    #[arg(long, value_name = "FILE", help_heading = "Firmware")]
    pub svd: Option<PathBuf>,
    /// The RAM of an image [default: from its variables up to its first sp]
    #[arg(long, value_name = "RANGE", value_parser = range, help_heading = "Firmware")]
    ram: Vec<Range<u64>>,
    /// Where a raw image lies, and starts
    #[arg(long, value_name = "ADDRESS", value_parser = number, help_heading = "Firmware")]
    load_address: Option<u64>,
}

impl Firmware {
    pub fn chip(self) -> Result<Chip, rotor::Error> {
        let mut chip = Chip::default();
        (chip.devices, chip.ram, chip.load_address) = (self.device, self.ram, self.load_address);
        self.svd.into_iter().try_fold(chip, rotor::with_svd)
    }
}

/// As in a linker script, `K` and `M` multiply it.
fn number(text: &str) -> Result<u64, String> {
    let text = text.trim().replace('_', "");
    let units = [(['k', 'K'], 1 << 10), (['m', 'M'], 1 << 20)];
    let scaled =
        units.into_iter().find_map(|(letters, unit)| Some((text.strip_suffix(letters)?, unit)));
    let (digits, unit) = scaled.unwrap_or((&text, 1));
    riscv::parse_number(digits)
        .and_then(|it| it.checked_mul(unit))
        .ok_or(format!("`{text}` is no number such as 0x2000 or 8K"))
}

fn range(text: &str) -> Result<Range<u64>, String> {
    let range = match (text.split_once(".."), text.split_once('+')) {
        (Some((start, end)), _) => number(start)?..number(end)?,
        (_, Some((start, size))) => number(start)?..number(start)?.saturating_add(number(size)?),
        _ => return Err("a range is START..END or START+SIZE".into()),
    };
    if range.is_empty() { Err("the range is empty".into()) } else { Ok(range) }
}
