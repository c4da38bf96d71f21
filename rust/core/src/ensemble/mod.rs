//! The default estimator: a regression of each row's target on its nearest neighbours' targets.
//!
//! The fraction of cross edges converges to the Brier score of the true class probabilities. This
//! estimator regresses each class's indicator on that class's fraction in four nested balls of
//! neighbours, and subtracts the part of the loss that is due to the finite number of neighbours.
//! Its remaining bias is the square of the predictor's bias, whereas the bias of a single rank is
//! of first order.
//!
//! For regression, the target replaces the indicator, and its means in the balls replace the
//! fractions.
//!
//! `accumulate` visits each query's neighbours, `observation` derives one row's regression
//! variables, `moments` sums them over the queries, `regression` solves for one class, and `fit`
//! combines the classes.

mod accumulate;
mod balls;
mod fit;
mod moments;
mod observation;
mod outer_product;
mod regression;

pub use accumulate::EnsembleOptions;
pub use fit::EnsembleFit;
pub use moments::NeighbourMoments;

/// The ranks at which the balls end. On the problems of `benches/accuracy.py`, a last rank of 128
/// lowers the mean squared error by about 3%, and one of 32 raises it by up to 10%.
const BALL_RANKS: [usize; BALL_COUNT] = [2, 6, 20, 64];
const BALL_COUNT: usize = 4;
const LARGEST_BALL: usize = BALL_COUNT - 1;

/// The ball from which the variance of the rows' losses is estimated.
const BINNED_BALL: usize = 2;

// The variables of one class's regression, in order: its fraction in each ball, two polynomials of
// its fraction in the largest ball, its indicator, and three covariates that all classes share.
const PREDICTOR_COUNT: usize = BALL_COUNT + 2;
const TARGET_INDEX: usize = PREDICTOR_COUNT;
const CLASS_VARIABLE_COUNT: usize = TARGET_INDEX + 1;
const COVARIATE_COUNT: usize = 3;
const VARIABLE_COUNT: usize = CLASS_VARIABLE_COUNT + COVARIATE_COUNT;
