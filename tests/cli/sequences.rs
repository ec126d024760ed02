//! Seeded sequences of commands and accidents on one folder. After every step, each printed line is
//! a direct count of what it names, the commands' verdicts agree, and the order of arguments is
//! nothing.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use nqueens::{Board, Counter, Square};

use crate::ledger::falsify;
use crate::questions::puzzle;
use crate::shell::{Ran, Shell};

/// Each kind of question: its heading, and its options.
const KINDS: [(&str, &str); 5] = [
    ("all solutions", ""),
    ("unique solutions", "--unique"),
    ("all solutions; blocked a1", "--blocked a1"),
    ("solutions by the column of the top row's queen", "--by-column"),
    ("solutions of board files", "--boards"),
];

/// The line for size `n` under a heading, from counts that have no ledger.
fn direct(heading: &str, n: u32) -> String {
    let count = |board: Board| {
        Counter::new(board).threads(1).unique(heading == KINDS[1].0).count().unwrap().total
    };
    let empty = Board::new(n).unwrap();
    let counts = match KINDS.iter().position(|kind| kind.0 == heading).unwrap() {
        0 | 1 => vec![count(empty)],
        2 => vec![count(empty.with_blocked(Square::new(n - 1, 0)).unwrap())],
        _ => (0..n)
            .map(|column| count(empty.clone().with_queen(Square::new(0, column)).unwrap()))
            .collect(),
    };
    counts.iter().fold(n.to_string(), |line, count| format!("{line} {count}"))
}

struct Trial {
    shell: Shell,
    random: Rng,
    log: String,
    /// By file: the count of the puzzle that it held when it was last asked for.
    puzzles: BTreeMap<String, String>,
    /// The questions that the folder must answer, unless damage has hidden them: a heading, and a
    /// size or file.
    asked: BTreeSet<(String, String)>,
    is_damaged: bool,
}

impl Trial {
    fn run(&mut self, command: &str) -> Ran {
        self.log += &format!("{command}\n");
        self.shell.run(command)
    }

    /// Holds every line to a direct count, and returns the questions that they answer.
    fn check_lines(&self, ran: &Ran, stated: Option<&str>) -> BTreeSet<(String, String)> {
        let noted = ran.err.lines().find_map(|line| line.strip_prefix("note: the question is: "));
        let (mut heading, mut answered) = (stated.or(noted), BTreeSet::new());
        for line in ran.out.lines() {
            if let Some(new) = line.strip_prefix("# ") {
                heading = Some(new);
                continue;
            }
            let words = Vec::from_iter(line.split(' '));
            let (kind, name, expected) = if let Some(count) =
                words.get(1).and_then(|path| self.puzzles.get(path.trim_start_matches("./")))
            {
                (KINDS[4].0, words[1].trim_start_matches("./"), format!("{count} {}", words[1]))
            } else {
                let kind = heading.unwrap_or(if words.len() > 2 { KINDS[3].0 } else { KINDS[0].0 });
                (kind, words[0], direct(kind, words[0].parse().unwrap()))
            };
            // Damage to the record can bring back what a file held before it was edited.
            let is_stale = self.is_damaged && kind == KINDS[4].0 && ran.code == Some(2);
            assert!(line == expected || is_stale, "{}{}", self.log, ran.out);
            answered.insert((kind.to_owned(), name.to_owned()));
        }
        answered
    }

    fn ledgers(&self) -> Vec<String> {
        let names =
            self.shell.path().join("q").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        let paths = BTreeSet::from_iter(names.map(|name| format!("q/{}", name.display())));
        paths.into_iter().filter(|path| !path.ends_with(".nqueens")).collect()
    }

    fn ask(&mut self) {
        let ((heading, options), n) = (KINDS[self.random.usize(..5)], self.random.u32(5..8));
        let (name, question) = if options == "--boards" {
            let (name, column) = (format!("p{}", n % 2), self.random.usize(..6));
            self.shell.write(&name, puzzle(column));
            let spelled = format!("--boards {}{name}", ["", "./"][self.random.usize(..2)]);
            self.puzzles.insert(name.clone(), ["0", "1", "1", "1", "1", "0"][column].to_owned());
            (name, spelled)
        } else {
            (n.to_string(), format!("{n}..{n} {options}"))
        };
        let how = [
            "",
            "",
            "--shard 0/2",
            "--shard 1/2",
            "--shard 2/3",
            "--algorithm sparse",
            "--shard 0/1",
        ];
        let how = how[self.random.usize(..how.len())];
        let ran = self.run(&format!("count {question} --ledger-dir q {how}"));
        self.check_lines(&ran, Some(heading));
        self.asked.insert((heading.to_owned(), name));
        if ran.code == Some(0) && (!how.contains("--shard") || how.contains("0/1")) {
            assert_eq!(self.run("merge q").code, Some(0), "{}", self.log);
        }
    }

    /// Counts a shard into a single ledger: in the folder under a name of its own, or beside it.
    fn count_single(&mut self, step: usize) {
        let (n, kind) = (self.random.u32(5..8), KINDS[self.random.usize(..2)]);
        let name = [format!("old{step}"), format!("q/foreign{step}"), format!("q/q{n}.ledger")];
        let name = &name[self.random.usize(..3)];
        if self.shell.read(name).is_empty() {
            let shard = self.random.u32(..2);
            self.run(&format!("count {n} {} --shard {shard}/2 --ledger {name}", kind.1)).ok();
            self.asked.insert((kind.0.to_owned(), n.to_string()));
        }
        if name.starts_with("old") {
            let before = self.run(&format!("merge {name} q"));
            let after = self.run(&format!("merge q {name}"));
            assert_eq!((before.code, before.out), (after.code, after.out), "{}", self.log);
            self.resume(&format!("--skip {name}"));
        }
    }

    fn have_accident(&mut self, step: usize) {
        let ledgers = self.ledgers();
        let [Some(one), Some(other)] = [(); 2].map(|()| self.random.choice(&ledgers).cloned())
        else {
            return;
        };
        let (text, copy) = (self.shell.read(&one), format!("q/copy{step}"));
        let accident = self.random.usize(..8);
        self.log += &format!("accident {accident} to {one}, with {other}\n");
        self.is_damaged |= accident < 4;
        match accident {
            0 | 1 => {
                let path = if accident == 0 { &one } else { "q/queue.nqueens" };
                let mut bytes = self.shell.read(path).into_bytes();
                let at = self.random.usize(..=bytes.len());
                bytes.get_mut(at).into_iter().for_each(|byte| *byte = b'~');
                self.shell.write(path, bytes);
            }
            2 => self.shell.write(&copy, text + &self.shell.read(&other)),
            3 if text.contains("\ndone ") && !text.contains('~') => {
                self.shell.write(&copy, falsify(&text).0)
            }
            4 => {
                std::fs::rename(self.shell.path().join(one), self.shell.path().join(copy)).unwrap()
            }
            _ => self.shell.write(&copy, text),
        }
    }

    /// A count of the whole folder leaves nothing unfinished, and `merge` agrees with it.
    fn resume(&mut self, options: &str) {
        let counted = self.run(&format!("count --ledger-dir q {options}"));
        let answered = self.check_lines(&counted, None);
        let merged = self.run("merge q");
        assert_eq!(
            counted.code == Some(0),
            merged.code == Some(0),
            "{}{}{}",
            self.log,
            counted.err,
            merged.err
        );
        if counted.code == Some(0) {
            assert_eq!(counted.out, merged.out, "{}", self.log);
        }
        if !self.is_damaged {
            assert_eq!(
                (counted.code, &answered),
                (Some(0), &self.asked),
                "{}{}",
                self.log,
                counted.err
            );
        }
    }

    fn check_verdicts(&mut self) {
        let merged = self.run("merge q");
        let answered = self.check_lines(&merged, None);
        if !self.is_damaged {
            let code = if answered == self.asked { 0 } else { 3 };
            assert!(
                answered.is_subset(&self.asked) && merged.code == Some(code),
                "{}{}",
                self.log,
                merged.err
            );
        }
        // Unfinished work is no fault, and a folder without a question has nothing to merge.
        let fault = |ran: &Ran| {
            ran.code.filter(|&code| code % 3 > 0 && !ran.err.contains("holds no question"))
        };
        for command in ["status q", "audit q --sample 1"] {
            let ran = self.run(command);
            if !merged.err.contains("holds no question") {
                assert_eq!(fault(&ran), fault(&merged), "{}{}{}", self.log, ran.err, merged.err);
            }
        }
    }
}

#[test]
fn after_any_commands_every_line_answers_what_it_names_and_all_verdicts_agree() {
    let seeds = std::env::var("NQUEENS_SEEDS").map_or(12, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut trial = Trial {
            shell: Shell::new(),
            random: Rng::with_seed(seed),
            log: format!("seed {seed}\n"),
            puzzles: BTreeMap::new(),
            asked: BTreeSet::new(),
            is_damaged: false,
        };
        trial.ask();
        for step in 0..12 {
            match trial.random.usize(..8) {
                0..=2 => trial.ask(),
                3 | 4 => trial.count_single(step),
                5 | 6 => trial.have_accident(step),
                _ => trial.resume(""),
            }
            trial.check_verdicts();
        }
    }
}
