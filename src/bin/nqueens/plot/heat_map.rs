//! A table by square, as an SVG heat map.

use std::collections::HashMap;
use std::path::Path;

use itertools::{Itertools, iproduct};
use nqueens::{Answer, Board, Family, Question, Shape, Square};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::svg::{Area, COLORS, Drawn, FONT, page};
use crate::failure::{Fallible, bad_input};
use crate::output::file::Output;

/// The side of the board, and where it starts.
const SIDE: i32 = 720;
const LEFT: i32 = 90;
const TOP: i32 = 40;

/// From light to dark, so that the order holds in grey and for color-blind readers.
fn color(share: f64) -> RGBColor {
    const STOPS: [[f64; 3]; 4] =
        [[255.0, 250.0, 215.0], [130.0, 205.0, 185.0], [35.0, 120.0, 180.0], [15.0, 30.0, 90.0]];
    let (stop, at) = (((3.0 * share) as usize).min(2), 3.0 * share);
    let [red, green, blue] = [0, 1, 2].map(|i| {
        (STOPS[stop][i] + (at - stop as f64) * (STOPS[stop + 1][i] - STOPS[stop][i])) as u8
    });
    RGBColor(red, green, blue)
}

fn text(size: f64, across: HPos) -> TextStyle<'static> {
    TextStyle::from((FONT, size)).pos(Pos::new(across, VPos::Center))
}

/// A square that the question itself decides.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Queen,
    Blocked,
}

impl Mark {
    /// In shapes alone, since a font need not have a queen.
    fn draw(self, square: &Area) -> Drawn {
        const CROWN: [(i32, i32); 7] =
            [(27, 77), (17, 30), (38, 52), (50, 20), (62, 52), (83, 30), (73, 77)];
        let side = square.dim_in_pixel().0;
        let at = |(x, y): (i32, i32)| (side as i32 * x / 100, side as i32 * y / 100);
        if self == Self::Queen {
            square.fill(&COLORS[4])?;
            return Ok(square.draw(&Polygon::new(CROWN.map(at), BLACK))?);
        }
        square.fill(&RGBColor(205, 205, 205))?;
        for ends in [[(25, 25), (75, 75)], [(25, 75), (75, 25)]] {
            square.draw(&PathElement::new(ends.map(at), BLACK.stroke_width(side / 25 + 1)))?;
        }
        Ok(())
    }
}

/// The file for a family's one table by square, if a picture of it is wanted.
pub struct HeatMap(Option<Output>);

impl HeatMap {
    pub fn open(path: Option<&Path>, family: &Family, inputs: &[&Path]) -> Fallible<Self> {
        let squares =
            family.questions().iter().filter(|question| question.shape == Shape::BySquare);
        if path.is_some() && squares.count() != 1 {
            return bad_input("--plot draws one table by square; give --by-square and one size");
        }
        path.map(|path| Output::open_svg(path, inputs)).transpose().map(Self)
    }

    /// Draws the answer, if it is that table.
    pub fn offer(&mut self, question: &Question, answer: &Answer) -> Fallible {
        let output = self.0.take_if(|_| question.shape == Shape::BySquare);
        output.map_or(Ok(()), |output| output.publish_svg(draw(&question.board, answer)))
    }
}

fn draw(board: &Board, Answer { total, rows, .. }: &Answer) -> Drawn<String> {
    let n = board.size();
    let marks = board.blocked().map(|square| (square, Mark::Blocked));
    let marks =
        HashMap::<_, _>::from_iter(marks.chain(board.queens().map(|square| (square, Mark::Queen))));
    let squares = iproduct!(0..n, 0..n).map(|(row, column)| Square::new(row, column));
    let counts = squares.zip(rows.concat());
    // The scale is for the squares that were open.
    let open = counts.clone().filter(|(square, _)| !marks.contains_key(square));
    let (least, most) = open.map(|(_, count)| count).minmax().into_option().unwrap_or_default();
    let lines = n.max(1) as usize;
    let side = SIDE / lines as i32;
    // Counts stand in their squares only if they can be read.
    let size = (f64::from(side) * (1.7 / most.to_string().len() as f64).min(0.4)).min(30.0);

    let height = if marks.is_empty() { 830 } else { 870 };
    page(&format!("Solutions with a queen on each square, n = {n}"), &[], (1100, height), |page| {
        let sum = format!("Each row and column adds up to {total}");
        page.draw_text(&sum, &text(20.0, HPos::Center), (550, 10))?;
        let whole = page.clone().shrink((LEFT, TOP), (SIDE, SIDE));
        for ((square, count), area) in counts.zip(whole.split_evenly((lines, lines))) {
            let (name, label) = (square.name(n), f64::from(side.min(22)));
            let (file, rank) = name.split_at(name.find(char::is_numeric).unwrap_or(0));
            if square.column == 0 {
                area.draw_text(rank, &text(label, HPos::Right), (-10, side / 2))?;
            }
            if square.row == n - 1 {
                area.draw_text(file, &text(label, HPos::Center), (side / 2, side + 20))?;
            }
            if let Some(mark) = marks.get(&square) {
                mark.draw(&area)?;
                continue;
            }
            let share = (count - least) as f64 / (most - least).max(1) as f64;
            area.fill(&color(share))?;
            if size >= 12.0 {
                let style =
                    text(size, HPos::Center).color(if share > 0.55 { &WHITE } else { &BLACK });
                area.draw_text(&count.to_string(), &style, (side / 2, side / 2))?;
            }
        }
        whole.draw(&Rectangle::new([(0, 0), (SIDE, SIDE)], BLACK))?;
        let keys = [(Mark::Queen, "placed queen"), (Mark::Blocked, "blocked square")];
        let keys = keys.into_iter().filter(|(mark, _)| marks.values().contains(mark));
        for ((mark, name), x) in keys.zip([LEFT, LEFT + 220]) {
            let key = page.clone().shrink((x, TOP + SIDE + 55), (32, 32));
            mark.draw(&key)?;
            key.draw_text(name, &text(20.0, HPos::Left), (42, 16))?;
        }
        let scale = page.clone().shrink((LEFT + SIDE + 40, TOP), (240, SIDE));
        if least < most { draw_scale(&scale, least, most) } else { Ok(()) }
    })
}

fn draw_scale(area: &Area, least: u128, most: u128) -> Drawn {
    for y in (0..SIDE).step_by(6) {
        let color = color(1.0 - f64::from(y) / f64::from(SIDE - 6));
        area.draw(&Rectangle::new([(0, y), (30, SIDE)], color.filled()))?;
    }
    let mut chart = ChartBuilder::on(area)
        .right_y_label_area_size(210)
        .build_cartesian_2d(0..1, least..most)?;
    Ok(chart.configure_mesh().disable_mesh().y_labels(7).label_style((FONT, 20)).draw()?)
}
