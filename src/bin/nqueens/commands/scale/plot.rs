//! Seconds, speed-up and efficiency against threads, as SVG.

use plotters::prelude::*;

use super::stats::{Series, Summary, doubts};
use crate::plot::svg::{Area, COLORS, Drawn, FONT, page};

const GREY: RGBColor = RGBColor(150, 150, 150);
const WIDTH: u32 = 1380;
const PANEL_HEIGHT: u32 = 420;
const LEGEND_ROW: u32 = 22;

#[derive(Clone, Copy, PartialEq)]
enum Panel {
    Seconds,
    SpeedUp,
    Efficiency,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Line,
    Dashes,
    Cross,
}

pub fn draw(all: &[Series], cpus: usize) -> Drawn<String> {
    let (n, scaling) = (all[0].method.n, all[0].scaling());
    let has_one_size = all.iter().all(|series| series.method.n == n);
    let name = |series: &Series| {
        if has_one_size {
            series.name(all)
        } else {
            format!("n = {}, {}", series.method.n, series.name(all))
        }
    };
    let mut legend: Vec<_> = all
        .iter()
        .zip(COLORS.iter().cycle())
        .map(|(series, &color)| (name(series), color, Mark::Line))
        .collect();
    legend.push((
        "ideal; the others show the median and range of repeats".to_owned(),
        GREY,
        Mark::Line,
    ));
    if all.iter().any(|series| !series.projections.is_empty()) {
        legend.push(("projection, from load balance alone".to_owned(), GREY, Mark::Dashes));
    }
    if all.iter().any(|series| series.timings.keys().any(|&threads| threads > cpus)) {
        legend.push((
            format!("oversubscribed: more threads than the {cpus} available CPUs"),
            GREY,
            Mark::Cross,
        ));
    }
    let title =
        if has_one_size { format!("n = {n}, {scaling}") } else { format!("N-Queens, {scaling}") };
    page(
        &title,
        &doubts(all, cpus),
        (WIDTH, PANEL_HEIGHT + 10 + LEGEND_ROW * legend.len() as u32),
        |page| {
            let (panels, below) = page.split_vertically(PANEL_HEIGHT);
            for (area, panel) in panels.split_evenly((1, 3)).iter().zip([
                Panel::Seconds,
                Panel::SpeedUp,
                Panel::Efficiency,
            ]) {
                draw_panel(area, panel, all, cpus)?;
            }
            for ((label, color, mark), y) in
                legend.into_iter().zip((10..).step_by(LEGEND_ROW as usize))
            {
                let line = color.stroke_width(2);
                if mark == Mark::Cross {
                    below.draw(&Cross::new((93, y), 5, line))?;
                } else {
                    let len = if mark == Mark::Dashes { 6 } else { 12 };
                    [75, 87, 99].into_iter().try_for_each(|x| {
                        below.draw(&PathElement::new([(x, y), (x + len, y)], line))
                    })?;
                }
                below.draw(&Text::new(label, (120, y - 6), (FONT, 16)))?;
            }
            Ok(())
        },
    )
}

/// Threads, seconds and speed-up are drawn by their logarithms, so that the ideal is a straight line.
fn draw_panel(area: &Area, panel: Panel, all: &[Series], cpus: usize) -> Drawn {
    let point = |threads: usize, seconds: f64, speed_up: f64| {
        let height = match panel {
            Panel::Seconds => seconds.log2(),
            Panel::SpeedUp => speed_up.log2(),
            Panel::Efficiency => 100.0 * speed_up / threads as f64,
        };
        ((threads as f64).log2(), height)
    };
    let measured = |series: &Series| {
        let points = |s: &Summary| [0, 1, 2].map(|i| point(s.threads, s.wall[i], s.speed_up[i]));
        series.summaries().iter().map(points).collect::<Vec<_>>()
    };
    let projected = |series: &Series| {
        series
            .projections
            .iter()
            .map(|p| point(p.threads, p.timing.wall, p.speed_up))
            .collect::<Vec<_>>()
    };
    let points: Vec<_> = all
        .iter()
        .flat_map(|series| measured(series).into_iter().flatten().chain(projected(series)))
        .collect();
    let octaves = points.iter().map(|point| point.0).fold(1.0, f64::max).ceil();
    // In seconds, each series has an ideal of its own.
    let ideal = [1, 1 << octaves as u32].map(|threads| point(threads, 1.0, threads as f64));
    let ideal = if panel == Panel::Seconds { &[] } else { &ideal[..] };
    let heights =
        || points.iter().chain(ideal).map(|point| point.1).filter(|height| height.is_finite());
    let (low, high) = (heights().fold(f64::MAX, f64::min), heights().fold(f64::MIN, f64::max));
    let (low, high) = match panel {
        Panel::Seconds => (low.floor(), high.ceil().max(low.floor() + 1.0)),
        Panel::SpeedUp | Panel::Efficiency => (low.min(0.0), high),
    };
    let margin = (high - low) / 20.0;

    let mut chart = ChartBuilder::on(area)
        .margin(15)
        .x_label_area_size(45)
        .y_label_area_size(if panel == Panel::Seconds { 90 } else { 60 })
        .build_cartesian_2d(-octaves / 25.0..octaves * 1.04, low - margin..high + margin)?;
    let power = |log: &f64| {
        // Three figures.
        let decimals = (2.0 - log.exp2().log10().floor()).clamp(0.0, -log.min(0.0)) as usize;
        if log.fract() == 0.0 { format!("{:.decimals$}", log.exp2()) } else { String::new() }
    };
    let name = match (panel, all[0].is_weak) {
        (Panel::Seconds, _) => "Wall time (s)",
        (Panel::SpeedUp, false) => "Speed-up",
        (Panel::SpeedUp, true) => "Scaled speed-up",
        (Panel::Efficiency, false) => "Efficiency (%)",
        (Panel::Efficiency, true) => "Weak efficiency (%)",
    };
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .x_labels(octaves as usize + 2)
        .y_labels(if panel == Panel::Efficiency { 8 } else { ((high - low) as usize + 3).min(14) })
        .x_label_formatter(&power)
        .y_label_formatter(&|y| {
            if panel == Panel::Efficiency { format!("{y:.0}") } else { power(y) }
        })
        .x_desc("Threads")
        .y_desc(name)
        .label_style((FONT, 16))
        .draw()?;
    chart.draw_series(LineSeries::new(ideal.iter().copied(), GREY.stroke_width(2)))?;
    for (series, color) in all.iter().zip(COLORS.iter().cycle()) {
        let (measured, projected, line) =
            (measured(series), projected(series), color.stroke_width(2));
        chart.draw_series(LineSeries::new(measured.iter().map(|[median, ..]| *median), line))?;
        let range = |&[(x, median), (_, best), (_, worst)]: &[(f64, f64); 3]| {
            ErrorBar::new_vertical(x, worst, median, best, color.filled(), 8)
        };
        chart.draw_series(measured.iter().map(range))?;
        let oversubscribed =
            measured.iter().zip(series.timings.keys()).filter(|&(_, &threads)| threads > cpus);
        chart.draw_series(oversubscribed.map(|([median, ..], _)| Cross::new(*median, 6, line)))?;
        if !projected.is_empty() {
            chart.draw_series(DashedLineSeries::new(
                [measured[0][0]].into_iter().chain(projected.clone()),
                6,
                6,
                line,
            ))?;
            chart.draw_series(projected.into_iter().map(|point| Circle::new(point, 4, line)))?;
        }
    }
    Ok(())
}
