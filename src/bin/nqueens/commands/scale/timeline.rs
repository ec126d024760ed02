//! Each worker as a row of its tasks over time, as SVG.

use nqueens::Span;
use plotters::prelude::*;

use super::stats::{Series, Timeline, doubts};
use crate::output::console::counted;
use crate::plot::svg::{Area, COLORS, Drawn, FONT, page};

/// Neighbouring tasks take these in turn.
const COUNTING: [RGBColor; 2] = [COLORS[0], COLORS[5]];
const SET_UP: RGBColor = COLORS[1];
const IDLE: RGBColor = RGBColor(228, 228, 228);

/// These keep the file under 2 MB: a bar takes about 100 bytes, and a panel's axes 5,000.
const MOST_BARS: usize = 12_000;
const MOST_PANELS: usize = 64;
const MOST_ROWS: usize = 64;

/// Above and below a panel's rows.
const MARGINS: [u32; 2] = [36, 42];
const WIDTH: u32 = 1000;
const LEGEND_HEIGHT: u32 = 30;

pub fn draw(all: &[Series], cpus: usize) -> Drawn<String> {
    let shown = &all[..all.len().min(MOST_PANELS)];
    let bars = MOST_BARS / shown.len();
    let rows = |series: &Series| series.timeline.workers.len().min(MOST_ROWS).min(bars / 4);
    let height = |series: &Series| {
        // A range of `k` pixels has `k - 1` steps, and every row should get as many.
        ((256 / rows(series)).clamp(4, 24) * rows(series) + 1) as u32 + MARGINS[0] + MARGINS[1]
    };
    let title = if shown.len() < all.len() {
        format!("Workers over time: the first {MOST_PANELS} series")
    } else {
        "Workers over time".to_owned()
    };
    page(
        &title,
        &doubts(all, cpus),
        (WIDTH, LEGEND_HEIGHT + shown.iter().map(height).sum::<u32>()),
        |page| {
            let (legend, mut rest) = page.split_vertically(LEGEND_HEIGHT);
            let keys = [
                (&COUNTING[..], "tasks"),
                (&[SET_UP], "set-up"),
                (&[IDLE], "idle, or waiting for the plan or a set-up"),
            ];
            for ((colors, label), x) in keys.into_iter().zip([75, 200, 325]) {
                for (color, x) in colors.iter().cycle().zip([x, x + 15]) {
                    legend.draw(&Rectangle::new([(x, 4), (x + 15, 18)], color.filled()))?;
                }
                legend.draw(&Text::new(label, (x + 38, 5), (FONT, 16)))?;
            }
            for series in shown {
                // Panels that can be compared have one time axis.
                let alike = |other: &&Series| {
                    (other.method.n, other.method.algorithm)
                        == (series.method.n, series.method.algorithm)
                };
                let end = shown
                    .iter()
                    .filter(alike)
                    .map(|other| other.timeline.timing.wall)
                    .fold(1e-6, f64::max);
                let panel;
                (panel, rest) = rest.split_vertically(height(series));
                panel.draw(&Text::new(caption(series, all, cpus), (75, 16), (FONT, 16)))?;
                draw_panel(&panel, &series.timeline, end, (rows(series), bars / rows(series)))?;
            }
            Ok(())
        },
    )
}

fn caption(series: &Series, all: &[Series], cpus: usize) -> String {
    let Timeline { workers, timing, is_projected } = &series.timeline;
    let kind = match (is_projected, workers.len() > cpus) {
        (true, _) => "PROJECTED",
        (_, true) => "measured, oversubscribed",
        (_, false) => "measured",
    };
    format!(
        "n = {}, {}: {}, {kind}; imbalance {:.2}",
        series.method.n,
        series.name(all),
        counted(workers.len(), "worker"),
        timing.imbalance
    )
}

/// With more workers than `rows`, a row shows the one of its neighbours that ends last.
fn draw_panel(
    area: &Area,
    Timeline { workers, timing, .. }: &Timeline,
    end: f64,
    (rows, bars): (usize, usize),
) -> Drawn {
    let (scale, unit) = if end < 2.0 { (1000.0, "Time (ms)") } else { (1.0, "Time (s)") };
    let mut chart = ChartBuilder::on(area)
        .margin_top(MARGINS[0])
        .margin_left(20)
        .margin_right(25)
        .x_label_area_size(MARGINS[1])
        .y_label_area_size(55)
        .build_cartesian_2d(0.0..scale * end, rows as f64 - 0.5..-0.5)?;
    let first_of = |row: usize| row * workers.len() / rows;
    chart
        .configure_mesh()
        .disable_mesh()
        .y_labels(rows.min(8))
        .y_label_formatter(&|row| {
            if row.fract() == 0.0 { first_of(*row as usize).to_string() } else { String::new() }
        })
        .set_all_tick_mark_size(4)
        .x_desc(unit)
        .y_desc(if rows < workers.len() { "Workers (some)" } else { "Worker" })
        .label_style((FONT, 14))
        .draw()?;
    for row in 0..rows {
        let bar = |from: f64, to: f64, color: RGBColor| {
            Rectangle::new(
                [(scale * from, row as f64 - 0.5), (scale * to, row as f64 + 0.25)],
                color.filled(),
            )
        };
        let spans = workers[first_of(row)..first_of(row + 1)]
            .iter()
            .max_by_key(|spans| spans.last().map(|span| span.end));
        let joined = joined(
            spans.map_or(&[], Vec::as_slice),
            end / (bars - 2).min(WIDTH as usize / 2) as f64,
        );
        let tasks = joined.into_iter().zip(COUNTING.into_iter().cycle()).map(
            |((from, to, is_set_up), color)| bar(from, to, if is_set_up { SET_UP } else { color }),
        );
        chart.draw_series(std::iter::once(bar(0.0, timing.wall, IDLE)).chain(tasks))?;
    }
    Ok(())
}

/// Starts, ends and whether it is mostly set-up. Tasks that start within `least` seconds of a bar's
/// start join that bar, so there are no more bars than such steps.
fn joined(spans: &[Span], least: f64) -> Vec<(f64, f64, bool)> {
    let mut bars: Vec<(f64, f64, f64)> = Vec::new();
    for span in spans {
        let (start, end) = (span.start.as_secs_f64(), span.end.as_secs_f64());
        let set_up = if span.is_set_up { end - start } else { start - end };
        match bars.last_mut() {
            Some(bar) if start < bar.0 + least => *bar = (bar.0, end, bar.2 + set_up),
            _ => bars.push((start, end, set_up)),
        }
    }
    bars.into_iter().map(|(start, end, set_up)| (start, end, set_up > 0.0)).collect()
}
