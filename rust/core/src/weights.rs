//! The weights of the ensemble estimator: the minimum-norm weights that sum to 1 and cancel given
//! powers of `t`.
//!
//! They are the component of the all-ones vector that is orthogonal to the powers, rescaled.

use crate::error::require;
use crate::{Result, Runtime, memory};

/// Above this norm, the rounding error of the weights is not negligible relative to their sum.
const MAX_NORM: f64 = 1e10;

/// Returns the minimum-norm `w` with `sum(w) = 1` and `sum(w * t^e) = 0` for each exponent `e`.
///
/// # References
///
/// - K. Sricharan, D. Wei and A. O. Hero (2013). Ensemble estimators for multivariate entropy
///   estimation. *IEEE Transactions on Information Theory* 59(7).
pub fn ensemble_weights(t: &[f64], exponents: &[f64], runtime: &Runtime) -> Result<Vec<f64>> {
    if let Some(invalid) = t.iter().find(|&&t| !(t > 0.0 && t.is_finite())) {
        require!(false, "t must be positive and finite, got {invalid}");
    }
    if let Some(invalid) = exponents.iter().find(|&&e| e == 0.0 || !e.is_finite()) {
        require!(
            false,
            "exponents must be finite and not 0, which would make the weights sum to both 1 and 0, \
             got {invalid}"
        );
    }
    let exponents = collect_distinct(exponents)?;
    let (required_count, distinct_count) = (exponents.len() + 1, collect_distinct(t)?.len());
    require!(
        distinct_count >= required_count,
        "the constraints cannot be met: {} exponents need at least {required_count} distinct \
         values of t, got {distinct_count}; add values of t or drop exponents",
        exponents.len()
    );

    let mut weights = memory::collect(t.iter().map(|_| 1.0))?;
    project_out(
        &orthonormalise_powers(t, &exponents, runtime)?,
        &mut weights,
    );
    let sum: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= sum);
    require!(
        sum.sqrt() * MAX_NORM >= 1.0 && compute_norm(&weights) <= MAX_NORM,
        "the constraints cannot be met in float64: the weights would have a norm above \
         {MAX_NORM:e}; widen the range of t, add values of t or drop exponents"
    );
    Ok(weights)
}

/// Returns an orthonormal basis of the vectors `t^e`. `exponents` must be ascending.
///
/// High powers are nearly collinear, so orthogonalising them directly loses all precision. While
/// the exponents are evenly spaced, the last basis vector times `t^step` extends the basis to the
/// same span without that loss (the Arnoldi iteration).
///
/// # References
///
/// - P. D. Brubeck, Y. Nakatsukasa and L. N. Trefethen (2021). Vandermonde with Arnoldi. *SIAM
///   Review* 63(2).
fn orthonormalise_powers(t: &[f64], exponents: &[f64], runtime: &Runtime) -> Result<Vec<Vec<f64>>> {
    debug_assert!(exponents.is_sorted());
    let (min_t, max_t) = t
        .iter()
        .fold((f64::MAX, 0.0), |(a, b), t| (t.min(a), t.max(b)));
    let power = |e: f64| {
        let scale = if e > 0.0 { max_t } else { min_t };
        t.iter().map(move |t| (t / scale).powf(e))
    };
    let mut basis: Vec<Vec<f64>> = Vec::new();
    let mut evenly_spaced = true;
    for (i, &exponent) in exponents.iter().enumerate() {
        runtime.check_interrupt()?;
        let step = exponents[i.min(1)] - exponents[0];
        let expected = exponents[0] + step * i as f64;
        evenly_spaced &= (exponent - expected).abs() <= 1e-13 * (exponent.abs() + step);
        let mut vector = match basis.last() {
            Some(last) if evenly_spaced => {
                memory::collect(power(step).zip(last).map(|(a, b)| a * b))?
            }
            _ => memory::collect(power(exponent))?,
        };
        project_out(&basis, &mut vector);
        let length = compute_norm(&vector);
        if length > 0.0 {
            vector.iter_mut().for_each(|value| *value /= length);
            basis.push(vector);
        }
    }
    Ok(basis)
}

/// Subtracts from `vector` its projection on the orthonormal `basis`, by modified Gram-Schmidt. Two
/// further passes remove the rounding error of the first.
fn project_out(basis: &[Vec<f64>], vector: &mut [f64]) {
    for direction in std::iter::repeat_n(basis, 3).flatten() {
        let projection: f64 = direction.iter().zip(&*vector).map(|(a, b)| a * b).sum();
        for (value, direction) in vector.iter_mut().zip(direction) {
            *value -= projection * direction;
        }
    }
}

fn compute_norm(vector: &[f64]) -> f64 {
    vector.iter().map(|value| value * value).sum::<f64>().sqrt()
}

/// Returns the distinct `values` in ascending order.
fn collect_distinct(values: &[f64]) -> Result<Vec<f64>> {
    let mut values = memory::collect(values.iter().copied())?;
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    Ok(values)
}
