//! Detection of bitwise duplicate rows, with hash tables that are sharded across threads.

use std::hash::{BuildHasher, Hasher};

use hashbrown::hash_table::{Entry, HashTable};

use super::Rows;
use crate::runtime::split_range;
use crate::{Result, Runtime, memory};

/// The number of rows whose hash table fits in a core's private cache.
const ROWS_PER_SHARD: usize = 16_384;

const MAX_SHARDS: usize = 256;

/// Returns, for each row, the index of the first row that is bitwise equal to it.
pub fn find_representative_rows(rows: Rows, runtime: &Runtime) -> Result<Vec<i32>> {
    let mut first_rows = memory::collect(0..rows.len() as i32)?;
    for duplicate in find_duplicate_rows(rows, &memory::allocate_zeroed(rows.len())?, runtime)?
        .iter()
        .flatten()
    {
        first_rows[duplicate.row as usize] = duplicate.first_row as i32;
    }
    Ok(first_rows)
}

/// A row that has a duplicate, and the first row that equals it.
pub(super) struct DuplicateRow {
    pub first_row: u32,
    pub class: u32,
    pub row: u32,
}

/// Finds every row that has a duplicate. Each returned shard is sorted by first row, class and row.
///
/// Rows are compared bytewise, so 0.0 and -0.0 remain distinct points. They later tie at distance
/// 0.
pub(super) fn find_duplicate_rows(
    rows: Rows,
    classes: &[u32],
    runtime: &Runtime,
) -> Result<Vec<Vec<DuplicateRow>>> {
    let shard_count = rows.len().div_ceil(ROWS_PER_SHARD).min(MAX_SHARDS);
    let hasher = foldhash::quality::FixedState::default();
    let rows_per_task = rows.rows_per_task().max(64 * shard_count);
    let batches = runtime.map(split_range(rows.len(), rows_per_task), |range| {
        let mut batch = vec![Vec::new(); shard_count];
        for shard in &mut batch {
            memory::reserve(shard, range.len() / shard_count * 9 / 8)?;
        }
        for row in range {
            let mut state = hasher.build_hasher();
            state.write(rows.row_bytes(row));
            let hash = state.finish();
            let shard = (((hash >> 32) * shard_count as u64) >> 32) as usize;
            memory::reserve(&mut batch[shard], 1)?;
            batch[shard].push((hash as u32, row as u32));
        }
        Ok(batch)
    })?;

    // The table takes its tags from the high bits of a hash, and its bucket indices from the low
    // bits.
    let widen_hash = |&(hash, _): &(u32, u32)| u64::from(hash) << 32 | u64::from(hash);
    let new_duplicate = |first_row, row: u32| DuplicateRow {
        first_row,
        class: classes[row as usize],
        row,
    };
    runtime.map(0..shard_count, |shard| {
        let mut seen = HashTable::new();
        let capacity = 2 * rows.len() / shard_count;
        seen.try_reserve(capacity, widen_hash)
            .map_err(|_| memory::allocation_error::<(u32, u32)>(capacity))?;
        let mut duplicates = Vec::new();
        for entry @ &(hash, row) in batches.iter().flat_map(|batch| &batch[shard]) {
            let is_equal = |&(other_hash, other): &(u32, u32)| {
                hash == other_hash && rows.row_bytes(row as usize) == rows.row_bytes(other as usize)
            };
            match seen.entry(widen_hash(entry), is_equal, widen_hash) {
                Entry::Vacant(slot) => drop(slot.insert(*entry)),
                Entry::Occupied(slot) => {
                    memory::reserve(&mut duplicates, 1)?;
                    duplicates.push(new_duplicate(slot.get().1, row));
                }
            }
        }
        let mut first_rows =
            memory::collect(duplicates.iter().map(|duplicate| duplicate.first_row))?;
        first_rows.sort_unstable();
        first_rows.dedup();
        memory::reserve(&mut duplicates, first_rows.len())?;
        duplicates.extend(
            first_rows
                .into_iter()
                .map(|first_row| new_duplicate(first_row, first_row)),
        );
        duplicates
            .sort_unstable_by_key(|r| (u64::from(r.first_row) << 32 | u64::from(r.class), r.row));
        Ok(duplicates)
    })
}
