//! Runs every call into the core: releases the GIL, reports progress and polls for Ctrl-C.

use std::num::NonZero;
use std::ops::ControlFlow;

use bayesfloor::{Resources, Runtime};
use pyo3::prelude::*;

use crate::errors::to_python_error;
use crate::simd;

/// The fields of `bayesfloor._runtime.request.RuntimeSettings`.
#[derive(FromPyObject)]
pub struct RuntimeSettings {
    max_threads: Option<NonZero<usize>>,
    simd_level: Option<String>,
    on_progress: Option<Py<PyAny>>,
}

impl RuntimeSettings {
    /// Runs `job`, which processes about `work` values.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: usize,
        job: impl FnOnce(&Runtime) -> bayesfloor::Result<T> + Send,
    ) -> PyResult<T> {
        let resources = Resources {
            threads: self.max_threads,
            level: simd::parse_level(self.simd_level.as_deref())?,
        };
        let poll = |py: Python, fraction: f64| {
            py.check_signals()?;
            self.on_progress
                .iter()
                .try_for_each(|callback| callback.call1(py, (fraction,)).map(drop))
        };
        let mut exception = None;
        let on_progress = |fraction| {
            exception = Python::try_attach(|py| poll(py, fraction)).and_then(Result::err);
            match exception {
                Some(_) => ControlFlow::Break(()),
                None => ControlFlow::Continue(()),
            }
        };
        let result = py.detach(|| resources.run_with_progress(work, on_progress, job));
        exception.map_or_else(|| result.map_err(to_python_error), Err)
    }
}
