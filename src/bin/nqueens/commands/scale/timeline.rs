//! Each worker as a row of its tasks over time, as SVG.

use nqueens::Span;
use plotters::prelude::*;

use super::stats::{Series, Timing, doubts};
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

pub fn draw(all: &[Series]) -> Drawn<String> {
    let shown = &all[..all.len().min(MOST_PANELS)];
    let bars = MOST_BARS / shown.len();
    let rows = |series: &Series| series.widest.threads.min(MOST_ROWS).min(bars / 4);
    let height = |series: &Series| {
        // A range of `k` pixels has `k - 1` steps, and every row should get as many.
        ((256 / rows(series)).clamp(4, 24) * rows(series) + 1) as u32 + MARGINS[0] + MARGINS[1]
    };
    let mut title = "Workers over time".to_owned();
    if shown.len() < all.len() {
        title += &format!(": the first {MOST_PANELS} series");
    }
    let size = (WIDTH, LEGEND_HEIGHT + shown.iter().map(height).sum::<u32>());
    page(&title, &doubts(all), size, |page| {
        let (legend, mut rest) = page.split_vertically(LEGEND_HEIGHT);
        for (x, colors, label) in [
            (75, COUNTING, "tasks"),
            (200, [SET_UP; 2], "set-up"),
            (325, [IDLE; 2], "idle, or waiting for the plan or a set-up"),
        ] {
            for (color, x) in colors.into_iter().zip([x, x + 15]) {
                legend.draw(&Rectangle::new([(x, 4), (x + 15, 18)], color.filled()))?;
            }
            legend.draw(&Text::new(label, (x + 38, 5), (FONT, 16)))?;
        }
        for series in shown {
            // Panels that can be compared have one time axis.
            let job = |series: &Series| (series.method.n, series.method.algorithm);
            let alike = shown.iter().filter(|other| job(other) == job(series));
            let end = alike.map(|other| other.widest.wall).fold(1e-6, f64::max);
            let panel;
            (panel, rest) = rest.split_vertically(height(series));
            panel.draw(&Text::new(caption(series, all), (75, 16), (FONT, 16)))?;
            draw_panel(&panel, series, end, rows(series), bars / rows(series))?;
        }
        Ok(())
    })
}

fn caption(series: &Series, all: &[Series]) -> String {
    let Timing { threads, tasks, imbalance, .. } = series.widest;
    let kind = match tasks {
        Some(_) => "PROJECTED",
        None if threads > nqueens::cpus() => "measured, oversubscribed",
        None => "measured",
    };
    let n = series.method.n;
    let name = series.name(all);
    let workers = counted(threads, "worker");
    format!("n = {n}, {name}: {workers}, {kind}; imbalance {imbalance:.2}")
}

/// With more workers than `rows`, a row shows the one of its neighbours that ends last.
fn draw_panel(area: &Area, series: &Series, end: f64, rows: usize, bars: usize) -> Drawn {
    let (timing, workers) = (&series.widest, &series.timeline);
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
    // Tasks that start this soon after a bar join it, so there are no more bars than such steps.
    let least = end / (bars - 2).min(WIDTH as usize / 2) as f64;
    for row in 0..rows {
        let (top, bottom) = (row as f64 - 0.5, row as f64 + 0.25);
        let bar = |from: f64, to: f64, color: RGBColor| {
            Rectangle::new([(scale * from, top), (scale * to, bottom)], color.filled())
        };
        let neighbours = workers[first_of(row)..first_of(row + 1)].iter();
        let spans = neighbours.max_by_key(|spans| spans.last().map(|span| span.end));
        let tasks = joined(spans.map_or(&[], Vec::as_slice), least)
            .into_iter()
            .zip(COUNTING.iter().cycle());
        let tasks = tasks.map(|((from, to, set_up), &color)| {
            bar(from, to, if set_up > 0.0 { SET_UP } else { color })
        });
        chart.draw_series(std::iter::once(bar(0.0, timing.wall, IDLE)).chain(tasks))?;
    }
    Ok(())
}

/// Each bar's start and end, and how much longer it is in set-up than in counting.
fn joined(spans: &[Span], least: f64) -> Vec<(f64, f64, f64)> {
    let mut bars: Vec<(f64, f64, f64)> = Vec::new();
    for span in spans {
        let (start, end) = (span.start.as_secs_f64(), span.end.as_secs_f64());
        let set_up = if span.is_set_up { end - start } else { start - end };
        match bars.last_mut() {
            Some(bar) if start < bar.0 + least => *bar = (bar.0, end, bar.2 + set_up),
            _ => bars.push((start, end, set_up)),
        }
    }
    bars
}
