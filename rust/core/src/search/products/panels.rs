//! Quantised points in the tile kernel's layout, and the bound on the error of their scores.

use fearless_simd::{dispatch, prelude::*};

use super::quantiser::{Quantiser, SCORE_ROUNDING_ERROR};
use crate::memory::{self, AlignedBuffer};
use crate::neighbours::TIE_RADIUS_FACTOR;
use crate::points::{Points, Query};
use crate::{Result, Runtime};

/// The number of points on each side of a tile. Two blocks of 768 columns fit in a core's private
/// cache.
pub(super) const BLOCK_LEN: usize = 128;

/// Squared norms and scores above this may involve a clamped point.
const MAX_UNCLAMPED_SCORE: f32 = 1e20;

/// Quantised points in blocks. The last block is padded with points of infinite norm.
pub(super) struct Panels {
    /// The query of each quantised point. Searched points have [`Query::for_all_rows`].
    pub queries: Vec<Query>,
    column_pair_count: usize,
    /// For each panel, pair of columns and point, two 16-bit integers. A panel is one vector wide,
    /// so that the kernel uses most of each cache line that it loads.
    words: AlignedBuffer<i32>,
    scales: Vec<f32>,
    squared_norms: Vec<f32>,
    /// Quantisation moved no point by more than this fraction of its norm, plus `absolute_error`.
    relative_error: f64,
    absolute_error: f64,
}

/// One side of a tile.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub words: &'a [i32],
    pub scales: &'a [f32; BLOCK_LEN],
    pub squared_norms: &'a [f32; BLOCK_LEN],
    /// The number of points without the padding.
    pub len: usize,
    pub queries: &'a [Query],
    relative_error: f64,
}

impl Panels {
    pub fn new(
        points: &Points,
        quantiser: &Quantiser,
        queries: Vec<Query>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let column_pair_count = points.dimension().div_ceil(2);
        let padded = queries.len().next_multiple_of(BLOCK_LEN);
        let mut words = AlignedBuffer::zeroed(padded * column_pair_count)?;
        let mut scales = memory::allocate_zeroed(padded)?;
        let mut squared_norms = memory::allocate_zeroed(padded)?;
        squared_norms[queries.len()..].fill(f32::INFINITY);

        let tasks = queries
            .chunks(BLOCK_LEN)
            .zip(words.chunks_mut(BLOCK_LEN * column_pair_count));
        let tasks = tasks.zip(
            scales
                .chunks_mut(BLOCK_LEN)
                .zip(squared_norms.chunks_mut(BLOCK_LEN)),
        );
        let errors = runtime.map(tasks, |((queries, words), (scales, squared_norms))| {
            let mut coordinates = vec![0.0; (2 * column_pair_count).next_multiple_of(8)];
            let mut quantised = vec![0i32; column_pair_count];
            let mut max_error = 0f64;
            dispatch!(
                runtime.level(),
                simd => for (i, query) in queries.iter().enumerate() {
                    coordinates[points.dimension()..].fill(0.0);
                    points.write_coordinates(query.point, &mut coordinates);
                    let error;
                    (scales[i], squared_norms[i], error) = quantiser.quantise(
                        simd,
                        &mut coordinates,
                        bytemuck::cast_slice_mut(&mut quantised),
                    );
                    max_error = max_error.max(error);
                    write_to_panel(simd, &quantised, i, words);
                }
            );
            Ok(max_error)
        })?;
        Ok(Self {
            queries,
            column_pair_count,
            words,
            scales,
            squared_norms,
            relative_error: errors.into_iter().fold(0.0, f64::max) + 1e-12,
            absolute_error: (1e-150 * quantiser.factor).max(1e-12),
        })
    }

    pub fn block_count(&self) -> usize {
        self.queries.len().div_ceil(BLOCK_LEN)
    }

    pub fn block(&self, index: usize) -> Block<'_> {
        let (size, len) = (
            self.column_pair_count * BLOCK_LEN,
            BLOCK_LEN.min(self.queries.len() - index * BLOCK_LEN),
        );
        Block {
            words: &self.words[index * size..][..size],
            scales: &self.scales.as_chunks().0[index],
            squared_norms: &self.squared_norms.as_chunks().0[index],
            len,
            queries: &self.queries[index * BLOCK_LEN..][..len],
            relative_error: self.relative_error,
        }
    }

    /// Returns an upper bound on the score of any point whose exact distance from the query is at
    /// most that of a point that scores `score`.
    ///
    /// A score is at most `2 * SCORE_ROUNDING_ERROR` times the sum of the two squared norms below
    /// the squared distance between the quantised points. By the triangle inequality, the other
    /// point's norm is at most the query's norm plus their distance.
    pub fn compute_score_limit(&self, score: f32, queries: Block, query: usize) -> f32 {
        let (squared_norm, error) = (
            queries.squared_norms[query],
            self.relative_error.max(queries.relative_error),
        );
        if score + squared_norm > MAX_UNCLAMPED_SCORE {
            return f32::MAX;
        }
        let (score, squared_norm) = (f64::from(score), f64::from(squared_norm));
        let displacement = 2.1 * (error * squared_norm.sqrt() + self.absolute_error);
        let quantised = (score + 7.0 * SCORE_ROUNDING_ERROR * squared_norm)
            * (1.0 + 5.0 * SCORE_ROUNDING_ERROR);
        let exact = (quantised.sqrt() + displacement) / (1.0 - error) * TIE_RADIUS_FACTOR;
        ((exact * (1.0 + error) + displacement).powi(2) as f32).next_up()
    }
}

/// Writes the `quantised` coordinates of the `i`-th point of `block` into its panel.
#[inline(always)]
fn write_to_panel<S: Simd>(_: S, quantised: &[i32], i: usize, block: &mut [i32]) {
    let lanes = S::i32s::LEN;
    let panel = &mut block[i / lanes * quantised.len() * lanes..];
    for (pair, &word) in quantised.iter().enumerate() {
        panel[pair * lanes + i % lanes] = word;
    }
}
