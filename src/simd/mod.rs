//! One narrow vector interface, a file per instruction set, and the one place that picks among them.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod avx512_line;
mod bits512;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
mod line;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(test)]
mod tests;
mod vector;

pub(crate) use bits512::{Bits512, Tile, transpose_bits, transpose_bytes, transpose_bytes_into};
pub(crate) use line::Line;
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
        match self {
            Self::Auto | Self::Portable => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => avx2::is_supported(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => avx512::is_supported(),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => neon::is_supported(),
            _ => false,
        }
    }
}

/// Instructions that this CPU is known to support.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Isa {
    /// Never `Auto`.
    kernel: Kernel,
    /// Whether it has a [`Line`] too.
    has_lines: bool,
}

impl Isa {
    pub fn new(kernel: Kernel) -> Result<Self> {
        let fitting = Self::supported().filter(|isa| [Kernel::Auto, isa.kernel].contains(&kernel));
        fitting.last().ok_or(Error::UnsupportedKernel(kernel.name()))
    }

    /// Slowest first.
    pub fn supported() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let with_lines =
            avx512_line::is_supported().then_some(Self { kernel: Kernel::Avx512, has_lines: true });
        #[cfg(not(target_arch = "x86_64"))]
        let with_lines = None;
        let kernels =
            Kernel::ALL.iter().filter(|&&kernel| kernel != Kernel::Auto && kernel.is_supported());
        kernels.map(|&kernel| Self { kernel, has_lines: false }).chain(with_lines)
    }

    pub fn kernel(self) -> Kernel {
        self.kernel
    }

    pub fn has_lines(self) -> bool {
        self.has_lines
    }

    /// The routine, compiled for this kernel.
    ///
    /// The vector types are private to this module, and this is the only way in which code outside
    /// it meets one. So no safe code can reach an instruction that was not detected.
    pub fn compile<R: Routine>(self) -> R::Function {
        match self.kernel {
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2 => R::with::<avx2::Avx2>(),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx512 => R::with::<avx512::Avx512>(),
            #[cfg(target_arch = "aarch64")]
            Kernel::Neon => R::with::<neon::Neon>(),
            _ => R::with::<portable::Portable>(),
        }
    }

    /// As [`Self::compile`], for a routine on lines, if it has those.
    pub fn compile_lines<R: LineRoutine>(self) -> Option<R::Function> {
        #[cfg(target_arch = "x86_64")]
        return self.has_lines.then(R::with::<avx512_line::Avx512Line>);
        #[cfg(not(target_arch = "x86_64"))]
        None
    }
}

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

/// A function that is generic over [`Vector`]. `vectorised!` writes the implementation.
pub(crate) trait Routine {
    type Function;

    fn with<V: Vector>() -> Self::Function;
}

/// Likewise over [`Line`], which only x86-64 has.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(crate) trait LineRoutine {
    type Function;

    fn with<L: Line>() -> Self::Function;
}

/// Evaluates `$body` with `$V` as the vector type of `$isa`. The body is a function of its own,
/// compiled once for each kernel, so it must list the local variables that it uses.
macro_rules! vectorised {
    ($isa:expr, |$V:ident $(, $local:ident: $type:ty)* $(,)?| -> $output:ty $body:block) => {{
        struct Body;
        impl $crate::simd::Routine for Body {
            type Function = fn($($type),*) -> $output;

            fn with<$V: $crate::simd::Vector>() -> Self::Function {
                |$($local),*| $crate::simd::outline!($V, $body)
            }
        }
        $crate::simd::Isa::compile::<Body>($isa)($($local),*)
    }};
}
pub(crate) use vectorised;

/// Makes `$body` a function of its own in kernel `$vector`. Hot loops get better registers that
/// way, and show up apart in a profile.
macro_rules! outline {
    ($vector:ty, $body:expr) => {
        <$vector>::outline(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use outline;
