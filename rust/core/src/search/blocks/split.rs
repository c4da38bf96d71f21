//! Builds the leaves by recursive k-d splits along the column of largest variance.
//!
//! A group of points is stored in column-major order, and a split writes two such groups into a
//! second buffer, so every pass is sequential. A group of 16 points is transposed into a leaf.
//!
//! # References
//!
//! - J. L. Bentley (1975). Multidimensional binary search trees used for associative searching.
//!   *Communications of the ACM* 18(9).

use fearless_simd::dispatch;

use super::lanes::FANOUT;
use super::partition::{find_max_variance_column, partition_indices, quickselect};
use crate::memory::{self, AlignedBuffer};
use crate::points::{Points, UniquePoint};
use crate::{Result, Runtime};

/// The two halves of a group with more values than this are processed in parallel.
const PARALLEL_RECURSION_THRESHOLD: usize = 1 << 14;

/// A group with more values than this is split in parallel, with one task for each column and side.
const PARALLEL_SPLIT_THRESHOLD: usize = 1 << 18;

/// Returns the rows of the tree over `unique_points`, in leaf order.
pub(super) fn build_leaves(
    points: &Points,
    unique_points: &[UniquePoint],
    runtime: &Runtime,
) -> Result<AlignedBuffer<f64>> {
    let column_count = points.dimension() + 1;
    let len = unique_points.len().next_multiple_of(FANOUT);
    let mut leaves = AlignedBuffer::zeroed(len * column_count)?;
    let mut scratch = AlignedBuffer::zeroed(len * column_count)?;
    transpose(points, unique_points, &mut leaves, runtime)?;
    let splitter = Splitter {
        column_count,
        runtime,
    };
    splitter.split_recursively(&mut leaves, &mut scratch, true, &mut Vec::new())?;
    Ok(leaves)
}

/// Writes all points as one column-major group, padded with infinity.
fn transpose(
    points: &Points,
    unique_points: &[UniquePoint],
    group: &mut [f64],
    runtime: &Runtime,
) -> Result<()> {
    const POINTS_PER_TASK: usize = 2048;
    let dimension = points.dimension();
    let mut columns = Vec::new();
    for column in group.chunks_mut(group.len() / (dimension + 1)) {
        let (used, unused) = column.split_at_mut(unique_points.len());
        unused.fill(f64::INFINITY);
        columns.push(used.chunks_mut(POINTS_PER_TASK));
    }
    let tasks = unique_points.chunks(POINTS_PER_TASK).map(|unique_points| {
        let parts: Vec<_> = columns.iter_mut().filter_map(Iterator::next).collect();
        (unique_points, parts)
    });
    runtime.for_each(tasks, |(unique_points, mut parts)| {
        let mut row = vec![0.0; dimension + 1];
        for (i, &point) in unique_points.iter().enumerate() {
            points.write_coordinates(point, &mut row);
            row[dimension] = f64::from_bits(point.0);
            for (part, &value) in parts.iter_mut().zip(&row) {
                part[i] = value;
            }
        }
        Ok(())
    })
}

struct Splitter<'a> {
    /// The dimension, plus one column for the points' bits.
    column_count: usize,
    runtime: &'a Runtime,
}

impl Splitter<'_> {
    /// Splits `group` into leaves, which are written to its own buffer if `in_place`, and otherwise
    /// to `scratch`.
    ///
    /// # Preconditions
    ///
    /// `group` holds a positive multiple of [`FANOUT`] points, and `scratch` has the same length.
    fn split_recursively(
        &self,
        group: &mut [f64],
        scratch: &mut [f64],
        in_place: bool,
        index_buffer: &mut Vec<u32>,
    ) -> Result<()> {
        let len = group.len() / self.column_count;
        debug_assert!(len > 0 && len.is_multiple_of(FANOUT) && scratch.len() == group.len());
        if len == FANOUT {
            for (j, column) in group.as_chunks::<FANOUT>().0.iter().enumerate() {
                for (lane, &value) in column.iter().enumerate() {
                    scratch[lane * self.column_count + j] = value;
                }
            }
            if in_place {
                group.copy_from_slice(scratch);
            }
            return Ok(());
        }
        // With a power of two on the left, every aligned run of 16 nodes lies in one k-d cell.
        let left_len = len.next_power_of_two() / 2;
        if index_buffer.len() < len + 2 * FANOUT {
            memory::resize(index_buffer, len + 2 * FANOUT)?;
        }
        debug_assert!(left_len.is_multiple_of(FANOUT));
        self.split(group, scratch, left_len, index_buffer)?;

        let is_parallel = group.len() > PARALLEL_RECURSION_THRESHOLD;
        let (left, right) = scratch.split_at_mut(left_len * self.column_count);
        let (left_scratch, right_scratch) = group.split_at_mut(left_len * self.column_count);
        if is_parallel {
            return self.runtime.join(
                || self.split_recursively(left, left_scratch, !in_place, index_buffer),
                || self.split_recursively(right, right_scratch, !in_place, &mut Vec::new()),
            );
        }
        self.split_recursively(left, left_scratch, !in_place, index_buffer)?;
        self.split_recursively(right, right_scratch, !in_place, index_buffer)
    }

    /// Writes to `out` the `left_len` points of `group` that are lowest in the split column as one
    /// group, and the rest as a second group.
    fn split(
        &self,
        group: &[f64],
        out: &mut [f64],
        left_len: usize,
        index_buffer: &mut [u32],
    ) -> Result<()> {
        let len = group.len() / self.column_count;
        dispatch!(self.runtime.level(), simd => {
            let keys = find_max_variance_column(simd, &group[..group.len() - len], len);
            let (pivot, equal_on_left) = quickselect(simd, keys, left_len, out);
            partition_indices(
                simd,
                keys,
                (pivot, equal_on_left),
                index_buffer.split_at_mut(left_len + FANOUT),
            );
        });
        let (left, right) = out.split_at_mut(left_len * self.column_count);
        let sides = [
            (left, &index_buffer[..left_len]),
            (right, &index_buffer[left_len + FANOUT..][..len - left_len]),
        ];
        let tasks = sides.into_iter().flat_map(|(out, indices)| {
            let columns = group
                .chunks_exact(len)
                .zip(out.chunks_exact_mut(indices.len()));
            columns.map(move |(column, out)| (column, indices, out))
        });
        let gather = |(column, indices, out): (&[f64], &[u32], &mut [f64])| {
            for (out, indices) in out
                .as_chunks_mut::<4>()
                .0
                .iter_mut()
                .zip(indices.as_chunks().0)
            {
                *out = indices.map(|index: u32| column[index as usize]);
            }
            Ok(())
        };
        match group.len() > PARALLEL_SPLIT_THRESHOLD {
            true => self.runtime.for_each(tasks, gather),
            false => tasks.into_iter().try_for_each(gather),
        }
    }
}
