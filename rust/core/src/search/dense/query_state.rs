//! Filters one query's distances down to its candidates.

use fearless_simd::dispatch;

use super::kernel::PANEL_LEN;
use crate::Result;
use crate::neighbours::{Candidates, TIE_RADIUS_FACTOR};
use crate::points::Query;
use crate::search::{Job, Worker};

/// The points found so far within one query's squared radius.
pub(super) struct QueryState {
    query: Query,
    candidates: Candidates,
    radius: f64,
    /// The number of candidates after the radius was last shrunk. Ties can keep it high.
    kept_count: usize,
}

impl QueryState {
    pub fn new(query: Query) -> Self {
        Self {
            query,
            candidates: Candidates::default(),
            radius: f64::MAX,
            kept_count: 0,
        }
    }

    pub fn reset(&mut self, query: Query) {
        self.candidates.clear();
        (self.query, self.radius, self.kept_count) = (query, f64::MAX, 0);
    }

    /// Adds the squared distances to the points from index `first` on. Distances past the last
    /// point are ignored.
    pub fn add_distances(&mut self, job: &Job, distances: &[f64], first: usize) -> Result<()> {
        let point_bits: &[u64] = bytemuck::cast_slice(&job.points.unique.as_slice()[first..]);
        let (count, previous_len) = (point_bits.len().min(distances.len()), self.candidates.len());
        let (distances, point_bits) = (&distances[..count], &point_bits[..count]);
        self.candidates.reserve(count)?;
        dispatch!(job.runtime.level(), simd => {
            let estimate = if first == 0 {
                estimate_radius(distances, job.required_count)
            } else {
                None
            };
            for radius in estimate.into_iter().chain([self.radius]) {
                self.candidates.retain_from(previous_len, |_, _| false);
                self.candidates.extend_within(
                    simd,
                    distances,
                    point_bits,
                    (radius * TIE_RADIUS_FACTOR).min(self.radius),
                );
                if job.points.exclusion.is_some() {
                    self.candidates
                        .retain_from(previous_len, |_, point| job.admits(self.query, point));
                }
                if radius < self.radius
                    && self.candidates.count_within(radius) >= job.required_count
                {
                    self.radius = radius * TIE_RADIUS_FACTOR;
                    break;
                }
            }
            if self.candidates.len()
                > job.required_count.max(self.kept_count) * 3 / 2 + 2 * PANEL_LEN
            {
                self.radius = self.candidates.shrink_radius(
                    simd,
                    job.required_count,
                    job.required_count / 4,
                    self.radius,
                );
                self.kept_count = self.candidates.len();
            }
        });
        Ok(())
    }

    pub fn finish(&mut self, job: &Job, worker: &mut Worker) -> Result<()> {
        worker.dispatch_candidates(
            job,
            self.query,
            &self.candidates,
            self.candidates.max_distance(),
        )
    }
}

/// Estimates, from a sample of `distances`, a squared radius that contains `required_count` of
/// them, with a safety margin. Returns `None` if it would contain half of them or more.
///
/// # Preconditions
///
/// `distances` is not empty.
#[inline(always)]
fn estimate_radius(distances: &[f64], required_count: usize) -> Option<f64> {
    const SAMPLE_SIZE: usize = 64;
    debug_assert!(!distances.is_empty());
    let expected = (SAMPLE_SIZE * required_count) as f64 / distances.len() as f64;
    let rank = (expected + 2.0 * expected.sqrt()) as usize + 1;
    // Non-negative floats have the same order as their bits, which compare faster.
    let sampled = |i: usize| distances[i * distances.len() / SAMPLE_SIZE].to_bits();
    (rank < SAMPLE_SIZE / 2).then(|| {
        let mut sample: [u64; SAMPLE_SIZE] = std::array::from_fn(sampled);
        f64::from_bits(*sample.select_nth_unstable(rank).1)
    })
}
