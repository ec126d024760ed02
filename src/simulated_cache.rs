//! A worker's share of the cache on a full machine, for `benches/traffic.rs`. It exists only in a build
//! with `--cfg simulated_cache`, whose CPU clock counts the bytes to and from memory as nanoseconds.

use std::cell::RefCell;
use std::time::Duration;

const LINE: usize = 64;
const WAYS: usize = 16;
const SETS: usize = (3 << 20) / LINE / WAYS;

struct Cache {
    /// A line's number, doubled, plus one if it has been written. The latest in use come first.
    sets: Vec<[usize; WAYS]>,
    moved: u64,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::new(Cache { sets: vec![[0; WAYS]; SETS], moved: 0 });
}

pub(crate) fn touch<T: ?Sized>(value: &T, is_written: bool) {
    let start = std::ptr::from_ref(value).addr();
    CACHE.with_borrow_mut(|Cache { sets, moved }| {
        for line in start / LINE..(start + size_of_val(value)).div_ceil(LINE) {
            let set = &mut sets[line % SETS];
            let way = set.iter().position(|held| held / 2 == line).unwrap_or_else(|| {
                *moved += 1 + std::mem::replace(&mut set[WAYS - 1], 2 * line) as u64 % 2;
                WAYS - 1
            });
            let mut carried = set[way] | usize::from(is_written);
            set[..=way].iter_mut().for_each(|held| carried = std::mem::replace(held, carried));
        }
    });
}

pub(crate) fn clock() -> Duration {
    Duration::from_nanos(LINE as u64 * CACHE.with_borrow(|cache| cache.moved))
}
