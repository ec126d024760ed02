//! Speed-up and efficiency against threads, as SVG.

use std::error::Error;
use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::stats::Series;
use crate::failure::{Failure, Fallible};

/// The Okabe-Ito palette, which color-blind readers can tell apart.
const COLORS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
const GREY: RGBColor = RGBColor(150, 150, 150);
const FONT: &str = "sans-serif";
const WIDTH: u32 = 1000;
const PANEL_HEIGHT: u32 = 420;
const LEGEND_ROW: u32 = 22;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;

#[derive(Clone, Copy, PartialEq)]
enum Panel {
    SpeedUp,
    Efficiency,
}

pub fn write(path: &Path, title: &str, series: &[Series]) -> Fallible {
    let mut svg = String::new();
    let written = draw(&mut svg, title, series).and_then(|()| Ok(std::fs::write(path, &svg)?));
    written.map_err(|cause| Failure::Failed(format!("cannot write {}: {cause}", path.display())))
}

fn draw(svg: &mut String, title: &str, all: &[Series]) -> Drawn {
    let mut legend = vec![("ideal".to_owned(), GREY, false)];
    for (series, &color) in all.iter().zip(COLORS.iter().cycle()) {
        legend.push((format!("{}: median and range of repeats", series.name()), color, false));
        legend.extend(
            series
                .projections
                .first()
                .map(|_| (format!("{}: projection", series.name()), color, true)),
        );
    }
    let height = PANEL_HEIGHT + 50 + LEGEND_ROW * legend.len() as u32;
    let page = SVGBackend::with_string(svg, (WIDTH, height)).into_drawing_area();
    page.fill(&WHITE)?;
    let (panels, below) = page.titled(title, (FONT, 24))?.split_vertically(PANEL_HEIGHT);
    for (area, panel) in panels.split_evenly((1, 2)).iter().zip([Panel::SpeedUp, Panel::Efficiency])
    {
        draw_panel(area, panel, all)?;
    }
    for ((label, color, is_dashed), y) in
        legend.into_iter().zip((10..).step_by(LEGEND_ROW as usize))
    {
        for x in [75, 87, 99] {
            below.draw(&PathElement::new(
                [(x, y), (x + if is_dashed { 6 } else { 12 }, y)],
                color.stroke_width(2),
            ))?;
        }
        below.draw(&Text::new(label, (120, y - 6), (FONT, 16)))?;
    }
    Ok(page.present()?)
}

/// Threads and speed-up are drawn by their logarithms, so that the ideal is a straight line.
fn draw_panel(area: &Area, panel: Panel, all: &[Series]) -> Drawn {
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
