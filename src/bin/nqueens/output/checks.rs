//! What runs found when they checked themselves, as `status` and `merge --report` both say it.

use nqueens::HostChecks;
use serde_json::{Value, json};

use super::console::{counted, escaped};

/// A line for each host, and one for each unit that was wrong.
pub fn lines(hosts: &[HostChecks]) -> Vec<String> {
    let mut lines = Vec::new();
    for HostChecks { host, recounted, wrong, memory_faults, pieces_checked, .. } in hosts {
        let found = if wrong.is_empty() { "none".to_owned() } else { wrong.len().to_string() };
        let mut line =
            format!("{host} recounted {}, and found {found} wrong", counted(recounted, "unit"));
        if *pieces_checked > 0 {
            line +=
                &format!("; its CPU filled {} of the GPU again", counted(pieces_checked, "piece"));
        }
        if *memory_faults > 0 {
            let tables = counted(memory_faults, "table");
            line += &format!("; its memory is suspect: {tables} changed there, and were not used");
        }
        lines.push(escaped(&line));
        lines.extend(wrong.iter().map(|finding| format!("{finding}; that run's work is not used")));
    }
    lines
}

pub fn fields(hosts: &[HostChecks]) -> Value {
    let each = hosts.iter().map(|checks| {
        let wrong = checks.wrong.iter().map(|finding| {
            json!({
                "unit": finding.unit,
                "kernel": finding.kernel,
                "gpu": finding.gpu,
                "recorded": finding.recorded.to_string(),
                "recounted": finding.recounted.to_string(),
            })
        });
        json!({
            "host": checks.host,
            "units_recounted": checks.recounted,
            "wrong": Value::from_iter(wrong),
            "memory_faults": checks.memory_faults,
            "gpu_pieces_checked": checks.pieces_checked,
        })
    });
    json!({ "self_checks": Value::from_iter(each) })
}
