//! The search of a leaf's histogram for the split with the largest gain.

use std::f32::consts::FRAC_2_PI;

use super::BoostingOptions;
use super::columns::SampledColumn;
use super::histogram::{Sums, add, subtract};

/// A set of 256 bins or cells, as bits.
pub(super) type BitSet = [u8; 32];

/// The best split of a leaf. A gain of 0 means that there is none.
#[derive(Clone, Copy, Default)]
pub(super) struct Candidate {
    pub gain: f32,
    /// The index of the column within the sample.
    pub column: usize,
    /// The cells that move to the new leaf.
    pub moved_cells: BitSet,
    /// Whether those have at most half of the weight.
    pub is_moved_smaller: bool,
}

/// The criterion of the splits, and the buffers of their search.
pub(super) struct SplitSearch<const WIDTH: usize> {
    options: BoostingOptions,
    /// The expected gain of an arbitrary split, if the gradients were pure noise.
    pub noise_gain: f32,
    /// Each lane's cumulative sums over the cells.
    prefixes: [[f32; 256]; WIDTH],
}

impl<const WIDTH: usize> SplitSearch<WIDTH> {
    pub fn new(options: BoostingOptions) -> Self {
        Self {
            options,
            noise_gain: 0.0,
            prefixes: [[0.0; 256]; WIDTH],
        }
    }

    #[inline(always)]
    pub fn find_best(&mut self, columns: &[SampledColumn], histogram: &[Sums<WIDTH>]) -> Candidate {
        let (mut best, mut total) = (Candidate::default(), [0.0; WIDTH]);
        for &cell in &histogram[..columns[0].cell_count] {
            total = add(total, cell);
        }
        if total[WIDTH - 1] < 2.0 * self.options.min_leaf_weight {
            return best;
        }
        let (mut keys, mut sorted) = ([0; 256], [[0.0; WIDTH]; 256]);
        for (index, column) in columns.iter().enumerate() {
            let cells = &histogram[column.offset..][..column.cell_count];
            if column.is_categorical {
                let count = self.sort_categories(cells, total, &mut keys);
                for rank in 0..count {
                    sorted[rank] = cells[usize::from(keys[rank] as u8)];
                }
                let (gain, len, is_smaller) = self.scan(&sorted[..count], [0.0; WIDTH], total);
                // Sorting by the gradient finds 2/pi of the noise in each further category.
                let bias = FRAC_2_PI * count.saturating_sub(2) as f32 * self.noise_gain;
                let moved = keys[..len].iter().map(|&key| usize::from(key as u8));
                best.improve(gain - bias / (WIDTH - 1) as f32, index, moved, is_smaller);
                continue;
            }
            let (gain, len, is_smaller) = self.scan(&cells[1..], [0.0; WIDTH], total);
            best.improve(gain, index, 1..len + 1, is_smaller);
            if cells[0][WIDTH - 1] > 0.0 {
                let (gain, len, is_smaller) = self.scan(&cells[1..], cells[0], total);
                best.improve(gain, index, 0..len + 1, is_smaller);
            }
        }
        best
    }

    /// Finds the best prefix of `cells` to move, together with `moved`. Returns its gain, its
    /// length, and whether it has at most half of the weight.
    #[inline(always)]
    fn scan(
        &mut self,
        cells: &[Sums<WIDTH>],
        mut moved: Sums<WIDTH>,
        total: Sums<WIDTH>,
    ) -> (f32, usize, bool) {
        let (min_weight, penalty) = (self.options.min_leaf_weight, self.options.l2_penalty);
        let (prefixes, len) = (&mut self.prefixes, cells.len().min(256));
        for index in 0..len {
            moved = add(moved, cells[index]);
            for lane in 0..WIDTH {
                prefixes[lane][index] = moved[lane];
            }
        }
        // Non-negative floats order like their bits. With the index in the low byte, the search for
        // the best is a vectorised integer maximum.
        let mut best = 0;
        #[expect(
            clippy::needless_range_loop,
            reason = "the index runs across the lanes"
        )]
        for index in 0..len.next_multiple_of(8).min(256) {
            let moved: Sums<WIDTH> = std::array::from_fn(|lane| prefixes[lane][index]);
            let rest = subtract(total, moved);
            let (weight, rest_weight) = (moved[WIDTH - 1], rest[WIDTH - 1]);
            let score = (sum_squared_gradients(moved) * (rest_weight + penalty)
                + sum_squared_gradients(rest) * (weight + penalty))
                / ((weight + penalty) * (rest_weight + penalty));
            let is_valid = (weight >= min_weight) & (rest_weight >= min_weight);
            let key = (score.to_bits() & !255) | (255 - index as u32);
            best = best.max(key * u32::from(is_valid & ((index as u32) < len as u32)));
        }
        let index = 255 - (best & 255) as usize;
        let unsplit_score = sum_squared_gradients(total) / (total[WIDTH - 1] + penalty);
        let is_smaller = 2.0 * prefixes[WIDTH - 1][index] <= total[WIDTH - 1];
        let gain = f32::from_bits(best & !255) - unsplit_score;
        (gain, (index + 1).min(len), is_smaller)
    }

    /// Sorts the categories that are present by their shrunken mean gradient, in the output that
    /// varies most between them. Each key's low byte is its category. Returns their number.
    #[inline(always)]
    fn sort_categories(
        &self,
        cells: &[Sums<WIDTH>],
        total: Sums<WIDTH>,
        keys: &mut [i32; 256],
    ) -> usize {
        let centre = |cell: Sums<WIDTH>, lane: usize| {
            cell[lane] - total[lane] / total[WIDTH - 1] * cell[WIDTH - 1]
        };
        let shrink = |cell: Sums<WIDTH>| 1.0 / (cell[WIDTH - 1] + self.options.l2_penalty);
        let (mut lane, mut spreads) = (0, [0.0; WIDTH]);
        if WIDTH > 2 {
            for &cell in cells {
                for (lane, spread) in spreads.iter_mut().enumerate() {
                    *spread += centre(cell, lane).powi(2) * shrink(cell);
                }
            }
            lane = (0..WIDTH - 1).fold(0, |a, b| if spreads[b] > spreads[a] { b } else { a });
        }
        let mut count = 0;
        for (category, &cell) in cells.iter().enumerate() {
            let bits = (centre(cell, lane) * shrink(cell)).to_bits().cast_signed();
            let ordered = bits ^ ((bits >> 31) & i32::MAX);
            keys[count] = (ordered & !255) | category as i32;
            // A smaller weight is the rounding error of a histogram subtraction.
            count += usize::from(cell[WIDTH - 1] > 1e-3 * self.options.min_leaf_weight);
        }
        keys[..count].sort_unstable();
        count
    }
}

impl Candidate {
    #[inline(always)]
    fn improve(
        &mut self,
        gain: f32,
        column: usize,
        moved: impl Iterator<Item = usize>,
        is_moved_smaller: bool,
    ) {
        if gain > self.gain {
            *self = Self {
                gain,
                column,
                moved_cells: [0; 32],
                is_moved_smaller,
            };
            moved.for_each(|cell| self.moved_cells[cell / 8] |= 1 << (cell % 8));
        }
    }
}

#[inline(always)]
pub(super) fn sum_squared_gradients<const WIDTH: usize>(sums: Sums<WIDTH>) -> f32 {
    let mut total = sums[0] * sums[0];
    for gradient in &sums[1..WIDTH - 1] {
        total += gradient * gradient;
    }
    total
}
