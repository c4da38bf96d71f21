//! Best-first growth of one tree.

use fearless_simd::{prelude::*, u8x32};

use super::BoostingOptions;
use super::columns::{BLOCK_LEN, BinnedColumns, Block, ColumnSample};
use super::histogram::{Sums, build_histogram, subtract};
use super::split::{Candidate, SplitSearch, sum_squared_gradients};
use super::tree::Split;
use crate::simd::write_set_bit_indices;
use crate::{Result, memory};

/// The number of rows from which the variance of the gradients is estimated.
const NOISE_SAMPLE_LEN: usize = 512;

/// The buffers that successive trees reuse.
pub(super) struct Grower<'a, const WIDTH: usize> {
    columns: &'a BinnedColumns,
    options: BoostingOptions,
    sample: ColumnSample,
    search: SplitSearch<WIDTH>,
    /// Each row's leaf.
    leaves: Vec<Block>,
    /// For each block of rows, a bit mask of those that choose the splits.
    in_bag: Vec<u32>,
    rows: Vec<u32>,
    histograms: Vec<Vec<Sums<WIDTH>>>,
    candidates: Vec<Candidate>,
}

impl<'a, const WIDTH: usize> Grower<'a, WIDTH> {
    pub fn new(columns: &'a BinnedColumns, options: BoostingOptions) -> Result<Self> {
        Ok(Self {
            columns,
            options,
            sample: ColumnSample::new(columns, options.column_fraction)?,
            search: SplitSearch::new(options),
            leaves: memory::allocate_zeroed(columns.block_count())?,
            in_bag: memory::allocate_zeroed(columns.block_count())?,
            rows: memory::allocate_zeroed(columns.row_count() + BLOCK_LEN)?,
            histograms: vec![Vec::new(); options.leaf_count],
            candidates: Vec::new(),
        })
    }

    /// Writes the tree to `splits`, which must be zeroed, and returns each row's leaf.
    #[inline(always)]
    pub fn grow_tree<S: Simd>(
        &mut self,
        simd: S,
        derivatives: &[Sums<WIDTH>],
        splits: &mut [Split],
        rng: &mut fastrand::Rng,
    ) -> Result<&[u8]> {
        self.sample
            .draw(self.columns, self.options.threshold_count, rng);
        self.draw_rows(rng);
        self.leaves.fill([0; BLOCK_LEN]);
        self.search.noise_gain = estimate_noise_gain(derivatives);
        self.build_leaf_histogram(simd, derivatives, 0)?;
        self.candidates.clear();
        (self.candidates).push(
            self.search
                .find_best(&self.sample.columns, &self.histograms[0]),
        );

        for new_leaf in 1..=splits.len() {
            let gain = |leaf: usize| self.candidates[leaf].gain;
            let leaf = (0..new_leaf).fold(0, |a, b| if gain(b) > gain(a) { b } else { a });
            let candidate = self.candidates[leaf];
            if candidate.gain <= 0.0 {
                break;
            }
            splits[new_leaf - 1] = self.convert_to_split(candidate, leaf);
            splits[new_leaf - 1].apply(simd, self.columns, new_leaf as u8, &mut self.leaves);
            if new_leaf == splits.len() {
                break;
            }
            // The larger child's histogram is its parent's minus its sibling's.
            let (mut smaller, mut larger) = (new_leaf, leaf);
            if !candidate.is_moved_smaller {
                self.histograms.swap(leaf, new_leaf);
                (smaller, larger) = (leaf, new_leaf);
            }
            self.build_leaf_histogram(simd, derivatives, smaller)?;
            let [part, whole] =
                (self.histograms.get_disjoint_mut([smaller, larger])).expect("the leaves differ");
            let cell_count = self.sample.cell_count();
            for (sums, &sibling) in whole[..cell_count].iter_mut().zip(&*part) {
                *sums = subtract(*sums, sibling);
            }
            self.candidates.push(Candidate::default());
            for child in [leaf, new_leaf] {
                self.candidates[child] = self
                    .search
                    .find_best(&self.sample.columns, &self.histograms[child]);
            }
        }
        Ok(&self.leaves.as_flattened()[..derivatives.len()])
    }

    /// Samples 32 rows at a time: each binary digit of the fraction selects AND or OR with random
    /// bits.
    fn draw_rows(&mut self, rng: &mut fastrand::Rng) {
        let sixteenths = ((16.0 * self.options.row_fraction).round() as u32).clamp(1, 16);
        self.in_bag
            .fill(if sixteenths == 16 { u32::MAX } else { 0 });
        for digit in sixteenths.trailing_zeros()..4 {
            for mask in &mut self.in_bag {
                match sixteenths >> digit & 1 {
                    1 => *mask |= rng.u32(..),
                    _ => *mask &= rng.u32(..),
                }
            }
        }
        let last = self.in_bag.len() - 1;
        self.in_bag[last] &= u32::MAX >> (BLOCK_LEN * (last + 1) - self.columns.row_count());
    }

    #[inline(always)]
    fn build_leaf_histogram<S: Simd>(
        &mut self,
        simd: S,
        derivatives: &[Sums<WIDTH>],
        leaf: usize,
    ) -> Result<()> {
        let (rows, mut count) = (&mut self.rows[..], 0);
        for block in 0..self.leaves.len() {
            let is_member = u8x32::load_array(simd, self.leaves[block]).simd_eq(leaf as u8);
            let (bits, first) = (
                is_member.to_bitmask() as u32 & self.in_bag[block],
                BLOCK_LEN * block,
            );
            count += write_set_bit_indices(simd, bits as u16, first, rows, count);
            count += write_set_bit_indices(simd, (bits >> 16) as u16, first + 16, rows, count);
        }
        let histogram = &mut self.histograms[leaf];
        build_histogram(&self.sample, derivatives, &rows[..count], histogram)
    }

    /// Expresses the cells of `candidate` as bins of the original column.
    #[inline(always)]
    fn convert_to_split(&self, candidate: Candidate, leaf: usize) -> Split {
        let (column, mut moved_bins) = (self.sample.columns[candidate.column], [0; 32]);
        for bin in 0..256 {
            let cell = usize::from(column.merge_bin(bin as u8));
            moved_bins[bin / 8] |= (candidate.moved_cells[cell / 8] >> (cell % 8) & 1) << (bin % 8);
        }
        Split {
            moved_bins,
            column: (column.index as u16).to_le_bytes(),
            leaf: leaf as u8,
        }
    }
}

/// Returns the variance of the gradients for each unit of weight.
fn estimate_noise_gain<const WIDTH: usize>(derivatives: &[Sums<WIDTH>]) -> f32 {
    let sample = (derivatives.iter()).step_by(derivatives.len().div_ceil(NOISE_SAMPLE_LEN));
    let (squares, weight) = sample.fold((0.0, f32::MIN_POSITIVE), |(squares, weight), &row| {
        (
            squares + sum_squared_gradients(row),
            weight + row[WIDTH - 1],
        )
    });
    squares / weight
}
