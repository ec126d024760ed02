//! Many boards from one file or a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::shell::{Shell, await_until, finish, utf16};

const LINES: &str = r#"{"n": 8, "queens": ["b4", "d5"], "id": "first"}
{"n": 6}

{"id": 123456789012345678901234567890, "n": 8, "blocked": ["a1-h8"], "queens": null}
"#;
const COUNTED: &str = "2 first\n4 b.jsonl line 2\n28 123456789012345678901234567890\n";

#[test]
fn json_lines_are_counted_however_they_are_saved() {
    let shell = Shell::new();
    let crlf = format!("\u{feff}{}", LINES.replace('\n', "\r\n"));
    for bytes in [LINES.into(), LINES.trim_end().into(), crlf.into_bytes(), utf16(LINES)] {
        shell.write("b.jsonl", &bytes);
        assert_eq!(shell.run("count --boards b.jsonl").ok(), COUNTED);
        shell.write("b.txt", &bytes);
        assert_eq!(shell.run("count --boards b.txt").ok(), COUNTED.replace("b.jsonl", "b.txt"));
        assert_eq!(shell.pipe(bytes, "count --boards -").ok(), COUNTED.replace("b.jsonl", "stdin"));
    }
    assert_eq!(shell.pipe("\n.Q..\n....\n....\n....\n", "count --boards -").ok(), "1 -\n");
    let joined = "\u{feff}{\"n\": 4.0, \"id\": 1}\n".repeat(2);
    assert_eq!(shell.pipe(joined, "count --boards -").ok(), "2 1\n2 1\n");
    shell.pipe("[\n  {\"n\": 8}\n]\n", "count --boards -").fails(2, "one object on each line");
    assert_eq!(shell.run("estimate --boards b.jsonl --json").json().len(), 4);
    shell.run("count --boards b.jsonl --ledger-dir q").fails(2, "cannot keep JSON Lines");
}

#[test]
fn what_json_prints_can_be_read_again_with_its_ids() {
    let shell = Shell::new();
    let printed = shell.pipe(LINES, "count --boards - --json").ok();
    assert!(printed.contains(r#""line":4,"id":123456789012345678901234567890}"#), "{printed}");
    let again = shell.pipe(printed, "count --boards -").ok();
    assert_eq!(again, COUNTED.replace("b.jsonl", "stdin"));
}

#[test]
fn a_bad_line_is_named_and_the_others_are_counted() {
    let shell = Shell::new();
    for (bad, cause) in [
        (r#"{"n": 8, "queen": ["b4"]}"#, "unknown field `queen`"),
        (r#"{"n": 8, "n": 9}"#, "duplicate field `n`"),
        (r#"{"n": 8, "queens": "b4"}"#, "invalid type"),
        (r#"{"n": 8, "queens": ["j1"]}"#, "square j1 is off"),
        (r#"{"n": 8, "unique": true}"#, "unique solutions"),
        (r#"{"n": 8"#, "EOF"),
        (r#"{"queens": []}"#, "the size is missing"),
        (r#"{"n": 8.5}"#, "8.5 is no size"),
        (r#"{"n": -1}"#, "-1 is no size"),
        (r#"{"n": 40}"#, "size 40 is too large"),
        ("[8]", "this is no JSON object"),
        (&format!(r#"{{"n": 8, "id": "{}"}}"#, "x".repeat(1 << 20)), "the line is over 1 MB"),
    ] {
        let ran = shell.pipe(format!("{{\"n\": 4}}\n{bad}\n{{\"n\": 5}}"), "count --boards -");
        let out = ran.exits(2, &format!("stdin line 2: {cause}")).out;
        assert_eq!(out, "2 stdin line 1\n10 stdin line 3\n");
    }
    shell.pipe(r#"{"n": 9}"#, "count 8 --boards -").fails(2, "8 was asked for");
}

#[test]
fn with_json_every_line_gets_an_object_in_its_place() {
    let lines = "{\"n\": 4}\n{\"id\": 7, \"queen\": 1}\n{\"n\": 40, \"id\": 8}\nwhat\n".repeat(300);
    let out = Shell::new().pipe(lines, "count --boards - --json").exits(2, "900 boards").out;
    let objects = out.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let ids = [None, Some(7), Some(8), None];
    for (object, i) in itertools::zip_eq(objects, 0..1200) {
        assert_eq!(
            (object["line"].as_u64(), object["id"].as_u64()),
            (Some(i + 1), ids[i as usize % 4])
        );
        assert_eq!([object["count"].is_string(), object["error"].is_null()], [i % 4 == 0; 2]);
    }
}

#[test]
fn a_hard_board_is_unfinished_and_holds_up_no_other() {
    let (shell, lines) = (Shell::new(), "{\"n\": 26, \"id\": 1}\n{\"n\": 8, \"id\": 2}\n");
    let count = "count --boards - --time-limit-per-board 300ms";
    assert_eq!(shell.pipe(lines, count).exits(3, "stdin line 1: not finished").out, "92 2\n");
    let out = shell.pipe(lines, &format!("{count} --json")).exits(3, "1 board ran out").out;
    let first = r#"{"n":26,"queens":[],"blocked":[],"complete":false,"line":1,"id":1}"#;
    assert_eq!(out.lines().next(), Some(first));
    let sizes = shell.run("count 26 8 --time-limit-per-board 300ms").exits(3, "size 26");
    assert_eq!(sizes.out, "8 92\n");
}

#[cfg(unix)]
#[test]
fn each_answer_comes_before_the_next_question_and_a_signal_ends_the_wait() {
    let shell = Shell::new();
    let mut child = shell.command("count --boards -").stdin(Stdio::piped()).spawn().unwrap();
    let mut boards = child.stdin.take().unwrap();
    let mut counts = BufReader::new(child.stdout.take().unwrap()).lines();
    for (n, count) in [(8, 92), (15, 2279184), (4, 2)] {
        writeln!(boards, r#"{{"n": {n}, "id": {n}}}"#).unwrap();
        assert_eq!(counts.next().unwrap().unwrap(), format!("{count} {n}"));
    }
    crate::shell::signal(&child, "TERM");
    finish(child).exits(3, "stopped");
}

#[cfg(unix)]
#[test]
fn a_long_batch_logs_its_own_progress_and_no_line_for_a_board() {
    let shell = Shell::new();
    let child = shell
        .script("yes '{\"n\": 12}' | $0 count --boards - -t 1 --time-limit 7s >/dev/null 2>log");
    await_until(|| shell.read("log").contains("unfinished"));
    assert_eq!(finish(child).code, Some(3));
    let log = shell.read("log");
    assert!(log.lines().count() == 2 && log.contains("Z batch: "), "{log}");
}
