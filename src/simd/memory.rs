//! Hints about memory. They change no value, only how soon it arrives.

/// Asks for a value to be cached. The address need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(_value: *const T) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..size_of::<T>().div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch is a hint, which reads nothing and never faults. Every x86-64 has it.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(_value.cast::<i8>().wrapping_add(64 * line)) }
    }
}

/// Asks Linux to back `memory` with huge pages when it is first touched. Jumps within many
/// megabytes then seldom miss in the CPU's table of pages.
pub(crate) fn prefer_huge_pages<T>(_memory: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        use rustix::mm::{Advice, madvise};
        const HUGE_PAGE: usize = 2 << 20;
        let start = _memory.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let len = size_of_val(_memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            // SAFETY: the whole pages lie within `memory`, and this advice leaves their contents
            // alone.
            let _ = unsafe { madvise(start.add(skipped).cast(), len, Advice::LinuxHugepage) };
        }
    }
}

/// As [`Vec::reserve`], but any new memory prefers huge pages.
#[inline(always)]
pub(crate) fn reserve_in_huge_pages<T: Copy>(values: &mut Vec<T>, more: usize) {
    #[cold]
    fn enlarge<T: Copy>(values: &mut Vec<T>, capacity: usize) {
        let mut larger = Vec::with_capacity(capacity);
        prefer_huge_pages(larger.spare_capacity_mut());
        larger.extend_from_slice(values);
        *values = larger;
    }
    if values.capacity() - values.len() < more {
        enlarge(values, 2 * values.len() + more);
    }
}
