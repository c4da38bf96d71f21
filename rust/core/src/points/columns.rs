//! Passes over whole columns: their ranges, and fitting and applying their transforms.

use super::MonotoneTransform;
use super::rows::{Rows, with_values};
use crate::error::require;
use crate::runtime::split_range;
use crate::sort::{from_ordered_bits, sort_by_key, to_ordered_bits};
use crate::{Result, Runtime, memory};

/// Returns each column's minimum and maximum, or an error if any value is not finite.
pub(super) fn compute_column_ranges(rows: Rows, runtime: &Runtime) -> Result<Vec<(f64, f64)>> {
    let column_count = rows.column_count();
    let empty_ranges = (vec![f64::MAX; column_count], vec![f64::MIN; column_count]);
    let mut thread_ranges = vec![empty_ranges; runtime.thread_count()];
    let tasks = split_range(rows.len(), rows.rows_per_task());
    runtime.for_each_with_state(tasks, &mut thread_ranges, |thread_ranges, range| {
        // Work on local copies, to avoid false sharing between the threads' buffers.
        let (mut lows, mut highs) = thread_ranges.clone();
        let mut all_finite = true;
        with_values!(rows.values(), |values| {
            for row in values[range.start * column_count..range.end * column_count]
                .chunks_exact(column_count)
            {
                for ((&value, low), high) in row.iter().zip(&mut lows).zip(&mut highs) {
                    let value = f64::from(value);
                    all_finite &= value.is_finite();
                    *low = if value < *low { value } else { *low };
                    *high = if value > *high { value } else { *high };
                }
            }
        });
        require!(
            all_finite,
            "every value must be finite, got NaN or infinity"
        );
        *thread_ranges = (lows, highs);
        Ok(())
    })?;
    let column = |j: usize| {
        let widen = |(low, high): (f64, f64), (lows, highs): &(Vec<f64>, Vec<f64>)| {
            (low.min(lows[j]), high.max(highs[j]))
        };
        thread_ranges.iter().fold((f64::MAX, f64::MIN), widen)
    };
    Ok((0..column_count).map(column).collect())
}

/// Fits the scaled space: one transform for each column of `rows`. Columns that are set in
/// `passthrough` get the identity.
pub fn fit_transforms(
    rows: Rows,
    passthrough: &[bool],
    runtime: &Runtime,
) -> Result<Vec<MonotoneTransform>> {
    compute_column_ranges(rows, runtime)?;
    let (len, column_count) = (rows.len(), rows.column_count());
    let scaled_columns: Vec<usize> = (0..column_count)
        .filter(|&j| passthrough.get(j) != Some(&true))
        .collect();
    // A task reads up to eight columns, which is one cache line of a wide row.
    let columns_per_task = (scaled_columns.len() / (4 * runtime.thread_count())).clamp(1, 8);
    let fitted = runtime.map(scaled_columns.chunks(columns_per_task), |group| {
        let mut keys = memory::allocate_zeroed::<i64>(len * group.len())?;
        with_values!(rows.values(), |values| {
            for (i, row) in values.chunks_exact(column_count).enumerate() {
                for (slot, &j) in group.iter().enumerate() {
                    // Adding 0.0 converts -0.0 to 0.0.
                    keys[slot * len + i] = to_ordered_bits(f64::from(row[j]) + 0.0);
                }
            }
        });
        let fit = |keys: &mut [i64]| {
            runtime.check_interrupt()?;
            sort_by_key(keys, &|&key| key, runtime)?;
            keys.iter_mut()
                .for_each(|key| *key = from_ordered_bits(*key).to_bits() as i64);
            Ok(MonotoneTransform::fit(bytemuck::cast_slice(keys)))
        };
        keys.chunks_mut(len).map(fit).collect::<Result<Vec<_>>>()
    })?;
    let mut transforms = vec![MonotoneTransform::default(); column_count];
    for (j, transform) in scaled_columns.into_iter().zip(fitted.into_iter().flatten()) {
        transforms[j] = transform;
    }
    Ok(transforms)
}

/// Applies one transform to each column of `rows`, and returns the coordinates in row-major order.
pub fn apply_transforms(
    rows: Rows,
    transforms: &[MonotoneTransform],
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    let (column_count, values_per_task) = (
        rows.column_count(),
        rows.rows_per_task() * rows.column_count(),
    );
    require!(
        column_count == transforms.len(),
        "the space was fitted to {} columns, got {column_count}",
        transforms.len()
    );
    let mut coordinates = memory::allocate_zeroed(rows.len() * column_count)?;
    with_values!(rows.values(), |values| {
        let tasks = coordinates
            .chunks_mut(values_per_task)
            .zip(values.chunks(values_per_task));
        runtime.for_each(tasks, |(coordinates, values): (&mut [f64], _)| {
            for ((coordinate, &value), transform) in coordinates
                .iter_mut()
                .zip(values)
                .zip(transforms.iter().cycle())
            {
                *coordinate = transform.apply(f64::from(value));
            }
            Ok(())
        })?;
    });
    Ok(coordinates)
}
