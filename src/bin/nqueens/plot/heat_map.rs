//! A table by square, as an SVG heat map.

use std::collections::HashMap;
use std::path::Path;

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
const SCALE_LEFT: i32 = LEFT + SIDE + 40;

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

/// The multiples of a round step, no more than seven of them.
fn ticks(least: u128, most: u128) -> impl Iterator<Item = u128> {
    let mut steps = (0..38).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u128.pow(power)));
    let step = steps.find(|step| (most - least) / step <= 6).unwrap_or(u128::MAX);
    (least.div_ceil(step)..=most / step).map(move |steps| steps * step)
}

/// A square that the question itself decides.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Queen,
    Blocked,
}

impl Mark {
    /// In shapes alone, since a font need not have a queen.
    fn draw(self, page: &Area, from: (i32, i32), to: (i32, i32)) -> Drawn {
        const CROWN: [(i32, i32); 7] =
            [(27, 77), (17, 30), (38, 52), (50, 20), (62, 52), (83, 30), (73, 77)];
        let at = |(x, y): (i32, i32)| {
            (from.0 + (to.0 - from.0) * x / 100, from.1 + (to.1 - from.1) * y / 100)
        };
        if self == Self::Queen {
            page.draw(&Rectangle::new([from, to], COLORS[4].filled()))?;
            return Ok(page.draw(&Polygon::new(CROWN.map(at), BLACK))?);
        }
        page.draw(&Rectangle::new([from, to], RGBColor(205, 205, 205).filled()))?;
        let line = BLACK.stroke_width(((to.0 - from.0) / 25 + 1) as u32);
        let mut strokes = [[(25, 25), (75, 75)], [(25, 75), (75, 25)]].into_iter();
        Ok(strokes.try_for_each(|ends| page.draw(&PathElement::new(ends.map(at), line)))?)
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
    let squares = || (0..n).flat_map(|row| (0..n).map(move |column| Square::new(row, column)));
    let count = |square: Square| rows[square.row as usize][square.column as usize];
    // The scale is for the squares that were open.
    let counts = || squares().filter(|square| !marks.contains_key(square)).map(count);
    let (least, most) = (counts().min().unwrap_or(0), counts().max().unwrap_or(0));
    let (edge, cell) =
        (|line: u32| SIDE * line as i32 / n.max(1) as i32, f64::from(SIDE) / f64::from(n.max(1)));
    let text =
        |size: f64, across| TextStyle::from((FONT, size)).pos(Pos::new(across, VPos::Center));
    // Counts stand in their squares only if they can be read.
    let size = (1.7 * cell / most.to_string().len() as f64).min(cell / 2.5).min(30.0);

    let height = if marks.is_empty() { 830 } else { 870 };
    page(&format!("Solutions with a queen on each square, n = {n}"), &[], (1100, height), |page| {
        let sum = format!("Each row and column adds up to {total}");
        page.draw_text(&sum, &text(20.0, HPos::Center), (550, 10))?;
        for square in squares() {
            let [from, to] =
                [0, 1].map(|end| (LEFT + edge(square.column + end), TOP + edge(square.row + end)));
            if let Some(mark) = marks.get(&square) {
                mark.draw(page, from, to)?;
                continue;
            }
            let share = (count(square) - least) as f64 / (most - least).max(1) as f64;
            page.draw(&Rectangle::new([from, to], color(share).filled()))?;
            if size >= 12.0 {
                let style =
                    text(size, HPos::Center).color(if share > 0.55 { &WHITE } else { &BLACK });
                let middle = (from.0.midpoint(to.0), from.1.midpoint(to.1));
                page.draw_text(&count(square).to_string(), &style, middle)?;
            }
        }
        let keys = [(Mark::Queen, "placed queen"), (Mark::Blocked, "blocked square")];
        let keys = keys.into_iter().filter(|(mark, _)| marks.values().any(|used| used == mark));
        for ((mark, name), x) in keys.zip([LEFT, LEFT + 220]) {
            let y = TOP + SIDE + 55;
            mark.draw(page, (x, y), (x + 32, y + 32))?;
            page.draw_text(name, &text(20.0, HPos::Left), (x + 42, y + 16))?;
        }
        for line in 0..n {
            let (middle, name) =
                (edge(line).midpoint(edge(line + 1)), Square::new(line, line).name(n));
            let (file, rank) = name.split_at(name.find(char::is_numeric).unwrap_or(0));
            page.draw_text(rank, &text(cell.min(22.0), HPos::Right), (LEFT - 10, TOP + middle))?;
            page.draw_text(
                file,
                &text(cell.min(22.0), HPos::Center),
                (LEFT + middle, TOP + SIDE + 20),
            )?;
        }
        page.draw(&Rectangle::new([(LEFT, TOP), (LEFT + SIDE, TOP + SIDE)], BLACK))?;

        for step in 0..SIDE / 6 {
            let corners = [
                (SCALE_LEFT, TOP + 6 * step),
                (SCALE_LEFT + 30, (TOP + 6 * step + 8).min(TOP + SIDE)),
            ];
            page.draw(&Rectangle::new(
                corners,
                color(1.0 - f64::from(step) / f64::from(SIDE / 6 - 1)).filled(),
            ))?;
        }
        page.draw(&Rectangle::new([(SCALE_LEFT, TOP), (SCALE_LEFT + 30, TOP + SIDE)], BLACK))?;
        for count in ticks(least, most) {
            let y = TOP + SIDE
                - (f64::from(SIDE) * (count - least) as f64 / (most - least).max(1) as f64) as i32;
            page.draw(&PathElement::new([(SCALE_LEFT + 30, y), (SCALE_LEFT + 36, y)], BLACK))?;
            page.draw_text(&count.to_string(), &text(20.0, HPos::Left), (SCALE_LEFT + 42, y))?;
        }
        Ok(())
    })
}
