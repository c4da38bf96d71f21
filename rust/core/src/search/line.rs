//! The engine for one column. After a sort, each query's neighbours are a sliding window.
//!
//! ```text
//! for each point, in ascending order:
//!     advance the window while the point after it is nearer than its first point
//!     widen it, nearer side first, by one admitted point for each excluded one, and then by ties
//! ```

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::{Job, Worker};
use crate::error::require;
use crate::neighbours::{Candidates, TIE_RADIUS_FACTOR};
use crate::points::{Exclusion, ExclusionRange, Query, UniquePoint};
use crate::runtime::split_range;
use crate::sort::{from_ordered_bits, sort_by_key, to_ordered_bits};
use crate::{Result, memory};

pub(super) fn search(job: &Job, workers: &mut [Worker]) -> Result<()> {
    let (points, runtime) = (job.points, job.runtime);
    let column_count = points.dimension();
    require!(
        column_count == 1,
        "the line engine takes one column, got {column_count}"
    );
    let mut sorted = memory::collect(points.unique.as_slice().iter().map(|&point| {
        let mut coordinate = [0.0];
        points.write_coordinates(point, &mut coordinate);
        (to_ordered_bits(coordinate[0]), point)
    }))?;
    sort_by_key(&mut sorted, &|entry| entry.0, runtime)?;
    let mut exclusion_ranges = [Vec::new(), Vec::new(), Vec::new()];
    if let Some(exclusion) = &points.exclusion {
        let ranges = memory::collect(
            sorted
                .iter()
                .map(|entry| exclusion.compute_point_range(&points.unique, entry.1)),
        )?;
        let collect_field =
            |get_field: fn(&ExclusionRange) -> u32| memory::collect(ranges.iter().map(get_field));
        exclusion_ranges = [
            collect_field(|range| range.group)?,
            collect_field(|range| range.first_block)?,
            collect_field(|range| range.last_block)?,
        ];
    }
    let column = SortedColumn {
        exclusion_ranges,
        coordinates: memory::collect(sorted.iter().map(|entry| from_ordered_bits(entry.0)))?,
        point_bits: memory::collect(sorted.into_iter().map(|entry| entry.1.0))?,
    };
    runtime.start_progress(column.point_bits.len());
    runtime.for_each_with_state(
        split_range(column.point_bits.len(), 1024),
        workers,
        |worker, positions| {
            runtime.advance_progress(positions.len());
            dispatch!(runtime.level(), simd => column.slide_window(simd, job, positions, worker))
        },
    )
}

struct SortedColumn {
    coordinates: Vec<f64>,
    point_bits: Vec<u64>,
    /// The group, first time block and last time block of each point. Empty if the rows are
    /// independent.
    exclusion_ranges: [Vec<u32>; 3],
}

impl SortedColumn {
    /// Answers the queries at `positions`.
    ///
    /// # Preconditions
    ///
    /// The coordinates are ascending, there are at least `job.required_count` of them, and the
    /// queries are not external.
    #[inline(always)]
    fn slide_window<S: Simd>(
        &self,
        simd: S,
        job: &Job,
        positions: Range<usize>,
        worker: &mut Worker,
    ) -> Result<()> {
        let (coordinates, required_count) = (&self.coordinates[..], job.required_count);
        debug_assert!(coordinates[positions.clone()].is_sorted());
        debug_assert!(required_count <= coordinates.len() && job.is_self_search());
        let mut candidates = Candidates::new_bitonic();
        let mut window_start = 0;
        for position in
            positions.filter(|&position| job.is_queried(UniquePoint(self.point_bits[position])))
        {
            job.runtime.check_interrupt()?;
            let distance = |other: usize| (coordinates[other] - coordinates[position]).powi(2);
            window_start = window_start.max((position + 1).saturating_sub(required_count));
            while window_start < position
                && window_start + required_count < coordinates.len()
                && distance(window_start + required_count) < distance(window_start)
            {
                window_start += 1;
            }
            for query in job.queries_at(UniquePoint(self.point_bits[position])) {
                let mut window = window_start..window_start + required_count;
                let exclusion = job.points.exclusion.as_ref();
                let filter = exclusion.map(|exclusion| WindowFilter {
                    column: self,
                    job,
                    exclusion,
                    query,
                    position,
                });
                if let Some(filter) = &filter {
                    window = filter.widen_window(window);
                }
                let radius =
                    distance(window.start).max(distance(window.end - 1)) * TIE_RADIUS_FACTOR;
                while window.start > 0 && distance(window.start - 1) <= radius {
                    window.start -= 1;
                }
                while window.end < coordinates.len() && distance(window.end) <= radius {
                    window.end += 1;
                }
                let distances = candidates.reset_to(&self.point_bits[window.clone()])?;
                for (i, &other) in coordinates[window.clone()].iter().enumerate() {
                    distances[i] = (other - coordinates[position]).powi(2);
                }
                if let Some(filter) =
                    filter.filter(|filter| filter.count_admitted(window.clone()) < window.len())
                {
                    candidates.retain_from(0, |index, _| filter.admits(window.start + index));
                }
                worker.reduce_candidates(simd, job, query, &candidates, radius)?;
            }
        }
        Ok(())
    }
}

/// The exclusion test for the query at one position.
struct WindowFilter<'a> {
    column: &'a SortedColumn,
    job: &'a Job<'a>,
    exclusion: &'a Exclusion,
    query: Query,
    position: usize,
}

impl WindowFilter<'_> {
    #[inline(always)]
    fn admits(&self, other: usize) -> bool {
        self.count_admitted(other..other + 1) == 1
    }

    /// Counts the points at `positions` that the query admits.
    #[inline(always)]
    fn count_admitted(&self, positions: Range<usize>) -> usize {
        let (excluded, [groups, first_blocks, last_blocks]) = (
            self.exclusion.excluded_range(self.query.row),
            &self.column.exclusion_ranges,
        );
        if self.exclusion.needs_row_check() {
            let point_bits = self.column.point_bits[positions].iter();
            return point_bits
                .filter(|&&point| self.job.admits(self.query, UniquePoint(point)))
                .count();
        }
        let (start, len) = (positions.start, positions.len());
        let (groups, first_blocks, last_blocks) = (
            &groups[start..][..len],
            &first_blocks[start..][..len],
            &last_blocks[start..][..len],
        );
        let is_excluded = |i: usize| {
            excluded.covers(ExclusionRange {
                group: groups[i],
                first_block: first_blocks[i],
                last_block: last_blocks[i],
            })
        };
        let mut count = 0;
        for i in 0..len {
            count += u32::from(!is_excluded(i));
        }
        count as usize
            + usize::from(positions.contains(&self.position) && is_excluded(self.position - start))
    }

    /// Widens `window` until it contains the required number of admitted points, or all points.
    #[inline(always)]
    fn widen_window(&self, mut window: Range<usize>) -> Range<usize> {
        let (coordinates, position) = (&self.column.coordinates, self.position);
        let mut admitted_count = self.count_admitted(window.clone());
        while admitted_count < self.job.required_count && window.len() < coordinates.len() {
            let below = window
                .start
                .checked_sub(1)
                .map(|other| coordinates[position] - coordinates[other]);
            let above = coordinates
                .get(window.end)
                .map(|other| other - coordinates[position]);
            let added = if below.unwrap_or(f64::INFINITY) < above.unwrap_or(f64::INFINITY) {
                window.start -= 1;
                window.start
            } else {
                window.end += 1;
                window.end - 1
            };
            admitted_count += usize::from(self.admits(added));
        }
        window
    }
}
