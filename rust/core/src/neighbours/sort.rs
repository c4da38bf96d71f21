//! A bitonic sorting network on vectors of keys. No branch depends on the keys.
//!
//! Every comparator moves the smaller key to the lower index. Indices past the end therefore behave
//! as if they held `u32::MAX`, and any whole number of vectors can be sorted.
//!
//! # References
//!
//! - K. E. Batcher (1968). Sorting networks and their applications. *AFIPS Spring Joint Computer
//!   Conference*.

use fearless_simd::prelude::*;

use crate::simd::{iter_offsets, load, store};

/// The maximum number of vectors that are sorted in registers. Longer runs are merged in memory.
const MAX_REGISTER_VECTORS: usize = 8;

/// Sorts `keys` in ascending order.
///
/// # Preconditions
///
/// `keys.len()` is a multiple of the lane count.
#[inline(never)]
pub(crate) fn sort_keys<S: Simd>(simd: S, keys: &mut [u32]) {
    let lanes = S::u32s::LEN;
    debug_assert!(keys.len().is_multiple_of(lanes));
    simd.vectorize(
        #[inline(always)]
        || {
            for start in iter_offsets(keys.len(), MAX_REGISTER_VECTORS * lanes) {
                let keys = &mut keys[start..];
                match keys.len() / lanes {
                    1 => sort_in_registers::<S, 1>(simd, keys),
                    2 => sort_in_registers::<S, 2>(simd, keys),
                    3 => sort_in_registers::<S, 3>(simd, keys),
                    4 => sort_in_registers::<S, 4>(simd, keys),
                    5 => sort_in_registers::<S, 5>(simd, keys),
                    6 => sort_in_registers::<S, 6>(simd, keys),
                    7 => sort_in_registers::<S, 7>(simd, keys),
                    _ => sort_in_registers::<S, MAX_REGISTER_VECTORS>(simd, keys),
                }
            }
            let mut run_len = MAX_REGISTER_VECTORS * lanes;
            while run_len < keys.len() {
                merge_runs(simd, keys, run_len, true);
                run_len *= 2;
            }
        },
    );
}

/// Sorts bitonic `keys`, which need only the network's final merge.
///
/// # Preconditions
///
/// `keys.len()` is a multiple of the lane count. The distances behind the keys decrease and then
/// increase. Keys of equal quantised distance may be in any order, and may remain so: the ranker
/// resolves them as near ties.
#[inline(always)]
pub(super) fn sort_bitonic<S: Simd>(simd: S, keys: &mut [u32]) {
    debug_assert!(keys.len().is_multiple_of(S::u32s::LEN));
    merge_runs(simd, keys, keys.len().next_power_of_two() / 2, false);
}

/// Sorts the first `N` vectors of `keys`. Because `N` is constant, every loop unrolls and the
/// vectors stay in registers.
///
/// # Preconditions
///
/// `N` is at most [`MAX_REGISTER_VECTORS`], and `keys` holds at least `N` vectors.
#[inline(always)]
fn sort_in_registers<S: Simd, const N: usize>(simd: S, keys: &mut [u32]) {
    let lanes = S::u32s::LEN;
    debug_assert!(N <= MAX_REGISTER_VECTORS && keys.len() >= N * lanes);
    let keys = &mut keys[..N * lanes];
    let mut vectors = [S::u32s::splat(simd, 0); N];
    for (i, vector) in vectors.iter_mut().enumerate() {
        *vector = load(simd, keys, i * lanes);
    }
    macro_rules! lanewise {
        ($($flip:literal)*) => {$(
            for vector in &mut vectors {
                *vector = compare_exchange_lanes::<S, $flip>(simd, *vector);
            }
        )*};
    }
    lanewise!(1 3 1);
    if lanes >= 8 {
        lanewise!(7 2 1);
    }
    if lanes >= 16 {
        lanewise!(15 4 2 1);
    }
    macro_rules! merge {
        ($run_len:literal; $($stride:literal)*) => {
            if N > $run_len {
                compare_exchange_vectors::<S, N>(&mut vectors, 2 * $run_len - 1, true);
                $(compare_exchange_vectors::<S, N>(&mut vectors, $stride, false);)*
                lanewise!(8 4 2 1);
            }
        };
    }
    merge!(1;);
    merge!(2; 1);
    merge!(4; 2 1);
    for (i, &vector) in vectors.iter().enumerate() {
        store(vector, keys, i * lanes);
    }
}

/// Applies a comparator to each pair of vectors `i` and `i ^ flip`.
#[inline(always)]
fn compare_exchange_vectors<S: Simd, const N: usize>(
    vectors: &mut [S::u32s; N],
    flip: usize,
    mirrored: bool,
) {
    for low in 0..N {
        let high = low ^ flip;
        if low < high && high < N {
            (vectors[low], vectors[high]) =
                compute_min_max::<S>(vectors[low], vectors[high], mirrored);
        }
    }
}

/// Returns the lane-wise minimum and maximum. If `mirrored`, as in the first stage of a merge, each
/// lane is compared with the opposite lane of the other vector.
#[inline(always)]
fn compute_min_max<S: Simd>(a: S::u32s, b: S::u32s, mirrored: bool) -> (S::u32s, S::u32s) {
    match mirrored {
        true => (a.min(b.reverse()), a.reverse().max(b)),
        false => (a.min(b), a.max(b)),
    }
}

/// Merges each pair of adjacent runs of `run_len` keys.
///
/// # Preconditions
///
/// `run_len` is a power of two, and `keys.len()` is a multiple of the lane count. If `ascending`,
/// each run is sorted. Otherwise each pair of runs decreases and then increases.
#[inline(always)]
fn merge_runs<S: Simd>(simd: S, keys: &mut [u32], run_len: usize, ascending: bool) {
    let lanes = S::u32s::LEN;
    debug_assert!(run_len.is_power_of_two() && keys.len().is_multiple_of(lanes));
    debug_assert!(!ascending || keys.chunks(run_len).all(<[u32]>::is_sorted));
    let mut stride = run_len;
    while stride >= lanes {
        let (mirrored, mut high) = (ascending && stride == run_len, stride);
        while high < keys.len() {
            let low = high
                ^ if mirrored {
                    2 * run_len - lanes
                } else {
                    stride
                };
            let (a, b) =
                compute_min_max::<S>(load(simd, keys, low), load(simd, keys, high), mirrored);
            store(a, keys, low);
            store(b, keys, high);
            high = (high + lanes) | stride;
        }
        stride /= 2;
    }
    for offset in iter_offsets(keys.len(), lanes) {
        let mut vector = compare_exchange_lanes::<S, 8>(simd, load(simd, keys, offset));
        vector = compare_exchange_lanes::<S, 4>(simd, vector);
        vector = compare_exchange_lanes::<S, 2>(simd, vector);
        store(compare_exchange_lanes::<S, 1>(simd, vector), keys, offset);
    }
}

/// Applies a comparator to each pair of lanes `i` and `i ^ FLIP`. Does nothing if the vector has at
/// most `FLIP` lanes.
#[inline(always)]
fn compare_exchange_lanes<S: Simd, const FLIP: usize>(simd: S, keys: S::u32s) -> S::u32s {
    if FLIP >= S::u32s::LEN {
        return keys;
    }
    let (bytes, upper_lanes) = const {
        let (mut bytes, mut upper_lanes) = ([0; 64], 0);
        let mut byte = 0;
        while byte < 64 {
            bytes[byte] = (byte ^ (4 * FLIP)) as u8;
            upper_lanes |= ((byte / 4 > (byte / 4) ^ FLIP) as u64) << (byte / 4);
            byte += 1;
        }
        (bytes, upper_lanes)
    };
    let partners = keys.swizzle_dyn(S::u8s::from_slice(simd, &bytes[..S::u8s::LEN]));
    S::mask32s::from_bitmask(simd, upper_lanes).select(keys.max(partners), keys.min(partners))
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn sorts_any_whole_number_of_vectors() {
        for len in (16..=640).step_by(16) {
            let mut keys: Vec<u32> = (0..len)
                .map(|i: u32| i.wrapping_mul(0x9E37_79B1) % 500)
                .collect();
            let mut expected = keys.clone();
            expected.sort_unstable();
            dispatch!(Level::new(), simd => sort_keys(simd, &mut keys));
            assert_eq!(keys, expected);
        }
    }
}
