"""The optimiser of both networks: Adam with decoupled weight decay, and iterate averaging.

Averaging takes the place of a learning-rate schedule, so a fit can be continued at any step.

References
----------
Kingma and Ba (2015), "Adam: a method for stochastic optimization", ICLR.
Loshchilov and Hutter (2019), "Decoupled weight decay regularization", ICLR.
Shamir and Zhang (2013), "Stochastic gradient descent for non-smooth optimization", ICML.
"""

import numpy as np

from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array


class AveragedAdam:
    """Updates `weights` in place. The rate and the decay are scalars, or have their shape."""

    def __init__(
        self, weights: Array, learning_rate: Array | float, weight_decay: Array | float
    ) -> None:
        self._weights, self._learning_rate = weights, learning_rate
        self._retention = 1 - learning_rate * weight_decay
        self._momentum, self._second_moment, self.average = np.zeros(
            (3, *weights.shape), np.float32
        )
        self.step_count = 0

    def apply_gradient(self, gradient: Array) -> None:
        """Take one step."""
        self.step_count += 1
        rate = PARAMETERS.network_second_moment_rate
        # The constants keep the moments of an inactive unit from becoming subnormal, which is slow.
        self._momentum += PARAMETERS.network_momentum_rate * (gradient + 1e-20 - self._momentum)
        self._second_moment += rate * (np.square(gradient) + 1e-12 - self._second_moment)
        update = np.sqrt((1 - (1 - rate) ** self.step_count) / self._second_moment)
        update *= self._momentum
        update *= self._learning_rate
        self._weights *= self._retention
        self._weights -= update

    def update_average(self) -> None:
        """Add the current weights to `average`, in which the latest steps weigh most."""
        rate = min(1, PARAMETERS.network_averaging_rate / self.step_count)
        self.average += rate * (self._weights - self.average)
