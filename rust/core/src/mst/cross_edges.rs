//! Counts the cross edges among the selected edges, without breaking any tie.

use std::collections::HashMap;

use super::Edge;
use super::union_find::UnionFind;
use crate::neighbours::TieTolerance;
use crate::points::UniquePoints;
use crate::reduce::ExactSum;
use crate::search::blocks::Tree;
use crate::{Points, Result, Runtime, memory};

/// A number of row pairs, and how many of them join different classes.
#[derive(Clone, Copy, Default)]
struct RowPairs {
    total: u64,
    cross: u64,
}

impl RowPairs {
    fn for_edge(edge: &Edge, unique_points: &UniquePoints, tree: &Tree) -> Self {
        let [a, b] = edge.ends.map(|end| tree.point(end as usize));
        let same_class = unique_points.class_counts(a);
        let same_class = same_class.map(|count| {
            u64::from(count.row_count) * u64::from(unique_points.count_class_rows(b, count.class))
        });
        let total = u64::from(unique_points.row_count(a)) * u64::from(unique_points.row_count(b));
        let cross = total - same_class.sum::<u64>();
        Self { total, cross }
    }

    fn cross_fraction(self) -> f64 {
        self.cross as f64 / self.total as f64
    }
}

/// Counts the cross edges of length 0. A point with `g` rows has `g - 1` such edges, and every pair
/// of its rows is equally likely to be one.
pub(super) fn count_duplicate_cross_edges(points: &Points) -> ExactSum {
    let mut cross_edges = ExactSum::default();
    let unique_points = &points.unique;
    let ordered_pairs = |rows: u32| u64::from(rows) * u64::from(rows - 1);
    for &point in unique_points
        .as_slice()
        .iter()
        .filter(|&&point| unique_points.row_count(point) > 1)
    {
        let total = ordered_pairs(unique_points.row_count(point));
        let same_class = unique_points
            .class_counts(point)
            .map(|count| ordered_pairs(count.row_count));
        let cross = total - same_class.sum::<u64>();
        cross_edges += ExactSum::from_fraction(
            RowPairs { total, cross }.cross_fraction(),
            unique_points.row_count(point) - 1,
        );
    }
    cross_edges
}

/// The edges that the rounds have selected.
pub(super) struct SelectedEdges<'a> {
    points: &'a Points<'a>,
    tree: &'a Tree,
    edges: Vec<Edge>,
    /// The edges that represent all pairs between two components, keyed by their ends.
    representatives: HashMap<[u32; 2], RowPairs>,
}

impl<'a> SelectedEdges<'a> {
    pub fn new(points: &'a Points, tree: &'a Tree) -> Result<Self> {
        let mut edges = Vec::new();
        memory::reserve(&mut edges, tree.len())?;
        Ok(Self {
            points,
            tree,
            edges,
            representatives: HashMap::new(),
        })
    }

    #[inline(always)]
    pub fn push(&mut self, edge: Edge) -> Result<()> {
        memory::reserve(&mut self.edges, 1)?;
        self.edges.push(edge);
        Ok(())
    }

    /// Adds an edge that counts as the mean over all row pairs between the components at its ends.
    pub fn push_for_components(&mut self, edge: Edge, components: &[u32]) -> Result<()> {
        let mut rows = memory::allocate_zeroed::<[u64; 2]>(self.points.class_count)?;
        for (side, end) in edge.ends.into_iter().enumerate() {
            let members =
                (0..self.tree.len()).filter(|&i| components[i] == components[end as usize]);
            for count in members.flat_map(|i| self.points.unique.class_counts(self.tree.point(i))) {
                rows[count.class as usize][side] += u64::from(count.row_count);
            }
        }
        let size = |side: usize| rows.iter().map(|rows| rows[side]).sum::<u64>();
        let total = size(0) * size(1);
        let cross = total - rows.iter().map(|[a, b]| a * b).sum::<u64>();
        self.representatives
            .insert(edge.ends, RowPairs { total, cross });
        self.push(edge)
    }

    /// Counts the tree's edges that join different classes.
    pub fn count_cross_edges(
        self,
        tolerance: &TieTolerance,
        runtime: &Runtime,
    ) -> Result<ExactSum> {
        let Self {
            points,
            tree,
            edges,
            representatives,
        } = self;
        let pairs = |edge: &Edge| {
            let representative = representatives.get(&edge.ends).copied();
            representative.unwrap_or_else(|| RowPairs::for_edge(edge, &points.unique, tree))
        };
        if edges.len() + 1 > tree.len() {
            return average_tied_edges(edges, tree.len(), pairs, tolerance, runtime);
        }
        let sum = |edges: &[Edge]| Ok(edges.iter().map(|e| pairs(e).cross_fraction()).sum());
        let mut total = ExactSum::default();
        for part in runtime.map(edges.chunks(1 << 14), sum)? {
            total += part;
        }
        Ok(total)
    }
}

/// Counts cross edges in order of length. Tied edges that merge `c` components into one account for
/// `c - 1` tree edges. Each counts as the mean cross fraction of the [`Link`]s among those
/// components.
fn average_tied_edges(
    mut edges: Vec<Edge>,
    point_count: usize,
    pairs: impl Fn(&Edge) -> RowPairs,
    tolerance: &TieTolerance,
    runtime: &Runtime,
) -> Result<ExactSum> {
    let mut total = ExactSum::default();
    edges.sort_unstable_by_key(|edge| edge.squared_length.to_bits());
    let are_tied = |a: &Edge, b: &Edge| tolerance.are_tied(a.squared_length, b.squared_length);
    let mut union_find = UnionFind::new(point_count)?;
    let (mut parallel, mut links) = (Vec::new(), Vec::new());
    for tied_edges in edges.chunk_by(are_tied) {
        runtime.check_interrupt()?;
        memory::reserve(&mut parallel, tied_edges.len())?;
        memory::reserve(&mut links, tied_edges.len())?;
        for edge in tied_edges {
            let [a, b] = edge.ends.map(|end| union_find.find_root(end));
            parallel.extend((a != b).then(|| ([a.min(b), a.max(b)], pairs(edge))));
        }
        parallel.sort_unstable_by_key(|&(ends, _)| ends);
        for link in parallel.chunk_by(|a, b| a.0 == b.0) {
            let pooled = link
                .iter()
                .fold(RowPairs::default(), |sum, (_, pairs)| RowPairs {
                    total: sum.total + pairs.total,
                    cross: sum.cross + pairs.cross,
                });
            links.push(Link {
                cluster: link[0].0[0],
                cross_fraction: pooled.cross_fraction(),
                is_tree_edge: union_find.union(link[0].0),
            });
        }
        for link in &mut links {
            link.cluster = union_find.find_root(link.cluster);
        }
        links.sort_unstable_by_key(|link| link.cluster);
        for cluster in links.chunk_by(|a, b| a.cluster == b.cluster) {
            let tree_edge_count = cluster.iter().filter(|link| link.is_tree_edge).count();
            let fractions: ExactSum = cluster.iter().map(|link| link.cross_fraction).sum();
            total += ExactSum::from_fraction(
                fractions.value() / cluster.len() as f64,
                tree_edge_count as u32,
            );
        }
        parallel.clear();
        links.clear();
    }
    Ok(total)
}

/// All edges of one length between two components.
struct Link {
    cluster: u32,
    cross_fraction: f64,
    is_tree_edge: bool,
}
