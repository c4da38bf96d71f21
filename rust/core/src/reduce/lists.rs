//! Explicit lists of each query's nearest rows.

use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::Relaxed};

use super::Reduction;
use crate::error::require;
use crate::neighbours::Neighbourhood;
use crate::search::{Job, SearchStructures};
use crate::{Engine, Points, Result, Runtime, Search, memory};

/// The list index of a row that is not a query.
const NO_LIST: u32 = u32::MAX;

/// The `k` nearest neighbours of each query, in row-major order and nearest first. Ties are ordered
/// by row index.
#[derive(Clone, Debug, PartialEq)]
pub struct NeighbourLists {
    /// The neighbours' row indices. A list with fewer than `k` neighbours is padded with -1.
    pub rows: Vec<i32>,
    /// The Euclidean distances. They are infinite where the row index is -1.
    pub distances: Vec<f64>,
}

/// Returns the `k` nearest other rows of each row that `search` selects. `points` must have one
/// class.
pub fn find_nearest_rows(
    points: &Points,
    k: usize,
    search: Search,
    runtime: &Runtime,
) -> Result<NeighbourLists> {
    require!(
        points.class_count == 1,
        "neighbour lists require points of one class, got {}",
        points.class_count
    );
    let (unique_points, structures) = (&points.unique, SearchStructures::default());
    let job = search.create_job(points, k, &structures, runtime)?;
    let Some(row_mask) = search.query_mask else {
        return write_lists(job, k, None, search.engine);
    };
    // The engines query a point if its first row is set in the mask.
    let mut query_mask = memory::allocate_zeroed(points.row_count())?;
    for &point in unique_points.as_slice() {
        query_mask[point.row()] = unique_points.rows(point).any(|row| row_mask[row]);
    }
    let query_mask = Some(&query_mask[..]);
    write_lists(Job { query_mask, ..job }, k, Some(row_mask), search.engine)
}

/// Runs `job`, and writes a list for each query row, or only for those set in `row_mask`.
pub(crate) fn write_lists(
    job: Job,
    k: usize,
    row_mask: Option<&[bool]>,
    engine: Option<Engine>,
) -> Result<NeighbourLists> {
    require!(k > 0, "k must be at least 1, got {k}");
    let mut list_count = 0;
    let list_indices = memory::collect((0..job.query_points.row_count()).map(|row| {
        let is_query = row_mask.is_none_or(|row_mask| row_mask[row]);
        list_count += u32::from(is_query);
        if is_query { list_count - 1 } else { NO_LIST }
    }))?;
    let entry_count = (list_count as usize).saturating_mul(k);
    let (rows, distances) = (
        memory::allocate_zeroed(entry_count)?,
        memory::allocate_zeroed(entry_count)?,
    );
    let job = Job { min_rows: 0, ..job };
    job.run(engine, || {
        Ok(ListWriter {
            job: &job,
            k,
            list_indices: &list_indices,
            rows: &rows,
            distances: &distances,
            neighbours: Vec::new(),
        })
    })?;
    let distance = |bits: AtomicU64| f64::from_bits(bits.into_inner());
    Ok(NeighbourLists {
        rows: rows.into_iter().map(AtomicI32::into_inner).collect(),
        distances: distances.into_iter().map(distance).collect(),
    })
}

/// Threads write to disjoint lists, so relaxed atomic stores suffice.
struct ListWriter<'a> {
    job: &'a Job<'a>,
    k: usize,
    list_indices: &'a [u32],
    rows: &'a [AtomicI32],
    distances: &'a [AtomicU64],
    /// Rows and their squared distances. There is one more than `k`, because the query row may be
    /// among them.
    neighbours: Vec<(usize, f64)>,
}

impl ListWriter<'_> {
    fn gather_neighbours(&mut self, neighbourhood: &Neighbourhood) -> Result<()> {
        let (sorted, max_len) = (neighbourhood.sorted, self.k + 1);
        self.neighbours.clear();
        if neighbourhood.is_tie_free() {
            memory::reserve(&mut self.neighbours, neighbourhood.sorted_count)?;
            let entry = |index| (sorted.point(index).row(), sorted.squared_distance(index));
            self.neighbours
                .extend((0..neighbourhood.sorted_count).map(entry));
            return Ok(());
        }
        for indices in neighbourhood.tie_group_ranges() {
            let (start, distance) = (
                self.neighbours.len(),
                sorted.squared_distance(indices.start),
            );
            for index in indices {
                for row in neighbourhood.admitted_rows(index).take(max_len - start) {
                    memory::reserve(&mut self.neighbours, 1)?;
                    self.neighbours.push((row, distance));
                }
            }
            self.neighbours[start..].sort_unstable_by_key(|entry| entry.0);
            if self.neighbours.len() >= max_len {
                break;
            }
        }
        Ok(())
    }
}

impl Reduction for ListWriter<'_> {
    fn visit(&mut self, neighbourhood: &Neighbourhood) -> Result<()> {
        self.gather_neighbours(neighbourhood)?;
        let (is_self_search, unit) = (self.job.is_self_search(), self.job.points.distance_unit());
        for query_row in neighbourhood
            .query_rows()
            .filter(|&row| self.list_indices[row] != NO_LIST)
        {
            let is_omitted =
                |row: usize| is_self_search && (row == query_row || neighbourhood.excludes(row));
            let mut others = self.neighbours.iter().filter(|entry| !is_omitted(entry.0));
            let start = self.list_indices[query_row] as usize * self.k;
            for entry_index in start..start + self.k {
                let (row, squared_distance) = others
                    .next()
                    .map_or((-1, f64::INFINITY), |x| (x.0 as i32, x.1));
                self.rows[entry_index].store(row, Relaxed);
                self.distances[entry_index]
                    .store((squared_distance.sqrt() * unit).to_bits(), Relaxed);
            }
        }
        Ok(())
    }
}
