//! The scaled space, which is fitted in one call and applied in another.

use bayesfloor::MonotoneTransform;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::request::Matrix;
use crate::settings::RuntimeSettings;

type Knots = Vec<[f64; 2]>;

/// Fits each column's monotone transform, and returns its knots.
#[pyfunction]
pub fn fit_transforms(
    values: Matrix,
    passthrough: PyReadonlyArray1<bool>,
    settings: RuntimeSettings,
) -> PyResult<Vec<Knots>> {
    let (py, rows, passthrough) = (passthrough.py(), values.rows()?, passthrough.as_slice()?);
    let transforms = settings.run(py, rows.estimate_work(0), |runtime| {
        bayesfloor::fit_transforms(rows, passthrough, runtime)
    })?;
    Ok(transforms
        .into_iter()
        .map(|transform| transform.knots)
        .collect())
}

/// Applies the transforms with the given knots, and returns the scaled values in row-major order.
#[pyfunction]
pub fn apply_transforms<'py>(
    py: Python<'py>,
    values: Matrix,
    knots_by_column: Vec<Knots>,
    settings: RuntimeSettings,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let rows = values.rows()?;
    let transforms: Vec<_> = knots_by_column
        .into_iter()
        .map(|knots| MonotoneTransform { knots })
        .collect();
    let scaled = settings.run(py, rows.estimate_work(0) / 8, |runtime| {
        bayesfloor::apply_transforms(rows, &transforms, runtime)
    })?;
    Ok(scaled.into_pyarray(py))
}
