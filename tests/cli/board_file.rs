//! Board files, as people save them.

use crate::shell::{Shell, utf16};
use nqueens::{Board, Square};

const CLEAN: &str = ".Q...\n.....\n....X\n.....\n.....\n";

fn expected() -> Board {
    Board::new(5)
        .unwrap()
        .with_queen(Square::new(0, 1))
        .unwrap()
        .with_blocked(Square::new(2, 4))
        .unwrap()
}

fn separated(between: &str) -> String {
    CLEAN
        .lines()
        .map(|row| row.chars().map(String::from).collect::<Vec<_>>().join(between) + "\n")
        .collect()
}

#[test]
fn saved_forms_give_the_same_board() {
    let texts = [
        CLEAN.to_owned(),
        CLEAN.to_lowercase(),
        CLEAN.replace('.', "-").replace('X', "#"),
        CLEAN.replace('.', "_").replace('X', "*"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', " \t\n\n"),
        CLEAN.replace('\n', "\n\t\n"),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("\nMy 5x5 board, version 2\n\n{CLEAN}\n\n"),
        format!("### board ###\n{CLEAN}"),
        format!("Q5\n{CLEAN}"),
        format!(",,My board,,\n{}", separated(",")),
        CLEAN.replace('Q', "♛"),
        CLEAN.replace('Q', "♕\u{fe0e}"),
        separated(" | "),
        separated("|")
            .replace('.', " ")
            .lines()
            .map(|row| format!("+-+-+-+-+-+\n|{row}|\n"))
            .collect(),
        format!(
            "┌─────┐\n{}└─────┘",
            String::from_iter(CLEAN.lines().map(|row| format!("│{row}│\n")))
        ),
        separated(" | ").replace('\n', "\n-----------------\n"),
        separated(" "),
        separated("\t"),
        separated(", "),
        separated(";").replace('Q', "\"Q\""),
        separated(",").replace('\n', ",\n"),
        format!("sep=,\nTitle,,,,\n,,,,\n{},,,,\n", separated(",")),
    ];
    let unmarked = Board::read(&utf16(CLEAN)[2..], None, |_| {}).unwrap_err();
    assert!(unmarked.to_string().contains("UTF-16"));
    for text in &texts {
        for bytes in [text.clone().into_bytes(), utf16(text)] {
            for size in [None, Some(5)] {
                assert_eq!(Board::read(&bytes[..], size, |_| {}).unwrap(), expected(), "{text:?}");
            }
        }
    }
}

#[test]
fn spreadsheets_need_the_size_and_are_padded_to_it() {
    for text in [
        ",Q,,,\n,,,,\n,,,,X\n",
        "Board;;;;\r\n;q\r\n;\r\n;;;;x",
        "\tQ\n\t\t\t\t\n\t\t\t\tX\n",
        ",Q,,,,,\n,,\n,,,,X\n,\n,\n,\n,\n",
    ] {
        assert_eq!(Board::read(text.as_bytes(), Some(5), |_| {}).unwrap(), expected(), "{text:?}");
        assert!(
            Board::read(text.as_bytes(), None, |_| {}).unwrap_err().to_string().contains("size")
        );
    }
}

#[test]
fn faults_name_the_line_and_the_cause() {
    let shell = Shell::new();
    for (text, size, cause) in [
        ("....\n...\n....\n....\n", "", "line 2: ragged row"),
        ("...\n....\n....\n....\n", "", "line 1: ragged row"),
        ("....\n....\n..Z.\n....\n", "", "line 3: unknown symbol 'Z'"),
        ("..Z.\n....\n....\n....\n", "", "line 1: unknown symbol 'Z'"),
        (",,Z\n,Q,\n", "4", "line 1: unknown symbol 'Z'"),
        (",Q,\nQQ,,X\n", "4", "line 2: a cell holds more"),
        (",Q,,\n,,XX,\n", "6", "line 2: a cell holds more"),
        ("Q,,,blocked\n,,Q,\n", "6", "line 1: unknown symbol 'b'"),
        (",wall,,\n,,,X\n", "6", "line 1: unknown symbol 'w'"),
        ("Title\n-------\n...\n...\n...\n", "", "line 2: ragged row"),
        ("....\n....\n....\n", "", "line 3: the board is not square"),
        ("| |Q| |\n| | | |\n", "3", "line 2: the board is not square"),
        (CLEAN, "6", "line 1: the board has size 5, but size 6"),
        (",,\n,,,,Q\n", "4", "line 2: cell 5 of row 2 is off"),
        ("Only a title\n", "", "a board is n lines of n symbols"),
        (
            "letting n = 8\nletting blocks = [[1,1],\n[2,x]]",
            "",
            "line 3: expected a small whole number",
        ),
        ("letting n = 8\nletting blocks = [[1,1],\n[0,2]]", "", "line 3: [0,2] is off the board"),
        (
            "letting n = 8\nletting blocks = [[1,1],\n",
            "",
            "line 2: expected `[` or `]`, but found the end",
        ),
        ("letting n = 8\n", "", "expected both"),
        ("letting n = 1000000\n", "", "line 1: the board has size 1000000"),
        ("letting n = 40\nletting blocks = []", "", "size 40 is too large"),
        (&format!("{}\n", ".".repeat(33)).repeat(33), "", "size 33"),
        (&" ".repeat(1_100_000), "", "over 1 MB"),
    ] {
        shell.pipe(text, &format!("count {size} --board -")).fails(2, cause);
    }
}

#[test]
fn the_command_says_what_it_read() {
    let shell = Shell::new();
    shell.write("board.txt", CLEAN);
    assert_eq!(
        shell
            .run("count --board board.txt")
            .exits(0, "size 5 with 1 queen (b5) and 1 blocked square (e3)")
            .number(),
        2
    );
    assert_eq!(shell.run("list --board board.txt --blocked e4 -f columns").ok(), "1 3 0 2 4\n");
}

#[test]
fn essence_parameters_count_from_one() {
    let text =
        "language ESSENCE' 1.0\r\n$ a comment\r\nletting blocks be [ [3, 5],\r\n]\r\nletting n=5";
    let expected = Board::new(5).unwrap().with_blocked(Square::new(2, 4)).unwrap();
    assert_eq!(Board::read(&utf16(text)[..], None, |_| {}).unwrap(), expected);
}

#[test]
fn a_padded_grid_says_which_line_it_took_for_what() {
    let shell = Shell::new();
    assert_eq!(
        shell
            .pipe("Queen,,,\n,,X,\n,,,\n", "count 8 --board -")
            .exits(0, "line 1 was taken for a title")
            .number(),
        76
    );
    let gap = "My puzzle,,,,\n,,,,\n,Q,,,\n,,,,X\n";
    assert_eq!(
        shell
            .pipe(gap, "count 8 --board -")
            .exits(0, "line 2 was taken for the board's empty top row")
            .number(),
        14
    );
    assert!(!shell.pipe(",Q,,,\n,,,,X\n", "count 8 --board -").err.contains("warning"));
}

#[test]
fn a_shut_line_is_named_with_the_symbols_that_block() {
    let shell = Shell::new();
    for (text, cause) in [
        (
            "Puzzle #1\n.*..\n****\n....\n....\n",
            "row 2 from the top has no open square; a grid has Q for a queen, . - _ for open and X # * for blocked",
        ),
        ("Q...\n...X\n...X\n....\n", "column 4 from the left has no open square"),
    ] {
        assert_eq!(shell.pipe(text, "count --board -").exits(0, cause).number(), 0);
    }
}

#[test]
fn a_matrix_of_bits_is_refused_since_it_could_mean_three_things() {
    for text in ["0 1 0\n0 0 0\n0 0 0\n", "Puzzle\n0,1,0\n0,0,0\n0,0,0\n", "[[0 1]\n [0 0]]\n"] {
        Shell::new().pipe(text, "count --board -").fails(2, "a 1 could mean a queen");
    }
}
