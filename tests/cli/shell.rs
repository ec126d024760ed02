//! Drives the real binary.

use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

pub use crate::counts::COUNTS;

/// A scratch folder in which commands run. Their arguments are split at spaces.
pub struct Shell(tempfile::TempDir);

pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.err);
        self.out
    }

    #[track_caller]
    pub fn number(self) -> u128 {
        self.ok().strip_suffix('\n').unwrap().parse().unwrap()
    }

    #[track_caller]
    pub fn json(self) -> Vec<serde_json::Value> {
        self.ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Expects the exit code, and `cause` on stderr.
    #[track_caller]
    pub fn exits(self, code: i32, cause: &str) -> Self {
        assert!(
            self.code == Some(code) && self.err.contains(cause),
            "{:?}: {}",
            self.code,
            self.err
        );
        self
    }

    /// As `exits`, with nothing on stdout.
    #[track_caller]
    pub fn fails(self, code: i32, cause: &str) -> Self {
        assert_eq!(self.out, "");
        self.exits(code, cause)
    }
}

impl Shell {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nqueens"));
        command.args(args.split_whitespace()).current_dir(self.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        self.command(args).output().unwrap().into()
    }

    pub fn spawn(&self, args: &str) -> Child {
        self.command(args).spawn().unwrap()
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, args: &str) -> Ran {
        self.write("stdin", input);
        self.command(args)
            .stdin(std::fs::File::open(self.path().join("stdin")).unwrap())
            .output()
            .unwrap()
            .into()
    }

    /// Estimates with ever larger budgets, from the least that this machine needs.
    pub fn estimates(&self, args: &str) -> impl Iterator<Item = Ran> {
        let run = move |i| self.run(&format!("estimate {args} --budget {}ms --json", 500 << i));
        (0..9).map(run).filter(|ran| !ran.err.contains("too small"))
    }

    /// An estimate from at least this many samples, or from the whole count.
    pub fn estimate(&self, args: &str, samples: u64) -> serde_json::Value {
        let mut lines = self.estimates(args).map(|ran| ran.json().remove(0));
        lines.find(|line| line["samples"].as_u64().is_none_or(|taken| taken >= samples)).unwrap()
    }

    /// Runs a command until `file` holds `text`, and then asks it to stop.
    #[cfg(unix)]
    pub fn stop_at(&self, args: &str, file: &str, text: &str) -> Ran {
        let child = self.spawn(args);
        await_until(|| self.read(file).contains(text));
        signal(&child, "TERM");
        finish(child)
    }

    /// Starts a POSIX shell script in which `$0` is the binary.
    pub fn script(&self, script: &str) -> Child {
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_nqueens")]).current_dir(self.path());
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path().join(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap_or_default()
    }

    pub fn files(&self) -> Vec<String> {
        let mut names: Vec<_> = self
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}

pub fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

pub fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -s {name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

/// Waits for something that a running command will bring about.
#[track_caller]
pub fn await_until(mut condition: impl FnMut() -> bool) {
    let began = std::time::Instant::now();
    while !condition() {
        assert!(began.elapsed().as_secs() < 120, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// A ledger's line, with its checksum.
pub fn seal(line: &str) -> String {
    format!("{line} {:08x}\n", crc32fast::hash(line.as_bytes()))
}

/// A ledger of the empty board of size `n` in which the first unit has the whole `total`.
pub fn made_up_ledger(n: u32, total: u128) -> String {
    let units = n.div_ceil(2);
    let header = format!(
        "nqueens-ledger 1 n={n} queens=- blocked=- algorithm=backtrack split-rows=1 symmetry=yes units={units} shard=0/1"
    );
    seal(&header) + &seal(&format!("done 0 1.5 {total}{}", " 0".repeat(units as usize - 1)))
}
