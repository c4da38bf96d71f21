"""The real tables that the learners are measured on, and the models that they are compared with."""

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

import bayesfloor as bf

MAX_ROWS = 100_000
FOLD_COUNT = 5

# No constant was chosen by looking at these.
HELD_OUT = (
    *("bird_strikes", "check_times", "employment", "health_spending"),
    *("immigration", "magic", "wages"),
)
TUNING = (
    *("adult", "census_income", "chemistry", "diamonds", "doctor_visits", "flights"),
    *("health_cover", "home_ownership", "hotel_rates", "housing", "htru2", "labour_supply"),
    *("letter", "vocabulary", "youth_survey"),
)
NUMERIC = (
    *("census_income", "check_times", "diamonds", "hotel_rates"),
    *("housing", "vocabulary", "wages"),
)
# The file, its label column, and options for `pandas.read_csv`.
CSV_FILES = {
    "adult": ("adult.data", 14, {"header": None}),
    "housing": ("housing.csv", "median_house_value", {}),
    "htru2": ("HTRU_2.csv", 8, {"header": None}),
    "letter": ("letter-recognition.data", "Letter", {}),
    "magic": ("magic04.data", 10, {"header": None, "skiprows": 1}),
}


def load_population(directory, name, row_count=MAX_ROWS):
    """Return shuffled rows, and their numeric target or class codes."""
    if name in CSV_FILES:
        file, label, options = CSV_FILES[name]
        frame = pd.read_csv(directory / file, **options).rename(columns={label: "target"})
    elif name == "employment":
        frame = pd.read_parquet(directory / "employment.parquet")
        frame = frame.drop(columns="predicted_probability").rename(columns={"employed": "target"})
    else:
        frame = pd.read_parquet(directory / "populations" / f"{name}.parquet")
    frame = frame.dropna(subset="target").sample(frac=1, random_state=0).head(row_count)
    frame = frame.reset_index(drop=True).rename(columns=str)
    target = frame.pop("target")
    for column in frame.select_dtypes(exclude="number"):
        is_date = column.endswith("date")
        frame[column] = (
            pd.to_datetime(frame[column], format="mixed")
            if is_date
            else frame[column].astype(str).fillna("missing").astype("category")
        )
    if name not in NUMERIC:
        return frame, pd.factorize(target, sort=True)[0]
    return frame, np.log(target.to_numpy()) if name == "housing" else target.to_numpy(float)


def count_classes(y):
    """Return 0 for a numeric target."""
    return 0 if y.dtype.kind == "f" else int(y.max()) + 1


def compute_squared_error(predictions, y):
    """Return the mean squared error, or the Brier score summed over the classes."""
    expected = np.eye(count_classes(y))[y] if count_classes(y) else y
    return float(np.square(predictions - expected).sum() / len(y))


def create_study(frame, y, preset="standard", **options):
    target = "classes" if count_classes(y) else "numeric"
    return bf.Study(frame, y, groups=None, target=target, preset=preset, **options)


def convert_dates(frame):
    """Return the frame with its dates as numbers, which is how the peers read them."""
    return frame.astype(dict.fromkeys(frame.select_dtypes("datetime"), "int64"))


def cross_validate(fit_and_predict, frame, y):
    """Return the out-of-fold predictions of a peer."""
    frame = convert_dates(frame)
    predictions = np.zeros((len(y), count_classes(y)) if count_classes(y) else len(y))
    for train, test in KFold(FOLD_COUNT, shuffle=True, random_state=0).split(y):
        predictions[test] = fit_and_predict(frame.iloc[train], y[train], frame.iloc[test])
    return predictions


def predict_with(estimator, test):
    is_classifier = hasattr(estimator, "predict_proba")
    return estimator.predict_proba(test) if is_classifier else estimator.predict(test)


def make_lightgbm(y, **options):
    from lightgbm import LGBMClassifier, LGBMRegressor

    return (LGBMClassifier if count_classes(y) else LGBMRegressor)(verbosity=-1, **options)


def run_default_lightgbm(train, y, test, n_jobs=None):
    return predict_with(make_lightgbm(y, n_jobs=n_jobs).fit(train, y), test)


def run_bagged_lightgbm(train, y, test, n_jobs=None):
    """Average boosters of several sizes, each stopped early on a tenth of the rows."""
    from lightgbm import early_stopping

    cut, predictions = len(y) // 10, []
    for seed, leaf_count in enumerate((4, 12, 32) if len(y) <= 4000 else (12, 48)):
        booster = make_lightgbm(
            y,
            num_leaves=leaf_count,
            n_estimators=5000,
            learning_rate=0.06,
            min_child_samples=30,
            colsample_bytree=0.7,
            subsample=0.8,
            subsample_freq=1,
            reg_lambda=5,
            random_state=seed,
            n_jobs=n_jobs,
        )
        stop = [early_stopping(40, verbose=False)]
        booster.fit(train[cut:], y[cut:], eval_X=train[:cut], eval_y=y[:cut], callbacks=stop)
        predictions.append(predict_with(booster, test))
    return np.mean(predictions, axis=0)


def run_default_catboost(train, y, test, n_jobs=None):
    from catboost import CatBoostClassifier, CatBoostRegressor

    booster = (CatBoostClassifier if count_classes(y) else CatBoostRegressor)(
        cat_features=list(train.select_dtypes("category")),
        thread_count=n_jobs or -1,
        verbose=False,
        allow_writing_files=False,
    )
    return predict_with(booster.fit(train, y), test)
