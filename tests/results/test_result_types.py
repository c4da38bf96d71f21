"""The types that results expose, and the results that combine others."""

import annotationlib
import pickle
import typing
from dataclasses import fields, is_dataclass, replace

import pytest

import bayesfloor as bf
from command_line import PETS, generate_pets


def find_classes(annotation):
    if isinstance(annotation, annotationlib.ForwardRef):
        return
    if isinstance(annotation, typing.TypeAliasType):
        yield from find_classes(annotation.__value__)
    elif isinstance(annotation, type):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from find_classes(argument)


def find_returned_classes(cls):
    """Yield the classes in the annotations of public fields, properties and return values."""
    for field in fields(cls) if is_dataclass(cls) else ():
        yield from find_classes(field.type)
    for name in dir(cls):
        member = getattr(cls, name, None)
        function = getattr(member, "fget", member)
        if callable(function) and not name.startswith("_"):
            annotations = annotationlib.get_annotations(
                function, format=annotationlib.Format.FORWARDREF
            )
            yield from find_classes(annotations.get("return"))


def test_every_type_that_a_result_returns_is_exported():
    exported = {value for name in bf.__all__ if isinstance(value := getattr(bf, name), type)}
    returned = {
        returned_class
        for cls in exported - {bf.BayesFeatureSelector}
        for returned_class in find_returned_classes(cls)
        if returned_class.__module__.startswith("bayesfloor")
    }
    assert returned >= {bf.Column, bf.ColumnKind, bf.Segment, bf.Curve, bf.Histogram, bf.DoubtCause}
    assert returned <= exported


@pytest.fixture(scope="module")
def reference():
    return bf.Reference(PETS)


def test_repr_and_hash_do_not_estimate_the_divergence(reference):
    measured = reference.compare(generate_pets(1, shift=1))
    calls = []
    result = replace(measured, measure=lambda: calls.append(1) or measured.measurement)
    initial_hash = hash(result)
    assert "pvalue=" in repr(result)
    assert "divergence=" not in repr(result)
    assert not calls
    assert "divergence is" in result.summary()
    assert "divergence=" in repr(result)
    assert (calls, hash(result)) == ([1], initial_hash)


def test_printing_estimates_the_divergence(reference):
    assert "divergence=" in str(reference.compare(generate_pets(1, shift=1)))


def test_a_series_checks_each_batch_and_pickles(reference):
    results = [reference.compare(generate_pets(shift + 1, shift)) for shift in range(3)]
    series = bf.DriftSeries(reference, results)
    assert (series.failed, series.trend) == (True, "rising")
    assert series.to_frame()["differ"].tolist() == [False, True, True]
    assert series.summary().splitlines()[2].startswith("batch 1: no difference found")
    assert not bf.DriftSeries(reference, results, max_divergence=0.99).failed
    assert pickle.loads(pickle.dumps(series)) == series


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"results": []}, ValueError, "results is empty"),
        ({"results": [PETS]}, TypeError, "Reference.compare, got DataFrame"),
        ({"names": ["a", "b"]}, ValueError, "one name for each"),
        ({"row_numbers": [[1, 2]]}, ValueError, "one number for each row"),
        ({"alpha": 5}, ValueError, "alpha"),
    ],
)
def test_a_series_rejects_invalid_arguments(reference, options, error, message):
    with pytest.raises(error, match=message):
        bf.DriftSeries(reference, **{"results": [reference.compare(PETS)]} | options)


def test_an_assessment_combines_the_results_of_its_study():
    study, predictions = bf.Study(PETS, "kind"), PETS["kind"].to_numpy()[::-1]
    assert study.assess().result == study.bayes_error()
    assessment = study.assess("f1", target=0.5, predictions=predictions)
    assert assessment.result == assessment.ceiling == study.ceiling("f1")
    assert assessment.headroom == study.headroom(predictions, "f1")
    assert assessment.verdict == "reachable"
    with pytest.raises(ValueError, match="needs predictions"):
        study.assess(by="size")
