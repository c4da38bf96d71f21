//! Predicts the search radii of a leaf's queries.
//!
//! The logarithm of the radius is nearly linear over a few leaves, so a locally weighted regression
//! on the most recently searched leaves predicts it. An overestimate costs extra distances, and an
//! underestimate (a miss) costs a second traversal. A safety margin adapts until about one query in
//! ten misses.

use fearless_simd::{f32x16, mask32x16, prelude::*};

use super::lanes::{Column, FANOUT, SquaredDistances, rescale_to_f32, sum_lanes};
use crate::neighbours::TIE_RADIUS_FACTOR;
use crate::simd::{load, store};

/// The history has this many groups of 16 leaves.
const HISTORY_GROUPS: usize = 4;

/// The maximum change that the slopes may make to the base-2 logarithm of a squared radius.
const MAX_LOG2_ADJUSTMENT: f32 = 2.0;

/// Shrinks a slope towards 0 while the leaves have little spread in its column.
const RIDGE_PENALTY: f32 = 0.2;

/// The factor by which the margin grows at each miss.
const MARGIN_GROWTH: f64 = 1.012;
/// The margin's relative decay for each answered query, in one dimension. It decays more slowly in
/// more dimensions, where a second traversal visits more nodes.
const MARGIN_DECAY: f64 = 0.0048;

/// One value for each leaf in the history.
type History<T> = [[T; FANOUT]; HISTORY_GROUPS];

/// The regression statistics of one column, for each leaf in the history.
#[derive(Clone, Copy, Default)]
struct ColumnMoments {
    centres: History<f64>,
    /// The sum of squared offsets from the leaf's centre, in units of its mean radius.
    sums_of_squares: History<f32>,
    /// The sum of each offset times the centred log radius.
    cross_products: History<f32>,
}

pub(super) struct RadiusPredictor {
    /// Whether the radius is the distance to the nearest other point of the same leaf.
    uses_nearest_in_leaf: bool,
    update_count: usize,
    /// The geometric mean of each leaf's squared radii, and its base-2 logarithm.
    mean_radii: History<f64>,
    log_radii: History<f32>,
    moments: Vec<ColumnMoments>,
    /// The centroid of the current queries.
    centre: Vec<f64>,
    margin: f64,
}

impl RadiusPredictor {
    pub fn new(required_count: usize, dimension: usize, may_exclude_own_leaf: bool) -> Self {
        Self {
            uses_nearest_in_leaf: required_count == 2 && !may_exclude_own_leaf,
            update_count: 0,
            mean_radii: [[f64::INFINITY; FANOUT]; HISTORY_GROUPS],
            log_radii: History::default(),
            moments: vec![ColumnMoments::default(); dimension],
            centre: vec![0.0; dimension],
            margin: 1.0 / (required_count as f64).sqrt(),
        }
    }

    /// Returns the initial squared radii for the `active` points of `leaf`.
    ///
    /// # Preconditions
    ///
    /// At least one lane is active, and `leaf` has one element for each column.
    #[inline(always)]
    pub fn predict<S: Simd>(&mut self, simd: S, leaf: &[Column], active: u16) -> Column {
        debug_assert!(active != 0 && leaf.len() == self.centre.len());
        if self.uses_nearest_in_leaf {
            return find_nearest_in_leaf(simd, leaf);
        }
        for (j, centre) in self.centre.iter_mut().enumerate() {
            *centre = sum_lanes(simd, &leaf[j], active) / f64::from(active.count_ones());
        }
        if self.update_count == 0 {
            return [f64::MAX; FANOUT];
        }
        let weights = self.compute_weights(simd);
        let mean_radius = f64::from(weights.mean(&self.log_radii)).exp2();
        let scale = mean_radius.sqrt().recip();
        let mut log2_adjustment = f32x16::splat(simd, 0.0);
        for (j, moments) in self.moments.iter().enumerate() {
            let mut centres = History::default();
            for (group, centres) in centres.iter_mut().enumerate() {
                *centres = compute_offsets(simd, &moments.centres[group], self.centre[j], scale)
                    .to_array();
            }
            let offsets =
                compute_offsets(simd, &leaf[j], self.centre[j], scale) - weights.mean(&centres);
            let slope = weights.mean(&moments.cross_products)
                / (weights.mean(&moments.sums_of_squares) + RIDGE_PENALTY);
            log2_adjustment = offsets.mul_add(slope, log2_adjustment);
        }
        let (low, high) = approximate_exp2(
            log2_adjustment
                .max(-MAX_LOG2_ADJUSTMENT)
                .min(MAX_LOG2_ADJUSTMENT),
        )
        .widen();
        let (mut radii, mean_radius) = ([0.0; FANOUT], mean_radius * (1.0 + self.margin));
        store((low * mean_radius).min(f64::MAX), &mut radii, 0);
        store((high * mean_radius).min(f64::MAX), &mut radii, FANOUT / 2);
        radii
    }

    /// Returns a weight for each leaf in the history, proportional to d^-6, where d is its
    /// centroid's distance from the queries' centroid.
    #[inline(always)]
    fn compute_weights<S: Simd>(&self, simd: S) -> Weights<S> {
        let (mut distances, mut min_distance) =
            (History::default(), S::f64s::splat(simd, f64::MAX));
        for (group, distances) in distances.iter_mut().enumerate() {
            let between_centres = SquaredDistances::from_differences(
                simd,
                self.centre.len(),
                #[inline(always)]
                |j, offset| {
                    load::<S, S::f64s>(simd, &self.moments[j].centres[group], offset)
                        - self.centre[j]
                },
            );
            for v in 0..SquaredDistances::<S>::VECTOR_COUNT {
                // Leaves that are well within one radius get about equal weights.
                let radii: S::f64s = load(simd, &self.mean_radii[group], v * S::f64s::LEN);
                let smoothed = radii.mul_add(0.1, between_centres.vector(v));
                store(smoothed, distances, v * S::f64s::LEN);
                min_distance = min_distance.min(smoothed);
            }
        }
        let (scale, mut total) = (min_distance.reduce_min().recip(), f32x16::splat(simd, 0.0));
        let mut weights = [total; HISTORY_GROUPS];
        for (group, weights) in weights.iter_mut().enumerate() {
            let inverse_distance =
                f32x16::splat(simd, 1.0) / compute_offsets(simd, &distances[group], 0.0, scale);
            *weights = inverse_distance * inverse_distance * inverse_distance;
            total += *weights;
        }
        Weights(weights, total.reduce_sum().recip())
    }

    /// Adds to the history the squared `radii` that the `answered` lanes of `leaf` required.
    ///
    /// # Preconditions
    ///
    /// At least one lane is answered, and [`Self::predict`] was last called with the same leaf.
    #[inline(always)]
    pub fn update<S: Simd>(&mut self, simd: S, leaf: &[Column], answered: u16, radii: &Column) {
        debug_assert!(answered != 0 && leaf.len() == self.centre.len());
        if self.uses_nearest_in_leaf {
            return;
        }
        let count = answered.count_ones();
        let reference = radii[answered.trailing_zeros() as usize % FANOUT].max(1e-290);
        let answered = mask32x16::from_bitmask(simd, answered.into());
        let zero = f32x16::splat(simd, 0.0);
        let logs = approximate_log2(compute_offsets(simd, radii, 0.0, reference.recip()));
        let mean = answered.select(logs, zero).reduce_sum() / count as f32;
        let mean_radius = reference * f64::from(mean.exp2());

        let (group, lane) = (
            self.update_count / FANOUT % HISTORY_GROUPS,
            self.update_count % FANOUT,
        );
        (self.mean_radii[group][lane], self.log_radii[group][lane]) =
            (mean_radius, mean_radius.log2() as f32);
        let scale = mean_radius.sqrt().recip();
        for (j, moments) in self.moments.iter_mut().enumerate() {
            let offsets =
                answered.select(compute_offsets(simd, &leaf[j], self.centre[j], scale), zero);
            moments.centres[group][lane] = self.centre[j];
            moments.sums_of_squares[group][lane] = (offsets * offsets).reduce_sum();
            moments.cross_products[group][lane] = (offsets * (logs - mean)).reduce_sum();
        }
        self.update_count += 1;
        let decay = MARGIN_DECAY / leaf.len().min(8) as f64;
        self.margin = (self.margin * (1.0 - decay * f64::from(count))).max(0.005);
    }

    /// Returns the squared radius to try after `radius` was too small for the `miss_count`-th time.
    /// A first miss also increases the margin.
    #[inline(always)]
    pub fn grow_after_miss(&mut self, radius: f64, miss_count: u32) -> f64 {
        let factor = match miss_count {
            1 => {
                self.margin = (self.margin * MARGIN_GROWTH).min(4.0);
                1.1 + 1.5 * self.margin
            }
            2 => 4.0,
            _ => return f64::MAX,
        };
        (radius * factor).min(f64::MAX)
    }
}

/// A weight for each leaf in the history, and the reciprocal of their sum.
struct Weights<S: Simd>([f32x16<S>; HISTORY_GROUPS], f32);

impl<S: Simd> Weights<S> {
    #[inline(always)]
    fn mean(&self, values: &History<f32>) -> f32 {
        let simd = self.0[0].simd;
        let mut sum = f32x16::splat(simd, 0.0);
        for (group, weights) in self.0.iter().enumerate() {
            sum = weights.mul_add(f32x16::load_array(simd, values[group]), sum);
        }
        sum.reduce_sum() * self.1
    }
}

/// Returns `(column - origin) * scale`, clamped so that its square fits in `f32`.
#[inline(always)]
fn compute_offsets<S: Simd>(simd: S, column: &Column, origin: f64, scale: f64) -> f32x16<S> {
    rescale_to_f32(simd, column, origin, scale)
        .max(-1e6)
        .min(1e6)
}

/// A float's bits, scaled and offset by this bias, are its base-2 logarithm to within about 0.04.
/// The bias centres the error of treating the mantissa as linear.
const LOG_BIAS: f32 = 126.957;
const LOG_SCALE: f32 = (1 << 23) as f32;

#[inline(always)]
fn approximate_log2<S: Simd>(values: f32x16<S>) -> f32x16<S> {
    let biased = f32x16::float_from(values.max(1e-6).to_bits()) * LOG_SCALE.recip();
    biased - LOG_BIAS
}

#[inline(always)]
fn approximate_exp2<S: Simd>(logs: f32x16<S>) -> f32x16<S> {
    f32x16::from_bits(((logs + LOG_BIAS) * LOG_SCALE).to_int())
}

/// Returns each point's squared distance to the nearest other point of `leaf`, widened to include
/// ties. For one neighbour, this radius cannot miss.
#[inline(always)]
fn find_nearest_in_leaf<S: Simd>(simd: S, leaf: &[Column]) -> Column {
    let lanes = S::f64s::LEN;
    let mut radii = [f64::MAX; FANOUT];
    for other in 0..FANOUT {
        let distances = SquaredDistances::between(simd, leaf, other, leaf);
        for v in 0..SquaredDistances::<S>::VECTOR_COUNT {
            let (best, distance) = (
                load::<S, S::f64s>(simd, &radii, v * lanes),
                distances.vector(v),
            );
            let nearer = distance.simd_gt(0.0) & (distance * TIE_RADIUS_FACTOR).simd_lt(best);
            store(
                nearer.select(distance * TIE_RADIUS_FACTOR, best),
                &mut radii,
                v * lanes,
            );
        }
    }
    radii
}
