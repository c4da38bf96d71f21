//! The engines' input: labelled rows, scaled and merged into unique points.

mod class_counts;
mod columns;
mod duplicates;
mod exclusion;
mod rows;
mod space;
mod target;
mod transform;
mod unique;

use fearless_simd::{f64x8, prelude::*};

pub(crate) use class_counts::{ClassCount, ClassCountTable};
pub use columns::{apply_transforms, fit_transforms};
pub use duplicates::find_representative_rows;
pub use exclusion::Dependence;
pub(crate) use exclusion::{Exclusion, ExclusionRange, Query};
pub use rows::{Rows, Values};
use rows::{ValueStorage, with_values};
pub use space::Space;
use space::{MAX_COORDINATE, Scaling};
pub use target::RegressionTarget;
pub(crate) use target::TargetSums;
pub use transform::MonotoneTransform;
pub(crate) use unique::{UniquePoint, UniquePoints};

use crate::error::require;
use crate::simd::load;
use crate::{Result, Runtime, memory};

/// Tables are indexed by class, so class ids must be small.
const MAX_CLASSES: u32 = 1 << 20;

/// Labelled rows, prepared for a search. The rows are borrowed, and are copied only if a column has
/// a nonlinear transform.
pub struct Points<'a> {
    storage: ValueStorage<'a>,
    row_count: usize,
    dimension: usize,
    scaling: Scaling,
    /// One more than the largest class id.
    pub(crate) class_count: usize,
    pub(crate) unique: UniquePoints,
    pub(crate) exclusion: Option<Exclusion>,
}

impl<'a> Points<'a> {
    /// Prepares independent rows. `classes` has one class id for each row, counted from 0.
    pub fn new(rows: Rows<'a>, classes: &[u32], space: Space, runtime: &Runtime) -> Result<Self> {
        Self::with_dependence(rows, classes, space, Dependence::default(), runtime)
    }

    /// Like [`Self::new`], but rows that depend on each other are not each other's neighbours.
    pub fn with_dependence(
        rows: Rows<'a>,
        classes: &[u32],
        space: Space,
        dependence: Dependence,
        runtime: &Runtime,
    ) -> Result<Self> {
        require!(
            classes.len() == rows.len(),
            "classes must have one id per row, got {} for {} rows",
            classes.len(),
            rows.len()
        );
        let max_class = classes
            .iter()
            .fold(0, |max_class, &class| class.max(max_class));
        require!(
            max_class < MAX_CLASSES,
            "class ids must be below {MAX_CLASSES}, got {max_class}"
        );
        let (scaling, storage) = Scaling::fit(rows, space, runtime)?;
        let unique_points = UniquePoints::new(rows, classes, max_class as usize + 1, runtime)?;
        Ok(Self {
            storage,
            row_count: rows.len(),
            dimension: rows.column_count(),
            scaling,
            class_count: max_class as usize + 1,
            exclusion: Exclusion::new(dependence, classes, &unique_points, runtime)?,
            unique: unique_points,
        })
    }

    /// Copies `rows`, unscaled and without classes, to be searched with external queries.
    pub(crate) fn for_index(rows: Rows, runtime: &Runtime) -> Result<Self> {
        let scaling = Scaling::fit_uniform(rows, runtime)?;
        Self::without_classes(
            rows,
            ValueStorage::copy_from(rows.values())?,
            scaling,
            runtime,
        )
    }

    /// Prepares external query `rows` in the space of `self`, which must not be [`Space::Scaled`].
    pub(crate) fn prepare_queries<'b>(
        &self,
        rows: Rows<'b>,
        runtime: &Runtime,
    ) -> Result<Points<'b>> {
        columns::compute_column_ranges(rows, runtime)?;
        Points::without_classes(
            rows,
            ValueStorage::Borrowed(rows.values()),
            self.scaling.clone(),
            runtime,
        )
    }

    fn without_classes(
        rows: Rows,
        storage: ValueStorage<'a>,
        scaling: Scaling,
        runtime: &Runtime,
    ) -> Result<Self> {
        Ok(Self {
            storage,
            row_count: rows.len(),
            dimension: rows.column_count(),
            scaling,
            class_count: 1,
            unique: UniquePoints::new(rows, &memory::allocate_zeroed(rows.len())?, 1, runtime)?,
            exclusion: None,
        })
    }

    /// The number of rows, including duplicates.
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// The number of columns.
    #[inline(always)]
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    #[inline(always)]
    fn values(&self) -> Values<'_> {
        self.storage.values()
    }

    pub(crate) fn as_rows(&self) -> Rows<'_> {
        Rows::from_shape(self.values(), self.row_count, self.dimension)
    }

    /// The factor that converts a distance between coordinates to a distance in the requested
    /// space.
    pub(crate) fn distance_unit(&self) -> f64 {
        self.scaling.distance_unit
    }

    /// Returns an error unless `rank` is between 1 and the number of other rows.
    pub(crate) fn check_rank(&self, rank: usize) -> Result<()> {
        let max_rank = self.row_count() - 1;
        require!(
            (1..=max_rank).contains(&rank),
            "ranks must lie between 1 and {max_rank}, the number of other rows, got {rank}"
        );
        Ok(())
    }

    /// Writes the coordinates of `point` to the start of `coordinates`, and leaves the rest
    /// unchanged.
    #[inline(always)]
    pub(crate) fn write_coordinates(&self, point: UniquePoint, coordinates: &mut [f64]) {
        self.write_coordinates_from(point, 0, &mut coordinates[..self.dimension()]);
    }

    /// Fills `coordinates` with those of `point`, starting at `first_column`.
    #[inline(always)]
    pub(crate) fn write_coordinates_from(
        &self,
        point: UniquePoint,
        first_column: usize,
        coordinates: &mut [f64],
    ) {
        let width = coordinates.len();
        let (centres, factors) = self.scaling.column_parameters(first_column, width);
        with_values!(self.values(), |values| {
            let row = &values[point.row() * self.dimension() + first_column..][..width];
            for j in 0..width {
                coordinates[j] = Scaling::apply(f64::from(row[j]), centres[j], factors[j]);
            }
        });
    }

    /// Returns the squared distance between `point` and `coordinates`, over the columns that start
    /// at `first_column`.
    ///
    /// # Preconditions
    ///
    /// `first_column + coordinates.len()` is at most the dimension.
    #[inline(always)]
    pub(crate) fn compute_squared_distance<S: Simd>(
        &self,
        simd: S,
        point: UniquePoint,
        first_column: usize,
        coordinates: &[f64],
    ) -> f64 {
        debug_assert!(first_column + coordinates.len() <= self.dimension());
        let width = coordinates.len();
        let (centres, factors) = self.scaling.column_parameters(first_column, width);
        with_values!(self.values(), |values| {
            let row = &values[point.row() * self.dimension() + first_column..][..width];
            let (chunks, remainder) = row.as_chunks::<8>();
            // Two alternating accumulators hide the latency of the fused multiply-add.
            let mut sums = [f64x8::splat(simd, 0.0); 2];
            for (i, values) in chunks.iter().enumerate() {
                let load_chunk = |slice: &[f64]| load::<S, f64x8<S>>(simd, slice, 8 * i);
                let values = f64x8::from_fn(simd, |lane| f64::from(values[lane]));
                let scaled = (values - load_chunk(centres)) * load_chunk(factors);
                let difference =
                    scaled.max(-MAX_COORDINATE).min(MAX_COORDINATE) - load_chunk(coordinates);
                sums = [sums[1], difference.mul_add(difference, sums[0])];
            }
            let mut sum = (sums[0] + sums[1]).reduce_sum();
            for j in width - remainder.len()..width {
                let scaled = Scaling::apply(f64::from(row[j]), centres[j], factors[j]);
                sum += (scaled - coordinates[j]).powi(2);
            }
            sum
        })
    }

    /// Returns the norm of the uncentred values of `point`, in units of distance. Their rounding
    /// error is proportional to it. It is unknown after a nonlinear transform, so the result is
    /// then infinite.
    pub(crate) fn compute_magnitude(&self, point: UniquePoint) -> f64 {
        if self.scaling.is_nonlinear {
            return f64::INFINITY;
        }
        let width = self.dimension();
        with_values!(self.values(), |values| {
            let row = values[point.row() * width..][..width].iter();
            let scaled = row.zip(&self.scaling.factors);
            let squares = scaled.map(|(&value, factor)| (f64::from(value) * factor).powi(2));
            squares.sum::<f64>().sqrt()
        })
    }
}
