//! One narrow vector interface, a file per instruction set, and the one place that picks among them.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx512;
mod line;
#[cfg(target_arch = "aarch64")]
pub(crate) mod neon;
pub(crate) mod portable;
#[cfg(test)]
mod tests;
mod vector;

pub(crate) use line::{Line, Tile, transpose_bits, transpose_bytes};
pub(crate) use vector::Vector;

use crate::names::named;
use crate::{Error, Result};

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

/// A kernel that this CPU is known to support; never `Auto`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Isa(Kernel);

impl Isa {
    pub fn new(kernel: Kernel) -> Result<Self> {
        match kernel {
            Kernel::Auto => Ok(Self::supported().last().unwrap_or(Self(Kernel::Portable))),
            _ if kernel.is_supported() => Ok(Self(kernel)),
            _ => Err(Error::invalid(format!("this CPU cannot run the {kernel} kernel"))),
        }
    }

    /// Slowest first.
    pub fn supported() -> impl Iterator<Item = Self> {
        let kernels = Kernel::ALL.iter().copied();
        kernels.filter(|&kernel| kernel != Kernel::Auto && kernel.is_supported()).map(Self)
    }

    pub fn kernel(self) -> Kernel {
        self.0
    }
}

/// Evaluates `$body` as a function of its own, compiled for each kernel, with `$V` as the vector
/// type of the kernel that `$isa` names. This is the only place that names those types.
macro_rules! vectorised {
    ($isa:expr, |$V:ident| $body:expr) => {
        match $crate::simd::Isa::kernel($isa) {
            #[cfg(target_arch = "x86_64")]
            $crate::Kernel::Avx2 => $crate::simd::vectorised!(@ avx2::Avx2, $V, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::Kernel::Avx512 => $crate::simd::vectorised!(@ avx512::Avx512, $V, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::Kernel::Neon => $crate::simd::vectorised!(@ neon::Neon, $V, $body),
            _ => $crate::simd::vectorised!(@ portable::Portable, $V, $body),
        }
    };
    (@ $module:ident::$vector:ident, $V:ident, $body:expr) => {{
        type $V = $crate::simd::$module::$vector;
        $crate::simd::outline!($V, $body)
    }};
}
pub(crate) use vectorised;

/// Makes `$body` a function of its own in kernel `$vector`. Hot loops get better registers that
/// way, and show up apart in a profile.
macro_rules! outline {
    ($vector:ty, $body:expr) => {
        <$vector as $crate::simd::Vector>::outline(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use outline;
