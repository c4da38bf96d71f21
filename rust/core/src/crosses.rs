//! The score test for a random effect on each combination of several categorical columns.
//!
//! # References
//!
//! - X. Lin (1997). Variance component testing in generalised linear models with random effects.
//!   *Biometrika* 84(2).

use crate::error::require;
use crate::{Result, Runtime, memory};

/// With more combinations than this many for each row, they are hashed. The rare collisions only
/// dilute the statistic.
const MAX_CELLS_PER_ROW: usize = 4;

/// Sums over the pairs of rows that have the same combination.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CrossStatistics {
    /// The products of the residuals: 0 in expectation, if the combination has no effect.
    pub score: f64,
    /// The squared products: the variance of `score` in that case.
    pub variance: f64,
    /// The products of the weights. `score` divided by this estimates the effects' variance.
    pub information: f64,
}

/// Tests each of `crosses`, which lists indices of columns.
///
/// `codes` is column-major, with one category for each of the rows' `residuals` and `weights`.
pub fn test_crosses(
    codes: &[u32],
    crosses: &[Vec<usize>],
    residuals: &[f32],
    weights: &[f32],
    runtime: &Runtime,
) -> Result<Vec<CrossStatistics>> {
    let row_count = residuals.len();
    require!(
        row_count > 0 && weights.len() == row_count && codes.len().is_multiple_of(row_count),
        "weights and each column of codes must have {row_count} rows, like residuals"
    );
    let columns: Vec<_> = codes.chunks(row_count).collect();
    require!(
        crosses.iter().flatten().all(|&index| index < columns.len()),
        "crosses must hold indices below {}",
        columns.len()
    );
    let count_levels = |column: &&[u32]| column.iter().copied().fold(0, u32::max).saturating_add(1);
    let level_counts: Vec<_> = columns.iter().map(count_levels).collect();
    let max_cells = (MAX_CELLS_PER_ROW * row_count).next_power_of_two();
    let mut keys: Vec<u32> = memory::allocate_zeroed(row_count)?;
    let mut cells: Vec<[f32; 4]> = memory::allocate_zeroed(max_cells)?;

    let test_cross = |cross: &Vec<usize>| {
        runtime.check_interrupt()?;
        keys.fill(0);
        let mut cell_count = 1usize;
        for &index in cross {
            let level_count = level_counts[index];
            cell_count = cell_count.saturating_mul(level_count as usize);
            for (key, &code) in keys.iter_mut().zip(columns[index]) {
                *key = key.wrapping_mul(level_count).wrapping_add(code);
            }
        }
        if cell_count > max_cells {
            let shift = u32::BITS.saturating_sub(max_cells.ilog2());
            (keys.iter_mut()).for_each(|key| *key = key.wrapping_mul(0x9E37_79B1) >> shift);
        }
        let cells = &mut cells[..cell_count.min(max_cells)];
        cells.fill([0.0; 4]);
        Ok(sum_over_pairs(&keys, residuals, weights, cells))
    };
    crosses.iter().map(test_cross).collect()
}

/// Pairs each row with the earlier rows of its cell, whose running sums are in `cells`.
fn sum_over_pairs(
    keys: &[u32],
    residuals: &[f32],
    weights: &[f32],
    cells: &mut [[f32; 4]],
) -> CrossStatistics {
    let mut totals = [0.0f32; 4];
    for ((&key, &residual), &weight) in keys.iter().zip(residuals).zip(weights) {
        let (cell, row) = (
            &mut cells[key as usize],
            [residual, residual * residual, weight, 0.0],
        );
        totals = std::array::from_fn(|lane| totals[lane] + row[lane] * cell[lane]);
        *cell = std::array::from_fn(|lane| cell[lane] + row[lane]);
    }
    let [score, variance, information, _] = totals.map(f64::from);
    CrossStatistics {
        score,
        variance,
        information,
    }
}
