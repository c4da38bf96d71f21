//! The number of cross edges, which join different classes, at each rank.

use super::{ExactSum, Reduction, validate_ranks};
use crate::neighbours::{CumulativeCounts, Neighbourhood};
use crate::{Points, Result, Runtime, Search, memory};

/// For each of `ranks`, counts the rows whose neighbour of that rank is of another class.
///
/// Rank 1 is the nearest other row. If a rank falls among `g` equidistant rows, of which `c` are of
/// another class, the edge counts as `c / g`.
///
/// # References
///
/// - M. F. Schilling (1986). Multivariate two-sample tests based on nearest neighbors. *Journal of
///   the American Statistical Association* 81(395).
/// - N. Henze (1988). A multivariate two-sample test based on the number of nearest neighbor type
///   coincidences. *Annals of Statistics* 16(2).
pub fn cross_edge_counts(
    points: &Points,
    ranks: &[usize],
    search: Search,
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    let mut distinct_ranks = memory::collect(ranks.iter().copied())?;
    distinct_ranks.sort_unstable();
    distinct_ranks.dedup();
    let max_rank = validate_ranks(points, ranks)?;

    let mut totals = memory::allocate_zeroed::<ExactSum>(max_rank)?;
    for counter in search.run(points, max_rank, runtime, || {
        CrossEdgeCounter::new(&distinct_ranks)
    })? {
        counter.add_to(&mut totals);
    }
    memory::collect(ranks.iter().map(|&rank| totals[rank - 1].value()))
}

/// One thread's counts of cross edges.
pub(crate) struct CrossEdgeCounter<'a> {
    /// Ascending.
    ranks: &'a [usize],
    /// The cross edges at each rank, from neighbours that are not tied.
    untied_counts: Vec<u32>,
    /// A difference array of the counts from tied neighbours, so that the cost of a tie group does
    /// not depend on how many ranks it spans.
    tied_deltas: Vec<ExactSum>,
    cumulative: CumulativeCounts,
}

impl<'a> CrossEdgeCounter<'a> {
    pub fn new(ranks: &'a [usize]) -> Result<Self> {
        let len = ranks.last().unwrap_or(&0) + 2;
        Ok(Self {
            ranks,
            untied_counts: memory::allocate_zeroed(len)?,
            tied_deltas: memory::allocate_zeroed(len)?,
            cumulative: CumulativeCounts::default(),
        })
    }

    /// Adds the count at each rank to `totals`, whose first element is rank 1.
    pub fn add_to(&self, totals: &mut [ExactSum]) {
        ExactSum::add_prefix_sums(&self.tied_deltas[1..], totals);
        for &rank in self.ranks {
            totals[rank - 1] += ExactSum::from_fraction(1.0, self.untied_counts[rank]);
        }
    }
}

impl Reduction for CrossEdgeCounter<'_> {
    fn selected_ranks(&self) -> Option<&[usize]> {
        Some(self.ranks)
    }

    fn visit(&mut self, neighbourhood: &Neighbourhood) -> Result<()> {
        let end_rank = self.tied_deltas.len() - 1;
        if neighbourhood.is_tie_free() {
            let (sorted, class) = (neighbourhood.sorted, neighbourhood.query.point.class());
            if self.ranks.len() + 1 == end_rank {
                for (count, point) in self.untied_counts[1..]
                    .iter_mut()
                    .zip(sorted.points(1..end_rank))
                {
                    *count += u32::from(point.class() != class);
                }
            } else {
                for &rank in self.ranks {
                    self.untied_counts[rank] += u32::from(sorted.point(rank).class() != class);
                }
            }
            return Ok(());
        }
        for query_count in neighbourhood.query_class_counts() {
            for group in neighbourhood.tie_groups(query_count.class, &mut self.cumulative)? {
                if group.ranks.len() == 1 {
                    self.untied_counts[group.ranks.start] +=
                        group.cross_count * query_count.row_count;
                } else {
                    let fraction =
                        ExactSum::from_fraction(group.cross_fraction(), query_count.row_count);
                    self.tied_deltas[group.ranks.start] += fraction;
                    self.tied_deltas[group.ranks.end.min(end_rank)] -= fraction;
                }
                if group.ranks.end >= end_rank {
                    break;
                }
            }
        }
        Ok(())
    }
}
