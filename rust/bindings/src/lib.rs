//! The extension module of the Python package. It converts arrays and errors for the core.

mod boosting;
mod crosses;
mod ensemble;
mod errors;
mod lists;
mod request;
mod settings;
mod simd;
mod transform;

#[pyo3::pymodule]
mod _core {
    use bayesfloor::RegressionTarget;
    use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::boosting::{BoostingProblem, assign_bins, predict_trees};
    #[pymodule_export]
    use crate::crosses::test_crosses;
    #[pymodule_export]
    use crate::ensemble::{EnsembleFit, NeighbourMoments, compute_moments, fit_ensemble};
    #[pymodule_export]
    use crate::lists::{Index, find_nearest_rows, find_representative_rows};
    use crate::request::{SearchRequest, get_engine_name};
    use crate::settings::RuntimeSettings;
    #[pymodule_export]
    use crate::simd::list_simd_levels;
    #[pymodule_export]
    use crate::transform::{apply_transforms, fit_transforms};

    type Floats<'py> = Bound<'py, PyArray1<f64>>;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The number of cores that this process may use, within any limit set by its container.
    #[pyfunction]
    fn count_available_cores() -> usize {
        bayesfloor::Resources::default().max_threads()
    }

    /// The number of cross edges at each rank.
    #[pyfunction]
    fn cross_edge_counts<'py>(
        request: SearchRequest<'py>,
        ranks: PyReadonlyArray1<'py, usize>,
    ) -> PyResult<Floats<'py>> {
        let (py, ranks) = (ranks.py(), ranks.as_slice()?);
        let max_rank = ranks.iter().copied().max().unwrap_or(0);
        let counts = request.run(max_rank, |points, search, runtime| {
            bayesfloor::cross_edge_counts(points, ranks, search, runtime)
        })?;
        Ok(counts.into_pyarray(py))
    }

    /// For each rank, the sum over its edges of half the squared difference of `target`.
    #[pyfunction]
    fn half_squared_differences<'py>(
        request: SearchRequest<'py>,
        target: PyReadonlyArray1<'py, f64>,
        ranks: PyReadonlyArray1<'py, usize>,
    ) -> PyResult<Floats<'py>> {
        let (py, target, ranks) = (ranks.py(), target.as_slice()?, ranks.as_slice()?);
        let max_rank = ranks.iter().copied().max().unwrap_or(0);
        let sums = request.run(max_rank, |points, search, runtime| {
            let target = RegressionTarget::new(points, target)?;
            bayesfloor::half_squared_differences(points, &target, ranks, search, runtime)
        })?;
        Ok(sums.into_pyarray(py))
    }

    /// The number of cross edges in the minimum spanning tree.
    #[pyfunction]
    fn spanning_tree_cross_edges(request: SearchRequest) -> PyResult<f64> {
        // Borůvka's rounds cost about as much as a search to rank 32.
        request.run(32, |points, search, runtime| {
            bayesfloor::spanning_tree_cross_edges(points, search.engine, runtime)
        })
    }

    /// The engine that a search would use.
    #[pyfunction]
    fn plan_engine(request: SearchRequest, max_rank: usize) -> PyResult<Option<&'static str>> {
        request.run(max_rank, |points, search, runtime| {
            search
                .plan_engine(points, max_rank, runtime)
                .map(get_engine_name)
        })
    }

    /// The minimum-norm weights that sum to 1 and cancel the given powers of `t`.
    #[pyfunction]
    fn ensemble_weights<'py>(
        t: PyReadonlyArray1<'py, f64>,
        exponents: PyReadonlyArray1<'py, f64>,
        settings: RuntimeSettings,
    ) -> PyResult<Floats<'py>> {
        let (py, t, exponents) = (t.py(), t.as_slice()?, exponents.as_slice()?);
        let work = t.len().saturating_mul(exponents.len().saturating_pow(2)) / 16;
        let weights = settings.run(py, work, |runtime| {
            bayesfloor::ensemble_weights(t, exponents, runtime)
        })?;
        Ok(weights.into_pyarray(py))
    }
}
