//! `check`: a verdict only on what it understood.

use crate::shell::Shell;

#[test]
fn check_names_the_first_fault() {
    let shell = Shell::new();
    let ran = shell.pipe("1 3 0 2\n0 2 3 1\n0 0 0 0\n2 0 3 1\n", "check").exits(1, "line 2");
    assert!(ran.out == "2\n" && ran.err.contains("c3 and d2"), "{}", ran.err);
    shell.pipe(".Q..\n...Q\nQ...\n..Q.\n\n.Q..\n...Q\nQ...\n.Q..\n", "check").exits(1, "line 6");
    shell.pipe("2 4 1 3\n", "check --base 0").exits(1, "column 4 is off the board");
    shell.pipe("b4 d3 a2 c2\n", "check").exits(1, "along a row");
    shell.pipe(".Q..\n...Q\nQ...\n....\n", "check").exits(1, "3 queens");
    shell.pipe("1 3 0 2\nhello!\n", "check").fails(2, "line 2");
    shell.pipe(".Q..\n...Q\n", "check").fails(2, "2 of its 4 rows");
    shell.pipe("[[1,3,0,2],[2,0", "check").fails(2, "inside brackets");
}

#[test]
fn what_solvers_print_is_understood() {
    let shell = Shell::new();
    for (text, count) in [
        ("_ Q _ _\n_ _ _ Q\nQ _ _ _\n_ _ Q _\n", 1),
        ("- Q - -\n\n- - - Q\n\nQ - - -\n\n- - Q -\n----\n", 1),
        (
            "+---+---+---+---+\n|   | ♛ |   |   |\n|   |   |   | ♛ |\n| ♛ |   |   |   |\n|   |   | ♛ |   |\n+---+---+---+---+\n",
            1,
        ),
        (",Q,,\n,,,Q\nQ,,,\n,,Q,\n", 1),
        ("0100\n0001\n1000\n0010\n", 1),
        ("0 1 0 0 0 0 0 1 1 0 0 0 0 0 1 0\n0 0 1 0 1 0 0 0 0 0 0 1 0 1 0 0\n", 2),
        (
            "array([[0., 1., 0., 0.],\n [0., 0., 0., 1.],\n [1., 0., 0., 0.],\n [0., 0., 1., 0.]], dtype=float32)\n",
            1,
        ),
        (
            "[[False, True, False, False], [False, False, False, True], [True, False, False, False], [False, False, True, False]]",
            1,
        ),
        (
            "[['.', 'Q', '.', '.'], ['.', '.', '.', 'Q'], ['Q', '.', '.', '.'], ['.', '.', 'Q', '.']]",
            1,
        ),
        ("(1,2) (2,4) (3,1) (4,3)\n{(0, 2), (3, 1), (1, 0), (2, 3)}\n", 2),
        ("0 1\n1 3\n2 0\n3 2\n\n(0, 2)\n(1, 0)\n(2, 3)\n(3, 1)\n", 2),
        ("15863724\n16837425\n", 2),
        ("[1] 2 4 1 3\n[1] 3 1 4 2\n", 2),
        ("1Q2/3Q/Q3/2Q1 2Q1/Q3/3Q/1Q2\n", 2),
        ("1 3 0 2\n0 1 0 0\n0 0 0 1\n1 0 0 0\n0 0 1 0\n", 2),
        ("0 1\n1 3\n2 0\n3 2\n-----\n0 2\n1 0\n2 3\n3 1\n", 2),
        ("3Q4/6Q1/2Q5/7Q/1Q6/4Q3/Q7/5Q2 w - - 0 1", 1),
        (
            "q = [2, 4, 1, 3];\n----------\nq = array1d(1..4, [3, 1, 4, 2]);\n----------\n==========\n",
            2,
        ),
        (
            "Qs = [2, 4, 1, 3] ;\nOutput: [[1,3,0,2]]\nSolution 3: 3 1 4 2\n4. 2413\n5) b4 d3 a2 c1\n",
            5,
        ),
        (
            "N-Queens for n = 4\nSolution 0, time = 0.01 s\n2 4 1 3\n\nStatistics\n  branches : 1234\n  wall time: 0.02 s\n",
            1,
        ),
        ("2 4 1 3\n3 1 4 2\n2\n", 2),
        ("[\n  [\n    1,\n    3,\n    0,\n    2\n  ]\n]\n", 1),
    ] {
        assert_eq!(
            shell.pipe(text, "check").exits(0, "note: read").out,
            format!("{count}\n"),
            "{text}"
        );
    }
    shell.pipe("Solution 1\n2 4 1 3\n-----\nTotal: 1\n", "check").exits(0, "skipped 3 lines");
    assert_eq!(shell.pipe("", "check").exits(0, "empty").number(), 0);
}

#[test]
fn wrong_boards_are_wrong_in_every_form() {
    let shell = Shell::new();
    for (text, fault) in [
        ("Q Q\nQ Q\n", "a2 and b2"),
        ("Q,,,\nQ,,,\nQ,,,\nQ,,,\n", "along a column"),
        ("|Q| | |\n| | |Q|\n| |Q| |\n", "c2 and b1"),
        ("-Q--\n----\nQ---\n--Q-\n", "3 queens"),
        ("0 1 0 0\n0 0 0 1\n1 0 0 0\n0 0 0 0\n", "3 queens"),
        ("[(0, 1), (1, 3), (2, 0), (2, 2)]", "along a row"),
        ("12345678\n", "a8 and b7"),
        ("0 0 0 0\n", "along a column"),
        ("1Q2/3Q/Q3/3Q\n", "along a column"),
    ] {
        shell.pipe(text, "check").exits(1, fault);
    }
}

#[test]
fn whatever_is_in_doubt_gets_no_verdict() {
    let shell = Shell::new();
    for (text, cause) in [
        ("Q\nQ\nQ\nQ\n", "line 2: expected a whole"),
        ("[Q][Q]\n[Q][Q]\n", "line 1: expected a whole"),
        ("1\n3\n0\n2\n", "line 2: the number 3 stands alone"),
        ("1  2 4 1 3\n2  3 1 4 2\n", "line 1: this could be a serial number"),
        (". X . .\n. . . X\nX . . .\n. . X .\n", "has no queen"),
        ("0 1 0 0\n0 0 0 1\n", "2 of its 4 rows"),
        ("1 7 8 14\n", "too large"),
        ("(0, 1)\n(1, 3)\n(2, 0)\n(3, 2)\n(0, 2)\n(1, 0)\n(2, 3)\n(3, 1)\n", "8 pairs"),
        ("14200\n", "cannot read"),
        ("Only words\n", "no solution"),
        ("2 4 1 3\n2 4 one 3\n", "line 2: cannot read"),
        ("2 4 1 3\nSolution 2: 3 1 ?? 2\n", "line 2: cannot read"),
        ("2 4 1 3\nSolution 2 3 1 4 2\n", "line 2: cannot read"),
        ("2 4 1 3\nSolution 2 .Q..\n", "line 2: cannot read"),
        ("2413\n31x42\n", "line 2"),
        ("Solution 1: 15863724\nSolution 2: 1683x425\n", "line 2"),
        ("Solution 1: 15863724\nSolution 2: 168", "line 2"),
        ("15863724\n12345678 bad\n", "line 2"),
        (".Q..\n...Q\n----------\nQ...\n..Q.\n", "2 of its 4 rows"),
        ("2 4 1 3\nSegmentation fault\n", "line 2: cannot read"),
        ("2 4 1 3\n0\n3 1 4 2\n", "line 2: one entry stands alone"),
        ("2 4 1 3\n1\n3 1 4 2\n", "closing total"),
    ] {
        shell.pipe(text, "check").fails(2, cause);
    }
}

#[test]
fn no_cut_list_passes_unless_it_ends_with_a_whole_solution() {
    let shell = Shell::new();
    for format in ["columns", "columns --base 1", "grid", "algebraic", "jsonl"] {
        let list = shell.run(&format!("list 6 --limit 3 -f {format}")).ok();
        let each = list.len().div_ceil(3);
        for cut in each + 1..list.len() {
            let ran = shell.pipe(&list[..cut], "check");
            let is_whole = list[..cut].trim_end().len() % each == list.trim_end().len() % each;
            assert_eq!(
                ran.code,
                Some(if is_whole { 0 } else { 2 }),
                "{:?}: {}",
                &list[..cut],
                ran.err
            );
        }
    }
}

#[test]
fn distinct_names_both_lines_and_knows_a_whole_list() {
    let shell = Shell::new();
    let repeat = "1 3 0 2\n2 0 3 1\nb4 d3 a2 c1\n";
    assert_eq!(shell.pipe(repeat, "check").number(), 3);
    shell
        .pipe(repeat, "check --distinct")
        .exits(1, "line 3 (solution 3): it repeats the solution on line 1");
    shell
        .pipe(shell.run("list 11 -f leetcode").ok(), "check --distinct")
        .exits(0, "2680 is the published count");
    shell.pipe("1 3 0 2\n", "check --distinct").exits(0, "1 of the 2 solutions");
}
