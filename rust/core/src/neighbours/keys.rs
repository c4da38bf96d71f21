//! The 32-bit sort keys of candidates: a quantised distance in the high bits, and the candidate's
//! slot in the low bits.

use fearless_simd::prelude::*;

use super::candidates::Candidates;
use super::sort::sort_keys;
use crate::simd::{iter_offsets, lane_indices, load, store};

/// Distances are converted through `f32`, which represents multiples of 1/2 exactly up to this many
/// bits.
pub(super) const MAX_DISTANCE_BITS: u32 = 23;

/// Writes one key for each candidate, and pads with `u32::MAX` to the end of the last vector and
/// for one more vector.
///
/// # Preconditions
///
/// Every slot fits in `slot_bits` bits, which leave at most [`MAX_DISTANCE_BITS`] of 31 for the
/// distance. `keys` has space for the padding.
#[inline(always)]
pub(super) fn write_keys<S: Simd>(
    simd: S,
    candidates: &Candidates,
    slot_bits: u32,
    radius: f64,
    keys: &mut [u32],
) {
    let (lanes, len) = (S::u32s::LEN, candidates.len);
    let padded = len.next_multiple_of(lanes);
    debug_assert!(len <= 1 << slot_bits && 31 - slot_bits <= MAX_DISTANCE_BITS);
    debug_assert!(keys.len() >= padded + lanes);
    let scale = f64::from(1u32 << (31 - slot_bits)) / radius.max(1e-290);
    let padding = S::u32s::splat(simd, u32::MAX);
    for offset in iter_offsets(len, lanes) {
        let low: S::f64s = load(simd, &candidates.distances, offset);
        let high: S::f64s = load(simd, &candidates.distances, offset + lanes / 2);
        let rounded: S::u32s = (low * scale)
            .narrow(high * scale)
            .to_int::<S::i32s>()
            .bitcast();
        let slots = lane_indices(simd) + offset as u32;
        let vector = slots
            .simd_lt(len as u32)
            .select((rounded << slot_bits) | slots, padding);
        store(vector, keys, offset);
    }
    store(padding, keys, padded);
}

/// Sorts the first `len` keys, most of which have the maximum distance. Those are already in order,
/// so only the others are sorted.
///
/// # Preconditions
///
/// The keys are in slot order. `keys` is padded to a whole number of vectors, and `scratch` has at
/// least `len` elements.
#[inline(never)]
pub(super) fn sort_below_max_distance<S: Simd>(
    simd: S,
    keys: &mut [u32],
    len: usize,
    slot_bits: u32,
    scratch: &mut [u32],
) {
    debug_assert!(keys[..len].is_sorted_by_key(|key| key & ((1 << slot_bits) - 1)));
    debug_assert!(keys.len() >= len.next_multiple_of(S::u32s::LEN) && scratch.len() >= len);
    let max_distance_key = keys[..len]
        .iter()
        .fold(0, |max_distance_key, &key| key.max(max_distance_key))
        >> slot_bits
        << slot_bits;
    let (mut lower_count, mut upper_count) = (0, 0);
    for index in 0..len {
        let key = keys[index];
        (keys[lower_count], scratch[upper_count]) = (key, key);
        (lower_count, upper_count) = (
            lower_count + usize::from(key < max_distance_key),
            upper_count + usize::from(key >= max_distance_key),
        );
    }
    let padded = lower_count.next_multiple_of(S::u32s::LEN);
    keys[lower_count..padded].fill(u32::MAX);
    sort_keys(simd, &mut keys[..padded]);
    keys[lower_count..len].copy_from_slice(&scratch[..upper_count]);
}

/// Requantises a `run` of keys over its own range of distances, and sorts the new keys.
///
/// # Preconditions
///
/// `run` is not empty, and `scratch` holds it when padded to a whole number of vectors.
#[inline(always)]
pub(super) fn sort_rescaled<S: Simd>(
    simd: S,
    run: &mut [u32],
    distance: impl Fn(u32) -> f64,
    slot_bits: u32,
    scratch: &mut [u32],
) {
    // Non-negative floats have the same order as their bits.
    debug_assert!(!run.is_empty() && scratch.len() >= run.len().next_multiple_of(S::u32s::LEN));
    let bits = |&key: &u32| distance(key).to_bits();
    let (min_bits, max_bits) = run
        .iter()
        .map(bits)
        .fold((u64::MAX, 0), |(min_bits, max_bits), x| {
            (x.min(min_bits), x.max(max_bits))
        });
    let Some(top_bit) = (max_bits - min_bits).highest_one() else {
        return;
    };
    let shift = (top_bit + 1).saturating_sub(31 - slot_bits);
    let keys = &mut scratch[..run.len().next_multiple_of(S::u32s::LEN)];
    keys[run.len()..].fill(u32::MAX);
    for (new_key, key) in keys.iter_mut().zip(&*run) {
        *new_key =
            (((bits(key) - min_bits) >> shift) as u32) << slot_bits | key & ((1 << slot_bits) - 1);
    }
    sort_keys(simd, keys);
    run.copy_from_slice(&keys[..run.len()]);
}
