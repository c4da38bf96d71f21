//! Brute force in `f64`. It serves few rows of many columns, and the queries whose neighbours are
//! too close in distance for the products engine to separate.
//!
//! ```text
//! pack the points in column-major panels of 8
//! for each strip of 32 queries:
//!     compute its distances to a chunk of panels, with the accumulators in registers
//!     keep each query's points within its radius, and shrink a radius that contains too many
//! ```
//!
//! If all distances fit in memory, symmetry is used: each pair is computed once for both of its
//! points.
//!
//! # References
//!
//! - K. Goto and R. A. van de Geijn (2008). Anatomy of high-performance matrix multiplication. *ACM
//!   Transactions on Mathematical Software* 34(3).

mod kernel;
mod query_state;

use super::{Job, Worker};
use crate::Result;
use crate::memory::{self, AlignedBuffer};
use crate::points::Query;
use crate::runtime::split_range;
use crate::simd::iter_offsets;
use kernel::{PANEL_LEN, PackedCoordinates, STRIP_LEN, accumulate_distances};
use query_state::QueryState;

/// The number of points whose distances are computed before they are filtered. A strip's distances
/// to them fit in a core's private cache, and the odd multiple spreads their rows over the cache
/// sets.
const POINT_CHUNK_LEN: usize = 33 * STRIP_LEN;

/// Up to this many points, all pairwise distances are stored, which takes 38 MB.
const SYMMETRIC_MAX_POINTS: usize = 3072;

/// Whether each pair is computed only once.
pub(super) fn uses_symmetry(job: &Job) -> bool {
    job.queries_all_points_once() && job.points.unique.as_slice().len() <= SYMMETRIC_MAX_POINTS
}

pub(super) fn search(job: &Job, workers: &mut [Worker]) -> Result<()> {
    let mut workers: Vec<_> = workers.iter_mut().collect();
    match uses_symmetry(job) {
        true => search_symmetric(job, &mut workers),
        false => search_queries(job, &job.collect_queries()?, &mut workers),
    }
}

/// Compares `queries` with all points.
pub(super) fn search_queries(
    job: &Job,
    queries: &[Query],
    workers: &mut [&mut Worker],
) -> Result<()> {
    if queries.is_empty() {
        return Ok(());
    }
    let (unique_points, runtime) = (job.points.unique.as_slice(), job.runtime);
    let packed_points = PackedCoordinates::new(
        job.points,
        &memory::collect(unique_points.iter().copied().map(Query::for_all_rows))?,
        runtime,
    )?;
    let packed_queries = PackedCoordinates::new(job.query_points, queries, runtime)?;
    let new_state = |worker| {
        let query_states = [queries[0]; STRIP_LEN].map(QueryState::new);
        memory::allocate_zeroed(STRIP_LEN * POINT_CHUNK_LEN)
            .map(|distances| (worker, query_states, distances))
    };
    let mut states = workers
        .iter_mut()
        .map(new_state)
        .collect::<Result<Vec<_>>>()?;
    runtime.start_progress(queries.len());
    runtime.for_each_with_state(
        split_range(queries.len(), STRIP_LEN),
        &mut states,
        |(worker, query_states, distances), strip| {
            let query_states = &mut query_states[..strip.len()];
            for (query_state, &query) in query_states.iter_mut().zip(&queries[strip.clone()]) {
                query_state.reset(query);
            }
            for chunk in split_range(packed_points.padded_len, POINT_CHUNK_LEN) {
                distances.fill(0.0);
                accumulate_distances(
                    runtime,
                    (&packed_queries, strip.start),
                    (&packed_points, chunk.clone()),
                    distances,
                )?;
                for (query_state, distance_row) in
                    query_states.iter_mut().zip(distances.chunks(chunk.len()))
                {
                    query_state.add_distances(job, distance_row, chunk.start)?;
                }
            }
            runtime.advance_progress(strip.len());
            query_states
                .iter_mut()
                .try_for_each(|query_state| query_state.finish(job, worker))
        },
    )
}

/// Computes the upper triangle of the distance matrix strip by strip, and reads the lower triangle
/// from it.
fn search_symmetric(job: &Job, workers: &mut [&mut Worker]) -> Result<()> {
    let (queries, runtime) = (job.collect_queries()?, job.runtime);
    let packed_points = PackedCoordinates::new(job.points, &queries, runtime)?;
    let widths = || {
        iter_offsets(packed_points.padded_len, STRIP_LEN)
            .map(|start| packed_points.padded_len - start)
    };
    let mut triangle = AlignedBuffer::zeroed(STRIP_LEN * widths().sum::<usize>())?;
    let mut rest = &mut triangle[..];
    let mut strips: Vec<_> = widths()
        .filter_map(|width| rest.split_off_mut(..STRIP_LEN * width))
        .collect();
    runtime.start_progress(strips.len());
    runtime.for_each(
        strips
            .iter_mut()
            .zip(iter_offsets(packed_points.padded_len, STRIP_LEN)),
        |(distances, start)| {
            runtime.advance_progress(1);
            accumulate_distances(
                runtime,
                (&packed_points, start),
                (&packed_points, start..packed_points.padded_len),
                distances,
            )
        },
    )?;
    runtime.for_each_with_state(
        split_range(queries.len(), PANEL_LEN),
        workers,
        |worker, panel| {
            let (strip, first) = (panel.start / STRIP_LEN, panel.start % STRIP_LEN);
            let (start, mut distance_rows) = (
                strip * STRIP_LEN,
                memory::allocate_zeroed(PANEL_LEN * packed_points.padded_len)?,
            );
            for other in 0..start {
                let earlier_start = other / STRIP_LEN * STRIP_LEN;
                let distance_row = &strips[other / STRIP_LEN]
                    [other % STRIP_LEN * (packed_points.padded_len - earlier_start)..];
                for (i, &distance) in distance_row[panel.start - earlier_start..][..PANEL_LEN]
                    .iter()
                    .enumerate()
                {
                    distance_rows[i * packed_points.padded_len + other] = distance;
                }
            }
            let (strip_rows, mut query_state) = (
                strips[strip]
                    .chunks(packed_points.padded_len - start)
                    .skip(first),
                QueryState::new(queries[0]),
            );
            for ((&query, distance_row), strip_row) in queries[panel]
                .iter()
                .zip(distance_rows.chunks_mut(packed_points.padded_len))
                .zip(strip_rows)
            {
                distance_row[start..].copy_from_slice(strip_row);
                query_state.reset(query);
                query_state.add_distances(job, distance_row, 0)?;
                query_state.finish(job, worker)?;
            }
            Ok(())
        },
    )
}
