//! `count --dry-run`

use nqueens::internal::rounded_up;
use nqueens::{Error, Preview};
use serde_json::{Value, json};

use super::options::Request;
use crate::failure::Fallible;
use crate::output::console::{self, counted};
use crate::output::json;

/// Prints a line for each member, up to the first that could not run.
pub fn run(Request { batch, is_json, is_family, .. }: &Request) -> Fallible {
    for member in batch.family().members() {
        let preview = batch.counter(&member).and_then(|counter| counter.preview());
        if *is_json {
            let fields = match &preview {
                Ok(Preview { algorithm, kernel, threads, memory, fillers, .. }) => json!({
                    "algorithm": algorithm.name(), "kernel": kernel.name(), "threads": threads,
                    "memory_bytes": memory, "fillers": Value::from_iter(fillers.clone()),
                }),
                Err(Error::Memory { needed, .. }) => {
                    json!({"error": "memory", "memory_bytes": needed})
                }
                Err(Error::LedgerLocked(_)) => json!({"error": "ledger-locked"}),
                Err(Error::UnsupportedKernel(_)) => json!({"error": "unsupported-kernel"}),
                Err(_) => json!({"error": "other"}),
            };
            json::print([json::board(&member.board), fields, json!({ "family": is_family })])?;
        }
        let Preview { algorithm, kernel, threads, memory, fillers, .. } = preview?;
        if !is_json {
            let label = console::escaped(&member.label);
            let fillers = console::fillers(&fillers);
            let threads = counted(threads, "thread");
            let memory = rounded_up(memory);
            console::print(format!(
                "{label}: {algorithm}{fillers}, {kernel} kernel, {threads}, up to {memory}"
            ))?;
        }
    }
    Ok(())
}
