"""Single fits of the selected learners, run in parallel on threads or on a cluster."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Self

from bayesfloor._learners.features import FeatureViews
from bayesfloor._learners.learner import FittedLearner, Learner
from bayesfloor._learners.response import Response
from bayesfloor._learners.stacking import bound_scores
from bayesfloor._runtime import cluster
from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.threads import WorkerPool


class SelectedLearner(NamedTuple):
    """A member of the ensemble, and its budget level."""

    learner: Learner
    level: int

    @property
    def is_external(self) -> bool:
        """Whether it is the caller's, which may not be thread-safe and so runs on its thread."""
        return self.learner.view == "original"

    def reduce_budget(self) -> Self:
        """Return the member to fit on half the rows."""
        if not self.learner.is_budget_limited:
            return self
        return self._replace(level=max(self.level - 1, 0))

    def fit(self, views: FeatureViews, response: Response, train: Array) -> FittedLearner:
        """Fit on the rows `train`."""
        features = getattr(views, self.learner.view)
        [model] = self.learner.fit_models(features, response, train, [self.level])
        return model


class Job(NamedTuple):
    """One fit: a member, and the indices of its training and test rows."""

    member: SelectedLearner
    train: Array
    test: Array


class JobResult(NamedTuple):
    """Bounded scores of shape (sets, outputs, test rows), and the time taken."""

    scores: Array
    seconds: float


def run_jobs(
    jobs: list[Job],
    views: FeatureViews,
    response: Response,
    pool: WorkerPool,
    client: Any,
    report: Callable[[float], object] = lambda _: None,
) -> list[JobResult]:
    """Return the results in the order of `jobs`."""
    # The most expensive jobs start first, which balances the threads' finishing times.
    costs = [job.member.learner.get_cost(job.member.level) for job in jobs]
    order = sorted(range(len(jobs)), key=lambda index: -costs[index])
    external = [index for index in order if jobs[index].member.is_external]
    internal = [index for index in order if not jobs[index].member.is_external]
    queue = [jobs[index] for index in internal]
    results: Iterable[JobResult]
    if client is None or not queue:
        results = pool.run([partial(_run_job, (views, response), job) for job in queue])
    else:
        used = {job.member.learner.view for job in queue}
        omitted: dict[str, Any] = dict.fromkeys(set(FeatureViews._fields) - used)
        shared = views._replace(**omitted), response
        results = cluster.run_tasks(client, _run_job_on_one_thread, shared, queue, report)
    results = chain(results, (_run_job((views, response), jobs[index]) for index in external))
    results_by_index = {}
    for index, result in zip(internal + external, results, strict=True):
        results_by_index[index] = result
        report(len(results_by_index) / len(jobs))
    return [results_by_index[index] for index in range(len(jobs))]


def _run_job(shared: tuple[FeatureViews, Response], job: Job) -> JobResult:
    (views, response), start = shared, time.perf_counter()
    model = job.member.fit(views, response, job.train)
    scores = model.predict_scores(getattr(views, job.member.learner.view), job.test)
    return JobResult(bound_scores(scores, response), time.perf_counter() - start)


def _run_job_on_one_thread(shared: tuple[FeatureViews, Response], job: Job) -> JobResult:
    with WorkerPool(1) as pool:
        return pool.call(_run_job, shared, job)
