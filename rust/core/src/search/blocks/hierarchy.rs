//! A bounding-box tree with 16 points per leaf and 16 children per node.
//!
//! The tree is implicit: node `i` of a level has the children `16 * i..16 * i + 16` in the level
//! below.

use fearless_simd::dispatch;

use super::lanes::{Column, FANOUT, compute_min_max, mask_first_lanes, merge_bounds};
use super::leaves::Leaves;
use super::split::build_leaves;
use crate::memory::AlignedBuffer;
use crate::points::{Points, UniquePoint};
use crate::{Result, Runtime};

pub(crate) struct Hierarchy {
    dimension: usize,
    len: usize,
    /// The unused lanes of the last leaf are at infinity.
    rows: AlignedBuffer<f64>,
    /// The levels from the leaves' parents up to the root. For each node and column, the children's
    /// lower bounds and then their upper bounds. A missing child is at infinity.
    levels: Vec<AlignedBuffer<f64>>,
}

impl Hierarchy {
    pub fn build(
        points: &Points,
        unique_points: &[UniquePoint],
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut tree = Self {
            dimension: points.dimension(),
            len: unique_points.len(),
            rows: build_leaves(points, unique_points, runtime)?,
            levels: Vec::new(),
        };
        let mut child_count = tree.len;
        while tree.levels.is_empty() || child_count > FANOUT {
            tree.levels.push(tree.build_level(child_count, runtime)?);
            child_count = child_count.div_ceil(FANOUT);
        }
        Ok(tree)
    }

    /// Builds the next level: one bounding box for every 16 of the `count` points or boxes in the
    /// current top level.
    fn build_level(&self, count: usize, runtime: &Runtime) -> Result<AlignedBuffer<f64>> {
        const NODES_PER_TASK: usize = 32;
        let (box_count, node_size) = (count.div_ceil(FANOUT), 2 * self.dimension * FANOUT);
        let mut level = AlignedBuffer::zeroed(box_count.div_ceil(FANOUT) * node_size)?;
        let tasks = level.chunks_mut(NODES_PER_TASK * node_size).enumerate();
        runtime.for_each(tasks, |(task, nodes)| {
            nodes.fill(f64::INFINITY);
            let (start, nodes) = (
                task * NODES_PER_TASK * FANOUT,
                nodes.as_chunks_mut::<FANOUT>().0,
            );
            let mut columns = vec![[0.0; FANOUT]; self.dimension];
            dispatch!(runtime.level(), simd => for i in
                0..(box_count - start).min(NODES_PER_TASK * FANOUT)
            {
                let used = mask_first_lanes(count - (start + i) * FANOUT);
                if self.height() == 0 {
                    self.leaves().write_columns(start + i, &mut columns);
                }
                for (j, column) in columns.iter().enumerate() {
                    let [low, high] = match self.height() {
                        0 => compute_min_max(simd, column, used),
                        height => merge_bounds(simd, &self.boxes(height - 1, start + i)[j], used),
                    };
                    let bound_index = 2 * (i / FANOUT * self.dimension + j);
                    (
                        nodes[bound_index][i % FANOUT],
                        nodes[bound_index + 1][i % FANOUT],
                    ) = (low, high);
                }
            });
            Ok(())
        })?;
        Ok(level)
    }

    /// The number of points. Their positions in the tree are `0..len`.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn dimension(&self) -> usize {
        self.dimension
    }

    pub fn leaf_count(&self) -> usize {
        self.len.div_ceil(FANOUT)
    }

    pub fn height(&self) -> usize {
        self.levels.len()
    }

    #[inline(always)]
    pub fn leaves(&self) -> Leaves<'_> {
        Leaves {
            values: &self.rows,
            dimension: self.dimension,
        }
    }

    /// The lanes of `leaf` that hold a point.
    #[inline(always)]
    pub fn point_mask(&self, leaf: usize) -> u16 {
        mask_first_lanes(self.len - leaf * FANOUT)
    }

    /// The lanes of a bottom-level `node` that hold a leaf.
    #[inline(always)]
    pub fn leaf_mask(&self, node: usize) -> u16 {
        mask_first_lanes(self.leaf_count() - node * FANOUT)
    }

    #[inline(always)]
    pub fn point(&self, position: usize) -> UniquePoint {
        self.leaves().get(position).1
    }

    /// For each column, the lower and the upper bounds of a node's children.
    #[inline(always)]
    pub fn boxes(&self, level: usize, node: usize) -> &[[Column; 2]] {
        let bounds = self.levels[level]
            .as_chunks::<FANOUT>()
            .0
            .as_chunks::<2>()
            .0;
        &bounds[node * self.dimension..][..self.dimension]
    }
}
