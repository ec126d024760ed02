//! The CPU features that a register type needs.

#[cfg(target_arch = "aarch64")]
pub(super) use std::arch::is_aarch64_feature_detected as is_detected;
#[cfg(target_arch = "x86_64")]
pub(super) use std::arch::is_x86_feature_detected as is_detected;

/// A type whose methods need certain instructions.
pub(crate) trait Features {
    fn are_detected() -> bool;

    /// Runs `body` as a function of its own, with those instructions enabled.
    fn outline<R>(body: impl FnOnce() -> R) -> R;
}

/// Implements that from one list, so that no feature is enabled that was not detected.
macro_rules! features {
    ($type:ty: $($feature:tt)*) => {
        impl $crate::simd::features::Features for $type {
            fn are_detected() -> bool {
                true $(&& $crate::simd::features::is_detected!($feature))*
            }

            #[inline(always)]
            fn outline<R>(body: impl FnOnce() -> R) -> R {
                #[inline(never)]
                $(#[target_feature(enable = $feature)])*
                unsafe fn enabled<R>(body: impl FnOnce() -> R) -> R {
                    body()
                }
                // SAFETY: only a `Has` leads to this type, and it is made only where `are_detected`
                // holds.
                unsafe { enabled(body) }
            }
        }
    };
}
pub(super) use features;
