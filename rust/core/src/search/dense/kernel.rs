//! The distance kernel, and the panel layout that it reads.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};

use crate::memory::AlignedBuffer;
use crate::points::{Points, Query};
use crate::runtime::split_range;
use crate::simd::{iter_offsets, load, store};
use crate::{Result, Runtime};

/// The number of points in a panel.
pub(super) const PANEL_LEN: usize = 8;

/// The number of queries that are processed together.
pub(super) const STRIP_LEN: usize = 4 * PANEL_LEN;

/// This many columns of a strip fit in the L1 cache.
const COLUMN_CHUNK_LEN: usize = 112;

/// Coordinates in column-major panels, padded with zeros to a whole number of strips.
pub(super) struct PackedCoordinates {
    values: AlignedBuffer<f64>,
    pub padded_len: usize,
    /// The number of points without the padding.
    point_count: usize,
    dimension: usize,
}

impl PackedCoordinates {
    pub fn new(points: &Points, queries: &[Query], runtime: &Runtime) -> Result<Self> {
        let (padded_len, dimension) = (
            queries.len().next_multiple_of(STRIP_LEN),
            points.dimension(),
        );
        let mut values = AlignedBuffer::zeroed(padded_len * dimension)?;
        let tasks = queries
            .chunks(PANEL_LEN)
            .zip(values.chunks_mut(PANEL_LEN * dimension));
        runtime.for_each(tasks, |(queries, panel)| {
            let mut rows = [[0.0; COLUMN_CHUNK_LEN]; PANEL_LEN];
            let parts = panel
                .as_chunks_mut::<PANEL_LEN>()
                .0
                .chunks_mut(COLUMN_CHUNK_LEN);
            dispatch!(runtime.level(), _ => for (part, first_column) in
                parts.zip(iter_offsets(dimension, COLUMN_CHUNK_LEN))
            {
                for (query, row) in queries.iter().zip(&mut rows) {
                    points.write_coordinates_from(
                        query.point,
                        first_column,
                        &mut row[..part.len()],
                    );
                }
                for (column, j) in part.iter_mut().zip(0..COLUMN_CHUNK_LEN) {
                    *column = std::array::from_fn(|lane| rows[lane][j]);
                }
            });
            Ok(())
        })?;
        Ok(Self {
            values,
            padded_len,
            point_count: queries.len(),
            dimension,
        })
    }

    /// The given `columns` of the panel that contains `position`.
    #[inline(always)]
    fn panel(&self, position: usize, columns: Range<usize>) -> &[[f64; PANEL_LEN]] {
        &self.values.as_chunks().0[position / PANEL_LEN * self.dimension..][columns]
    }
}

/// Adds to `distances` the squared distances from the strip of queries that starts at `first` to
/// `point_range`, with one row for each query.
///
/// # Preconditions
///
/// `first` and both ends of `point_range` are multiples of [`STRIP_LEN`], and `distances` has at
/// least [`STRIP_LEN`] rows of `point_range.len()` elements.
pub(super) fn accumulate_distances(
    runtime: &Runtime,
    (queries, first): (&PackedCoordinates, usize),
    (packed_points, point_range): (&PackedCoordinates, Range<usize>),
    distances: &mut [f64],
) -> Result<()> {
    debug_assert!(
        [first, point_range.start, point_range.end]
            .iter()
            .all(|index| index.is_multiple_of(STRIP_LEN))
    );
    debug_assert!(distances.len() >= STRIP_LEN * point_range.len());
    let chunk_count = packed_points.dimension.div_ceil(COLUMN_CHUNK_LEN);
    for columns in split_range(
        packed_points.dimension,
        packed_points.dimension.div_ceil(chunk_count),
    ) {
        runtime.check_interrupt()?;
        let point_count = point_range.end.min(packed_points.point_count) - point_range.start;
        dispatch!(
            runtime.level(),
            simd => for offset in iter_offsets(point_count, PANEL_LEN) {
                let panel = packed_points.panel(point_range.start + offset, columns.clone());
                // Eight accumulator vectors saturate the multipliers without spilling registers.
                for row in
                    iter_offsets(STRIP_LEN.min(queries.point_count - first), lane_count(simd))
                {
                    let strip = queries.panel(first + row, columns.clone());
                    let out = (
                        &mut distances[row * point_range.len() + offset..],
                        point_range.len(),
                    );
                    match lane_count(simd) {
                        8 => add_squared_differences::<_, 8>(simd, strip, row, panel, out),
                        4 => add_squared_differences::<_, 4>(simd, strip, row, panel, out),
                        _ => add_squared_differences::<_, 2>(simd, strip, row, panel, out),
                    }
                }
            }
        );
    }
    Ok(())
}

#[inline(always)]
fn lane_count<S: Simd>(_: S) -> usize {
    S::f64s::LEN
}

/// Adds to `out` the squared distances between `N` queries, starting at `row`, and one `panel` of
/// points.
///
/// # Preconditions
///
/// `N` is a power of two that divides [`PANEL_LEN`] and `row`. `queries` and `panel` have the same
/// columns, and `out` has `N` rows that are `stride` apart.
#[inline(always)]
fn add_squared_differences<S: Simd, const N: usize>(
    simd: S,
    queries: &[[f64; PANEL_LEN]],
    row: usize,
    panel: &[[f64; PANEL_LEN]],
    (out, stride): (&mut [f64], usize),
) {
    debug_assert!(PANEL_LEN.is_multiple_of(N) && row.is_multiple_of(N));
    debug_assert!(panel.len() == queries.len() && out.len() >= (N - 1) * stride + PANEL_LEN);
    let (row, panel) = ((row % PANEL_LEN) & !(N - 1), &panel[..queries.len()]);
    let mut sums = [f64x8::splat(simd, 0.0); N];
    for j in 0..queries.len() {
        let panel = f64x8::load_array(simd, panel[j]);
        for i in 0..N {
            let difference = panel - queries[j][row + i];
            sums[i] = difference.mul_add(difference, sums[i]);
        }
    }
    for (i, sum) in sums.into_iter().enumerate() {
        store(
            sum + load::<S, f64x8<S>>(simd, out, i * stride),
            out,
            i * stride,
        );
    }
}
