//! SIMD kernels for one k-d split: choosing the column, selecting the pivot and partitioning.

use fearless_simd::prelude::*;

use super::lanes::FANOUT;
use crate::simd::{count_true, iter_offsets, load, store, write_set_bit_indices};

/// Returns the column with the largest variance in a sample of its `len` values.
///
/// # Preconditions
///
/// `len` is a positive multiple of [`FANOUT`], and `coordinates` holds whole columns.
#[inline(always)]
pub(super) fn find_max_variance_column<S: Simd>(
    simd: S,
    coordinates: &[f64],
    len: usize,
) -> &[f64] {
    const RUN_LEN: usize = 8;
    const MAX_RUNS: usize = 16;
    debug_assert!(len > 0 && len.is_multiple_of(FANOUT) && coordinates.len().is_multiple_of(len));
    let run_count = MAX_RUNS.min(len / RUN_LEN);
    let stride = len / RUN_LEN / run_count * RUN_LEN;
    let zero = S::f64s::splat(simd, 0.0);
    let (mut best_column, mut max_variance) = (0, -1.0);
    for (j, column) in coordinates.chunks_exact(len).enumerate() {
        let (mut sum, mut squares) = (zero, zero);
        for run in 0..run_count {
            for values in column[run * stride..][..RUN_LEN].chunks_exact(S::f64s::LEN) {
                let offsets = S::f64s::from_slice(simd, values) - column[0];
                let offsets = offsets.simd_lt(f64::INFINITY).select(offsets, zero);
                sum += offsets;
                squares = offsets.mul_add(offsets, squares);
            }
        }
        let variance =
            squares.reduce_sum() * (run_count * RUN_LEN) as f64 - sum.reduce_sum().powi(2);
        (best_column, max_variance) = std::hint::select_unpredictable(
            variance > max_variance,
            (j, variance),
            (best_column, max_variance),
        );
    }
    &coordinates[best_column * len..][..len]
}

/// Returns the key at `rank` in sorted order, counted from 0, and the number of equal keys before
/// that rank.
///
/// # Preconditions
///
/// `keys` has no NaN, its length is a multiple of the lane count, and `rank` is less than its
/// length. `scratch` is at least twice as long.
///
/// # References
///
/// - C. A. R. Hoare (1961). Algorithm 65: Find. *Communications of the ACM* 4(7).
#[inline(always)]
pub(super) fn quickselect<S: Simd>(
    simd: S,
    keys: &[f64],
    mut rank: usize,
    scratch: &mut [f64],
) -> (f64, usize) {
    let lanes = S::f64s::LEN;
    debug_assert!(rank < keys.len() && keys.len().is_multiple_of(lanes));
    debug_assert!(scratch.len() >= 2 * keys.len() && !keys.iter().any(|key| key.is_nan()));
    let (mut front, mut back) = scratch.split_at_mut(scratch.len() / 2);
    let (mut len, mut first_round, mut random) = (keys.len(), true, keys.len() as u32);
    loop {
        let keys = if first_round { keys } else { &*front };
        let keys = &keys[..len.next_multiple_of(lanes)];
        let [a, b, c] = std::array::from_fn(|_| {
            random = random.wrapping_mul(0x9E37_79B1).wrapping_add(1);
            keys[((u64::from(random) * len as u64) >> 32) as usize]
        });
        let pivot = a.min(b).max(a.max(b).min(c));
        let (mut below, mut above) = (0, 0);
        for keys in keys.chunks_exact(lanes) {
            let keys = S::f64s::from_slice(simd, keys);
            below += count_true(keys.simd_lt(pivot));
            above += count_true(keys.simd_gt(pivot));
        }
        if (below..len - above).contains(&rank) {
            return (pivot, rank - below);
        }
        // A sign selects the side, because a branch would be unpredictable.
        let sign = if rank < below { 1.0 } else { -1.0 };
        rank -= if rank < below { 0 } else { len - above };
        len = 0;
        for keys in keys.chunks_exact(lanes) {
            let keys = S::f64s::from_slice(simd, keys);
            let is_kept = (keys * sign).simd_lt(pivot * sign);
            store(keys.compress(is_kept), back, len);
            len += count_true(is_kept);
        }
        // Pad the last vector with NaN, which is neither below nor above any pivot.
        if let Some(rest) = back.get_mut(len..len + lanes) {
            rest.fill(f64::NAN);
        } else {
            back[len..].fill(f64::NAN);
        }
        (front, back, first_round) = (back, front, false);
    }
}

/// Writes to `left` the indices of the keys below `pivot` and of `equal_on_left` keys equal to it,
/// and to `right` all other indices.
///
/// # Preconditions
///
/// `keys.len()` is a multiple of [`FANOUT`], and each output has 16 elements of padding.
#[inline(always)]
pub(super) fn partition_indices<S: Simd>(
    simd: S,
    keys: &[f64],
    (pivot, mut equal_on_left): (f64, usize),
    (left, right): (&mut [u32], &mut [u32]),
) {
    debug_assert!(
        keys.len().is_multiple_of(FANOUT) && left.len() + right.len() >= keys.len() + 2 * FANOUT
    );
    let mut left_count = 0;
    for start in iter_offsets(keys.len(), FANOUT) {
        let keys = &keys[start..start + FANOUT];
        let (mut below, mut at_pivot) = (0, 0);
        for offset in iter_offsets(FANOUT, S::f64s::LEN) {
            let keys: S::f64s = load(simd, keys, offset);
            below |= (keys.simd_lt(pivot).to_bitmask() << offset) as u16;
            if equal_on_left > 0 {
                at_pivot |= (keys.simd_eq(pivot).to_bitmask() << offset) as u16;
            }
        }
        while at_pivot.count_ones() as usize > equal_on_left {
            at_pivot &= at_pivot - 1;
        }
        equal_on_left -= at_pivot.count_ones() as usize;
        write_set_bit_indices(simd, !(below | at_pivot), start, right, start - left_count);
        left_count += write_set_bit_indices(simd, below | at_pivot, start, left, left_count);
    }
}
