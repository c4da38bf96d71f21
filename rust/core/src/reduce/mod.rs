//! Reductions over the queries' neighbours. Each neighbourhood is visited once, and only `lists`
//! stores it.

mod counts;
mod differences;
mod exact_sum;
mod lists;

pub(crate) use counts::CrossEdgeCounter;
pub use counts::cross_edge_counts;
pub(crate) use differences::DifferenceAccumulator;
pub use differences::half_squared_differences;
pub(crate) use exact_sum::ExactSum;
pub(crate) use lists::write_lists;
pub use lists::{NeighbourLists, find_nearest_rows};

use crate::neighbours::Neighbourhood;
use crate::{Points, Result};

/// Checks that `ranks` is non-empty and in range, and returns the largest.
fn validate_ranks(points: &Points, ranks: &[usize]) -> Result<usize> {
    let max_rank = ranks.iter().copied().max().unwrap_or(0);
    points.check_rank(ranks.iter().copied().min().unwrap_or(0))?;
    points.check_rank(max_rank).map(|()| max_rank)
}

/// Accumulates a statistic over neighbourhoods. Each thread has its own instance, and the caller
/// combines them.
pub(crate) trait Reduction: Send {
    /// The ascending ranks that it reads from a tie-free neighbourhood, or `None` if it may read
    /// all.
    fn selected_ranks(&self) -> Option<&[usize]> {
        None
    }

    fn visit(&mut self, neighbourhood: &Neighbourhood) -> Result<()>;
}
