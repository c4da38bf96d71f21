//! Collects the points within each query's radius, and shrinks a radius that contains far too many.

use fearless_simd::prelude::*;

use super::exclusion_filter::ExclusionFilter;
use super::lanes::{Column, FANOUT};
use super::leaves::{Leaves, with_dimension};
use super::query_leaf_pairs::{QueryLeafPair, QueryLeafPairs};
use super::traversal::{INACTIVE_RADIUS, Traversal, Visitor};
use crate::neighbours::{Candidates, TIE_RADIUS_FACTOR};
use crate::simd::{compute_squared_distances, iter_set_bits, write_set_bit_indices};
use crate::{Result, Runtime, memory};

/// The search balls of one batch of queries.
pub(super) struct Collector<'a> {
    required_count: usize,
    radii: Column,
    balls: [Ball; FANOUT],
    /// The queries' coordinates, with one row for each lane.
    centres: Vec<f64>,
    pub filter: Option<ExclusionFilter<'a>>,
    /// The number of points that passed the quantised test but were outside the radius.
    pub false_positives: usize,
    leaves: Leaves<'a>,
    runtime: &'a Runtime,
}

#[derive(Default)]
#[repr(align(128))]
struct Ball {
    candidates: Candidates,
    /// The first `pending_count` passed the quantised test, and need their exact distances.
    positions: Vec<u32>,
    pending_count: usize,
    /// With more pending points than this, they are resolved and the ball may be shrunk.
    pending_limit: usize,
}

impl Ball {
    /// Sets the limit, and reserves capacity for it plus the points of one more node.
    #[inline(always)]
    fn set_pending_limit(&mut self, limit: usize) -> Result<()> {
        self.pending_limit = limit;
        if self.positions.len() < limit + FANOUT * FANOUT + FANOUT {
            memory::resize(&mut self.positions, limit + FANOUT * FANOUT + FANOUT)?;
        }
        self.candidates.reserve(limit + FANOUT * FANOUT)
    }
}

impl<'a> Collector<'a> {
    pub fn new(required_count: usize, leaves: Leaves<'a>, runtime: &'a Runtime) -> Self {
        Self {
            required_count,
            radii: [INACTIVE_RADIUS; FANOUT],
            balls: Default::default(),
            centres: vec![0.0; FANOUT * leaves.dimension],
            filter: None,
            false_positives: 0,
            leaves,
            runtime,
        }
    }

    /// Collects the points around the `active` lanes of the traversal's queries. The squared
    /// `radii` are initial values, and may shrink.
    ///
    /// # Preconditions
    ///
    /// The active lanes' radii are not negative, and they have no pending points.
    #[inline(always)]
    pub fn collect<S: Simd>(
        &mut self,
        simd: S,
        traversal: &mut Traversal,
        active: u16,
        radii: &Column,
    ) -> Result<()> {
        let threshold = self.shrink_threshold();
        self.radii = [INACTIVE_RADIUS; FANOUT];
        for lane in iter_set_bits(active) {
            let centre = &mut self.centres[lane * self.leaves.dimension..];
            for (coordinate, column) in centre.iter_mut().zip(traversal.queries()) {
                *coordinate = column[lane];
            }
            self.radii[lane] = radii[lane];
            self.balls[lane].candidates.clear();
            self.balls[lane].set_pending_limit(threshold)?;
        }
        debug_assert!(
            iter_set_bits(active)
                .all(|lane| radii[lane] >= 0.0 && self.balls[lane].pending_count == 0)
        );
        traversal.traverse(simd, active, self)?;
        self.resolve_pending(simd, active);
        Ok(())
    }

    /// Returns the candidates of `lane` and its final squared radius. Returns `None` if the radius
    /// was bounded and contains too few points.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, lane: usize) -> Option<(&Candidates, f64)> {
        let candidates = &self.balls[lane].candidates;
        if candidates.len() < self.required_count && self.radii[lane] < f64::MAX {
            return None;
        }
        // Below this threshold, sorting the surplus is cheaper than removing it.
        if candidates.len() > self.required_count * 3 / 2 + 2 * FANOUT {
            self.shrink_radius(simd, lane);
        } else if self.radii[lane] == f64::MAX {
            self.radii[lane] = candidates.max_distance() * TIE_RADIUS_FACTOR;
        }
        Some((&self.balls[lane].candidates, self.radii[lane]))
    }

    /// The number of candidates above which a radius is shrunk during the traversal.
    #[inline(always)]
    fn shrink_threshold(&self) -> usize {
        self.required_count * 7 / 4 + 3
    }

    /// Computes the `f64` distances of the pending points of `lanes`, and keeps those within the
    /// radius.
    #[inline(never)]
    fn resolve_pending<S: Simd>(&mut self, simd: S, lanes: u16) {
        with_dimension!(self.leaves.dimension, D => simd.vectorize(
            #[inline(always)]
            || for lane in iter_set_bits(lanes) {
                let (leaves, ball) = (
                    self.leaves.with_const_dimension::<D>(),
                    &mut self.balls[lane],
                );
                let query = &self.centres[lane * leaves.dimension..][..leaves.dimension];
                let (count, radius) = (std::mem::take(&mut ball.pending_count), self.radii[lane]);
                let positions = &mut ball.positions[..count + 4];
                positions[count..].fill(0);
                self.false_positives += ball.candidates.push_within(
                    simd,
                    (count, radius),
                    #[inline(always)]
                    |offset| {
                        let chunk = &positions[offset..offset + 4];
                        let row = |i: usize| leaves.get(chunk[i] as usize);
                        let [a, b, c, d] = [row(0), row(1), row(2), row(3)];
                        let distances =
                            compute_squared_distances(simd, query, [a.0, b.0, c.0, d.0]);
                        (distances, [a.1.0, b.1.0, c.1.0, d.1.0])
                    },
                );
            },
        ));
    }

    #[inline(never)]
    fn shrink_radius<S: Simd>(&mut self, simd: S, lane: usize) {
        let (required_count, radius) = (self.required_count, self.radii[lane]);
        self.radii[lane] = simd.vectorize(
            #[inline(always)]
            || {
                self.balls[lane].candidates.shrink_radius(
                    simd,
                    required_count,
                    required_count / 4,
                    radius,
                )
            },
        );
    }

    /// Resolves the pending points of `lanes`, and shrinks the balls that contain too many.
    #[inline(never)]
    fn flush_full_balls<S: Simd>(&mut self, simd: S, lanes: u16) -> Result<()> {
        self.resolve_pending(simd, lanes);
        for lane in iter_set_bits(lanes) {
            if self.balls[lane].candidates.len() > self.shrink_threshold() {
                self.shrink_radius(simd, lane);
            }
            // Ties cannot be removed, so the limit may have to increase.
            let len = self.balls[lane].candidates.len();
            self.balls[lane].set_pending_limit(self.shrink_threshold().max(len * 3 / 2) - len)?;
        }
        Ok(())
    }
}

impl Visitor for Collector<'_> {
    #[inline(always)]
    fn radii(&self) -> &Column {
        &self.radii
    }

    #[inline(always)]
    fn relevant_queries<S: Simd>(&self, simd: S, level: usize, child: usize) -> u16 {
        match &self.filter {
            Some(filter) => filter.relevant_queries(simd, level, child),
            None => u16::MAX,
        }
    }

    #[inline(always)]
    fn visit_pairs<S: Simd>(&mut self, simd: S, _: Leaves, pairs: &QueryLeafPairs) -> Result<()> {
        let full_lanes = match &self.filter {
            Some(filter) => append_admitted(simd, &mut self.balls, pairs, filter),
            None => append_pending(
                simd,
                &mut self.balls,
                pairs,
                #[inline(always)]
                |pair| pair.point_mask,
            ),
        };
        if full_lanes != 0 {
            self.flush_full_balls(simd, full_lanes)?;
        }
        self.runtime.check_interrupt()
    }
}

/// Appends the points in each pair's mask to its ball's pending points. Returns the lanes that
/// exceed their limit.
#[inline(always)]
fn append_pending<S: Simd>(
    simd: S,
    balls: &mut [Ball; FANOUT],
    pairs: &QueryLeafPairs,
    get_point_mask: impl Fn(QueryLeafPair) -> u16,
) -> u16 {
    let mut full_lanes = 0;
    for pair @ QueryLeafPair { lane, leaf, .. } in pairs.iter() {
        let ball = &mut balls[lane];
        ball.pending_count += write_set_bit_indices(
            simd,
            get_point_mask(pair),
            leaf * FANOUT,
            &mut ball.positions,
            ball.pending_count,
        );
        full_lanes |= u16::from(ball.pending_count > ball.pending_limit) << lane;
    }
    full_lanes
}

/// Like [`append_pending`], without the points that `filter` excludes.
#[inline(never)]
fn append_admitted<S: Simd>(
    simd: S,
    balls: &mut [Ball; FANOUT],
    pairs: &QueryLeafPairs,
    filter: &ExclusionFilter,
) -> u16 {
    simd.vectorize(
        #[inline(always)]
        || {
            append_pending(
                simd,
                balls,
                pairs,
                #[inline(always)]
                |QueryLeafPair {
                     lane,
                     leaf,
                     point_mask,
                 }| filter.filter_admitted(simd, lane, leaf, point_mask),
            )
        },
    )
}
