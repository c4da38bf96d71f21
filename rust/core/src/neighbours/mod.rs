//! One query's neighbours in exact order: the interface between the engines and the reductions.
//!
//! An engine fills [`Candidates`], the [`Ranker`] sorts them, and a reduction reads the
//! [`Neighbourhood`]. Ties are resolved only here, so no result depends on the engine.

mod candidates;
mod keys;
mod ranker;
mod recount;
mod select;
mod sort;
mod ties;

use std::ops::Range;

pub(crate) use candidates::Candidates;
pub(crate) use ranker::Ranker;
pub(crate) use sort::sort_keys;
pub(crate) use ties::{MAX_RELATIVE_TIE_GAP, TIE_RADIUS_FACTOR, TieTolerance};

use crate::points::{ClassCount, ClassCountTable, Points, Query, UniquePoint};
use crate::{Result, memory};

/// Points in ascending order of distance. Index 0 is at distance 0, unless the query is external.
#[derive(Clone, Copy)]
pub(crate) struct SortedPoints<'a> {
    keys: &'a [u32],
    slot_mask: u32,
    distances: &'a [f64],
    point_bits: &'a [u64],
}

impl<'a> SortedPoints<'a> {
    #[inline(always)]
    pub fn point(self, index: usize) -> UniquePoint {
        UniquePoint(self.point_bits[(self.keys[index] & self.slot_mask) as usize])
    }

    #[inline(always)]
    pub fn squared_distance(self, index: usize) -> f64 {
        self.distances[(self.keys[index] & self.slot_mask) as usize]
    }

    #[inline(always)]
    pub fn points(self, indices: Range<usize>) -> impl Iterator<Item = UniquePoint> + 'a {
        let to_point =
            move |key: &u32| UniquePoint(self.point_bits[(key & self.slot_mask) as usize]);
        self.keys[indices].iter().map(to_point)
    }
}

/// The neighbours of one query, at least up to the requested rank.
pub(crate) struct Neighbourhood<'a> {
    points: &'a Points<'a>,
    query_points: &'a Points<'a>,
    /// The class counts of the points in `sorted`, without the excluded rows.
    count_table: &'a ClassCountTable,
    pub query: Query,
    /// The number of leading points that are in exact order.
    pub sorted_count: usize,
    pub sorted: SortedPoints<'a>,
    /// The end index of each tie group. `None` if every tie group is a single row.
    tie_group_ends: Option<&'a [u32]>,
}

impl<'a> Neighbourhood<'a> {
    /// Whether there are no ties and no merged points. If so, index `k` of `sorted` has rank `k`.
    #[inline(always)]
    pub fn is_tie_free(&self) -> bool {
        self.tie_group_ends.is_none()
    }

    /// Whether an exclusion rule applies. If so, of the rows that the query represents only the
    /// first remains, and it substitutes for each of them at rank 0.
    #[inline(always)]
    pub fn has_exclusion(&self) -> bool {
        self.points.exclusion.is_some()
    }

    #[inline(always)]
    pub fn excludes(&self, row: usize) -> bool {
        let exclusion = self.points.exclusion.as_ref();
        exclusion.is_some_and(|exclusion| {
            exclusion
                .excluded_range(self.query.row)
                .covers(exclusion.row_range(row))
        })
    }

    /// The class counts of the rows that the query represents.
    #[inline]
    pub fn query_class_counts(&self) -> impl Iterator<Item = ClassCount> {
        let class_counts = self.query_points.unique.class_counts(self.query.point);
        class_counts.filter_map(|count| match self.query_key_rows() {
            None => Some(count),
            Some((class, key_rows)) => {
                let row_count = key_rows.len() as u32;
                (count.class == class).then_some(ClassCount { class, row_count })
            }
        })
    }

    /// The rows that the query represents, sorted by class.
    #[inline]
    pub fn query_rows(&self) -> impl Iterator<Item = usize> {
        let key_rows = self
            .query_key_rows()
            .map(|(_, rows)| rows.iter().map(|&row| row as usize));
        let point_rows = key_rows
            .is_none()
            .then(|| self.query_points.unique.rows(self.query.point));
        key_rows
            .into_iter()
            .flatten()
            .chain(point_rows.into_iter().flatten())
    }

    /// The class and the rows of the query's exclusion key, if its point is merged and an exclusion
    /// rule applies.
    #[inline(always)]
    fn query_key_rows(&self) -> Option<(u32, &'a [u32])> {
        let exclusion = self
            .points
            .exclusion
            .as_ref()
            .filter(|_| self.query.point.is_merged())?;
        Some((
            exclusion.class(self.query.row),
            exclusion.query_rows(&self.points.unique, self.query),
        ))
    }

    /// The class counts of the point at `index` of `sorted`.
    #[inline(always)]
    pub fn class_counts(&self, index: usize) -> impl Iterator<Item = ClassCount> {
        self.count_table
            .class_counts(self.sorted.point(index))
            .iter()
            .copied()
    }

    /// The rows of the point at `index` of `sorted` that are not excluded.
    #[inline]
    pub fn admitted_rows(&self, index: usize) -> impl Iterator<Item = usize> {
        let point_rows = self.points.unique.rows(self.sorted.point(index));
        point_rows.filter(|&row| !self.excludes(row))
    }

    /// The index range of each group of equidistant points, nearest first.
    #[inline]
    pub fn tie_group_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let group_end = |i: usize| self.tie_group_ends.map_or(i + 1, |ends| ends[i] as usize);
        let groups = 0..self.tie_group_ends.map_or(self.sorted_count, <[u32]>::len);
        groups.map(move |i| i.checked_sub(1).map_or(0, group_end)..group_end(i))
    }

    /// Returns the first index, at or after `index`, that starts a tie group.
    #[inline]
    pub fn find_tie_group_boundary(&self, index: usize) -> usize {
        let next = |ends: &[u32]| ends[ends.partition_point(|&end| (end as usize) < index)];
        self.tie_group_ends
            .map_or(index, |ends| next(ends) as usize)
    }

    /// The groups of equidistant rows, nearest first, for one query row of class `class`. That row
    /// is omitted. The last group may extend past the largest rank.
    #[inline(always)]
    pub fn tie_groups<'b>(
        &'b self,
        class: u32,
        cumulative: &'b mut CumulativeCounts,
    ) -> Result<impl Iterator<Item = TieGroup> + 'b> {
        let group_count = self.tie_group_ends.map_or(self.sorted_count, <[u32]>::len);
        let group_end = move |i: usize| self.tie_group_ends.map_or(i + 1, |ends| ends[i] as usize);
        // Compute cumulative counts first, in one branchless loop: the groups' sizes vary too much
        // for a loop per group to be predicted well.
        let point_count = group_end(group_count - 1);
        if cumulative.0.len() < point_count {
            memory::resize(&mut cumulative.0, 2 * point_count)?;
        }
        let (count_table, mut row_count, mut cross_count) = (self.count_table, 0, 0);
        for (total, point) in cumulative
            .0
            .iter_mut()
            .zip(self.sorted.points(0..point_count))
        {
            row_count += count_table.row_count(point);
            cross_count +=
                count_table.row_count(point) - count_table.count_class_rows(point, class);
            *total = [row_count, cross_count];
        }
        let (cumulative, mut previous) = (&cumulative.0[..point_count], [1, 0]);
        let first_group = usize::from(cumulative[group_end(0) - 1][0] == 1);
        Ok((first_group..group_count).map(move |i| {
            let [row_count, cross_count] = cumulative[group_end(i) - 1];
            let [row_count_before, cross_count_before] =
                std::mem::replace(&mut previous, [row_count, cross_count]);
            TieGroup {
                ranks: row_count_before as usize..row_count as usize,
                cross_count: cross_count - cross_count_before,
            }
        }))
    }
}

/// A scratch buffer for [`Neighbourhood::tie_groups`], reused between queries.
#[derive(Default)]
pub(crate) struct CumulativeCounts(Vec<[u32; 2]>);

/// Rows that are equidistant from a query row.
pub(crate) struct TieGroup {
    /// The ranks that the rows occupy, one per row, counted from 1.
    pub ranks: Range<usize>,
    /// The number of rows whose class differs from the query row's.
    pub cross_count: u32,
}

impl TieGroup {
    /// The value of an edge into this group: the fraction of cross edges, averaged over all ways to
    /// break the tie.
    #[inline]
    pub fn cross_fraction(&self) -> f64 {
        f64::from(self.cross_count) / self.ranks.len() as f64
    }
}
