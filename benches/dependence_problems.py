"""Tables whose rows depend on one another, and independent tables that resemble them."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.spatial import KDTree


def draw_subjects(
    rng,
    subject_count=40,
    rows_per_subject=15,
    column_count=10,
    within_sd=0.3,
    shift=0.0,
    label_by_row=False,
):
    """Return X, labels and subjects. Columns have unit variance; class means are `shift` apart."""
    subject = np.repeat(np.arange(subject_count), rows_per_subject)
    labels = (
        rng.integers(2, size=len(subject))
        if label_by_row
        else rng.permutation(subject_count)[subject] % 2
    )
    X = np.sqrt(1 - within_sd**2) * rng.normal(size=(subject_count, column_count))[subject]
    X += within_sd * rng.normal(size=X.shape)
    X[:, 0] += shift * labels
    return X, labels, subject


def draw_ar1_series(rng, row_count, column_count=3, rho=0.9):
    """Return a stationary AR(1) series of unit variance."""
    innovations = np.sqrt(1 - rho**2) * rng.normal(size=(row_count + 1000, column_count))
    return lfilter([1], [1, -rho], innovations, axis=0)[1000:]


def draw_labelled_series(rng, row_count=3000, column_count=6, run_length=50, shift=0.0):
    """Return a series whose label is redrawn every `run_length` rows."""
    labels = rng.permutation(row_count // run_length).repeat(run_length) % 2
    X = draw_ar1_series(rng, row_count, column_count, 0.97)
    X[:, 0] += shift * labels
    return X, labels


def draw_noise(rng, row_count=1000, column_count=5):
    return rng.normal(size=(row_count, column_count)), rng.integers(2, size=row_count)


def draw_jittered_duplicates(rng, jitter=0.001, column_count=5, multiplicity=2):
    X, labels = draw_noise(rng, column_count=column_count)
    duplicates = [X + jitter * rng.normal(size=X.shape) for _ in range(multiplicity - 1)]
    return np.vstack([X, *duplicates]), np.tile(labels, multiplicity)


def draw_float32_duplicates(rng):
    X, labels = draw_noise(rng)
    return np.vstack([X, X.astype(np.float32)]), np.tile(labels, 2)


def draw_smote(rng, original_count=50, row_count=1000, column_count=5):
    """Return noise with one class oversampled from `original_count` to `row_count` rows."""
    majority, minority = (
        rng.normal(size=(row_count, column_count)),
        rng.normal(size=(original_count, column_count)),
    )
    start = rng.integers(original_count, size=row_count - original_count)
    end = KDTree(minority).query(minority, 6)[1][start, rng.integers(1, 6, size=len(start))]
    synthetic = minority[start] + rng.random((len(start), 1)) * (minority[end] - minority[start])
    return np.vstack([majority, minority, synthetic]), np.repeat([0, 1], row_count)


def draw_inactive_customers(rng, row_count=2000):
    """Return log-normal features. Half of the rows are all zero and in class 0."""
    labels = rng.integers(2, size=row_count)
    X = np.exp(rng.normal(size=(row_count, 8)) + 0.35 * labels[:, None])
    X[::2], labels[::2] = 0, 0
    return X, labels


def draw_survey(rng, row_count=2000, question_count=10):
    """Return correlated responses on a five-point scale."""
    latent = rng.normal(size=(row_count, 1))
    answers = np.round(3 + 1.3 * latent + 0.4 * rng.normal(size=(row_count, question_count))).clip(
        1, 5
    )
    return answers, latent[:, 0] + 0.5 * rng.normal(size=row_count) > 0


def draw_independent(rng, kind, row_count=1000):
    """Return independent rows of one of `KINDS`."""
    labels = rng.integers(2, size=row_count)
    X = rng.normal(size=(row_count, 4))
    match kind:
        case "Gaussians":
            X += labels[:, None] / 2
        case "correlated":
            X = 0.2 * X + rng.normal(size=(row_count, 1)) + labels[:, None]
        case "chessboard":
            X = rng.random((row_count, 2))
            labels = (4 * X).astype(int).sum(axis=1) % 2
        case "spirals":
            radius = 10 * rng.random(row_count)
            angle = radius + np.pi * labels
            X = radius[:, None] * np.c_[np.cos(angle), np.sin(angle)] + 0.1 * X[:, :2]
        case "clusters":
            cluster = rng.integers(60, size=row_count)
            X, labels = rng.normal(size=(60, 4))[cluster] + 0.1 * X, cluster % 2
        case "integers":
            X = np.round(4 * (0.5 * X + rng.normal(size=(row_count, 1)) + labels[:, None]))
        case "postcodes":
            X[:, 0] = rng.integers(50, size=row_count)
            labels = 2 * rng.normal(size=50)[X[:, 0].astype(int)] + X[:, 1] + X[:, 2] > 0
    return X, labels


KINDS = ("Gaussians", "correlated", "chessboard", "spirals", "clusters", "integers", "postcodes")


def load_table(directory, name):
    """Return the features and labels of a public table, in file order."""
    file, label, features, options = _TABLES[name]
    path = Path(directory) / file
    if path.suffix == ".arff":
        rows = path.read_text().lower().partition("@data")[2].split()
        frame = pd.DataFrame([row.split(",") for row in rows if "," in row])
    else:
        frame = pd.read_csv(path, **options)
    label = frame.columns[label] if isinstance(label, int) else label
    return frame.drop(columns=label).iloc[:, features], frame[label]


_ALL, _NO_HEADER = slice(None), {"header": None}
_TABLES = {
    "EEG": ("EEG_Eye_State.arff", -1, _ALL, {}),
    "mice": ("Data_Cortex_Nuclear.csv", "class", slice(1, 78), {}),
    "parkinsons": ("parkinsons.data", "status", _ALL, {}),
    "vowel": ("vowel-context.data", -1, slice(3, None), _NO_HEADER),
    "vowel, with the speaker": ("vowel-context.data", -1, _ALL, _NO_HEADER),
    "robot, 24 sensors": ("sensor_readings_24.data", -1, _ALL, _NO_HEADER),
    "robot, 4 sensors": ("sensor_readings_4.data", -1, _ALL, _NO_HEADER),
    "occupancy": ("occupancy.txt", "Occupancy", _ALL, {}),
    "adult": ("adult.data", -1, _ALL, _NO_HEADER),
    "balance scale": ("balance-scale.data", 0, _ALL, _NO_HEADER),
    "banknote": ("data_banknote_authentication.txt", -1, _ALL, _NO_HEADER),
    "haberman": ("haberman.data", -1, _ALL, _NO_HEADER),
    "HTRU2": ("HTRU_2.csv", -1, _ALL, _NO_HEADER),
    "letter": ("letter-recognition.data", 0, _ALL, {}),
    "magic": ("magic04.data", -1, _ALL, {}),
    "penguins": ("penguins.csv", "species", _ALL, {}),
    "spambase": ("spambase.data", -1, _ALL, _NO_HEADER),
    "Telco": ("Telco-Customer-Churn.csv", "Churn", _ALL, {}),
    "vote": ("vote.arff", -1, _ALL, {}),
    "wine quality": ("winequality-white.csv", "quality", _ALL, {"sep": ";"}),
}
TABLES = tuple(_TABLES)
