//! A bottom-up traversal that finds the leaves that the balls of a batch of queries intersect.
//!
//! The 16 queries are processed together, so each node and leaf is loaded once for all of them.
//!
//! ```text
//! for each ancestor of the start leaf, from its parent up to the root:
//!     search its other children depth first, entering the boxes that some query's ball intersects
//!     at a bottom-level node, pass the visitor the points that the quantised test cannot rule out
//! ```

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;

use super::grid::Words;
use super::lanes::{Column, FANOUT, SquaredDistances, compute_min_max};
use super::leaves::{Leaves, with_dimension};
use super::query_leaf_pairs::QueryLeafPairs;
use super::tree::Tree;
use crate::Result;
use crate::simd::{iter_set_bits, load};

/// The squared radius of an inactive lane.
pub(crate) const INACTIVE_RADIUS: f64 = -1.0;

/// In these dimensions, the queries' bounding box is near most leaves of a node, so testing it
/// costs more than it saves. With more columns, the tree is used only if the intrinsic dimension is
/// low.
const SKIP_BOUNDS_TEST_DIMENSIONS: RangeInclusive<usize> = 6..=16;

/// The consumer of a traversal.
pub(crate) trait Visitor {
    /// Each query's squared radius. The radii may shrink between calls.
    fn radii(&self) -> &Column;

    /// A bitmask of the queries for which `child` of a node at `level` is relevant, if their balls
    /// intersect it.
    #[inline(always)]
    fn relevant_queries<S: Simd>(&self, _simd: S, _level: usize, _child: usize) -> u16 {
        u16::MAX
    }

    /// Processes the matches under one bottom-level node.
    fn visit_pairs<S: Simd>(
        &mut self,
        simd: S,
        leaves: Leaves,
        pairs: &QueryLeafPairs,
    ) -> Result<()>;
}

/// The state of a traversal, reused from one start leaf to the next.
pub(crate) struct Traversal<'a> {
    tree: &'a Tree,
    start_leaf: usize,
    queries: Vec<Column>,
    /// The bounding box of the active queries.
    query_bounds: Vec<[f64; 2]>,
    quantised_queries: Vec<Words>,
    pairs: Box<QueryLeafPairs>,
    /// The number of query-leaf pairs whose points have been tested.
    pub tested_count: usize,
}

impl<'a> Traversal<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self {
            tree,
            start_leaf: 0,
            queries: vec![[0.0; FANOUT]; tree.dimension()],
            query_bounds: vec![[0.0; 2]; tree.dimension()],
            quantised_queries: vec![[0; FANOUT]; tree.dimension().div_ceil(2)],
            pairs: bytemuck::zeroed_box(),
            tested_count: 0,
        }
    }

    /// Sets the start leaf, and makes its points the queries.
    #[inline(always)]
    pub fn start_at(&mut self, start_leaf: usize) {
        self.start_leaf = start_leaf;
        self.tree
            .leaves()
            .write_columns(start_leaf, &mut self.queries);
    }

    /// Puts an external query in `lane`. Its traversal begins at the start leaf, wherever the query
    /// lies.
    #[inline(always)]
    pub fn set_query(&mut self, lane: usize, coordinates: &[f64]) {
        for (column, &coordinate) in self.queries.iter_mut().zip(coordinates) {
            column[lane] = coordinate;
        }
    }

    /// Finds a leaf near an external point, by descending into the nearest box at each level.
    #[inline(always)]
    pub fn find_nearby_leaf<S: Simd>(&mut self, simd: S, coordinates: &[f64]) -> usize {
        for (bounds, &coordinate) in self.query_bounds.iter_mut().zip(coordinates) {
            *bounds = [coordinate; 2];
        }
        let mut node = 0;
        for level in (0..self.tree.height()).rev() {
            node = node * FANOUT
                + compute_box_distances(simd, &self.query_bounds, self.tree.boxes(level, node))
                    .find_nearest_lane(simd);
        }
        node
    }

    #[inline(always)]
    pub fn queries(&self) -> &[Column] {
        &self.queries
    }

    /// Traverses the tree with the `active` queries.
    ///
    /// # Preconditions
    ///
    /// At least one lane is active, and the visitor's radius is [`INACTIVE_RADIUS`] in every other
    /// lane.
    #[inline(always)]
    pub fn traverse<S: Simd>(
        &mut self,
        simd: S,
        active: u16,
        visitor: &mut impl Visitor,
    ) -> Result<()> {
        debug_assert_ne!(active, 0);
        debug_assert!(iter_set_bits(!active).all(|lane| visitor.radii()[lane] == INACTIVE_RADIUS));
        with_dimension!(self.tree.dimension(), D => simd.vectorize(
            #[inline(always)]
            || self.traverse_fixed_dimension::<S, D>(simd, active, visitor),
        ))
    }

    #[inline(always)]
    fn traverse_fixed_dimension<S: Simd, const D: usize>(
        &mut self,
        simd: S,
        active: u16,
        visitor: &mut impl Visitor,
    ) -> Result<()> {
        let (tree, start_leaf) = (self.tree, self.start_leaf);
        let dimension = tree.leaves().with_const_dimension::<D>().dimension;
        for j in 0..dimension {
            self.query_bounds[j] = compute_min_max(simd, &self.queries[j], active);
        }

        // For each level, the unvisited children of the current node.
        let mut pending = [0u16; 8];
        for top_level in 0..tree.height() {
            let (mut level, mut node) = (top_level, start_leaf >> (4 * top_level + 4));
            let mut unvisited =
                !(u16::from(top_level > 0) << ((start_leaf >> (4 * top_level)) % FANOUT));
            let mut query_mask = active;
            'nodes: loop {
                let boxes = &tree.boxes(level, node)[..dimension];
                pending[level] = if level == 0 && SKIP_BOUNDS_TEST_DIMENSIONS.contains(&dimension) {
                    tree.leaf_mask(node)
                } else {
                    let [_, max_radius] = compute_min_max(simd, visitor.radii(), active);
                    compute_box_distances(simd, &self.query_bounds[..dimension], boxes)
                        .mask_within(simd, &[max_radius; FANOUT])
                        & unvisited
                };
                if level == 0 {
                    let leaf_mask = std::mem::take(&mut pending[0]);
                    self.visit_leaves::<S, D>(simd, (node, leaf_mask), query_mask, visitor)?;
                }
                loop {
                    for lane in iter_set_bits(pending[level]) {
                        pending[level] ^= 1 << lane;
                        let (boxes, child) =
                            (&tree.boxes(level, node)[..dimension], node * FANOUT + lane);
                        let intersecting =
                            compute_query_distances(simd, &self.queries[..dimension], boxes, lane)
                                .mask_within(simd, visitor.radii());
                        query_mask = intersecting & visitor.relevant_queries(simd, level, child);
                        if query_mask != 0 {
                            (level, node, unvisited) = (level - 1, child, u16::MAX);
                            continue 'nodes;
                        }
                    }
                    if level == top_level {
                        break 'nodes;
                    }
                    (level, node) = (level + 1, node / FANOUT);
                }
            }
        }
        Ok(())
    }

    /// Passes the visitor the matches of the queries in `query_mask` among the leaves of a
    /// bottom-level `node` that are in `leaf_mask`.
    #[inline(always)]
    fn visit_leaves<S: Simd, const D: usize>(
        &mut self,
        simd: S,
        (node, leaf_mask): (usize, u16),
        query_mask: u16,
        visitor: &mut impl Visitor,
    ) -> Result<()> {
        let (leaves, radii) = (
            self.tree.leaves().with_const_dimension::<D>(),
            visitor.radii(),
        );
        let queries = &self.queries[..leaves.dimension];
        let boxes = &self.tree.boxes(0, node)[..leaves.dimension];
        self.tested_count += self.tree.quantised.find_pairs(
            simd,
            (node, leaf_mask),
            (queries, radii),
            #[inline(always)]
            |leaf, imprecise| {
                let eligible = query_mask & visitor.relevant_queries(simd, 0, node * FANOUT + leaf);
                match eligible & imprecise {
                    0 => eligible,
                    _ => {
                        eligible
                            & compute_query_distances(simd, queries, boxes, leaf)
                                .mask_within(simd, radii)
                    }
                }
            },
            (&mut self.quantised_queries, &mut self.pairs),
        );
        visitor.visit_pairs(simd, leaves, &self.pairs)
    }
}

/// Returns the minimum squared distances from the queries' bounding box to 16 boxes.
///
/// # Preconditions
///
/// `query_bounds` and `boxes` have the same columns.
#[inline(always)]
fn compute_box_distances<S: Simd>(
    simd: S,
    query_bounds: &[[f64; 2]],
    boxes: &[[Column; 2]],
) -> SquaredDistances<S> {
    debug_assert_eq!(query_bounds.len(), boxes.len());
    SquaredDistances::from_differences(
        simd,
        query_bounds.len(),
        #[inline(always)]
        |j, offset| {
            let above = load::<S, S::f64s>(simd, &boxes[j][0], offset) - query_bounds[j][1];
            let below = S::f64s::splat(simd, query_bounds[j][0])
                - load::<S, S::f64s>(simd, &boxes[j][1], offset);
            above.max(below).max(0.0)
        },
    )
}

/// Returns the minimum squared distances from 16 queries to the box in one `lane`.
///
/// # Preconditions
///
/// `queries` and `boxes` have the same columns, and `lane` is less than [`FANOUT`].
#[inline(always)]
fn compute_query_distances<S: Simd>(
    simd: S,
    queries: &[Column],
    boxes: &[[Column; 2]],
    lane: usize,
) -> SquaredDistances<S> {
    debug_assert!(queries.len() == boxes.len() && lane < FANOUT);
    SquaredDistances::from_differences(
        simd,
        queries.len(),
        #[inline(always)]
        |j, offset| {
            let (queries, [lows, highs]): (S::f64s, _) =
                (load(simd, &queries[j], offset), &boxes[j]);
            queries.max(lows[lane % FANOUT]).min(highs[lane % FANOUT]) - queries
        },
    )
}
