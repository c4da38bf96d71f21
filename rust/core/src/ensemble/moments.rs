//! The sufficient statistics of the ensemble, as sums over the query rows.
//!
//! The sums are integers, so they do not depend on the order of addition or on the number of
//! workers.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use super::observation::Observation;
use super::outer_product::OuterProductSum;
use super::{
    BALL_COUNT, BALL_RANKS, BINNED_BALL, CLASS_VARIABLE_COUNT, COVARIATE_COUNT, LARGEST_BALL,
    PREDICTOR_COUNT, VARIABLE_COUNT,
};
use crate::error::require;
use crate::reduce::ExactSum;
use crate::{Result, memory};

/// The number of bins of a class fraction on each side of 1/2.
const BINS_PER_SIDE: usize = BALL_RANKS[BINNED_BALL] / 2;
pub(super) const BIN_COUNT: usize = 2 * BINS_PER_SIDE + 1;

/// A sum is serialised as three limbs of this many bits, so a million of them can be added without
/// overflow.
const LIMB_BITS: u32 = 43;

/// The sufficient statistics of the nearest-neighbour regression.
///
/// The moments of disjoint queries on the same points can be summed as [limbs](Self::to_limbs).
#[derive(Clone)]
pub struct NeighbourMoments {
    pub(super) totals: Totals,
    pub(super) classes: Vec<ClassSums>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Totals {
    pub row_count: i128,
    /// The sum over the queries of their squared row counts. A unique point is sampled with all its
    /// rows.
    pub squared_row_counts: i128,
    pub cross_edges: [ExactSum; NeighbourMoments::MAX_RANK],
    pub vote_errors: [ExactSum; BALL_COUNT],
    pub covariates: OuterProductSum<COVARIATE_COUNT, COVARIATE_COUNT>,
}

/// Sums over the queries whose largest ball contains the class. For all other queries its variables
/// are 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ClassSums {
    pub moments: OuterProductSum<CLASS_VARIABLE_COUNT, VARIABLE_COUNT>,
    /// The part of the predictors' moments that is due to sampling noise in the neighbours' labels.
    pub noise: OuterProductSum<PREDICTOR_COUNT, PREDICTOR_COUNT>,
    /// The variance of the target within the largest ball.
    pub local_variance: ExactSum,
    /// The number of rows outside and inside the class, by bin of its fraction in one ball.
    pub bins: [[i128; 2]; BIN_COUNT],
}

impl NeighbourMoments {
    /// The largest rank that is searched, if the rows have that many neighbours.
    pub const MAX_RANK: usize = BALL_RANKS[LARGEST_BALL];

    pub(super) fn zeroed(class_count: usize) -> Result<Self> {
        Ok(Self {
            totals: Totals::zeroed(),
            classes: memory::allocate_zeroed(class_count)?,
        })
    }

    fn sums(&self) -> impl Iterator<Item = &i128> {
        let totals: &[i128] = cast_slice(std::slice::from_ref(&self.totals));
        totals.iter().chain(cast_slice(&self.classes))
    }

    fn sums_mut(&mut self) -> impl Iterator<Item = &mut i128> {
        let totals: &mut [i128] = cast_slice_mut(std::slice::from_mut(&mut self.totals));
        totals.iter_mut().chain(cast_slice_mut(&mut self.classes))
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for (sum, addend) in self.sums_mut().zip(other.sums()) {
            *sum += addend;
        }
    }

    /// Serialises the sums as integers. The element-wise sum of two such vectors is exactly that of
    /// the merged moments.
    pub fn to_limbs(&self) -> Result<Vec<i64>> {
        let low = |sum: i128| (sum & ((1 << LIMB_BITS) - 1)) as i64;
        let limbs = |&sum: &i128| {
            [
                low(sum),
                low(sum >> LIMB_BITS),
                (sum >> (2 * LIMB_BITS)) as i64,
            ]
        };
        memory::collect(self.sums().map(limbs)).map(Vec::into_flattened)
    }

    /// The inverse of [`Self::to_limbs`].
    pub fn from_limbs(limbs: &[i64]) -> Result<Self> {
        let bytes = limbs.len() / 3 * size_of::<i128>();
        let class_count = bytes.saturating_sub(size_of::<Totals>()) / size_of::<ClassSums>();
        let mut moments = Self::zeroed(class_count)?;
        require!(
            3 * moments.sums().count() == limbs.len(),
            "limbs has length {}, which matches no number of classes",
            limbs.len()
        );
        for (sum, limbs) in moments.sums_mut().zip(limbs.as_chunks::<3>().0) {
            let append = |high: i128, &limb| (high << LIMB_BITS).wrapping_add(i128::from(limb));
            *sum = limbs.iter().rfold(0, append);
        }
        Ok(moments)
    }

    /// The first class that needs a regression. With two classes, one regression serves both by
    /// symmetry.
    pub(super) fn first_regressed_class(&self) -> usize {
        usize::from(self.classes.len() == 2)
    }
}

impl ClassSums {
    #[inline]
    pub fn add(
        &mut self,
        observation: Observation,
        [one, has_radius, log_radius]: [f64; COVARIATE_COUNT],
        multiplicity: u32,
    ) {
        let Observation {
            target,
            variances,
            sizes,
            ..
        } = observation;
        let ([m0, m1, m2, m3], [quadratic, cubic]) = (observation.means, observation.polynomials);
        self.moments.add(
            [m0, m1, m2, m3, quadratic, cubic, target],
            [
                m0, m1, m2, m3, quadratic, cubic, target, one, has_radius, log_radius,
            ],
            multiplicity,
        );
        self.local_variance += ExactSum::from_fraction(variances[LARGEST_BALL], multiplicity);

        // The covariance of the means of two nested balls is the target's variance in the inner
        // ball divided by the size of the outer ball. The largest ball's noise propagates to the
        // polynomials through their slopes (the delta method).
        let slopes = [
            1.0,
            1.0,
            1.0,
            1.0,
            observation.slopes[0],
            observation.slopes[1],
        ];
        let unbiased: [f64; BALL_COUNT] =
            std::array::from_fn(|b| variances[b] * sizes[b] / (sizes[b] - 1.0).max(1.0));
        self.noise.add(
            std::array::from_fn(|i| slopes[i] * unbiased[i.min(LARGEST_BALL)]),
            std::array::from_fn(|i| slopes[i] / sizes[i.min(LARGEST_BALL)]),
            multiplicity,
        );
    }

    /// Bins `multiplicity` rows whose ball of `size` rows contains `count` members of the class.
    #[inline]
    pub fn add_to_bin(&mut self, is_member: bool, count: u32, size: f64, multiplicity: u32) {
        // Rounding half away from the centre treats a class and its complement symmetrically.
        let bin_offset = (2.0 * f64::from(count) - size) * BINS_PER_SIDE as f64 / size;
        let bin = BINS_PER_SIDE as isize + (bin_offset + 0.5f64.copysign(bin_offset)) as isize;
        self.bins[bin as usize][usize::from(is_member)] += i128::from(multiplicity);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_limbs_equals_merging_moments() -> Result<()> {
        let mut moments = NeighbourMoments::zeroed(3)?;
        for (sum, i) in moments.sums_mut().zip(0..) {
            *sum = (i - 300) << (i % 110);
        }
        let doubled: Vec<i64> = moments.to_limbs()?.iter().map(|limb| 2 * limb).collect();
        moments.merge(&moments.clone());
        assert!(
            NeighbourMoments::from_limbs(&doubled)?
                .sums()
                .eq(moments.sums())
        );
        assert!(NeighbourMoments::from_limbs(&doubled[1..]).is_err());
        Ok(())
    }
}
