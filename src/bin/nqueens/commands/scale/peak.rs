//! The most memory that the process holds during one run. Only Linux can start that figure afresh.

use std::fs;

pub fn during<T>(run: impl FnOnce() -> T) -> (T, Option<u64>) {
    let is_fresh = fs::write("/proc/self/clear_refs", "5").is_ok();
    let result = run();
    (result, if is_fresh { bytes() } else { None })
}

fn bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(1024 * kibibytes.parse::<u64>().ok()?)
}
