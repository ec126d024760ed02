//! What a run notes when it finds that it has miscounted.

use std::fmt;

/// A unit that a run recounted as it went, and found to be wrong. Nothing that this run recorded
/// counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Finding {
    /// The machine of the run.
    pub host: String,
    /// The name of its kernel.
    pub kernel: String,
    /// Its GPU, as its note names that.
    pub gpu: Option<String>,
    /// Whether the counts are those of one cell of a table that the unit's block needed, from the GPU
    /// and from the CPU.
    pub is_cell: bool,
    /// The unit's number.
    pub unit: u64,
    /// What the run had counted.
    pub recorded: i128,
    /// What the audit's method counted.
    pub recounted: i128,
    /// The ids of the run, which takes a new one after each pause.
    pub(crate) runs: Vec<u32>,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, kernel, gpu, is_cell, unit, recorded, recounted, .. } = self;
        write!(f, "a run on {host} with the {kernel} kernel")?;
        gpu.iter().try_for_each(|gpu| write!(f, " and the GPU {gpu}"))?;
        if *is_cell {
            write!(
                f,
                " got {recorded} from the GPU for a cell near unit {unit}, but {recounted} from the CPU"
            )
        } else {
            write!(f, " counted unit {unit} as {recorded}, but its audit counts {recounted}")
        }
    }
}
