//! Pictures, as SVG.

pub mod heat_map;
pub mod svg;
