//! The number of rows of each class at each unique point.
//!
//! Points with equal counts share one entry, so the table stays in cache. Single rows also have
//! entries, which avoids an unpredictable branch in the lookups.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;
use std::ops::Range;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::UniquePoint;
use crate::{Result, memory};

/// The number of a point's rows that belong to one class.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) struct ClassCount {
    pub class: u32,
    pub row_count: u32,
}

/// One entry of the table: the counts of all classes that are present at a point.
#[repr(align(32))]
struct ClassCounts {
    row_count: u32,
    /// The first and the last count. Most points have no others.
    first_and_last: [ClassCount; 2],
    /// The location of all the counts in `ClassCountTable::class_counts`.
    range: Range<u32>,
}

#[derive(Default)]
pub(crate) struct ClassCountTable {
    entries: Vec<ClassCounts>,
    /// Sorted by class within each entry.
    class_counts: Vec<ClassCount>,
    /// The hash and id of each entry that [`Self::intern`] added.
    entry_ids: HashTable<(u64, u32)>,
}

impl ClassCountTable {
    /// Creates a table in which entry `c` is one row of class `c`.
    pub fn with_single_rows(class_count: usize) -> Result<Self> {
        let mut table = Self::default();
        for class in 0..class_count as u32 {
            table.push(&[ClassCount {
                class,
                row_count: 1,
            }])?;
        }
        Ok(table)
    }

    /// Returns the id of the entry equal to `class_counts`, and adds it if there is none.
    /// `class_counts` must be sorted by class.
    pub fn intern(&mut self, class_counts: &[ClassCount]) -> Result<u32> {
        let hash = FixedState::default().hash_one(class_counts);
        let is_equal = |&(_, id): &(u64, u32)| self.entry_counts(id as usize) == class_counts;
        if let Some(&(_, id)) = self.entry_ids.find(hash, is_equal) {
            return Ok(id);
        }
        let id = self.push(class_counts)?;
        let to_error = |_| memory::allocation_error::<(u64, u32)>(id as usize);
        self.entry_ids
            .try_reserve(1, |entry| entry.0)
            .map_err(to_error)?;
        self.entry_ids
            .insert_unique(hash, (hash, id), |entry| entry.0);
        Ok(id)
    }

    /// Removes all entries except the first `class_count`, which are those of single rows.
    pub fn truncate_to_single_rows(&mut self, class_count: usize) {
        self.entries.truncate(class_count);
        self.class_counts.truncate(class_count);
    }

    /// Appends an entry without deduplication, and returns its id.
    pub fn push(&mut self, class_counts: &[ClassCount]) -> Result<u32> {
        memory::reserve(&mut self.entries, 1)?;
        memory::reserve(&mut self.class_counts, class_counts.len())?;
        let start = self.class_counts.len() as u32;
        self.class_counts.extend_from_slice(class_counts);
        self.entries.push(ClassCounts {
            row_count: class_counts.iter().map(|count| count.row_count).sum(),
            first_and_last: [class_counts[0], class_counts[class_counts.len() - 1]],
            range: start..self.class_counts.len() as u32,
        });
        Ok(self.entries.len() as u32 - 1)
    }

    #[inline(always)]
    pub fn row_count(&self, point: UniquePoint) -> u32 {
        self.entries[point.counts_id()].row_count
    }

    #[inline(always)]
    pub fn count_class_rows(&self, point: UniquePoint, class: u32) -> u32 {
        let ClassCounts {
            first_and_last,
            range,
            ..
        } = &self.entries[point.counts_id()];
        if range.end - range.start <= 2 {
            let rows_if_match =
                |entry: ClassCount| select_unpredictable(entry.class == class, entry.row_count, 0);
            return rows_if_match(first_and_last[0]) | rows_if_match(first_and_last[1]);
        }
        let class_counts = self.class_counts(point);
        let index = class_counts.binary_search_by_key(&class, |count| count.class);
        index.map_or(0, |i| class_counts[i].row_count)
    }

    #[inline(always)]
    pub fn class_counts(&self, point: UniquePoint) -> &[ClassCount] {
        self.entry_counts(point.counts_id())
    }

    #[inline(always)]
    fn entry_counts(&self, id: usize) -> &[ClassCount] {
        let range = &self.entries[id].range;
        &self.class_counts[range.start as usize..range.end as usize]
    }
}
