//! Expected time and memory. They choose how a table is filled and when, so no count depends on
//! them.

pub(crate) mod memory;
pub(crate) mod model;
