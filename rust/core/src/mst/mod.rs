//! The cross edges of the Euclidean minimum spanning tree: the Friedman-Rafsky statistic.
//!
//! Each round of Borůvka's algorithm joins every component to its nearest other component. A short
//! k-NN list for each point finds most of these edges, and a traversal of the block tree finds the
//! rest.
//!
//! A round selects all edges that tie for a component's shortest, so its result depends only on the
//! geometry. Tied edges are then averaged over the tree edges that they compete for.
//!
//! ```text
//! until one component remains:
//!     bound each component's shortest outgoing edge by its points' k-NN lists
//!     traverse the tree from the points whose lists end within that bound
//!     select every edge that ties for a component's shortest
//! add the selected edges in order of length, and average over ties
//! ```
//!
//! # References
//!
//! - W. B. March, P. Ram and A. G. Gray (2010). Fast Euclidean minimum spanning tree: algorithm,
//!   analysis, and applications. *KDD*.

mod boruvka;
mod components;
mod cross_edges;
mod edge_bound;
mod knn_lists;
mod other_component;
mod union_find;

use crate::error::require;
use crate::neighbours::TieTolerance;
use crate::search::SearchStructures;
use crate::{Engine, Points, Result, Runtime, Search};

/// An edge between two positions of the block tree.
#[derive(Clone, Copy)]
struct Edge {
    squared_length: f64,
    ends: [u32; 2],
}

/// Counts the edges of the minimum spanning tree that join different classes.
///
/// Duplicate rows are joined by edges of length 0. Tied edges count fractionally.
///
/// # References
///
/// - J. H. Friedman and L. C. Rafsky (1979). Multivariate generalizations of the Wald-Wolfowitz and
///   Smirnov two-sample tests. *Annals of Statistics* 7(4).
pub fn spanning_tree_cross_edges(
    points: &Points,
    engine: Option<Engine>,
    runtime: &Runtime,
) -> Result<f64> {
    require!(
        points.exclusion.is_none(),
        "the spanning tree takes independent rows only; use another method with groups or time"
    );
    let structures = SearchStructures::default();
    let job = Search::default().create_job(points, knn_lists::LIST_LEN, &structures, runtime)?;
    let tree = job.tree()?;
    let knn_lists = knn_lists::find_knn_lists(&job, tree, engine)?;
    let mut edges = cross_edges::SelectedEdges::new(points, tree)?;
    // Edges from different points are compared, so the largest magnitude sets the tolerance for
    // all.
    let tolerance = TieTolerance::new(points, points.unique.as_slice());
    boruvka::select_shortest_edges(tree, knn_lists, &mut edges, &tolerance, runtime)?;
    let mut total = edges.count_cross_edges(&tolerance, runtime)?;
    total += cross_edges::count_duplicate_cross_edges(points);
    Ok(total.value())
}
