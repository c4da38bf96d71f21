//! Unique points: duplicate rows are merged into one point with a count for each class.
//!
//! Merging keeps discrete data fast, because a search visits each distinct point once.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Rows;
use super::class_counts::{ClassCount, ClassCountTable};
use super::duplicates::find_duplicate_rows;
use crate::{Result, Runtime, memory};

/// A handle to a distinct point, packed in one word that the engines store next to its distance.
///
/// The high half is the index of the point's first row. The low half is the id of its entry in the
/// [`ClassCountTable`], which for a single row equals its class. [`UniquePoint::MERGED_FLAG`] is
/// set if the point has several rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct UniquePoint(pub u64);

impl UniquePoint {
    pub const MERGED_FLAG: u32 = 1 << 31;

    fn new(row: usize, low_half: u32) -> Self {
        Self((row as u64) << 32 | u64::from(low_half))
    }

    #[inline(always)]
    pub fn row(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// The class of a point that has one row.
    #[inline(always)]
    pub fn class(self) -> u32 {
        self.0 as u32
    }

    /// The same point with another entry of class counts.
    pub fn with_counts_id(self, counts_id: u32) -> Self {
        Self::new(self.row(), Self::MERGED_FLAG | counts_id)
    }

    #[inline(always)]
    pub fn is_merged(self) -> bool {
        self.class() & Self::MERGED_FLAG != 0
    }

    #[inline(always)]
    pub(super) fn counts_id(self) -> usize {
        (self.class() & !Self::MERGED_FLAG) as usize
    }
}

/// All distinct points, ordered by first row.
pub(crate) struct UniquePoints {
    points: Vec<UniquePoint>,
    pub count_table: ClassCountTable,
    /// The rows of the merged points, grouped by point and sorted by class and then by index.
    duplicate_rows: Vec<u32>,
    /// The range of each merged point in `duplicate_rows`, indexed by its first row.
    duplicate_ranges: Vec<[u32; 2]>,
}

impl UniquePoints {
    /// Merges the duplicates in `rows`. Every value of `classes` must be less than `class_count`.
    pub fn new(rows: Rows, classes: &[u32], class_count: usize, runtime: &Runtime) -> Result<Self> {
        let shards = find_duplicate_rows(rows, classes, runtime)?;
        let mut points = memory::allocate_zeroed::<UniquePoint>(rows.len())?;
        let rows_per_task = rows.rows_per_task();
        runtime.for_each(
            points.chunks_mut(rows_per_task).enumerate(),
            |(task, points)| {
                for (row, point) in (task * rows_per_task..).zip(points) {
                    *point = UniquePoint::new(row, classes[row]);
                }
                Ok(())
            },
        )?;

        const REMOVED: UniquePoint = UniquePoint(u64::MAX);
        let mut count_table = ClassCountTable::with_single_rows(class_count)?;
        let (mut class_counts, mut duplicate_rows) = (Vec::new(), Vec::new());
        let duplicate_count = shards.iter().map(Vec::len).sum();
        memory::reserve(&mut duplicate_rows, duplicate_count)?;
        let mut duplicate_ranges =
            memory::allocate_zeroed(if duplicate_count > 0 { rows.len() } else { 0 })?;
        for shard in &shards {
            runtime.check_interrupt()?;
            for duplicates in shard.chunk_by(|a, b| a.first_row == b.first_row) {
                class_counts.clear();
                class_counts.extend(duplicates.chunk_by(|a, b| a.class == b.class).map(
                    |same_class| ClassCount {
                        class: same_class[0].class,
                        row_count: same_class.len() as u32,
                    },
                ));
                for duplicate in duplicates {
                    points[duplicate.row as usize] = REMOVED;
                }
                let first_row = duplicates[0].first_row as usize;
                duplicate_ranges[first_row] = [
                    duplicate_rows.len(),
                    duplicate_rows.len() + duplicates.len(),
                ]
                .map(|end| end as u32);
                duplicate_rows.extend(duplicates.iter().map(|duplicate| duplicate.row));
                points[first_row] = UniquePoint::new(
                    first_row,
                    UniquePoint::MERGED_FLAG | count_table.intern(&class_counts)?,
                );
            }
        }
        if duplicate_count > 0 {
            memory::retain(&mut points, |point| point != REMOVED);
        }
        Ok(Self {
            points,
            count_table,
            duplicate_rows,
            duplicate_ranges,
        })
    }

    pub fn as_slice(&self) -> &[UniquePoint] {
        &self.points
    }

    pub fn any_merged(&self) -> bool {
        !self.duplicate_rows.is_empty()
    }

    pub(super) fn duplicate_rows(&self) -> &[u32] {
        &self.duplicate_rows
    }

    /// The range of `point` in [`Self::duplicate_rows`]. Empty if the point has one row.
    #[inline(always)]
    pub(super) fn duplicate_range(&self, point: UniquePoint) -> Range<usize> {
        let [start, end] = if point.is_merged() {
            self.duplicate_ranges[point.row()]
        } else {
            [0; 2]
        };
        start as usize..end as usize
    }

    /// The rows of `point`, sorted by class and then by index.
    #[inline(always)]
    pub fn rows(&self, point: UniquePoint) -> impl Iterator<Item = usize> {
        let duplicate_rows = self.duplicate_rows[self.duplicate_range(point)]
            .iter()
            .map(|&row| row as usize);
        duplicate_rows.chain((!point.is_merged()).then_some(point.row()))
    }

    /// The number of rows of `point`.
    #[inline(always)]
    pub fn row_count(&self, point: UniquePoint) -> u32 {
        self.count_table.row_count(point)
    }

    /// Counts the rows of `point` that belong to `class`.
    #[inline(always)]
    pub fn count_class_rows(&self, point: UniquePoint, class: u32) -> u32 {
        self.count_table.count_class_rows(point, class)
    }

    /// The count of each class that is present at `point`.
    #[inline(always)]
    pub fn class_counts(&self, point: UniquePoint) -> impl Iterator<Item = ClassCount> {
        self.count_table.class_counts(point).iter().copied()
    }
}
