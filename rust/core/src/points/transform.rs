//! The monotone transform that maps one column into the scaled space.
//!
//! A strictly increasing transform of a column does not change the divergence. But if a heavy tail
//! or a sentinel value dominates a column's standard deviation, most rows barely differ in the
//! standardised column, and it has no effect on their neighbours.
//!
//! ```text
//! split the sorted column into segments at some quantiles
//! slope of a segment = its width / its width in normal scores
//! compress each segment whose slope is far above the column's reference slope
//! lower the slope limit of all segments in proportion to the range that this removed
//! divide by the standard deviation
//! restore a little width to the compressed segments, so that gaps remain
//! ```
//!
//! A typical column has no steep segment, and its transform is linear.

/// With more segments, the outermost ones have so few rows that sampling noise makes them steep.
const MAX_SEGMENTS: usize = 32;

/// The reference slope is this quantile of the segments' slopes, weighted by their rows. At 1/4,
/// the tails of lognormal columns set the reference, which lowers a divergence of 0.55 by 0.02.
const REFERENCE_QUANTILE: f64 = 1.0 / 6.0;

/// The slope, relative to the reference, above which a segment is compressed. A Gaussian column
/// stays below it.
const MAX_RELATIVE_SLOPE: f64 = 3.0;

/// The total width, in standard deviations, that is restored to the compressed segments. Without
/// it, classes that are 30 apart in one of ten columns have a divergence of only 0.86.
const GAP_ALLOWANCE: f64 = 2.0;

/// An increasing, piecewise linear map to mean 0 and a standard deviation of about 1.
#[derive(Clone, Debug, Default)]
pub struct MonotoneTransform {
    /// `[value, coordinate]` pairs in ascending order. With no knots, the transform is the
    /// identity.
    pub knots: Vec<[f64; 2]>,
}

impl MonotoneTransform {
    /// Fits the transform to a column. `sorted` must be non-empty, finite and ascending.
    pub(super) fn fit(sorted: &[f64]) -> Self {
        debug_assert!(!sorted.is_empty() && sorted.is_sorted());
        let cuts = compute_cut_points(sorted);
        let mut segments = Segment::split_column(&cuts, sorted);
        let (low, high) = (cuts[0], cuts[cuts.len() - 1]);
        if low == high {
            let knots = vec![[low, 0.0]];
            return Self { knots };
        }
        if !segments.iter().any(Segment::is_steep) {
            let knots = vec![[low, 0.0], [high, 1.0]];
            let linear = Self { knots };
            let (mean, std_dev) = linear.compute_moments(sorted);
            return linear.standardise(mean, std_dev);
        }
        // Without this step, the squared error is 1.6 times as large on tails like those of
        // Student's t with 1.5 degrees of freedom.
        let total = |field: fn(&Segment) -> f64| segments.iter().map(field).sum::<f64>();
        let retained_fraction = total(Segment::compressed_width) / total(|segment| segment.width);
        for segment in &mut segments {
            segment.max_slope = 1.0 + (MAX_RELATIVE_SLOPE - 1.0) * retained_fraction;
        }
        let (_, std_dev) = Self::from_segments(&segments, |_| 0.0).compute_moments(sorted);
        let removed_width = |segment: &Segment| {
            (segment.width - segment.compressed_width()).min(GAP_ALLOWANCE * std_dev)
        };
        let restored_fraction =
            (GAP_ALLOWANCE * std_dev / segments.iter().map(removed_width).sum::<f64>()).min(1.0);
        let transform = Self::from_segments(&segments, |segment| {
            restored_fraction * removed_width(segment)
        });
        let (mean, _) = transform.compute_moments(sorted);
        transform.standardise(mean, std_dev)
    }

    /// Returns the coordinate of `value`. Outside the knots it grows logarithmically, so that a new
    /// outlier is distant but does not dominate all other columns.
    #[inline]
    pub(super) fn apply(&self, value: f64) -> f64 {
        let (knots, count) = (&self.knots[..], self.knots.len());
        if count < 2 {
            return knots.first().map_or(value, |knot| knot[1]);
        }
        let upper_knot = knots[1..count - 1].partition_point(|knot| knot[0] <= value) + 1;
        let ([low, from], [high, to]) = (knots[upper_knot - 1], knots[upper_knot]);
        let interpolate = |start: f64| {
            saturating_difference(start, value) / saturating_difference(low, high) * (to - from)
        };
        let extrapolate = |end: f64| interpolate(end).clamp(-1e100, 1e100).asinh();
        match value {
            _ if value < low => from + extrapolate(low),
            _ if value > high => to + extrapolate(high),
            _ => from + interpolate(low),
        }
    }

    /// Returns `(centre, slope)` if the transform is linear. The centre is zero or a value of the
    /// column.
    pub(super) fn as_linear(&self) -> Option<(f64, f64)> {
        match self.knots[..] {
            [] => Some((0.0, 1.0)),
            [[constant, _]] => Some((constant, 0.0)),
            [[low, from], [high, to]] if high - low < f64::MAX => {
                let slope = (to - from) / (high - low);
                slope.is_finite().then(|| (0f64.clamp(low, high), slope))
            }
            _ => None,
        }
    }

    /// Concatenates the segments, each with its compressed width plus its `extra_width`.
    fn from_segments(segments: &[Segment], extra_width: impl Fn(&Segment) -> f64) -> Self {
        let (mut knots, mut start) = (vec![[segments[0].ends[0], 0.0]], 0.0);
        for segment in segments {
            let end = start + segment.compressed_width() + extra_width(segment);
            if let Some(([low, high], [before, after])) = segment.gap.filter(|_| segment.is_steep())
            {
                // The gap absorbs the compression, so that the values on either side keep their
                // distances.
                let scale = (segment.compressed_width() / 2.0 / (before + after)).min(1.0);
                knots.extend([[low, start + scale * before], [high, end - scale * after]]);
            }
            knots.push([segment.ends[1], end]);
            start = end;
        }
        knots.dedup_by_key(|knot| knot[0]);
        Self { knots }
    }

    /// Returns the mean and the standard deviation of the transformed values.
    fn compute_moments(&self, sorted: &[f64]) -> (f64, f64) {
        let (median, row_count) = (self.apply(sorted[sorted.len() / 2]), sorted.len() as f64);
        let (mut sum, mut squares) = (0.0, 0.0);
        for &value in sorted {
            let offset = self.apply(value) - median;
            (sum, squares) = (sum + offset, squares + offset * offset);
        }
        let shift = sum / row_count;
        (median + shift, (squares / row_count - shift * shift).sqrt())
    }

    fn standardise(mut self, mean: f64, std_dev: f64) -> Self {
        for [_, coordinate] in &mut self.knots {
            *coordinate = (*coordinate - mean) / std_dev;
        }
        self
    }
}

/// Returns `high - low`, clamped to the finite range.
#[inline]
fn saturating_difference(low: f64, high: f64) -> f64 {
    (high - low).clamp(f64::MIN, f64::MAX)
}

/// Returns distinct quantiles of `sorted`, at probabilities that are symmetric about the median and
/// denser in the tails.
fn compute_cut_points(sorted: &[f64]) -> Vec<f64> {
    let (last, segment_count) = (sorted.len() - 1, sorted.len().isqrt().min(MAX_SEGMENTS));
    let mut cuts = Vec::with_capacity(segment_count + 2);
    for i in 0..=segment_count / 2 {
        let fraction = 2.0 * (i as f64 / segment_count as f64).powi(2);
        let index = (fraction * last as f64) as usize;
        cuts.extend([sorted[index], sorted[last - index]]);
    }
    cuts.sort_unstable_by(f64::total_cmp);
    cuts.dedup();
    cuts
}

/// The part of a column between two cut points. Its widths are scaled so that the reference slope
/// is 1.
#[derive(Clone, Copy)]
struct Segment {
    ends: [f64; 2],
    width: f64,
    /// The width in normal scores.
    normal_width: f64,
    /// The slope above which the segment is compressed.
    max_slope: f64,
    /// One more than the number of rows strictly between the ends. Duplicates of an end, such as a
    /// sentinel value, do not count.
    weight: usize,
    /// Two consecutive values that span most of the segment, and the widths before and after them.
    gap: Option<([f64; 2], [f64; 2])>,
}

impl Segment {
    /// Splits `sorted` at `cuts`.
    fn split_column(cuts: &[f64], sorted: &[f64]) -> Vec<Self> {
        let measure_segments = |unit: f64| {
            let segments = cuts
                .array_windows()
                .map(|&ends| Self::new(ends, sorted, unit));
            segments.collect::<Vec<_>>()
        };
        // An initial unit keeps the slopes in floating-point range at any magnitude of the column.
        let initial_unit =
            Self::compute_reference_quantile(measure_segments(1.0), |segment| segment.width);
        let slope = Self::compute_reference_quantile(measure_segments(initial_unit), Self::slope);
        measure_segments((initial_unit * slope).clamp(f64::MIN_POSITIVE, f64::MAX))
    }

    fn new(ends @ [low, high]: [f64; 2], sorted: &[f64], unit: f64) -> Self {
        let count_below = |value: f64| sorted.partition_point(|&other| other < value);
        let count_up_to = |value: f64| sorted.partition_point(|&other| other <= value);
        // The Tukey lambda quantile of the midrank. At lambda = 1/8 it is close to the normal
        // quantile, and cheap to compute.
        let eighth_root = |twice_midrank: usize| (twice_midrank as f64).sqrt().sqrt().sqrt();
        let score = |twice_midrank: usize| {
            eighth_root(twice_midrank) - eighth_root(2 * sorted.len() - twice_midrank)
        };
        let width =
            |low: f64, high: f64| (saturating_difference(low, high) / unit).min(f64::MAX / 4.0);

        let (start, end) = (count_up_to(low), count_below(high));
        let upper_index = count_below(low.midpoint(high)).max(start);
        let [left, right] = [sorted[upper_index - 1], sorted[upper_index]];
        // Slightly above 1/2, so that rounding does not choose between two equal steps.
        let is_gap = saturating_difference(left, right) > 0.501 * saturating_difference(low, high);
        Self {
            ends,
            width: width(low, high),
            normal_width: score(end + count_up_to(high)) - score(count_below(low) + start),
            max_slope: MAX_RELATIVE_SLOPE,
            weight: end - start + 1,
            gap: is_gap.then(|| ([left, right], [width(low, left), width(right, high)])),
        }
    }

    /// Returns the weighted [`REFERENCE_QUANTILE`] of `statistic` over `segments`.
    fn compute_reference_quantile(
        mut segments: Vec<Self>,
        statistic: impl Fn(&Self) -> f64,
    ) -> f64 {
        segments.sort_unstable_by(|a, b| statistic(a).total_cmp(&statistic(b)));
        let total: usize = segments.iter().map(|segment| segment.weight).sum();
        let mut cumulative_weight = 0;
        let at_quantile = segments.iter().find(|segment| {
            cumulative_weight += segment.weight;
            cumulative_weight as f64 >= REFERENCE_QUANTILE * total as f64
        });
        at_quantile.map_or(1.0, statistic)
    }

    fn slope(&self) -> f64 {
        self.width / self.normal_width
    }

    fn is_steep(&self) -> bool {
        self.slope() > self.max_slope
    }

    /// The width after compression. Above `max_slope`, the slope decreases continuously to the
    /// reference slope.
    fn compressed_width(&self) -> f64 {
        let slope = (self.max_slope.powi(2) / self.slope()).max(1.0);
        self.width.min(slope * self.normal_width)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_range(row_count: u32) -> Vec<f64> {
        (0..row_count).map(f64::from).collect()
    }

    #[test]
    fn binary_column_maps_to_minus_one_and_one() {
        let transform = MonotoneTransform::fit(&[3.0, 3.0, 7.0, 7.0]);
        assert_eq!(transform.knots, [[3.0, -1.0], [7.0, 1.0]]);
        assert_eq!(transform.as_linear(), Some((3.0, 0.5)));
    }

    #[test]
    fn sentinel_value_preserves_spread_of_other_values() {
        for sentinel in [-1e4, -1e30, f64::MIN] {
            for sentinel_count in [1, 50, 1000, 9000] {
                let transform = MonotoneTransform::fit(
                    &[vec![sentinel; sentinel_count], make_range(1000)].concat(),
                );
                // Without the sentinel, the standardised range is 3.46.
                assert!(
                    transform.apply(999.0) - transform.apply(0.0) > 2.3,
                    "{sentinel} {sentinel_count}"
                );
                assert!((0.5..6.0).contains(&(transform.apply(0.0) - transform.apply(sentinel))));
            }
        }
    }

    #[test]
    fn transform_is_monotone_outside_its_knots() {
        let powers: Vec<f64> = make_range(500).iter().map(|value| value.powi(9)).collect();
        let transform = MonotoneTransform::fit(&powers);
        let probes = [&[f64::MIN, -1.0], &powers[100..], &[1e40, f64::MAX]].concat();
        assert!(probes.is_sorted_by_key(|&value| transform.apply(value)));
        assert!(transform.apply(f64::MAX) < 1e3);
    }
}
