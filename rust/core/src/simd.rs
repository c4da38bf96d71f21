//! Helpers for the SIMD kernels.
//!
//! Kernels index their slices instead of zipping chunks, because the compiler does not reliably
//! inline iterator adapters into a function that has more target features than they do.

use fearless_simd::{f64x4, prelude::*, u32x8};

/// Loads the vector that starts at `values[offset]`. Panics if it extends past the slice.
#[inline(always)]
pub(crate) fn load<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], offset: usize) -> V {
    V::from_slice(simd, &values[offset..offset + V::LEN])
}

/// Stores `vector` starting at `values[offset]`. Panics if it extends past the slice.
#[inline(always)]
pub(crate) fn store<S: Simd, V: SimdBase<S>>(vector: V, values: &mut [V::Element], offset: usize) {
    vector.store_slice(&mut values[offset..offset + V::LEN]);
}

/// Iterates over the offsets `0, stride, 2 * stride, ...` that are less than `len`.
#[inline(always)]
pub(crate) fn iter_offsets(len: usize, stride: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(stride)).map(move |i| i * stride)
}

/// The vector `[0, 1, 2, ...]`.
#[inline(always)]
pub(crate) fn lane_indices<S: Simd>(simd: S) -> S::u32s {
    load(
        simd,
        &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
        0,
    )
}

/// Counts the true lanes of `mask`.
#[inline(always)]
pub(crate) fn count_true<S: Simd>(mask: impl SimdMask<S>) -> usize {
    mask.to_bitmask().count_ones() as usize
}

/// Iterates over the indices of the set bits, in ascending order.
#[inline(always)]
pub(crate) fn iter_set_bits(mut bits: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = bits.lowest_one().map(|index| index as usize);
        bits &= bits.wrapping_sub(1);
        index
    })
}

/// For each byte, the indices of its set bits. On most processors a table lookup is faster than
/// `compress`.
#[repr(align(64))]
struct SetBitTable([[u32; 8]; 256]);

static SET_BIT_INDICES: SetBitTable = {
    let (mut indices, mut byte) = ([[0; 8]; 256], 0usize);
    while byte < 256 {
        let (mut bits, mut count) = (byte, 0);
        while bits != 0 {
            indices[byte][count] = bits.trailing_zeros();
            (bits, count) = (bits & (bits - 1), count + 1);
        }
        byte += 1;
    }
    SetBitTable(indices)
};

/// Writes `base + i` for each set bit `i` of `bits`, starting at `values[offset]`, and returns the
/// number of set bits. The rest of `values[offset..offset + 16]` may be overwritten.
///
/// # Preconditions
///
/// `values` has at least `offset + 16` elements, and `base + 15` fits in a `u32`.
#[inline(always)]
pub(crate) fn write_set_bit_indices<S: Simd>(
    simd: S,
    bits: u16,
    base: usize,
    values: &mut [u32],
    offset: usize,
) -> usize {
    debug_assert!(offset + 16 <= values.len());
    debug_assert!(u32::try_from(base + 15).is_ok());
    let (values, [low, high]) = (&mut values[offset..offset + 16], bits.to_le_bytes());
    let indices =
        |byte: u8| u32x8::load_array(simd, SET_BIT_INDICES.0[usize::from(byte)]) + base as u32;
    store(indices(low), values, 0);
    store(indices(high) + 8, values, low.count_ones() as usize);
    bits.count_ones() as usize
}

/// Returns the squared distances from one point to four others, which share its loads and the
/// horizontal sums.
///
/// # Preconditions
///
/// All five slices have the same length. This is also asserted in release builds, where it removes
/// bounds checks.
#[inline(always)]
pub(crate) fn compute_squared_distances<S: Simd>(
    simd: S,
    from: &[f64],
    to: [&[f64]; 4],
) -> f64x4<S> {
    let dimension = from.len();
    assert!(to.iter().all(|to| to.len() == dimension));
    let mut total = f64x4::splat(simd, 0.0);
    if dimension >= 4 {
        let mut sums = [total; 4];
        for offset in iter_offsets(dimension / 4 * 4, 4) {
            let from: f64x4<S> = load(simd, from, offset);
            for i in 0..4 {
                let difference = from - load::<S, f64x4<S>>(simd, to[i], offset);
                sums[i] = difference.mul_add(difference, sums[i]);
            }
        }
        let ((a, c), (b, d)) = (
            add_halves(sums[0], sums[2]).split(),
            add_halves(sums[1], sums[3]).split(),
        );
        total = a.zip_low(b).combine(c.zip_low(d)) + a.zip_high(b).combine(c.zip_high(d));
    }
    for j in dimension / 4 * 4..dimension {
        let difference = f64x4::from_fn(simd, |i| to[i][j]) - from[j];
        total = difference.mul_add(difference, total);
    }
    total
}

/// Returns the sum of the two halves of `a`, concatenated with that of `b`.
#[inline(always)]
fn add_halves<S: Simd>(a: f64x4<S>, b: f64x4<S>) -> f64x4<S> {
    let ((a_low, a_high), (b_low, b_high)) = (a.split(), b.split());
    a_low.combine(b_low) + a_high.combine(b_high)
}
