//! A search with the `kiddo` crate's immutable k-d tree. Queries run in the tree's order.
//!
//! ```text
//! for each query:
//!     request one point more than required, and double that while too few are admitted
//!     if the last result may tie with the last required one, request all points in that radius
//! ```
//!
//! # References
//!
//! - J. H. Friedman, J. L. Bentley and R. A. Finkel (1977). An algorithm for finding best matches
//!   in logarithmic expected time. *ACM Transactions on Mathematical Software* 3(3).

use std::num::NonZero;

use ::kiddo::{ImmutableKdTree, SquaredEuclidean};

use super::{Job, Worker};
use crate::neighbours::{Candidates, TIE_RADIUS_FACTOR};
use crate::points::Query;
use crate::{Error, Result, memory};

/// The dimension is a const generic, so each supported value adds a copy of the tree's code.
const MAX_COLUMNS: usize = 8;

pub(super) fn search(job: &Job, workers: &mut [Worker]) -> Result<()> {
    match job.points.dimension() {
        1 => search_fixed_dimension::<1>(job, workers),
        2 => search_fixed_dimension::<2>(job, workers),
        3 => search_fixed_dimension::<3>(job, workers),
        4 => search_fixed_dimension::<4>(job, workers),
        5 => search_fixed_dimension::<5>(job, workers),
        6 => search_fixed_dimension::<6>(job, workers),
        7 => search_fixed_dimension::<7>(job, workers),
        8 => search_fixed_dimension::<8>(job, workers),
        column_count => Err(Error::Invalid(format!(
            "the kiddo engine takes at most {MAX_COLUMNS} columns, got {column_count}"
        ))),
    }
}

/// Runs the search.
///
/// # Preconditions
///
/// `D` is the dimension of the points, and the queries are not external.
fn search_fixed_dimension<const D: usize>(job: &Job, workers: &mut [Worker]) -> Result<()> {
    debug_assert!(job.points.dimension() == D && job.is_self_search());
    let (points, unique_points) = (job.points, job.points.unique.as_slice());
    let coordinates = memory::collect(unique_points.iter().map(|&point| {
        let mut coordinates = [0.0; D];
        points.write_coordinates(point, &mut coordinates);
        coordinates
    }))?;
    let tree = ImmutableKdTree::<f64, D>::new_from_slice(&coordinates)
        .map_err(|error| Error::Invalid(error.to_string()))?;
    let in_tree_order = tree.iter().map(|(item, _)| item as usize);
    let items = memory::collect(in_tree_order.filter(|&item| job.is_queried(unique_points[item])))?;

    let find_candidates = |query_coordinates: &[f64; D],
                           query: Query,
                           candidates: &mut Candidates| {
        let admits = |item: u32| job.admits(query, unique_points[item as usize]);
        let mut requested = NonZero::<usize>::MIN.saturating_add(job.required_count);
        let (mut results, radius) = loop {
            job.runtime.check_interrupt()?;
            let results = tree
                .query(query_coordinates)
                .nearest_n::<SquaredEuclidean<f64>>(requested)
                .execute();
            let last_required = results
                .iter()
                .filter(|result| admits(result.item))
                .nth(job.required_count - 1);
            let last_required = last_required.or(results
                .last()
                .filter(|_| results.len() == unique_points.len()));
            match last_required.map(|result| result.distance * TIE_RADIUS_FACTOR) {
                Some(radius) => break (results, radius),
                None => requested = requested.saturating_add(requested.get()),
            }
        };
        if results.len() < unique_points.len() && results[results.len() - 1].distance <= radius {
            let within = tree
                .query(query_coordinates)
                .within::<SquaredEuclidean<f64>>(radius);
            results = within.unsorted().execute();
        }
        candidates.clear();
        candidates.reserve(results.len())?;
        for result in results
            .iter()
            .filter(|result| result.distance <= radius && admits(result.item))
        {
            candidates.push(result.distance, unique_points[result.item as usize]);
        }
        Result::Ok(radius)
    };

    job.runtime.start_progress(items.len());
    job.runtime
        .for_each_with_state(items.chunks(256), workers, |worker, items| {
            let mut candidates = Candidates::default();
            for &item in items {
                for query in job.queries_at(unique_points[item]) {
                    let radius = find_candidates(&coordinates[item], query, &mut candidates)?;
                    worker.dispatch_candidates(job, query, &candidates, radius)?;
                }
            }
            job.runtime.advance_progress(items.len());
            Ok(())
        })
}
