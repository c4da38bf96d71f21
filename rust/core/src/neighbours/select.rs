//! Multiple selection: finds the keys at a few widely spaced ranks without sorting the rest.
//!
//! A histogram locates the narrow key ranges that contain those ranks, and only these ranges are
//! sorted.

use fearless_simd::prelude::*;

use super::sort::sort_keys;
use crate::simd::{count_true, iter_offsets, load, store};

/// A key's high bits select its bin. Keys fall in the lower half of the bins, and padding in the
/// last bin.
const BIN_SHIFT: u32 = 23;
const BIN_COUNT: usize = 1 << (32 - BIN_SHIFT);

/// The maximum number of ranks to select. Each costs one comparison per key.
const MAX_RANKS: usize = 12;

/// Whether selection is faster than a full sort for these ascending `ranks`.
pub(super) fn is_faster_than_sort(ranks: &[usize]) -> bool {
    ranks.len() <= MAX_RANKS
        && ranks
            .last()
            .is_some_and(|&last| last >= 64 + 32 * ranks.len())
}

/// Writes to `sorted` the keys that a full sort would put at each of `ranks`, and at the indices on
/// either side. Overwrites `keys`.
///
/// # Preconditions
///
/// `ranks` is ascending, has at most [`MAX_RANKS`] elements, and lies in `1..len`. `keys` holds
/// `len` keys, padded with `u32::MAX` to a whole number of vectors, and has space for one more
/// vector. `sorted` is longer than `len`.
#[inline(always)]
pub(super) fn select_keys<S: Simd>(
    simd: S,
    keys: &mut [u32],
    len: usize,
    ranks: &[usize],
    sorted: &mut [u32],
) {
    let lanes = S::u32s::LEN;
    debug_assert!(ranks.len() <= MAX_RANKS && ranks.is_sorted());
    debug_assert!(ranks.iter().all(|rank| (1..len).contains(rank)));
    debug_assert!(keys.len() >= len + lanes && sorted.len() > len);
    debug_assert!(
        keys[len..len.next_multiple_of(lanes)]
            .iter()
            .all(|&key| key == u32::MAX)
    );
    let mut bins = [0u32; BIN_COUNT];
    for offset in iter_offsets(len, lanes) {
        for bin in (load::<S, S::u32s>(simd, keys, offset) >> BIN_SHIFT).to_array() {
            bins[bin as usize % BIN_COUNT] += 1;
        }
    }

    // Disjoint key ranges, each as (minimum key, width, rank of the first key, key count).
    let mut ranges = [(0, 0, 0, 0); MAX_RANKS];
    let (mut bin, mut cumulative_count) = (0, 0);
    for (range, &rank) in ranges.iter_mut().zip(ranks) {
        while cumulative_count + (bins[bin] as usize) < rank {
            (bin, cumulative_count) = (bin + 1, cumulative_count + bins[bin] as usize);
        }
        let (first_bin, first_rank) = (bin, cumulative_count);
        while cumulative_count < len.min(rank + 2) {
            (bin, cumulative_count) = (bin + 1, cumulative_count + bins[bin] as usize);
        }
        let width = ((bin - first_bin) as u32) << BIN_SHIFT;
        *range = (
            (first_bin as u32) << BIN_SHIFT,
            width,
            first_rank,
            cumulative_count - first_rank,
        );
    }
    let ranges = &ranges[..ranks.len()];

    let mut kept_count = 0;
    for offset in iter_offsets(len, lanes) {
        let vector: S::u32s = load(simd, keys, offset);
        let mut in_range = S::mask32s::splat(simd, false);
        for &(min_key, width, ..) in ranges {
            in_range |= (vector - min_key).simd_lt(width);
        }
        store(vector.compress(in_range), keys, kept_count);
        kept_count += count_true(in_range);
    }
    store(S::u32s::splat(simd, u32::MAX), keys, kept_count);
    sort_keys(simd, &mut keys[..kept_count.next_multiple_of(lanes)]);

    sorted[len] = u32::MAX;
    let mut start = 0;
    for &(.., first_rank, key_count) in ranges {
        sorted[first_rank..][..key_count].copy_from_slice(&keys[start..][..key_count]);
        start += key_count;
    }
}
