//! The component ids of one round, for each position, leaf and node of the block tree.

use fearless_simd::{prelude::*, u32x16};

use crate::search::blocks::Tree;
use crate::search::blocks::lanes::FANOUT;
use crate::simd::load;
use crate::{Result, memory};

/// The id of a leaf or node that spans several components.
const MIXED_COMPONENTS: u32 = u32::MAX;

/// The component of each position, and then of each leaf and node that lies entirely in one
/// component.
pub(super) struct Components(Vec<Vec<u32>>);

impl Components {
    pub fn new(tree: &Tree, mut ids: Vec<u32>) -> Result<Self> {
        let mut levels = Vec::new();
        for _ in 0..=tree.height() {
            let last = ids[ids.len() - 1];
            memory::reserve(&mut ids, FANOUT)?;
            ids.resize(ids.len().next_multiple_of(FANOUT), last);
            let common_id =
                |ids: &[u32; FANOUT]| match ids.iter().fold(0, |bits, id| bits | (id ^ ids[0])) {
                    0 => ids[0],
                    _ => MIXED_COMPONENTS,
                };
            let parent_ids = memory::collect(ids.as_chunks().0.iter().map(common_id))?;
            levels.push(std::mem::replace(&mut ids, parent_ids));
        }
        Ok(Self(levels))
    }

    #[inline(always)]
    pub fn by_position(&self) -> &[u32] {
        &self.0[0]
    }

    /// The component of `child` of a node at `level`, or [`MIXED_COMPONENTS`].
    #[inline(always)]
    pub fn child_component(&self, level: usize, child: usize) -> u32 {
        self.0[level + 1][child]
    }

    /// Returns a bitmask of the lanes of `leaf` that are not in `component`.
    #[inline(always)]
    pub fn mask_other_components<S: Simd>(&self, simd: S, leaf: usize, component: u32) -> u16 {
        let ids: u32x16<S> = load(simd, &self.0[0], leaf * FANOUT);
        ids.simd_ne(component).to_bitmask() as u16
    }
}
