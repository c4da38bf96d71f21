//! A borrowed view of the caller's matrix.

use crate::error::require;
use crate::{Result, memory};

/// A row index must fit in half of a [`UniquePoint`](super::UniquePoint), with one bit unused.
const MAX_ROWS: usize = i32::MAX as usize;

/// The values of a row-major matrix, in either precision.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// Single precision. Distances are still computed in double precision.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
}

/// Evaluates an expression on the slice inside [`Values`], for either precision.
macro_rules! with_values {
    ($values:expr, |$slice:ident| $body:expr) => {
        match $values {
            $crate::Values::F32($slice) => $body,
            #[allow(clippy::useless_conversion)]
            $crate::Values::F64($slice) => $body,
        }
    };
}
pub(crate) use with_values;

/// Values that are borrowed or owned.
pub(super) enum ValueStorage<'a> {
    Borrowed(Values<'a>),
    F32(Vec<f32>),
    F64(Vec<f64>),
}

impl ValueStorage<'_> {
    pub fn copy_from(values: Values) -> Result<Self> {
        Ok(match values {
            Values::F32(values) => Self::F32(memory::collect(values.iter().copied())?),
            Values::F64(values) => Self::F64(memory::collect(values.iter().copied())?),
        })
    }

    #[inline(always)]
    pub fn values(&self) -> Values<'_> {
        match self {
            Self::Borrowed(values) => *values,
            Self::F32(values) => Values::F32(values),
            Self::F64(values) => Values::F64(values),
        }
    }
}

/// A row-major matrix with at least one row and one column.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    values: Values<'a>,
    len: usize,
    column_count: usize,
}

impl<'a> Rows<'a> {
    /// Interprets `values` as rows of `column_count` columns.
    pub fn new(values: Values<'a>, column_count: usize) -> Result<Self> {
        let value_count = with_values!(values, |values| values.len());
        require!(
            value_count > 0 && column_count > 0 && value_count.is_multiple_of(column_count),
            "values must fill one or more rows of {column_count} columns, got {value_count} values"
        );
        let len = value_count / column_count;
        require!(
            len <= MAX_ROWS,
            "the row count must be at most {MAX_ROWS}, got {len}"
        );
        Ok(Self {
            values,
            len,
            column_count,
        })
    }

    pub(super) fn from_shape(values: Values<'a>, len: usize, column_count: usize) -> Self {
        Self {
            values,
            len,
            column_count,
        }
    }

    /// Estimates the `work` of a search up to `max_rank`, for
    /// [`Resources::run_with_progress`](crate::Resources::run_with_progress).
    pub fn estimate_work(&self, max_rank: usize) -> usize {
        let work_per_row = (self.column_count + 4)
            .saturating_mul(8)
            .saturating_add(max_rank);
        self.len.saturating_mul(work_per_row)
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The number of columns.
    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// The number of rows in a task: enough to amortise its scheduling, and few enough to be
    /// interrupted promptly.
    pub(crate) fn rows_per_task(&self) -> usize {
        (65_536 / self.column_count).max(16)
    }

    /// The values, in row-major order.
    #[inline(always)]
    pub fn values(&self) -> Values<'a> {
        self.values
    }

    #[inline(always)]
    pub(crate) fn row_bytes(&self, row: usize) -> &'a [u8] {
        with_values!(self.values, |values| bytemuck::cast_slice(
            &values[row * self.column_count..][..self.column_count]
        ))
    }
}
