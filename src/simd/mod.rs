//! One narrow vector interface, a file per instruction set, and the one place that picks among
//! them.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod bits512;
#[cfg(target_arch = "x86_64")]
mod bytes64;
mod features;
mod memory;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod vbmi2;
mod vector;

use std::marker::PhantomData;

pub(crate) use bits512::{Bits512, Tile, transpose_bits, transpose_bytes, transpose_bytes_into};
#[cfg(target_arch = "x86_64")]
pub(crate) use bytes64::Bytes64;
pub(crate) use features::Features;
pub(crate) use memory::{prefer_huge_pages, prefetch, reserve_in_huge_pages};
pub(crate) use vector::{Bytes16, Vector};

use crate::error::{Error, Result};
use crate::names::named;

// Kernels read the bytes of a word as narrower lanes, lowest first.
const _: () = assert!(cfg!(target_endian = "little"), "nqueens needs a little-endian CPU");

/// The instruction set that the inner loops use. All kernels give the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kernel {
    /// The fastest that this CPU supports.
    #[default]
    Auto,
    /// Plain Rust, for any CPU.
    Portable,
    /// x86-64 with AVX2 and BMI2.
    Avx2,
    /// x86-64 with AVX-512 F and BW.
    Avx512,
    /// 64-bit Arm.
    Neon,
}

named!(Kernel, "kernel": Auto "auto", Portable "portable", Avx2 "avx2", Avx512 "avx512", Neon "neon");

impl Kernel {
    /// Whether this CPU can run the kernel.
    pub fn is_supported(self) -> bool {
        Isa::new(self).is_ok()
    }
}

/// Proof that this CPU has the instructions of a vector type.
///
/// Those types are private to this module, and code outside it meets one only as the `V` of a
/// proof. So no safe code can reach an instruction that was not detected.
#[derive(Clone, Copy)]
pub(crate) struct Has<V>(PhantomData<V>);

impl<V: Features> Has<V> {
    fn detect() -> Option<Self> {
        V::are_detected().then_some(Self(PhantomData))
    }

    #[inline(always)]
    pub fn outline<R>(self, body: impl FnOnce() -> R) -> R {
        V::outline(body)
    }
}

/// Instructions that this CPU is known to support.
#[derive(Clone, Copy)]
pub(crate) enum Isa {
    Portable(Has<portable::Portable>),
    #[cfg(target_arch = "x86_64")]
    Avx2(Has<avx2::Avx2>),
    #[cfg(target_arch = "x86_64")]
    Avx512(Has<avx512::Avx512>, Option<Has<vbmi2::Vbmi2>>),
    #[cfg(target_arch = "aarch64")]
    Neon(Has<neon::Neon>),
}

impl Isa {
    pub fn new(kernel: Kernel) -> Result<Self> {
        let fitting =
            Self::supported().filter(|isa| [Kernel::Auto, isa.kernel()].contains(&kernel));
        fitting.last().ok_or(Error::UnsupportedKernel(kernel.name()))
    }

    /// Slowest first.
    pub fn supported() -> impl Iterator<Item = Self> {
        let all = [
            Has::detect().map(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            Has::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            Has::detect().map(|vector| Self::Avx512(vector, None)),
            #[cfg(target_arch = "x86_64")]
            Has::detect()
                .zip(Has::detect())
                .map(|(vector, vbmi2)| Self::Avx512(vector, Some(vbmi2))),
            #[cfg(target_arch = "aarch64")]
            Has::detect().map(Self::Neon),
        ];
        all.into_iter().flatten()
    }

    pub fn kernel(self) -> Kernel {
        match self {
            Self::Portable(_) => Kernel::Portable,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => Kernel::Avx2,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(..) => Kernel::Avx512,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => Kernel::Neon,
        }
    }

    /// About how many times their modelled time counts take with it, on a middling core of its
    /// kind.
    /// The models are fitted to a fast core with AVX-512.
    pub fn pace(self) -> f64 {
        if self.has_vbmi2() { 2.0 } else { 3.0 }
    }

    /// Whether it has a `Bytes64` too.
    pub fn has_vbmi2(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return matches!(self, Self::Avx512(_, Some(_)));
        #[cfg(not(target_arch = "x86_64"))]
        false
    }
}

/// Evaluates `$body`, as a function of its own in the kernel of `$isa`, with that one's [`Has`].
macro_rules! vectorised {
    ($isa:expr, |$has:ident| $body:expr) => {
        match $isa {
            $crate::simd::Isa::Portable($has) => $has.outline(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx2($has) => $has.outline(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx512($has, _) => $has.outline(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Isa::Neon($has) => $has.outline(
                #[inline(always)]
                || $body,
            ),
        }
    };
}
pub(crate) use vectorised;

/// Makes `$body` a function of its own in kernel `$vector`. Hot loops get better registers that
/// way, and show up apart in a profile.
macro_rules! outline {
    ($vector:ty, $body:expr) => {
        <$vector as $crate::simd::Features>::outline(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use outline;
