//! The default estimator, in two steps so that the moments of several workers can be summed in
//! between.

use bayesfloor::EnsembleOptions;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::errors::to_python_error;
use crate::request::{SearchRequest, as_optional_slice};

/// The ensemble's sufficient statistics. They are fixed-point sums, so `+` is exact and
/// associative.
#[pyclass(frozen, module = "bayesfloor._runtime._core")]
pub struct NeighbourMoments(Box<bayesfloor::NeighbourMoments>);

impl NeighbourMoments {
    fn from_limbs(limbs: &[i64]) -> PyResult<Self> {
        let moments = bayesfloor::NeighbourMoments::from_limbs(limbs).map_err(to_python_error)?;
        Ok(Self(Box::new(moments)))
    }

    fn to_limbs(&self) -> PyResult<Vec<i64>> {
        self.0.to_limbs().map_err(to_python_error)
    }
}

#[pymethods]
impl NeighbourMoments {
    /// Restores the moments from the integers that `__reduce__` returns.
    #[new]
    fn new(limbs: Vec<i64>) -> PyResult<Self> {
        Self::from_limbs(&limbs)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<i64>,))> {
        Ok((py.get_type::<Self>(), (self.to_limbs()?,)))
    }

    fn __add__(&self, other: &Self) -> PyResult<Self> {
        let (mut sums, terms) = (self.to_limbs()?, other.to_limbs()?);
        if sums.len() != terms.len() {
            return Err(PyValueError::new_err(
                "moments can be added only if they have the same number of classes",
            ));
        }
        for (sum, term) in sums.iter_mut().zip(terms) {
            *sum += term;
        }
        Self::from_limbs(&sums)
    }
}

/// Returns the moments of the query rows and, if `keep_residuals` is set, one residual per row,
/// which is NaN for a row that is not queried.
#[pyfunction]
pub fn compute_moments<'py>(
    py: Python<'py>,
    request: SearchRequest,
    max_rank: usize,
    target: Option<PyReadonlyArray1<f64>>,
    exclusion_correction: Option<PyReadonlyArray1<f64>>,
    keep_residuals: bool,
) -> PyResult<(NeighbourMoments, Bound<'py, PyArray1<f64>>)> {
    let options = EnsembleOptions {
        max_rank,
        target: as_optional_slice(&target)?,
        exclusion_correction: as_optional_slice(&exclusion_correction)?,
        keep_residuals,
    };
    let (moments, residuals) = request.run(max_rank, |points, search, runtime| {
        options.compute_moments(points, search, runtime)
    })?;
    Ok((
        NeighbourMoments(Box::new(moments)),
        residuals.into_pyarray(py),
    ))
}

/// The fields of [`bayesfloor::EnsembleFit`], and the row counts of its queries.
#[pyclass(frozen, get_all, module = "bayesfloor._runtime._core")]
pub struct EnsembleFit {
    /// The number of query rows.
    query_row_count: f64,
    /// The sum over the queries of their squared row counts.
    squared_row_counts: f64,
    null_loss: f64,
    loss: f64,
    cross_edge_rates: Py<PyArray1<f64>>,
    ball_losses: [f64; 4],
    vote_errors: [f64; 4],
    label_noise_term: f64,
    weight_fitting_term: f64,
    binned_loss: f64,
    binned_variance: f64,
}

/// Fits the ensemble to `moments`. `design_effect` is the number of query rows that are equivalent
/// to one independent row.
#[pyfunction]
pub fn fit_ensemble(py: Python, moments: &NeighbourMoments, design_effect: f64) -> EnsembleFit {
    let (query_row_count, squared_row_counts) = moments.0.query_row_sums();
    let fit = moments.0.fit(query_row_count.max(1.0) / design_effect);
    EnsembleFit {
        query_row_count,
        squared_row_counts,
        null_loss: fit.null_loss,
        loss: fit.loss,
        cross_edge_rates: fit.cross_edge_rates.into_pyarray(py).unbind(),
        ball_losses: fit.ball_losses,
        vote_errors: fit.vote_errors,
        label_noise_term: fit.label_noise_term,
        weight_fitting_term: fit.weight_fitting_term,
        binned_loss: fit.binned_loss,
        binned_variance: fit.binned_variance,
    }
}
