//! Names for the processor's SIMD instruction sets, so that tests and benchmarks can select one.

use bayesfloor::Level;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Lists the levels that this processor supports, widest first.
#[cfg(target_arch = "x86_64")]
fn list_available() -> impl Iterator<Item = (&'static str, Level)> {
    let widest = Level::new();
    let levels = [
        ("avx512", widest.as_avx512().map(Level::Avx512)),
        ("avx2", widest.as_avx2().map(Level::Avx2)),
        ("sse4.2", widest.as_sse4_2().map(Level::Sse4_2)),
        ("sse2", widest.as_sse2().map(Level::Sse2)),
    ];
    levels
        .into_iter()
        .filter_map(|(name, level)| Some((name, level?)))
}

#[cfg(not(target_arch = "x86_64"))]
fn list_available() -> impl Iterator<Item = (&'static str, Level)> {
    std::iter::once(("native", Level::new()))
}

/// The names of the levels that this processor supports, widest first.
#[pyfunction]
pub fn list_simd_levels() -> Vec<&'static str> {
    list_available().map(|(name, _)| name).collect()
}

/// Returns the level with the `requested` name, or the widest if there is no name.
pub fn parse_level(requested: Option<&str>) -> PyResult<Level> {
    let Some(requested) = requested else {
        return Ok(Level::new());
    };
    let entry = list_available().find(|&(name, _)| name == requested);
    let error_message = || {
        let names = list_simd_levels();
        format!("simd_level must be one of {names:?}, got {requested:?}")
    };
    entry
        .map(|(_, level)| level)
        .ok_or_else(|| PyValueError::new_err(error_message()))
}
