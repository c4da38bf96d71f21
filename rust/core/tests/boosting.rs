//! The booster and the test of crosses, through the crate's public interface.

use bayesfloor::{
    BinnedColumns, BoostingOptions, Objective, Resources, fit_trees, predict_trees, test_crosses,
};

const OPTIONS: BoostingOptions = BoostingOptions {
    learning_rate: 0.3,
    leaf_count: 6,
    min_leaf_weight: 0.1,
    l2_penalty: 0.1,
    row_fraction: 0.75,
    column_fraction: 1.0,
    threshold_count: 64,
};

#[test]
fn trees_learn_classes_from_ordered_and_categorical_columns() {
    let mut rng = fastrand::Rng::with_seed(0);
    let rows: Vec<[u8; 3]> = (0..1001).map(|_| [0; 3].map(|_| rng.u8(..))).collect();
    let columns = BinnedColumns::new(rows.as_flattened(), &[false, true, false]).unwrap();
    for class_count in [2, 4, 10] {
        let classify = |row: &[u8; 3]| match row[0] {
            0..100 => 0,
            _ => usize::from(row[1]) % class_count,
        };
        let classes: Vec<_> = rows.iter().map(|row| classify(row) as f32).collect();
        let objective = Objective::Softmax {
            classes: &classes,
            class_count,
        };
        let mut scores = vec![0.0; rows.len() * class_count];
        let predicted = Resources::default().run(|runtime| {
            let trees = fit_trees(&columns, objective, &mut scores, OPTIONS, 200, 0, runtime)?;
            predict_trees(&columns, &trees, runtime)
        });
        assert_eq!(predicted.unwrap(), scores);
        let is_correct = |(row, scores): &(&[u8; 3], &[f32])| {
            scores.iter().all(|&score| score <= scores[classify(row)])
        };
        let pairs = rows.iter().zip(scores.chunks(class_count));
        assert!(pairs.filter(is_correct).count() > 980);
    }
}

#[test]
fn extreme_codes_are_hashed_into_the_table() {
    let (codes, ones) = ([u32::MAX, 0, u32::MAX, 7, 1, 7], [1.0; 3]);
    let statistics = Resources::default()
        .run(|runtime| test_crosses(&codes, &[vec![0], vec![0, 1]], &ones, &ones, runtime))
        .unwrap();
    assert!(statistics.iter().all(|result| result.score >= 1.0));
}
