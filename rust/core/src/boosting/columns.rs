//! Binned columns, and the coarser sample of them that one tree sees.

use crate::error::require;
use crate::{Result, memory};

/// The number of rows that one SIMD vector holds.
pub(super) const BLOCK_LEN: usize = 32;

/// One byte for each of `BLOCK_LEN` rows.
pub(super) type Block = [u8; BLOCK_LEN];

/// A column-major matrix of bin indices. In an ordered column, bin 0 is a missing value.
#[derive(Debug)]
pub struct BinnedColumns {
    blocks: Vec<Block>,
    row_count: usize,
    bin_counts: Vec<usize>,
    is_categorical: Vec<bool>,
}

impl BinnedColumns {
    /// Transposes the row-major `bins`, which have one column for each entry of `is_categorical`.
    pub fn new(bins: &[u8], is_categorical: &[bool]) -> Result<Self> {
        let column_count = is_categorical.len();
        require!(
            (1..=usize::from(u16::MAX)).contains(&column_count)
                && !bins.is_empty()
                && bins.len().is_multiple_of(column_count),
            "bins must hold one or more rows of {column_count} columns, got {} values",
            bins.len()
        );
        let row_count = bins.len() / column_count;
        require!(
            i32::try_from(row_count).is_ok(),
            "bins must have fewer than 2^31 rows, got {row_count}"
        );
        let block_count = row_count.div_ceil(BLOCK_LEN);
        let mut blocks: Vec<Block> = memory::allocate_zeroed(block_count * column_count)?;
        for (index, rows) in bins.chunks(BLOCK_LEN * column_count).enumerate() {
            for column in 0..column_count {
                let block = &mut blocks[column * block_count + index];
                for (bin, row) in block.iter_mut().zip(rows.chunks_exact(column_count)) {
                    *bin = row[column];
                }
            }
        }
        let count_bins = |column: &[Block]| {
            1 + usize::from(column.as_flattened().iter().copied().fold(0, u8::max))
        };
        Ok(Self {
            bin_counts: blocks.chunks(block_count).map(count_bins).collect(),
            blocks,
            row_count,
            is_categorical: is_categorical.to_vec(),
        })
    }

    pub(super) fn row_count(&self) -> usize {
        self.row_count
    }

    pub(super) fn column_count(&self) -> usize {
        self.bin_counts.len()
    }

    pub(super) fn block_count(&self) -> usize {
        self.row_count.div_ceil(BLOCK_LEN)
    }

    #[inline(always)]
    pub(super) fn column(&self, index: usize) -> &[Block] {
        &self.blocks[index * self.block_count()..][..self.block_count()]
    }
}

/// A column as one tree sees it: adjacent bins are merged into histogram cells.
#[derive(Clone, Copy)]
pub(super) struct SampledColumn {
    pub index: usize,
    pub is_categorical: bool,
    /// The index of its first cell in a histogram.
    pub offset: usize,
    pub cell_count: usize,
    /// Cells per bin, and the position of the first bin within its cell, both in 256ths.
    scale: u16,
    phase: u16,
}

impl SampledColumn {
    /// Returns the cell of `bin`. Bin 0 has a cell to itself.
    #[inline(always)]
    pub fn merge_bin(self, bin: u8) -> u8 {
        let position = u16::from(bin.saturating_sub(1)) * self.scale + self.phase;
        (position >> 8) as u8 + bin.min(1)
    }
}

/// The columns of one tree. Random offsets give each tree other thresholds, which smooths the sum
/// of the trees, and few cells make a histogram cheap to scan.
pub(super) struct ColumnSample {
    pub columns: Vec<SampledColumn>,
    /// For each row, the cells of `GROUP_LEN` columns. The rows of each group are consecutive.
    pub cells: Vec<[u8; GROUP_LEN]>,
    order: Vec<usize>,
    size: usize,
}

/// The number of columns that one pass over the rows adds to a histogram.
pub(super) const GROUP_LEN: usize = 4;

impl ColumnSample {
    pub fn new(source: &BinnedColumns, fraction: f32) -> Result<Self> {
        let column_count = source.column_count();
        let size = ((fraction * column_count as f32).ceil() as usize).clamp(1, column_count);
        let cell_count = size.div_ceil(GROUP_LEN) * source.row_count;
        Ok(Self {
            columns: Vec::new(),
            cells: memory::allocate_zeroed(cell_count)?,
            order: (0..column_count).collect(),
            size,
        })
    }

    /// The number of cells in a histogram of all the sampled columns.
    pub fn cell_count(&self) -> usize {
        (self.columns.last()).map_or(0, |last| last.offset + last.cell_count)
    }

    /// Draws the columns of the next tree.
    #[inline(always)]
    pub fn draw(
        &mut self,
        source: &BinnedColumns,
        threshold_count: usize,
        rng: &mut fastrand::Rng,
    ) {
        rng.shuffle(&mut self.order);
        self.columns.clear();
        for position in 0..self.size {
            let index = self.order[position];
            let (bin_count, is_categorical) =
                (source.bin_counts[index], source.is_categorical[index]);
            let scale = match is_categorical {
                true => 256,
                false => (256 * threshold_count.min(256) / bin_count).clamp(1, 256) as u16,
            };
            let mut column = SampledColumn {
                index,
                is_categorical,
                offset: self.cell_count(),
                cell_count: 0,
                scale,
                phase: if scale < 256 { rng.u16(..256) } else { 0 },
            };
            column.cell_count = 1 + usize::from(column.merge_bin((bin_count - 1) as u8));
            self.columns.push(column);
        }
        let row_count = source.row_count;
        for group in 0..self.size.div_ceil(GROUP_LEN) {
            // The last group is padded with a repeated column, which histograms skip.
            let [a, b, c, d] =
                [0, 1, 2, 3].map(|i| self.columns[(GROUP_LEN * group + i).min(self.size - 1)]);
            let get_bins = |of: SampledColumn| &source.column(of.index).as_flattened()[..row_count];
            let bins = [get_bins(a), get_bins(b), get_bins(c), get_bins(d)];
            let cells = &mut self.cells[group * row_count..][..row_count];
            for row in 0..row_count {
                cells[row] = [
                    a.merge_bin(bins[0][row]),
                    b.merge_bin(bins[1][row]),
                    c.merge_bin(bins[2][row]),
                    d.merge_bin(bins[3][row]),
                ];
            }
        }
    }
}
