//! The shortest known outgoing edge of each component in a round. Threads update it without a lock.

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};

use crate::neighbours::{MAX_RELATIVE_TIE_GAP, TieTolerance};
use crate::{Result, memory};

/// The number of tied edges that a component may collect, in addition to those of a full grid.
const EXTRA_TIE_BUDGET: i64 = 1 << 16;

/// The search extends slightly past the tie tolerance, so that its own rounding error loses no tie.
pub(super) const TIE_MARGIN: f64 = 1.0 + 2.0 * MAX_RELATIVE_TIE_GAP;

pub(super) struct EdgeBound {
    /// The bits of the shortest known squared length.
    shortest: AtomicU64,
    /// The number of edges that may still be collected. If it is negative, the component is
    /// saturated: it has too many ties to list. That happens if it is so far from the rest, as with
    /// a sentinel value of 1e30, that all pairs are equidistant in `f64`.
    tie_budget: AtomicI64,
}

impl EdgeBound {
    /// Creates a bound for each of `count` components. `components` has the component of each
    /// point.
    pub fn for_components(components: &[u32], count: usize, dimension: usize) -> Result<Vec<Self>> {
        let mut bounds = memory::collect((0..count).map(|_| Self {
            shortest: AtomicU64::new(f64::MAX.to_bits()),
            tie_budget: AtomicI64::new(EXTRA_TIE_BUDGET),
        }))?;
        for run in components.chunk_by(|a, b| a == b) {
            *bounds[run[0] as usize].tie_budget.get_mut() += (4 * dimension * run.len()) as i64;
        }
        Ok(bounds)
    }

    #[inline(always)]
    fn shortest(&self) -> f64 {
        f64::from_bits(self.shortest.load(Relaxed))
    }

    #[inline(always)]
    pub fn is_saturated(&self) -> bool {
        self.tie_budget.load(Relaxed) < 0
    }

    /// The squared radius within which an edge can still be selected.
    #[inline(always)]
    pub fn search_radius(&self) -> f64 {
        let factor = if self.is_saturated() {
            TIE_MARGIN.recip()
        } else {
            TIE_MARGIN
        };
        (self.shortest() * factor).min(f64::MAX)
    }

    #[inline(always)]
    pub fn update_shortest(&self, squared_length: f64) {
        if squared_length < self.shortest() {
            self.shortest.fetch_min(squared_length.to_bits(), Relaxed);
        }
    }

    /// Charges one edge that a traversal collected to the tie budget.
    #[inline(always)]
    pub fn count_edge(&self) {
        self.tie_budget.fetch_sub(1, Relaxed);
    }

    #[inline(always)]
    pub fn ties_for_shortest(&self, squared_length: f64, tolerance: &TieTolerance) -> bool {
        let shortest = self.shortest();
        squared_length <= shortest
            || (squared_length <= shortest * TIE_MARGIN
                && tolerance.are_tied(shortest, squared_length))
    }
}
