//! The arguments of a search, extracted from Python.

use bayesfloor::{Dependence, Engine, Points, Rows, Runtime, Search, Space, Values};
use numpy::prelude::*;
use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::to_python_error;
use crate::settings::RuntimeSettings;

const ENGINES: [(&str, Engine); 5] = [
    ("kiddo", Engine::Kiddo),
    ("line", Engine::Line),
    ("blocks", Engine::Blocks),
    ("products", Engine::Products),
    ("dense", Engine::Dense),
];

pub fn get_engine_name(engine: Engine) -> Option<&'static str> {
    ENGINES
        .iter()
        .find(|entry| entry.1 == engine)
        .map(|entry| entry.0)
}

pub fn parse_engine(name: &str) -> PyResult<Engine> {
    let matching = ENGINES.iter().find(|entry| entry.0 == name);
    let unknown = || {
        PyValueError::new_err(format!(
            "engine must be one of {:?}, got {name:?}",
            ENGINES.map(|entry| entry.0)
        ))
    };
    matching.map(|entry| entry.1).ok_or_else(unknown)
}

/// Borrows the elements of an optional array.
pub fn as_optional_slice<'a, T: Element>(
    array: &'a Option<PyReadonlyArray1<T>>,
) -> PyResult<Option<&'a [T]>> {
    Ok(array.as_ref().map(|array| array.as_slice()).transpose()?)
}

/// A matrix in either precision.
pub enum Matrix<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
}

impl<'py> FromPyObject<'_, 'py> for Matrix<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match array.extract() {
            Ok(doubles) => Ok(Self::F64(doubles)),
            Err(_) => Ok(Self::F32(array.extract()?)),
        }
    }
}

impl Matrix<'_> {
    pub fn rows(&self) -> PyResult<Rows<'_>> {
        let (values, array) = match self {
            Self::F64(array) => (Values::F64(array.as_slice()?), array.as_untyped()),
            Self::F32(array) => (Values::F32(array.as_slice()?), array.as_untyped()),
        };
        // `as_slice` also accepts Fortran order, which would be misread as row-major.
        if !array.is_c_contiguous() {
            return Err(PyValueError::new_err("values must be C-contiguous"));
        }
        Rows::new(values, array.shape()[1]).map_err(to_python_error)
    }
}

/// The fields of `bayesfloor._runtime.request.SearchRequest`.
#[derive(FromPyObject)]
pub struct SearchRequest<'py> {
    values: Matrix<'py>,
    class_codes: PyReadonlyArray1<'py, u32>,
    /// `None` for the raw space.
    passthrough: Option<PyReadonlyArray1<'py, bool>>,
    groups: Option<PyReadonlyArray1<'py, u32>>,
    time_blocks: Option<PyReadonlyArray1<'py, u32>>,
    query_mask: Option<PyReadonlyArray1<'py, bool>>,
    engine: Option<String>,
    settings: RuntimeSettings,
}

impl SearchRequest<'_> {
    /// Prepares the points and runs `job` on them. `max_rank` is used to estimate its work.
    pub fn run<T: Send>(
        &self,
        max_rank: usize,
        job: impl FnOnce(&Points, Search, &Runtime) -> bayesfloor::Result<T> + Send,
    ) -> PyResult<T> {
        let (rows, class_codes) = (self.values.rows()?, self.class_codes.as_slice()?);
        let space = as_optional_slice(&self.passthrough)?
            .map_or(Space::Raw, |passthrough| Space::Scaled { passthrough });
        let dependence = Dependence {
            groups: as_optional_slice(&self.groups)?,
            time_blocks: as_optional_slice(&self.time_blocks)?,
        };
        let search = Search {
            engine: self.engine.as_deref().map(parse_engine).transpose()?,
            query_mask: as_optional_slice(&self.query_mask)?,
        };
        self.settings.run(
            self.class_codes.py(),
            rows.estimate_work(max_rank),
            |runtime| {
                job(
                    &Points::with_dependence(rows, class_codes, space, dependence, runtime)?,
                    search,
                    runtime,
                )
            },
        )
    }
}
