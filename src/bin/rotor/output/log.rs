//! `-v`: prints what the runtime and the engines tell `tracing`.

use std::io;

use tracing::Level;
use tracing_subscriber::fmt::time::uptime;

use super::progress;

/// Level 1 has the phases, passes and tasks, and level 2 each new depth too.
pub fn start(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::DEBUG,
        _ => Level::TRACE,
    };
    let stderr = || {
        progress::erase();
        io::stderr()
    };
    let log = tracing_subscriber::fmt().with_max_level(level).with_writer(stderr);
    // A failure to write has nowhere to be reported.
    log.log_internal_errors(false).with_timer(uptime()).with_target(false).with_level(false).init();
}
