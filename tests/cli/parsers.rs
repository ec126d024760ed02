//! Seeded properties of the three parsers: solutions, boards and ledgers.

use crate::shell::{Shell, utf16};
use nqueens::{Algorithm, Board, Counter, Ledgers, Merged, Square};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// The text as some editor would save it.
fn saved(text: &str, way: u8) -> Vec<u8> {
    let text = text.replace('\n', ["\n", "\r\n", "\r"][usize::from(way % 3)]);
    match way / 3 % 3 {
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

/// One of the board's solutions, perhaps with two rows swapped.
fn nearly_solved() -> impl Strategy<Value = Vec<usize>> {
    (4..=9_u32, any::<[Index; 3]>(), any::<bool>()).prop_map(|(n, [which, a, b], is_swapped)| {
        let all: Vec<_> = nqueens::Lister::new(Board::new(n).unwrap())
            .threads(1)
            .iter()
            .map(Result::unwrap)
            .collect();
        let mut columns: Vec<usize> =
            which.get(&all).columns().map(|column| column as usize).collect();
        columns.swap(a.index(n as usize), if is_swapped { b } else { a }.index(n as usize));
        columns
    })
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn check_gives_the_same_verdict_in_every_form(boards in vec(nearly_solved(), 1..4), form in 0..FORMS, heading in select(&["", "\n", "Solution 7\n", "=====\n"][..]), way: u8) {
        let is_valid = |c: &[usize]| (0..c.len()).all(|i| (0..i).all(|j| c[i].abs_diff(c[j]) != i - j));
        let valid = boards.iter().filter(|columns| is_valid(columns)).count();
        let text: String = boards.iter().map(|columns| heading.to_owned() + &spell(columns, form)).collect();
        let ran = Shell::new().pipe(saved(&text, way), "check");
        prop_assert_eq!((ran.code, ran.out), (Some(i32::from(valid < boards.len())), format!("{valid}\n")), "{}\n{}", text, ran.err);
    }

    #[test]
    fn check_never_panics(text in r"[0-9Qq.xab ,|/:=\[\]()\n♛-]{0,40}|\PC{0,30}") {
        let ran = Shell::new().pipe(&text, "check");
        prop_assert!(matches!(ran.code, Some(0 | 1)) || ran.code == Some(2) && ran.out.is_empty() && ran.err.contains("line "), "{}", ran.err);
    }
}

/// Valid lists in every form, with one token or line damaged.
#[test]
fn check_never_passes_a_damaged_board() {
    let (shell, random) = (Shell::new(), &mut fastrand::Rng::with_seed(1));
    let lister = nqueens::Lister::new(Board::new(8).unwrap());
    let all = lister
        .iter()
        .map(|solution| Vec::from_iter(solution.unwrap().columns().map(|column| column as usize)));
    // Without its corner queen, a solution is one of a smaller size.
    let all = Vec::from_iter(
        all.filter(|columns| ![0, 7].iter().any(|&row| [0, 7].contains(&columns[row]))),
    );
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

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn boards_read_back_in_every_style(n in 2..=40_usize, marks in vec(any::<(Index, Index, bool)>(), 1..30), style in select(&STYLES[..]), way: u8) {
        let marks = std::collections::BTreeMap::from_iter(marks.iter().map(|(row, column, is_queen)| ((row.index(n), column.index(n)), *is_queen)));
        let text = grid(n, style, |row, column| marks.get(&(row, column)).map(|&is_queen| if is_queen { "Q" } else { "X" }));
        let squares = |wanted| marks.iter().filter(move |&(_, &is_queen)| is_queen == wanted).map(|(&(row, column), _)| Square::new(row as u32, column as u32));
        prop_assert_eq!(Board::read(&saved(&text, way)[..], None, |_| {}).unwrap(), Board::constrained(n as u32, squares(true), squares(false)).unwrap());
    }

    #[test]
    fn a_board_file_is_a_board_or_an_error(text in r"(letting (n|blocks) = )?[0-9QX.\[\],;|+ \n\t-]{0,40}|\PC{0,30}", size in proptest::option::of(0..8_u32)) {
        match Board::read(text.as_bytes(), size, |_| {}) {
            Ok(board) => prop_assert!(size.is_none_or(|size| size == board.size())),
            Err(error) => prop_assert!(error.to_string().contains("line")),
        }
    }
}

proptest! {
    #![proptest_config(config(150))]

    /// Two jobs with the same units, joined, and then cut or damaged anywhere.
    #[test]
    fn no_damage_makes_ledgers_add_up_wrong(edits in vec(any::<(Index, u8, u8)>(), 1..4)) {
        let shell = Shell::new();
        let text = |blocked: &str, shard: &str| {
            let board = Board::constrained(8, [], [Square::from_name(blocked, 8).unwrap()]).unwrap();
            let path = shell.path().join(blocked);
            Counter::new(board).algorithm(Algorithm::Backtrack).shard(shard.parse().unwrap()).ledger(&path).threads(1).run().unwrap();
            std::fs::read(path).unwrap()
        };
        let mut bytes = [text("c3", "0/2"), text("e5", "1/2")].concat();
        for (at, byte, len) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + usize::from(len % 16)), (len % 2 == 0).then_some(byte));
        }
        shell.write("joined", bytes);
        let merged = Ledgers::read(&[shell.path().join("joined")]).and_then(|ledgers| ledgers.merge());
        prop_assert!(!matches!(merged, Ok(Merged::Total(_))));
    }
}
