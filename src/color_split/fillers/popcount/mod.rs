//! Fills the tables of many laps at once, by popcount.
//!
//! The join and the search pay for every match. This filler counts the last two queens of a whole
//! vector of placements, for eight tables at once, with a few instructions. `docs/algorithms.md`
//! has a worked example. In outline:
//!
//! ```text
//! for each round of a block, which is the next table or two of each of its laps:
//!     cover those tables with stems                                  (prepare)
//!     for each piece, which is some cells of every one of those tables:
//!         list the placements of the outer queens
//!         for each stem: sift the lists by its rows, and count its last two queens    (fill)
//!         multiply the new cells by the stored ones, and store those needed again     (deposit)
//!     the summed products are the counts of the round's units        (end)
//! ```
//!
//! | Word | Meaning |
//! |---|---|
//! | Lap | Consecutive units in which the even rows go round once |
//! | Block | Some laps of one strip that advance together |
//! | Round | The next tables of a block's laps that have one color and the same even rows |
//! | Outer, inner | The queens in a table's even rows, which are placed first; those in its odd rows |
//! | Visit | One table that one lap needs in a round. A lap's second visit is in *layer* 1. |
//! | Stem | All but two of a table's inner rows. It serves every table that adds two rows to it. |
//! | Cover | A choice of one stem for each table of a round |
//! | Piece | What one worker takes: in all those tables, the cells whose outer columns have one shape |
//! | Window | The inner columns that a piece looks at. They are up to three more than the board has. |
//! | List | The placements on one set of inner columns. They are held in *chunks* of a few vectors. |
//! | Part | As many outer placements as a worker takes at once, which bounds its lists |
//! | Sift | To keep those placements of a list that leave a new queen's square open |
//! | Pass | One count over a stem's finished lists, for up to eight of its tables |
//! | Totals | What the passes of a piece have counted, for each of its tables and cells |
//! | Store | The one table that each lap keeps between rounds, in its *slot*. A *shelf* is 32 slots. |
//! | Form | How lists are held in the vectors of some instruction sets |
//!
//! | File | Job |
//! |---|---|
//! | `block` | Ties the others together, for the engine. Start here. |
//! | `rounds` | Which tables each round fills, and which units they complete |
//! | `cover/` | Chooses a round's stems |
//! | `pieces`, `window` | Cut a round into pieces, and number the column sets of a window |
//! | `fill`, `lists` | Fill one piece |
//! | `form`, `vectors`, `planes` | The inner loops: their interface, the general form, and that for VBMI2 |
//! | `gpu/` | Fills pieces on a graphics card |
//! | `deposit`, `store` | Multiply a piece's totals by the stored tables |
//! | `guard`, `sabotage` | Notice bits that flip in memory, and flip some for tests |
//! | `cost`, `sizing`, `sample` | Modelled time and memory, the size of blocks, and timing for estimates |

mod block;
mod cost;
mod cover;
mod deposit;
mod fill;
mod form;
pub(crate) mod gpu;
mod guard;
mod lists;
mod pieces;
#[cfg(target_arch = "x86_64")]
mod planes;
mod rounds;
#[cfg(test)]
pub(crate) mod sabotage;
mod sample;
mod sizing;
mod store;
mod vectors;
mod window;

pub(crate) use self::block::{Buffers, Geometry};
pub(crate) use self::cost::BlockSize;
pub(crate) use self::sample::sample;
pub(crate) use self::sizing::{Limits, Supply};
pub(crate) use self::store::Store;
