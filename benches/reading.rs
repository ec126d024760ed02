//! The time and memory that commands take to read the ledgers of Q(30): 39 million units, one a
//! record, in the order in which blocks finish them. Linux only; it needs 3 GB of disk and a few
//! minutes.
//!
//! `NQUEENS_OTHER` names another build to run on the same files. No command may take more than a
//! quarter more time or memory than in the last release.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

const N: u64 = 30;
/// A block's laps advance together, one unit of each in a round. It has this many.
const LAPS: u64 = 512;
/// A made-up total that passes the checks on Q(30).
const TOTAL: u128 = 339_000_000_000_000_000_000;

fn sealed(line: &str) -> String {
    format!("{line} {:08x}\n", crc32fast::hash(line.as_bytes()))
}

/// The units of the job, from the header of a real run.
fn units(folder: &Path) -> Fallible<u64> {
    let path = folder.join("header");
    let counter = nqueens::Counter::new(nqueens::Board::new(N as u32)?).ledger(&path);
    // Planning may take its time, and the run then stops at once.
    let flag = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    let raised = std::sync::Arc::clone(&flag);
    let _ = counter
        .cancel_on(flag)
        .on_progress(move |_| raised.store(true, std::sync::atomic::Ordering::Relaxed))
        .run();
    Ok(nqueens::Ledgers::read(&[path])?.status().0.units)
}

/// Writes a finished job. Its blocks take laps from all over a stretch of units, as real ones do.
fn write_job(folder: &Path, units: u64, shards: u64) -> Fallible {
    let mut files = Vec::new();
    for shard in 0..shards {
        let mut file = BufWriter::new(File::create(folder.join(format!("{shard}.ledger")))?);
        let job = format!(
            "n={N} queens=- blocked=- algorithm=color-split split-rows=- symmetry=yes units={units}"
        );
        let deal = if shards > 1 { " deal=blocks" } else { "" };
        let header = sealed(&format!("nqueens-ledger 1 {job} shard={shard}/{shards}{deal}"));
        let run = sealed(&format!(
            "run version=0.1.0 kernel=avx512 threads=64 host=example lanes={LAPS} id={shard:08x}"
        ));
        file.write_all((header + &run).as_bytes())?;
        files.push(file);
    }
    let (each, mut random, mut block) = (TOTAL / u128::from(units), fastrand::Rng::with_seed(0), 0);
    for first in (0..units / N).step_by(6 * LAPS as usize) {
        let mut laps = Vec::from_iter(first..(first + 6 * LAPS).min(units / N));
        random.shuffle(&mut laps);
        for laps in laps.chunks_mut(LAPS as usize) {
            laps.sort_unstable();
            let file = &mut files[block % shards as usize];
            for round in 0..N {
                for unit in laps.iter().map(|lap| N * lap + round) {
                    let count = if unit == 0 { each + TOTAL % u128::from(units) } else { each };
                    file.write_all(sealed(&format!("done {unit} 1.25 {count}")).as_bytes())?;
                }
                file.write_all(sealed("wall 10.00").as_bytes())?;
            }
            block += 1;
        }
    }
    Ok(files.iter_mut().try_for_each(BufWriter::flush)?)
}

/// The wall seconds of a command, and its peak memory in megabytes.
fn measure(program: &str, args: &[&str], folder: &Path) -> Fallible<(f64, f64)> {
    let began = Instant::now();
    let mut command = Command::new(program);
    let mut child =
        command.args(args).arg(folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let mut peak_kib = 0.0;
    let status = loop {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        peak_kib = peak.unwrap_or(peak_kib);
        if let Some(status) = child.try_wait()? {
            break status;
        }
        std::thread::sleep(Duration::from_millis(10));
    };
    assert!(
        status.success() || args[0] == "audit" && status.code() == Some(3),
        "{args:?}: {status}"
    );
    Ok((began.elapsed().as_secs_f64(), peak_kib * 1024.0 / 1e6))
}

fn main() -> Fallible {
    let units = units(tempfile::tempdir()?.path())?;
    let other = std::env::var("NQUEENS_OTHER").ok();
    for shards in [1, 256] {
        let folder = tempfile::tempdir()?;
        write_job(folder.path(), units, shards)?;
        // The counts are made up, so the audit is stopped as soon as it has read them.
        for (name, args) in [
            ("status", &["status"][..]),
            ("resume", &["count", "--dry-run", "--ledger-dir"]),
            ("merge", &["merge"]),
            ("merge --report", &["merge", "--report"]),
            ("audit", &["audit", "--time-limit", "1ms"]),
        ] {
            let (seconds, megabytes) = measure(env!("CARGO_BIN_EXE_nqueens"), args, folder.path())?;
            print!("{name:14} of {shards:3} ledgers: {seconds:5.1} s, {megabytes:4.0} MB");
            if let Some(other) = &other {
                let theirs = measure(other, args, folder.path())?;
                let ratios = (seconds / theirs.0, megabytes / theirs.1);
                print!(
                    "; the other {:5.1} s, {:4.0} MB: {:.2} and {:.2}",
                    theirs.0, theirs.1, ratios.0, ratios.1
                );
            }
            println!();
        }
    }
    Ok(())
}
