//! What the pictures share.

use std::error::Error;

use plotters::coord::Shift;
use plotters::prelude::*;

/// The Okabe-Ito palette, which color-blind readers can tell apart, and three of Tol's.
pub const COLORS: [RGBColor; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(136, 34, 85),
    RGBColor(153, 153, 51),
    RGBColor(51, 34, 136),
];
pub const FONT: &str = "sans-serif";

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn<T = ()> = Result<T, Box<dyn Error>>;

/// A white page with a title, what `draw` puts under that, and any warnings at its foot.
pub fn page(
    title: &str,
    warnings: &[String],
    (width, height): (u32, u32),
    draw: impl FnOnce(&Area) -> Drawn,
) -> Drawn<String> {
    const TITLE_HEIGHT: u32 = 40;
    const WARNING_HEIGHT: u32 = 22;
    let mut svg = String::new();
    let foot = WARNING_HEIGHT * warnings.len() as u32;
    {
        let page = SVGBackend::with_string(&mut svg, (width, TITLE_HEIGHT + height + foot))
            .into_drawing_area();
        page.fill(&WHITE)?;
        let (top, rest) = page.split_vertically(TITLE_HEIGHT);
        top.titled(title, (FONT, 24))?;
        let (rest, foot) = rest.split_vertically(height);
        draw(&rest)?;
        for (warning, y) in warnings.iter().zip((6..).step_by(WARNING_HEIGHT as usize)) {
            let style = (FONT, 14).into_font().color(&COLORS[1]);
            foot.draw_text(&format!("Warning: {warning}"), &style, (75, y))?;
        }
        page.present()?;
    }
    Ok(svg)
}
