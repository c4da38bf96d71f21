//! Gradient-boosted trees on binned columns.
//!
//! Both entry points are pure functions that run on the calling thread, so any number of fits can
//! run side by side, or in a forked child. Each round:
//!
//! 1. `objective` computes the derivatives of the loss at the current scores.
//! 2. `columns` samples the columns, and merges their bins at a random offset.
//! 3. `grower` splits the leaf with the largest gain until the tree is full, using `histogram` and
//!    `split`.
//! 4. `objective` gives each leaf a Newton step for every output, so all classes share one tree.
//!
//! # References
//!
//! - J. H. Friedman (2001). Greedy function approximation: a gradient boosting machine. *Annals of
//!   Statistics* 29(5).
//! - G. Ke et al. (2017). LightGBM: a highly efficient gradient boosting decision tree. *NeurIPS*.
//! - L. Iosipoi and A. Vakhrushev (2022). SketchBoost: fast gradient boosted decision tree for
//!   multioutput problems. *NeurIPS*.

mod binning;
mod columns;
mod grower;
mod histogram;
mod objective;
mod split;
mod tree;

use fearless_simd::{Simd, dispatch};

use crate::error::require;
use crate::{Result, Runtime, memory};
pub use binning::{EDGE_COUNT, assign_bins};
pub use columns::BinnedColumns;
use grower::Grower;
pub use objective::Objective;
use objective::{Derivatives, SKETCH_WIDTH};
pub use tree::{Split, Trees};

/// The hyperparameters of [`fit_trees`].
#[derive(Clone, Copy, Debug)]
pub struct BoostingOptions {
    /// The factor on each Newton step.
    pub learning_rate: f32,
    /// The maximum number of leaves in a tree, from 2 to 256.
    pub leaf_count: usize,
    /// The minimum sum of second derivatives in a leaf.
    pub min_leaf_weight: f32,
    /// The L2 penalty on leaf values, in the same unit.
    pub l2_penalty: f32,
    /// The fraction of the rows that choose a tree's splits, rounded to sixteenths.
    pub row_fraction: f32,
    /// The fraction of the columns that a tree may split.
    pub column_fraction: f32,
    /// The number of thresholds that a tree considers in an ordered column.
    pub threshold_count: usize,
}

/// Fits `round_count` trees, and adds their predictions to `scores`.
///
/// `scores` is row-major, with one value for each row and output. The result depends only on the
/// arguments, and not on the SIMD level.
pub fn fit_trees(
    columns: &BinnedColumns,
    objective: Objective,
    scores: &mut [f32],
    options: BoostingOptions,
    round_count: usize,
    seed: u64,
    runtime: &Runtime,
) -> Result<Trees> {
    objective.check(columns.row_count(), scores.len())?;
    require!(
        (2..=256).contains(&options.leaf_count),
        "leaf_count must be from 2 to 256, got {}",
        options.leaf_count
    );
    require!(
        options.l2_penalty > 0.0 && options.min_leaf_weight > 0.0 && options.threshold_count > 0,
        "l2_penalty, min_leaf_weight and threshold_count must be positive, got {options:?}"
    );
    let job = Job {
        columns,
        objective,
        options,
        round_count,
        seed,
        runtime,
    };
    dispatch!(runtime.level(), simd => match objective.output_count() {
        1 => job.run::<_, 2>(simd, scores),
        2 | 3 => job.run::<_, 4>(simd, scores),
        _ => job.run::<_, SKETCH_WIDTH>(simd, scores),
    })
}

/// Returns the sum of the trees' predictions, row-major.
pub fn predict_trees(
    columns: &BinnedColumns,
    trees: &Trees,
    runtime: &Runtime,
) -> Result<Vec<f32>> {
    trees.check(columns.column_count())?;
    let mut scores = memory::allocate_zeroed(columns.row_count() * trees.output_count)?;
    let mut leaves = memory::allocate_zeroed(columns.block_count())?;
    dispatch!(runtime.level(), simd => for (splits, values) in trees.iter() {
        tree::assign_leaves(simd, columns, splits, &mut leaves);
        tree::add_leaf_values(leaves.as_flattened(), values, trees.output_count, &mut scores);
    });
    Ok(scores)
}

#[derive(Clone, Copy)]
struct Job<'a> {
    columns: &'a BinnedColumns,
    objective: Objective<'a>,
    options: BoostingOptions,
    round_count: usize,
    seed: u64,
    runtime: &'a Runtime,
}

impl Job<'_> {
    /// Runs every round, with histogram cells of `WIDTH - 1` gradients and a weight.
    #[inline(always)]
    fn run<S: Simd, const WIDTH: usize>(self, simd: S, scores: &mut [f32]) -> Result<Trees> {
        let (output_count, options) = (self.objective.output_count(), self.options);
        let mut rng = fastrand::Rng::with_seed(self.seed);
        let mut trees = Trees::allocate(self.round_count, options.leaf_count, output_count)?;
        let mut derivatives = Derivatives::<WIDTH>::new(self.objective, self.columns.row_count())?;
        let mut grower = Grower::<WIDTH>::new(self.columns, options)?;
        for (splits, values) in trees.iter_mut() {
            self.runtime.check_interrupt()?;
            derivatives.update(scores, &mut rng);
            let leaves = grower.grow_tree(simd, derivatives.cells(), splits, &mut rng)?;
            derivatives.compute_leaf_values(leaves, options, values);
            tree::add_leaf_values(leaves, values, output_count, scores);
        }
        Ok(trees)
    }
}
