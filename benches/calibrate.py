"""Fit `ExcessRiskCoefficients`, on the problems that are not held out.

python benches/calibrate.py DIRECTORY

The median is fitted by maximum likelihood. The scale is the smallest at which every family reaches
its required coverage, since coverage comes before width, and its exponent gives the narrowest such
intervals on the real tables. The decay exponent minimises the error of the forecasts on the tables'
own labels.
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.stats import logistic

from bayesfloor._model.excess_risk import estimate_excess_risk
from bayesfloor._model.parameters import ExcessRiskCoefficients
from ceilings import score_ceilings, score_forecasts
from known_answers import add_arguments, load_fits

# Each family's weight in the likelihood, and the coverage that it requires. The teachers' has a
# margin, because a teacher is smoother than the real labels that it was fitted to.
FAMILIES = {"teacher": (1, 0.97), "sharp": (0.3, 0.9), "smooth": (0.1, 0.93), "numeric": (0.1, 0.9)}
# A rule that is learned abruptly leaves far less than the median, so lower scores are censored.
MIN_Z_SCORE = -3


def fit_median(fits):
    """Return the coefficients of the highest likelihood. No excess risk can exceed its loss."""
    inputs = np.transpose([fit.inputs for fit in fits])
    observed = np.array([max(fit.excess_risk, 1e-300) for fit in fits])
    counts = Counter(fit.draw.family for fit in fits)
    weights = np.array([FAMILIES[fit.draw.family][0] / counts[fit.draw.family] for fit in fits])

    def compute_loss(logarithms):
        excess_risk = estimate_excess_risk(
            *inputs, ExcessRiskCoefficients(*np.exp(logarithms), 0.0)
        )
        z_scores = np.log(observed / (excess_risk.median + 1e-300)) / excess_risk.log_scale
        return -weights @ np.select(
            [z_scores < MIN_Z_SCORE, observed > 0.999 * inputs[0]],
            [logistic.logcdf(MIN_Z_SCORE), logistic.logsf(z_scores)],
            logistic.logpdf(z_scores) - np.log(excess_risk.log_scale),
        )

    solution = minimize(compute_loss, np.log([1.5, 0.2, 0.3]), method="Nelder-Mead")
    return ExcessRiskCoefficients(*np.exp(solution.x).round(2).tolist(), 0.0)


def fit_scale(fits, coefficients):
    """Resume each search at the last one's scale, as a higher exponent narrows all intervals."""
    widths = {}
    for exponent in 0.0, 0.07, 0.14, 0.21:
        coefficients = replace(coefficients, scale_exponent=exponent)
        while True:
            scores = score_ceilings([fit.apply(coefficients) for fit in fits])
            means = scores.groupby("family")[["coverage", "width"]].mean()
            if all(means["coverage"][name] >= least for name, (_, least) in FAMILIES.items()):
                break
            coefficients = replace(coefficients, log_scale=round(coefficients.log_scale + 0.03, 2))
        widths[coefficients] = means["width"]["teacher"]
        print(coefficients, means.round(4).to_dict(), flush=True)
    return min(widths, key=widths.get)


def fit_decay(fits, coefficients):
    candidates = [replace(coefficients, decay_exponent=tenths / 10) for tenths in range(3, 11)]
    errors = [
        score_forecasts([fit.apply(each) for fit in fits])["error"].mean() for each in candidates
    ]
    print("forecast errors:", np.round(errors, 4))
    return candidates[np.argmin(errors)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_arguments(parser)
    arguments = parser.parse_args()
    known, real = (
        [fit for fit in load_fits(arguments, *families) if not fit.is_held_out]
        for families in (FAMILIES, ["real"])
    )
    print(fit_decay(real, fit_scale(known, fit_median(known))))


if __name__ == "__main__":
    main()
