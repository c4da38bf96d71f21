//! Applies the exclusion rule during a traversal. A fully excluded leaf or node is pruned, so the
//! cost of a query does not grow with the size of its own group.

use fearless_simd::{prelude::*, u32x16};

use super::hierarchy::Hierarchy;
use super::lanes::FANOUT;
use crate::points::{Exclusion, ExclusionRange, Points, Query};
use crate::simd::iter_set_bits;
use crate::{Result, memory};

/// Sixteen [`ExclusionRange`]s, as a structure of arrays.
#[derive(Clone, Copy, Default)]
struct RangeLanes {
    groups: [u32; FANOUT],
    first_blocks: [u32; FANOUT],
    last_blocks: [u32; FANOUT],
}

impl RangeLanes {
    /// Unused lanes repeat the last range.
    fn from_ranges(ranges: &[ExclusionRange]) -> Self {
        let mut lanes = Self::default();
        (0..FANOUT).for_each(|lane| lanes.set(lane, ranges[lane.min(ranges.len() - 1)]));
        lanes
    }

    #[inline(always)]
    fn set(
        &mut self,
        lane: usize,
        ExclusionRange {
            group,
            first_block,
            last_block,
        }: ExclusionRange,
    ) {
        (
            self.groups[lane],
            self.first_blocks[lane],
            self.last_blocks[lane],
        ) = (group, first_block, last_block);
    }

    #[inline(always)]
    fn splat<S: Simd>(&self, simd: S, lane: usize) -> [u32x16<S>; 3] {
        let splat_lane = |lanes: &[u32; FANOUT]| u32x16::splat(simd, lanes[lane % FANOUT]);
        [
            splat_lane(&self.groups),
            splat_lane(&self.first_blocks),
            splat_lane(&self.last_blocks),
        ]
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> [u32x16<S>; 3] {
        let load_lanes = |lanes: [u32; FANOUT]| u32x16::load_array(simd, lanes);
        [
            load_lanes(self.groups),
            load_lanes(self.first_blocks),
            load_lanes(self.last_blocks),
        ]
    }
}

/// A lane-wise [`ExclusionRange::covers`].
#[inline(always)]
fn mask_covered<S: Simd>(excluded: [u32x16<S>; 3], rows: [u32x16<S>; 3]) -> u16 {
    let by_time_block = excluded[1].simd_le(rows[1]) & rows[2].simd_le(excluded[2]);
    (excluded[0].simd_eq(rows[0]) | by_time_block).to_bitmask() as u16
}

/// The [`ExclusionRange`] of each point of a tree, then of each leaf, and then of the nodes level
/// by level.
pub(super) struct TreeExclusionRanges<'a> {
    points: &'a Points<'a>,
    exclusion: &'a Exclusion,
    tree: &'a Hierarchy,
    levels: Vec<Vec<RangeLanes>>,
}

impl<'a> TreeExclusionRanges<'a> {
    pub fn new(points: &'a Points, exclusion: &'a Exclusion, tree: &'a Hierarchy) -> Result<Self> {
        let point_range =
            |position| exclusion.compute_point_range(&points.unique, tree.point(position));
        let union_of =
            |chunk: &[ExclusionRange]| chunk.iter().copied().fold(chunk[0], ExclusionRange::union);
        let (mut ranges, mut levels) = (
            memory::collect((0..tree.len()).map(point_range))?,
            Vec::new(),
        );
        for _ in 0..=tree.height() {
            levels.push(memory::collect(
                ranges.chunks(FANOUT).map(RangeLanes::from_ranges),
            )?);
            ranges = memory::collect(ranges.chunks(FANOUT).map(union_of))?;
        }
        Ok(Self {
            points,
            exclusion,
            tree,
            levels,
        })
    }
}

/// The exclusion rule for the queries of one leaf.
pub(super) struct ExclusionFilter<'a> {
    ranges: &'a TreeExclusionRanges<'a>,
    start_leaf: usize,
    queries: [Query; FANOUT],
    excluded: RangeLanes,
}

impl<'a> ExclusionFilter<'a> {
    pub fn new(
        ranges: &'a TreeExclusionRanges<'a>,
        start_leaf: usize,
        queries: [Query; FANOUT],
    ) -> Self {
        let excluded = RangeLanes::from_ranges(
            &queries.map(|query| ranges.exclusion.excluded_range(query.row)),
        );
        Self {
            ranges,
            start_leaf,
            queries,
            excluded,
        }
    }

    /// The queries for which `child` of a node at `level` may contain an admitted point or their
    /// own point.
    #[inline(always)]
    pub fn relevant_queries<S: Simd>(&self, simd: S, level: usize, child: usize) -> u16 {
        let rows = self.ranges.levels[level + 1][child / FANOUT].splat(simd, child);
        match level == 0 && child == self.start_leaf {
            true => u16::MAX,
            false => !mask_covered(self.excluded.load(simd), rows),
        }
    }

    /// Removes from `point_mask` the points of `leaf` that the query in `lane` excludes.
    #[inline(always)]
    pub fn filter_admitted<S: Simd>(
        &self,
        simd: S,
        lane: usize,
        leaf: usize,
        point_mask: u16,
    ) -> u16 {
        let TreeExclusionRanges {
            points,
            exclusion,
            tree,
            levels,
        } = self.ranges;
        let own_lane = u16::from(leaf == self.start_leaf) << lane;
        let mut point_mask = point_mask
            & (own_lane
                | !mask_covered(self.excluded.splat(simd, lane), levels[0][leaf].load(simd)));
        if exclusion.needs_row_check() {
            for other in iter_set_bits(point_mask & tree.point_mask(leaf)) {
                let point = tree.point(leaf * FANOUT + other);
                point_mask ^=
                    u16::from(!exclusion.admits(&points.unique, self.queries[lane], point))
                        << other;
            }
        }
        point_mask
    }
}
