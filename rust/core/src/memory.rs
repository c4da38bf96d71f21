//! Fallible allocation. A buffer whose size depends on the input returns an error instead of
//! aborting the process.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;

use crate::{Error, Result};

const CACHE_LINE_BYTES: usize = 64;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The error for a failed allocation of `len` items of type `T`.
pub(crate) fn allocation_error<T>(len: usize) -> Error {
    Error::OutOfMemory {
        bytes: len.saturating_mul(size_of::<T>()),
    }
}

/// Allocates `len` zeroed items. The pages are not written, so their page faults are spread over
/// the threads that fill them.
pub(crate) fn allocate_zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| allocation_error::<T>(len))
}

/// Reserves capacity for `additional` more items.
#[inline(always)]
pub(crate) fn reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<()> {
    if items.capacity() - items.len() >= additional {
        return Ok(());
    }
    let len = items.len().saturating_add(additional);
    items
        .try_reserve(additional)
        .map_err(|_| allocation_error::<T>(len))
}

/// Resizes `items` to `len`, and zeroes any new items.
pub(crate) fn resize<T: Zeroable>(items: &mut Vec<T>, len: usize) -> Result<()> {
    reserve(items, len.saturating_sub(items.len()))?;
    items.resize_with(len, T::zeroed);
    Ok(())
}

/// Collects an iterator whose size hint has an upper bound.
pub(crate) fn collect<T>(items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let mut collected = Vec::new();
    reserve(&mut collected, items.size_hint().1.unwrap_or(0))?;
    collected.extend(items);
    Ok(collected)
}

/// A branchless `Vec::retain`.
#[inline(always)]
pub(crate) fn retain<T: Copy>(items: &mut Vec<T>, predicate: impl Fn(T) -> bool) {
    let mut kept_count = 0;
    for i in 0..items.len() {
        let item = items[i];
        items[kept_count] = item;
        kept_count += usize::from(predicate(item));
    }
    items.truncate(kept_count);
}

/// A slice aligned to a cache line, so that no aligned vector load spans two lines.
pub(crate) enum AlignedBuffer<T> {
    Heap {
        storage: Vec<T>,
        start: usize,
    },
    /// An anonymous mapping that requests huge pages, which have a much lower page-fault cost per
    /// byte.
    Mapped {
        storage: MmapMut,
        bytes: usize,
    },
}

impl<T: Pod> AlignedBuffer<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        if bytes >= HUGE_PAGE_BYTES / 2 {
            let storage = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE_BYTES));
            let storage = storage.map_err(|_| allocation_error::<T>(len))?;
            // Only a hint: a kernel without huge pages returns an error, which is harmless.
            #[cfg(target_os = "linux")]
            drop(storage.advise(memmap2::Advice::HugePage));
            return Ok(Self::Mapped { storage, bytes });
        }
        let padding = CACHE_LINE_BYTES / size_of::<T>();
        let mut storage = allocate_zeroed::<T>(len + padding)?;
        let start = storage.as_ptr().align_offset(CACHE_LINE_BYTES).min(padding);
        storage.truncate(start + len);
        Ok(Self::Heap { storage, start })
    }
}

impl<T> Default for AlignedBuffer<T> {
    fn default() -> Self {
        Self::Heap {
            storage: Vec::new(),
            start: 0,
        }
    }
}

impl<T: Pod> Deref for AlignedBuffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap { storage, start } => &storage[*start..],
            Self::Mapped { storage, bytes } => bytemuck::cast_slice(&storage[..*bytes]),
        }
    }
}

impl<T: Pod> DerefMut for AlignedBuffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap { storage, start } => &mut storage[*start..],
            Self::Mapped { storage, bytes } => bytemuck::cast_slice_mut(&mut storage[..*bytes]),
        }
    }
}
