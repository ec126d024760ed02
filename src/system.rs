//! What the operating system knows: CPU time, free memory and cores.

use std::path::Path;
use std::time::Duration;

/// Measures the CPU time of the thread that holds it.
pub(crate) struct Stopwatch(Duration);

impl Stopwatch {
    pub fn start() -> Self {
        Self(thread_time())
    }

    pub fn elapsed(&self) -> Duration {
        thread_time().saturating_sub(self.0)
    }

    /// The time so far; the watch starts again.
    pub fn lap(&mut self) -> Duration {
        let start = std::mem::replace(&mut self.0, thread_time());
        self.0.saturating_sub(start)
    }
}

#[cfg(unix)]
fn thread_time() -> Duration {
    use rustix::time::{ClockId, clock_gettime};
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Wall time stands in.
#[cfg(not(unix))]
fn thread_time() -> Duration {
    static START: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    START.get_or_init(std::time::Instant::now).elapsed()
}

/// The bytes that this process could still take, by the machine and by its cgroups.
pub(crate) fn free_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let machine = Some(system.available_memory()).filter(|&bytes| bytes > 0).unwrap_or(u64::MAX);
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    free_in_cgroups(Path::new("/sys/fs/cgroup"), &groups).map_or(machine, |free| free.min(machine))
}

/// The least room in the process's own cgroup and those above it. Batch schedulers set their
/// limits there, not at the root.
fn free_in_cgroups(root: &Path, groups: &str) -> Option<u64> {
    let free = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, limit, usage, cache) = match controllers {
            "" => (root.to_owned(), "memory.max", "memory.current", ""),
            "memory" => {
                (root.join("memory"), "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
            }
            _ => return None,
        };
        let free_in = |group: &Path| {
            let read = |file| std::fs::read_to_string(root.join(group).join(file)).ok();
            let number = |file| read(file)?.trim().parse::<u64>().ok();
            // Cached files count as used, but give way.
            let stats = read("memory.stat").unwrap_or_default();
            let cached = stats.lines().filter_map(|line| line.strip_prefix(cache)?.split_once(' '));
            let cached =
                cached.filter(|(name, _)| matches!(*name, "active_file" | "inactive_file"));
            let cached: u64 = cached.filter_map(|(_, bytes)| bytes.parse::<u64>().ok()).sum();
            Some(number(limit)?.saturating_sub(number(usage)?.saturating_sub(cached)))
        };
        Path::new(group).ancestors().filter_map(free_in).min()
    });
    free.min()
}

/// The CPUs that this thread may use: one of each physical core first, then their siblings. Empty
/// where threads cannot be pinned.
#[cfg(target_os = "linux")]
pub(crate) fn cores() -> Vec<usize> {
    use rustix::thread::{CpuSet, sched_getaffinity};
    let Ok(allowed) = sched_getaffinity(None) else { return Vec::new() };
    let mut seen = std::collections::HashMap::new();
    let mut cores: Vec<(u32, usize)> = Vec::new();
    for cpu in (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)) {
        let siblings = format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list");
        let earlier =
            seen.entry(std::fs::read_to_string(&siblings).unwrap_or(siblings)).or_insert(0);
        cores.push((*earlier, cpu));
        *earlier += 1;
    }
    cores.sort_unstable();
    cores.into_iter().map(|(_, cpu)| cpu).collect()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn cores() -> Vec<usize> {
    Vec::new()
}

/// Keeps this thread on one of [`cores`].
#[cfg(target_os = "linux")]
pub(crate) fn pin(cpu: usize) -> std::io::Result<()> {
    let mut only = rustix::thread::CpuSet::new();
    only.set(cpu);
    Ok(rustix::thread::sched_setaffinity(None, &only)?)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn pin(_cpu: usize) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_cgroup_sets_the_free_memory() {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("job/memory.max", "1000\n"),
            ("job/memory.current", "700\n"),
            ("job/memory.stat", "anon 500\ninactive_file 150\nactive_file 50\n"),
            ("job/step/memory.max", "max\n"),
            ("job/step/memory.current", "600\n"),
            ("memory/old/memory.limit_in_bytes", "400\n"),
            ("memory/old/memory.usage_in_bytes", "100\n"),
        ] {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        assert_eq!(free_in_cgroups(root.path(), "0::/job/step\n"), Some(500));
        assert_eq!(free_in_cgroups(root.path(), "5:cpu:/job\n4:memory:/old\n"), Some(300));
        assert_eq!(free_in_cgroups(root.path(), "0::/\n"), None);
    }
}
