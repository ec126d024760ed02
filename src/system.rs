//! What the operating system knows: CPU time, free memory and cores.

use std::num::NonZero;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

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

/// Asking the system takes as long as a good part of a small count. So for a moment after each
/// answer, the thread is taken to have gone on running.
#[cfg(unix)]
fn thread_time() -> Duration {
    use std::cell::Cell;

    use rustix::time::{ClockId, clock_gettime};
    const MOMENT: Duration = Duration::from_micros(100);
    thread_local!(static LATEST: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) });
    let now = Instant::now();
    let (asked, time) =
        LATEST.get().filter(|&(asked, _)| now - asked < MOMENT).unwrap_or_else(|| {
            (now, clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default())
        });
    LATEST.set(Some((asked, time)));
    time + (now - asked)
}

/// Wall time stands in.
#[cfg(not(unix))]
fn thread_time() -> Duration {
    static START: OnceLock<Instant> = OnceLock::new();
    START.get_or_init(Instant::now).elapsed()
}

/// How many CPUs the process may use, which is the default number of threads.
pub fn cpus() -> usize {
    static CPUS: OnceLock<usize> = OnceLock::new();
    *CPUS.get_or_init(|| {
        // Only the standard library sees a quota on a parent cgroup. Slurm need not enforce what it
        // grants.
        let in_quota = std::thread::available_parallelism().ok();
        let granted = std::env::var("SLURM_CPUS_ON_NODE").ok().and_then(|cpus| cpus.parse().ok());
        [in_quota, granted]
            .into_iter()
            .flatten()
            .map(NonZero::get)
            .fold(num_cpus::get(), usize::min)
    })
}

/// The name of the CPU, as in `AMD EPYC 9654 96-Core Processor`.
pub fn cpu_model() -> String {
    static MODEL: LazyLock<String> = LazyLock::new(|| {
        let mut system = sysinfo::System::new();
        system.refresh_cpu_list(sysinfo::CpuRefreshKind::nothing());
        let brand =
            system.cpus().first().map(|cpu| cpu.brand().trim()).filter(|brand| !brand.is_empty());
        brand.unwrap_or(std::env::consts::ARCH).to_owned()
    });
    MODEL.clone()
}

/// The name of this machine.
pub(crate) fn host_name() -> String {
    sysinfo::System::host_name().unwrap_or_default()
}

/// The bytes that some workers could still take.
pub(crate) struct FreeMemory {
    pub bytes: u64,
    /// What leaves the machine usable for others.
    pub fair_share: u64,
    /// Past the process's own limits, an allocation fails.
    pub in_limits: u64,
    /// The name of the tightest of those, if there is one.
    limit: Option<&'static str>,
}

impl FreeMemory {
    /// For work that is too small to ask.
    pub const UNKNOWN: Self =
        Self { bytes: u64::MAX, fair_share: u64::MAX, in_limits: u64::MAX, limit: None };

    pub fn for_workers(threads: usize) -> Self {
        let mut system = sysinfo::System::new();
        system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
        // What macOS calls available includes memory that is in active use.
        let unused = system.total_memory().saturating_sub(system.used_memory());
        let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let in_machine = if unused > 0 { unused } else { u64::MAX };
        let in_cgroups = free_in_cgroups(Path::new("/sys/fs/cgroup"), &groups).unwrap_or(u64::MAX);
        let (in_limits, limit) = free_in_limits(threads).unzip();
        let in_limits = in_limits.unwrap_or(u64::MAX);
        let bytes = in_machine.min(in_cgroups).min(in_limits);
        Self { bytes, fair_share: bytes.min(in_machine / 2), in_limits, limit }
    }

    /// The name of the process's own limit that leaves no room for so many bytes, if there is one.
    pub fn limit_against(&self, needed: u64) -> Option<&'static str> {
        if needed > self.in_limits { self.limit } else { None }
    }
}

/// A size to three or four figures, rounded up so that it is enough when it is given back.
pub fn rounded_up(bytes: u64) -> bytesize::ByteSize {
    let unit = (1_u64 << (bytes.max(1).ilog2() / 10 * 10)) as f64;
    bytesize::ByteSize(((10.0 * bytes as f64 / unit + 0.01).ceil() / 10.0 * unit).ceil() as u64)
}

static HAS_SINGLE_ARENA: AtomicBool = AtomicBool::new(false);

/// Says that the program has told glibc to give its threads no arenas of their own.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub fn note_single_arena() {
    HAS_SINGLE_ARENA.store(true, Relaxed);
}

/// The room under `ulimit -v` and `ulimit -d`, and the name of the tighter one. They count address
/// space, of which stacks, glibc's arenas and growing lists reserve more than they use.
#[cfg(unix)]
fn free_in_limits(threads: usize) -> Option<(u64, &'static str)> {
    use rustix::process::{Resource, getrlimit};
    const STACK_BYTES: u64 = 2 << 20;
    const ARENA_BYTES: u64 = 64 << 20;
    let has_arenas = cfg!(target_env = "gnu") && !HAS_SINGLE_ARENA.load(Relaxed);
    let free = |resource, usage: &str, arena: u64| {
        let limit = getrlimit(resource).current?;
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let used = status
            .lines()
            .find_map(|line| line.strip_prefix(usage)?.split_whitespace().next()?.parse().ok());
        let free = limit.saturating_sub(1024 * used.unwrap_or(0) + STACK_BYTES * threads as u64);
        // A thread that finds no room for an arena shares one, so arenas need at most half.
        let free = free - (arena * threads as u64).min(free / 2);
        Some(free - free / 8)
    };
    let in_space = free(Resource::As, "VmSize:", if has_arenas { ARENA_BYTES } else { 0 });
    let in_data = free(Resource::Data, "VmData:", 0);
    [in_space.zip(Some("ulimit -v")), in_data.zip(Some("ulimit -d"))].into_iter().flatten().min()
}

#[cfg(not(unix))]
fn free_in_limits(_threads: usize) -> Option<(u64, &'static str)> {
    None
}

/// The least room in the process's own cgroup and those above it. Batch schedulers set their
/// limits there, not at the root.
fn free_in_cgroups(root: &Path, groups: &str) -> Option<u64> {
    let free = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, limit, usage, cache) = match controllers {
            "" => (root.to_owned(), "memory.max", "memory.current", ""),
            // One hierarchy may have several controllers.
            _ if controllers.split(',').any(|name| name == "memory") => {
                (root.join(controllers), "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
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
            // Above `memory.high` a process is throttled to a crawl.
            let limit = [limit, "memory.high"].into_iter().filter_map(number).min()?;
            Some(limit.saturating_sub(number(usage)?.saturating_sub(cached)))
        };
        Path::new(group).ancestors().filter_map(free_in).min()
    });
    free.min()
}

/// A function that keeps the calling thread on the CPU for a worker's number, and says whether it
/// could. Workers get one CPU of each physical core first, and then their siblings.
#[cfg(target_os = "linux")]
pub(crate) fn pinner() -> Option<impl Fn(usize) -> bool + Sync> {
    use itertools::Itertools;
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    let allowed = sched_getaffinity(None).ok()?;
    let core = |cpu: &usize| {
        let siblings = format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list");
        std::fs::read_to_string(&siblings).unwrap_or(siblings)
    };
    let cores = (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).into_group_map_by(core);
    let ranked = cores.into_values().flat_map(|siblings| siblings.into_iter().enumerate());
    let cpus = ranked.sorted().collect_vec();
    Some(move |worker: usize| {
        let mut only = CpuSet::new();
        only.set(cpus[worker % cpus.len()].1);
        sched_setaffinity(None, &only).is_ok()
    })
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn pinner() -> Option<fn(usize) -> bool> {
    None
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
            ("soft/memory.max", "max\n"),
            ("soft/memory.high", "900\n"),
            ("soft/memory.current", "100\n"),
            ("memory/old/memory.limit_in_bytes", "400\n"),
            ("cpu,memory/both/memory.limit_in_bytes", "70\n"),
            ("cpu,memory/both/memory.usage_in_bytes", "10\n"),
            ("memory/old/memory.usage_in_bytes", "100\n"),
        ] {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        assert_eq!(free_in_cgroups(root.path(), "0::/job/step\n"), Some(500));
        assert_eq!(free_in_cgroups(root.path(), "5:cpu:/job\n4:memory:/old\n"), Some(300));
        assert_eq!(free_in_cgroups(root.path(), "4:cpu,memory:/both\n"), Some(60));
        assert_eq!(free_in_cgroups(root.path(), "0::/soft\n"), Some(800));
        assert_eq!(free_in_cgroups(root.path(), "0::/\n"), None);
    }
}
