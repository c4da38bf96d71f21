//! One thread's path from an engine's candidates to the reduction.

use fearless_simd::{dispatch, prelude::*};

use super::Job;
use crate::Result;
use crate::neighbours::{Candidates, Ranker};
use crate::points::Query;
use crate::reduce::Reduction;

/// One thread's ranker and reduction.
#[repr(align(128))]
pub(crate) struct Worker<'a> {
    pub(super) ranker: Ranker,
    pub(super) reduction: &'a mut dyn Reduction,
}

impl Worker<'_> {
    /// Sorts the `candidates` of `query`, which are all within the squared `radius`, and passes
    /// them to the reduction.
    #[inline(always)]
    pub(super) fn reduce_candidates<S: Simd>(
        &mut self,
        simd: S,
        job: &Job,
        query: Query,
        candidates: &Candidates,
        radius: f64,
    ) -> Result<()> {
        self.reduction.visit(
            &self
                .ranker
                .rank_candidates(simd, job, query, candidates, radius)?,
        )
    }

    /// Like [`Self::reduce_candidates`], for a caller that has not dispatched on the SIMD level.
    pub(super) fn dispatch_candidates(
        &mut self,
        job: &Job,
        query: Query,
        candidates: &Candidates,
        radius: f64,
    ) -> Result<()> {
        dispatch!(job.runtime.level(), simd => self
            .reduce_candidates(simd, job, query, candidates, radius))
    }
}
