//! Brute force by tiled dot products, for data whose intrinsic dimension is too high for a tree to
//! prune.
//!
//! Every pair gets a score: its squared distance in low precision, with a proven error bound. Only
//! the points that the bound cannot rule out have their distances computed in `f64`.
//!
//! ```text
//! for each block of 128 queries, and each block of 128 points in shuffled order:
//!     score all pairs, and add those within a query's limit to its shortlist
//!     lower each limit to the predicted score of the query's last required neighbour
//! compute the exact distances of the shortlists
//! repeat, without prediction, for the queries whose limit was lowered too far
//! pass to the dense engine the queries whose shortlists kept a large fraction of the points
//! ```

mod pairs;
mod panels;
mod quantiser;
mod shortlists;
mod tile;

use std::sync::Mutex;

use fearless_simd::{dispatch, prelude::*};

use super::{Job, Worker, dense};
use crate::neighbours::Candidates;
use crate::points::{Points, Query};
use crate::runtime::lock;
use crate::{Result, Runtime, memory};
use pairs::PendingPairs;
use panels::{BLOCK_LEN, Block, Panels};
use quantiser::Quantiser;
use shortlists::{PruningPolicy, Shortlists};
use tile::Hits;

/// With at least this many columns, scoring each pair once saves more than the locks on the
/// shortlists cost.
const SYMMETRIC_MIN_COLUMNS: usize = 48;

/// Enough pairs for a whole block at typical ranks, and few enough to be interrupted promptly.
const PAIR_BATCH_LEN: usize = 1 << 15;

/// Whether each pair is scored once for both of its points. That requires a shortlist for every
/// point at the same time, so it is done only if the shortlists are no larger than a few copies of
/// the data.
pub(super) fn uses_symmetry(job: &Job) -> bool {
    let dimension = job.points.dimension();
    job.queries_all_points_once()
        && dimension >= SYMMETRIC_MIN_COLUMNS
        && job.required_count <= 2 * dimension
}

/// All points, shuffled and quantised.
pub(super) struct QuantisedPoints {
    quantiser: Quantiser,
    panels: Panels,
}

impl QuantisedPoints {
    pub fn new(points: &Points, runtime: &Runtime) -> Result<Self> {
        let mut unique_points = memory::collect(points.unique.as_slice().iter().copied())?;
        unique_points.sort_unstable_by_key(|point| (point.row() as u32).wrapping_mul(0x9E37_79B1));
        let quantiser = Quantiser::new(points, &unique_points)?;
        let queries = memory::collect(unique_points.into_iter().map(Query::for_all_rows))?;
        let panels = Panels::new(points, &quantiser, queries, runtime)?;
        Ok(Self { quantiser, panels })
    }
}

pub(super) fn search(
    job: &Job,
    QuantisedPoints { quantiser, panels }: &QuantisedPoints,
    workers: &mut [Worker],
) -> Result<()> {
    let quantise = |queries| Panels::new(job.query_points, quantiser, queries, job.runtime);
    let mut states: Vec<_> = workers.iter_mut().map(State::new).collect();
    let mut pass = Pass {
        job,
        panels,
        policy: PruningPolicy {
            required_count: job.required_count,
            predicts_limits: true,
            bounds_memory: uses_symmetry(job),
        },
        retry_queries: Mutex::default(),
        dense_queries: Mutex::default(),
    };
    if uses_symmetry(job) {
        pass.run_symmetric(&mut states)?;
    } else if job.queries_all_points_once() {
        pass.run_asymmetric(panels, &mut states)?;
    } else {
        pass.run_asymmetric(&quantise(job.collect_queries()?)?, &mut states)?;
    }
    let retry_queries = std::mem::take(&mut *lock(&pass.retry_queries));
    (pass.policy.predicts_limits, pass.policy.bounds_memory) = (false, false);
    pass.run_asymmetric(&quantise(retry_queries)?, &mut states)?;
    let mut workers: Vec<_> = states.into_iter().map(|state| state.worker).collect();
    dense::search_queries(job, &lock(&pass.dense_queries), &mut workers)
}

/// One thread's buffers.
#[repr(align(128))]
struct State<'a, 'b> {
    worker: &'a mut Worker<'b>,
    hits: Hits,
    pairs: PendingPairs,
    candidates: Candidates,
}

impl<'a, 'b> State<'a, 'b> {
    fn new(worker: &'a mut Worker<'b>) -> Self {
        Self {
            worker,
            hits: Hits::default(),
            pairs: PendingPairs::default(),
            candidates: Candidates::default(),
        }
    }

    /// Computes the exact distances of the pending pairs, and passes each query's candidates to the
    /// reduction.
    #[inline(always)]
    fn reduce_pairs<S: Simd>(&mut self, simd: S, job: &Job) -> Result<()> {
        self.pairs.compute_distances(simd, job)?;
        for (query, point_bits, distances) in self.pairs.iter_by_query() {
            self.candidates
                .reset_to(point_bits)?
                .copy_from_slice(distances);
            let radius = self.candidates.max_distance();
            self.worker
                .reduce_candidates(simd, job, query, &self.candidates, radius)?;
        }
        self.pairs.clear();
        Ok(())
    }
}

/// One pass of some queries over all points.
struct Pass<'a> {
    job: &'a Job<'a>,
    panels: &'a Panels,
    policy: PruningPolicy,
    /// The queries that are deferred to a second pass.
    retry_queries: Mutex<Vec<Query>>,
    /// The queries that are deferred to the dense engine.
    dense_queries: Mutex<Vec<Query>>,
}

impl Pass<'_> {
    /// Scores each block of `queries` against all points.
    fn run_asymmetric(&self, queries: &Panels, states: &mut [State]) -> Result<()> {
        let (panels, runtime) = (self.panels, self.job.runtime);
        if self.policy.predicts_limits {
            runtime.start_progress(queries.block_count() * panels.block_count());
        }
        runtime.for_each_with_state(0..queries.block_count(), states, |state, index| {
            let (block, mut shortlists) = (queries.block(index), Shortlists::new(runtime.level()));
            for other in 0..panels.block_count() {
                runtime.check_interrupt()?;
                let others = (panels.block(other), &[f32::MIN; BLOCK_LEN]);
                self.score_tile(&mut state.hits, (block, &shortlists.limits), others);
                self.add_hits(&mut shortlists, state.hits.iter(), block, other)?;
                if other % 16 == 0 {
                    runtime.advance_progress(16.min(panels.block_count() - other));
                }
            }
            self.finish_block(queries, index, &mut shortlists, state)
        })
    }

    /// Scores each pair of blocks once, one diagonal of tiles after another, so that all shortlists
    /// fill at the same rate.
    fn run_symmetric(&self, states: &mut [State]) -> Result<()> {
        let (panels, runtime) = (self.panels, self.job.runtime);
        let block_count = panels.block_count();
        let empty = || Shortlists::new(runtime.level());
        let shortlists = memory::collect((0..block_count).map(|_| Mutex::new(empty())))?;
        let tile_count = block_count * (block_count + 1) / 2;
        runtime.start_progress(tile_count);
        runtime.for_each_with_state(0..tile_count, states, |State { hits, .. }, tile| {
            let (a, b) = (
                tile % block_count,
                (tile + tile / block_count) % block_count,
            );
            let limits = [a, b].map(|block| lock(&shortlists[block]).limits);
            self.score_tile(
                hits,
                (panels.block(a), &limits[0]),
                (panels.block(b), &limits[1]),
            );
            self.add_hits(&mut lock(&shortlists[a]), hits.iter(), panels.block(a), b)?;
            if a != b {
                let transposed = hits.iter().map(|(score, i, j)| (score, j, i));
                self.add_hits(&mut lock(&shortlists[b]), transposed, panels.block(b), a)?;
            }
            runtime.advance_progress(1);
            Ok(())
        })?;
        runtime.for_each_with_state(0..block_count, states, |state, index| {
            let mut shortlists = std::mem::replace(&mut *lock(&shortlists[index]), empty());
            self.finish_block(panels, index, &mut shortlists, state)
        })
    }

    /// Adds to `shortlists` the admitted hits between `queries` and block `other` of the points.
    fn add_hits(
        &self,
        shortlists: &mut Shortlists,
        hits: impl Iterator<Item = (f32, usize, usize)>,
        queries: Block,
        other: usize,
    ) -> Result<()> {
        let others = self.panels.block(other).queries;
        let admits = |query: usize, point: usize| {
            self.job.admits(queries.queries[query], others[point].point)
        };
        shortlists.add(hits, admits, queries, (self.panels, other), self.policy)
    }

    fn score_tile(&self, hits: &mut Hits, queries: tile::TileSide, others: tile::TileSide) {
        dispatch!(self.job.runtime.level(), simd => hits.find(simd, queries, others));
    }

    /// Answers the queries of block `index` whose shortlists are provably complete, and defers the
    /// others.
    fn finish_block(
        &self,
        queries: &Panels,
        index: usize,
        shortlists: &mut Shortlists,
        state: &mut State,
    ) -> Result<()> {
        let (job, block) = (self.job, queries.block(index));
        for (i, &query) in block.queries.iter().enumerate() {
            if let Some(shortlist) = shortlists.finish(i, self.policy, block, self.panels) {
                state.pairs.add(
                    query,
                    shortlist.map(|point_index| self.panels.queries[point_index].point),
                )?;
            } else {
                let mut deferred = lock(if shortlists.overflowed[i] {
                    &self.dense_queries
                } else {
                    &self.retry_queries
                });
                memory::reserve(&mut deferred, 1)?;
                deferred.push(query);
            }
            if i + 1 == block.len || state.pairs.len() >= PAIR_BATCH_LEN {
                dispatch!(job.runtime.level(), simd => state.reduce_pairs(simd, job))?;
            }
        }
        Ok(())
    }
}
