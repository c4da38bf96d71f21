//! A short k-NN list for each point, from one ordinary search.

use std::sync::Mutex;

use bytemuck::Zeroable;

use crate::neighbours::Neighbourhood;
use crate::reduce::Reduction;
use crate::runtime::lock;
use crate::search::Job;
use crate::search::blocks::Tree;
use crate::{Engine, Result, memory};

/// Longer lists avoid few traversals, and shorter ones save little search time
/// (`python benches/speed mst`).
pub(super) const LIST_LEN: usize = 8;

/// The number of lists that a thread buffers before it takes the lock.
const BATCH_LEN: usize = 256;

#[derive(Clone, Copy, Zeroable)]
pub(super) struct KnnList {
    /// Nearest first. A short list is padded with the point's own position.
    pub positions: [u32; LIST_LEN],
    pub squared_distances: [f64; LIST_LEN],
    /// The squared distance to the nearest listed point of another component, as of the last round.
    pub nearest_listed: f64,
    /// A lower bound on the squared distance to any unlisted point of another component.
    pub unlisted_lower_bound: f64,
}

/// Returns the lists, indexed by position in `tree`.
pub(super) fn find_knn_lists(
    job: &Job,
    tree: &Tree,
    engine: Option<Engine>,
) -> Result<Vec<KnnList>> {
    let mut position_of_row = memory::allocate_zeroed(job.points.row_count())?;
    for position in 0..tree.len() {
        position_of_row[tree.point(position).row()] = position as u32;
    }
    let lists = Mutex::new(memory::allocate_zeroed(tree.len())?);
    let new_writer = || {
        Ok(KnnListWriter {
            position_of_row: &position_of_row,
            batch: Vec::with_capacity(BATCH_LEN),
            lists: &lists,
        })
    };
    let writers = job.run(engine, new_writer)?;
    writers.into_iter().for_each(|mut writer| writer.flush());
    Ok(std::mem::take(&mut lock(&lists)))
}

struct KnnListWriter<'a> {
    position_of_row: &'a [u32],
    batch: Vec<(u32, KnnList)>,
    lists: &'a Mutex<Vec<KnnList>>,
}

impl KnnListWriter<'_> {
    fn flush(&mut self) {
        let mut lists = lock(self.lists);
        for (position, list) in self.batch.drain(..) {
            lists[position as usize] = list;
        }
    }
}

impl Reduction for KnnListWriter<'_> {
    fn visit(&mut self, neighbourhood: &Neighbourhood) -> Result<()> {
        let (sorted, query, sorted_count) = (
            neighbourhood.sorted,
            neighbourhood.query.point,
            neighbourhood.sorted_count,
        );
        let query_position = self.position_of_row[query.row()];
        let mut list = KnnList {
            positions: [query_position; LIST_LEN],
            squared_distances: [0.0; LIST_LEN],
            nearest_listed: 0.0,
            unlisted_lower_bound: sorted.squared_distance(sorted_count - 1),
        };
        let others = (0..sorted_count).filter(|&index| sorted.point(index) != query);
        for (i, index) in (0..LIST_LEN).zip(others) {
            list.positions[i] = self.position_of_row[sorted.point(index).row()];
            list.squared_distances[i] = sorted.squared_distance(index);
        }
        self.batch.push((query_position, list));
        if self.batch.len() == BATCH_LEN {
            self.flush();
        }
        Ok(())
    }
}
