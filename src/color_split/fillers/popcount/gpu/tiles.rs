//! A window, as the shader reads it: the parents of every set, and for each of a stem's sets its
//! pairs of free columns, in tiles. A tile loads the planes of seven columns and counts twelve pairs.

use std::collections::HashMap;

use crate::bits::ones;
use crate::color_split::fillers::popcount::window::{Endings, NO_CELL, Parent, Window};

/// The shader's `A` and `B`.
const SIDES: [usize; 2] = [3, 4];

/// By column: the others that it has yet to be paired with.
type Graph = [u32; 32];

pub(super) struct Tiled {
    pub words: Vec<u32>,
    /// By level: where its parents start in `words`, and how many sets it has.
    pub levels: Vec<[u32; 2]>,
    /// Where the bounds of each set's tiles start.
    pub tiles: u32,
}

impl Tiled {
    pub fn of(window: &Window) -> Self {
        let (mut words, mut levels) = (Vec::new(), Vec::new());
        for (parents, size) in window.levels.iter().zip(1..) {
            levels.push([words.len() as u32, (parents.len() / size) as u32]);
            let word = |&Parent { list, column }: &Parent| u32::from(list) << 8 | u32::from(column);
            words.extend(parents.iter().map(word));
        }
        let (bounds, sets) = (words.len(), levels[levels.len() - 1][1] as usize);
        words.resize(bounds + sets + 1, 0);
        let mut known = HashMap::new();
        for set in 0..sets {
            words[bounds + set] = words.len() as u32;
            add_tiles(window.endings(set), &mut known, &mut words);
        }
        words[bounds + sets] = words.len() as u32;
        Self { words, levels, tiles: bounds as u32 }
    }
}

/// A tile is eight bytes for its columns, and then the cell of each pair. Most sets have the same
/// graph as another, so the covers of those are kept as `known`.
fn add_tiles(
    Endings { free, pairs }: Endings,
    known: &mut HashMap<Graph, Vec<[u32; 2]>>,
    words: &mut Vec<u32>,
) {
    // Here a column goes by its place among the free ones.
    let place = |column: u8| free.partition_point(|free| free.column < column);
    let (mut graph, mut cells) = ([0; 32], [[NO_CELL; 32]; 32]);
    for pair in pairs {
        let (a, b) = (place(pair.first), place(pair.first + pair.distance));
        (graph[a], graph[b]) = (graph[a] | 1 << b, graph[b] | 1 << a);
        cells[a][b] = pair.cell;
    }
    for tile in known.entry(graph).or_insert_with(|| cover(graph)) {
        let [left, right] = [0, 1].map(|side| {
            let places = Vec::from_iter(ones(tile[side]).map(|place| place as usize));
            Vec::from_iter(places.iter().copied().cycle().take(SIDES[side]))
        });
        let mut bytes = Vec::from_iter(left.iter().chain(&right).map(|&place| free[place].column));
        bytes.resize(8, 0);
        for (&a, &b) in itertools::iproduct!(&left, &right) {
            // A pair that another tile or place has counted has no cell any more.
            bytes.extend(std::mem::replace(&mut cells[a.min(b)][a.max(b)], NO_CELL).to_le_bytes());
        }
        words.extend(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    }
}

/// Tiles, as two sets of columns each, that hold all edges of a graph. It takes the fullest that it
/// can find, again and again.
fn cover(mut graph: Graph) -> Vec<[u32; 2]> {
    let mut tiles = Vec::new();
    loop {
        let live =
            (0..32).filter(|&column| graph[column] != 0).fold(0, |set, column| set | 1 << column);
        let edges = |column: u32, to: u32| (graph[column as usize] & to).count_ones();
        // The columns of one side that have the most edges to the other. Ties go to those with many
        // edges in all, or to those with few.
        let best_side = |side: usize, other: u32, prefers_many: bool| {
            let mut columns = Vec::from_iter(ones(live & !other));
            let tie =
                |column| if prefers_many { !edges(column, live) } else { edges(column, live) };
            columns.sort_by_key(|&column| (!edges(column, other), tie(column)));
            columns.iter().take(SIDES[side]).fold(0, |set, column| set | 1 << column)
        };
        let grown =
            itertools::iproduct!(Vec::from_iter(ones(live)), [true, false]).map(|(start, many)| {
                let right = best_side(1, best_side(0, best_side(1, 1 << start, many), many), many);
                [best_side(0, right, many), right]
            });
        let held =
            |&[left, right]: &[u32; 2]| ones(left).map(|column| edges(column, right)).sum::<u32>();
        let Some([left, right]) = grown.max_by_key(held) else { return tiles };
        ones(left).for_each(|column| graph[column as usize] &= !right);
        ones(right).for_each(|column| graph[column as usize] &= !left);
        tiles.push([left, right]);
    }
}
