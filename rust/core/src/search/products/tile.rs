//! The tile kernel: scores every pair of two blocks, and keeps the pairs that are within a limit.

use fearless_simd::prelude::*;

use super::panels::{BLOCK_LEN, Block};
use crate::simd::{count_true, iter_offsets, lane_indices, load, store};

/// One element for each pair, plus one vector of padding.
const CAPACITY: usize = BLOCK_LEN * BLOCK_LEN + 16;

/// The pairs of a tile that are within a limit. A score approximates a squared distance.
pub(super) struct Hits {
    scores: Vec<f32>,
    /// The query's index in its block times [`BLOCK_LEN`], plus the other point's index.
    pair_indices: Vec<u32>,
    len: usize,
}

impl Default for Hits {
    fn default() -> Self {
        Self {
            scores: vec![0.0; CAPACITY],
            pair_indices: vec![0; CAPACITY],
            len: 0,
        }
    }
}

impl Hits {
    /// Iterates over each hit's score and its indices in the two blocks.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (f32, usize, usize)> {
        let hits = self.scores[..self.len].iter().zip(&self.pair_indices);
        hits.map(|(&score, &pair_index)| {
            (
                score,
                pair_index as usize / BLOCK_LEN % BLOCK_LEN,
                pair_index as usize % BLOCK_LEN,
            )
        })
    }

    /// Finds the pairs whose score is at most the limit of either point.
    ///
    /// # Preconditions
    ///
    /// Both blocks have the same number of columns, and were packed for the SIMD level `S`.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, queries: TileSide, others: TileSide) {
        debug_assert_eq!(queries.0.words.len(), others.0.words.len());
        // Half of the vector registers hold accumulators.
        match S::i32s::LEN {
            16 => self.find_by_strips::<S, 16, 8>(simd, queries, others),
            8 => self.find_by_strips::<S, 8, 4>(simd, queries, others),
            _ => self.find_by_strips::<S, 4, 4>(simd, queries, others),
        }
    }

    #[inline(always)]
    fn find_by_strips<S: Simd, const LANES: usize, const STRIP: usize>(
        &mut self,
        simd: S,
        queries: TileSide,
        others: TileSide,
    ) {
        let ((queries, query_limits), (others, other_limits)) = (queries, others);
        let column_pair_count = queries.words.len() / BLOCK_LEN;
        let (scores, pair_indices) = (
            &mut self.scores[..CAPACITY],
            &mut self.pair_indices[..CAPACITY],
        );
        let mut len = 0;
        for column in iter_offsets(others.len, 2 * LANES) {
            let panels = &others.words.as_chunks::<LANES>().0[column / LANES * column_pair_count..];
            let other_words = [
                &panels[..column_pair_count],
                &panels[column_pair_count..][..column_pair_count],
            ];
            let load_two = |values: &[f32; BLOCK_LEN]| -> [S::f32s; 2] {
                [
                    load(simd, values, column),
                    load(simd, values, column + LANES),
                ]
            };
            let (scales, limits) = (load_two(others.scales), load_two(other_limits));
            let scales = [scales[0] * -2.0, scales[1] * -2.0];
            let squared_norms = load_two(others.squared_norms);
            for row in iter_offsets(queries.len, STRIP) {
                let query_words = &queries.words.as_chunks().0[row / LANES * column_pair_count..]
                    [..column_pair_count];
                let sums =
                    compute_dot_products::<S, LANES, STRIP>(simd, query_words, row, other_words);
                // Compute all scores first, because a store whose address depends on a score would
                // stall the next one.
                let mut strip_scores = [[scales[0]; 2]; STRIP];
                let mut passed = [[S::mask32s::splat(simd, false); 2]; STRIP];
                let mut any_passed = passed[0][0];
                for i in 0..STRIP {
                    let query = (row + i) % BLOCK_LEN;
                    let scale = S::f32s::splat(simd, queries.scales[query]);
                    for v in 0..2 {
                        let product = S::f32s::float_from(sums[i][v]) * scales[v];
                        let norms = squared_norms[v] + queries.squared_norms[query];
                        strip_scores[i][v] = product.mul_add(scale, norms);
                        passed[i][v] =
                            strip_scores[i][v].simd_le(limits[v].max(query_limits[query]));
                        any_passed |= passed[i][v];
                    }
                }
                if any_passed.any_true() {
                    for i in 0..STRIP {
                        for v in 0..2 {
                            let first = (row + i) * BLOCK_LEN + column + v * LANES;
                            let indices = lane_indices(simd) + first as u32;
                            store(strip_scores[i][v].compress(passed[i][v]), scores, len);
                            store(indices.compress(passed[i][v]), pair_indices, len);
                            len += count_true(passed[i][v]);
                        }
                    }
                }
            }
        }
        self.len = len;
    }
}

/// A block, and the score limit of each of its points.
pub(super) type TileSide<'a> = (Block<'a>, &'a [f32; BLOCK_LEN]);

/// Returns the dot products of `STRIP` queries, starting at `row`, with two panels of points.
///
/// # Preconditions
///
/// `LANES` is the lane count of `S`, and `STRIP` is a power of two that divides `LANES` and `row`.
/// All three panels have the same number of columns.
#[inline(always)]
fn compute_dot_products<S: Simd, const LANES: usize, const STRIP: usize>(
    simd: S,
    queries: &[[i32; LANES]],
    row: usize,
    others: [&[[i32; LANES]]; 2],
) -> [[S::i32s; 2]; STRIP] {
    debug_assert!(
        LANES == S::i32s::LEN && LANES.is_multiple_of(STRIP) && row.is_multiple_of(STRIP)
    );
    debug_assert!(others.iter().all(|panel| panel.len() == queries.len()));
    let row = (row % LANES) & !(STRIP - 1);
    let mut sums = [[S::i32s::splat(simd, 0); 2]; STRIP];
    for (pair, queries) in queries.iter().enumerate() {
        let low: S::i16s = S::i32s::from_slice(simd, &others[0][pair]).bitcast();
        let high: S::i16s = S::i32s::from_slice(simd, &others[1][pair]).bitcast();
        for i in 0..STRIP {
            let query: S::i16s = S::i32s::splat(simd, queries[row + i]).bitcast();
            sums[i][0] += low.pairwise_dot_product(query);
            sums[i][1] += high.pairwise_dot_product(query);
        }
    }
    sums
}
