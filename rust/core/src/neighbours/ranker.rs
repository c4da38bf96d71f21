//! Sorts candidates into exact order.
//!
//! Each candidate gets a 32-bit key: its quantised distance in the high bits, and its slot in the
//! candidate buffers in the low bits. Keys sort quickly. Only near ties, whose quantised distances
//! differ by at most 1, are compared again in `f64`.

use fearless_simd::prelude::*;

use super::candidates::{Candidates, PADDING};
use super::keys::{MAX_DISTANCE_BITS, sort_below_max_distance, sort_rescaled, write_keys};
use super::recount::Recount;
use super::select::{self, select_keys};
use super::sort::{sort_bitonic, sort_keys};
use super::ties::TieTolerance;
use super::{Neighbourhood, SortedPoints};
use crate::error::require;
use crate::points::{Query, UniquePoint};
use crate::search::Job;
use crate::simd::{count_true, iter_offsets, lane_indices, load, store};
use crate::{Result, memory};

/// If the candidates exceed four times the required count by this many, nearly all of them are
/// tied, as happens with a sentinel value.
const MIN_TIED_SURPLUS: usize = 128;

/// A longer run of near ties, such as a tight cluster, is first sorted again with SIMD at its own
/// scale.
const MAX_SCALAR_RUN_LEN: usize = 12;

/// One thread's buffers, reused between queries.
pub(crate) struct Ranker {
    keys: Vec<u32>,
    tie_group_ends: Vec<u32>,
    /// The ranks to select instead of sorting all keys, if selection is faster.
    selected_ranks: Option<Vec<usize>>,
    scratch: Vec<u32>,
    recount: Recount,
}

impl Ranker {
    /// See [`Reduction::selected_ranks`](crate::reduce::Reduction::selected_ranks).
    pub fn new(selected_ranks: Option<&[usize]>) -> Self {
        Self {
            keys: Vec::new(),
            tie_group_ends: Vec::new(),
            selected_ranks: selected_ranks
                .filter(|ranks| select::is_faster_than_sort(ranks))
                .map(Vec::from),
            scratch: Vec::new(),
            recount: Recount::default(),
        }
    }

    /// Sorts the candidates of `query`, and groups their ties.
    ///
    /// # Preconditions
    ///
    /// `candidates` are all the points within the squared `radius` that the query admits. There are
    /// at least `job.required_count` of them, unless the query admits fewer in total, and at least
    /// one.
    #[inline(always)]
    pub fn rank_candidates<'a, S: Simd>(
        &'a mut self,
        simd: S,
        job: &Job<'a>,
        query: Query,
        candidates: &'a Candidates,
        radius: f64,
    ) -> Result<Neighbourhood<'a>> {
        let (points, len, sorted_count) = (
            job.points,
            candidates.len,
            job.required_count.min(candidates.len),
        );
        debug_assert!(len > 0);
        debug_assert_eq!(candidates.count_within(radius), len);
        if self.keys.len() < len + 2 * PADDING {
            memory::resize(&mut self.keys, 2 * (len + PADDING))?;
            memory::resize(&mut self.scratch, 2 * (len + PADDING))?;
            memory::resize(&mut self.tie_group_ends, 2 * (len + PADDING))?;
        }
        let slot_bits = len.next_power_of_two().ilog2().max(31 - MAX_DISTANCE_BITS);
        let has_merged = points.unique.any_merged() && {
            let point_bits = candidates.point_bits[..len].iter();
            point_bits.fold(0, |bits, point| bits | point) as u32 & UniquePoint::MERGED_FLAG != 0
        };
        let mut group_count = 0;
        if has_merged
            || sorted_count < job.required_rows
            || !self.try_select(simd, candidates, slot_bits, radius)
        {
            write_keys(simd, candidates, slot_bits, radius, &mut self.keys);
            let keys = &mut self.keys[..len.next_multiple_of(S::u32s::LEN)];
            match candidates.is_bitonic {
                true => sort_bitonic(simd, keys),
                false if len > 4 * sorted_count + MIN_TIED_SURPLUS => {
                    sort_below_max_distance(simd, keys, len, slot_bits, &mut self.scratch)
                }
                false => sort_keys(simd, keys),
            }
            if has_merged || self.has_near_tie(simd, sorted_count, slot_bits) {
                group_count = self.group_near_ties(simd, len, sorted_count, slot_bits);
                let tolerance =
                    TieTolerance::new(job.query_points, std::slice::from_ref(&query.point));
                if !self.are_runs_exact_ties(candidates, &tolerance, group_count, slot_bits) {
                    group_count = self.resolve_near_ties(
                        simd,
                        candidates,
                        &tolerance,
                        sorted_count,
                        slot_bits,
                    );
                }
            }
        }
        let mut sorted = SortedPoints {
            keys: &self.keys[..len],
            slot_mask: (1 << slot_bits) - 1,
            distances: &candidates.distances,
            point_bits: &candidates.point_bits,
        };
        let mut count_table = &points.unique.count_table;
        if let Some(exclusion) = &points.exclusion {
            let mut row_count = len;
            if has_merged {
                (group_count, row_count) = self.recount.subtract_excluded_rows(
                    job,
                    exclusion,
                    query,
                    sorted,
                    &self.tie_group_ends[..group_count],
                )?;
                sorted.point_bits = &self.recount.point_bits;
                count_table = self.recount.count_table.as_ref().unwrap_or(count_table);
            }
            require!(
                row_count >= job.min_rows,
                "ranks must be at most {}: row {} has no more neighbours outside its group \
                 and adjacent time blocks",
                row_count - 1,
                query.row
            );
        }
        let tie_group_ends = &self.tie_group_ends[..group_count];
        debug_assert!(
            tie_group_ends.is_sorted_by(|a, b| a < b)
                && tie_group_ends.last() <= Some(&(len as u32))
        );
        let has_ties = tie_group_ends
            .last()
            .is_some_and(|&end| end as usize > group_count);
        Ok(Neighbourhood {
            points,
            query_points: job.query_points,
            count_table,
            query,
            sorted_count,
            sorted,
            tie_group_ends: (has_merged || has_ties).then_some(tie_group_ends),
        })
    }

    /// Writes only the keys at the selected ranks. Returns false if there are no selected ranks, or
    /// if one of them has a near tie.
    #[inline(always)]
    fn try_select<S: Simd>(
        &mut self,
        simd: S,
        candidates: &Candidates,
        slot_bits: u32,
        radius: f64,
    ) -> bool {
        let Some(ranks) = &self.selected_ranks else {
            return false;
        };
        write_keys(simd, candidates, slot_bits, radius, &mut self.scratch);
        select_keys(
            simd,
            &mut self.scratch,
            candidates.len,
            ranks,
            &mut self.keys,
        );
        let is_separated =
            |rank: usize| (self.keys[rank + 1] >> slot_bits) - (self.keys[rank] >> slot_bits) > 1;
        ranks
            .iter()
            .all(|&rank| is_separated(rank - 1) && is_separated(rank))
    }

    /// Returns a mask of the keys from `offset` on that are too close to the next key for their
    /// order to be certain.
    #[inline(always)]
    fn find_near_ties<S: Simd>(&self, simd: S, offset: usize, slot_bits: u32) -> S::mask32s {
        let current = load::<S, S::u32s>(simd, &self.keys, offset);
        let next = current.slide::<1>(load::<S, S::u32s>(simd, &self.keys, offset + S::u32s::LEN));
        ((next >> slot_bits) - (current >> slot_bits)).simd_le(1)
    }

    #[inline(always)]
    fn has_near_tie<S: Simd>(&self, simd: S, required_count: usize, slot_bits: u32) -> bool {
        let mut near_ties = 0;
        for offset in iter_offsets(required_count, S::u32s::LEN) {
            let valid_lanes = (1 << S::u32s::LEN.min(required_count - offset)) - 1;
            near_ties |= self.find_near_ties(simd, offset, slot_bits).to_bitmask() & valid_lanes;
        }
        near_ties != 0
    }

    /// Records each run of near ties as a tie group. Returns the number of groups that cover the
    /// first `required_count` points.
    #[inline(always)]
    fn group_near_ties<S: Simd>(
        &mut self,
        simd: S,
        len: usize,
        required_count: usize,
        slot_bits: u32,
    ) -> usize {
        let (mut run_count, mut runs_before_required) = (0, 0);
        for offset in iter_offsets(len, S::u32s::LEN) {
            let (ends, is_separated) = (
                lane_indices(simd) + (offset as u32 + 1),
                !self.find_near_ties(simd, offset, slot_bits),
            );
            store(
                ends.compress(is_separated),
                &mut self.tie_group_ends,
                run_count,
            );
            run_count += count_true(is_separated);
            runs_before_required += count_true(is_separated & ends.simd_lt(required_count as u32));
        }
        runs_before_required + 1
    }

    /// Whether the first `run_count` runs are true ties, as on a grid, and so need no further
    /// sorting.
    fn are_runs_exact_ties(
        &self,
        candidates: &Candidates,
        tolerance: &TieTolerance,
        run_count: usize,
        slot_bits: u32,
    ) -> bool {
        let keys = &self.keys[..self.tie_group_ends[run_count - 1] as usize];
        let distance = |key: u32| candidates.distances[(key & ((1 << slot_bits) - 1)) as usize];
        keys.len() == run_count
            || keys.array_windows().all(|&[key, next]| {
                let is_near_tie = (next >> slot_bits) - (key >> slot_bits) <= 1;
                let other = std::hint::select_unpredictable(is_near_tie, key, next);
                tolerance.are_tied(distance(other), distance(next))
            })
    }

    /// Sorts each run of near ties by exact distance and splits it into tie groups, until they
    /// cover the first `required_count` points. Returns the number of groups.
    #[inline(never)]
    fn resolve_near_ties<S: Simd>(
        &mut self,
        simd: S,
        candidates: &Candidates,
        tolerance: &TieTolerance,
        required_count: usize,
        slot_bits: u32,
    ) -> usize {
        let distance = |key: u32| candidates.distances[(key & ((1 << slot_bits) - 1)) as usize];
        let is_near_tie = |a: &u32, b: &u32| (b >> slot_bits) - (a >> slot_bits) <= 1;
        let (mut group_count, mut end) = (0, 0);
        for run in self.keys[..candidates.len].chunk_by_mut(is_near_tie) {
            if run.len() > MAX_SCALAR_RUN_LEN {
                sort_rescaled(simd, run, distance, slot_bits, &mut self.scratch);
            }
            if run.len() > 1 {
                // Non-negative floats have the same order as their bits, which compare faster.
                run.sort_unstable_by_key(|&key| distance(key).to_bits());
            }
            for group in run.chunk_by(|&a, &b| tolerance.are_tied(distance(a), distance(b))) {
                end += group.len();
                self.tie_group_ends[group_count] = end as u32;
                group_count += 1;
                if end >= required_count {
                    return group_count;
                }
            }
        }
        group_count
    }
}
