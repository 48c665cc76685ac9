//! Shares files among threads.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::thread;

use indicatif::ProgressBar;
use rayon::iter::{ParallelBridge, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// A stack overflow cannot be caught, so leave ample room. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 64 << 20;

/// The threads of a batch.
#[derive(Debug)]
pub struct Workers {
    pool: ThreadPool,
    progress: ProgressBar,
}

impl Workers {
    /// Starts `threads` threads, by default one for each core, but no more than there are `files`.
    pub fn new(threads: Option<NonZeroUsize>, files: usize) -> Result<Self, ThreadPoolBuildError> {
        let threads = threads.or_else(|| thread::available_parallelism().ok());
        let threads = threads.map_or(1, NonZeroUsize::get).min(files.max(1));
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()?;
        Ok(Self { pool, progress: ProgressBar::hidden() })
    }

    /// Counts finished files on `progress`, and clears it after the last.
    pub fn with_progress(self, progress: ProgressBar) -> Self {
        Self { progress, ..self }
    }

    /// Maps `items` in parallel, and keeps their order. The largest start first, so that no thread
    /// is left alone with one at the end.
    pub(super) fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        size: impl Fn(&T) -> u64,
        work: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        let mut queue: Vec<_> = items.iter().enumerate().collect();
        queue.sort_by_key(|&(_, item)| Reverse(size(item)));
        // A bridge hands out one item at a time; splitting would give one thread all large files.
        let results = queue.into_iter().par_bridge().map(|(index, item)| (index, work(item)));
        let mut results: Vec<_> =
            self.pool.install(|| results.inspect(|_| self.progress.inc(1)).collect());
        self.progress.finish_and_clear();
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn largest_start_first_and_results_keep_their_order() {
        let started = Mutex::new(Vec::new());
        let work = |&size: &u64| {
            started.lock().unwrap().push(size);
            size * 10
        };
        let workers = Workers::new(Some(NonZeroUsize::MIN), 3).unwrap();
        assert_eq!(workers.map(&[2, 1, 3], |&size| size, work), [20, 10, 30]);
        assert_eq!(started.into_inner().unwrap(), [3, 2, 1]);
    }
}
