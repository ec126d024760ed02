//! Turns signals into an orderly stop.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

/// A flag that SIGINT, SIGTERM, SIGHUP and SIGUSR1 set from now on. Signals that were ignored at
/// start stay ignored, so that `nohup` works.
pub fn stop_flag() -> Arc<AtomicBool> {
    static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(catch_signals);
    Arc::clone(&FLAG)
}

/// The number of the latest signal that set the flag, or 0.
static CAUGHT: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

#[cfg(unix)]
const STOPPING: [(libc::c_int, &str); 4] = [
    (libc::SIGINT, "SIGINT"),
    (libc::SIGTERM, "SIGTERM"),
    (libc::SIGHUP, "SIGHUP"),
    (libc::SIGUSR1, "SIGUSR1"),
];
#[cfg(not(unix))]
const STOPPING: [(i32, &str); 0] = [];

/// The name of that signal.
pub fn caught() -> Option<&'static str> {
    STOPPING
        .iter()
        .find(|(signal, _)| *signal as usize == CAUGHT.load(Ordering::Relaxed))
        .map(|&(_, name)| name)
}

fn catch_signals() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    for (signal, _) in STOPPING {
        if !is_ignored(signal) {
            let _ = signal_hook::flag::register_usize(signal, Arc::clone(&CAUGHT), signal as usize);
            // If this fails the signal kills, which a ledger also survives.
            let _ = signal_hook::flag::register(signal, Arc::clone(&flag));
        }
    }
    flag
}

/// Makes a write past `ulimit -f` fail like one to a full disk, instead of killing the process.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(libc::SIGXFSZ, Arc::default());
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`. With a null new action, the call only writes the
    // current one to it.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
