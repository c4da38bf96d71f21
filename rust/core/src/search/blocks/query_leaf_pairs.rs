//! The pairs of a query and a leaf that its ball intersects, under one node.
//!
//! They are stored as a flat list, so that the loop over them has one exit branch to mispredict
//! instead of one per leaf. Testing and compaction are separate loops, because a store whose
//! address depends on a distance would stall the loads of the next distance.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::lanes::FANOUT;
use crate::simd::{count_true, iter_offsets, iter_set_bits, load, store, write_set_bit_indices};

/// The maximum number of pairs under one node.
const MAX_PAIRS: usize = FANOUT * FANOUT;

#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct QueryLeafPairs {
    /// Each is `256 * point_mask + 16 * leaf_lane + query_lane`.
    packed: [u32; MAX_PAIRS + FANOUT],
    len: usize,
    first_leaf: usize,
}

/// One query, and one leaf that may have points in its ball.
#[derive(Clone, Copy)]
pub(crate) struct QueryLeafPair {
    /// The query's lane.
    pub lane: usize,
    pub leaf: usize,
    /// A bit for each point within the ball. It may also include a few points outside it, and
    /// unused lanes.
    pub point_mask: u16,
}

impl QueryLeafPairs {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Replaces the list with the pairs of each leaf of `node` that is set in `leaf_mask` and the
    /// queries in `get_query_mask(leaf_lane)`.
    #[inline(always)]
    pub fn reset_to<S: Simd>(
        &mut self,
        simd: S,
        node: usize,
        leaf_mask: u16,
        get_query_mask: impl Fn(usize) -> u16,
    ) {
        let mut len = 0;
        for leaf in iter_set_bits(leaf_mask) {
            len += write_set_bit_indices(
                simd,
                get_query_mask(leaf),
                leaf * FANOUT,
                &mut self.packed,
                len,
            );
        }
        (self.len, self.first_leaf) = (len, node * FANOUT);
    }

    /// Sets each pair's point mask to `test(leaf_lane, query_lane)`, and removes the pairs whose
    /// mask is empty.
    ///
    /// # Preconditions
    ///
    /// No point mask has been set since [`Self::reset_to`].
    #[inline(always)]
    pub fn retain_matches<S: Simd>(&mut self, simd: S, test: impl Fn(usize, usize) -> u16) {
        debug_assert!(
            self.packed[..self.len]
                .iter()
                .all(|&packed| (packed as usize) < MAX_PAIRS)
        );
        let len = self.len.min(MAX_PAIRS);
        self.packed[len..][..FANOUT].fill(0);
        for packed in &mut self.packed[..len] {
            let point_mask = test(
                *packed as usize / FANOUT % FANOUT,
                *packed as usize % FANOUT,
            );
            *packed |= u32::from(point_mask) * MAX_PAIRS as u32;
        }
        let mut kept_count = 0;
        for offset in iter_offsets(len, S::u32s::LEN) {
            let packed: S::u32s = load(simd, &self.packed, offset);
            let has_match = packed.bitcast::<S::i32s>().simd_gt(MAX_PAIRS as i32 - 1);
            store(packed.compress(has_match), &mut self.packed, kept_count);
            kept_count += count_true(has_match);
        }
        self.len = kept_count;
    }

    /// Iterates over the pairs that [`Self::retain_matches`] kept.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = QueryLeafPair> {
        self.packed[..self.len].iter().map(|&packed| QueryLeafPair {
            lane: packed as usize % FANOUT,
            leaf: self.first_leaf + packed as usize / FANOUT % FANOUT,
            point_mask: (packed as usize / MAX_PAIRS) as u16,
        })
    }
}
