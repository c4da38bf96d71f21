//! Sums of the derivatives over the rows of a leaf, for each cell of each sampled column.

use std::cell::Cell;

use super::columns::{ColumnSample, GROUP_LEN};
use crate::{Result, memory};

/// `WIDTH - 1` gradients, followed by a weight: the second derivative.
pub(super) type Sums<const WIDTH: usize> = [f32; WIDTH];

#[inline(always)]
pub(super) fn add<const WIDTH: usize>(mut left: Sums<WIDTH>, right: Sums<WIDTH>) -> Sums<WIDTH> {
    for lane in 0..WIDTH {
        left[lane] += right[lane];
    }
    left
}

#[inline(always)]
pub(super) fn subtract<const WIDTH: usize>(
    mut left: Sums<WIDTH>,
    right: Sums<WIDTH>,
) -> Sums<WIDTH> {
    for lane in 0..WIDTH {
        left[lane] -= right[lane];
    }
    left
}

/// Overwrites `histogram` with the sums of `derivatives` over `rows`.
#[inline(always)]
pub(super) fn build_histogram<const WIDTH: usize>(
    sample: &ColumnSample,
    derivatives: &[Sums<WIDTH>],
    rows: &[u32],
    histogram: &mut Vec<Sums<WIDTH>>,
) -> Result<()> {
    // Padding lets any byte index a column's cells without a bounds check.
    let cell_count = sample.cell_count();
    if histogram.len() < cell_count + 256 {
        memory::resize(histogram, cell_count + 256)?;
    }
    histogram[..cell_count].fill([0.0; WIDTH]);
    let shared = Cell::from_mut(&mut histogram[..]).as_slice_of_cells();
    for group in 0..sample.columns.len().div_ceil(GROUP_LEN) {
        let columns = &sample.columns[GROUP_LEN * group..];
        let cells = &sample.cells[group * derivatives.len()..][..derivatives.len()];
        let view = |index: usize| -> &[Cell<Sums<WIDTH>>; 256] {
            let cells = &shared[columns[index].offset..];
            cells.first_chunk().expect("the histogram is padded")
        };
        match columns.len() {
            1 => accumulate([0].map(view), cells, derivatives, rows),
            2 => accumulate([0, 1].map(view), cells, derivatives, rows),
            3 => accumulate([0, 1, 2].map(view), cells, derivatives, rows),
            _ => accumulate([0, 1, 2, 3].map(view), cells, derivatives, rows),
        }
    }
    Ok(())
}

#[inline(always)]
fn accumulate<const WIDTH: usize, const COUNT: usize>(
    histograms: [&[Cell<Sums<WIDTH>>; 256]; COUNT],
    cells: &[[u8; GROUP_LEN]],
    derivatives: &[Sums<WIDTH>],
    rows: &[u32],
) {
    for &row in rows {
        let (row_cells, row_sums) = (cells[row as usize], derivatives[row as usize]);
        for column in 0..COUNT {
            let cell = &histograms[column][usize::from(row_cells[column])];
            cell.set(add(cell.get(), row_sums));
        }
    }
}
