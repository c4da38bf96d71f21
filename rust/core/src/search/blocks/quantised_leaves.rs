//! The leaves and their bounding boxes, quantised to 16-bit integers. They rule out most points at
//! a quarter of the cost of `f64`.
//!
//! Each bottom-level node has its own grid, so the precision adapts to the local scale of the data.
//! A difference or a sum that wraps around can only underestimate a distance, so there are no false
//! negatives.

use fearless_simd::{dispatch, prelude::*};

use super::grid::{Grid, Words};
use super::hierarchy::Hierarchy;
use super::lanes::{Column, FANOUT};
use super::query_leaf_pairs::QueryLeafPairs;
use crate::memory::{self, AlignedBuffer};
use crate::simd::{iter_offsets, iter_set_bits, load};
use crate::{Result, Runtime};

pub(super) struct QuantisedLeaves {
    grids: Vec<f64>,
    /// For each node, the lower bounds of its leaves, their upper bounds, and then the leaves'
    /// points.
    words: AlignedBuffer<u32>,
}

impl QuantisedLeaves {
    pub fn build(tree: &Hierarchy, runtime: &Runtime) -> Result<Self> {
        let (dimension, node_count) = (tree.dimension(), tree.leaf_count().div_ceil(FANOUT));
        let words_per_node = (2 + FANOUT) * dimension.div_ceil(2) * FANOUT;
        let mut grids = memory::allocate_zeroed(node_count * (dimension + 1))?;
        let mut words = AlignedBuffer::zeroed(node_count * words_per_node)?;
        let tasks = grids
            .chunks_mut(dimension + 1)
            .zip(words.chunks_mut(words_per_node));
        runtime.for_each(tasks.enumerate(), |(node, (grid, words))| {
            let words = words.as_chunks_mut().0;
            dispatch!(runtime.level(), simd => quantise_node(simd, tree, node, grid, words));
            Ok(())
        })?;
        Ok(Self { grids, words })
    }

    /// Writes to `pairs` each query and leaf of `node` for which some point may be within the
    /// query's radius. Returns the number of pairs whose points were tested.
    ///
    /// Only the leaves in `leaf_mask` are considered. `get_eligible(leaf_lane, imprecise)` returns
    /// the queries to test against a leaf, given the lanes for which the grid is imprecise.
    ///
    /// # Preconditions
    ///
    /// `queries` has one element for each column of the tree, and `quantised_queries` has at least
    /// one for every two columns.
    #[inline(always)]
    pub fn find_pairs<S: Simd>(
        &self,
        simd: S,
        (node, leaf_mask): (usize, u16),
        (queries, radii): (&[Column], &Column),
        get_eligible: impl Fn(usize, u16) -> u16,
        (quantised_queries, pairs): (&mut [Words], &mut QueryLeafPairs),
    ) -> usize {
        let (dimension, column_pair_count) = (queries.len(), queries.len().div_ceil(2));
        debug_assert!(
            self.grids.len().is_multiple_of(dimension + 1)
                && quantised_queries.len() >= column_pair_count
        );
        let grid = Grid::from_stored(&self.grids[node * (dimension + 1)..][..dimension + 1]);
        let words = &self.words.as_chunks().0[node * (2 + FANOUT) * column_pair_count..]
            [..(2 + FANOUT) * column_pair_count];
        let (lows, highs) = (
            &words[..column_pair_count],
            &words[column_pair_count..2 * column_pair_count],
        );
        let quantised_queries = &mut quantised_queries[..column_pair_count];
        grid.quantise(simd, |j| &queries[j], quantised_queries);
        let limits = grid.quantise_radii(simd, radii);
        let (imprecise, limits) = (grid.find_imprecise_lanes(limits), limits.to_array());

        // With a constant shift, the compiler combines the masks by a slower chain of pack
        // instructions.
        let shift = std::hint::black_box(S::u32s::LEN);
        let vector =
            |words: &Words, offset| load::<S, S::u32s>(simd, words, offset).bitcast::<S::i16s>();
        let splat_lane =
            |words: &Words, lane| S::u32s::splat(simd, words[lane]).bitcast::<S::i16s>();
        let mut query_masks = [0; FANOUT];
        for leaf in iter_set_bits(leaf_mask) {
            query_masks[leaf] = mask_within_limits(
                simd,
                (column_pair_count, shift),
                #[inline(always)]
                |j, offset| {
                    let (queries, low) = (
                        vector(&quantised_queries[j], offset),
                        splat_lane(&lows[j], leaf),
                    );
                    queries.max(low).min(splat_lane(&highs[j], leaf)) - queries
                },
                |offset| load(simd, &limits, offset),
            );
        }
        pairs.reset_to(
            simd,
            node,
            leaf_mask,
            #[inline(always)]
            |leaf| query_masks[leaf] & get_eligible(leaf, imprecise),
        );

        let tested_count = pairs.len();
        pairs.retain_matches(
            simd,
            #[inline(always)]
            |leaf, lane| {
                let leaf_words = &words[(2 + leaf) * column_pair_count..][..column_pair_count];
                mask_within_limits(
                    simd,
                    (column_pair_count, shift),
                    #[inline(always)]
                    |j, offset| {
                        splat_lane(&quantised_queries[j], lane) - vector(&leaf_words[j], offset)
                    },
                    |_| S::u32s::splat(simd, limits[lane]),
                )
            },
        );
        tested_count
    }
}

/// Returns a bitmask of the lanes in which the squares of `difference(column_pair, offset)` sum to
/// at most `limit(offset)`. `offset` is the first lane of a vector.
///
/// # Preconditions
///
/// `shift` is the lane count of a vector.
#[inline(always)]
fn mask_within_limits<S: Simd>(
    simd: S,
    (column_pair_count, shift): (usize, usize),
    difference: impl Fn(usize, usize) -> S::i16s,
    limit: impl Fn(usize) -> S::u32s,
) -> u16 {
    let lanes = S::u32s::LEN;
    debug_assert_eq!(shift, lanes);
    // The narrowest vectors fill the array, and wider ones use only a prefix.
    let mut sums = [S::i32s::splat(simd, 0); FANOUT / 4];
    for j in 0..column_pair_count {
        for offset in iter_offsets(FANOUT, lanes) {
            let difference = difference(j, offset);
            sums[offset / lanes] += difference.pairwise_dot_product(difference);
        }
    }
    let mut bits = 0;
    for offset in iter_offsets(FANOUT, lanes) {
        let sums: S::u32s = sums[offset / lanes].bitcast();
        bits |= sums.simd_le(limit(offset)).to_bitmask() << (offset / lanes * shift);
    }
    bits as u16
}

/// Fits the grid of `node`, and writes its quantised boxes and points to `words`.
#[inline(always)]
fn quantise_node<S: Simd>(
    simd: S,
    tree: &Hierarchy,
    node: usize,
    grid: &mut [f64],
    words: &mut [Words],
) {
    let (grid, boxes) = (Grid::fit(simd, tree, node, grid), tree.boxes(0, node));
    let (column_pair_count, mut columns) =
        (boxes.len().div_ceil(2), vec![[0.0; FANOUT]; boxes.len()]);
    for bound in 0..2 {
        grid.quantise(
            simd,
            |j| &boxes[j][bound],
            &mut words[bound * column_pair_count..],
        );
    }
    for leaf in iter_set_bits(tree.leaf_mask(node)) {
        tree.leaves()
            .write_columns(node * FANOUT + leaf, &mut columns);
        grid.quantise(
            simd,
            |j| &columns[j],
            &mut words[(2 + leaf) * column_pair_count..],
        );
    }
}
