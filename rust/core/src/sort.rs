//! Sorting and selection by a float key. Sorts run in parallel, in tasks short enough to be
//! interrupted promptly.

use crate::{Result, Runtime};

/// Returns an integer with the same order as `value` under `f64::total_cmp`.
pub(crate) fn to_ordered_bits(value: f64) -> i64 {
    flip_if_negative(value.to_bits() as i64)
}

/// The inverse of [`to_ordered_bits`].
pub(crate) fn from_ordered_bits(bits: i64) -> f64 {
    f64::from_bits(flip_if_negative(bits) as u64)
}

/// Inverts all bits except the sign bit if `bits` is negative.
fn flip_if_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// Sorts `items` by `key`: partitions at the median, and sorts the halves in parallel. The sort is
/// unstable.
///
/// # Preconditions
///
/// `key` returns the same value each time for an item.
pub(crate) fn sort_by_key<T: Send>(
    items: &mut [T],
    key: &(impl Fn(&T) -> i64 + Sync),
    runtime: &Runtime,
) -> Result<()> {
    if items.len() <= 1 << 14 {
        items.sort_unstable_by_key(key);
        debug_assert!(items.is_sorted_by_key(key), "key must be deterministic");
        return Ok(());
    }
    let (low, _, high) = items.select_nth_unstable_by_key(items.len() / 2, key);
    runtime.join(
        || sort_by_key(low, key, runtime),
        || sort_by_key(high, key, runtime),
    )
}

/// Returns the lower `probability` quantile of `values`, or `None` if there are none. Reorders
/// `values`.
///
/// # Preconditions
///
/// `probability` is between 0 and 1.
pub(crate) fn select_quantile(values: &mut [f64], probability: f64) -> Option<f64> {
    debug_assert!((0.0..=1.0).contains(&probability));
    let index = (values.len().checked_sub(1)? as f64 * probability) as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}
