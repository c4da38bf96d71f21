//! Quantises points to 16-bit integers.
//!
//! Each point is centred and has its own scale, so its error is a small fraction of its norm.
//! Integer products are exact, and have twice the throughput of `f32` products.

use fearless_simd::prelude::*;

use crate::points::{Points, UniquePoint};
use crate::sort::select_quantile;
use crate::{Result, memory};

/// The maximum norm of a quantised vector, so that its square fits in 31 bits.
const MAX_QUANTISED_NORM: f64 = 46_000.0;

/// Norms are clamped to this multiple of the median norm, so that scores fit in `f32`.
const MAX_RELATIVE_NORM: f64 = 1e15;

/// A bound on the `f32` rounding error of a score, relative to the sum of the two squared norms.
pub(super) const SCORE_ROUNDING_ERROR: f64 = 1e-6;

/// The centre and the scale factor with which points are quantised.
pub(super) struct Quantiser {
    centre: Vec<f64>,
    pub factor: f64,
}

impl Quantiser {
    /// Takes the median centre and norm of the first 63 `unique_points`, which must be shuffled.
    pub fn new(points: &Points, unique_points: &[UniquePoint]) -> Result<Self> {
        let (dimension, sample) = (
            points.dimension(),
            &unique_points[..unique_points.len().min(63)],
        );
        let mut rows = memory::allocate_zeroed(sample.len() * dimension)?;
        for (row, &point) in rows.chunks_mut(dimension).zip(sample) {
            points.write_coordinates(point, row);
        }
        let median = |mut values: Vec<f64>| select_quantile(&mut values, 0.5);
        let column = |j: usize| median(rows.chunks(dimension).map(|row| row[j]).collect());
        let centre: Vec<f64> = (0..dimension).filter_map(column).collect();
        let norm = |row: &[f64]| {
            let squares = row.iter().zip(&centre).map(|(x, c)| (x - c).powi(2));
            squares.sum::<f64>().sqrt()
        };
        let norms = rows.chunks(dimension).map(norm).filter(|&x| x > 1e-150);
        let factor = median(norms.collect()).map_or(1.0, f64::recip);
        Ok(Self { centre, factor })
    }

    /// Quantises `coordinates` into `quantised`, and returns the scale, the squared norm and the
    /// relative error. Overwrites `coordinates`.
    ///
    /// # Preconditions
    ///
    /// `coordinates` is padded with zeros to a whole number of vectors, and is at least as long as
    /// `quantised`.
    #[inline(always)]
    pub fn quantise<S: Simd>(
        &self,
        simd: S,
        coordinates: &mut [f64],
        quantised: &mut [i16],
    ) -> (f32, f32, f64) {
        debug_assert!(
            coordinates.len().is_multiple_of(S::f64s::LEN) && coordinates.len() >= quantised.len()
        );
        debug_assert!(
            coordinates[self.centre.len()..]
                .iter()
                .all(|&value| value == 0.0)
        );
        for (value, centre) in coordinates.iter_mut().zip(&self.centre) {
            *value -= centre;
        }
        let zero = S::f64s::splat(simd, 0.0);
        let (mut squares, mut max_abs) = (zero, zero);
        for values in coordinates.chunks_exact(S::f64s::LEN) {
            let values = S::f64s::from_slice(simd, values);
            (squares, max_abs) = (values.mul_add(values, squares), max_abs.max(values.abs()));
        }
        let norm = squares.reduce_sum().sqrt();
        if norm < 1e-150 || norm * self.factor < 1e-12 {
            quantised.fill(0);
            return (0.0, 0.0, 0.0);
        }
        let max_norm = MAX_QUANTISED_NORM - (coordinates.len() as f64).sqrt();
        let steps_per_unit = (max_norm / norm).min(f64::from(i16::MAX) / max_abs.reduce_max());
        let (mut squares, mut errors) = (zero, zero);
        for values in coordinates.chunks_exact_mut(S::f64s::LEN) {
            let exact = S::f64s::from_slice(simd, values) * steps_per_unit;
            let integers = exact.round_ties_even();
            squares = integers.mul_add(integers, squares);
            errors = (integers - exact).mul_add(integers - exact, errors);
            // Adding 1.5 * 2^52 puts the integer in the low bits of the mantissa.
            (integers + 1.5 * (1u64 << 52) as f64).store_slice(values);
        }
        for (integer, value) in quantised.iter_mut().zip(coordinates) {
            *integer = value.to_bits() as i16;
        }
        let scale = (norm * self.factor).min(MAX_RELATIVE_NORM) / (norm * steps_per_unit);
        let squared_norm = squares.reduce_sum() * scale * scale * (1.0 - SCORE_ROUNDING_ERROR);
        let error = errors.reduce_sum().sqrt() / (norm * steps_per_unit);
        (scale as f32, squared_norm as f32, error)
    }
}
