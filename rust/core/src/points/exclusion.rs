//! Exclusion of dependent rows from each other's neighbours.
//!
//! Duplicate rows remain one unique point whatever their groups, so that discrete data stays fast.
//! Such a point is queried once for each distinct [`ExclusionKey`] among its rows. As a neighbour,
//! it counts without the rows that the query excludes.

use super::unique::{UniquePoint, UniquePoints};
use crate::error::require;
use crate::{Result, Runtime, memory};

/// The group of a set of rows that belong to several groups, or to none.
const MIXED_GROUPS: u32 = u32::MAX;

/// The excluded group when there are no groups. It matches no row.
const NO_GROUP: u32 = MIXED_GROUPS - 1;

/// Which rows must not be each other's neighbours. Either or both fields may be given, each with
/// one id per row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dependence<'a> {
    /// Rows of the same group exclude each other.
    pub groups: Option<&'a [u32]>,
    /// Rows whose time blocks differ by at most 1 exclude each other.
    pub time_blocks: Option<&'a [u32]>,
}

/// The origin of one search: a unique point, and the first of its rows that the search represents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Query {
    pub point: UniquePoint,
    pub row: usize,
}

impl Query {
    /// A query that represents all rows of `point`.
    #[inline(always)]
    pub fn for_all_rows(point: UniquePoint) -> Self {
        let row = point.row();
        Self { point, row }
    }
}

/// Duplicate rows with equal keys have the same neighbours and the same class, so they share one
/// query.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ExclusionKey {
    group: u32,
    time_block: u32,
    class: u32,
}

/// A group and an inclusive range of time blocks. It either bounds a set of rows, or describes what
/// a query excludes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ExclusionRange {
    pub group: u32,
    pub first_block: u32,
    pub last_block: u32,
}

impl ExclusionRange {
    /// The smallest range that bounds both `self` and `other`.
    pub fn union(self, other: Self) -> Self {
        Self {
            group: if self.group == other.group {
                self.group
            } else {
                MIXED_GROUPS
            },
            first_block: self.first_block.min(other.first_block),
            last_block: self.last_block.max(other.last_block),
        }
    }

    /// Whether excluding `self` is guaranteed to exclude every row that `rows` bounds.
    #[inline(always)]
    pub fn covers(self, rows: Self) -> bool {
        (self.group == rows.group)
            | ((self.first_block <= rows.first_block) & (rows.last_block <= self.last_block))
    }
}

/// The exclusion rule for one set of points.
pub(crate) struct Exclusion {
    /// One key for each row.
    keys: Vec<ExclusionKey>,
    has_groups: bool,
    has_time_blocks: bool,
    /// The rows of the merged points, sorted within each point by key, and by time block.
    rows_by_key: Vec<u32>,
    rows_by_time_block: Vec<u32>,
}

impl Exclusion {
    /// Returns `None` if the rows are independent.
    pub(super) fn new(
        Dependence {
            groups,
            time_blocks,
        }: Dependence,
        classes: &[u32],
        unique_points: &UniquePoints,
        runtime: &Runtime,
    ) -> Result<Option<Self>> {
        if groups.is_none() && time_blocks.is_none() {
            return Ok(None);
        }
        for ids in [groups, time_blocks].into_iter().flatten() {
            require!(
                ids.len() == classes.len() && ids.iter().all(|&id| id < NO_GROUP),
                "groups and time_blocks must have one id below {NO_GROUP} for each of {} rows",
                classes.len()
            );
        }
        let keys = memory::collect(
            classes
                .iter()
                .enumerate()
                .map(|(row, &class)| ExclusionKey {
                    group: groups.map_or(MIXED_GROUPS, |groups| groups[row]),
                    time_block: time_blocks.map_or(0, |time_blocks| time_blocks[row]),
                    class,
                }),
        )?;
        let mut rows_by_key = memory::collect(unique_points.duplicate_rows().iter().copied())?;
        let mut rows_by_time_block =
            memory::collect(unique_points.duplicate_rows().iter().copied())?;
        for &point in unique_points
            .as_slice()
            .iter()
            .filter(|point| point.is_merged())
        {
            runtime.check_interrupt()?;
            let duplicates = unique_points.duplicate_range(point);
            rows_by_key[duplicates.clone()].sort_unstable_by_key(|&row| (keys[row as usize], row));
            rows_by_time_block[duplicates]
                .sort_unstable_by_key(|&row| keys[row as usize].time_block);
        }
        Ok(Some(Self {
            keys,
            has_groups: groups.is_some(),
            has_time_blocks: time_blocks.is_some(),
            rows_by_key,
            rows_by_time_block,
        }))
    }

    #[inline(always)]
    pub fn class(&self, row: usize) -> u32 {
        self.keys[row].class
    }

    #[inline(always)]
    pub fn row_range(&self, row: usize) -> ExclusionRange {
        let ExclusionKey {
            group, time_block, ..
        } = self.keys[row];
        let (first_block, last_block) = (time_block, time_block);
        ExclusionRange {
            group,
            first_block,
            last_block,
        }
    }

    pub fn compute_point_range(
        &self,
        unique_points: &UniquePoints,
        point: UniquePoint,
    ) -> ExclusionRange {
        let rows = unique_points.rows(point).map(|row| self.row_range(row));
        rows.fold(self.row_range(point.row()), ExclusionRange::union)
    }

    /// Estimates how many rows a query excludes, from a small systematic sample of queries.
    pub fn estimate_excluded_count(&self) -> usize {
        const SAMPLE_SIZE: usize = 4;
        let row_count = self.keys.len();
        let count_excluded = |i: usize| {
            let excluded = self.excluded_range((2 * i + 1) * row_count / (2 * SAMPLE_SIZE));
            (0..row_count)
                .filter(|&row| excluded.covers(self.row_range(row)))
                .count()
        };
        (0..SAMPLE_SIZE).map(count_excluded).sum::<usize>() / SAMPLE_SIZE
    }

    /// The group and the time blocks that cannot be neighbours of `row`.
    #[inline(always)]
    pub fn excluded_range(&self, row: usize) -> ExclusionRange {
        let ExclusionKey {
            group, time_block, ..
        } = self.keys[row];
        let (first_block, last_block) = match self.has_time_blocks {
            true => (time_block.saturating_sub(1), time_block + 1),
            false => (1, 0),
        };
        let group = group.min(NO_GROUP);
        ExclusionRange {
            group,
            first_block,
            last_block,
        }
    }

    /// Whether a point can have some rows excluded by group and the rest by time block. Its
    /// [`ExclusionRange`] does not detect that, so its rows must be checked individually.
    pub fn needs_row_check(&self) -> bool {
        self.has_groups && self.has_time_blocks && !self.rows_by_key.is_empty()
    }

    /// Whether `point` is the query's own point, or has a row that the query does not exclude.
    #[inline(always)]
    pub fn admits(&self, unique_points: &UniquePoints, query: Query, point: UniquePoint) -> bool {
        let excluded = self.excluded_range(query.row);
        let mut rows = unique_points.rows(point).map(|row| self.row_range(row));
        point == query.point || rows.any(|row| !excluded.covers(row))
    }

    /// The query for the smallest key at `point`.
    #[inline(always)]
    pub fn first_query(&self, unique_points: &UniquePoints, point: UniquePoint) -> Query {
        let first = self.rows_by_key[unique_points.duplicate_range(point)].first();
        let row = first.map_or(point.row(), |&row| row as usize);
        Query { point, row }
    }

    /// The query for the next key at the same point.
    #[inline]
    pub fn next_query(&self, unique_points: &UniquePoints, query: Query) -> Option<Query> {
        let rows = &self.rows_by_key[unique_points.duplicate_range(query.point)];
        let is_visited = |&row: &u32| self.keys[row as usize] <= self.keys[query.row];
        let row = *rows.get(rows.partition_point(is_visited))? as usize;
        Some(Query { row, ..query })
    }

    /// The rows that `query` represents. Empty if its point has only one row.
    #[inline]
    pub fn query_rows(&self, unique_points: &UniquePoints, query: Query) -> &[u32] {
        let (rows, key) = (
            &self.rows_by_key[unique_points.duplicate_range(query.point)],
            self.keys[query.row],
        );
        slice_by_key(rows, |row| self.keys[row], key, key)
    }

    /// The rows of a merged `point` that `query` excludes, except for the query's own first row.
    pub fn excluded_rows(
        &self,
        unique_points: &UniquePoints,
        query: Query,
        point: UniquePoint,
    ) -> impl Iterator<Item = usize> {
        let (
            duplicates,
            ExclusionRange {
                group,
                first_block,
                last_block,
            },
        ) = (
            unique_points.duplicate_range(point),
            self.excluded_range(query.row),
        );
        let same_group = slice_by_key(
            &self.rows_by_key[duplicates.clone()],
            |row| self.keys[row].group,
            group,
            group,
        );
        let adjacent_in_time = slice_by_key(
            &self.rows_by_time_block[duplicates],
            |row| self.keys[row].time_block,
            first_block,
            last_block,
        );
        let adjacent_in_time = adjacent_in_time
            .iter()
            .filter(move |&&row| self.keys[row as usize].group != group);
        let rows = same_group
            .iter()
            .chain(adjacent_in_time)
            .map(|&row| row as usize);
        rows.filter(move |&row| row != query.row)
    }
}

/// Returns the subslice of `rows` whose key is in `min_key..=max_key`. `rows` must be sorted by
/// `key`.
fn slice_by_key<K: Ord>(rows: &[u32], key: impl Fn(usize) -> K, min_key: K, max_key: K) -> &[u32] {
    let rows = &rows[rows.partition_point(|&row| key(row as usize) < min_key)..];
    &rows[..rows.partition_point(|&row| key(row as usize) <= max_key)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Points, Resources, Rows, Space, Values};

    #[test]
    fn queries_partition_duplicates_and_exclude_each_row_once() -> Result<()> {
        let (groups, time_blocks) = ([0, 1, 0, 0, 2, 2], [5, 6, 5, 9, 7, 0]);
        let dependence = Dependence {
            groups: Some(&groups),
            time_blocks: Some(&time_blocks),
        };
        Resources::default().run(|runtime| {
            let rows = Rows::new(Values::F64(&[1.0; 6]), 1)?;
            let points = Points::with_dependence(rows, &[0; 6], Space::Raw, dependence, runtime)?;
            let (unique_points, exclusion) =
                (&points.unique, points.exclusion.as_ref().expect("given"));
            let first = exclusion.first_query(unique_points, unique_points.as_slice()[0]);
            let queries = std::iter::successors(Some(first), |&query| {
                exclusion.next_query(unique_points, query)
            });
            let query_rows: Vec<_> = queries
                .map(|query| exclusion.query_rows(unique_points, query))
                .collect();
            assert_eq!(query_rows, [&[0, 2][..], &[3], &[1], &[5], &[4]]);
            assert_eq!(
                exclusion
                    .excluded_rows(unique_points, first, first.point)
                    .collect::<Vec<_>>(),
                [2, 3, 1]
            );
            Ok(())
        })
    }
}
