//! How soon a run saves and what a stop loses, as `estimate` and `count --dry-run` both say it.

use nqueens::Saving;
use serde_json::{Value, json};

use super::console::brief;

pub fn phrase(Saving { first_save, lost_at_stop, .. }: Saving) -> String {
    let [first, lost] = [first_save, lost_at_stop].map(|time| brief(time.as_secs_f64()));
    format!("the first save comes after about {first}, and a stop loses up to {lost}")
}

pub fn fields(Saving { first_save, lost_at_stop, .. }: Saving) -> Value {
    json!({
        "first_save_seconds": first_save.as_secs_f64(),
        "lost_at_stop_seconds": lost_at_stop.as_secs_f64(),
    })
}
