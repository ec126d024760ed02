//! Seeded properties of the three parsers: solutions, boards and ledgers.

use std::collections::BTreeMap;

use crate::shell::{Shell, utf16};
use fastrand::Rng;
use nqueens::{Algorithm, Board, Counter, Ledgers, Lister, Merged, Square};

/// Up to 40 of `characters`, and in every third text some others among them.
fn noise(characters: &str, random: &mut Rng) -> String {
    let (characters, is_wild) = (Vec::from_iter(characters.chars()), random.u8(..3) == 0);
    let len = random.usize(..=40);
    let next = |_| match random.u8(..4) {
        0 if is_wild => random.char(' '..),
        1 if is_wild => random.char(' '..='ÿ'),
        _ => characters[random.usize(..characters.len())],
    };
    (0..len).map(next).collect()
}

/// The text as some editor would save it.
fn saved(text: &str, random: &mut Rng) -> Vec<u8> {
    let text = text.replace('\n', ["\n", "\r\n", "\r"][random.usize(..3)]);
    match random.u8(..3) {
        0 => text.into_bytes(),
        1 => format!("\u{feff}{text}").into_bytes(),
        _ => utf16(&text),
    }
}

/// Styles of a grid: what goes before, between and after the cells of a row, and the open square.
const STYLES: [[&str; 4]; 7] = [
    ["", "", "", "."],
    ["", " ", " ", "_"],
    ["", ",", "", "."],
    ["| ", " | ", " |", " "],
    ["\"", "\";\"", "\"", "-"],
    ["│", " ", "│", "."],
    ["", "\t", "", "."],
];

fn grid(
    n: usize,
    [before, between, after, open]: [&str; 4],
    mark: impl Fn(usize, usize) -> Option<&'static str>,
) -> String {
    let row =
        |row| Vec::from_iter((0..n).map(|column| mark(row, column).unwrap_or(open))).join(between);
    (0..n).map(|i| format!("{before}{}{after}\n", row(i))).collect()
}

const FORMS: usize = 10 + STYLES.len();

fn spell(columns: &[usize], form: usize) -> String {
    let (n, rows) = (columns.len(), || columns.iter().copied().enumerate());
    let matrix = || {
        Vec::from_iter(
            columns
                .iter()
                .map(|&queen| Vec::from_iter((0..n).map(|column| u8::from(column == queen)))),
        )
    };
    let gap = |len: usize| if len == 0 { String::new() } else { len.to_string() };
    match form {
        0 => format!("q = {columns:?};\n"),
        1 => format!("{:?}\n", Vec::from_iter(rows())),
        2 => format!("{:?}\n", matrix()),
        3 => format!("{:?}\n", matrix()).replace("], ", "]\n ").replace(',', ""),
        4 => columns.iter().map(|column| (column + 1).to_string()).collect::<String>() + "\n",
        5 => {
            Vec::from_iter(columns.iter().map(|&column| gap(column) + "Q" + &gap(n - 1 - column)))
                .join("/")
                + "\n"
        }
        6 => {
            rows()
                .map(|(row, column)| format!("{}{} ", char::from(b'a' + column as u8), n - row))
                .collect::<String>()
                + "\n"
        }
        7 => format!("{columns:?}\n").replace(['[', ']', ','], ""),
        8 => format!("{columns:?}\n").replace(['[', ']', ' '], ""),
        9 => rows().map(|(row, column)| format!("{row} {column}\n")).collect::<String>() + "\n",
        _ => grid(n, STYLES[form - 10], |row, column| (columns[row] == column).then_some("♛")),
    }
}

fn solutions(n: u32) -> Vec<Vec<usize>> {
    let all = Lister::new(Board::new(n).unwrap()).threads(1).iter().map(Result::unwrap);
    all.map(|solution| solution.columns().map(|column| column as usize).collect()).collect()
}

#[test]
fn check_gives_the_same_verdict_in_every_form() {
    let (all, random) = (Vec::from_iter((4..=9).map(solutions)), &mut Rng::with_seed(1));
    let is_valid = |c: &[usize]| (0..c.len()).all(|i| (0..i).all(|j| c[i].abs_diff(c[j]) != i - j));
    for form in (0..FORMS).cycle().take(9 * FORMS) {
        let heading = ["", "\n", "Solution 7\n", "=====\n"][random.usize(..4)];
        let (mut text, boards, mut valid) = (String::new(), random.usize(1..4), 0);
        for _ in 0..boards {
            let of_size = &all[random.usize(..all.len())];
            let mut columns = of_size[random.usize(..of_size.len())].clone();
            if random.bool() {
                let [a, b] = [(); 2].map(|()| random.usize(..columns.len()));
                columns.swap(a, b);
            }
            valid += usize::from(is_valid(&columns));
            text += &format!("{heading}{}", spell(&columns, form));
        }
        let ran = Shell::new().pipe(saved(&text, random), "check");
        let expected = (Some(i32::from(valid < boards)), format!("{valid}\n"));
        assert_eq!((ran.code, ran.out), expected, "{text}\n{}", ran.err);
    }
}

#[test]
fn check_never_panics() {
    let (shell, random) = (Shell::new(), &mut Rng::with_seed(2));
    for _ in 0..150 {
        let text = noise("0123456789Qq.xab ,|/:=[]()\n♛-", random);
        let ran = shell.pipe(&text, "check");
        let is_refused = ran.code == Some(2) && ran.out.is_empty() && ran.err.contains("line ");
        assert!(matches!(ran.code, Some(0 | 1)) || is_refused, "{text}\n{}", ran.err);
    }
}

/// Valid lists in every form, with one token or line damaged.
#[test]
fn check_never_passes_a_damaged_board() {
    let (shell, random, mut all) = (Shell::new(), &mut Rng::with_seed(1), solutions(8));
    // Without its corner queen, a solution is one of a smaller size.
    all.retain(|columns| ![0, 7].iter().any(|&row| [0, 7].contains(&columns[row])));
    for form in (0..FORMS).cycle().take(40 * FORMS) {
        let heading = ["", "\n", "Solution 7\n", "Essai 7 :\n", "time: 0.5 s\n", "=====\n"]
            [random.usize(..6)];
        let mut texts = [(); 3].map(|()| spell(&all[random.usize(..all.len())], form));
        let text = &mut texts[random.usize(..3)];
        let is_entry = |c: char| c.is_ascii_digit() || matches!(c, 'Q' | '♛');
        let (at, entry) = random.choice(Vec::from_iter(text.match_indices(is_entry))).unwrap();
        let (before, after) = (&text[..at], &text[at + entry.len()..]);
        let (start, end) = (
            before.rfind('\n').map_or(0, |at| at + 1),
            text.len() - after.split_once('\n').unwrap().1.len(),
        );
        *text = match random.usize(..7) {
            0 if text.lines().count() > 1 => format!("{}{}", &text[..start], &text[end..]),
            1 if text.lines().count() > 1 => format!("{}{}", &text[..end], &text[start..]),
            2 => format!("{before}{after}"),
            3 => format!("{before}{}{after}", if entry == "1" { "0" } else { "1" }),
            damage => format!("{before}{}{after}", ["?", "None", "oops"][damage % 3]),
        };
        let text: String = texts.iter().map(|text| format!("{heading}{text}")).collect();
        let ran = shell.pipe(&text, "check");
        // A list of columns that loses its largest is a smaller board, and that may be a solution.
        let is_smaller = ran.out == "3\n" && ran.err.contains("1 board of size 7");
        assert!(matches!(ran.code, Some(1 | 2)) || is_smaller, "{text}\n{}", ran.err);
    }
}

/// Labels that differ, damage to the first or the last board, and sizes at which numbers get long.
#[test]
fn no_label_or_size_hides_damage_or_fails_a_valid_list() {
    const LABELS: [[&str; 3]; 4] = [
        ["First: ", "Second: ", "Third: "],
        ["Board A: ", "Board B: ", "Board C: "],
        ["best = ", "next = ", "Solution 3: "],
        ["", "", ""],
    ];
    let (shell, random) = (Shell::new(), &mut Rng::with_seed(6));
    for round in 0..600 {
        // The odd columns and then the even ones solve these sizes, and so do their images.
        let n = if round % 12 > 0 {
            [4, 5, 6, 7][random.usize(..4)]
        } else {
            [1002, 1500, 12_000][random.usize(..3)]
        };
        let plain = Vec::from_iter((1..n).step_by(2).chain((0..n).step_by(2)));
        let images = [
            plain.clone(),
            plain.iter().map(|column| n - 1 - column).collect(),
            plain.iter().rev().copied().collect(),
        ];
        let forms: &[usize] = if n < 10 { &[1, 4, 4, 5, 6, 7, 7, 8] } else { &[1, 7, 8] };
        let (form, labels) = (forms[random.usize(..forms.len())], LABELS[random.usize(..4)]);
        let mut boards = images.map(|columns| spell(&columns, form));
        let ending = ["", "Total: 3\n", "3\n", "Nodes: 1234\n", "Time: 0.5 s\n"][random.usize(..5)];
        let options = ["check".to_owned(), format!("check --size {n}")][random.usize(..2)].clone();
        let list = |boards: &[String; 3]| {
            labels
                .iter()
                .zip(boards)
                .map(|(label, board)| format!("{label}{board}"))
                .collect::<String>()
                + ending
        };

        let ran = shell.pipe(list(&boards), &options);
        let may_doubt = ending.starts_with("Nodes") && ran.code == Some(2);
        assert!(
            ran.code == Some(0) && ran.out == "3\n" || may_doubt,
            "{:.400}{}",
            list(&boards),
            ran.err
        );

        let board = &mut boards[2 * random.usize(..2)];
        let (at, digit) = random
            .choice(Vec::from_iter(board.match_indices(|c: char| c.is_ascii_digit())))
            .unwrap();
        let (before, after) = (&board[..at], &board[at + 1..]);
        *board = match random.usize(..5) {
            0 => format!("{before}{after}"),
            1 => format!("{before}{}{after}", if digit == "1" { 2 } else { 1 }),
            damage => format!("{before}{}{after}", ["O", "?", "oops"][damage - 2]),
        };
        let ran = shell.pipe(list(&boards), &options);
        // A list of columns that loses its largest is a smaller board, which only a stated size
        // rules out.
        let is_smaller =
            options == "check" && ran.err.contains(&format!("1 board of size {}", n - 1));
        assert!(matches!(ran.code, Some(1 | 2)) || is_smaller, "{:.400}{}", list(&boards), ran.err);
    }
}

#[test]
fn boards_read_back_in_every_style() {
    let random = &mut Rng::with_seed(3);
    for style in STYLES.into_iter().cycle().take(500) {
        let (n, len) = (random.u32(2..=40), random.usize(1..30));
        let mark =
            |_| (Square::new(random.u32(..n), random.u32(..n)), ["Q", "X"][random.usize(..2)]);
        let marks = BTreeMap::from_iter((0..len).map(mark));
        let mark = |row, column| marks.get(&Square::new(row as u32, column as u32)).copied();
        let text = grid(n as usize, style, mark);
        let [queens, blocked] = ["Q", "X"].map(|mark| {
            marks.keys().copied().filter(|square| marks[square] == mark).collect::<Vec<_>>()
        });
        let read = Board::read(&saved(&text, random)[..], None, |_| {});
        assert_eq!(read.unwrap(), Board::constrained(n, queens, blocked).unwrap(), "{text}");
    }
}

#[test]
fn a_board_file_is_a_board_or_an_error() {
    let random = &mut Rng::with_seed(4);
    for start in ["", "", "letting n = ", "letting blocks = "].into_iter().cycle().take(500) {
        let text = start.to_owned() + &noise("0123456789QX.[],;|+ \n\t-", random);
        let size = random.bool().then(|| random.u32(..8));
        match Board::read(text.as_bytes(), size, |_| {}) {
            Ok(board) => assert!(size.is_none_or(|size| size == board.size()), "{text}"),
            Err(error) => assert!(error.to_string().contains("line"), "{text}\n{error}"),
        }
    }
}

/// Two jobs with the same units, joined, and then cut or damaged anywhere.
#[test]
fn no_damage_makes_ledgers_add_up_wrong() {
    let (shell, random) = (Shell::new(), &mut Rng::with_seed(5));
    let ledgers = [("c3", "0/2"), ("e5", "1/2")].map(|(blocked, shard)| {
        let board = Board::constrained(8, [], [Square::from_name(blocked, 8).unwrap()]).unwrap();
        let counter = Counter::new(board).algorithm(Algorithm::Backtrack).threads(1);
        counter.shard(shard.parse().unwrap()).ledger(shell.path().join(blocked)).run().unwrap();
        shell.read(blocked)
    });
    for _ in 0..1000 {
        let mut bytes = ledgers.concat().into_bytes();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            let end = bytes.len().min(at + random.usize(..16));
            bytes.splice(at..end, random.bool().then(|| random.u8(..)));
        }
        shell.write("joined", &bytes);
        let merged = Ledgers::read(&[shell.path().join("joined")]).and_then(|read| read.merge());
        assert!(!matches!(merged, Ok(Merged::Total(_))), "{}", String::from_utf8_lossy(&bytes));
    }
}
