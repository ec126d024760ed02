//! Cuts a piece into submissions that fit a card's memory and are soon over.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use wgpu::Buffer;

use super::adapters::{self, Connection};
use super::allowance::Allowance;
use super::card::{
    Card, Job, LONGEST_PART, Lane, MOST_NODES, MOST_STEMS, Submission, TOTALS_BYTES,
};
use super::device::{Device, Halt};
use super::tiles::Tiled;
use crate::color_split::fillers::popcount::cover::PASS;
use crate::color_split::fillers::popcount::fill::Stems;
use crate::color_split::fillers::popcount::form::Totals;
use crate::color_split::fillers::popcount::window::Window;
use crate::engine::stop::Stop;

/// A card that has been found. Its memory is taken for its first piece.
pub(super) struct Found {
    connection: Connection,
    pub card: OnceLock<Result<Card, String>>,
}

/// A window on the card.
struct Uploaded {
    buffer: Buffer,
    levels: Vec<[u32; 2]>,
    tiles: u32,
    allowance: Mutex<Allowance>,
}

/// Some stems, as the shader reads them.
struct Batch {
    stems: Range<usize>,
    /// The nodes of all levels, and the tables of the last. Stems share the nodes of their first rows.
    tree: Vec<[u32; 4]>,
    levels: Vec<(Job, [u32; 2])>,
    /// Its part of the piece's totals.
    totals: Range<usize>,
}

impl Found {
    pub fn new(connection: Connection) -> Self {
        Self { connection, card: OnceLock::new() }
    }

    /// No arena has more than `most_bytes`, if that is given.
    pub fn open(&self, most_bytes: Option<u64>) -> Result<&Card, Halt> {
        let card = self.card.get_or_init(|| Card::open(&self.connection, most_bytes));
        card.as_ref().map_err(|cause| Halt::Failed(cause.clone()))
    }
}

impl Device for Found {
    fn name(&self) -> String {
        adapters::name(&self.connection.info)
    }

    fn is_software(&self) -> bool {
        adapters::is_software(&self.connection.info)
    }

    fn fill(
        &self,
        stems: &Stems,
        outer: &[u64],
        window: &Window,
        totals: &mut Vec<Totals>,
        stop: &Stop,
    ) -> Result<Duration, Halt> {
        stems.zero_totals(window, totals);
        let fill = || {
            let card = self.open(None)?;
            let piece = Piece {
                card,
                stems,
                outer,
                window: uploaded(window, card)?,
                cells: window.cells.len(),
            };
            card.with_lane(stop, |lane| piece.fill(lane, totals, stop))
        };
        // A driver's failure must end a run in order, however wgpu reports it.
        catch_unwind(AssertUnwindSafe(fill)).unwrap_or_else(|_| {
            let cause = "its driver broke down";
            Err(self
                .card
                .get()
                .and_then(|card| card.as_ref().ok())
                .map_or(Halt::Failed(cause.into()), |card| card.fail(cause)))
        })
    }
}

fn uploaded<'w>(window: &'w Window, card: &Card) -> Result<&'w Uploaded, Halt> {
    let kept = window.on_card.get_or_init(|| {
        let Tiled { words, levels, tiles } = Tiled::of(window);
        let allowance = Mutex::new(Allowance::FIRST);
        Box::new(card.upload(&words).ok().map(|buffer| Uploaded {
            buffer,
            levels,
            tiles,
            allowance,
        }))
    });
    let kept = kept.downcast_ref::<Option<Uploaded>>().and_then(Option::as_ref);
    kept.ok_or_else(|| card.fail("a window is not on it"))
}

struct Piece<'a> {
    card: &'a Card,
    stems: &'a Stems,
    outer: &'a [u64],
    window: &'a Uploaded,
    cells: usize,
}

impl Piece<'_> {
    fn fill(&self, lane: &Lane, totals: &mut [Totals], stop: &Stop) -> Result<Duration, Halt> {
        let (mut first, mut time) = (0, Duration::ZERO);
        while first < self.stems.stems.len() && !self.outer.is_empty() {
            let batch = self.batch(first, self.allowance().stems(self.outer.len()));
            if self.add_parts(lane, &batch, &mut totals[batch.totals.clone()], &mut time, stop)? {
                first = batch.stems.end;
            }
        }
        Ok(time)
    }

    /// Makes the totals of a batch, or returns false if it must start again with less at once.
    fn add_parts(
        &self,
        lane: &Lane,
        batch: &Batch,
        totals: &mut [Totals],
        time: &mut Duration,
        stop: &Stop,
    ) -> Result<bool, Halt> {
        let (result, stems) = (bytemuck::cast_slice_mut::<_, u8>(totals), batch.stems.len());
        let mut rest = self.outer;
        while !rest.is_empty() {
            stop.check().map_err(|_| Halt::Stopped)?;
            let Some(most) = self.allowance().part(stems, self.outer.len()) else {
                return Ok(false);
            };
            let most = most.min(LONGEST_PART);
            let is_first = rest.len() == self.outer.len();
            let part;
            (part, rest) = rest.split_at(rest.len().div_ceil(rest.len().div_ceil(most)));
            let (window, tree, levels) = (&self.window.buffer, &batch.tree[..], &batch.levels[..]);
            let (len, result) = (result.len() / 4, rest.is_empty().then_some(&mut *result));
            let load = self.card.submit(
                lane,
                Submission { window, tree, levels, part, is_first, len, result },
                stop,
            )?;
            *time += load.time;
            self.allowance().learn(&load, stems, part.len());
            if load.is_cramped && part.len() == 1 && (stems == 1 || load.steps > 1.0) {
                return Err(self
                    .card
                    .fail("it has too little memory for the lists of even one placement"));
            } else if load.is_cramped {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn allowance(&self) -> std::sync::MutexGuard<'_, Allowance> {
        self.window.allowance.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Up to `most` stems from the `first` on, but at least one, as far as their totals fit.
    fn batch(&self, first: usize, most: usize) -> Batch {
        let Stems { stems, passes, column_parity: parity, .. } = self.stems;
        let first_pass = stems[first].1.start;
        let most_passes =
            (TOTALS_BYTES as usize / (4 * PASS * self.cells)).min(MOST_NODES / 2 / PASS);
        let later = stems[first + 1..].iter().take(most.clamp(1, MOST_STEMS) - 1);
        let end =
            first + 1 + later.take_while(|(_, own)| own.end - first_pass <= most_passes).count();

        let (mut tree, mut levels) = (Vec::<[u32; 4]>::new(), Vec::new());
        // By stem: its node in the level before.
        let (mut parents, mut parent_sets) = (vec![0; end - first], 1);
        for (level, &[level_start, sets]) in self.window.levels.iter().enumerate() {
            let mut nodes = Vec::new();
            for ((rows, own), parent) in stems[first..end].iter().zip(&mut parents) {
                let mut node = [*parent, rows[level], 0, 0];
                if level + 1 == self.window.levels.len() {
                    let first_table = tree.len() as u32;
                    for pass in own.clone() {
                        let places = ((pass - first_pass) * self.cells * PASS) as u32..;
                        tree.extend(
                            passes[pass]
                                .iter()
                                .zip(places)
                                .map(|(&[a, b], place)| [a, b, place, 0]),
                        );
                    }
                    node[2..].copy_from_slice(&[first_table, tree.len() as u32 - first_table]);
                }
                if nodes.last() != Some(&node) {
                    nodes.push(node);
                }
                *parent = nodes.len() as u32 - 1;
            }
            let job = Job {
                size: level as u32 + 1,
                parents: level_start,
                parent_sets: std::mem::replace(&mut parent_sets, sets),
                nodes: tree.len() as u32,
                parity: *parity,
                tiles: self.window.tiles,
                ..Job::default()
            };
            levels.push((job, [sets, nodes.len() as u32]));
            tree.extend(nodes);
        }
        let totals = first_pass * self.cells..stems[end - 1].1.end * self.cells;
        Batch { stems: first..end, tree, levels, totals }
    }
}
