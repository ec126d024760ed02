//! Holds a card to a plain search, cell by cell. These tests run on Mesa's software driver, or on the
//! card that `NQUEENS_GPU` names.

use std::sync::Arc;

use wgpu::{AdapterInfo, DeviceType};

use super::batches::Found;
pub(crate) use super::card::testing::Fault;
use super::device::{Device, Halt};
use super::{Gpu, adapters};
use crate::bits::{ones, reverse};
use crate::board::Board;
use crate::color_split::ColorSplit;
use crate::color_split::fillers::Filler;
use crate::color_split::fillers::popcount::cover::PASS;
use crate::color_split::fillers::popcount::fill::Filling;
use crate::color_split::fillers::popcount::form::placement;
use crate::color_split::fillers::popcount::store::Store;
use crate::color_split::fillers::popcount::window::NO_CELL;
use crate::color_split::tables::columns::width;
use crate::engine::grain::Grain;
use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::testing::kernels;

fn found(arena_bytes: u64) -> Found {
    let name = std::env::var("NQUEENS_GPU").unwrap_or("llvmpipe".into());
    let found = Found::new(adapters::find(Some(&name)).unwrap());
    found.open(Some(arena_bytes)).unwrap();
    found
}

/// A card, which goes wrong after so many submissions if a fault is given.
pub(crate) fn card(fault: Option<(Fault, u32)>) -> Gpu {
    let found = found(16 << 20);
    *found.open(None).unwrap().fault.lock().unwrap() = fault;
    Gpu(Arc::new(found))
}

/// The ways to add a queen in each of these rows, on these columns of a window.
fn plain(rows: u64, columns: u32, parity: u32, used: u64) -> u64 {
    if rows == 0 {
        return 1;
    }
    let each = |column: u32| match placement(rows.trailing_zeros(), 2 * column + parity) {
        queen if queen & used != 0 => 0,
        queen => plain(rows & (rows - 1), columns ^ 1_u32 << column, parity, used | queen),
    };
    ones(columns).map(each).sum()
}

/// A piece, and the columns of each cell of its window.
type Visit<'a> = &'a mut dyn FnMut(Filling, &[u32]);

/// Visits the piece with the widest window, in a round of each color, in a block of so many laps.
fn widest_pieces(n: u32, laps: usize, visit: Visit) {
    let (stop, store) = (Stop::default(), Store::new(0));
    let work = ColorSplit::new(&Board::new(n).unwrap(), kernels()[0], &stop).unwrap();
    let work = work.costed_as(Grain::Blocks { laps }, Some(Filler::Popcount));
    let parts = work.parts.iter().filter(|part| part.geometry().is_some());
    let sets = |part: &&crate::color_split::Part| {
        let sides = part.split.sides(part.strip);
        sides[0].len() * sides[1].len()
    };
    let part = parts.max_by_key(sets).unwrap();
    let (units, sides) = (part.units(), part.split.sides(part.strip));
    let todo =
        UnitSet::union(std::iter::once(units.start..units.end.min(units.start + 50 * laps as u64)));
    let block = part.geometry().unwrap().blocks(&todo, &store).swap_remove(0);
    for color in 0..2 {
        let round = block.rounds().position(|round| round.color == color).unwrap();
        let pieces = block.geometry.pieces(color).iter().enumerate();
        let (piece, _) = pieces.max_by_key(|(_, piece)| piece.extra).unwrap();
        let filling = block.filling(round, piece, &stop);
        let columns = |views: &[u16; 8]| {
            let view = views.iter().position(|&group| group != NO_CELL).unwrap();
            let set = sides[1 - color].sets[color][usize::from(views[view])].into();
            (if view % 2 == 1 { reverse(set, width(n, 1 - color)) } else { set }) << (view / 2)
        };
        visit(filling, &Vec::from_iter(filling.window.cells.iter().map(columns)));
    }
}

/// Fills a piece from so many `copies` of these outer placements, checks every `step`th cell of each
/// table, and returns the greatest.
fn check(card: &Found, piece: (Filling, &[u32]), outer: &[u64], copies: usize, step: usize) -> u16 {
    let ((Filling { stems, window, .. }, cells), mut totals) = (piece, Vec::new());
    card.fill(stems, &outer.repeat(copies), window, &mut totals, &Stop::default()).unwrap();
    for (place, &rows) in stems.tables.iter().enumerate() {
        for (cell, &columns) in cells.iter().enumerate().step_by(step) {
            let ways = outer.iter().map(|&used| plain(rows, columns, stems.column_parity, used));
            let ways = if rows == 0 { 0 } else { ways.sum::<u64>() * copies as u64 };
            let found = totals[place / PASS * cells.len() + cell][place % PASS];
            assert_eq!(u64::from(found), ways.min(0xffff), "rows {rows:#x}, columns {columns:#x}");
        }
    }
    totals.as_flattened().iter().copied().max().unwrap()
}

#[test]
fn pieces_match_a_plain_search() {
    let card = found(16 << 20);
    for (n, laps) in [(14, 512), (17, 100), (20, 40), (23, 8)] {
        widest_pieces(n, laps, &mut |filling, cells| {
            let outer = filling.stems.outer_placements(filling.piece);
            assert!(check(&card, (filling, cells), &outer, 1, 1 + cells.len() / 200) > 0);
        });
    }
}

/// Diagonals are numbered modulo 32, and cells in 16 bits. Both are tightest here.
#[test]
fn the_widest_windows_match_a_plain_search() {
    let card = found(128 << 20);
    for n in [31, 32] {
        widest_pieces(n, 1, &mut |filling, cells| {
            assert!(filling.piece.extra == 3 && cells.len() > 10_000);
            let outer = filling.stems.outer_placements(filling.piece);
            let some = [outer[0], outer[outer.len() / 2], outer[outer.len() - 1]];
            assert!(check(&card, (filling, cells), &some, 1, 7) > 0);
        });
    }
}

#[test]
fn cells_saturate() {
    let card = found(16 << 20);
    widest_pieces(14, 1, &mut |filling, cells| {
        let outer = filling.stems.outer_placements(filling.piece);
        let greatest = check(&card, (filling, cells), &outer, 1, 1);
        let copies = 70_000 / usize::from(greatest);
        assert_eq!(check(&card, (filling, cells), &outer, copies, 1), u16::MAX);
    });
}

#[test]
fn lists_that_overflow_are_made_again_in_shorter_parts_or_refused() {
    let (small, hopeless) = (found(32 << 10), found(32));
    widest_pieces(20, 40, &mut |filling, cells| {
        let outer = filling.stems.outer_placements(filling.piece);
        assert!(check(&small, (filling, cells), &outer, 3, 5) > 0);
    });
    widest_pieces(20, 1, &mut |Filling { stems, piece, window, .. }, _| {
        let outer = stems.outer_placements(piece);
        let halt = hopeless.fill(stems, &outer, window, &mut Vec::new(), &Stop::default());
        assert!(matches!(&halt, Err(Halt::Failed(cause)) if cause.contains("too little memory")));
    });
}

#[test]
fn a_card_is_never_guessed() {
    let card = |name: &str, address: &str, device_type| AdapterInfo {
        name: name.into(),
        device_pci_bus_id: address.into(),
        ..AdapterInfo::new(device_type, wgpu::Backend::Vulkan)
    };
    let cards = [
        card("llvmpipe (LLVM 15.0.6, 256 bits)", "", DeviceType::Cpu),
        card("NVIDIA H100", "0000:3b:00.0", DeviceType::DiscreteGpu),
        card("NVIDIA H100", "0000:5e:00.0", DeviceType::DiscreteGpu),
        card("NVIDIA H100", "0000:5e:00.0", DeviceType::DiscreteGpu),
    ];
    let choose = |count: usize, wanted| adapters::choose(&cards[..count], wanted);
    assert_eq!(choose(2, None), Ok(1));
    assert_eq!(choose(3, Some("LLVM")), Ok(0));
    for address in ["5e:00.0", "0000:5e:00.0", "00000000:5E:00.0"] {
        assert_eq!(choose(3, Some(address)), Ok(2));
        assert_eq!(choose(4, Some(address)), Ok(2));
    }
    for (count, wanted, cause) in [
        (0, None, "found: nothing); likely causes"),
        (1, None, "a software driver for tests); likely causes"),
        (3, None, "H100 at 0000:3b:00.0; NVIDIA H100 at 0000:5e:00.0); choose one"),
        (3, Some("h100"), "choose one"),
        (3, Some("radeon"), "no GPU is called"),
        (2, Some(""), "no GPU is called"),
        (2, Some("256"), "no GPU is called"),
        (2, Some("1"), "no numbers"),
        (3, Some("0,1"), "no numbers"),
    ] {
        assert!(choose(count, wanted).unwrap_err().contains(cause), "{count}, {wanted:?}");
    }
}
