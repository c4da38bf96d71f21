//! Exact nearest-neighbour search.
//!
//! For each query, an engine finds every point within some radius that contains enough of them,
//! with `f64` distances. Engines do not deal with ranks, ties or classes. The planner selects the
//! engine.

pub(crate) mod blocks;
mod dense;
mod job;
mod kiddo;
mod line;
mod planner;
mod products;
mod worker;

use crate::error::require;
use crate::points::Points;
use crate::reduce::Reduction;
use crate::{Result, Runtime};
pub(crate) use job::{Job, SearchStructures};
use worker::Worker;

/// A search algorithm. All engines give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// The `kiddo` crate's k-d tree, for up to eight columns.
    Kiddo,
    /// A sliding window over the sorted values of one column.
    Line,
    /// A bounding-box tree over blocks of points, which are scanned with SIMD instructions.
    Blocks,
    /// Brute force, filtered by dot products in 16-bit integers.
    Products,
    /// Brute force in `f64`.
    Dense,
}

/// Which rows are queried, and by which engine.
#[derive(Clone, Copy, Debug, Default)]
pub struct Search<'a> {
    /// Overrides the planner.
    pub engine: Option<Engine>,
    /// A mask of the rows to query, by default all. Duplicate rows follow the mask of the first of
    /// them, so the results of disjoint masks can be summed.
    pub query_mask: Option<&'a [bool]>,
}

impl<'a> Search<'a> {
    /// Passes each query's neighbours, up to `max_rank`, to one of the per-thread reductions, and
    /// returns those.
    pub(crate) fn run<R: Reduction>(
        self,
        points: &Points,
        max_rank: usize,
        runtime: &Runtime,
        new_reduction: impl Fn() -> Result<R>,
    ) -> Result<Vec<R>> {
        let structures = SearchStructures::default();
        self.create_job(points, max_rank, &structures, runtime)?
            .run(self.engine, new_reduction)
    }

    /// Returns the engine that the planner selects for a search up to `max_rank`.
    pub fn plan_engine(
        self,
        points: &Points,
        max_rank: usize,
        runtime: &Runtime,
    ) -> Result<Engine> {
        planner::select_engine(&self.create_job(
            points,
            max_rank,
            &SearchStructures::default(),
            runtime,
        )?)
    }

    pub(crate) fn create_job(
        self,
        points: &'a Points,
        max_rank: usize,
        structures: &'a SearchStructures,
        runtime: &'a Runtime,
    ) -> Result<Job<'a>> {
        let mask_len = self.query_mask.map_or(points.row_count(), <[bool]>::len);
        require!(
            mask_len == points.row_count(),
            "the query mask must have one element per row, got {mask_len} for {} rows",
            points.row_count()
        );
        let required_rows = max_rank.saturating_add(1);
        Ok(Job {
            points,
            query_points: points,
            query_mask: self.query_mask,
            required_count: points.unique.as_slice().len().min(required_rows),
            required_rows,
            min_rows: required_rows,
            structures,
            runtime,
        })
    }
}
