//! A GPU, as every command speaks of it.

use nqueens::GpuUse;
use serde_json::{Value, json};

use super::console::escaped;

pub fn worth(cores: f64) -> String {
    format!("worth {cores:.*} cores", if cores < 1.0 { 2 } else { 1 })
}

pub fn phrase(GpuUse { name, cores, busy, .. }: &GpuUse) -> String {
    let busy =
        busy.map_or(String::new(), |share| format!(", and busy {:.0}% of the time", 100.0 * share));
    format!("{}: {}{busy}", escaped(name), worth(*cores))
}

/// A null if there is none.
pub fn fields(gpu: &Option<GpuUse>) -> Value {
    let fields =
        |gpu: &GpuUse| json!({ "gpu": { "name": gpu.name, "cores": gpu.cores, "busy": gpu.busy } });
    gpu.as_ref().map(fields).into()
}
