//! Boosted trees. They cross the boundary as plain arrays, so they can be pickled.

use bayesfloor::{BinnedColumns, BoostingOptions, Objective, Trees};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray3, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
use numpy::{PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::request::Matrix;
use crate::settings::RuntimeSettings;

/// The fields of `bayesfloor._runtime.request.TreeOptions`.
#[derive(FromPyObject)]
pub struct TreeOptions {
    learning_rate: f32,
    leaf_count: usize,
    min_leaf_weight: f32,
    l2_penalty: f32,
    row_fraction: f32,
    column_fraction: f32,
    threshold_count: usize,
}

/// The training rows of a booster, and their targets.
#[pyclass(frozen, module = "bayesfloor._runtime._core")]
pub struct BoostingProblem {
    columns: BinnedColumns,
    targets: Vec<f32>,
    class_count: usize,
}

type TreeArrays<'py> = (Bound<'py, PyArray1<u8>>, Bound<'py, PyArray3<f32>>);

#[pymethods]
impl BoostingProblem {
    /// `class_count` is 1 for a numeric target.
    #[new]
    fn new(
        bins: PyReadonlyArray2<u8>,
        is_categorical: Vec<bool>,
        targets: PyReadonlyArray1<f32>,
        class_count: usize,
        settings: RuntimeSettings,
    ) -> PyResult<Self> {
        let (py, bins) = (bins.py(), bins.as_slice()?);
        Ok(Self {
            columns: settings.run(py, 0, |_| BinnedColumns::new(bins, &is_categorical))?,
            targets: targets.to_vec()?,
            class_count,
        })
    }

    /// Fits trees and adds them to `scores`. Returns their splits as bytes, and their values, of
    /// shape (trees, leaves, outputs).
    fn fit_trees<'py>(
        &self,
        mut scores: PyReadwriteArray2<'py, f32>,
        options: TreeOptions,
        round_count: usize,
        seed: u64,
        settings: RuntimeSettings,
    ) -> PyResult<TreeArrays<'py>> {
        let (py, scores) = (scores.py(), scores.as_slice_mut()?);
        let objective = match self.class_count {
            1 => Objective::SquaredError(&self.targets),
            2 => Objective::Logistic(&self.targets),
            class_count => Objective::Softmax {
                classes: &self.targets,
                class_count,
            },
        };
        let options = BoostingOptions {
            learning_rate: options.learning_rate,
            leaf_count: options.leaf_count,
            min_leaf_weight: options.min_leaf_weight,
            l2_penalty: options.l2_penalty,
            row_fraction: options.row_fraction,
            column_fraction: options.column_fraction,
            threshold_count: options.threshold_count,
        };
        let columns = &self.columns;
        let trees = settings.run(py, 0, |runtime| {
            bayesfloor::fit_trees(
                columns,
                objective,
                scores,
                options,
                round_count,
                seed,
                runtime,
            )
        })?;
        let shape = [round_count, trees.leaf_count, trees.output_count];
        Ok((
            PyArray1::from_slice(py, bytemuck::cast_slice(&trees.splits)),
            trees.values.into_pyarray(py).reshape(shape)?,
        ))
    }
}

/// The summed predictions of the trees from `BoostingProblem.fit_trees`, in row-major order.
#[pyfunction]
pub fn predict_trees<'py>(
    bins: PyReadonlyArray2<'py, u8>,
    splits: PyReadonlyArray1<u8>,
    values: PyReadonlyArray3<f32>,
    settings: RuntimeSettings,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let trees = Trees {
        splits: bytemuck::try_cast_slice(splits.as_slice()?)
            .map_err(|error| PyValueError::new_err(format!("splits are malformed: {error}")))?
            .to_vec(),
        values: values.to_vec()?,
        leaf_count: values.shape()[1],
        output_count: values.shape()[2],
    };
    // A fitted split treats both kinds of column alike.
    let (py, is_categorical, bins) = (bins.py(), vec![false; bins.shape()[1]], bins.as_slice()?);
    let scores = settings.run(py, 0, |runtime| {
        bayesfloor::predict_trees(&BinnedColumns::new(bins, &is_categorical)?, &trees, runtime)
    })?;
    Ok(scores.into_pyarray(py))
}

/// The bin of each value, in row-major order. `edges` has `EDGE_COUNT` columns.
#[pyfunction]
pub fn assign_bins<'py>(
    values: Matrix,
    edges: PyReadonlyArray2<'py, f64>,
    settings: RuntimeSettings,
) -> PyResult<Bound<'py, PyArray1<u8>>> {
    let (py, rows, edges) = (edges.py(), values.rows()?, edges.as_slice()?.as_chunks().0);
    let bins = settings.run(py, 0, |_| bayesfloor::assign_bins(rows, edges))?;
    Ok(bins.into_pyarray(py))
}
