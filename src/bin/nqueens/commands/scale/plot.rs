//! Seconds, speed-up and efficiency against threads, as SVG.

use itertools::Itertools;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::stats::{Series, Summary, doubts, oversubscription};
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

pub fn draw(all: &[Series]) -> Drawn<String> {
    let (n, scaling) = (all[0].method.n, all[0].scaling());
    let has_one_size = all.iter().all(|series| series.method.n == n);
    let mut legend = Vec::new();
    for (series, &color) in all.iter().zip(COLORS.iter().cycle()) {
        let size = if has_one_size { String::new() } else { format!("n = {}, ", series.method.n) };
        legend.push(("●", color, size + &series.name(all)));
    }
    legend.push(("—", GREY, "ideal; the others show the median and range of repeats".into()));
    if all.iter().any(|series| !series.projections.is_empty()) {
        legend.push(("- - -", GREY, "projection, from load balance alone".into()));
    }
    legend.extend(oversubscription(all).map(|label| ("×", GREY, label)));
    let title =
        if has_one_size { format!("n = {n}, {scaling}") } else { format!("N-Queens, {scaling}") };
    let size = (WIDTH, PANEL_HEIGHT + 10 + LEGEND_ROW * legend.len() as u32);
    page(&title, &doubts(all), size, |page| {
        let (above, below) = page.split_vertically(PANEL_HEIGHT);
        let panels = [Panel::Seconds, Panel::SpeedUp, Panel::Efficiency];
        for (area, panel) in above.split_evenly((1, 3)).iter().zip(panels) {
            draw_panel(area, panel, all)?;
        }
        for ((mark, color, label), y) in legend.into_iter().zip((4..).step_by(LEGEND_ROW as usize))
        {
            below.draw_text(
                mark,
                &(FONT, 18, FontStyle::Bold, &color).into_text_style(page),
                (75, y),
            )?;
            below.draw(&Text::new(label, (120, y), (FONT, 16)))?;
        }
        Ok(())
    })
}

/// Threads, seconds and speed-up are drawn by their logarithms, so that the ideal is a straight
/// line.
fn draw_panel(area: &Area, panel: Panel, all: &[Series]) -> Drawn {
    let point = |threads: usize, seconds: f64, speed_up: f64| {
        let height = match panel {
            Panel::Seconds => seconds.log2(),
            Panel::SpeedUp => speed_up.log2(),
            Panel::Efficiency => 100.0 * speed_up / threads as f64,
        };
        ((threads as f64).log2(), height)
    };
    let range = |s: &Summary| [0, 1, 2].map(|i| point(s.usual.threads, s.wall[i], s.speed_up[i]));
    let rows =
        all.iter().flat_map(|series| series.measured().into_iter().chain(series.projected()));
    let points = Vec::from_iter(rows.flat_map(|summary| range(&summary)));
    let octaves = points.iter().map(|point| point.0).fold(1.0, f64::max).ceil();
    // In seconds, each series has an ideal of its own.
    let ideal = [1, 1 << octaves as u32].map(|threads| point(threads, 1.0, threads as f64));
    let ideal = if panel == Panel::Seconds { &[] } else { &ideal[..] };
    let heights = points.iter().chain(ideal).map(|point| point.1).filter(|y| y.is_finite());
    let (low, high) = heights.minmax().into_option().unwrap_or_default();
    let (low, high) = match panel {
        Panel::Seconds => {
            let ticks = round_times(low, high);
            (ticks[0].log2(), ticks[ticks.len() - 1].log2())
        }
        Panel::SpeedUp | Panel::Efficiency => (low.min(0.0), high),
    };
    let margin = (high - low) / 20.0;

    let ticks: Vec<f64> = match panel {
        Panel::Seconds => round_times(low, high).into_iter().map(f64::log2).collect(),
        Panel::SpeedUp => (low.ceil() as i32..=high.floor() as i32).map(f64::from).collect(),
        Panel::Efficiency => RangedCoordf64::from(low..high + margin).key_points(8),
    };
    let heights = Ticked(RangedCoordf64::from(low - margin..high + margin), ticks);
    let mut chart = ChartBuilder::on(area)
        .margin(15)
        .x_label_area_size(45)
        .y_label_area_size(if panel == Panel::Seconds { 90 } else { 60 })
        .build_cartesian_2d(-octaves / 25.0..octaves * 1.04, heights)?;
    let power = |log: &f64| if log.fract() == 0.0 { figures(log.exp2()) } else { String::new() };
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
        .x_label_formatter(&power)
        .y_label_formatter(&|y| {
            if panel == Panel::Efficiency { format!("{y:.0}") } else { figures(y.exp2()) }
        })
        .x_desc("Threads")
        .y_desc(name)
        .label_style((FONT, 16))
        .draw()?;
    chart.draw_series(LineSeries::new(ideal.iter().copied(), GREY.stroke_width(2)))?;
    for (series, color) in all.iter().zip(COLORS.iter().cycle()) {
        let line = color.stroke_width(2);
        let median = |summary: &Summary| range(summary)[0];
        let measured = series.measured();
        let projected = series.projected();
        chart.draw_series(LineSeries::new(measured.iter().map(median), line))?;
        chart.draw_series(measured.iter().map(range).map(
            |[(x, median), (_, best), (_, worst)]| {
                ErrorBar::new_vertical(x, worst, median, best, color.filled(), 8)
            },
        ))?;
        let crowded = measured.iter().filter(|summary| summary.usual.threads > nqueens::cpus());
        chart.draw_series(crowded.map(|summary| Cross::new(median(summary), 6, line)))?;
        let dashes = measured.iter().take(1).chain(&projected).map(median);
        chart.draw_series(DashedLineSeries::new(dashes, 6, 6, line))?;
        chart.draw_series(projected.iter().map(|summary| Circle::new(median(summary), 4, line)))?;
    }
    Ok(())
}

/// Round times from just below one logarithm to just above another: 1, 2 and 5 of each decade, or
/// only the decades where those would be too many.
fn round_times(low: f64, high: f64) -> Vec<f64> {
    let steps: &[f64] = if high - low < 12.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let decades = (-9..12).map(|power| 10_f64.powi(power));
    let all =
        Vec::from_iter(decades.flat_map(|decade| steps.iter().map(move |step| step * decade)));
    let first = all.partition_point(|time| time.log2() <= low).clamp(1, all.len() - 1) - 1;
    let last = all.partition_point(|time| time.log2() < high).clamp(first + 1, all.len() - 1);
    all[first..=last].to_vec()
}

/// A number without the noise of floating point in its last digits.
fn figures(number: f64) -> String {
    format!("{number:.9}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// An axis with ticks of our own choice.
struct Ticked(RangedCoordf64, Vec<f64>);

impl Ranged for Ticked {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        self.0.map(value, limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.1.clone() }
    }

    fn range(&self) -> std::ops::Range<f64> {
        self.0.range()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ticks_of_the_time_axis_are_round() {
        let ticks = round_times(0.0078_f64.log2(), 0.3_f64.log2());
        let labels = ticks.iter().map(|time| figures(time.log2().exp2())).join(" ");
        assert_eq!(labels, "0.005 0.01 0.02 0.05 0.1 0.2 0.5");
    }
}
