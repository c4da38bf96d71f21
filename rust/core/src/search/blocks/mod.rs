//! The block scan: a shallow tree whose boxes and points are both tested 16 at a time.
//!
//! A query collects every point within a predicted radius, with no heap and almost no branches. A
//! 16-bit quantised copy of the leaves selects the points that may be within the radius, and their
//! `f64` distances decide.
//!
//! ```text
//! for each batch of up to 16 nearby queries:
//!     predict their radii from those of recent batches
//!     traverse the tree once for the batch, collect each query's points, and shrink overfull balls
//!     answer the queries whose balls contain enough points; enlarge the other balls and repeat
//! ```

mod collector;
mod exclusion_filter;
mod grid;
mod hierarchy;
pub(crate) mod lanes;
pub(crate) mod leaves;
mod partition;
mod quantised_leaves;
pub(crate) mod query_leaf_pairs;
mod radius_predictor;
mod split;
pub(crate) mod traversal;
mod tree;

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::{Job, Worker};
use crate::neighbours::TIE_RADIUS_FACTOR;
use crate::points::{Query, UniquePoint};
use crate::runtime::split_range;
use crate::simd::iter_set_bits;
use crate::{Result, Runtime, memory};
use collector::Collector;
use exclusion_filter::{ExclusionFilter, TreeExclusionRanges};
use lanes::FANOUT;
use radius_predictor::RadiusPredictor;
use traversal::Traversal;
pub(crate) use tree::Tree;

/// The target for the total number of points in the balls of one traversal. Larger ranks use
/// smaller batches.
const MAX_POINTS_PER_TRAVERSAL: usize = 1 << 16;

/// The number of external queries in a task.
const QUERIES_PER_TASK: usize = 256;

pub(super) fn search(job: &Job, tree: &Tree, workers: &mut [Worker]) -> Result<()> {
    let (points, runtime) = (job.points, job.runtime);
    let exclusion_ranges = points
        .exclusion
        .as_ref()
        .map(|exclusion| TreeExclusionRanges::new(points, exclusion, tree));
    let exclusion_ranges = exclusion_ranges.transpose()?;
    let scan = |worker| Scan {
        job,
        tree,
        worker,
        exclusion_ranges: exclusion_ranges.as_ref(),
        traversal: Traversal::new(tree),
        predictor: RadiusPredictor::new(
            job.required_count,
            points.dimension(),
            exclusion_ranges.is_some() || !job.is_self_search(),
        ),
        collector: Collector::new(job.required_count, tree.leaves(), runtime),
    };
    let mut scans: Vec<_> = workers.iter_mut().map(scan).collect();
    if job.is_self_search() {
        runtime.start_progress(tree.leaf_count());
        let leaves_per_task = (tree.leaf_count() / (8 * scans.len())).clamp(16, 256);
        return runtime.for_each_with_state(
            split_range(tree.leaf_count(), leaves_per_task),
            &mut scans,
            |scan, leaves| {
                runtime.advance_progress(leaves.len());
                scan.search_leaves(leaves)
            },
        );
    }
    let mut starts = memory::collect(
        job.query_points
            .unique
            .as_slice()
            .iter()
            .map(|&point| (0, point)),
    )?;
    runtime.for_each_with_state(
        starts.chunks_mut(QUERIES_PER_TASK),
        &mut scans,
        Scan::find_start_leaves,
    )?;
    starts.sort_unstable_by_key(|&(leaf, _)| leaf);
    runtime.start_progress(starts.len());
    runtime.for_each_with_state(
        starts.chunks(QUERIES_PER_TASK),
        &mut scans,
        |scan, starts| {
            runtime.advance_progress(starts.len());
            scan.search_external(starts)
        },
    )
}

/// Estimates, from a few trial queries, the mean number of leaves that a query scans to find
/// `required_count` points.
pub(super) fn estimate_scanned_leaves(
    tree: &Tree,
    required_count: usize,
    runtime: &Runtime,
) -> Result<f64> {
    let trial_count = (tree.len() / 256).clamp(8, 64);
    let new_state = |_| {
        (
            Collector::new(required_count, tree.leaves(), runtime),
            Traversal::new(tree),
        )
    };
    let mut states: Vec<_> = (0..runtime.thread_count()).map(new_state).collect();
    runtime.for_each_with_state(
        0..trial_count,
        &mut states,
        |(collector, traversal), trial| {
            // Multiples of the golden ratio are evenly spread, and do not align with the tree's
            // structure.
            let position =
                (((trial as f64 + 0.5) * 0.618_034).fract() * tree.len() as f64) as usize;
            traversal.start_at(position / FANOUT);
            let active = 1 << (position % FANOUT);
            dispatch!(runtime.level(), simd => {
                let radii = RadiusPredictor::new(required_count, tree.dimension(), false).predict(
                    simd,
                    traversal.queries(),
                    active,
                );
                collector.collect(simd, traversal, active, &radii)?;
                // A large surplus of ties, as from a sentinel value, is recomputed at every miss.
                let count = collector
                    .finish(simd, position % FANOUT)
                    .map_or(0, |(candidates, _)| candidates.len());
                collector.false_positives +=
                    2 * count.saturating_sub(4 * required_count + FANOUT * FANOUT);
                Ok(())
            })
        },
    )?;
    // Four false positives of the quantised test cost about as much as one leaf.
    let work = states
        .iter()
        .map(|(collector, traversal)| traversal.tested_count + collector.false_positives / 4);
    Ok(work.sum::<usize>() as f64 / trial_count as f64)
}

/// One thread's search state.
#[repr(align(128))]
struct Scan<'a, 'b> {
    job: &'a Job<'a>,
    tree: &'a Tree,
    worker: &'a mut Worker<'b>,
    exclusion_ranges: Option<&'a TreeExclusionRanges<'a>>,
    traversal: Traversal<'a>,
    collector: Collector<'a>,
    predictor: RadiusPredictor,
}

impl Scan<'_, '_> {
    /// Answers the queries from the points of `leaves`.
    fn search_leaves(&mut self, leaves: Range<usize>) -> Result<()> {
        let (job, tree) = (self.job, self.tree);
        for start_leaf in leaves {
            let (mut queries, mut pending) = (
                [Query::for_all_rows(tree.point(start_leaf * FANOUT)); FANOUT],
                0,
            );
            for lane in iter_set_bits(tree.point_mask(start_leaf)) {
                let point = tree.point(start_leaf * FANOUT + lane);
                queries[lane] = job.first_query(point);
                pending |= u16::from(job.is_queried(point)) << lane;
            }
            if pending != 0 {
                self.traversal.start_at(start_leaf);
            }
            while pending != 0 {
                self.collector.filter = self.exclusion_ranges.map(|exclusion_ranges| {
                    ExclusionFilter::new(exclusion_ranges, start_leaf, queries)
                });
                self.search_in_batches(&queries, pending)?;
                for lane in iter_set_bits(pending) {
                    match job.next_query(queries[lane]) {
                        Some(next) => queries[lane] = next,
                        None => pending ^= 1 << lane,
                    }
                }
            }
        }
        Ok(())
    }

    /// Stores with each external point a nearby leaf from which to start its traversal.
    fn find_start_leaves(&mut self, starts: &mut [(usize, UniquePoint)]) -> Result<()> {
        let mut coordinates = vec![0.0; self.tree.dimension()];
        dispatch!(
            self.job.runtime.level(),
            simd => for (start_leaf, point) in starts {
                self.job
                    .query_points
                    .write_coordinates(*point, &mut coordinates);
                *start_leaf = self.traversal.find_nearby_leaf(simd, &coordinates);
            }
        );
        Ok(())
    }

    /// Answers external queries, which are sorted by start leaf. Those under one bottom-level node
    /// are batched.
    fn search_external(&mut self, starts: &[(usize, UniquePoint)]) -> Result<()> {
        let mut coordinates = vec![0.0; self.tree.dimension()];
        let by_node = starts.chunk_by(|a, b| a.0 / FANOUT == b.0 / FANOUT);
        for batch in by_node.flat_map(|starts| starts.chunks(FANOUT)) {
            self.traversal.start_at(batch[0].0);
            let mut queries = [Query::for_all_rows(batch[0].1); FANOUT];
            for (lane, &(_, point)) in batch.iter().enumerate() {
                self.job
                    .query_points
                    .write_coordinates(point, &mut coordinates);
                self.traversal.set_query(lane, &coordinates);
                queries[lane] = Query::for_all_rows(point);
            }
            self.search_in_batches(&queries, lanes::mask_first_lanes(batch.len()))?;
        }
        Ok(())
    }

    /// Answers the `pending` lanes, in batches limited by [`MAX_POINTS_PER_TRAVERSAL`].
    #[inline(never)]
    fn search_in_batches(&mut self, queries: &[Query; FANOUT], mut pending: u16) -> Result<()> {
        let batch_len = (MAX_POINTS_PER_TRAVERSAL / self.job.required_count).clamp(1, FANOUT);
        while pending != 0 {
            let active =
                pending & lanes::mask_first_lanes(pending.trailing_zeros() as usize + batch_len);
            pending ^= active;
            dispatch!(self.job.runtime.level(), simd => self
                .search_batch(simd, queries, active))?;
        }
        Ok(())
    }

    /// Passes the neighbourhoods of the `active` lanes to the reduction.
    ///
    /// # Preconditions
    ///
    /// At least one lane is active, and the traversal holds the coordinates of `queries`.
    #[inline(always)]
    fn search_batch<S: Simd>(
        &mut self,
        simd: S,
        queries: &[Query; FANOUT],
        mut active: u16,
    ) -> Result<()> {
        debug_assert_ne!(active, 0);
        let Worker { ranker, reduction } = self.worker;
        let mut radii = self
            .predictor
            .predict(simd, self.traversal.queries(), active);
        let (answered, mut attempt_count) = (active, 0);
        while active != 0 {
            self.collector
                .collect(simd, &mut self.traversal, active, &radii)?;
            attempt_count += 1;
            for lane in iter_set_bits(active) {
                if let Some((candidates, radius)) = self.collector.finish(simd, lane) {
                    let neighbourhood = ranker.rank_candidates(
                        simd,
                        self.job,
                        queries[lane],
                        candidates,
                        radius,
                    )?;
                    let required_radius = neighbourhood
                        .sorted
                        .squared_distance(neighbourhood.sorted_count - 1)
                        * TIE_RADIUS_FACTOR;
                    if required_radius <= radius || radii[lane] == f64::MAX {
                        reduction.visit(&neighbourhood)?;
                        radii[lane] = required_radius;
                        active ^= 1 << lane;
                        continue;
                    }
                }
                radii[lane] = self.predictor.grow_after_miss(radii[lane], attempt_count);
            }
        }
        self.predictor
            .update(simd, self.traversal.queries(), answered, &radii);
        Ok(())
    }
}
