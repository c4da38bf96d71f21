//! The losses, their derivatives, and the Newton step of each leaf.

use super::BoostingOptions;
use super::histogram::{Sums, add};
use crate::error::require;
use crate::{Result, memory};

/// The widest histogram cell. With more outputs than it has lanes, gradients are sketched.
pub(super) const SKETCH_WIDTH: usize = 8;

/// A loss, with each row's target.
#[derive(Clone, Copy, Debug)]
pub enum Objective<'a> {
    /// Half the squared error of one score.
    SquaredError(&'a [f32]),
    /// The log loss of one score, the log-odds of class 1. Each target is 0 or 1.
    Logistic(&'a [f32]),
    /// The log loss of the softmax of a score for each class.
    Softmax {
        /// Each row's class.
        classes: &'a [f32],
        /// The number of classes, which is at least 2.
        class_count: usize,
    },
}

impl Objective<'_> {
    pub(super) fn output_count(self) -> usize {
        match self {
            Self::Softmax { class_count, .. } => class_count,
            _ => 1,
        }
    }

    pub(super) fn check(self, row_count: usize, score_count: usize) -> Result<()> {
        let (Self::SquaredError(targets)
        | Self::Logistic(targets)
        | Self::Softmax {
            classes: targets, ..
        }) = self;
        require!(
            targets.len() == row_count
                && Some(score_count) == row_count.checked_mul(self.output_count()),
            "{row_count} rows need as many targets, and {} scores each; got {} and {score_count}",
            self.output_count(),
            targets.len()
        );
        if let Self::Softmax { class_count, .. } = self {
            let range = 0.0..class_count as f32;
            require!(
                class_count >= 2 && targets.iter().all(|class| range.contains(class)),
                "class_count must be at least 2 and above every class, got {class_count}"
            );
        }
        Ok(())
    }
}

/// The negative gradients and the second derivatives at the current scores.
pub(super) struct Derivatives<'a, const WIDTH: usize> {
    objective: Objective<'a>,
    /// For each row, what the histograms sum.
    cells: Vec<Sums<WIDTH>>,
    /// For each row and class of a softmax, the exact gradient and second derivative.
    by_class: Vec<[f32; 2]>,
    exponentials: Vec<f32>,
}

impl<'a, const WIDTH: usize> Derivatives<'a, WIDTH> {
    pub fn new(objective: Objective<'a>, row_count: usize) -> Result<Self> {
        let softmax_len = usize::from(WIDTH > 2) * row_count * objective.output_count();
        Ok(Self {
            objective,
            cells: memory::allocate_zeroed(row_count)?,
            by_class: memory::allocate_zeroed(softmax_len)?,
            exponentials: memory::allocate_zeroed(softmax_len)?,
        })
    }

    pub fn cells(&self) -> &[Sums<WIDTH>] {
        &self.cells
    }

    #[inline(always)]
    pub fn update(&mut self, scores: &[f32], rng: &mut fastrand::Rng) {
        let cells = &mut self.cells[..];
        match self.objective {
            Objective::SquaredError(targets) => {
                let (targets, scores) = (&targets[..cells.len()], &scores[..cells.len()]);
                for row in 0..cells.len() {
                    (cells[row][0], cells[row][WIDTH - 1]) = (targets[row] - scores[row], 1.0);
                }
            }
            Objective::Logistic(targets) => {
                let (targets, scores) = (&targets[..cells.len()], &scores[..cells.len()]);
                for row in 0..cells.len() {
                    let probability = 1.0 / (1.0 + approximate_exp(-scores[row]));
                    cells[row][0] = targets[row] - probability;
                    cells[row][WIDTH - 1] = probability * (1.0 - probability);
                }
            }
            Objective::Softmax {
                classes,
                class_count,
            } => {
                self.update_softmax(classes, class_count, scores);
                self.sketch_gradients(class_count, rng);
            }
        }
    }

    #[inline(always)]
    fn update_softmax(&mut self, classes: &[f32], class_count: usize, scores: &[f32]) {
        let exponentials = &mut self.exponentials[..scores.len()];
        for index in 0..scores.len() {
            exponentials[index] = approximate_exp(scores[index]);
        }
        for (row, &class) in classes.iter().enumerate() {
            let exponentials = &exponentials[row * class_count..][..class_count];
            let derivatives = &mut self.by_class[row * class_count..][..class_count];
            let normaliser = 1.0 / exponentials.iter().sum::<f32>();
            for output in 0..class_count {
                let probability = exponentials[output] * normaliser;
                derivatives[output] = [-probability, probability * (1.0 - probability)];
            }
            derivatives[class as usize][0] += 1.0;
        }
    }

    /// Adds each class's gradient to a random lane, with a random sign. That count sketch preserves
    /// a split's gain in expectation, and exactly if every class has its own lane.
    #[inline(always)]
    fn sketch_gradients(&mut self, class_count: usize, rng: &mut fastrand::Rng) {
        let mut order: Vec<_> = (0..class_count).collect();
        rng.shuffle(&mut order);
        let signs: Vec<f32> = (order.iter().map(|_| [-1.0, 1.0][rng.usize(..2)])).collect();
        let weight_factor = 1.0 / class_count.min(WIDTH - 1) as f32;
        for (row, cell) in self.cells.iter_mut().enumerate() {
            let derivatives = &self.by_class[row * class_count..][..class_count];
            let mut sums = [0.0; WIDTH];
            for first in (0..class_count).step_by(WIDTH - 1) {
                for lane in 0..WIDTH - 1 {
                    if first + lane < class_count {
                        let [gradient, weight] = derivatives[order[first + lane]];
                        sums[lane] += signs[first + lane] * gradient;
                        sums[WIDTH - 1] += weight_factor * weight;
                    }
                }
            }
            *cell = sums;
        }
    }

    /// Writes a damped Newton step for each leaf and output, from all the rows.
    #[inline(always)]
    pub fn compute_leaf_values(&self, leaves: &[u8], options: BoostingOptions, values: &mut [f32]) {
        let (output_count, mut totals) =
            (self.objective.output_count(), vec![[0.0; 2]; values.len()]);
        if WIDTH == 2 {
            // Most rows tend to share one leaf, so several accumulators overlap their additions.
            let (mut partial, leaves) = ([[[0.0; 2]; 256]; 4], &leaves[..self.cells.len()]);
            for row in 0..leaves.len() {
                let total = &mut partial[row % 4][usize::from(leaves[row])];
                *total = add(*total, [self.cells[row][0], self.cells[row][1]]);
            }
            for (leaf, total) in totals.iter_mut().enumerate() {
                *total = partial.iter().map(|sums| sums[leaf]).fold(*total, add);
            }
        } else {
            for (&leaf, row) in leaves.iter().zip(self.by_class.chunks_exact(output_count)) {
                let leaf_totals = &mut totals[usize::from(leaf) * output_count..][..output_count];
                for (total, &derivatives) in leaf_totals.iter_mut().zip(row) {
                    *total = add(*total, derivatives);
                }
            }
        }
        for (value, [gradient, weight]) in values.iter_mut().zip(totals) {
            *value = options.learning_rate * gradient / (weight + options.l2_penalty);
        }
    }
}

/// Returns `exp(x)` for `x` clamped to ±30, within a relative error of 1e-4. Unlike the system's,
/// it is vectorised, and equal on every platform.
#[inline(always)]
fn approximate_exp(x: f32) -> f32 {
    // Adding this rounds to an integer, which is left in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let power = x.clamp(-30.0, 30.0) * std::f32::consts::LOG2_E;
    let shifted = power + ROUNDER;
    let r = (power - (shifted - ROUNDER)) * std::f32::consts::LN_2;
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0))));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    use super::approximate_exp;

    #[test]
    fn approximate_exp_is_accurate() {
        for x in (-3000..=3000).map(|step| step as f32 / 100.0) {
            assert!((approximate_exp(x) / x.exp() - 1.0).abs() < 1e-4, "{x}");
        }
    }
}
