//! Selects the engine.
//!
//! How much a tree can prune depends on the data's intrinsic dimension, not on its number of
//! columns. Above a few columns, the planner therefore runs some trial queries and compares their
//! cost with that of brute force. Costs are in nanoseconds per query with AVX2, fitted to
//! `python benches/speed planner`.

use super::blocks::lanes::FANOUT;
use super::blocks::{self, Tree};
use super::{Engine, Job, dense, products};
use crate::{Result, memory};

/// Up to this many points, kiddo finishes before the block scan has allocated its buffers. Above
/// it, kiddo took 1.5 to 10 times as long in every benchmark: at rank 1, on grids, in clusters and
/// with sentinel values.
const KIDDO_MAX_POINTS: usize = 24;
const KIDDO_MAX_COLUMNS: usize = 4;

/// The line engine may have to step over each row that a query excludes, whereas the tree prunes
/// whole subtrees of them.
const LINE_MAX_EXCLUDED: usize = 512;

/// Up to this many columns, the block scan is the fastest on any data.
const BLOCKS_ALWAYS_MAX_COLUMNS: usize = 8;

/// A tree over a sample of this many points, or an eighth of all points if that is more, shows
/// whether the full tree would prune too little.
const SAMPLE_TREE_POINTS: usize = 192;

/// The tree is rejected if finding one neighbour scans at least this fraction of the sample tree's
/// leaves.
const MAX_SCANNED_FRACTION: f64 = 0.93;
/// The sample tree is tried only with at least this many columns.
const SAMPLE_TREE_MIN_COLUMNS: usize = 24;

/// With fewer points, even the worst case of ties costs less than the trial queries.
const TIE_TRIAL_MIN_POINTS: usize = 4096;

pub(super) fn select_engine(job: &Job) -> Result<Engine> {
    let (unique_points, dimension) = (job.points.unique.as_slice(), job.points.dimension());
    let few_excluded = || {
        job.points
            .exclusion
            .as_ref()
            .is_none_or(|exclusion| exclusion.estimate_excluded_count() <= LINE_MAX_EXCLUDED)
    };
    if dimension == 1 && few_excluded() {
        return Ok(Engine::Line);
    }
    if dimension <= KIDDO_MAX_COLUMNS && unique_points.len() <= KIDDO_MAX_POINTS {
        return Ok(Engine::Kiddo);
    }
    select_general_engine(job)
}

/// Selects the block scan or a brute-force engine, which all accept any number of columns.
pub(super) fn select_general_engine(job: &Job) -> Result<Engine> {
    let (unique_points, dimension) = (job.points.unique.as_slice(), job.points.dimension());
    let (brute_force, brute_force_cost) =
        match (estimate_products_cost(job), estimate_dense_cost(job)) {
            (products, dense) if dense < products => (Engine::Dense, dense),
            (products, _) => (Engine::Products, products),
        };
    let blocks_is_faster =
        |leaf_count: f64| estimate_blocks_cost(job, leaf_count) <= brute_force_cost;
    // This bounds the cost unless a query computes far more distances than it needs, which only
    // trial queries can detect.
    let is_faster_unpruned = blocks_is_faster(unique_points.len().div_ceil(FANOUT) as f64);
    if dimension <= BLOCKS_ALWAYS_MAX_COLUMNS
        || (is_faster_unpruned && unique_points.len() < TIE_TRIAL_MIN_POINTS)
    {
        return Ok(Engine::Blocks);
    }
    if unique_points.len() < 4 * SAMPLE_TREE_POINTS || !blocks_is_faster(0.0) {
        // There are too few points to amortise the trial queries, or the tree itself.
        return Ok(brute_force);
    }
    if dimension >= SAMPLE_TREE_MIN_COLUMNS && !is_faster_unpruned {
        let step = (unique_points.len() / SAMPLE_TREE_POINTS).min(8);
        let sample = memory::collect(unique_points.iter().copied().step_by(step))?;
        let sample_tree = Tree::build(job.points, &sample, job.runtime)?;
        if blocks::estimate_scanned_leaves(&sample_tree, 2, job.runtime)?
            >= MAX_SCANNED_FRACTION * sample_tree.leaf_count() as f64
        {
            return Ok(brute_force);
        }
    }
    let leaf_count = blocks::estimate_scanned_leaves(job.tree()?, job.required_count, job.runtime)?;
    Ok(if blocks_is_faster(leaf_count) {
        Engine::Blocks
    } else {
        brute_force
    })
}

/// Returns the number of points that are preprocessed per query. It is 1 unless the queries are a
/// sample.
fn count_points_per_query(job: &Job) -> f64 {
    let inverse_fraction = |mask: &[bool]| {
        mask.len() as f64 / mask.iter().filter(|&&is_set| is_set).count().max(1) as f64
    };
    job.query_mask.map_or(1.0, inverse_fraction)
}

/// Estimates the cost of a query that scans `leaf_count` leaves, including its part of building the
/// tree.
fn estimate_blocks_cost(job: &Job, leaf_count: f64) -> f64 {
    let point_count = job.points.unique.as_slice().len() as f64;
    let dimension = job.points.dimension() as f64;
    // The cost is superlinear in the dimension, because long rows do not stay in cache.
    let leaf_cost = 5.4 + dimension * (0.22 + 0.037 * dimension.sqrt());
    let build_cost = 3.6 * dimension * (point_count / FANOUT as f64).log2().max(1.0);
    leaf_count * leaf_cost
        + job.required_count as f64 * (22.0 + 0.2 * dimension)
        + build_cost * count_points_per_query(job)
}

fn estimate_dense_cost(job: &Job) -> f64 {
    let point_count = job.points.unique.as_slice().len() as f64;
    let dimension = job.points.dimension() as f64;
    let pair_count = point_count / f64::from(1 + u8::from(dense::uses_symmetry(job)));
    pair_count * 0.07 * dimension
        + 2.0 * point_count
        + 8.0 * job.required_count as f64
        + 1.5 * dimension * count_points_per_query(job)
}

fn estimate_products_cost(job: &Job) -> f64 {
    let point_count = job.points.unique.as_slice().len() as f64;
    let dimension = job.points.dimension() as f64;
    let pair_count = point_count / f64::from(1 + u8::from(products::uses_symmetry(job)));
    let shortlist_cost = 8.5 * (point_count / 128.0).log2().max(1.0) + 0.37 * dimension;
    pair_count * (0.16 + 0.017 * dimension)
        + job.required_count as f64 * shortlist_cost
        + 3.2 * dimension * count_points_per_query(job)
        + 1200.0
}
