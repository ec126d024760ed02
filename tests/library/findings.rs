//! No total is wrong while one finding is legible, whatever else has become of the ledgers.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use nqueens::{Board, Counter, Error, Ledgers, Merged, Shard, Square};

/// No published count can expose a wrong total of this board.
fn counter() -> Counter {
    let blocked = ["g9", "c6", "a3", "e2"].map(|name| Square::from_name(name, 10).unwrap());
    Counter::new(Board::constrained(10, [], blocked).unwrap()).split_rows(2).threads(1)
}

const TOTAL: u128 = 474;

fn seal(line: &str) -> String {
    format!("{line} {:08x}", crc32fast::hash(line.as_bytes()))
}

fn write(path: PathBuf, lines: &[String]) -> PathBuf {
    std::fs::write(&path, lines.join("\n") + "\n").unwrap();
    path
}

fn lines_of(path: &Path) -> Vec<String> {
    std::fs::read_to_string(path).unwrap().lines().map(str::to_owned).collect()
}

/// The header of a real run of a shard, and its units with their counts.
fn counted(folder: &Path, shard: Shard) -> (String, Vec<(u64, i128)>) {
    let path = folder.join(format!("real-{}-{}", shard.index(), shard.count()));
    counter().shard(shard).ledger(&path).run().unwrap();
    let (lines, mut units) = (lines_of(&path), Vec::new());
    for line in lines.iter().filter(|line| line.starts_with("done")) {
        let words = Vec::from_iter(line.split(' '));
        let counts = words[3..words.len() - 1].iter().map(|count| count.parse::<i128>().unwrap());
        units.extend((words[1].parse::<u64>().unwrap()..).zip(counts));
    }
    (lines[0].clone(), units)
}

/// The lines of a run that counts every unit too high by `error`, in saves of a few units.
fn run(id: u32, units: &[(u64, i128)], error: i128) -> Vec<String> {
    let mut lines = vec![format!("run version=0.1.0 kernel=avx2 threads=1 host=h id={id:08x}")];
    for save in units.chunks(3) {
        lines.extend(save.iter().map(|(unit, count)| format!("done {unit} 0.1 {}", count + error)));
        lines.push("wall 0.3".to_owned());
    }
    lines.iter().map(|line| seal(line)).collect()
}

/// Loses, damages or copies a few lines, and the notes of runs most of all.
fn spoil(lines: &mut Vec<String>, random: &mut Rng) {
    for _ in 0..random.usize(..4) {
        let notes = (1..lines.len()).filter(|&at| !lines[at].starts_with("done"));
        let note = random.choice(Vec::from_iter(notes)).filter(|_| random.u8(..4) > 0);
        let run = (1..lines.len()).filter(|&at| lines[at].starts_with("run"));
        let run = random.choice(Vec::from_iter(run)).filter(|_| random.bool());
        let at = run.or(note).unwrap_or(random.usize(1..lines.len()));
        let byte = random.usize(..lines[at].len());
        match random.u8(..6) {
            0 | 1 => drop(lines.remove(at)),
            2 => lines[at].replace_range(byte..=byte, "~"),
            3 => lines[at] = "?".repeat(byte + 1),
            4 => lines.insert(at, lines[at].clone()),
            // Under a later run, a stray record could not be told from that run's own.
            _ => {
                let later = lines.iter().position(|line| line.contains("id=00000005"));
                lines.insert(random.usize(1..=later.unwrap_or(lines.len())), lines[at].clone());
                // To lose the original now would be to move the line.
                return;
            }
        }
    }
}

#[test]
fn no_total_is_wrong_while_one_finding_is_legible() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let whole = counted(folder, Shard::WHOLE);
    let halves = [0, 1].map(|index| counted(folder, Shard::new(index, 2).unwrap()));
    let (mut totals, mut refusals) = (0, 0);
    for seed in 0..std::env::var("NQUEENS_SEEDS").map_or(3000, |seeds| seeds.parse().unwrap()) {
        let random = &mut Rng::with_seed(seed);
        let mut files = Vec::new();
        let (header, units) = if random.bool() { &whole } else { &halves[1] };
        if *header != whole.0 {
            files.push([vec![halves[0].0.clone()], run(9, &halves[0].1, 0)].concat());
        }

        // Up to two sound runs, and then one that pauses once and fails.
        let (sound, failed) = units.split_at(random.choice([0, 6, units.len() - 2]).unwrap());
        let (before_pause, after_pause) = failed.split_at(random.usize(1..failed.len()));
        let mut ledger = vec![header.clone()];
        ledger.extend(
            sound.chunks(units.len() / 2).zip(1..).flat_map(|(units, id)| run(id, units, 0)),
        );
        ledger.extend([run(3, before_pause, 1), run(4, after_pause, 1)].concat());
        for _ in 0..random.usize(..3) {
            let len = if random.bool() { ledger.len() } else { random.usize(8..ledger.len()) };
            files.push(ledger[..len].to_vec());
        }
        if random.u8(..4) == 0 {
            let early = files.iter().take(usize::from(*header != whole.0)).chain([&ledger]);
            let early = write(folder.join("early"), &Vec::from_iter(early.flatten().cloned()));
            let merged = folder.join("merged");
            let out = std::fs::File::create(&merged).unwrap();
            Ledgers::read(&[early]).unwrap().write_merged(out).unwrap();
            files.push(lines_of(&merged));
        }
        let fault = format!("fault runs=00000003,00000004 host=h kernel=avx2 unit={}", failed[0].0);
        let fault = seal(&format!("{fault} recorded=1 recounted=0"));
        ledger.extend([fault.clone(), fault.clone()]);
        if random.bool() {
            ledger.extend(run(
                5,
                &failed[..random.usize(..=2 * failed.len()).min(failed.len())],
                0,
            ));
        }
        files.push(ledger);

        random.shuffle(&mut files);
        if random.u8(..4) == 0 && !files.concat().iter().any(|line| line.contains("recorded-cpu")) {
            files = vec![files.concat()];
        }
        files.iter_mut().for_each(|lines| spoil(lines, random));
        if !files.concat().contains(&fault) {
            continue;
        }
        let paths =
            files.iter().zip(0..).map(|(lines, i)| write(folder.join(format!("{i}")), lines));
        let paths = Vec::from_iter(paths);
        match Ledgers::read(&paths).and_then(|ledgers| ledgers.merge()) {
            Ok(Merged::Total(count)) => {
                assert_eq!(count.total, TOTAL, "seed {seed}: {files:#?}");
                totals += 1;
            }
            _ => refusals += 1,
        }
        // A ledger that has been resumed beside the finding is safe to read alone from then on.
        if seed % 10 == 5
            && let Ok(own) = Counter::resume(&paths[0])
            && paths.iter().fold(own.threads(1), Counter::skip).run().is_ok()
        {
            let alone = Counter::new(counter().board().clone()).skip(&paths[0]).threads(1).count();
            assert_eq!(alone.unwrap().total, TOTAL, "seed {seed}: {files:#?}");
        }
        // One more run must always put it right, unless two records that count disagree.
        if seed % 10 == 0 {
            let rest = folder.join(format!("rest-{seed}"));
            match paths.iter().fold(counter(), Counter::skip).ledger(&rest).count() {
                Err(Error::Mismatch(text)) if text.contains("disagree") => continue,
                count => assert_eq!(count.unwrap().total, TOTAL, "seed {seed}: {files:#?}"),
            }
            let merged = Ledgers::read(&[paths, vec![rest]].concat()).unwrap().merge();
            assert!(matches!(merged, Ok(Merged::Total(count)) if count.total == TOTAL), "{seed}");
        }
    }
    assert!(totals > 100 && refusals > 100, "{totals} totals, {refusals} refusals");
}

#[test]
fn a_finding_spares_other_shards_and_other_ledgers_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = [0, 1].map(|index| counted(folder.path(), Shard::new(index, 2).unwrap()));
    let fault = seal("fault runs=00000002 host=h kernel=avx2 unit=1 recorded=1 recounted=0");
    let files = [
        [vec![first.0], run(1, &first.1, 0)].concat(),
        [vec![second.0.clone()], run(2, &second.1, 1), vec![fault]].concat(),
        [vec![second.0], run(3, &second.1, 0)].concat(),
    ];
    let paths = [0, 1, 2].map(|i| write(folder.path().join(format!("{i}")), &files[i]));
    assert!(matches!(Ledgers::read(&paths[..2]).unwrap().merge(), Err(Error::Mismatch(_))));
    let merged = Ledgers::read(&paths).unwrap().merge();
    assert!(matches!(merged, Ok(Merged::Total(count)) if count.total == TOTAL));
}
