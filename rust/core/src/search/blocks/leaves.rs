//! The points in tree order, each with its `f64` coordinates.

use super::lanes::{Column, FANOUT};
use crate::points::UniquePoint;

/// Evaluates an expression with the dimension as a constant, which unrolls the loops over columns.
/// The constant is 0 if the dimension is not between 2 and 8.
macro_rules! with_dimension {
    ($dimension:expr, $name:ident => $body:expr) => {
        with_dimension!($dimension, $name => $body; 2 3 4 5 6 7 8)
    };
    ($dimension:expr, $name:ident => $body:expr; $($fixed:literal)*) => {
        match $dimension {
            $($fixed => {
                const $name: usize = $fixed;
                $body
            })*
            _ => {
                const $name: usize = 0;
                $body
            }
        }
    };
}
pub(super) use with_dimension;

/// A view of the leaves that is small enough to stay in registers.
#[derive(Clone, Copy)]
pub(crate) struct Leaves<'a> {
    /// For each position, the coordinates and then the bits of the [`UniquePoint`].
    pub(super) values: &'a [f64],
    pub(super) dimension: usize,
}

impl<'a> Leaves<'a> {
    /// The same view with the compile-time dimension `D`, or unchanged if `D` is 0.
    #[inline(always)]
    pub fn with_const_dimension<const D: usize>(self) -> Self {
        debug_assert!(D == 0 || D == self.dimension);
        let dimension = if D == 0 { self.dimension } else { D };
        Self { dimension, ..self }
    }

    /// The coordinates and the point at `position`.
    #[inline(always)]
    pub fn get(self, position: usize) -> (&'a [f64], UniquePoint) {
        let start = position * (self.dimension + 1);
        let row = &self.values[start..start + self.dimension + 1];
        (
            &row[..self.dimension],
            UniquePoint(row[self.dimension].to_bits()),
        )
    }

    /// Writes the coordinates of `leaf` in column-major order.
    #[inline(always)]
    pub fn write_columns(self, leaf: usize, columns: &mut [Column]) {
        let width = self.dimension + 1;
        let rows = &self.values[leaf * FANOUT * width..][..FANOUT * width];
        for (j, column) in columns[..self.dimension].iter_mut().enumerate() {
            for (lane, value) in column.iter_mut().enumerate() {
                *value = rows[lane * width + j];
            }
        }
    }
}
