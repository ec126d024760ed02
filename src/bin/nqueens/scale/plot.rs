//! Speed-up and efficiency against threads, as SVG.

use plotters::prelude::*;

use super::stats::Series;
use super::svg::{Area, COLORS, Drawn, FONT, page};

const GREY: RGBColor = RGBColor(150, 150, 150);
const PANEL_HEIGHT: u32 = 420;
const LEGEND_ROW: u32 = 22;

#[derive(Clone, Copy, PartialEq)]
enum Panel {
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
    page(&title, PANEL_HEIGHT + 10 + LEGEND_ROW * legend.len() as u32, |page| {
        let (panels, below) = page.split_vertically(PANEL_HEIGHT);
        for (area, panel) in
            panels.split_evenly((1, 2)).iter().zip([Panel::SpeedUp, Panel::Efficiency])
        {
            draw_panel(area, panel, all, cpus)?;
        }
        for ((label, color, mark), y) in legend.into_iter().zip((10..).step_by(LEGEND_ROW as usize))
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
    })
}

/// Threads and speed-up are drawn by their logarithms, so that the ideal is a straight line.
fn draw_panel(area: &Area, panel: Panel, all: &[Series], cpus: usize) -> Drawn {
    let point = |threads: usize, speed_up: f64| match panel {
        Panel::SpeedUp => ((threads as f64).log2(), speed_up.log2()),
        Panel::Efficiency => ((threads as f64).log2(), 100.0 * speed_up / threads as f64),
    };
    let measured = |series: &Series| {
        series
            .summaries()
            .iter()
            .map(|s| s.speed_up.map(|gain| point(s.threads, gain)))
            .collect::<Vec<_>>()
    };
    let projected = |series: &Series| {
        series.projections.iter().map(|p| point(p.threads, p.speed_up)).collect::<Vec<_>>()
    };
    let points: Vec<_> = all
        .iter()
        .flat_map(|series| measured(series).into_iter().flatten().chain(projected(series)))
        .collect();
    let octaves = points.iter().map(|point| point.0).fold(1.0, f64::max).ceil();
    let ideal = [1, 1 << octaves as u32].map(|threads| point(threads, threads as f64));
    let heights =
        || points.iter().chain(&ideal).map(|point| point.1).filter(|height| height.is_finite());
    let (low, high) = (heights().fold(0.0, f64::min), heights().fold(0.0, f64::max));
    let margin = (high - low) / 20.0;

    let mut chart =
        ChartBuilder::on(area)
            .margin(15)
            .x_label_area_size(45)
            .y_label_area_size(60)
            .build_cartesian_2d(-octaves / 25.0..octaves * 1.04, low - margin..high + margin)?;
    let power = |log: &f64| if log.fract() == 0.0 { log.exp2().to_string() } else { String::new() };
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .x_labels(octaves as usize + 2)
        .y_labels(if panel == Panel::SpeedUp { (high - low) as usize + 3 } else { 8 })
        .x_label_formatter(&power)
        .y_label_formatter(&|y| if panel == Panel::SpeedUp { power(y) } else { format!("{y:.0}") })
        .x_desc("Threads")
        .y_desc(if panel == Panel::SpeedUp { "Speed-up" } else { "Efficiency (%)" })
        .label_style((FONT, 16))
        .draw()?;
    chart.draw_series(LineSeries::new(ideal, GREY.stroke_width(2)))?;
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
                [point(1, 1.0)].into_iter().chain(projected.clone()),
                6,
                6,
                line,
            ))?;
            chart.draw_series(projected.into_iter().map(|point| Circle::new(point, 4, line)))?;
        }
    }
    Ok(())
}
