//! One search: its parameters, its queries, and the engines' search structures.

use std::sync::OnceLock;

use super::blocks::Tree;
use super::products::QuantisedPoints;
use super::{Engine, Worker, blocks, dense, kiddo, line, planner, products};
use crate::neighbours::Ranker;
use crate::points::{Points, Query, UniquePoint};
use crate::reduce::Reduction;
use crate::{Result, Runtime, memory};

/// The engines' search structures, each built on first use.
#[derive(Default)]
pub(crate) struct SearchStructures {
    tree: OnceLock<Tree>,
    quantised_points: OnceLock<QuantisedPoints>,
}

impl SearchStructures {
    /// Frees the tree if the planner built it only to estimate its cost.
    pub fn drop_unused(mut self, engine: Engine) -> Self {
        if engine != Engine::Blocks {
            self.tree.take();
        }
        self
    }
}

fn get_or_try_init<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => build().map(|value| cell.get_or_init(|| value)),
    }
}

/// The parameters of one search.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub points: &'a Points<'a>,
    /// The points that the queries come from: `points` itself, or external ones.
    pub query_points: &'a Points<'a>,
    /// A mask over rows. A point is queried if its first row is set.
    pub query_mask: Option<&'a [bool]>,
    /// The number of points to find, including the query's own. With exclusion, a query may have
    /// fewer.
    pub required_count: usize,
    /// The number of rows that the reduction reads.
    pub required_rows: usize,
    /// A query with fewer admitted rows than this is an error.
    pub min_rows: usize,
    pub structures: &'a SearchStructures,
    pub runtime: &'a Runtime,
}

impl<'a> Job<'a> {
    /// Passes each query's neighbours to one of the per-thread reductions, and returns those.
    pub fn run<R: Reduction>(
        &self,
        engine: Option<Engine>,
        new_reduction: impl Fn() -> Result<R>,
    ) -> Result<Vec<R>> {
        let reductions = (0..self.runtime.thread_count()).map(|_| new_reduction().map(CachePadded));
        let mut reductions = reductions.collect::<Result<Vec<_>>>()?;
        let workers = reductions.iter_mut().map(|CachePadded(reduction)| Worker {
            ranker: Ranker::new(reduction.selected_ranks()),
            reduction,
        });
        self.search(engine, &mut workers.collect::<Vec<_>>())?;
        Ok(reductions.into_iter().map(|padded| padded.0).collect())
    }

    fn search(&self, engine: Option<Engine>, workers: &mut [Worker]) -> Result<()> {
        match engine.map_or_else(|| planner::select_engine(self), Ok)? {
            Engine::Kiddo => kiddo::search(self, workers),
            Engine::Line => line::search(self, workers),
            Engine::Blocks => blocks::search(self, self.tree()?, workers),
            Engine::Dense => dense::search(self, workers),
            Engine::Products => products::search(self, self.quantised_points()?, workers),
        }
    }

    /// Selects an engine that supports external queries, and builds its search structure.
    pub fn prepare_external_queries(&self, requested: Option<Engine>) -> Result<Engine> {
        match requested.map_or_else(|| planner::select_general_engine(self), Ok)? {
            Engine::Products | Engine::Dense => self.quantised_points().map(|_| Engine::Products),
            _ => self.tree().map(|_| Engine::Blocks),
        }
    }

    pub fn tree(&self) -> Result<&'a Tree> {
        let build = || Tree::build(self.points, self.points.unique.as_slice(), self.runtime);
        get_or_try_init(&self.structures.tree, build)
    }

    fn quantised_points(&self) -> Result<&'a QuantisedPoints> {
        get_or_try_init(&self.structures.quantised_points, || {
            QuantisedPoints::new(self.points, self.runtime)
        })
    }

    /// Whether the queries are rows of the searched points.
    #[inline(always)]
    pub fn is_self_search(&self) -> bool {
        std::ptr::eq(self.points, self.query_points)
    }

    #[inline(always)]
    pub(super) fn is_queried(&self, point: UniquePoint) -> bool {
        self.query_mask.is_none_or(|mask| mask[point.row()])
    }

    #[inline(always)]
    pub(super) fn first_query(&self, point: UniquePoint) -> Query {
        let Points {
            unique, exclusion, ..
        } = self.query_points;
        exclusion
            .as_ref()
            .map_or(Query::for_all_rows(point), |exclusion| {
                exclusion.first_query(unique, point)
            })
    }

    #[inline(always)]
    pub(super) fn next_query(&self, query: Query) -> Option<Query> {
        self.query_points
            .exclusion
            .as_ref()?
            .next_query(&self.query_points.unique, query)
    }

    /// The queries from `point`: none if it is masked out, and otherwise one for each exclusion
    /// key.
    #[inline(always)]
    pub(super) fn queries_at(&self, point: UniquePoint) -> impl Iterator<Item = Query> {
        let first = self.is_queried(point).then(|| self.first_query(point));
        std::iter::successors(first, |&query| self.next_query(query))
    }

    /// Collects the queries from all points.
    pub(super) fn collect_queries(&self) -> Result<Vec<Query>> {
        let mut queries = Vec::new();
        memory::reserve(&mut queries, self.query_points.row_count())?;
        queries.extend(
            self.query_points
                .unique
                .as_slice()
                .iter()
                .flat_map(|&point| self.queries_at(point)),
        );
        Ok(queries)
    }

    /// Whether there is exactly one query for each searched point, and no other.
    pub(super) fn queries_all_points_once(&self) -> bool {
        let has_split_queries = self.points.exclusion.is_some() && self.points.unique.any_merged();
        self.is_self_search() && self.query_mask.is_none() && !has_split_queries
    }

    /// Whether `point` may be a candidate of `query`.
    #[inline(always)]
    pub(super) fn admits(&self, query: Query, point: UniquePoint) -> bool {
        let Points {
            unique, exclusion, ..
        } = self.points;
        exclusion
            .as_ref()
            .is_none_or(|exclusion| exclusion.admits(unique, query, point))
    }
}

/// Aligns one thread's state to its own cache lines, to prevent false sharing.
#[repr(align(128))]
struct CachePadded<T>(T);
