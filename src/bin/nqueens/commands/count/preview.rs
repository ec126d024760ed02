//! `count --dry-run`

use nqueens::internal::rounded_up;
use nqueens::{Error, Member, Preview};
use serde_json::{Value, json};

use super::options::Request;
use crate::failure::{Failure, Fallible};
use crate::output::console::{self, counted};
use crate::output::{gpu, json, saving};

/// Prints a line for each member, up to the first that could not run. Returns the faults of the
/// folder.
pub fn run(request @ Request { args, batch, .. }: &Request) -> Fallible<Vec<Failure>> {
    for member in batch.family().members() {
        let preview = batch.counter(&member).and_then(|counter| match args.fixed_by {
            Some(turn) => counter.preview_fixed_by(turn),
            None => counter.preview(),
        });
        if args.json {
            let family = json!({ "family": request.is_family() });
            json::print([json::board(&member.board), fields(&preview), family])?;
        }
        let preview = preview?;
        if !args.json {
            console::print(line(&member, &preview))?;
        }
    }
    Ok(batch.faults().iter().map(|fault| Failure::BadInput(fault.to_string())).collect())
}

fn fields(preview: &nqueens::Result<Preview>) -> Value {
    match preview {
        Ok(preview) => {
            let fields = json!({
                "algorithm": preview.algorithm.name(),
                "kernel": preview.kernel.name(),
                "threads": preview.threads,
                "memory_bytes": preview.memory,
                "fillers": Value::from_iter(preview.fillers.clone()),
            });
            json::joined([
                fields,
                preview.saving.map(saving::fields).into(),
                gpu::fields(&preview.gpu),
            ])
        }
        Err(Error::Memory { needed, .. }) => json!({ "error": "memory", "memory_bytes": needed }),
        Err(Error::LedgerLocked(_)) => json!({ "error": "ledger-locked" }),
        Err(Error::UnsupportedKernel(_)) => json!({ "error": "unsupported-kernel" }),
        Err(Error::NoGpu(_)) => json!({ "error": "no-gpu" }),
        Err(_) => json!({ "error": "other" }),
    }
}

fn line(member: &Member, preview: &Preview) -> String {
    let Preview { algorithm, kernel, .. } = preview;
    let label = console::escaped(&member.label);
    let fillers = console::fillers(&preview.fillers);
    let threads = counted(preview.threads, "thread");
    let memory = rounded_up(preview.memory);
    let mut line =
        format!("{label}: {algorithm}{fillers}, {kernel} kernel, {threads}, up to {memory}");
    line.extend(
        preview.gpu.as_ref().map(|it| format!("; GPU {} on a small piece", gpu::phrase(it))),
    );
    match preview.saving {
        // A count that saves within a second needs no such planning.
        Some(times) if times.first_save.as_secs() > 0 => {
            format!("{line}; {}", saving::phrase(times))
        }
        _ => line,
    }
}
