//! The lines of a ledger. `docs/ledger.md` is the specification.

use std::collections::HashMap;
use std::fmt::Write;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use itertools::Itertools;

use super::finding::Finding;
use crate::board::Board;
use crate::board::square::Square;
use crate::color_split::fillers::popcount::gpu::Usage;
use crate::engine::grain::Grain;
use crate::engine::record::Record;
use crate::job::shard::{Deal, Shard};
use crate::job::{Algorithm, Job, Method};
use crate::simd::Kernel;

pub(crate) const MAGIC: &str = "nqueens-ledger";
const VERSION: u32 = 1;

/// Closes a line that a crash left unfinished, so that it is not taken for damage.
pub(crate) const CUT_SHORT: &str = " (cut short)";

/// Bounds any sum of units: see [`Emit`](crate::engine::work::Emit).
pub(crate) const MAX_COUNT: u128 = 1 << 118;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Header {
    pub job: Job,
    /// Redundant: it catches a reader that would number the units differently.
    pub units: u64,
    pub shard: Shard,
    /// `Rings` wherever it makes no difference.
    pub deal: Deal,
}

/// What a run, or its part after a pause, noted as it began.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RunNote {
    /// The release of nqueens.
    pub version: String,
    /// Its source commit, if its build knew that.
    pub commit: Option<String>,
    /// The name of the kernel, which may be one that this release does not have.
    pub kernel: String,
    /// The card and the driver, if it used a GPU.
    pub gpu: Option<String>,
    /// The number of worker threads.
    pub threads: usize,
    /// The name of the machine.
    pub host: String,
    /// When it began, to the second. The first release did not note it.
    pub started: Option<SystemTime>,
    /// With the other fields, it tells the run from any other, whatever files hold it.
    pub(crate) id: Option<u32>,
    /// Whether it was asked for the count up to rotation and reflection.
    pub(crate) is_unique: bool,
    pub(crate) skipped: Skipped,
    /// It changes the cost of units.
    pub(crate) grain: Grain,
    /// The failed runs whose findings it had read. None of their records can follow its note.
    pub(crate) knows: Vec<u32>,
}

/// The part of its shard that a run left to other ledgers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Skipped {
    pub units: u64,
    /// Of the modelled cost.
    pub share: f64,
}

/// A field is one word, so the blanks of a card's name are written as `_`.
fn gpu_field(name: &Option<String>) -> String {
    name.as_ref().map_or(String::new(), |name| format!(" gpu={}", name.replace(' ', "_")))
}

fn gpu_name(word: &str) -> String {
    word.replace('_', " ")
}

impl RunNote {
    pub(crate) fn here(kernel: Kernel, gpu: Option<String>, threads: usize) -> Self {
        let word = |text: &str| text.replace(|c: char| !c.is_ascii_graphic(), "_");
        Self {
            gpu: gpu.map(|name| gpu_name(&word(&name))),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            commit: option_env!("NQUEENS_COMMIT").map(word),
            kernel: kernel.to_string(),
            threads,
            host: word(&crate::system::host_name()),
            ..Self::default()
        }
        .begun_anew()
    }

    pub(crate) fn begun_anew(self) -> Self {
        Self { started: Some(SystemTime::now()), id: Some(fastrand::u32(..)), ..self }
    }

    pub(crate) fn text(&self) -> String {
        let Self { version, commit, kernel, threads, host, started, id, grain, .. } = self;
        let Skipped { units, share } = &self.skipped;
        let mut text =
            format!("run version={version} kernel={kernel} threads={threads} host={host}");
        let started =
            started.filter(|&time| time >= UNIX_EPOCH).map(humantime::format_rfc3339_seconds);
        text.extend(started.map(|time| format!(" started={time}")));
        text.extend(commit.as_ref().map(|commit| format!(" commit={commit}")));
        text += &gpu_field(&self.gpu);
        if *units > 0 {
            text += &format!(" skipped={units} skipped-share={share:.6}");
        }
        if let Grain::Blocks { laps } = grain {
            text += &format!(" lanes={laps}");
        }
        if self.is_unique {
            text += " unique=yes";
        }
        if !self.knows.is_empty() {
            text += &format!(" knows={}", id_list(&self.knows));
        }
        text.extend(id.map(|id| format!(" id={id:08x}")));
        text
    }

    /// Whether a line that is not valid may be what damage has left of a run's note.
    pub(crate) fn resembles(line: &str) -> bool {
        ["version=", "threads=", "started=", "unique="].iter().any(|part| line.contains(part))
    }

    fn parse(settings: &HashMap<&str, &str>) -> Option<Self> {
        let text = |name| settings.get(name).map(|value| value.replace(char::is_control, "_"));
        let units = text("skipped").and_then(|units| units.parse().ok());
        let share = text("skipped-share").and_then(|share| share.parse().ok());
        let skipped = units.zip(share.filter(|share| (0.0..=1.0).contains(share)));
        Some(Self {
            version: text("version").unwrap_or_default(),
            commit: text("commit"),
            gpu: text("gpu").as_deref().map(gpu_name),
            kernel: text("kernel")?,
            threads: text("threads")?.parse().ok()?,
            host: text("host").unwrap_or_default(),
            id: text("id").and_then(|id| u32::from_str_radix(&id, 16).ok()),
            knows: settings.get("knows").and_then(|list| ids(list)).unwrap_or_default(),
            is_unique: settings.get("unique") == Some(&"yes"),
            grain: match text("lanes").map(|laps| laps.parse::<u16>()) {
                Some(Ok(laps @ 1..)) => Grain::Blocks { laps: laps.into() },
                _ => Grain::Units,
            },
            started: text("started").and_then(|time| humantime::parse_rfc3339(&time).ok()),
            skipped: skipped.map(|(units, share)| Skipped { units, share }).unwrap_or_default(),
        })
    }
}

/// What a run's checks on itself came to, short of a wrong count.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Guards {
    /// How many of its units it recounted by the audit's method.
    pub recounted: u64,
    /// How many of its tables changed in memory. Their units were counted again.
    pub memory_faults: u64,
    pub gpu: Usage,
}

impl std::ops::AddAssign for Guards {
    fn add_assign(&mut self, other: Self) {
        self.recounted = self.recounted.saturating_add(other.recounted);
        self.memory_faults = self.memory_faults.saturating_add(other.memory_faults);
        self.gpu += other.gpu;
    }
}

/// What a run recorded, and how long it took.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Tally {
    pub wall: Duration,
    pub units: u64,
    pub cpu: Duration,
    pub guards: Guards,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.wall = self.wall.saturating_add(other.wall);
        self.units = self.units.saturating_add(other.units);
        self.cpu = self.cpu.saturating_add(other.cpu);
        self.guards += other.guards;
    }
}

/// Work that was counted more than once, by different runs, and came out equal.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Repeats {
    /// How many counts there were beyond the first of each unit, and their CPU time.
    pub units: u64,
    pub cpu: Duration,
    /// How many units were counted on more than one host, and with more than one kernel.
    pub other_host: u64,
    pub other_kernel: u64,
}

/// A line after the header.
#[derive(Debug, PartialEq)]
pub(crate) enum Entry {
    Run(RunNote),
    Done(Record),
    /// What has passed since the run's last such line. `set_up` is part of its records' CPU time.
    Wall {
        time: Duration,
        set_up: Duration,
        guards: Guards,
    },
    Fault(Finding),
    /// In a merged ledger: all that a run did, which its records no longer show.
    Tally(Tally),
    /// In a merged ledger: the counts that were left out.
    Repeated(Repeats),
}

pub(crate) fn with_checksum(line: String) -> String {
    format!("{line} {:08x}\n", crc32fast::hash(line.as_bytes()))
}

/// The line without its checksum, if that is right.
pub(crate) fn verified(line: &str) -> Option<&str> {
    let (text, checksum) = line.rsplit_once(' ')?;
    let is_hex = |digit: u8| matches!(digit, b'0'..=b'9' | b'a'..=b'f');
    let is_well_formed = checksum.len() == 8 && checksum.bytes().all(is_hex);
    let is_right = u32::from_str_radix(checksum, 16) == Ok(crc32fast::hash(text.as_bytes()));
    (is_well_formed && is_right).then_some(text)
}

pub(crate) fn settings<'a>(words: impl Iterator<Item = &'a str>) -> HashMap<&'a str, &'a str> {
    words.filter_map(|word| word.split_once('=')).collect()
}

pub(crate) fn brief(time: Duration) -> String {
    format!("{:.*}", if time.as_secs() == 0 { 6 } else { 2 }, time.as_secs_f64())
}

fn seconds(word: &str) -> Option<Duration> {
    // A thousand years at most, so that sums cannot overflow.
    Duration::try_from_secs_f64(word.parse().ok()?).ok().filter(|time| time.as_secs() < 1 << 35)
}

pub(crate) fn board_fields(board: &Board) -> String {
    let [queens, blocked] =
        board.names().map(|names| if names.is_empty() { "-".into() } else { names });
    format!("n={} queens={queens} blocked={blocked}", board.size())
}

pub(crate) fn board_of(settings: &HashMap<&str, &str>) -> Option<Board> {
    let n = settings.get("n")?.parse().ok()?;
    let squares = |field| {
        let names = settings.get(field)?.split(',').filter(|&name| name != "-");
        names.map(|name| Square::from_name(name, n).ok()).collect::<Option<Vec<_>>>()
    };
    Board::constrained(n, squares("queens")?, squares("blocked")?).ok()
}

impl Header {
    /// How its job was dealt, unless it is the whole job.
    pub fn division(&self) -> Option<Deal> {
        (self.shard != Shard::WHOLE).then_some(self.deal)
    }

    pub fn line(&self) -> String {
        let Method { algorithm, split_rows, symmetry } = self.job.method;
        with_checksum(format!(
            "{MAGIC} {VERSION} {} algorithm={algorithm} split-rows={} symmetry={} units={} shard={}{}",
            board_fields(&self.job.board),
            split_rows.map_or("-".to_owned(), |rows| rows.to_string()),
            if symmetry { "yes" } else { "no" },
            self.units,
            self.shard,
            if self.deal == Deal::Rings { String::new() } else { format!(" deal={}", self.deal) },
        ))
    }

    pub(crate) fn is_one(line: &str) -> bool {
        line.split(' ').next() == Some(MAGIC)
    }

    /// Whether this could be the start of a header in this format.
    pub(crate) fn could_begin_with(text: &str) -> bool {
        // A crash can leave NUL bytes in place of what was not synced.
        let start = format!("{MAGIC} {VERSION} n=");
        let text = text.trim_end_matches('\0');
        (start.starts_with(text) || text.starts_with(&start))
            && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
    }

    /// Whether a line that is not valid may be what damage has left of a header.
    pub(crate) fn resembles(line: &str) -> bool {
        let parts = [MAGIC, "queens=", "blocked=", "algorithm=", "units=", "shard="];
        parts.iter().any(|part| line.contains(part))
    }

    /// Whether a line has a valid checksum, so that it says what its writer meant.
    pub(crate) fn is_intact(line: &str) -> bool {
        Self::is_one(line) && verified(line).is_some()
    }

    pub(crate) fn parse(line: &str) -> Result<Self, String> {
        if line.replace('\0', "").contains(MAGIC) && line.contains("n\0q\0") {
            return Err("the ledger was saved as UTF-16; save it as UTF-8".into());
        } else if !Self::is_one(line) {
            return Err("not an nqueens ledger".into());
        } else if line.contains('\r') {
            return Err("the ledger's lines end in carriage returns alone; save it with Unix or Windows line ends".into());
        }
        match line.split(' ').nth(1).and_then(|word| word.parse::<u32>().ok()) {
            Some(version) if version > VERSION => Err(format!(
                "the ledger has format {version}, but this release reads up to {VERSION}; use a newer nqueens"
            )),
            _ => verified(line)
                .and_then(Self::parse_settings)
                .ok_or_else(|| "the ledger's header (line 1) is damaged".into()),
        }
    }

    fn parse_settings(text: &str) -> Option<Self> {
        let settings = settings(text.split(' '));
        let get = |name| settings.get(name).copied();
        let algorithm = get("algorithm")?.parse().ok().filter(|&it| it != Algorithm::Auto)?;
        let split_rows = get("split-rows")?.parse().ok();
        let symmetry = get("symmetry")? == "yes";
        let job = Job::new(&board_of(&settings)?, algorithm, split_rows, symmetry);
        let (units, shard) = (get("units")?.parse().ok()?, get("shard")?.parse().ok()?);
        let is_sound =
            job.method.symmetry == symmetry && split_rows.is_some() == algorithm.has_subtrees();
        let deal = get("deal").map_or(Ok(Deal::Rings), str::parse).ok()?;
        is_sound.then_some(Self { job, units, shard, deal })
    }
}

impl Entry {
    pub fn line(&self) -> String {
        with_checksum(match self {
            Self::Run(note) => note.text(),
            Self::Done(Record { first, counts, cpu, .. }) => {
                let mut line = format!("done {first} {}", brief(*cpu));
                for count in counts {
                    let _ = write!(line, " {count}");
                }
                line
            }
            Self::Wall { time, set_up, guards } => {
                let mut line = format!("wall {}", brief(*time));
                if !set_up.is_zero() {
                    line += &format!(" set-up={}", brief(*set_up));
                }
                line + &guards.fields()
            }
            Self::Fault(Finding {
                host,
                kernel,
                gpu,
                is_cell,
                unit,
                recorded,
                recounted,
                runs,
            }) => {
                let gpu = gpu_field(gpu);
                let of = if *is_cell { " of=cell" } else { "" };
                let runs = id_list(runs);
                format!(
                    "fault runs={runs} host={host} kernel={kernel} unit={unit} recorded={recorded} recounted={recounted}{gpu}{of}"
                )
            }
            // Three entries start with `wall`. Their fields tell them apart.
            Self::Tally(Tally { wall, units, cpu, guards }) => {
                let [wall, cpu] = [*wall, *cpu].map(brief);
                format!("wall {wall} recorded={units} recorded-cpu={cpu}{}", guards.fields())
            }
            Self::Repeated(Repeats { units, cpu, other_host, other_kernel }) => {
                let others = [("other-host", *other_host), ("other-kernel", *other_kernel)];
                format!(
                    "wall 0 repeated={units} repeated-cpu={}{}",
                    brief(*cpu),
                    unless_zero(others)
                )
            }
        })
    }

    /// Parses a line whose checksum has been verified and taken off. `None` if it is no entry, or
    /// names a unit from `units` on.
    pub fn parse(text: &str, units: u64) -> Option<Self> {
        let mut words = text.split_ascii_whitespace();
        match words.next()? {
            "done" => {
                let (first, cpu): (u64, _) = (words.next()?.parse().ok()?, seconds(words.next()?)?);
                let counts: Vec<i128> = words.map(count).collect::<Option<_>>()?;
                let fits = !counts.is_empty() && first.checked_add(counts.len() as u64)? <= units;
                fits.then_some(Self::Done(Record { first, counts, cpu, ..Record::default() }))
            }
            "run" => RunNote::parse(&settings(words)).map(Self::Run),
            "wall" => Some(Self::parse_wall(seconds(words.next()?)?, &settings(words))),
            "fault" => {
                let settings = settings(words);
                let text = |name| Some(settings.get(name)?.replace(char::is_control, "_"));
                Some(Self::Fault(Finding {
                    host: text("host")?,
                    kernel: text("kernel")?,
                    gpu: text("gpu").as_deref().map(gpu_name),
                    is_cell: settings.get("of") == Some(&"cell"),
                    unit: text("unit")?.parse().ok()?,
                    recorded: text("recorded")?.parse().ok()?,
                    recounted: text("recounted")?.parse().ok()?,
                    runs: ids(settings.get("runs")?)?,
                }))
            }
            _ => None,
        }
    }

    fn parse_wall(wall: Duration, settings: &HashMap<&str, &str>) -> Self {
        let time = |name| settings.get(name).and_then(|word| seconds(word)).unwrap_or_default();
        let number = |name| settings.get(name).and_then(|word| word.parse::<u64>().ok());
        let [recounted, memory_faults, other_host, other_kernel] =
            ["recounted", "memory-faults", "other-host", "other-kernel"]
                .map(|name| number(name).unwrap_or(0));
        let checked = number("gpu-checked").unwrap_or(0);
        let gpu = Usage { busy: time("gpu-busy"), worth: time("gpu-worth"), checked };
        let guards = Guards { recounted, memory_faults, gpu };
        if let Some(units) = number("repeated") {
            Self::Repeated(Repeats { units, cpu: time("repeated-cpu"), other_host, other_kernel })
        } else if let Some(units) = number("recorded") {
            Self::Tally(Tally { wall, units, cpu: time("recorded-cpu"), guards })
        } else {
            Self::Wall { time: wall, set_up: time("set-up"), guards }
        }
    }
}

impl Guards {
    fn fields(self) -> String {
        let mut fields =
            unless_zero([("recounted", self.recounted), ("memory-faults", self.memory_faults)]);
        if self.gpu != Usage::default() {
            let ([busy, worth], checked) =
                ([self.gpu.busy, self.gpu.worth].map(brief), self.gpu.checked);
            fields += &format!(" gpu-busy={busy} gpu-worth={worth} gpu-checked={checked}");
        }
        fields
    }
}

/// The fields that are not zero, each with a space in front.
fn unless_zero(fields: [(&str, u64); 2]) -> String {
    let given = fields.into_iter().filter(|&(_, number)| number > 0);
    given.map(|(name, number)| format!(" {name}={number}")).collect()
}

fn id_list(ids: &[u32]) -> String {
    ids.iter().map(|id| format!("{id:08x}")).join(",")
}

fn ids(list: &str) -> Option<Vec<u32>> {
    list.split(',').map(|id| u32::from_str_radix(id, 16).ok()).collect()
}

fn count(word: &str) -> Option<i128> {
    // Nearly all counts fit in 64 bits, which are much quicker to parse.
    let count = word.parse::<i64>().map(i128::from).or_else(|_| word.parse()).ok()?;
    (count.unsigned_abs() < MAX_COUNT).then_some(count)
}
