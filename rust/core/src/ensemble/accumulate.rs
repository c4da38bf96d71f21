//! The ensemble's search: accumulates each query's neighbours into [`NeighbourMoments`].

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::balls::NestedBalls;
use super::moments::NeighbourMoments;
use super::observation::Observation;
use super::{BALL_COUNT, BALL_RANKS, BINNED_BALL, COVARIATE_COUNT};
use crate::error::require;
use crate::neighbours::Neighbourhood;
use crate::points::{RegressionTarget, TargetSums};
use crate::reduce::{CrossEdgeCounter, DifferenceAccumulator, ExactSum, Reduction};
use crate::{Points, Result, Runtime, Search, memory};

/// The options of the ensemble's search.
#[derive(Clone, Copy, Debug)]
pub struct EnsembleOptions<'a> {
    /// The largest rank to search. It is limited to [`NeighbourMoments::MAX_RANK`], and every row
    /// must have that many neighbours.
    pub max_rank: usize,
    /// A regression target from 0 to 1, which replaces the classes. The points must have one class.
    pub target: Option<&'a [f64]>,
    /// For each row, a correction for the rows that it excludes. For classification it is the
    /// weight of the neighbours of the row's own class, and for regression a shift of the
    /// neighbours' mean.
    pub exclusion_correction: Option<&'a [f64]>,
    /// Whether to return each row's residual.
    pub keep_residuals: bool,
}

impl EnsembleOptions<'_> {
    /// Searches `points`, and returns the moments and, if requested, the residuals.
    ///
    /// A row's residual is its indicator or target value minus the mean of those of its 20 nearest
    /// neighbours. It is NaN for a row that is not queried.
    pub fn compute_moments(
        self,
        points: &Points,
        search: Search,
        runtime: &Runtime,
    ) -> Result<(NeighbourMoments, Vec<f64>)> {
        let (max_rank, class_count) = (
            self.max_rank.min(NeighbourMoments::MAX_RANK),
            points.class_count,
        );
        points.check_rank(max_rank)?;
        require!(
            self.exclusion_correction
                .is_none_or(|correction| correction.len() == points.row_count()),
            "exclusion_correction must have one value for each of {} rows",
            points.row_count()
        );
        let residual_count = usize::from(self.keep_residuals) * points.row_count();
        let residuals =
            memory::collect((0..residual_count).map(|_| AtomicU64::new(f64::NAN.to_bits())))?;
        let new_accumulator = || {
            NeighbourMoments::zeroed(class_count).map(|moments| Accumulator {
                moments,
                ranks: BALL_RANKS.map(|end| end.min(max_rank)),
                exclusion_correction: self.exclusion_correction,
                residuals: &residuals,
            })
        };
        let mut moments = NeighbourMoments::zeroed(class_count)?;
        if let Some(target) = self.target {
            require!(
                class_count == 1,
                "a regression target requires points of one class, got {class_count}"
            );
            let target = &RegressionTarget::new(points, target)?;
            let new_reduction = || {
                let (accumulator, differences) = (
                    new_accumulator()?,
                    DifferenceAccumulator::new(target, max_rank)?,
                );
                Ok(RegressionReduction {
                    accumulator,
                    differences,
                    target,
                })
            };
            for reduction in search.run(points, max_rank, runtime, new_reduction)? {
                reduction
                    .differences
                    .add_to(&mut moments.totals.cross_edges);
                moments.merge(&reduction.accumulator.moments);
            }
        } else {
            let ranks: Vec<usize> = (1..=max_rank).collect();
            let new_reduction = || {
                let (accumulator, counter) = (new_accumulator()?, CrossEdgeCounter::new(&ranks)?);
                NestedBalls::new(class_count, accumulator.ranks).map(|balls| {
                    ClassificationReduction {
                        accumulator,
                        counter,
                        balls,
                    }
                })
            };
            for reduction in search.run(points, max_rank, runtime, new_reduction)? {
                reduction.counter.add_to(&mut moments.totals.cross_edges);
                moments.merge(&reduction.accumulator.moments);
            }
        }
        let residuals = residuals
            .into_iter()
            .map(|bits| f64::from_bits(bits.into_inner()));
        Ok((moments, residuals.collect()))
    }
}

/// One thread's accumulated state, for either kind of target.
struct Accumulator<'a> {
    moments: NeighbourMoments,
    ranks: [usize; BALL_COUNT],
    exclusion_correction: Option<&'a [f64]>,
    /// The bits of each row's `f64` residual, or empty if none is requested.
    residuals: &'a [AtomicU64],
}

impl Accumulator<'_> {
    /// Counts the `row_count` rows of one query, and returns their covariates.
    #[inline]
    fn add_query(&mut self, row_count: u32, squared_radius: f64) -> [f64; COVARIATE_COUNT] {
        // A ball of duplicate rows has radius 0, which has no logarithm. With an indicator
        // covariate for that case, any substitute value gives the same fit, and the regression is
        // invariant to the unit of distance.
        let covariates = match squared_radius {
            0.0 => [1.0, 0.0, 0.0],
            squared => [1.0, 1.0, squared.ln() / 64.0],
        };
        let totals = &mut self.moments.totals;
        totals.covariates.add(covariates, covariates, row_count);
        totals.row_count += i128::from(row_count);
        totals.squared_row_counts += i128::from(row_count).pow(2);
        covariates
    }

    #[inline]
    fn store_residual(&self, row: usize, residual: f64) {
        if let Some(slot) = self.residuals.get(row) {
            slot.store(residual.to_bits(), Relaxed);
        }
    }
}

struct ClassificationReduction<'a> {
    accumulator: Accumulator<'a>,
    counter: CrossEdgeCounter<'a>,
    balls: NestedBalls,
}

impl Reduction for ClassificationReduction<'_> {
    fn visit(&mut self, neighbourhood: &Neighbourhood) -> Result<()> {
        let Self {
            accumulator,
            balls,
            counter,
        } = self;
        balls.count_neighbours(neighbourhood);
        let row_count = neighbourhood
            .query_class_counts()
            .map(|query_count| query_count.row_count)
            .sum();
        let covariates = accumulator.add_query(row_count, balls.squared_radius);
        let weight = accumulator
            .exclusion_correction
            .map_or(1.0, |weights| weights[neighbourhood.query.row]);
        let (first_class, mut query_rows) = (
            accumulator.moments.first_regressed_class(),
            neighbourhood.query_rows(),
        );
        for query_count in neighbourhood.query_class_counts() {
            let vote_errors = &mut accumulator.moments.totals.vote_errors;
            for (sum, error) in vote_errors
                .iter_mut()
                .zip(balls.compute_vote_errors(query_count.class))
            {
                *sum += ExactSum::from_fraction(error, query_count.row_count);
            }
            let same_class = balls.same_class_counts(query_count.class).map(f64::from);
            let sizes = balls.sizes.map(f64::from);
            let weighted_sizes: [f64; BALL_COUNT] =
                std::array::from_fn(|b| sizes[b] + (weight - 1.0) * same_class[b]);
            for (class, counts) in balls.leave_one_out_counts(query_count.class) {
                if class as usize >= first_class {
                    let is_member = class == query_count.class;
                    let weight = if is_member { weight } else { 1.0 };
                    let fractions =
                        std::array::from_fn(|b| weight * f64::from(counts[b]) / weighted_sizes[b]);
                    let sums = &mut accumulator.moments.classes[class as usize];
                    sums.add(
                        Observation::for_class(is_member, fractions, sizes),
                        covariates,
                        query_count.row_count,
                    );
                    sums.add_to_bin(
                        is_member,
                        counts[BINNED_BALL],
                        sizes[BINNED_BALL],
                        query_count.row_count,
                    );
                }
            }
            if !accumulator.residuals.is_empty() {
                let residual = 1.0 - weight * same_class[BINNED_BALL] / weighted_sizes[BINNED_BALL];
                for row in query_rows.by_ref().take(query_count.row_count as usize) {
                    accumulator.store_residual(row, residual);
                }
            }
        }
        counter.visit(neighbourhood)
    }
}

struct RegressionReduction<'a> {
    accumulator: Accumulator<'a>,
    differences: DifferenceAccumulator<'a>,
    target: &'a RegressionTarget<'a>,
}

impl Reduction for RegressionReduction<'_> {
    fn visit(&mut self, neighbourhood: &Neighbourhood) -> Result<()> {
        let (accumulator, target, query) =
            (&mut self.accumulator, self.target, neighbourhood.query);
        let (mut sums, mut index) = (TargetSums::default(), 0);
        let balls = accumulator.ranks.map(|rank| {
            while sums.row_count <= rank as i64
                || neighbourhood.find_tie_group_boundary(index) > index
            {
                sums = sums + target.sum_admitted_rows(query, neighbourhood.sorted.point(index));
                index += 1;
            }
            sums
        });
        let row_count = neighbourhood
            .query_class_counts()
            .map(|query_count| query_count.row_count)
            .sum();
        let covariates =
            accumulator.add_query(row_count, neighbourhood.sorted.squared_distance(index - 1));
        let shift = accumulator
            .exclusion_correction
            .map_or(0.0, |shifts| shifts[query.row]);
        for row in neighbourhood.query_rows() {
            let own_sums = target.row_sums(if neighbourhood.has_exclusion() {
                query.row
            } else {
                row
            });
            let observation = Observation::for_regression(
                target.row_sums(row),
                balls.map(|ball| ball - own_sums),
                shift,
            );
            accumulator.store_residual(row, observation.target - observation.means[BINNED_BALL]);
            accumulator.moments.classes[0].add(observation, covariates, 1);
        }
        self.differences.visit(neighbourhood)
    }
}
