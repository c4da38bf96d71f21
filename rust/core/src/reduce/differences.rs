//! The regression analogue of the cross-edge counts: squared differences of the target at each
//! rank.

use super::{ExactSum, Reduction, validate_ranks};
use crate::neighbours::Neighbourhood;
use crate::points::TargetSums;
use crate::{Points, RegressionTarget, Result, Runtime, Search, memory};

/// For each of `ranks`, sums half the squared difference between each row's target value and that
/// of its neighbour of that rank. Tied neighbours contribute their mean.
///
/// Divided by the row count, this estimates the residual variance. At rank 1 it is the Delta test.
///
/// # References
///
/// - D. Evans and A. J. Jones (2002). A proof of the Gamma test. *Proceedings of the Royal Society
///   A* 458.
pub fn half_squared_differences(
    points: &Points,
    target: &RegressionTarget,
    ranks: &[usize],
    search: Search,
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    let max_rank = validate_ranks(points, ranks)?;
    let mut totals = memory::allocate_zeroed::<ExactSum>(max_rank)?;
    for accumulator in search.run(points, max_rank, runtime, || {
        DifferenceAccumulator::new(target, max_rank)
    })? {
        accumulator.add_to(&mut totals);
    }
    memory::collect(ranks.iter().map(|&rank| totals[rank - 1].value()))
}

/// One thread's sums of half squared differences.
pub(crate) struct DifferenceAccumulator<'a> {
    target: &'a RegressionTarget<'a>,
    /// A difference array: the sum at each rank minus the sum at the previous rank.
    deltas: Vec<ExactSum>,
}

impl<'a> DifferenceAccumulator<'a> {
    pub fn new(target: &'a RegressionTarget, max_rank: usize) -> Result<Self> {
        let deltas = memory::allocate_zeroed(max_rank + 2)?;
        Ok(Self { target, deltas })
    }

    /// Adds the sum at each rank to `totals`, whose first element is rank 1.
    pub fn add_to(&self, totals: &mut [ExactSum]) {
        ExactSum::add_prefix_sums(&self.deltas[1..], totals);
    }
}

impl Reduction for DifferenceAccumulator<'_> {
    fn visit(&mut self, neighbourhood: &Neighbourhood) -> Result<()> {
        let (target, query, sorted) = (self.target, neighbourhood.query, neighbourhood.sorted);
        let end_rank = self.deltas.len() - 1;
        let mut add_to_ranks = |start: usize, end: usize, sum: ExactSum| {
            self.deltas[start] += sum;
            self.deltas[end.min(end_rank)] -= sum;
        };
        if neighbourhood.is_tie_free() {
            for (rank, point) in (1..).zip(sorted.points(1..end_rank)) {
                let difference = target.compute_half_squared_difference(query.row, point.row());
                add_to_ranks(rank, rank + 1, ExactSum::from_fraction(difference, 1));
            }
            return Ok(());
        }
        let (query_sums, mut rank) = (target.sum_rows(neighbourhood.query_rows()), 1);
        for indices in neighbourhood.tie_group_ranges() {
            let is_first = indices.start == 0;
            let point_sums = sorted
                .points(indices)
                .map(|point| target.sum_admitted_rows(query, point));
            let mut group_sums = point_sums.fold(TargetSums::default(), |sum, point| sum + point);
            let row_count = group_sums.row_count as usize - usize::from(is_first);
            // Without exclusion, each query row is in the first tie group, and contributes a
            // difference of 0 with itself.
            if is_first && neighbourhood.has_exclusion() {
                group_sums = group_sums - target.row_sums(query.row);
            }
            if row_count > 0 {
                let mean = query_sums.sum_half_squared_differences(group_sums)
                    / (row_count as f64 * query_sums.row_count as f64);
                add_to_ranks(
                    rank,
                    rank + row_count,
                    ExactSum::from_fraction(mean, query_sums.row_count as u32),
                );
            }
            rank += row_count;
            if rank >= end_rank {
                break;
            }
        }
        Ok(())
    }
}
