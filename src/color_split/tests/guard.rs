//! Bits that flip in what the join and the search keep.

use std::sync::OnceLock;

use super::*;
use crate::color_split::fillers::{Ready, Saboteur};

fn flip(bytes: &mut [u8], random: &mut Rng) {
    if !bytes.is_empty() {
        bytes[random.usize(..bytes.len())] ^= 1 << random.u32(..8);
    }
}

fn in_tables(_: &[Ready; 2], scratch: &mut Scratch, random: &mut Rng) {
    scratch.tables.as_flattened_mut().iter_mut().for_each(|table| flip(table.bytes_mut(), random));
}

fn in_probes(_: &[Ready; 2], scratch: &mut Scratch, random: &mut Rng) {
    flip(scratch.join.probes(), random);
}

fn in_trees(ready: &[Ready; 2], _: &mut Scratch, random: &mut Rng) {
    for ready in ready {
        let Ready::Join(join) = ready else { panic!("the join was forced") };
        join.with_each_leaf(|bytes| flip(bytes, random));
    }
}

#[test]
fn a_flipped_bit_in_a_tree_a_probe_or_a_table_is_noticed_and_spoils_no_unit() {
    let term = term(&Board::new(22).unwrap(), *kernels().last().unwrap());
    let count = |filler, saboteur: Option<Saboteur>| {
        let (plan, mut counts) = (forced(&term, filler, 1), Vec::new());
        let mut scratch = Scratch::default();
        scratch.saboteur = saboteur.map(|strike| (strike, 0));
        let emit = &mut |unit, count| counts.push((unit, count));
        let (shared, stop) = (OnceLock::new(), Stop::default());
        plan.count_all(158_200..158_244, &shared, &mut scratch, &stop, emit).unwrap();
        (counts, ColorSplit::take_memory_faults(&mut scratch))
    };
    let (clean, faults) = count(Filler::Join, None);
    assert!(faults == 0 && clean.contains(&(158_225, 19_364_060)));
    assert_eq!(count(Filler::Search, None), (clean.clone(), 0));
    let cases: [(_, Saboteur); _] = [
        (Filler::Join, in_tables),
        (Filler::Join, in_probes),
        (Filler::Join, in_trees),
        (Filler::Search, in_tables),
    ];
    for (case, (filler, saboteur)) in cases.into_iter().enumerate() {
        let (counts, faults) = count(filler, Some(saboteur));
        assert!(counts == clean && faults > 0, "case {case}: {faults} faults");
    }
}
