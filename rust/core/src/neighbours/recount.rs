//! Subtracts the excluded rows from the merged points around one query.

use super::SortedPoints;
use crate::points::{ClassCount, ClassCountTable, Exclusion, Query, UniquePoint};
use crate::search::Job;
use crate::{Result, memory};

/// One thread's copy of a query's points, and the adjusted class counts that they refer to.
#[derive(Default)]
pub(super) struct Recount {
    pub point_bits: Vec<u64>,
    pub count_table: Option<ClassCountTable>,
    class_counts: Vec<ClassCount>,
}

impl Recount {
    /// Adjusts the tie groups in order until they have `job.required_rows` rows. Returns the number
    /// of groups and of rows.
    #[inline(never)]
    pub fn subtract_excluded_rows(
        &mut self,
        job: &Job,
        exclusion: &Exclusion,
        query: Query,
        sorted: SortedPoints,
        tie_group_ends: &[u32],
    ) -> Result<(usize, usize)> {
        let (unique_points, class_count) = (&job.points.unique, job.points.class_count);
        let count_table = match &mut self.count_table {
            Some(count_table) => count_table,
            none => none.insert(ClassCountTable::with_single_rows(class_count)?),
        };
        count_table.truncate_to_single_rows(class_count);
        self.point_bits.clear();
        memory::reserve(&mut self.point_bits, sorted.keys.len())?;
        self.point_bits
            .extend(&sorted.point_bits[..sorted.keys.len()]);

        let (mut group_count, mut row_count, mut start) = (0, 0, 0);
        while group_count < tie_group_ends.len() && row_count < job.required_rows {
            let end = tie_group_ends[group_count] as usize;
            for key in &sorted.keys[start..end] {
                let slot = &mut self.point_bits[(key & sorted.slot_mask) as usize];
                let point = UniquePoint(*slot);
                if point.is_merged() {
                    let counts = &mut self.class_counts;
                    counts.clear();
                    counts.extend(unique_points.class_counts(point));
                    for row in exclusion.excluded_rows(unique_points, query, point) {
                        let index =
                            counts.partition_point(|count| count.class < exclusion.class(row));
                        counts[index].row_count -= 1;
                    }
                    counts.retain(|count| count.row_count > 0);
                    debug_assert!(
                        !counts.is_empty(),
                        "the engine returned a fully excluded point"
                    );
                    *slot = point.with_counts_id(count_table.push(counts)?).0;
                }
                row_count += count_table.row_count(UniquePoint(*slot)) as usize;
            }
            (group_count, start) = (group_count + 1, end);
        }
        Ok((group_count, row_count))
    }
}
