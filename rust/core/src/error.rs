//! The crate's error type.

/// The result of a call into this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// The reason that a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is invalid. The message names it.
    #[error("{0}")]
    Invalid(String),
    /// An allocation whose size depends on the input failed.
    #[error("could not allocate {} MB for the search; use fewer rows or columns", .bytes.div_ceil(1_000_000))]
    OutOfMemory {
        /// The requested size of the allocation.
        bytes: usize,
    },
    /// The operating system could not start a worker thread.
    #[error("could not start worker threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    /// The progress callback cancelled the job.
    #[error("interrupted")]
    Interrupted,
}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if let false = $condition {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;
