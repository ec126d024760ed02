//! `nqueens merge`

use nqueens::{Merged, Shard};
use serde_json::json;

use crate::failure::{Failure, Fallible};
use crate::status::Input;
use crate::{console, json, signals};

/// Add up the ledgers of a job, and print the total if every unit is covered
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Count a solution and its rotations and reflections as one
    #[arg(long)]
    unique: bool,
}

pub fn run(args: Args) -> Fallible {
    let ledgers = args.input.read()?;
    match ledgers.merge()? {
        Merged::Total(count) => {
            let count =
                if args.unique { count.into_unique(Some(signals::stop_flag()))? } else { count };
            match args.input.json {
                true => {
                    console::print(json::joined([json::count(&count), json!({ "complete": true })]))
                }
                false => console::print(count.total),
            }
        }
        Merged::Gaps(shards) => {
            let names: Vec<String> = shards.iter().map(Shard::to_string).collect();
            if args.input.json {
                let gaps = json!({ "complete": false, "unfinished_shards": names });
                // A closed pipe must not hide the verdict.
                let _ = console::print(json::joined([json::board(ledgers.board()), gaps]));
            }
            let done = console::percent(ledgers.status().0.done);
            Err(Failure::Unfinished(format!(
                "the job is {done} done, so there is no total; shards with work left: {}",
                names.join(" ")
            )))
        }
        _ => unreachable!("the library has no other result"),
    }
}
