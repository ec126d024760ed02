//! Tells the library its source commit, for ledgers to note. A packager may set `NQUEENS_COMMIT`.

use std::path::Path;
use std::process::Command;

const SOURCE: [&str; 3] = ["src", "Cargo.toml", "Cargo.lock"];

fn git(args: &[&str]) -> Option<String> {
    let output =
        Command::new("git").args(args).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}

fn main() {
    println!("cargo::rerun-if-env-changed=NQUEENS_COMMIT");
    // Inside someone else's repository, git would name their commit. And a debug build is rebuilt
    // too often to wait for one.
    if std::env::var_os("NQUEENS_COMMIT").is_some()
        || !Path::new(".git").exists()
        || std::env::var_os("PROFILE").is_some_and(|profile| profile == "debug")
    {
        return;
    }
    SOURCE.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
    let Some(commit) = git(&["rev-parse", "--short=12", "HEAD"]) else { return };
    let changes = git(&[&["status", "--porcelain", "--"], &SOURCE[..]].concat());
    let is_dirty = changes.is_some_and(|changes| !changes.is_empty());
    println!("cargo::rustc-env=NQUEENS_COMMIT={commit}{}", if is_dirty { "-dirty" } else { "" });
    // A commit goes on naming unchanged source, whatever follows it. Only a dirty build gains a
    // name.
    let log = git(&["rev-parse", "--git-path", "logs/HEAD"]);
    if let Some(log) = log.filter(|log| is_dirty && Path::new(log).exists()) {
        println!("cargo::rerun-if-changed={log}");
    }
}
