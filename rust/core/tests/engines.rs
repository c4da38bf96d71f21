//! Tests of the crate's public API, without Python.

use bayesfloor::{
    Engine, Error, Index, Points, Resources, Result, Rows, Search, Space, Values,
    cross_edge_counts, spanning_tree_cross_edges,
};

/// Returns the cross edges at each of `ranks`, followed by those of the spanning tree.
fn count_cross_edges(
    values: &[f64],
    column_count: usize,
    ranks: &[usize],
    engine: Engine,
) -> Result<Vec<f64>> {
    let classes: Vec<u32> = (0..values.len() / column_count)
        .map(|row| (row % 3) as u32)
        .collect();
    Resources::default().run(|runtime| {
        let rows = Rows::new(Values::F64(values), column_count)?;
        let points = Points::new(rows, &classes, Space::Raw, runtime)?;
        let (engine, query_mask) = (Some(engine), None);
        let mut counts = cross_edge_counts(&points, ranks, Search { engine, query_mask }, runtime)?;
        counts.push(spanning_tree_cross_edges(&points, engine, runtime)?);
        Ok(counts)
    })
}

#[test]
fn every_engine_counts_cyclic_classes_in_one_column() -> Result<()> {
    let column: Vec<f64> = (0..300).map(f64::from).collect();
    for engine in [
        Engine::Kiddo,
        Engine::Line,
        Engine::Blocks,
        Engine::Products,
        Engine::Dense,
    ] {
        // Only for the two end rows is rank 3 three steps away, and so of the same class.
        assert_eq!(
            count_cross_edges(&column, 1, &[1, 3], engine)?,
            [300.0, 298.0, 299.0]
        );
    }
    Ok(())
}

#[test]
fn engines_agree_on_continuous_and_gridded_points() -> Result<()> {
    for (column_count, amplitude) in [(2, 1e9), (4, 1e9), (3, 7.0), (9, 3.0), (50, 1e9)] {
        let pseudo_random = |i: usize| ((i * i) as f64).sin() * amplitude;
        let values: Vec<f64> = (0..500 * column_count)
            .map(|i| pseudo_random(i).round())
            .collect();
        for ranks in [&[1][..], &[1, 2, 3, 20, 64], &[100, 300]] {
            let expected = count_cross_edges(&values, column_count, ranks, Engine::Products)?;
            assert_eq!(
                count_cross_edges(&values, column_count, ranks, Engine::Blocks)?,
                expected
            );
            assert_eq!(
                count_cross_edges(&values, column_count, ranks, Engine::Dense)?,
                expected
            );
            if column_count <= 8 {
                assert_eq!(
                    count_cross_edges(&values, column_count, ranks, Engine::Kiddo)?,
                    expected
                );
            }
        }
    }
    Ok(())
}

#[test]
fn index_orders_ties_by_row_and_pads_short_lists() -> Result<()> {
    for engine in [Engine::Blocks, Engine::Products] {
        let lists = Resources::default().run(|runtime| {
            let rows = Rows::new(Values::F32(&[3.0, 1.0, 3.0]), 1)?;
            let index = Index::new(rows, Some(engine), runtime)?;
            index.find_nearest(Rows::new(Values::F64(&[2.0, 0.0]), 1)?, 4, runtime)
        })?;
        assert_eq!(lists.rows, [0, 1, 2, -1, 1, 0, 2, -1]);
        assert_eq!(lists.distances[4..], [1.0, 3.0, 3.0, f64::INFINITY]);
    }
    Ok(())
}

#[test]
fn invalid_input_error_names_the_cause() {
    let message = |values: &[f64], column_count, rank| match count_cross_edges(
        values,
        column_count,
        &[rank],
        Engine::Blocks,
    ) {
        Err(Error::Invalid(message)) => message,
        other => format!("{other:?}"),
    };
    assert!(message(&[0.0, f64::NAN], 1, 1).contains("must be finite"));
    assert!(message(&[0.0, 1.0, 2.0], 2, 1).contains("rows of 2 columns, got 3 values"));
    assert!(message(&[0.0, 1.0], 1, 2).contains("between 1 and 1"));
}
