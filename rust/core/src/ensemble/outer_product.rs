//! Sums of outer products in fixed point.

use bytemuck::{Pod, Zeroable};

/// A variable is rounded to a multiple of the reciprocal of this before it is multiplied by
/// another.
const FIXED_POINT_SCALE: f64 = (1u64 << 40) as f64;

/// The upper triangle of a sum of outer products.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct OuterProductSum<const R: usize, const C: usize>([[i128; C]; R]);

impl<const R: usize, const C: usize> OuterProductSum<R, C> {
    #[inline(always)]
    pub fn add(&mut self, left: [f64; R], right: [f64; C], multiplicity: u32) {
        let left: [i64; R] = std::array::from_fn(|i| to_fixed_point(left[i]));
        let right: [i64; C] = std::array::from_fn(|j| to_fixed_point(right[j]));
        let mut add_scaled = |multiplicity: i128| {
            for (i, &left) in left.iter().enumerate() {
                for j in (0..C).filter(|&j| j >= i) {
                    self.0[i][j] += i128::from(left) * i128::from(right[j]) * multiplicity;
                }
            }
        };
        match multiplicity {
            1 => add_scaled(1),
            _ => add_scaled(multiplicity.into()),
        }
    }

    pub fn get(&self, i: usize, j: usize) -> f64 {
        self.0[i.min(j)][i.max(j)] as f64 / (FIXED_POINT_SCALE * FIXED_POINT_SCALE)
    }
}

/// Rounds `value` to fixed point. Adding a large constant is several times as fast as a cast.
#[inline(always)]
fn to_fixed_point(value: f64) -> i64 {
    const SHIFT: f64 = (3u64 << 51) as f64 / FIXED_POINT_SCALE;
    (value + SHIFT).to_bits() as i64 - SHIFT.to_bits() as i64
}
