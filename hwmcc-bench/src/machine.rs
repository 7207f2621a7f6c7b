//! Says which machine a result is from, since times from two cannot be compared.

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

const BYTES_PER_GB: f64 = 1024.0 * 1024.0 * 1024.0;

pub fn describe() -> String {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted);
    format!(
        "{}, {} cores, {:.0} GB, {} {}",
        system.cpus().first().map_or("unknown processor", |cpu| cpu.brand().trim()),
        std::thread::available_parallelism().map_or(1, usize::from),
        system.total_memory() as f64 / BYTES_PER_GB,
        std::env::consts::OS,
        std::env::consts::ARCH
    )
}
