//! The tolerance within which two distances are tied.
//!
//! In `f64`, 0.3 - 0.2 and 0.2 - 0.1 differ by the rounding error of the inputs, not of the
//! differences. The tolerance therefore grows with the magnitude of the query's values. It is
//! capped, so that distinct distances remain distinct in data that is far from the origin.

use std::sync::OnceLock;

use crate::points::{Points, UniquePoint};

/// The maximum relative difference between tied squared distances.
pub(crate) const MAX_RELATIVE_TIE_GAP: f64 = 1e-9;

/// A search to this multiple of a squared distance finds every point that is tied with it,
/// including through a chain of ties.
pub(crate) const TIE_RADIUS_FACTOR: f64 = 1.0 + 1000.0 * MAX_RELATIVE_TIE_GAP;

/// The rounding error of the squared distances from some points.
pub(crate) struct TieTolerance<'a> {
    points: &'a Points<'a>,
    origins: &'a [UniquePoint],
    /// The relative error of summing the squared differences.
    summation_error: f64,
    /// The error due to rounding of the input values. Computed lazily, because it reads the
    /// caller's row, which is probably not in cache.
    input_error: OnceLock<f64>,
}

impl<'a> TieTolerance<'a> {
    pub fn new(points: &'a Points, origins: &'a [UniquePoint]) -> Self {
        Self {
            points,
            origins,
            summation_error: (16 + points.dimension()) as f64 * f64::EPSILON,
            input_error: OnceLock::new(),
        }
    }

    /// Whether the squared distances `a` and `b` are equal within rounding error.
    #[inline]
    pub fn are_tied(&self, a: f64, b: f64) -> bool {
        let magnitudes = self
            .origins
            .iter()
            .map(|&point| self.points.compute_magnitude(point));
        let compute_input_error = || 16.0 * f64::EPSILON * magnitudes.fold(0.0, f64::max);
        let (gap, mean) = ((a - b).abs(), 0.5 * (a + b));
        gap <= self.summation_error * mean
            || (gap <= MAX_RELATIVE_TIE_GAP * mean
                && gap <= self.input_error.get_or_init(compute_input_error) * mean.sqrt())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Resources, Result, Rows, Space, Values};

    fn are_tied_from(origin: f64, a: f64, b: f64) -> Result<bool> {
        Resources::default().run(|runtime| {
            let values = [origin, a, b];
            let points = Points::new(
                Rows::new(Values::F64(&values), 1)?,
                &[0; 3],
                Space::Raw,
                runtime,
            )?;
            let tolerance = TieTolerance::new(&points, &points.unique.as_slice()[..1]);
            Ok(tolerance.are_tied((a - origin).powi(2), (b - origin).powi(2)))
        })
    }

    #[test]
    fn distances_tie_only_within_input_rounding_error() -> Result<()> {
        assert!(are_tied_from(1000.2, 1000.1, 1000.3)?);
        assert!(!are_tied_from(0.2, 0.1, 0.3 + 1e-13)?);
        assert!(!are_tied_from(1e15, 1e15 - 100.0, 1e15 + 101.0)?);
        Ok(())
    }
}
