//! Combines the per-class regressions into the losses from which the divergence and its interval
//! are computed.

use super::regression::Regression;
use super::{BALL_COUNT, NeighbourMoments};

/// The ensemble's regressions, summed over the classes. Losses are means over the query rows: Brier
/// scores for classification, and mean squared errors for regression.
#[derive(Clone, Debug)]
pub struct EnsembleFit {
    /// The loss of ignoring the features.
    pub null_loss: f64,
    /// The estimate of the lowest achievable loss.
    pub loss: f64,
    /// Single-rank estimates of that loss: the fraction of cross edges at each rank, starting at
    /// rank 1.
    pub cross_edge_rates: Vec<f64>,
    /// The leave-one-out loss of each ball's unweighted mean.
    pub ball_losses: [f64; BALL_COUNT],
    /// The leave-one-out error rate of each ball's plurality vote.
    pub vote_errors: [f64; BALL_COUNT],
    /// The loss times the variance of the predictor that is due to its neighbours' labels. It is a
    /// term of the variance of `loss`.
    pub label_noise_term: f64,
    /// The squared loss times the sum of the squared degrees of freedom of the fitted weights. It
    /// is a term of the variance of `loss`.
    pub weight_fitting_term: f64,
    /// The loss of one ball's class fractions after histogram binning.
    pub binned_loss: f64,
    /// The pooled within-class variance of the rows' terms in `binned_loss`.
    pub binned_variance: f64,
}

impl NeighbourMoments {
    /// The number of query rows, and the sum over the queries of their squared row counts.
    pub fn query_row_sums(&self) -> (f64, f64) {
        (
            self.totals.row_count as f64,
            self.totals.squared_row_counts as f64,
        )
    }

    /// Fits the ensemble. `effective_sample_size` is the number of independent rows that the query
    /// rows are equivalent to.
    pub fn fit(&self, effective_sample_size: f64) -> EnsembleFit {
        let (totals, first_class) = (&self.totals, self.first_regressed_class());
        let row_count = (totals.row_count as f64).max(1.0);
        let mut sum = Regression::default();
        for sums in self.classes[first_class..]
            .iter()
            .filter(|_| totals.row_count > 0)
        {
            let is_regression = self.classes.len() == 1;
            let regression = Regression::fit(totals, sums, is_regression, effective_sample_size);
            (0..=first_class).for_each(|_| sum.add(&regression));
        }
        EnsembleFit {
            null_loss: sum.null_loss,
            loss: sum.loss,
            cross_edge_rates: totals
                .cross_edges
                .map(|edges| edges.value() / row_count)
                .into(),
            ball_losses: sum.ball_losses.into(),
            vote_errors: totals.vote_errors.map(|votes| votes.value() / row_count),
            label_noise_term: sum.label_noise_term,
            weight_fitting_term: sum.weight_fitting_term,
            binned_loss: sum.binned_loss,
            binned_variance: sum.binned_variance,
        }
    }
}
