//! For each query of a block, the points that may still be among its nearest neighbours.
//!
//! Points arrive in shuffled order. After a fraction `f` of them, about `f` of the nearest
//! neighbours have been seen, so a shortlist can set its limit from that many plus a margin. If
//! that limit turns out to be lower than the one that the complete shortlist requires, a neighbour
//! may have been missed, and the query is searched again.

use fearless_simd::{Level, dispatch};

use super::panels::{BLOCK_LEN, Block, Panels};
use crate::neighbours::sort_keys;
use crate::{Result, memory};

/// Up to this length, a SIMD sort of a list's scores is faster than quickselect.
const SIMD_SORT_MAX_LEN: usize = 512;

/// The margin, in standard deviations of the number of neighbours seen. A query that exceeds it is
/// searched a second time.
const MARGIN_STD_DEVS: f64 = 3.0;

/// Shortlisting one point and computing its distance costs about as much as this many pairs in the
/// dense engine.
const DENSE_PAIRS_PER_ENTRY: usize = 12;

/// How the shortlists of a pass are pruned.
#[derive(Clone, Copy)]
pub(super) struct PruningPolicy {
    pub required_count: usize,
    /// Whether limits are lowered in anticipation of nearer points that have not been seen yet.
    pub predicts_limits: bool,
    /// Whether a shortlist that stays long is abandoned, to bound memory use.
    pub bounds_memory: bool,
}

/// A score's bits in the high half and a point's index in the low half, so entries are ordered by
/// score.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(u64);

impl Entry {
    fn score(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }
}

pub(super) struct Shortlists {
    /// Each list contains every point seen so far whose score is at most its limit.
    pub limits: [f32; BLOCK_LEN],
    /// The lists that were abandoned because quantised scores ruled out too few points.
    pub overflowed: [bool; BLOCK_LEN],
    lists: [Vec<Entry>; BLOCK_LEN],
    /// The length above which a list is next pruned.
    prune_at_len: [usize; BLOCK_LEN],
    seen_count: usize,
    scores: Vec<u32>,
    level: Level,
}

impl Shortlists {
    pub fn new(level: Level) -> Self {
        Self {
            limits: [f32::MAX; BLOCK_LEN],
            lists: std::array::from_fn(|_| Vec::new()),
            overflowed: [false; BLOCK_LEN],
            prune_at_len: [0; BLOCK_LEN],
            seen_count: 0,
            scores: Vec::new(),
            level,
        }
    }

    /// Adds the hits, as (score, query index, point index), between `queries` and block `other` of
    /// `panels`.
    pub fn add(
        &mut self,
        hits: impl Iterator<Item = (f32, usize, usize)>,
        admits: impl Fn(usize, usize) -> bool,
        queries: Block,
        (panels, other): (&Panels, usize),
        policy: PruningPolicy,
    ) -> Result<()> {
        for (score, query, point) in hits {
            if score <= self.limits[query] && admits(query, point) {
                let score = u64::from((score.to_bits() as i32).max(0) as u32);
                let list = &mut self.lists[query];
                memory::reserve(list, if list.is_empty() { BLOCK_LEN } else { 1 })?;
                list.push(Entry(score << 32 | (other * BLOCK_LEN + point) as u64));
            }
        }
        self.seen_count += panels.block(other).len;

        let mut keep_count = policy.required_count;
        if policy.predicts_limits {
            let fraction = self.seen_count as f64 / panels.queries.len() as f64;
            let expected = fraction * keep_count as f64;
            keep_count = keep_count.min(
                (expected + MARGIN_STD_DEVS * ((expected * (1.0 - fraction)).sqrt() + 1.0))
                    as usize,
            );
        }
        for query in 0..queries.len {
            if self.lists[query].len() > self.prune_at_len[query].max(2 * keep_count) {
                self.prune(query, keep_count, queries, panels);
                self.prune_at_len[query] = self.lists[query].len() * 3 / 2;
                let surplus = self.lists[query]
                    .len()
                    .saturating_sub(2 * policy.required_count);
                self.overflowed[query] =
                    surplus > BLOCK_LEN.max(self.seen_count / DENSE_PAIRS_PER_ENTRY);
                if self.overflowed[query] || (policy.bounds_memory && surplus > BLOCK_LEN) {
                    (self.limits[query], self.lists[query]) = (f32::MIN, Vec::new());
                }
            }
        }
        Ok(())
    }

    /// Returns the indices of a superset of the query's `required_count` nearest points and their
    /// ties, or `None` if its limit was too low to guarantee that.
    pub fn finish(
        &mut self,
        query: usize,
        PruningPolicy { required_count, .. }: PruningPolicy,
        queries: Block,
        panels: &Panels,
    ) -> Option<impl ExactSizeIterator<Item = usize>> {
        let is_complete = match self.lists[query].len() >= required_count {
            true => self.prune(query, required_count, queries, panels),
            false => self.limits[query] == f32::MAX,
        };
        is_complete.then(|| {
            self.lists[query]
                .iter()
                .map(|entry| entry.0 as u32 as usize)
        })
    }

    /// Lowers the limit to the one that the `keep_count` nearest points require, and removes the
    /// entries above it. Returns false if the limit was already lower.
    fn prune(&mut self, query: usize, keep_count: usize, queries: Block, panels: &Panels) -> bool {
        let list = &mut self.lists[query];
        let last_score = select_nth_score(list, keep_count - 1, &mut self.scores, self.level);
        let limit = panels.compute_score_limit(last_score, queries, query);
        debug_assert!(
            limit >= last_score,
            "the limit must not prune the point that set it"
        );
        let is_lower = limit <= self.limits[query];
        if is_lower {
            self.limits[query] = limit;
            memory::retain(list, |entry| entry.score() <= limit);
        }
        is_lower
    }
}

/// Returns the `n`-th smallest score, counted from 0.
///
/// # Preconditions
///
/// `n` is less than `list.len()`.
fn select_nth_score(list: &mut [Entry], n: usize, scores: &mut Vec<u32>, level: Level) -> f32 {
    debug_assert!(n < list.len());
    if list.len() > SIMD_SORT_MAX_LEN {
        return list.select_nth_unstable(n).1.score();
    }
    scores.clear();
    scores.extend(list.iter().map(|entry| entry.score().to_bits()));
    scores.resize(list.len().next_multiple_of(16), u32::MAX);
    dispatch!(level, simd => sort_keys(simd, scores));
    f32::from_bits(scores[n])
}
