//! Finds the nearest points of another component, by a traversal that prunes the query's own
//! component.

use fearless_simd::prelude::*;

use super::Edge;
use super::components::Components;
use super::edge_bound::EdgeBound;
use super::knn_lists::KnnList;
use crate::search::blocks::lanes::{Column, FANOUT};
use crate::search::blocks::leaves::Leaves;
use crate::search::blocks::query_leaf_pairs::{QueryLeafPair, QueryLeafPairs};
use crate::search::blocks::traversal::Visitor;
use crate::simd::{compute_squared_distances, iter_set_bits};
use crate::{Result, Runtime, memory};

/// Appends to `edges` the shortest edge from each query to another component, its ties, and
/// possibly some longer edges.
pub(super) struct OtherComponentSearch<'a> {
    pub components: &'a Components,
    pub bounds: &'a [EdgeBound],
    pub start_leaf: usize,
    /// The queries' k-NN lists. The caller handles the edges to those neighbours.
    pub lists: &'a [KnnList],
    /// For each query, slightly more than the squared length of its component's shortest known
    /// edge.
    pub radii: Column,
    pub edges: &'a mut Vec<Edge>,
    pub runtime: &'a Runtime,
}

impl Visitor for OtherComponentSearch<'_> {
    #[inline(always)]
    fn radii(&self) -> &Column {
        &self.radii
    }

    #[inline(always)]
    fn relevant_queries<S: Simd>(&self, simd: S, level: usize, child: usize) -> u16 {
        self.components.mask_other_components(
            simd,
            self.start_leaf,
            self.components.child_component(level, child),
        )
    }

    #[inline(always)]
    fn visit_pairs<S: Simd>(
        &mut self,
        simd: S,
        leaves: Leaves,
        pairs: &QueryLeafPairs,
    ) -> Result<()> {
        for QueryLeafPair {
            lane,
            leaf,
            point_mask,
        } in pairs.iter()
        {
            let position = self.start_leaf * FANOUT + lane;
            let component = self.components.by_position()[position];
            for other in iter_set_bits(
                point_mask & self.components.mask_other_components(simd, leaf, component),
            ) {
                let (bound, end) = (
                    &self.bounds[component as usize],
                    (leaf * FANOUT + other) as u32,
                );
                let (from, to) = (leaves.get(position).0, leaves.get(end as usize).0);
                let squared_length = compute_squared_distances(simd, from, [to; 4])[0];
                if squared_length <= bound.search_radius()
                    && !self.lists[lane].positions.contains(&end)
                {
                    bound.update_shortest(squared_length);
                    bound.count_edge();
                    memory::reserve(self.edges, 1)?;
                    self.edges.push(Edge {
                        squared_length,
                        ends: [position as u32, end],
                    });
                }
                self.radii[lane] = self.radii[lane].min(bound.search_radius());
            }
        }
        self.runtime.check_interrupt()
    }
}
