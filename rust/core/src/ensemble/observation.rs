//! One row's regression variables, derived from its neighbours' targets.

use super::{BALL_COUNT, LARGEST_BALL};
use crate::points::TargetSums;

/// The regression variables of one row. Its target is a numeric value, or the indicator of one
/// class.
#[derive(Clone, Copy)]
pub(super) struct Observation {
    pub target: f64,
    /// The target's mean and variance in each ball, and each ball's row count.
    pub means: [f64; BALL_COUNT],
    pub variances: [f64; BALL_COUNT],
    pub sizes: [f64; BALL_COUNT],
    /// Two polynomials of the largest ball's mean, and their slopes.
    pub polynomials: [f64; 2],
    pub slopes: [f64; 2],
}

impl Observation {
    #[inline]
    pub fn for_class(
        is_member: bool,
        fractions: [f64; BALL_COUNT],
        sizes: [f64; BALL_COUNT],
    ) -> Self {
        let variances = fractions.map(|fraction| fraction * (1.0 - fraction));
        let asymmetry = 1.0 - 2.0 * fractions[LARGEST_BALL];
        // The slopes are unbiased finite-sample estimates. Derivatives would overstate the noise in
        // a count of 1, which is nearly the only nonzero count of a rare class, and the regression
        // would mistake the excess for signal.
        let (size, count) = (
            sizes[LARGEST_BALL].max(4.0),
            fractions[LARGEST_BALL] * sizes[LARGEST_BALL],
        );
        let leave_out_product = (count - 1.0) * (size - count - 1.0) / (size - 3.0);
        Self {
            target: f64::from(u8::from(is_member)),
            means: fractions,
            variances,
            sizes,
            polynomials: [variances[LARGEST_BALL], variances[LARGEST_BALL] * asymmetry],
            slopes: [
                asymmetry * (size - 1.0) / (size - 2.0),
                (size - 1.0) * (size - 2.0 - 6.0 * leave_out_product) / (size * size),
            ],
        }
    }

    /// A regression target is not bounded like a probability, so the polynomials are set to 0.
    #[inline]
    pub fn for_regression(
        row_sums: TargetSums,
        balls: [TargetSums; BALL_COUNT],
        shift: f64,
    ) -> Self {
        Self {
            target: row_sums.mean(),
            means: balls.map(|ball| ball.mean() + shift),
            variances: balls.map(TargetSums::variance),
            sizes: balls.map(|ball| ball.row_count as f64),
            polynomials: [0.0; 2],
            slopes: [0.0; 2],
        }
    }
}
