//! The syntax of options' values.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use nqueens::{MAX_CONSTRAINED_SIZE, MAX_SIZE, MAX_THREADS};

use crate::output::console::warn;

pub fn size(text: &str) -> Result<u32, String> {
    let size = text.trim().parse().ok().filter(|&size| size <= MAX_CONSTRAINED_SIZE);
    size.ok_or_else(|| format!("a size is a whole number from 0 to {MAX_SIZE}, or to {MAX_CONSTRAINED_SIZE} for a list or with constraints"))
}

/// One number, or a range such as `8..12` that includes both ends.
#[derive(Clone)]
pub struct Span<T> {
    pub range: RangeInclusive<T>,
    pub is_range: bool,
}

fn span<T: PartialOrd + Display>(
    text: &str,
    number: fn(&str) -> Result<T, String>,
) -> Result<Span<T>, String> {
    let ends = text.split_once("..=").or_else(|| text.split_once(".."));
    let (first, last) = ends.unwrap_or((text, text));
    match (number(first)?, number(last)?) {
        (first, last) if first > last => {
            Err(format!("the range runs backwards; write {last}..{first}"))
        }
        (first, last) => Ok(Span { range: first..=last, is_range: ends.is_some() }),
    }
}

pub fn sizes(text: &str) -> Result<Span<u32>, String> {
    span(text, size)
}

pub fn thread_counts(text: &str) -> Result<Span<usize>, String> {
    span(text, threads)
}

pub fn numbers<T: Clone>(spans: &[Span<T>]) -> Vec<T>
where
    RangeInclusive<T>: Iterator<Item = T>,
{
    spans.iter().flat_map(|span| span.range.clone()).collect()
}

pub fn threads(text: &str) -> Result<usize, String> {
    let threads = text.trim().parse().ok().filter(|threads| (1..=MAX_THREADS).contains(threads));
    threads.ok_or_else(|| format!("the number of threads runs from 1 to {MAX_THREADS}"))
}

pub fn positive<T: FromStr + Default + PartialOrd>(text: &str) -> Result<T, &'static str> {
    text.parse()
        .ok()
        .filter(|number| *number > T::default())
        .ok_or("expected a whole number from 1 up")
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
        warn(&format!("in {text}, M means months; write m for minutes"));
    }
    // humantime panics on some times near 2^64 seconds. These limits keep any sum far below that.
    let packed = String::from_iter(text.split_whitespace());
    let mut numbers = packed.split(|c: char| !c.is_ascii_digit() && c != '.');
    if text.len() > 100 || numbers.any(|number| number.find('.').unwrap_or(number.len()) > 10) {
        return Err("this time is too long; a number in it has at most ten digits");
    }
    let duration = humantime::parse_duration(text).ok().filter(|duration| !duration.is_zero());
    duration.ok_or("expected a time above zero with its unit, such as 30s, 90m or 12h")
}

/// A share from 0 to 1. The sign is required, since 0.5 alone could mean a half or half a percent.
pub fn percentage(text: &str) -> Result<f64, &'static str> {
    let percent = match text.trim() {
        "0" | "off" => Some(0.0),
        text => text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok()),
    };
    let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
    percent
        .map(|percent| percent / 100.0)
        .ok_or("expected 0, or a percentage up to 100%, such as 2.5%")
}

/// `K`, `M` and `G` alone are binary, as schedulers mean them.
pub fn bytes(text: &str) -> Result<u64, &'static str> {
    let is_bare_prefix = text.ends_with(['k', 'K', 'm', 'M', 'g', 'G', 't', 'T']);
    let size: Result<bytesize::ByteSize, _> =
        format!("{text}{}", if is_bare_prefix { "iB" } else { "" }).parse();
    size.map(|size| size.0).map_err(|_| "expected a size such as 500M or 8G")
}

/// Parses one of the library's named choices, and lists them in help and completions.
pub fn choice<T>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = nqueens::Error> + Copy + Send + Sync,
{
    PossibleValuesParser::new(all.iter().map(move |&choice| name(choice)))
        .try_map(|name| name.parse::<T>())
}
