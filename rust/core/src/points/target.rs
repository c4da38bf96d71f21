//! A regression target in fixed point, so that its sums do not depend on the order of addition.

use std::ops::{Add, Sub};

use bytemuck::Zeroable;

use super::{Points, Query, UniquePoint};
use crate::error::require;
use crate::{Result, memory};

/// The fixed-point representation of 1.
const FIXED_POINT_SCALE: f64 = (1u64 << 31) as f64;

/// The size of a set of rows, and the sum and the sum of squares of their target values.
#[derive(Clone, Copy, Default, Zeroable)]
pub(crate) struct TargetSums {
    pub row_count: i64,
    sum: i64,
    sum_of_squares: i128,
}

impl TargetSums {
    pub fn mean(self) -> f64 {
        self.sum as f64 / self.row_count as f64 / FIXED_POINT_SCALE
    }

    pub fn variance(self) -> f64 {
        self.sum_half_squared_differences(self) / (self.row_count as f64).powi(2)
    }

    /// Returns the sum of `(a - b)^2 / 2` over each target value `a` in `self` and `b` in `others`.
    #[inline]
    pub fn sum_half_squared_differences(self, others: Self) -> f64 {
        let squares = self.sum_of_squares * i128::from(others.row_count)
            + others.sum_of_squares * i128::from(self.row_count);
        let products = i128::from(self.sum) * i128::from(others.sum);
        (squares - 2 * products) as f64 / (2.0 * FIXED_POINT_SCALE * FIXED_POINT_SCALE)
    }
}

impl Add for TargetSums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            row_count: self.row_count + other.row_count,
            sum: self.sum + other.sum,
            sum_of_squares: self.sum_of_squares + other.sum_of_squares,
        }
    }
}

impl Sub for TargetSums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self {
            row_count: self.row_count - other.row_count,
            sum: self.sum - other.sum,
            sum_of_squares: self.sum_of_squares - other.sum_of_squares,
        }
    }
}

/// One numeric target value for each row of some [`Points`].
pub struct RegressionTarget<'a> {
    points: &'a Points<'a>,
    row_values: Vec<u32>,
    /// The sums of each merged point, indexed by its first row.
    point_sums: Vec<TargetSums>,
}

impl<'a> RegressionTarget<'a> {
    /// Takes target `values` that are scaled to the range 0 to 1.
    pub fn new(points: &'a Points, values: &[f64]) -> Result<Self> {
        require!(
            values.len() == points.row_count() && values.iter().all(|x| (0.0..=1.0).contains(x)),
            "the regression target must have one value from 0 to 1 for each of {} rows",
            points.row_count()
        );
        let unique = &points.unique;
        let mut target = Self {
            points,
            row_values: memory::collect(
                values
                    .iter()
                    .map(|x| (x * FIXED_POINT_SCALE).round() as u32),
            )?,
            point_sums: memory::allocate_zeroed(if unique.any_merged() {
                values.len()
            } else {
                0
            })?,
        };
        for &point in unique.as_slice().iter().filter(|point| point.is_merged()) {
            target.point_sums[point.row()] = target.sum_rows(unique.rows(point));
        }
        Ok(target)
    }

    #[inline(always)]
    pub(crate) fn row_sums(&self, row: usize) -> TargetSums {
        let value = i64::from(self.row_values[row]);
        TargetSums {
            row_count: 1,
            sum: value,
            sum_of_squares: (value * value).into(),
        }
    }

    #[inline(always)]
    pub(crate) fn sum_rows(&self, rows: impl Iterator<Item = usize>) -> TargetSums {
        rows.fold(TargetSums::default(), |sums, row| sums + self.row_sums(row))
    }

    /// Returns half the squared difference between the target values of rows `a` and `b`.
    #[inline(always)]
    pub(crate) fn compute_half_squared_difference(&self, a: usize, b: usize) -> f64 {
        (f64::from(self.row_values[a].abs_diff(self.row_values[b])) / FIXED_POINT_SCALE).powi(2)
            / 2.0
    }

    /// Sums the rows of `point` that `query` does not exclude. The query's own first row is never
    /// excluded.
    #[inline(always)]
    pub(crate) fn sum_admitted_rows(&self, query: Query, point: UniquePoint) -> TargetSums {
        if !point.is_merged() {
            return self.row_sums(point.row());
        }
        let Points {
            unique, exclusion, ..
        } = self.points;
        let excluded_rows = exclusion
            .iter()
            .flat_map(|exclusion| exclusion.excluded_rows(unique, query, point));
        self.point_sums[point.row()] - self.sum_rows(excluded_rows)
    }
}
