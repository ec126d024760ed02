//! Sparse boards up to size 64, through the real binary.

use crate::shell::Shell;
use fastrand::Rng;

/// The squares that a board blocks, counted from 1, if it keeps one solution and some more squares.
fn blocks(shell: &Shell, n: u32, per_row: u32, random: &mut Rng) -> Vec<[u32; 2]> {
    let solution =
        &shell.run(&format!("list {n} --blocked a{} --any -f jsonl", random.u32(1..=n))).json()[0];
    let squares = (0..n).flat_map(|row| (0..n).map(move |column| [row, column]));
    let is_blocked =
        |&[row, column]: &[u32; 2]| solution[row as usize] != column && random.u32(..n) >= per_row;
    squares.filter(is_blocked).map(|square| square.map(|line| line + 1)).collect()
}

fn essence(n: u32, blocks: &[[u32; 2]]) -> String {
    format!(
        "letting n = {n}\nletting blocks = [{}]\n",
        String::from_iter(blocks.iter().map(|[row, column]| format!("[{row},{column}],\n")))
    )
}

#[test]
fn counts_lists_ledgers_and_audits_agree_on_both_sides_of_32() {
    let (shell, random) = (Shell::new(), &mut Rng::with_seed(1));
    for n in [20, 32, 33, 48, 64] {
        shell.write("b", essence(n, &blocks(&shell, n, 5, random)));
        let count = shell.run(&format!("count --board b --algorithm sparse --ledger {n}")).number();
        assert!(count > 0 && shell.run(&format!("count --ledger {n}")).number() == count);
        shell.run(&format!("audit {n} --sample 1000")).ok();
        for format in ["grid", "leetcode", "algebraic"] {
            let list = shell.run(&format!("list --board b -f {format}")).ok();
            assert_eq!(shell.pipe(&list, "check --distinct").number(), count);
        }
        let (list, any) = (
            shell.run("list --board b -f columns").ok(),
            shell.run("list --board b -f columns --any").ok(),
        );
        assert!(any.lines().count() == 1 && list.contains(&any));
        match n {
            ..=32 => assert_eq!(shell.run("count --board b --algorithm backtrack").number(), count),
            _ => drop(shell.run("count --board b --algorithm backtrack").fails(2, "choose sparse")),
        }
    }
}

#[test]
fn a_hopeless_board_can_be_estimated_listed_from_and_stopped() {
    let shell = Shell::new();
    let estimate = shell.estimate("64 --queens e24 --seed 1", 100);
    assert!(estimate["algorithm"] == "sparse" && estimate["count_estimate"].as_f64() > Some(1e50));
    let solution = shell.run("list 64 --queens e24 --any -f algebraic").ok();
    assert!(solution.contains(" e24 ") && shell.pipe(&solution, "check").number() == 1);
    shell.run("count 64 --queens e24 --time-limit 200ms").fails(3, "stopped");
    shell.run("list 64 --queens e24 --time-limit 200ms").fails(3, "stopped");
    shell.run("count 65 --queens e24").fails(2, "64");
    shell.run("count 40").fails(2, "0 to 32");
    for n in [33, 50, 64] {
        let any = shell.run(&format!("list {n} --any -f columns")).ok();
        assert!(any.split(' ').count() == n && shell.pipe(any, "check").number() == 1);
    }
}

#[test]
fn a_dead_end_at_the_bottom_does_not_hang_a_list() {
    let shell = Shell::new();
    // Three rows share two columns.
    shell.write(
        "b",
        format!("{}\n", ".".repeat(32)).repeat(29)
            + &format!(".XXXX.{}\n", "X".repeat(26)).repeat(3),
    );
    for flags in ["", "--any", "--limit 1"] {
        shell.run(&format!("list --board b {flags}")).fails(0, "no solution");
    }
}

#[test]
fn many_boards_are_counted_in_order_past_a_bad_one() {
    let shell = Shell::new();
    shell.write("z.param", essence(8, &[[8, 1]]));
    shell.write("a.txt", ".Q..\n....\n....\n....\n");
    shell.write("bad.param", "letting n = 8\nletting blocks = [[1,9]]");
    assert_eq!(
        shell
            .run("count --boards z.param bad.param missing a.txt")
            .exits(2, "bad.param: line 2")
            .out,
        "88 z.param\n1 a.txt\n"
    );
    let line = &shell.run("count --boards z.param --json").json()[0];
    assert!(line["file"] == "z.param" && line["blocked"][0] == "a1");
}
