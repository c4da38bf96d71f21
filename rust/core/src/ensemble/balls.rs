//! The class counts of one query's neighbours, in nested balls.

use super::BALL_COUNT;
use crate::neighbours::Neighbourhood;
use crate::points::UniquePoint;
use crate::{Result, memory};

/// Each ball includes every row that is tied with its last one, so no tie is broken.
pub(super) struct NestedBalls {
    ranks: [usize; BALL_COUNT],
    /// For each class, its row count in each ball, including the query row.
    counts: Vec<[u32; BALL_COUNT]>,
    counter: SparseClassCounter,
    /// The row count of each ball, excluding the query row.
    pub sizes: [u32; BALL_COUNT],
    /// The squared radius of the largest ball.
    pub squared_radius: f64,
}

impl NestedBalls {
    pub fn new(class_count: usize, ranks: [usize; BALL_COUNT]) -> Result<Self> {
        Ok(Self {
            ranks,
            counts: memory::allocate_zeroed(class_count)?,
            counter: SparseClassCounter {
                rows_per_class: memory::allocate_zeroed(class_count)?,
                present_classes: memory::allocate_zeroed(class_count + 1)?,
                present_count: 0,
                row_count: 0,
            },
            sizes: [0; BALL_COUNT],
            squared_radius: 0.0,
        })
    }

    pub fn count_neighbours(&mut self, neighbourhood: &Neighbourhood) {
        let counter = &mut self.counter;
        for &class in &counter.present_classes[..counter.present_count] {
            self.counts[class as usize] = [0; BALL_COUNT];
            counter.rows_per_class[class as usize] = 0;
        }
        (counter.present_count, counter.row_count) = (0, 0);

        let mut index = 0;
        for (ball, &rank) in self.ranks.iter().enumerate() {
            index = counter.extend(neighbourhood, index, rank + 1);
            self.sizes[ball] = counter.row_count - 1;
            for &class in counter.seen_classes() {
                self.counts[class as usize][ball] = counter.rows_per_class[class as usize];
            }
        }
        self.squared_radius = neighbourhood.sorted.squared_distance(index - 1);
    }

    /// Each class that is present and its row count in each ball, excluding one query row of
    /// `query_class`.
    #[inline]
    pub fn leave_one_out_counts(
        &self,
        query_class: u32,
    ) -> impl Iterator<Item = (u32, [u32; BALL_COUNT])> {
        self.counter.seen_classes().iter().map(move |&class| {
            let counts = self.counts[class as usize];
            (
                class,
                counts.map(|count| count - u32::from(class == query_class)),
            )
        })
    }

    /// The number of other rows of `query_class` in each ball.
    #[inline]
    pub fn same_class_counts(&self, query_class: u32) -> [u32; BALL_COUNT] {
        self.counts[query_class as usize].map(|count| count - 1)
    }

    /// The probability that each ball's plurality vote misclassifies a row of `query_class`. Tied
    /// votes are broken uniformly at random.
    pub fn compute_vote_errors(&self, query_class: u32) -> [f64; BALL_COUNT] {
        let votes = self.same_class_counts(query_class);
        let (mut is_outvoted, mut tied_class_count) = ([false; BALL_COUNT], [0u32; BALL_COUNT]);
        for (_, counts) in self.leave_one_out_counts(query_class) {
            for ball in 0..BALL_COUNT {
                is_outvoted[ball] |= counts[ball] > votes[ball];
                tied_class_count[ball] += u32::from(counts[ball] == votes[ball]);
            }
        }
        std::array::from_fn(|ball| {
            1.0 - f64::from(u8::from(!is_outvoted[ball])) / f64::from(tied_class_count[ball].max(1))
        })
    }
}

/// Running class counts in order of distance from a query. The cost does not grow with the number
/// of classes.
struct SparseClassCounter {
    rows_per_class: Vec<u32>,
    /// The first `present_count` are the classes seen so far. One extra element absorbs the
    /// unconditional write in `add`.
    present_classes: Vec<u32>,
    present_count: usize,
    row_count: u32,
}

impl SparseClassCounter {
    fn seen_classes(&self) -> &[u32] {
        &self.present_classes[..self.present_count]
    }

    /// Adds whole tie groups, starting at `index`, until it has counted `row_count` rows. Returns
    /// the next index.
    #[inline]
    fn extend(
        &mut self,
        neighbourhood: &Neighbourhood,
        mut index: usize,
        row_count: usize,
    ) -> usize {
        if neighbourhood.is_tie_free() {
            let classes = neighbourhood
                .sorted
                .points(index..row_count)
                .map(UniquePoint::class);
            if self.rows_per_class.len() == 2 {
                let class_one_count = classes.sum();
                self.add(0, (row_count - index) as u32 - class_one_count);
                self.add(1, class_one_count);
            } else {
                classes.for_each(|class| self.add(class, 1));
            }
            return row_count;
        }
        while (self.row_count as usize) < row_count {
            self.add_point(neighbourhood, index);
            index += 1;
        }
        let end = neighbourhood.find_tie_group_boundary(index);
        (index..end).for_each(|tied_index| self.add_point(neighbourhood, tied_index));
        end
    }

    #[inline(always)]
    fn add_point(&mut self, neighbourhood: &Neighbourhood, index: usize) {
        let class_counts = neighbourhood.class_counts(index);
        class_counts.for_each(|count| self.add(count.class, count.row_count));
    }

    /// Branchless, because whether a class is new is unpredictable.
    #[inline(always)]
    fn add(&mut self, class: u32, row_count: u32) {
        let class_rows = &mut self.rows_per_class[class as usize];
        self.present_classes[self.present_count] = class;
        self.present_count += usize::from((*class_rows == 0) & (row_count > 0));
        *class_rows += row_count;
        self.row_count += row_count;
    }
}
