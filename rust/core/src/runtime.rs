//! Threads, SIMD level, progress reporting and cancellation.
//!
//! Each call creates its threads and joins them before it returns. There is no global pool, so a
//! forked child cannot inherit a pool whose threads no longer exist, and concurrent calls share no
//! state.

use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use fearless_simd::Level;
use rayon::prelude::*;

use crate::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The work (rows times columns and ranks) that amortises the start of one more thread.
const WORK_PER_THREAD: usize = 25_000;

/// The processor resources that a job may use.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// The maximum number of concurrent threads. By default, one for each available core.
    pub threads: Option<NonZero<usize>>,
    /// The SIMD instruction set.
    pub level: Level,
}

impl Default for Resources {
    /// All available cores, and the widest SIMD instruction set.
    fn default() -> Self {
        Self {
            threads: None,
            level: Level::new(),
        }
    }
}

impl Resources {
    /// The maximum number of concurrent threads: `threads`, limited to four per available core.
    pub fn max_threads(self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        self.threads
            .map_or(cores, |requested| requested.get().min(4 * cores))
    }

    /// Runs `job` to completion.
    pub fn run<T: Send>(self, job: impl FnOnce(&Runtime) -> Result<T> + Send) -> Result<T> {
        self.run_with_progress(usize::MAX, |_| ControlFlow::Continue(()), job)
    }

    /// Runs `job`, which processes about `work` values, with a callback that can cancel it.
    ///
    /// `on_progress` is called on the calling thread 20 times a second, with the completed fraction
    /// of the search. If it returns [`ControlFlow::Break`], the job is cancelled. A job too small
    /// for two threads runs on the calling thread, without callbacks.
    pub fn run_with_progress<T: Send>(
        self,
        work: usize,
        mut on_progress: impl FnMut(f64) -> ControlFlow<()>,
        job: impl FnOnce(&Runtime) -> Result<T> + Send,
    ) -> Result<T> {
        let useful_threads = work / WORK_PER_THREAD;
        let is_small = useful_threads < 2;
        let runtime = &Runtime {
            // Counting the cores reads files, which would be a measurable part of a small job.
            thread_count: if is_small {
                1
            } else {
                useful_threads.min(self.max_threads())
            },
            level: self.level,
            cancelled: AtomicBool::new(false),
            completed_steps: AtomicUsize::new(0),
            total_steps: AtomicUsize::new(1),
        };
        if is_small {
            return job(runtime);
        }
        let supervise = |pool: &rayon::ThreadPool| {
            let (sender, receiver) = mpsc::channel();
            pool.in_place_scope(|scope| {
                scope.spawn(move |_| drop(sender.send(job(runtime))));
                loop {
                    match receiver.recv_timeout(POLL_INTERVAL) {
                        Ok(result) => return result,
                        // The job panicked, and the scope is about to propagate the panic.
                        Err(mpsc::RecvTimeoutError::Disconnected) => {
                            return Err(Error::Interrupted);
                        }
                        Err(mpsc::RecvTimeoutError::Timeout) => {
                            if runtime.check_interrupt().is_ok()
                                && on_progress(runtime.completed_fraction()).is_break()
                            {
                                runtime.cancelled.store(true, Relaxed);
                            }
                        }
                    }
                }
            })
        };
        rayon::ThreadPoolBuilder::new()
            .num_threads(runtime.thread_count)
            .build_scoped(rayon::ThreadBuilder::run, supervise)?
    }
}

/// A running job's handle to its threads, progress and cancellation flag. It is created by
/// [`Resources::run`].
#[derive(Debug)]
pub struct Runtime {
    thread_count: usize,
    level: Level,
    cancelled: AtomicBool,
    completed_steps: AtomicUsize,
    total_steps: AtomicUsize,
}

impl Runtime {
    pub(crate) fn level(&self) -> Level {
        self.level
    }

    pub(crate) fn thread_count(&self) -> usize {
        self.thread_count
    }

    /// Returns [`Error::Interrupted`] if the progress callback has cancelled the job.
    pub(crate) fn check_interrupt(&self) -> Result<()> {
        match self.cancelled.load(Relaxed) {
            true => Err(Error::Interrupted),
            false => Ok(()),
        }
    }

    /// Resets the progress counter for a search of `step_count` steps.
    pub(crate) fn start_progress(&self, step_count: usize) {
        self.completed_steps.store(0, Relaxed);
        self.total_steps.store(step_count.max(1), Relaxed);
    }

    pub(crate) fn advance_progress(&self, step_count: usize) {
        self.completed_steps.fetch_add(step_count, Relaxed);
    }

    fn completed_fraction(&self) -> f64 {
        (self.completed_steps.load(Relaxed) as f64 / self.total_steps.load(Relaxed) as f64).min(1.0)
    }

    /// Runs `left` and `right`, in parallel if the job has several threads.
    pub(crate) fn join(
        &self,
        left: impl FnOnce() -> Result<()> + Send,
        right: impl FnOnce() -> Result<()> + Send,
    ) -> Result<()> {
        self.check_interrupt()?;
        let (left, right) = match self.thread_count {
            1 => (left(), right()),
            _ => rayon::join(left, right),
        };
        left.and(right)
    }

    /// Distributes `tasks` to the threads in order. Each thread has exclusive use of one of
    /// `states`.
    pub(crate) fn for_each_with_state<Task, State: Send>(
        &self,
        tasks: impl Iterator<Item = Task> + Send,
        states: &mut [State],
        run_task: impl Fn(&mut State, Task) -> Result<()> + Sync,
    ) -> Result<()> {
        let queue = Mutex::new(Some(tasks));
        let next_task = || lock(&queue).as_mut()?.next();
        let run_worker = |state: &mut State| {
            std::iter::from_fn(next_task)
                .try_for_each(|task| self.check_interrupt().and_then(|()| run_task(state, task)))
                .inspect_err(|_| *lock(&queue) = None)
        };
        match self.thread_count {
            1 => states.iter_mut().try_for_each(run_worker),
            _ => states
                .par_iter_mut()
                .with_max_len(1)
                .try_for_each(run_worker),
        }
    }

    pub(crate) fn for_each<Task>(
        &self,
        tasks: impl Iterator<Item = Task> + Send,
        run_task: impl Fn(Task) -> Result<()> + Sync,
    ) -> Result<()> {
        self.for_each_with_state(tasks, &mut vec![(); self.thread_count], |(), task| {
            run_task(task)
        })
    }

    /// Returns the results of `run_task`, in the order of `tasks`.
    pub(crate) fn map<Task, T: Send>(
        &self,
        tasks: impl ExactSizeIterator<Item = Task> + Send,
        run_task: impl Fn(Task) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut results: Vec<_> = (0..tasks.len()).map(|_| None).collect();
        self.for_each(tasks.zip(&mut results), |(task, result)| {
            run_task(task).map(|value| *result = Some(value))
        })?;
        Ok(results.into_iter().flatten().collect())
    }
}

/// Locks `mutex` and ignores poisoning, because the panic that caused it propagates to the caller
/// anyway.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Splits `0..len` into consecutive ranges of at most `chunk_len` indices.
pub(crate) fn split_range(
    len: usize,
    chunk_len: usize,
) -> impl ExactSizeIterator<Item = std::ops::Range<usize>> + Send {
    let chunk_len = chunk_len.max(1);
    (0..len)
        .step_by(chunk_len)
        .map(move |start| start..len.min(start + chunk_len))
}
