//! Operations on 16 `f64` lanes, held in as many vectors as the SIMD level requires.

use fearless_simd::{f32x16, f64x8, prelude::*};

use crate::simd::load;

/// The number of points per leaf, children per node, and queries per batch.
pub(crate) const FANOUT: usize = 16;

/// One coordinate of 16 points or boxes.
pub(crate) type Column = [f64; FANOUT];

/// Sixteen squared distances. The narrowest vectors fill the array, and wider ones use only a
/// prefix.
#[derive(Clone, Copy)]
pub(crate) struct SquaredDistances<S: Simd>([S::f64s; FANOUT / 2]);

impl<S: Simd> SquaredDistances<S> {
    pub const VECTOR_COUNT: usize = FANOUT / S::f64s::LEN;

    /// Sums the squares of `difference(j, offset)` over the columns `j`. `offset` is the first lane
    /// of a vector.
    #[inline(always)]
    pub fn from_differences(
        simd: S,
        dimension: usize,
        difference: impl Fn(usize, usize) -> S::f64s,
    ) -> Self {
        let mut sums = [S::f64s::splat(simd, 0.0); FANOUT / 2];
        for j in 0..dimension {
            for (v, sum) in sums[..Self::VECTOR_COUNT].iter_mut().enumerate() {
                let difference = difference(j, v * S::f64s::LEN);
                *sum = difference.mul_add(difference, *sum);
            }
        }
        Self(sums)
    }

    /// The distances from the point in one `lane` of `from` to the 16 points of `to`.
    ///
    /// # Preconditions
    ///
    /// `from` and `to` have the same columns, and `lane` is less than [`FANOUT`].
    #[inline(always)]
    pub fn between(simd: S, from: &[Column], lane: usize, to: &[Column]) -> Self {
        debug_assert!(from.len() == to.len() && lane < FANOUT);
        let to = &to[..from.len()];
        Self::from_differences(
            simd,
            from.len(),
            #[inline(always)]
            |j, offset| load::<S, S::f64s>(simd, &to[j], offset) - from[j][lane % FANOUT],
        )
    }

    #[inline(always)]
    pub fn vector(&self, v: usize) -> S::f64s {
        self.0[v]
    }

    /// Returns the first lane with the smallest distance.
    #[inline(always)]
    pub fn find_nearest_lane(&self, simd: S) -> usize {
        let mut min = self.0[0];
        for &vector in &self.0[1..Self::VECTOR_COUNT] {
            min = min.min(vector);
        }
        self.mask_within(simd, &[min.reduce_min(); FANOUT])
            .trailing_zeros() as usize
    }

    /// Returns a bitmask of the lanes whose distance is at most the same lane of the squared
    /// `radii`.
    #[inline(always)]
    pub fn mask_within(&self, simd: S, radii: &Column) -> u16 {
        let mut bits = 0;
        for (v, distances) in self.0[..Self::VECTOR_COUNT].iter().enumerate() {
            let radii: S::f64s = load(simd, radii, v * S::f64s::LEN);
            bits |= distances.simd_le(radii).to_bitmask() << (v * S::f64s::LEN);
        }
        bits as u16
    }
}

/// Returns the minimum and the maximum of the lanes that are set in `used`.
///
/// # Preconditions
///
/// At least one lane is set.
#[inline(always)]
pub(crate) fn compute_min_max<S: Simd>(simd: S, column: &Column, used: u16) -> [f64; 2] {
    debug_assert_ne!(used, 0);
    let (mut min, mut max) = (
        S::f64s::splat(simd, f64::MAX),
        S::f64s::splat(simd, f64::MIN),
    );
    for v in 0..SquaredDistances::<S>::VECTOR_COUNT {
        let values: S::f64s = load(simd, column, v * S::f64s::LEN);
        let used = S::mask64s::from_bitmask(simd, u64::from(used) >> (v * S::f64s::LEN));
        min = used.select(min.min(values), min);
        max = used.select(max.max(values), max);
    }
    [min.reduce_min(), max.reduce_max()]
}

/// Returns the lower and the upper bound, in one column, of the union of the `used` boxes.
#[inline(always)]
pub(super) fn merge_bounds<S: Simd>(simd: S, [lows, highs]: &[Column; 2], used: u16) -> [f64; 2] {
    [
        compute_min_max(simd, lows, used)[0],
        compute_min_max(simd, highs, used)[1],
    ]
}

/// Sums the lanes that are set in `used`.
#[inline(always)]
pub(super) fn sum_lanes<S: Simd>(simd: S, column: &Column, used: u16) -> f64 {
    let mut sum = S::f64s::splat(simd, 0.0);
    for v in 0..SquaredDistances::<S>::VECTOR_COUNT {
        let used = S::mask64s::from_bitmask(simd, u64::from(used) >> (v * S::f64s::LEN));
        sum = used.select(
            sum + load::<S, S::f64s>(simd, column, v * S::f64s::LEN),
            sum,
        );
    }
    sum.reduce_sum()
}

/// Returns `(column - origin) * scale` as `f32`.
#[inline(always)]
pub(super) fn rescale_to_f32<S: Simd>(
    simd: S,
    column: &Column,
    origin: f64,
    scale: f64,
) -> f32x16<S> {
    let low = (load::<S, f64x8<S>>(simd, column, 0) - origin) * scale;
    let high = (load::<S, f64x8<S>>(simd, column, FANOUT / 2) - origin) * scale;
    low.narrow(high)
}

/// Returns a bitmask of the first `count` lanes, or of all if `count` exceeds [`FANOUT`].
#[inline(always)]
pub(crate) fn mask_first_lanes(count: usize) -> u16 {
    ((1u32 << count.min(FANOUT)) - 1) as u16
}
