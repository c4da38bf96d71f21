//! Exact counts of the nearest-neighbour edges that join different classes.
//!
//! The fraction of such cross edges estimates the Henze-Penrose divergence between the classes,
//! which bounds the Bayes error: the lowest error rate of any classifier.
//!
//! ```
//! use bayesfloor::{Points, Resources, Rows, Search, Space, Values, cross_edge_counts};
//!
//! let values = [0.0, 1.0, 2.0, 10.0, 11.0, 12.0];
//! let classes = [0, 0, 0, 1, 1, 1];
//! let counts = Resources::default().run(|runtime| {
//!     let rows = Rows::new(Values::F64(&values), 1)?;
//!     let points = Points::new(rows, &classes, Space::Raw, runtime)?;
//!     cross_edge_counts(&points, &[1, 2, 3], Search::default(), runtime)
//! })?;
//! // Each row's two nearest neighbours are of its class, and the third is not.
//! assert_eq!(counts, [0.0, 0.0, 6.0]);
//! # Ok::<(), bayesfloor::Error>(())
//! ```
//!
//! A search is a pipeline of four modules:
//!
//! 1. `points` scales the rows and merges duplicates into unique points.
//! 2. An engine in `search` finds each query's candidate neighbours.
//! 3. `neighbours` sorts the candidates and groups ties.
//! 4. A reduction in `reduce` accumulates a statistic over the sorted neighbours.
//!
//! `ensemble` has the reduction and the regression behind the default estimator, and `mst` the
//! minimum spanning tree. An [`Index`] stores an engine's search structure for external queries.
//!
//! # References
//!
//! - N. Henze and M. D. Penrose (1999). On the multivariate runs test. *Annals of Statistics*
//!   27(1).
//! - V. Berisha, A. Wisler, A. O. Hero and A. Spanias (2016). Empirically estimable classification
//!   bounds based on a nonparametric divergence measure. *IEEE Transactions on Signal Processing*
//!   64(3).
//! - M. Noshad and A. O. Hero (2018). Rate-optimal meta learning of classification error. *ICASSP*.

mod boosting;
mod crosses;
mod ensemble;
mod error;
mod index;
mod memory;
mod mst;
mod neighbours;
mod points;
mod reduce;
mod runtime;
mod search;
mod simd;
mod sort;
mod weights;

pub use boosting::{
    BinnedColumns, BoostingOptions, EDGE_COUNT, Objective, Split, Trees, assign_bins, fit_trees,
    predict_trees,
};
pub use crosses::{CrossStatistics, test_crosses};
pub use ensemble::{EnsembleFit, EnsembleOptions, NeighbourMoments};
pub use error::{Error, Result};
pub use fearless_simd::Level;
pub use index::Index;
pub use mst::spanning_tree_cross_edges;
pub use points::{
    Dependence, MonotoneTransform, Points, RegressionTarget, Rows, Space, Values, apply_transforms,
    find_representative_rows, fit_transforms,
};
pub use reduce::{NeighbourLists, cross_edge_counts, find_nearest_rows, half_squared_differences};
pub use runtime::{Resources, Runtime};
pub use search::{Engine, Search};
pub use weights::ensemble_weights;
