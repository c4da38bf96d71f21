//! The conversion of numbers to bins.

use crate::error::require;
use crate::{Result, Rows, Values, memory};

/// The number of edges for each column. Unused ones are infinite.
pub const EDGE_COUNT: usize = 255;

/// Returns, row-major, the number of its column's ascending `edges` that each value reaches. NaN
/// reaches none.
pub fn assign_bins(rows: Rows, edges: &[[f64; EDGE_COUNT]]) -> Result<Vec<u8>> {
    require!(
        edges.len() == rows.column_count(),
        "edges must have one row for each of {} columns, got {}",
        rows.column_count(),
        edges.len()
    );
    match rows.values() {
        Values::F32(values) => search_edges(values, edges),
        Values::F64(values) => search_edges(values, edges),
    }
}

fn search_edges<T: Copy + Into<f64>>(values: &[T], edges: &[[f64; EDGE_COUNT]]) -> Result<Vec<u8>> {
    // A block of rows is searched one column at a time, so that the edges stay in the cache.
    let (column_count, block_len) = (edges.len(), 128 * edges.len());
    let mut bins = memory::allocate_zeroed(values.len())?;
    for (values, bins) in values.chunks(block_len).zip(bins.chunks_mut(block_len)) {
        for (column, edges) in edges.iter().enumerate() {
            for index in (column..values.len()).step_by(column_count) {
                let value = values[index].into();
                bins[index] = edges.partition_point(|&edge| edge <= value) as u8;
            }
        }
    }
    Ok(bins)
}
