//! Turns signals into an orderly stop.

use std::sync::atomic::AtomicBool;
#[cfg(unix)]
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

/// A flag that SIGINT, SIGTERM, SIGHUP, SIGUSR1 and SIGXCPU set from now on. Signals that were ignored at
/// start stay ignored, so that `nohup` works.
pub fn stop_flag() -> Arc<AtomicBool> {
    static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(catch_signals);
    Arc::clone(&FLAG)
}

/// The number of the latest signal that set the flag, or 0.
#[cfg(unix)]
static CAUGHT: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// The name of that signal.
pub fn caught() -> Option<&'static str> {
    #[cfg(unix)]
    return signal_hook::low_level::signal_name(CAUGHT.load(Ordering::Relaxed) as i32);
    #[cfg(not(unix))]
    None
}

fn catch_signals() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGUSR1, libc::SIGXCPU] {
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
