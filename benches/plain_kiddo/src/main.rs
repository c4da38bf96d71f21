//! Counts cross edges with kiddo alone, and prints the elapsed seconds and then the counts.
//!
//! The arguments are the column count, the query count and the ranks. Standard input holds the
//! `f64` rows, followed by one label byte per row.

use std::error::Error;
use std::io::Read;
use std::num::NonZero;
use std::time::Instant;

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rayon::prelude::*;

fn run_benchmark<const D: usize>(
    input: &[u8],
    query_count: usize,
    ranks: &[usize],
) -> Result<(), Box<dyn Error>> {
    let (values, labels) = input.split_at(input.len() / (8 * D + 1) * 8 * D);
    let values: Vec<f64> = bytemuck::pod_collect_to_vec(values);
    let rows = values.as_chunks::<D>().0;
    let requested = NonZero::<usize>::MIN.saturating_add(ranks[ranks.len() - 1]);

    let start_time = Instant::now();
    let tree = ImmutableKdTree::<f64, D>::new_from_slice_parallel(rows)?;
    let in_tree_order = tree.iter().map(|(row, _)| row as usize);
    let order: Vec<_> = in_tree_order.filter(|&row| row < query_count).collect();
    let count_chunk = |chunk: &[usize]| {
        let mut counts = vec![0; ranks.len()];
        for &row in chunk {
            let neighbours = tree
                .query(&rows[row])
                .nearest_n::<SquaredEuclidean<f64>>(requested)
                .execute();
            for (count, &rank) in counts.iter_mut().zip(ranks) {
                *count += u64::from(labels[neighbours[rank].item as usize] != labels[row]);
            }
        }
        counts
    };
    let chunk_counts: Vec<_> = order.par_chunks(256).map(count_chunk).collect();
    println!("{}", start_time.elapsed().as_secs_f64());
    for i in 0..ranks.len() {
        println!(
            "{}",
            chunk_counts.iter().map(|counts| counts[i]).sum::<u64>()
        );
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = std::env::args().skip(1).map(|argument| argument.parse());
    let arguments = arguments.collect::<Result<Vec<usize>, _>>()?;
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    let benchmarks = [
        run_benchmark::<1>,
        run_benchmark::<2>,
        run_benchmark::<3>,
        run_benchmark::<4>,
        run_benchmark::<5>,
        run_benchmark::<6>,
        run_benchmark::<7>,
        run_benchmark::<8>,
    ];
    benchmarks[arguments[0] - 1](&input, arguments[1], &arguments[2..])
}
