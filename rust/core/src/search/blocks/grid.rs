//! The 16-bit quantisation grid of a bottom-level node, and the bound on the resulting error in a
//! distance.
//!
//! Quantisation moves a point by about half a step in each column, and the radii are enlarged to
//! compensate. Points outside the grid are clamped to its edge, which can only decrease their
//! distances.

use fearless_simd::{prelude::*, u32x16};

use super::hierarchy::Hierarchy;
use super::lanes::{Column, FANOUT, merge_bounds, rescale_to_f32};

/// Two columns of 16 points or boxes, in the two halves of each word.
pub(super) type Words = [u32; FANOUT];

/// The number of steps from a node's centre to its farthest corner. The square of eight times this,
/// 2^32, is the range of a `u32`.
const STEPS_TO_CORNER: f64 = 8192.0;

/// The number of steps from the centre to the edge of the grid.
const MAX_STEPS: f32 = 3.0 * STEPS_TO_CORNER as f32;

/// A radius of fewer steps per column than this is dominated by quantisation error.
const MIN_RADIUS_STEPS: u32 = 4;

/// A node's robust width in a column is the shortest interval that contains a third of a sample of
/// this size.
const SAMPLE_SIZE: usize = 15;

/// A corner that is farther than this multiple of the robust width is attributed to outliers, and
/// left outside the grid. Otherwise a sentinel value such as -9999 would quantise all other points
/// to one grid point.
const MAX_CORNER_RATIO: f64 = 32.0;

#[derive(Clone, Copy)]
pub(super) struct Grid<'a> {
    centre: &'a [f64],
    /// The number of steps per unit of distance.
    scale: f64,
}

impl<'a> Grid<'a> {
    /// Reads a grid that [`Self::fit`] stored.
    #[inline(always)]
    pub fn from_stored(stored: &'a [f64]) -> Self {
        let (centre, scale) = stored.split_at(stored.len() - 1);
        Self {
            centre,
            scale: scale[0],
        }
    }

    /// Fits a grid to `node`, and writes its centre and scale to `stored`.
    ///
    /// # Preconditions
    ///
    /// `stored` has one more element than the tree has columns.
    #[inline(always)]
    pub fn fit<S: Simd>(simd: S, tree: &Hierarchy, node: usize, stored: &'a mut [f64]) -> Self {
        debug_assert_eq!(stored.len(), tree.dimension() + 1);
        let (start, leaf_mask) = (node * FANOUT * FANOUT, tree.leaf_mask(node));
        let point_count = (tree.len() - start).min(FANOUT * FANOUT);
        let sampled = |i| {
            tree.leaves()
                .get(start + (2 * i + 1) * point_count / (2 * SAMPLE_SIZE))
                .0
        };
        let rows: [_; SAMPLE_SIZE] = std::array::from_fn(sampled);
        let (mut squared_corner, mut squared_width) = (0.0, 0.0);
        for (j, bounds) in tree.boxes(0, node).iter().enumerate() {
            let mut sample = rows.map(|row| row[j]);
            sample.sort_unstable_by(f64::total_cmp);
            let centre = sample[SAMPLE_SIZE / 2];
            let [low, high] = merge_bounds(simd, bounds, leaf_mask);
            let thirds = sample.iter().zip(&sample[SAMPLE_SIZE / 3..]);
            squared_corner += (high - centre).max(centre - low).powi(2);
            squared_width += thirds
                .fold(f64::MAX, |width, (a, b)| width.min(b - a))
                .powi(2);
            stored[j] = centre;
        }
        if squared_width > 0.0 {
            squared_corner = f64::min(squared_corner, MAX_CORNER_RATIO.powi(2) * squared_width);
        }
        stored[tree.dimension()] = STEPS_TO_CORNER / squared_corner.sqrt().max(1e-140);
        Self::from_stored(stored)
    }

    /// Quantises 16 points into `words`. `column(j)` returns their coordinates in column `j`.
    ///
    /// # Preconditions
    ///
    /// `words` has at least one element for every two columns.
    #[inline(always)]
    pub fn quantise<'c, S: Simd>(
        self,
        simd: S,
        column: impl Fn(usize) -> &'c Column,
        words: &mut [Words],
    ) {
        debug_assert!(words.len() >= self.centre.len().div_ceil(2));
        for j in 0..self.centre.len() {
            let steps = rescale_to_f32(simd, column(j), self.centre[j], self.scale);
            // Adding 1.5 * 2^23 puts the nearest integer in the low bits of the mantissa.
            let bits = (steps.max(-MAX_STEPS).min(MAX_STEPS) + 1.5 * (1 << 23) as f32).to_bits();
            let pair = match j % 2 {
                0 => bits & 0xffff,
                _ => (bits << 16) | u32x16::load_array(simd, words[j / 2]),
            };
            words[j / 2] = pair.to_array();
        }
    }

    /// Returns upper bounds on the squared distance, in steps, between quantised points whose exact
    /// distance is within the squared `radii`.
    #[inline(always)]
    pub fn quantise_radii<S: Simd>(self, simd: S, radii: &Column) -> u32x16<S> {
        // The extra 0.01 steps and the final factor cover the rounding error of `f32`.
        let displacement = 1.01 * (self.centre.len() as f32).sqrt();
        let radius_steps =
            rescale_to_f32(simd, radii, 0.0, self.scale * self.scale).sqrt() + displacement;
        (radius_steps * radius_steps * 1.000_002).to_int_precise()
    }

    /// Returns the lanes whose `limits` are too small or too large for this grid to prune
    /// effectively.
    #[inline(always)]
    pub fn find_imprecise_lanes<S: Simd>(self, limits: u32x16<S>) -> u16 {
        let too_small = limits.simd_lt(MIN_RADIUS_STEPS.pow(2) * self.centre.len() as u32);
        (too_small | limits.simd_gt(MAX_STEPS.powi(2) as u32)).to_bitmask() as u16
    }
}
