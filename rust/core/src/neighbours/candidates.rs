//! An engine's output for one query: every point within some radius, in any order.

use fearless_simd::{f64x4, prelude::*};

use super::ties::TIE_RADIUS_FACTOR;
use crate::points::UniquePoint;
use crate::simd::{count_true, iter_offsets, load, store};
use crate::{Result, memory};

/// Extra capacity past the end, so that a whole vector of any width can be loaded or stored.
pub(super) const PADDING: usize = 16;

/// Unique points and their exact squared distances from a query.
#[derive(Default)]
pub(crate) struct Candidates {
    pub(super) distances: Vec<f64>,
    /// The bits of each [`UniquePoint`].
    pub(super) point_bits: Vec<u64>,
    pub(super) len: usize,
    /// Whether the distances decrease and then increase, as they do along one sorted column.
    pub(super) is_bitonic: bool,
}

impl Candidates {
    pub fn new_bitonic() -> Self {
        Self {
            is_bitonic: true,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Reserves capacity for `additional` more points, plus [`PADDING`].
    #[inline(always)]
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        match self.len + additional + PADDING {
            capacity if capacity > self.point_bits.len() => self.grow(2 * capacity),
            _ => Ok(()),
        }
    }

    /// Whether `additional` more points fit, with [`PADDING`] after them.
    fn has_capacity(&self, additional: usize) -> bool {
        self.len + additional + PADDING <= self.point_bits.len()
    }

    #[cold]
    fn grow(&mut self, capacity: usize) -> Result<()> {
        memory::resize(&mut self.distances, capacity)?;
        memory::resize(&mut self.point_bits, capacity)
    }

    #[inline(always)]
    pub fn push(&mut self, distance: f64, point: UniquePoint) {
        self.distances[self.len] = distance;
        self.point_bits[self.len] = point.0;
        self.len += 1;
    }

    /// Replaces the contents with `point_bits`, and returns their squared distances for the caller
    /// to fill in.
    #[inline(always)]
    pub fn reset_to(&mut self, point_bits: &[u64]) -> Result<&mut [f64]> {
        self.clear();
        self.reserve(point_bits.len())?;
        self.len = point_bits.len();
        self.point_bits[..self.len].copy_from_slice(point_bits);
        Ok(&mut self.distances[..self.len])
    }

    /// Removes the points from index `start` on for which `predicate(index, point)` is false.
    #[inline(always)]
    pub fn retain_from(&mut self, start: usize, predicate: impl Fn(usize, UniquePoint) -> bool) {
        let mut kept_count = start;
        for index in start..self.len {
            let (distance, point) = (self.distances[index], self.point_bits[index]);
            (self.distances[kept_count], self.point_bits[kept_count]) = (distance, point);
            kept_count += usize::from(predicate(index, UniquePoint(point)));
        }
        self.len = kept_count;
    }

    /// Appends the points whose squared `distances` are at most `radius`.
    ///
    /// # Preconditions
    ///
    /// `distances` and `point_bits` have the same length, and the caller has reserved that much
    /// capacity.
    #[inline(always)]
    pub fn extend_within<S: Simd>(
        &mut self,
        simd: S,
        distances: &[f64],
        point_bits: &[u64],
        radius: f64,
    ) {
        debug_assert_eq!(distances.len(), point_bits.len());
        debug_assert!(self.has_capacity(distances.len()));
        let vectorised_len = distances.len() / S::f64s::LEN * S::f64s::LEN;
        for offset in iter_offsets(vectorised_len, S::f64s::LEN) {
            let vector: S::f64s = load(simd, distances, offset);
            let is_within = vector.simd_le(radius);
            store(vector.compress(is_within), &mut self.distances, self.len);
            store(
                load::<S, S::u64s>(simd, point_bits, offset).compress(is_within),
                &mut self.point_bits,
                self.len,
            );
            self.len += count_true(is_within);
        }
        for offset in
            (vectorised_len..distances.len()).filter(|&offset| distances[offset] <= radius)
        {
            self.push(distances[offset], UniquePoint(point_bits[offset]));
        }
    }

    /// Counts the points within the squared `radius`.
    #[inline(always)]
    pub fn count_within(&self, radius: f64) -> usize {
        let distances = self.distances[..self.len].iter();
        distances
            .map(|&distance| usize::from(distance <= radius))
            .sum()
    }

    /// The largest squared distance.
    pub fn max_distance(&self) -> f64 {
        let bits = self.distances[..self.len].iter().map(|x| x.to_bits());
        f64::from_bits(bits.max().unwrap_or(0))
    }

    /// Appends those of `count` points that are within the squared `radius`, and returns the number
    /// rejected.
    ///
    /// `compute_chunk(i)` returns the squared distances and the bits of points `i..i + 4`. Its
    /// values past `count` are ignored.
    ///
    /// # Preconditions
    ///
    /// The capacity suffices for `count` more points, rounded up to a multiple of [`PADDING`].
    #[inline(always)]
    pub fn push_within<S: Simd>(
        &mut self,
        simd: S,
        (count, radius): (usize, f64),
        compute_chunk: impl Fn(usize) -> (f64x4<S>, [u64; 4]),
    ) -> usize {
        let capacity = count.next_multiple_of(PADDING);
        debug_assert!(self.len + capacity <= self.point_bits.len());
        let distances = &mut self.distances[self.len..][..capacity];
        let point_bits = &mut self.point_bits[self.len..][..capacity];
        for offset in iter_offsets(count, 4) {
            let (vector, chunk_points) = compute_chunk(offset);
            store(vector, distances, offset);
            point_bits[offset..offset + 4].copy_from_slice(&chunk_points);
        }
        // Swap-remove from the end, so that the point that fills a hole is known to be within the
        // radius.
        let mut kept_count = count;
        for start in (0..capacity / PADDING).rev().map(|batch| batch * PADDING) {
            let mut outside_mask = 0;
            for offset in iter_offsets(PADDING, S::f64s::LEN) {
                let vector: S::f64s = load(simd, distances, start + offset);
                outside_mask |= vector.simd_gt(radius).to_bitmask() << offset;
            }
            outside_mask &= (1 << (count - start).min(PADDING)) - 1;
            while let Some(last) = outside_mask.highest_one() {
                let hole = start + last as usize;
                (outside_mask, kept_count) = (outside_mask ^ (1 << last), kept_count - 1);
                (distances[hole], point_bits[hole]) =
                    (distances[kept_count], point_bits[kept_count]);
            }
        }
        self.len += kept_count;
        count - kept_count
    }

    /// Removes distant points. Keeps the `required_count` nearest, their ties, and at most about
    /// `slack` more. Returns the new squared radius, within which no point was removed.
    ///
    /// # Preconditions
    ///
    /// All candidates are within the squared `radius`, there are more than `required_count` of
    /// them, and [`PADDING`] is reserved after them.
    #[inline(always)]
    pub fn shrink_radius<S: Simd>(
        &mut self,
        simd: S,
        required_count: usize,
        slack: usize,
        radius: f64,
    ) -> f64 {
        debug_assert!(self.len > required_count && self.has_capacity(0));
        debug_assert_eq!(self.count_within(radius), self.len);
        self.distances[self.len..][..PADDING].fill(f64::INFINITY);
        let radius = radius.min(
            TIE_RADIUS_FACTOR
                * match required_count {
                    2 => self.find_min_positive_distance(simd),
                    _ => self.interpolate_radius(simd, required_count, slack, radius),
                },
        );
        let (distances, point_bits) = (&mut self.distances[..], &mut self.point_bits[..]);
        let (lanes, mut kept_count) = (S::f64s::LEN, 0);
        // Load in batches, because each store's address depends on a comparison and would stall
        // later loads.
        for start in iter_offsets(self.len, PADDING) {
            let chunk_distances: [f64; PADDING] = distances.as_chunks().0[start / PADDING];
            let chunk_points: [u64; PADDING] = point_bits.as_chunks().0[start / PADDING];
            for offset in iter_offsets(PADDING, lanes) {
                let vector: S::f64s = load(simd, &chunk_distances, offset);
                let is_within = vector.simd_le(radius);
                store(vector.compress(is_within), distances, kept_count);
                store(
                    load::<S, S::u64s>(simd, &chunk_points, offset).compress(is_within),
                    point_bits,
                    kept_count,
                );
                kept_count += count_true(is_within);
            }
        }
        debug_assert!(kept_count >= required_count.min(self.len) || required_count == 2);
        self.len = kept_count;
        radius
    }

    /// Returns the smallest positive squared distance. With the query's own point, at least two
    /// points are within it.
    #[inline(always)]
    fn find_min_positive_distance<S: Simd>(&self, simd: S) -> f64 {
        let mut nearest = S::f64s::splat(simd, f64::MAX);
        for offset in iter_offsets(self.len, S::f64s::LEN) {
            let distances: S::f64s = load(simd, &self.distances, offset);
            nearest = distances
                .simd_gt(0.0)
                .select(nearest.min(distances), nearest);
        }
        nearest.reduce_min()
    }

    /// Returns a squared radius that contains `required_count` points or slightly more, by the
    /// method of false position.
    #[inline(always)]
    fn interpolate_radius<S: Simd>(
        &self,
        simd: S,
        required_count: usize,
        slack: usize,
        radius: f64,
    ) -> f64 {
        let radius = if radius == f64::MAX {
            self.max_distance()
        } else {
            radius
        };
        let (mut low, mut high) = ((0.0, 0), (radius, self.len));
        let target = (required_count + slack / 2) as f64 + 0.5;
        for _ in 0..6 {
            let fraction = (target - low.1 as f64) / (high.1 - low.1) as f64;
            // Near the centre, the count grows faster than the squared radius.
            let fraction = if low.1 == 0 {
                fraction.sqrt()
            } else {
                fraction
            };
            let trial_radius = low.0 + (high.0 - low.0) * fraction;
            let mut count_within = 0;
            for offset in iter_offsets(self.len, S::f64s::LEN) {
                count_within += count_true(
                    load::<S, S::f64s>(simd, &self.distances, offset).simd_le(trial_radius),
                );
            }
            *(if count_within < required_count {
                &mut low
            } else {
                &mut high
            }) = (trial_radius, count_within);
            if high.1 <= required_count + slack {
                break;
            }
        }
        match high.1 > required_count * 3 / 2 + slack {
            true => self.select_nth_distance(required_count),
            false => high.0,
        }
    }

    /// Returns the `n`-th smallest squared distance, counted from 1. This is the slow, exact
    /// fallback for distances so skewed that interpolation does not converge.
    #[cold]
    fn select_nth_distance(&self, n: usize) -> f64 {
        let mut distances = self.distances[..self.len].to_vec();
        *distances.select_nth_unstable_by(n - 1, f64::total_cmp).1
    }
}
