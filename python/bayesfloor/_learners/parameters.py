"""The constants of the learners that affect an estimate. Resource limits are beside their code."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class LearnerParameters:
    """Each docstring gives the unit, then the basis for the value.

    "Normalised MSE" is the validation squared error divided by that of the null model. A base
    budget is that of budget level 0.
    """

    # Response and cross-fitting
    winsorising_quantiles: tuple[float, float] = (0.01, 0.99)
    """Probabilities that delimit the central range of a numeric target. Set by convention."""
    winsorising_margin: float = 2.0
    """Widths of that range, beyond which a value would dominate every fit. Set by convention."""
    softplus_scale: float = 0.25
    """Softplus width for least-squares probabilities, per root class prior. Set by convention."""

    # Registry
    simple_base_rows: int = 6000
    """Training rows of a simple model, quadrupled at each level. Set by convention."""
    simple_max_row_ratio: float = 2.7
    """A simple model's largest row budget, as a multiple of the table's rows. Set by convention."""
    neighbour_base_rows: int = 8000
    """Training rows of the neighbours learner, quadrupled at each level. Set by convention."""
    min_budget_rows_per_class: int = 20
    """Rows per class, below which no row budget falls. Set by convention."""
    simple_cost: float = 0.1
    """The fitting time of a simple model relative to boosting. An approximation."""
    moderate_cost: float = 3 * simple_cost
    """The same for the mixture, and its minimum for the network. An approximation."""
    network_break_even_rows: int = 4000
    """Rows at which boosting takes as long as the network, whose time is independent of them."""
    network_min_budget_level: float = 3.5
    """Levels. A parity of 5 among 20 columns shows no signal at the first two or three."""
    screened_min_columns: int = 10
    """Columns, below which screening adds nothing. Set by convention."""
    logistic_min_rows_per_column: int = 3
    """Rows per column, below which logistic regression adds nothing. Set by convention."""
    network_min_rows: int = 400
    """Rows, below which the network adds nothing. Set by convention."""
    mixture_min_rows_per_class: int = 200
    """Rows per class, below which the mixture adds nothing. Set by convention."""
    boosting_min_rows_per_class: int = 4
    """Rows per class, below which boosting is not tried. Set by convention."""

    # Successive halving
    convergence_tolerance: float = 0.015
    """Fraction of the MSE that a booster's level must remove, for each unit of its cost. Set on
    the tuning tables of benches/presets.py, for half the time of bagged LightGBM."""
    negligible_mse: float = 1e-5
    """A smaller decrease of the normalised MSE moves no reported figure, so it ends a trial."""
    imbalance_null_loss: float = 0.3
    """Null Brier score, below which the validation rows grow in inverse proportion to it, so that
    a rare class is represented. Set by convention."""
    min_absolute_gain: float = 1.0
    """Nats by which a learner must lower the stacking loss to be selected. Set by convention."""
    min_relative_gain: float = 0.005
    """The further gain that is required, as a fraction of the loss. Set by convention."""
    min_informative_loss: float = 8
    """Nats. Below this, too few validation rows are hard to rank the learners with no error."""
    min_improvement: float = 0.015
    """A larger budget is accepted if the normalised MSE decreases by more than this times its
    square root. Set by convention."""
    extrapolated_levels: float = 2.5
    """Levels. A trial continues if this many repeats of its last decrease would match the stacking
    model. Set by convention."""
    min_explained_ratio: float = 0.8
    """A trial that is not selected at level 0 continues if it explains this fraction of the
    variance that the stacking model explains. Set by convention."""
    min_explained_variance: float = 0.03
    """Fraction of the variance, below which a trial has detected no signal. Set by convention."""

    # Stacking
    max_margin: float = 12.0
    """Nats. The cap on a learner's log-odds against a class, since outliers inflate them."""
    stacking_tolerance: float = 0.05
    """Nats of predicted gain, below which Fisher scoring stops. Set by convention."""
    initial_weight_sum: float = 0.7
    """The sum of the weights from which Fisher scoring starts. Set by convention."""
    initial_noise_rate: float = 0.02
    """The fraction of random labels from which Fisher scoring starts. Set by convention."""
    max_noise_rate: float = 0.95
    """The largest fraction of random labels. At 1 the weights would be unidentifiable."""

    # Linear models and discriminants
    logistic_penalty: float = 0.1
    """L2 penalty on whitened columns, in nats. It is weak, because the linear discriminant covers
    the tables that need strong shrinkage."""
    logistic_tolerance: float = 1e-4
    """The relative decrease in the loss, below which L-BFGS stops. Set by convention."""
    ridge_penalties: tuple[float, ...] = (1e-7, 3.0, 300.0)
    """Rows. From almost none, to enough for a weak signal spread over every column."""
    sparse_penalties: tuple[float, ...] = (0.1, 1.0)
    """Multiples of the mean squared row norm. For unit rows, a linear SVM's C = 5 and C = 0.5."""
    separating_variance_fraction: float = 0.1
    """Within-class fraction of a column's variance, below which its shrinkage is reduced. Set by
    convention."""
    screening_false_positives: float = 0.5
    """The expected number of noise columns that pass the screen. Set by convention."""
    target_encoding_prior_rows: tuple[float, ...] = (0.5, 10.0)
    """Pseudo-rows at the overall mean in each category: one value for categories that determine
    the target, and one for categories with a weak effect."""

    # Naive Bayes
    naive_bayes_bin_count: int = 64
    """Equal-width bins per column. Set by convention."""
    naive_bayes_range: int = 8
    """Standard deviations that the bins span, centred on 0. Set by convention."""
    naive_bayes_bandwidth: float = 1.5
    """Normal scores, times ``row_count ** -0.2``. Near Silverman's rule for one class of two."""

    # Boosting. The other hyperparameters are in `presets`.
    reference_rows: int = 4000
    """Rows at which a booster's leaves and the deep network's steps are stated. Both grow with the
    rows."""
    boosting_min_leaf_divisor: int = 30
    """The minimum leaf size is at most the rows divided by this. Set by convention."""

    # Derived features
    min_calendar_cycles: float = 2
    """Cycles that a date column must span for a calendar part to be made. Set by convention."""
    max_exact_factor_levels: int = 32
    """Levels. A number with no more distinct values is crossed as it is. Set by convention."""
    coarse_factor_levels: int = 16
    """Quantiles in which any other number is crossed. Set by convention."""
    max_repeated_fraction: float = 0.5
    """Distinct values per row, up to which a number is also read as a category. With more, too few
    rows share a value to estimate its effect."""
    cross_z_score: float = 3.5
    """Standard errors at which a cross is selected. Set by convention."""
    max_cross_order: int = 4
    """Factors in a cross. That is three columns, if a date comes as a month and a day."""
    effect_fold_count: int = 8
    """Folds within the training rows, for their own random effects. Set by convention."""
    min_skewness: float = 0.75
    """Skewness from which the logarithm of a numeric target is also fitted. Set by convention."""
    log_offsets: tuple[float, ...] = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0)
    """Standard deviations below the minimum, among which the logarithm's origin is chosen."""
    max_log_extrapolation: float = 1.0
    """Standard deviations of the logarithm by which a prediction may exceed the largest training
    value. The maximum of a normal sample grows by that much with 50 times the rows."""

    # Kernel ridge regression. On benches/accuracy.py, nearby values of any of the first four change
    # the mean bias by less than a tenth.
    kernel_bandwidth: float = 2.0
    """Root mean squared distances between landmarks. Set on benches/accuracy.py."""
    kernel_penalties: tuple[float, ...] = (0.5, 0.02)
    """Multiples of the squared RKHS norm. Set on benches/accuracy.py."""
    kernel_metric_iterations: int = 2
    """Updates of the learned metric. Set on benches/accuracy.py."""
    kernel_metric_exponent: float = 1 / 3
    """The power of the average gradient outer product. Set on benches/accuracy.py."""
    kernel_base_landmarks: int = 128
    """Landmarks, doubled at each level. Chosen for fitting time."""
    kernel_rows_per_landmark: int = 32
    """Training rows per landmark. Chosen for fitting time."""

    # Neighbours
    base_neighbour_count: int = 10
    """Neighbours, doubled at each level. Set by convention."""
    kriging_squared_bandwidth: float = 2.0
    """Multiples of the mean squared distance between the neighbours. Set by convention."""
    kriging_nugget: float = 0.01
    """Noise variance, as a fraction of the kernel's variance. Set by convention."""

    # Network
    network_tanh_units: int = 32
    """Hidden tanh units. Set by convention."""
    network_relu_units: int = 96
    """Hidden ReLU units. Set by convention."""
    network_base_steps: int = 50
    """Adam steps, doubled at each level. Set by convention."""
    network_batch_size: int = 256
    """Rows per step. Set by convention."""
    network_learning_rate: float = 0.05
    """Adam's step size, for up to `network_full_rate_inputs` inputs. Set by convention."""
    network_full_rate_inputs: int = 32
    """Inputs, above which the step size decreases as their square root. Set by convention."""
    network_momentum_rate: float = 0.1
    """Adam's ``1 - beta_1``. Set by convention."""
    network_second_moment_rate: float = 0.01
    """Adam's ``1 - beta_2``. Set by convention."""
    network_averaging_rate: int = 8
    """The weight of step t in the averaged weights is this divided by t. Set by convention."""
    network_weight_decay: float = 0.1
    """Weight decay per step, in units of the learning rate. Set by convention."""
    network_l1_penalty: float = 0.1
    """Soft threshold per step, in units of the learning rate. Set by convention."""
    network_huber_threshold: float = 3.0
    """Mean absolute errors at which a residual is clipped, as in Huber loss. Set by convention."""

    # Deep network. All were set on the tuning tables of benches/presets.py.
    deep_width: int = 128
    """Units in each hidden layer. Two layers of 256 had the same loss, in twice the time."""
    deep_depth: int = 3
    """Hidden layers."""
    deep_frequency_count: int = 16
    """Cosines of each number."""
    deep_frequency_range: tuple[float, float] = (0.5, 30.0)
    """Radians per standard deviation, between which their initial frequencies are spaced."""
    deep_embedding_size: int = 6
    """Inputs that each number's cosines are projected to."""
    deep_learning_rates: tuple[float, ...] = (0.015, 0.005)
    """Adam's step sizes, which the bagged networks take in turn. The first suits a noisy target."""
    deep_input_rate_factor: float = 3.0
    """The multiple of that for the embeddings and the input scales."""
    deep_weight_decay: float = 0.15
    """Weight decay per step, in units of the learning rate."""
    deep_base_steps: int = 35
    """Steps at level 0, for `reference_rows`."""
    deep_step_growth: float = 1.7
    """The factor on the steps at each level."""
    deep_level_count: int = 7
    """Budget levels."""
    deep_cost: float = 0.15
    """Its fitting time at level 0, relative to boosting. An approximation."""

    # Pair interactions
    pair_max_frequencies: int = 16
    """Cosines per column. One detects an XOR, 8 a chessboard, and 12 an equality of 13 values."""
    pair_significance_level: float = 0.01
    """The probability that pure noise yields a pair. Set by convention."""
    pair_fit_significance_level: float = 0.5
    """The same within a training fold, once the table is known to have one. Set by convention."""
    pair_min_explained_variance: float = 0.025
    """Fraction of the target's variance that a pair must explain. Real tables leave up to 2%."""
    pair_min_critical_fraction: float = 0.8
    """Fraction of its critical value at which a pair may extend significant ones. By convention."""
    pair_max_fully_crossed_columns: int = 7
    """Columns among which every pair is formed, since the test misses the weaker pairs."""


PARAMETERS = LearnerParameters()
