//! The rounds of Borůvka's algorithm.
//!
//! # References
//!
//! - J. Nešetřil, E. Milková and H. Nešetřilová (2001). Otakar Borůvka on minimum spanning tree
//!   problem: translation of both the 1926 papers, comments, history. *Discrete Mathematics* 233.

use fearless_simd::{dispatch, prelude::*};

use super::Edge;
use super::components::Components;
use super::cross_edges::SelectedEdges;
use super::edge_bound::{EdgeBound, TIE_MARGIN};
use super::knn_lists::KnnList;
use super::other_component::OtherComponentSearch;
use super::union_find::UnionFind;
use crate::neighbours::TieTolerance;
use crate::search::blocks::Tree;
use crate::search::blocks::lanes::FANOUT;
use crate::search::blocks::traversal::{INACTIVE_RADIUS, Traversal};
use crate::simd::iter_set_bits;
use crate::{Result, Runtime, memory};

const POINTS_PER_TASK: usize = 1024;

/// Adds to `selected` every edge that, in some round, is or ties with the shortest outgoing edge of
/// a component.
pub(super) fn select_shortest_edges(
    tree: &Tree,
    mut knn_lists: Vec<KnnList>,
    selected: &mut SelectedEdges,
    tolerance: &TieTolerance,
    runtime: &Runtime,
) -> Result<()> {
    let mut union_find = UnionFind::new(tree.len())?;
    loop {
        let (components, count) = union_find.label_sets()?;
        if count == 1 {
            return Ok(());
        }
        let round = Round {
            tree,
            bounds: EdgeBound::for_components(&components, count, tree.dimension())?,
            components: Components::new(tree, components)?,
            tolerance,
            runtime,
        };
        // A saturated component is skipped until all components are saturated. One edge then
        // represents all its ties.
        let candidates = round.find_candidate_edges(&mut knn_lists)?;
        let all_saturated = round.bounds.iter().all(EdgeBound::is_saturated);
        for edges in candidates {
            runtime.check_interrupt()?;
            for edge in edges {
                if all_saturated && round.is_shortest_at(&edge, 0) && union_find.union(edge.ends) {
                    selected.push_for_components(edge, round.components.by_position())?;
                } else if round.should_select(&edge) {
                    union_find.union(edge.ends);
                    selected.push(edge)?;
                }
            }
        }
    }
}

struct Round<'a> {
    tree: &'a Tree,
    components: Components,
    bounds: Vec<EdgeBound>,
    tolerance: &'a TieTolerance<'a>,
    runtime: &'a Runtime,
}

impl Round<'_> {
    /// Returns, in several batches, the edges that may be their component's shortest.
    fn find_candidate_edges(&self, knn_lists: &mut [KnnList]) -> Result<Vec<Vec<Edge>>> {
        // The k-NN lists alone make most bounds so tight that few points need a traversal.
        let tasks = knn_lists.chunks_mut(POINTS_PER_TASK).enumerate();
        self.runtime.for_each(tasks, |(task, lists)| {
            for (position, list) in (task * POINTS_PER_TASK..).zip(lists) {
                if list.nearest_listed < f64::INFINITY {
                    let first = self.listed_edges(position, list).next();
                    list.nearest_listed = first.map_or(f64::INFINITY, |edge| edge.squared_length);
                    self.bound(position).update_shortest(list.nearest_listed);
                }
            }
            Ok(())
        })?;
        let tasks = knn_lists.chunks_mut(POINTS_PER_TASK).enumerate();
        self.runtime.map(tasks, |(task, lists)| {
            let first = task * POINTS_PER_TASK;
            dispatch!(self.runtime.level(), simd => self
                .find_candidate_edges_from(simd, first, lists))
        })
    }

    #[inline(always)]
    fn bound(&self, position: usize) -> &EdgeBound {
        &self.bounds[self.components.by_position()[position] as usize]
    }

    #[inline(always)]
    fn is_shortest_at(&self, edge: &Edge, end: usize) -> bool {
        self.bound(edge.ends[end] as usize)
            .ties_for_shortest(edge.squared_length, self.tolerance)
    }

    /// Whether `edge` ties for a component's shortest. An edge that does so at both ends is found
    /// twice, and is selected from only one.
    #[inline(always)]
    fn should_select(&self, edge: &Edge) -> bool {
        let is_selected_at = |end| {
            self.is_shortest_at(edge, end) && !self.bound(edge.ends[end] as usize).is_saturated()
        };
        is_selected_at(0) && (edge.ends[0] < edge.ends[1] || !is_selected_at(1))
    }

    /// The edges to the listed points of other components, shortest first.
    #[inline(always)]
    fn listed_edges(&self, position: usize, list: &KnnList) -> impl Iterator<Item = Edge> {
        let components = self.components.by_position();
        let mut other_component_mask = 0;
        for (i, &other) in list.positions.iter().enumerate() {
            other_component_mask |=
                u16::from(components[other as usize] != components[position]) << i;
        }
        iter_set_bits(other_component_mask).map(move |i| Edge {
            squared_length: list.squared_distances[i],
            ends: [position as u32, list.positions[i]],
        })
    }

    /// Returns the candidate edges from the positions that start at `first`, which has one of
    /// `lists` for each.
    ///
    /// # Preconditions
    ///
    /// `first` is the first position of a leaf.
    #[inline(always)]
    fn find_candidate_edges_from<S: Simd>(
        &self,
        simd: S,
        first: usize,
        lists: &mut [KnnList],
    ) -> Result<Vec<Edge>> {
        debug_assert!(first.is_multiple_of(FANOUT));
        let (mut edges, mut traversal) = (Vec::new(), Traversal::new(self.tree));
        for (start_leaf, lists) in (first / FANOUT..).zip(lists.chunks_mut(FANOUT)) {
            let (mut radii, mut active) = ([INACTIVE_RADIUS; FANOUT], 0);
            memory::reserve(&mut edges, FANOUT * lists[0].positions.len())?;
            for (lane, list) in lists.iter().enumerate() {
                let (position, bound) = (
                    start_leaf * FANOUT + lane,
                    self.bound(start_leaf * FANOUT + lane),
                );
                let radius = bound.search_radius();
                if list.unlisted_lower_bound <= radius {
                    (radii[lane], active) = (radius, active | 1 << lane);
                }
                // This is needed even if a traversal follows, because that stops collecting ties
                // once the component is saturated.
                if bound.ties_for_shortest(list.nearest_listed, self.tolerance) {
                    let listed = self.listed_edges(position, list);
                    edges.extend(listed.take_while(|edge| self.is_shortest_at(edge, 0)));
                }
            }
            if active == 0 {
                continue;
            }
            let mut search = OtherComponentSearch {
                components: &self.components,
                bounds: &self.bounds,
                start_leaf,
                lists,
                radii,
                edges: &mut edges,
                runtime: self.runtime,
            };
            traversal.start_at(start_leaf);
            traversal.traverse(simd, active, &mut search)?;
            let radii = search.radii;
            for lane in iter_set_bits(active) {
                let searched_radius = radii[lane] / TIE_MARGIN;
                lists[lane].unlisted_lower_bound =
                    lists[lane].unlisted_lower_bound.max(searched_radius);
            }
        }
        Ok(edges)
    }
}
