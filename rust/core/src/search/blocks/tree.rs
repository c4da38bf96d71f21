//! The block tree: the boxes and leaves in `f64`, and their 16-bit quantised copy.

use std::ops::Deref;

use super::hierarchy::Hierarchy;
use super::quantised_leaves::QuantisedLeaves;
use crate::points::{Points, UniquePoint};
use crate::{Result, Runtime};

pub(crate) struct Tree {
    hierarchy: Hierarchy,
    pub(super) quantised: QuantisedLeaves,
}

impl Tree {
    pub fn build(
        points: &Points,
        unique_points: &[UniquePoint],
        runtime: &Runtime,
    ) -> Result<Self> {
        let hierarchy = Hierarchy::build(points, unique_points, runtime)?;
        let quantised = QuantisedLeaves::build(&hierarchy, runtime)?;
        Ok(Self {
            hierarchy,
            quantised,
        })
    }
}

impl Deref for Tree {
    type Target = Hierarchy;

    #[inline(always)]
    fn deref(&self) -> &Hierarchy {
        &self.hierarchy
    }
}
