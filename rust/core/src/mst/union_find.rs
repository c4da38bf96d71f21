//! A disjoint-set forest over tree positions, with path halving.
//!
//! # References
//!
//! - R. E. Tarjan and J. van Leeuwen (1984). Worst-case analysis of set union algorithms. *Journal
//!   of the ACM* 31(2).

use crate::{Result, memory};

pub(super) struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    pub fn new(len: usize) -> Result<Self> {
        let parents = memory::collect(0..len as u32)?;
        Ok(Self { parents })
    }

    /// Returns the smallest member of the set that contains `member`.
    #[inline]
    pub fn find_root(&mut self, mut member: u32) -> u32 {
        loop {
            let parent = self.parents[member as usize];
            let grandparent = self.parents[parent as usize];
            if parent == grandparent {
                return parent;
            }
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
    }

    /// Returns each member's set label, counted from 0, and the number of sets.
    pub fn label_sets(&self) -> Result<(Vec<u32>, usize)> {
        let mut labels = memory::allocate_zeroed(self.parents.len())?;
        let mut count = 0;
        // A parent's index is never greater than its children's.
        for (member, &parent) in self.parents.iter().enumerate() {
            labels[member] = count;
            labels[member] = labels[parent as usize];
            count += u32::from(parent as usize == member);
        }
        Ok((labels, count as usize))
    }

    /// Merges the sets of `a` and `b`. Returns whether they were distinct.
    #[inline]
    pub fn union(&mut self, [a, b]: [u32; 2]) -> bool {
        let (a, b) = (self.find_root(a), self.find_root(b));
        self.parents[a.max(b) as usize] = a.min(b);
        a != b
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_are_labelled_in_order_of_smallest_member() -> Result<()> {
        let mut union_find = UnionFind::new(5)?;
        let merged = [[4, 1], [3, 0], [1, 4]].map(|ends| union_find.union(ends));
        assert_eq!(merged, [true, true, false]);
        assert_eq!(union_find.label_sets()?, (vec![0, 1, 2, 0, 1], 3));
        Ok(())
    }
}
