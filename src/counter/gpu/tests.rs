//! Real runs with a card, and faults that are injected into it. No doubtful unit may be kept.

use std::fmt;
use std::path::Path;

use super::*;
use crate::board::Board;
use crate::color_split::fillers::Filler;
use crate::color_split::fillers::popcount::gpu::Comparison;
use crate::color_split::fillers::popcount::gpu::tests::{Fault, card};
use crate::counter::card::{TRIAL_SIZE, trial};
use crate::error::Error;
use crate::evidence::Ledgers;
use crate::job::{Algorithm, published};

const N: u32 = 15;
/// So many submissions finish some units of that board, but not all.
const MIDWAY: u32 = 200;

fn on_cores(ledger: &Path) -> Counter {
    let counter = Counter::new(Board::new(N).unwrap()).algorithm(Algorithm::ColorSplit);
    counter.filler(Filler::Popcount).ledger(ledger).threads(1)
}

/// The card gets every piece.
fn on_card(ledger: &Path, fault: Option<(Fault, u32)>) -> Counter {
    let choice = Choice::of(card(fault), Some(Comparison { on_core: 1.0, on_card: 1.0 }));
    Counter { gpu: Some(choice.into()), is_gpu_on_trial: true, ..on_cores(ledger) }
}

/// The digest of all units' counts, and how many pieces of a card were checked.
fn finished(counter: &Counter) -> (impl PartialEq + fmt::Debug + use<>, u64) {
    assert_eq!(counter.count().unwrap().total, published::ALL[N as usize]);
    let report = Ledgers::read(counter.ledger.as_slice()).unwrap().report().unwrap();
    (report.sha256, report.host_checks.iter().map(|host| host.pieces_checked).sum())
}

#[test]
fn every_unit_is_that_of_the_join() {
    let folder = tempfile::tempdir().unwrap();
    let (units, checked) = finished(&on_card(&folder.path().join("card"), None));
    let join = on_cores(&folder.path().join("join")).filler(Filler::Join);
    assert_eq!(units, finished(&join).0);
    assert!(checked > 100);
}

#[test]
fn a_card_that_fails_ends_its_run_and_leaves_only_right_units() {
    let folder = tempfile::tempdir().unwrap();
    let (right, _) = finished(&on_cores(&folder.path().join("cores")));
    for (fault, cause) in [
        (Fault::Loss, "failed: "),
        (Fault::Allocation, "cannot allocate"),
        (Fault::Hang, "it hangs"),
        (Fault::Gap, "did not run all"),
        (Fault::Zeros, "not those that it summed"),
    ] {
        let ledger = folder.path().join(format!("{fault:?}"));
        let failed = on_card(&ledger, Some((fault, MIDWAY))).count();
        let Err(Error::GpuFailed(message)) = failed else { panic!("{fault:?}: {failed:?}") };
        assert!(message.contains(cause), "{message}");
        let done = Ledgers::read(&[&ledger]).unwrap().status().0.done;
        assert!(0.0 < done && done < 1.0, "{fault:?} saved {done}");
        assert_eq!(finished(&on_cores(&ledger)).0, right, "{fault:?}");
    }
}

#[test]
fn a_card_that_miscounts_is_named_and_its_run_is_void() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = folder.path().join("card");
    let counter = on_card(&ledger, Some((Fault::Miscount, MIDWAY)));
    let name = counter.gpu.as_ref().unwrap().find().unwrap().name();
    let Err(Error::Mismatch(message)) = counter.count() else { panic!("it went unnoticed") };
    assert!(message.contains(&name), "{message}");
    assert_eq!(Ledgers::read(&[&ledger]).unwrap().status().0.done, 0.0);
    let right = finished(&on_cores(&folder.path().join("cores"))).0;
    assert_eq!(finished(&on_cores(&ledger)).0, right);
}

#[test]
fn a_card_must_pass_its_trial() {
    let (isa, stop) = (crate::testing::kernels()[0], Stop::default());
    assert!(trial(&card(None), N, isa, &stop).unwrap().on_card > 0.0);
    let wrong = trial(&card(Some((Fault::Miscount, 0))), N, isa, &stop);
    assert!(matches!(wrong, Err(Error::Mismatch(_))), "{wrong:?}");
    // The piece that real cards get is too long to finish here, but it must reach the card.
    let failed = trial(&card(Some((Fault::Gap, 1))), TRIAL_SIZE, isa, &stop);
    assert!(matches!(failed, Err(Error::GpuFailed(_))), "{failed:?}");
}

#[test]
fn memory_that_holds_only_the_threads_is_left_to_them() {
    let folder = tempfile::tempdir().unwrap();
    let warnings = Arc::new(std::sync::Mutex::new(String::new()));
    let heard = Arc::clone(&warnings);
    let counter = on_card(&folder.path().join("card"), None);
    let counter = counter.on_warning(move |warning| *heard.lock().unwrap() += warning);
    let roomy = counter.preview().unwrap();
    assert!(roomy.gpu.is_some() && roomy.memory > Gpu::BYTES);
    let count = counter.memory(Gpu::BYTES).count().unwrap();
    assert_eq!((count.total, count.run.gpu), (published::ALL[N as usize], None));
    assert!(warnings.lock().unwrap().contains("the CPU counts alone"));
}
