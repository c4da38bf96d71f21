//! Fitted trees, and the routing of rows to their leaves.
//!
//! A tree is a list of splits. Split `i` moves some rows of an earlier leaf to leaf `i + 1`, so
//! routing is one branchless SIMD pass over a column for each split.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, u8x32};

use super::columns::{BLOCK_LEN, BinnedColumns, Block};
use super::split::BitSet;
use crate::error::require;
use crate::{Result, memory};

/// Moves the rows of one leaf whose bin, in one column, is in a set. An empty set ends a tree.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Split {
    pub(super) moved_bins: BitSet,
    /// Little-endian, so that the bytes of a split are portable.
    pub(super) column: [u8; 2],
    pub(super) leaf: u8,
}

/// A sequence of trees, each stored with `leaf_count` leaves.
#[derive(Clone, Debug, PartialEq)]
pub struct Trees {
    /// `leaf_count - 1` splits for each tree.
    pub splits: Vec<Split>,
    /// `output_count` values for each leaf of each tree.
    pub values: Vec<f32>,
    /// The maximum number of leaves in a tree.
    pub leaf_count: usize,
    /// The number of scores for each row.
    pub output_count: usize,
}

impl Trees {
    pub(super) fn allocate(count: usize, leaf_count: usize, output_count: usize) -> Result<Self> {
        Ok(Self {
            splits: memory::allocate_zeroed(count.saturating_mul(leaf_count - 1))?,
            values: memory::allocate_zeroed(count.saturating_mul(leaf_count * output_count))?,
            leaf_count,
            output_count,
        })
    }

    pub(super) fn check(&self, column_count: usize) -> Result<()> {
        require!(
            (2..=256).contains(&self.leaf_count)
                && self.output_count > 0
                && self.splits.len() * self.leaf_count * self.output_count
                    == self.values.len() * (self.leaf_count - 1)
                && self.splits.iter().all(|s| s.column() < column_count),
            "trees must come from fit_trees on {column_count} columns"
        );
        Ok(())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&[Split], &[f32])> {
        let values = self.values.chunks(self.leaf_count * self.output_count);
        self.splits.chunks(self.leaf_count - 1).zip(values)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (&mut [Split], &mut [f32])> {
        let values = self.values.chunks_mut(self.leaf_count * self.output_count);
        self.splits.chunks_mut(self.leaf_count - 1).zip(values)
    }
}

impl Split {
    fn column(&self) -> usize {
        usize::from(u16::from_le_bytes(self.column))
    }

    /// Moves this split's rows to `new_leaf`.
    #[inline(always)]
    pub(super) fn apply<S: Simd>(
        &self,
        simd: S,
        columns: &BinnedColumns,
        new_leaf: u8,
        leaves: &mut [Block],
    ) {
        let bins = &columns.column(self.column())[..leaves.len()];
        let set = u8x32::load_array(simd, self.moved_bins);
        let bit_values = u8x32::from_fn(simd, |lane| 1 << (lane % 8));
        for block in 0..leaves.len() {
            let bin = u8x32::load_array(simd, bins[block]);
            let leaf = u8x32::load_array(simd, leaves[block]);
            let bit = bit_values.swizzle_dyn_within_blocks(bin & 7);
            let is_in_set = (set.swizzle_dyn(bin >> 3) & bit).simd_eq(bit);
            let is_moved = is_in_set & leaf.simd_eq(self.leaf);
            leaves[block] = (is_moved.select(u8x32::splat(simd, new_leaf), leaf)).to_array();
        }
    }
}

/// Overwrites `leaves` with each row's leaf.
#[inline(always)]
pub(super) fn assign_leaves<S: Simd>(
    simd: S,
    columns: &BinnedColumns,
    splits: &[Split],
    leaves: &mut [Block],
) {
    leaves.fill([0; BLOCK_LEN]);
    for (index, split) in splits.iter().enumerate() {
        if split.moved_bins == [0; 32] {
            break;
        }
        split.apply(simd, columns, index as u8 + 1, leaves);
    }
}

/// Adds the `values` of each row's leaf to its `scores`.
#[inline(always)]
pub(super) fn add_leaf_values(
    leaves: &[u8],
    values: &[f32],
    output_count: usize,
    scores: &mut [f32],
) {
    if output_count == 1 {
        for (score, &leaf) in scores.iter_mut().zip(leaves) {
            *score += values[usize::from(leaf)];
        }
        return;
    }
    for (row_scores, &leaf) in scores.chunks_exact_mut(output_count).zip(leaves) {
        let leaf_values = &values[usize::from(leaf) * output_count..][..output_count];
        for (score, value) in row_scores.iter_mut().zip(leaf_values) {
            *score += value;
        }
    }
}
