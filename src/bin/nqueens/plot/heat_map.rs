//! A table by square, as an SVG heat map.

use std::path::Path;

use nqueens::{Answer, Board, Family, Question, Shape, Square};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::plot::svg::{Drawn, FONT, page};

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
    let (n, counts) = (board.size(), || rows.iter().flatten().copied());
    let (least, most) = (counts().min().unwrap_or(0), counts().max().unwrap_or(0));
    let (edge, cell) =
        (|line: u32| SIDE * line as i32 / n.max(1) as i32, f64::from(SIDE) / f64::from(n.max(1)));
    let text =
        |size: f64, across| TextStyle::from((FONT, size)).pos(Pos::new(across, VPos::Center));
    // Counts stand in their squares only if they can be read.
    let size = (1.7 * cell / most.to_string().len() as f64).min(cell / 2.5).min(30.0);

    page(&format!("Solutions with a queen on each square, n = {n}"), (1100, 830), |page| {
        let constraints =
            if board.is_constrained() { format!(", for {board}") } else { String::new() };
        page.draw_text(
            &format!("Each row and column adds up to {total}{constraints}"),
            &text(20.0, HPos::Center),
            (550, 10),
        )?;
        for (counts, line) in rows.iter().zip(0..) {
            for (&count, column) in counts.iter().zip(0..) {
                let share = (count - least) as f64 / (most - least).max(1) as f64;
                let [from, to] =
                    [0, 1].map(|end| (LEFT + edge(column + end), TOP + edge(line + end)));
                page.draw(&Rectangle::new([from, to], color(share).filled()))?;
                if size >= 12.0 {
                    let style =
                        text(size, HPos::Center).color(if share > 0.55 { &WHITE } else { &BLACK });
                    page.draw_text(
                        &count.to_string(),
                        &style,
                        (from.0.midpoint(to.0), from.1.midpoint(to.1)),
                    )?;
                }
            }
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
        let steps = (most - least).min(4);
        for count in (0..=steps).map(|step| least + (most - least) * step / steps.max(1)) {
            let y = TOP + SIDE
                - (f64::from(SIDE) * (count - least) as f64 / (most - least).max(1) as f64) as i32;
            page.draw(&PathElement::new([(SCALE_LEFT + 30, y), (SCALE_LEFT + 36, y)], BLACK))?;
            page.draw_text(&count.to_string(), &text(20.0, HPos::Left), (SCALE_LEFT + 42, y))?;
        }
        Ok(())
    })
}
