//! The map from a row's values to the coordinates in which distances are computed.

use super::MonotoneTransform;
use super::columns::{apply_transforms, compute_column_ranges, fit_transforms};
use super::rows::{Rows, ValueStorage, with_values};
use crate::sort::select_quantile;
use crate::{Result, Runtime, memory};

/// Coordinates are clamped to this magnitude, so that no squared distance overflows.
pub(crate) const MAX_COORDINATE: f64 = 1e145;

/// The minimum magnitude of a typical row after scaling, so that the squares of small differences
/// do not underflow.
const MIN_TYPICAL_MAGNITUDE: f64 = 1e-120;

/// How the columns are scaled relative to one another.
#[derive(Clone, Copy, Debug)]
pub enum Space<'a> {
    /// Euclidean distance on the unscaled values.
    Raw,
    /// Each column is standardised by a [`MonotoneTransform`], which also compresses heavy tails.
    Scaled {
        /// A mask of the columns to leave unscaled. Columns past its end are scaled.
        passthrough: &'a [bool],
    },
}

/// Column `j` of a row becomes `(value - centres[j]) * factors[j]`.
#[derive(Clone, Debug)]
pub(super) struct Scaling {
    /// Zero or a value of the column, so that equal differences remain equal far from the origin.
    centres: Vec<f64>,
    /// Zero for a constant column, which is ignored.
    pub factors: Vec<f64>,
    /// The inverse of a factor that is applied to all columns only to keep their squares in range.
    pub distance_unit: f64,
    pub is_nonlinear: bool,
}

impl Scaling {
    /// Fits the scaling, and checks that every value is finite. Also returns the values that it
    /// applies to, which are a transformed copy if any column's transform is nonlinear.
    pub fn fit<'a>(
        rows: Rows<'a>,
        space: Space,
        runtime: &Runtime,
    ) -> Result<(Self, ValueStorage<'a>)> {
        let Space::Scaled { passthrough } = space else {
            let ranges = compute_column_ranges(rows, runtime)?;
            let factor = compute_safe_factor(rows, &ranges)?;
            let linear_map = |(low, high)| (0.0, if low < high { factor } else { 0.0 });
            let scaling =
                Self::from_linear_maps(ranges.into_iter().map(linear_map), factor.recip());
            return Ok((scaling, ValueStorage::Borrowed(rows.values())));
        };
        let mut transforms = fit_transforms(rows, passthrough, runtime)?;
        let linear_maps: Vec<_> = transforms
            .iter()
            .map(MonotoneTransform::as_linear)
            .collect();
        let mut scaling = Self::from_linear_maps(
            linear_maps
                .iter()
                .map(|linear_map| linear_map.unwrap_or((0.0, 1.0))),
            1.0,
        );
        scaling.is_nonlinear = linear_maps.contains(&None);
        if !scaling.is_nonlinear {
            return Ok((scaling, ValueStorage::Borrowed(rows.values())));
        }
        for (transform, _) in transforms
            .iter_mut()
            .zip(linear_maps)
            .filter(|(_, linear_map)| linear_map.is_some())
        {
            *transform = MonotoneTransform::default();
        }
        Ok((
            scaling,
            ValueStorage::F64(apply_transforms(rows, &transforms, runtime)?),
        ))
    }

    /// Fits the raw space but keeps constant columns, because an external query may differ in them.
    pub fn fit_uniform(rows: Rows, runtime: &Runtime) -> Result<Self> {
        let ranges = compute_column_ranges(rows, runtime)?;
        let factor = compute_safe_factor(rows, &ranges)?;
        let linear_map = |(low, high)| (if low < high { 0.0 } else { low }, factor);
        Ok(Self::from_linear_maps(
            ranges.into_iter().map(linear_map),
            factor.recip(),
        ))
    }

    fn from_linear_maps(linear_maps: impl Iterator<Item = (f64, f64)>, distance_unit: f64) -> Self {
        let (centres, factors) = linear_maps.unzip();
        Self {
            centres,
            factors,
            distance_unit,
            is_nonlinear: false,
        }
    }

    /// The centres and factors of `count` columns, starting at `first_column`.
    #[inline(always)]
    pub(crate) fn column_parameters(&self, first_column: usize, count: usize) -> (&[f64], &[f64]) {
        (
            &self.centres[first_column..][..count],
            &self.factors[first_column..][..count],
        )
    }

    #[inline(always)]
    pub(crate) fn apply(value: f64, centre: f64, factor: f64) -> f64 {
        ((value - centre) * factor).clamp(-MAX_COORDINATE, MAX_COORDINATE)
    }
}

/// Returns a factor that keeps squared distances in the range of `f64`. It is a power of two, so it
/// changes no comparison.
fn compute_safe_factor(rows: Rows, ranges: &[(f64, f64)]) -> Result<f64> {
    let varies = |&(low, high): &(f64, f64)| low < high;
    let magnitudes = ranges.iter().filter(|column| varies(column));
    let largest = magnitudes.fold(0.0, |magnitude, &(low, high)| high.max(-low).max(magnitude));
    if largest == 0.0 || (1e-30..1e100).contains(&largest) {
        return Ok(1.0);
    }
    let mut magnitudes = with_values!(rows.values(), |values| {
        let magnitude = |row: &[_]| {
            let varying = row.iter().zip(ranges).filter(|(_, range)| varies(range));
            varying.fold(0.0, |magnitude, (&value, _)| {
                f64::from(value).abs().max(magnitude)
            })
        };
        let magnitudes = values.chunks_exact(rows.column_count()).map(magnitude);
        memory::collect(magnitudes.filter(|&magnitude| magnitude > 0.0))?
    });
    // If the range is too wide to represent both, outliers are clamped so that typical rows remain
    // exact.
    let typical = select_quantile(&mut magnitudes, 0.25).unwrap_or(largest);
    let factor = (MAX_COORDINATE / largest).max(2.0 * MIN_TYPICAL_MAGNITUDE / typical);
    Ok(2f64.powi(factor.log2().floor().min(1000.0) as i32))
}
