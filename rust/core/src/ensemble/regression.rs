//! The regression of one class's indicator on its fractions in the balls.

use nalgebra::{SMatrix, SVector};

use super::moments::{BIN_COUNT, ClassSums, Totals};
use super::{
    BALL_COUNT, BALL_RANKS, CLASS_VARIABLE_COUNT, LARGEST_BALL, PREDICTOR_COUNT, TARGET_INDEX,
    VARIABLE_COUNT,
};

type MomentMatrix = SMatrix<f64, VARIABLE_COUNT, VARIABLE_COUNT>;
type PredictorMatrix = SMatrix<f64, PREDICTOR_COUNT, PREDICTOR_COUNT>;

/// The weight of the predictors' noise in the ridge penalty, for 64 rows of two balanced classes.
/// On `benches/accuracy.py`, a lower value raises the error on identical distributions, and a
/// higher value raises it on classes with several clusters.
const RIDGE_PENALTY: f64 = 2.1;

/// The results for one class. All are means over the query rows, and can be summed over classes.
#[derive(Default)]
pub(super) struct Regression {
    /// The variance of the indicator, which is the Brier score of ignoring the features.
    pub null_loss: f64,
    /// The estimated Brier score of the true probabilities.
    pub loss: f64,
    /// The Brier score of each ball's unweighted fraction.
    pub ball_losses: SVector<f64, BALL_COUNT>,
    /// The two terms of the variance of `loss` that are due to pairs of rows. See
    /// [`super::EnsembleFit`].
    pub label_noise_term: f64,
    pub weight_fitting_term: f64,
    /// The Brier score of the fractions after histogram binning, and its within-class variance.
    pub binned_loss: f64,
    pub binned_variance: f64,
}

impl Regression {
    pub fn fit(
        totals: &Totals,
        sums: &ClassSums,
        is_regression: bool,
        effective_sample_size: f64,
    ) -> Self {
        let row_count = totals.row_count as f64;
        let mut moments =
            MomentMatrix::from_fn(|i, j| match i.min(j).checked_sub(CLASS_VARIABLE_COUNT) {
                None => sums.moments.get(i, j) / row_count,
                Some(_) => {
                    totals
                        .covariates
                        .get(i - CLASS_VARIABLE_COUNT, j - CLASS_VARIABLE_COUNT)
                        / row_count
                }
            });
        let null_loss = (moments[(TARGET_INDEX, TARGET_INDEX)]
            - moments[(TARGET_INDEX, CLASS_VARIABLE_COUNT)].powi(2))
        .max(0.0);
        let ball_losses = SVector::from_fn(|ball, _| compute_ball_loss(&moments, ball));

        // A regression target is rescaled to the variance of two balanced classes, for which the
        // constants are tuned.
        let variance_scale = if is_regression {
            (4.0 * null_loss).max(1e-12)
        } else {
            1.0
        };
        let scale = |i: usize| {
            if i < CLASS_VARIABLE_COUNT {
                variance_scale.sqrt()
            } else {
                1.0
            }
        };
        moments.component_div_assign(&MomentMatrix::from_fn(|i, j| scale(i) * scale(j)));
        let noise =
            PredictorMatrix::from_fn(|i, j| sums.noise.get(i, j) / row_count / variance_scale);
        let label_variance = sums.local_variance.value() / row_count / variance_scale;

        // The penalty is set as if ties had not enlarged the ball, because ties make the fit no
        // easier.
        let nominal_size = (BALL_RANKS[LARGEST_BALL] as f64).min(effective_sample_size);
        let tie_inflation = label_variance
            / (nominal_size * noise[(LARGEST_BALL, LARGEST_BALL)]).max(f64::MIN_POSITIVE);
        let information = (4.0 * label_variance * effective_sample_size).max(1.0);
        let ridge = RIDGE_PENALTY * (64.0 / information).cbrt() * tie_inflation.max(1.0);

        let covariate_count = sweep_covariates(&mut moments);
        let step = RidgeStep::solve(&moments, &noise, ridge);
        let fitted_loss = variance_scale
            * (compute_ball_loss(&moments, LARGEST_BALL)
                - noise[(LARGEST_BALL, LARGEST_BALL)]
                - step.loss_decrease);
        let (binned_loss, binned_variance) = compute_binned_loss(sums.bins, totals.row_count);
        let clamped_loss = fitted_loss.max(0.0);
        Self {
            null_loss,
            loss: fitted_loss
                + clamped_loss * (covariate_count + step.degrees_of_freedom)
                    / effective_sample_size,
            ball_losses,
            label_noise_term: clamped_loss * step.noise * variance_scale,
            weight_fitting_term: clamped_loss * clamped_loss * step.squared_degrees_of_freedom,
            binned_loss,
            binned_variance,
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.null_loss += other.null_loss;
        self.loss += other.loss;
        self.ball_losses += other.ball_losses;
        self.label_noise_term += other.label_noise_term;
        self.weight_fitting_term += other.weight_fitting_term;
        self.binned_loss += other.binned_loss;
        self.binned_variance += other.binned_variance;
    }
}

fn compute_ball_loss(moments: &MomentMatrix, ball: usize) -> f64 {
    moments[(TARGET_INDEX, TARGET_INDEX)] - 2.0 * moments[(ball, TARGET_INDEX)]
        + moments[(ball, ball)]
}

/// Partials the covariates out of the other variables with the sweep operator. Returns the number
/// of covariates that were not collinear with earlier ones.
///
/// # References
///
/// - J. H. Goodnight (1979). A tutorial on the SWEEP operator. *The American Statistician* 33(3).
fn sweep_covariates(moments: &mut MomentMatrix) -> f64 {
    let (initial_diagonal, mut swept_count) = (moments.diagonal(), 0.0);
    for i in CLASS_VARIABLE_COUNT..VARIABLE_COUNT {
        let column = moments.column(i).into_owned();
        if column[i] > 1e-11 * initial_diagonal[i] + 1e-16 {
            moments.ger(-1.0 / column[i], &column, &column, 1.0);
            swept_count += 1.0;
        }
    }
    swept_count
}

/// The ridge-penalised least-squares update, starting from the largest ball's fraction as the
/// prediction.
///
/// # References
///
/// - A. E. Hoerl and R. W. Kennard (1970). Ridge regression: biased estimation for nonorthogonal
///   problems. *Technometrics* 12(1).
struct RidgeStep {
    /// The decrease in the noise-corrected Brier score.
    loss_decrease: f64,
    /// The optimism of the fit as an effective number of parameters, and the sum of its squared
    /// terms.
    degrees_of_freedom: f64,
    squared_degrees_of_freedom: f64,
    /// The variance of the resulting predictor that is due to the neighbours' labels.
    noise: f64,
}

impl RidgeStep {
    fn solve(moments: &MomentMatrix, noise: &PredictorMatrix, ridge: f64) -> Self {
        let signal = moments.fixed_view::<PREDICTOR_COUNT, PREDICTOR_COUNT>(0, 0) - noise;
        let gradient =
            moments.fixed_view::<PREDICTOR_COUNT, 1>(0, TARGET_INDEX) - signal.column(LARGEST_BALL);

        // Diagonalise the penalty and the signal simultaneously, with the penalty as the identity.
        // Sampling error can give either estimate a negative eigenvalue, which the true matrix
        // cannot have.
        let mut penalty = noise * ridge;
        penalty.set_diagonal(&(penalty.diagonal() * 1.001));
        let penalty = penalty.symmetric_eigen();
        let inverse_std_devs = penalty.eigenvalues.map(|e| (e.abs() + 1e-9).sqrt().recip());
        let whiten = penalty.eigenvectors * PredictorMatrix::from_diagonal(&inverse_std_devs);
        let signal = (whiten.transpose() * signal * whiten).symmetric_eigen();
        let directions = whiten * signal.eigenvectors;

        let mut weights = SVector::<f64, PREDICTOR_COUNT>::ith(LARGEST_BALL, 1.0);
        let (mut loss_decrease, mut degrees_of_freedom, mut squared_degrees_of_freedom) =
            (0.0, 0.0, 0.0);
        for (direction, eigenvalue) in directions.column_iter().zip(&signal.eigenvalues) {
            let (eigenvalue, gradient) = (eigenvalue.max(0.0), direction.dot(&gradient));
            let step_size = gradient / (eigenvalue + 1.0);
            let direction_noise = direction.dot(&(noise * direction)).max(0.0);
            weights += direction * step_size;
            loss_decrease += step_size * (2.0 * gradient - eigenvalue * step_size);
            // Noise counts twice, because a row is also a neighbour of its neighbours.
            degrees_of_freedom += (eigenvalue + 2.0 * direction_noise) / (eigenvalue + 1.0);
            squared_degrees_of_freedom +=
                ((eigenvalue + direction_noise) / (eigenvalue + 1.0)).powi(2);
        }
        Self {
            loss_decrease,
            degrees_of_freedom,
            squared_degrees_of_freedom,
            noise: weights.dot(&(noise * weights)).max(0.0),
        }
    }
}

/// Returns the mean squared error of predicting each bin's fraction of members, and the variance of
/// that error, pooled within members and non-members.
fn compute_binned_loss(mut bins: [[i128; 2]; BIN_COUNT], row_count: i128) -> (f64, f64) {
    bins[0][0] += row_count - bins.as_flattened().iter().sum::<i128>();
    let (mut total, mut scatter) = (0.0, 0.0);
    for label in 0..2 {
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        for bin in bins.iter().filter(|bin| bin[label] > 0) {
            let error = (bin[1 - label] as f64 / (bin[0] + bin[1]) as f64).powi(2);
            count += bin[label] as f64;
            sum += bin[label] as f64 * error;
            squares += bin[label] as f64 * error * error;
        }
        total += sum;
        scatter += squares - sum * sum / f64::max(count, 1.0);
    }
    (total / row_count as f64, scatter / row_count as f64)
}
