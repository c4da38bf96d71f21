//! The test of crossed categorical columns.

use numpy::prelude::*;
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::settings::RuntimeSettings;

/// Each cross's score, variance and information, as three rows. `codes` has a row for each column.
#[pyfunction]
pub fn test_crosses<'py>(
    codes: PyReadonlyArray2<'py, u32>,
    crosses: Vec<Vec<usize>>,
    residuals: PyReadonlyArray1<f32>,
    weights: PyReadonlyArray1<f32>,
    settings: RuntimeSettings,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, codes) = (codes.py(), codes.as_slice()?);
    let (residuals, weights) = (residuals.as_slice()?, weights.as_slice()?);
    let results = settings.run(py, 0, |runtime| {
        bayesfloor::test_crosses(codes, &crosses, residuals, weights, runtime)
    })?;
    let fields: Vec<_> = (results.iter().map(|result| result.score))
        .chain(results.iter().map(|result| result.variance))
        .chain(results.iter().map(|result| result.information))
        .collect();
    fields.into_pyarray(py).reshape([3, crosses.len()])
}
