//! The most memory that the process holds during one run. Only Linux can start that figure afresh.

use std::fs;

pub struct Peak {
    is_fresh: bool,
}

impl Peak {
    pub fn start() -> Self {
        Self { is_fresh: fs::write("/proc/self/clear_refs", "5").is_ok() }
    }

    pub fn bytes(&self) -> Option<u64> {
        let status = fs::read_to_string("/proc/self/status").ok().filter(|_| self.is_fresh)?;
        let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
        Some(1024 * kibibytes.parse::<u64>().ok()?)
    }
}
