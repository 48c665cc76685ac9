//! Runs a program and measures it.

use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use wait4::Wait4;

/// What a finished process used.
pub struct Usage {
    pub status: ExitStatus,
    /// User and system time.
    pub cpu: Duration,
    /// The most memory that was resident at once.
    pub peak_bytes: u64,
}

/// Runs `command` to its end, and discards its standard output.
pub fn measure(command: &mut Command) -> Result<Usage> {
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn();
    let child = child.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let wait4::ResUse { status, rusage } = child.wait4()?;
    Ok(Usage { status, cpu: rusage.utime + rusage.stime, peak_bytes: rusage.maxrss })
}
