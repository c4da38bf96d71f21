//! A search index: points that are prepared once and then searched with external queries.

use crate::error::require;
use crate::reduce::{NeighbourLists, write_lists};
use crate::search::{Job, SearchStructures};
use crate::{Engine, Points, Result, Rows, Runtime, Search};

/// The rank that the planner assumes when it selects the index's engine.
const TYPICAL_RANK: usize = 32;

/// A copy of some rows, with their search structure. Queries do not modify it.
pub struct Index {
    points: Points<'static>,
    engine: Engine,
    structures: SearchStructures,
}

impl Index {
    /// Builds an index for Euclidean distance on the unscaled values.
    ///
    /// Only [`Engine::Blocks`] and [`Engine::Products`] support external queries. If `engine` is
    /// `None`, the planner selects one of them.
    pub fn new(rows: Rows, engine: Option<Engine>, runtime: &Runtime) -> Result<Self> {
        let points = Points::for_index(rows, runtime)?;
        let structures = SearchStructures::default();
        let job = Search::default().create_job(&points, TYPICAL_RANK, &structures, runtime)?;
        let engine = job.prepare_external_queries(engine)?;
        Ok(Self {
            points,
            engine,
            structures: structures.drop_unused(engine),
        })
    }

    /// The indexed rows.
    pub fn rows(&self) -> Rows<'_> {
        self.points.as_rows()
    }

    /// Returns the `k` nearest indexed rows to each row of `queries`.
    pub fn find_nearest(
        &self,
        queries: Rows,
        k: usize,
        runtime: &Runtime,
    ) -> Result<NeighbourLists> {
        let points = &self.points;
        require!(
            queries.column_count() == points.dimension(),
            "queries must have the index's {} columns, got {}",
            points.dimension(),
            queries.column_count()
        );
        let query_points = points.prepare_queries(queries, runtime)?;
        // The engines assume that a `required_count` of 2 means the query's own point and one
        // other, so an external query requests at least 3 points.
        let job = Search::default().create_job(points, k.max(3) - 1, &self.structures, runtime)?;
        write_lists(
            Job {
                query_points: &query_points,
                ..job
            },
            k,
            None,
            Some(self.engine),
        )
    }
}
