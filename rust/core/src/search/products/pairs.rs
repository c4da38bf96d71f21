//! The exact distances from a block of queries to the points on their shortlists.

use fearless_simd::prelude::*;

use crate::points::{Query, UniquePoint};
use crate::runtime::split_range;
use crate::search::Job;
use crate::simd::compute_squared_distances;
use crate::{Result, memory};

/// With this many columns per row, a block of queries fits in a core's private cache.
const COLUMN_CHUNK_LEN: usize = 512;

/// With at least this many columns, loading each point once for all its queries saves more than
/// sorting the pairs costs.
const SORT_BY_POINT_MIN_COLUMNS: usize = 256;

/// A point that is paired with at least this many queries is scaled once for all of them.
const SHARED_SCALING_MIN_QUERIES: usize = 3;

#[derive(Clone, Copy)]
struct Pair {
    point: UniquePoint,
    query: u32,
    index: u32,
}

#[derive(Default)]
pub(super) struct PendingPairs {
    queries: Vec<Query>,
    /// The end of each query's range in `point_bits`.
    ends: Vec<usize>,
    point_bits: Vec<u64>,
    squared_distances: Vec<f64>,
    pairs: Vec<Pair>,
    /// The current chunk of columns, for all queries and for one point.
    query_coordinates: Vec<f64>,
    point_coordinates: Vec<f64>,
}

impl PendingPairs {
    pub fn clear(&mut self) {
        self.queries.clear();
        self.ends.clear();
        self.point_bits.clear();
        self.pairs.clear();
    }

    pub fn len(&self) -> usize {
        self.point_bits.len()
    }

    pub fn add(
        &mut self,
        query: Query,
        unique_points: impl ExactSizeIterator<Item = UniquePoint>,
    ) -> Result<()> {
        memory::reserve(&mut self.point_bits, unique_points.len())?;
        memory::reserve(&mut self.pairs, unique_points.len())?;
        let (start, query_index) = (self.point_bits.len(), self.queries.len() as u32);
        self.point_bits.extend(unique_points.map(|point| point.0));
        self.pairs
            .extend((start..self.point_bits.len()).map(|index| Pair {
                point: UniquePoint(self.point_bits[index]),
                query: query_index,
                index: index as u32,
            }));
        self.queries.push(query);
        self.ends.push(self.point_bits.len());
        Ok(())
    }

    /// Computes the squared distance of every pair.
    ///
    /// # Preconditions
    ///
    /// Each pair has its own element of `point_bits`, as [`Self::add`] ensures.
    #[inline(always)]
    pub fn compute_distances<S: Simd>(&mut self, simd: S, job: &Job) -> Result<()> {
        debug_assert_eq!(self.pairs.len(), self.point_bits.len());
        let (points, runtime) = (job.points, job.runtime);
        if points.dimension() >= SORT_BY_POINT_MIN_COLUMNS {
            self.pairs.sort_unstable_by_key(|pair| pair.point.0);
        }
        self.squared_distances.clear();
        memory::resize(&mut self.squared_distances, self.point_bits.len())?;
        for columns in split_range(points.dimension(), COLUMN_CHUNK_LEN) {
            runtime.check_interrupt()?;
            let (first_column, width) = (columns.start, columns.len());
            memory::resize(&mut self.query_coordinates, self.queries.len() * width)?;
            for (i, &query) in self.queries.iter().enumerate() {
                job.query_points.write_coordinates_from(
                    query.point,
                    first_column,
                    &mut self.query_coordinates[i * width..][..width],
                );
            }
            memory::resize(&mut self.point_coordinates, width)?;
            let query =
                |pair: &Pair| &self.query_coordinates[pair.query as usize * width..][..width];
            for pairs in self.pairs.chunk_by(|a, b| a.point == b.point) {
                if pairs.len() < SHARED_SCALING_MIN_QUERIES {
                    for pair in pairs {
                        self.squared_distances[pair.index as usize] += points
                            .compute_squared_distance(simd, pair.point, first_column, query(pair));
                    }
                    continue;
                }
                points.write_coordinates_from(
                    pairs[0].point,
                    first_column,
                    &mut self.point_coordinates,
                );
                for chunk in pairs.chunks(4) {
                    let nth = |i: usize| query(&chunk[i.min(chunk.len() - 1)]);
                    let sums = compute_squared_distances(
                        simd,
                        &self.point_coordinates,
                        [nth(0), nth(1), nth(2), nth(3)],
                    );
                    for (i, pair) in chunk.iter().enumerate() {
                        self.squared_distances[pair.index as usize] += sums[i];
                    }
                }
            }
        }
        Ok(())
    }

    /// Iterates over each query with its points and their squared distances.
    #[inline(always)]
    pub fn iter_by_query(&self) -> impl Iterator<Item = (Query, &[u64], &[f64])> {
        let mut start = 0;
        self.queries
            .iter()
            .zip(&self.ends)
            .map(move |(&query, &end)| {
                let indices = std::mem::replace(&mut start, end)..end;
                (
                    query,
                    &self.point_bits[indices.clone()],
                    &self.squared_distances[indices],
                )
            })
    }
}
