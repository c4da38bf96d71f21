//! Neighbour lists, for a dataset's own rows or for external queries.

use bayesfloor::{NeighbourLists, Values};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;

use crate::request::{Matrix, SearchRequest, parse_engine};
use crate::settings::RuntimeSettings;

type Arrays<'py> = (Bound<'py, PyArray2<i32>>, Bound<'py, PyArray2<f64>>);

fn to_arrays(
    py: Python,
    NeighbourLists { rows, distances }: NeighbourLists,
    k: usize,
) -> PyResult<Arrays> {
    let shape = [rows.len() / k, k];
    Ok((
        rows.into_pyarray(py).reshape(shape)?,
        distances.into_pyarray(py).reshape(shape)?,
    ))
}

/// The `k` nearest other rows of each query row, and their distances.
#[pyfunction]
pub fn find_nearest_rows<'py>(
    py: Python<'py>,
    request: SearchRequest,
    k: usize,
) -> PyResult<Arrays<'py>> {
    let lists = request.run(k, |points, search, runtime| {
        bayesfloor::find_nearest_rows(points, k, search, runtime)
    })?;
    to_arrays(py, lists, k)
}

/// For each row, the index of the first row that is bitwise equal to it.
#[pyfunction]
pub fn find_representative_rows<'py>(
    py: Python<'py>,
    values: Matrix,
    settings: RuntimeSettings,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let rows = values.rows()?;
    let representatives = settings.run(py, rows.estimate_work(0) / 8, |runtime| {
        bayesfloor::find_representative_rows(rows, runtime)
    })?;
    Ok(representatives.into_pyarray(py))
}

/// A search index over a copy of some rows, for external queries.
#[pyclass(frozen, module = "bayesfloor._runtime._core")]
pub struct Index(bayesfloor::Index);

#[pymethods]
impl Index {
    #[new]
    fn new(
        py: Python,
        values: Matrix,
        engine: Option<&str>,
        settings: RuntimeSettings,
    ) -> PyResult<Self> {
        let (rows, engine) = (values.rows()?, engine.map(parse_engine).transpose()?);
        settings.run(py, rows.estimate_work(0), |runtime| {
            bayesfloor::Index::new(rows, engine, runtime).map(Self)
        })
    }

    /// A copy of the values, in row-major order.
    fn copy_values<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        match self.0.rows().values() {
            Values::F32(values) => values.to_pyarray(py).into_any(),
            Values::F64(values) => values.to_pyarray(py).into_any(),
        }
    }

    /// The `k` nearest rows to each of `queries`, and their distances.
    fn find_nearest<'py>(
        &self,
        py: Python<'py>,
        queries: Matrix,
        k: usize,
        settings: RuntimeSettings,
    ) -> PyResult<Arrays<'py>> {
        let (index, queries) = (&self.0, queries.rows()?);
        let work = queries.estimate_work(k.saturating_add(index.rows().estimate_work(0) / 1024));
        to_arrays(
            py,
            settings.run(py, work, |runtime| index.find_nearest(queries, k, runtime))?,
            k,
        )
    }
}
