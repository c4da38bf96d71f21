//! Fixed-point sums, which make results independent of the thread count and of scheduling.

/// A fixed-point sum of fractions, which does not depend on the order of addition.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct ExactSum(i128);

impl ExactSum {
    const ONE: f64 = (1u64 << 62) as f64;

    /// Returns `fraction * multiplicity`. `fraction` must be between 0 and 1.
    #[inline]
    pub fn from_fraction(fraction: f64, multiplicity: u32) -> Self {
        Self(i128::from((fraction * Self::ONE) as i64) * i128::from(multiplicity))
    }

    /// Adds the prefix sums of `deltas` to `totals`.
    pub fn add_prefix_sums(deltas: &[Self], totals: &mut [Self]) {
        let mut prefix_sum = Self::default();
        for (total, &delta) in totals.iter_mut().zip(deltas) {
            prefix_sum += delta;
            *total += prefix_sum;
        }
    }

    pub fn value(self) -> f64 {
        self.0 as f64 / Self::ONE
    }
}

impl std::ops::AddAssign for ExactSum {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl std::ops::SubAssign for ExactSum {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        self.0 -= other.0;
    }
}

impl std::iter::Sum<f64> for ExactSum {
    fn sum<I: Iterator<Item = f64>>(fractions: I) -> Self {
        Self(
            fractions
                .map(|fraction| Self::from_fraction(fraction, 1).0)
                .sum(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_sum_is_independent_of_order() {
        let fractions = || (1..1000).map(|i| 1.0 / f64::from(i));
        assert_eq!(
            fractions().sum::<ExactSum>().0,
            fractions().rev().sum::<ExactSum>().0
        );
    }
}
