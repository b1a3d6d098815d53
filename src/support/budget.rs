//! Deadlines, cancellation and threads.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::cores::Cores;

const MOST_MEMORY: u64 = 4 << 30;
const STACK_BYTES: usize = 16 << 20;

/// Why work had to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("the time limit was reached")]
    Timeout,
    #[error("the memory limit was reached")]
    Memory,
    #[error("the run was interrupted")]
    Interrupted,
    /// The answer is no longer needed.
    #[error("the search was cancelled")]
    Cancelled,
}

/// One piece of work for [`Budget::in_parallel`].
pub type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

struct Node {
    parent: Option<Budget>,
    stop: OnceLock<Stop>,
    /// Never later than the parent's.
    deadline: Option<Instant>,
    /// The bits of an `f32`.
    weight: AtomicU32,
    memory: usize,
    cores: Arc<Cores>,
}

/// What a piece of work may spend. Budgets form a tree: stopping one stops all below it. Clones are the same budget.
#[derive(Clone)]
pub struct Budget(Arc<Node>);

impl Budget {
    pub fn new(time: Option<Duration>, threads: usize, memory_bytes: usize) -> Self {
        Budget(Arc::new(Node {
            parent: None,
            stop: OnceLock::new(),
            deadline: time.and_then(|time| Instant::now().checked_add(time)),
            weight: AtomicU32::new(1f32.to_bits()),
            memory: memory_bytes,
            cores: Arc::new(Cores::new(threads)),
        }))
    }

    /// No deadline, all cores, and 4 GiB or half of the machine's memory, whichever is less.
    pub fn unlimited() -> Self {
        Self::new(None, std::thread::available_parallelism().map_or(1, usize::from), default_memory())
    }

    /// A new budget with the same cores and memory, and no deadline.
    pub fn without_deadline(&self) -> Budget {
        Budget::new(None, self.threads(), self.0.memory)
    }

    /// A budget that can be stopped on its own.
    pub fn child(&self) -> Budget {
        self.limited(Duration::MAX)
    }

    /// A child that also ends `time` from now.
    pub fn limited(&self, time: Duration) -> Budget {
        Budget(Arc::new(Node {
            parent: Some(self.clone()),
            stop: OnceLock::new(),
            deadline: self.0.deadline.into_iter().chain(Instant::now().checked_add(time)).min(),
            weight: AtomicU32::new(1f32.to_bits()),
            memory: self.0.memory,
            cores: self.0.cores.clone(),
        }))
    }

    /// A child with a weight; see [`Budget::set_weight`].
    pub fn weighted(&self, weight: f32) -> Budget {
        let child = self.child();
        child.set_weight(weight);
        child
    }

    /// When threads outnumber cores, each runs in proportion to the product of the weights above it (1 by default).
    pub fn set_weight(&self, weight: f32) {
        self.0.weight.store(weight.to_bits(), Ordering::Relaxed);
    }

    /// Call at least every millisecond or so of work, and outside locks: it also lets other threads have the core.
    /// A call costs about 30 ns.
    pub fn check(&self) -> Result<(), Stop> {
        let now = Instant::now();
        if let Some(stop) = self.stopped_at(now) {
            return Err(stop);
        }
        let weight = || self.ancestry().map(|node| f32::from_bits(node.weight.load(Ordering::Relaxed))).product();
        self.0.cores.take_turns(now, weight, || self.is_over());
        Ok(())
    }

    /// Whether work must stop. Unlike [`Budget::check`], this never waits.
    pub fn is_over(&self) -> bool {
        self.stopped().is_some()
    }

    pub fn stopped(&self) -> Option<Stop> {
        self.stopped_at(Instant::now())
    }

    pub fn stop(&self, why: Stop) {
        if self.0.stop.set(why).is_ok() {
            self.0.cores.wake_all();
        }
    }

    pub fn cancel(&self) {
        self.stop(Stop::Cancelled);
    }

    /// The time left, if there is a deadline.
    pub fn remaining(&self) -> Option<Duration> {
        self.0.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn threads(&self) -> usize {
        self.0.cores.count
    }

    /// The cap on the whole run's memory. One engine should give up well before it uses all of that.
    pub fn memory_bytes(&self) -> usize {
        self.0.memory
    }

    /// Whether the process has used up the part of its memory that is for growing tables. Costs a system call.
    pub fn memory_is_short(&self) -> bool {
        memory_in_use() > self.0.memory / 4 * 3
    }

    /// Whether the process is at its cap. Costs a system call.
    pub fn memory_is_exhausted(&self) -> bool {
        memory_in_use() > self.0.memory
    }

    /// Runs each task on its own thread and waits for all. At most [`Budget::threads`] of them run at a time.
    pub fn in_parallel<'a>(&self, tasks: impl IntoIterator<Item = Task<'a>>) {
        self.idle(|| {
            std::thread::scope(|scope| {
                let start = |task| {
                    std::thread::Builder::new()
                        .stack_size(STACK_BYTES)
                        .spawn_scoped(scope, || self.0.cores.occupy(|| self.is_over(), task))
                        .expect("the system can start another thread")
                };
                // A dropped handle detaches its thread. If the thread ends just then, glibc reads its unmapped stack.
                let threads: Vec<_> = tasks.into_iter().map(start).collect();
                let endings: Vec<_> = threads.into_iter().map(|thread| thread.join()).collect();
                endings.into_iter().for_each(|ending| ending.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            })
        });
    }

    /// Frees this thread's core for the length of a blocking call.
    pub fn idle<R>(&self, wait: impl FnOnce() -> R) -> R {
        self.0.cores.idle(|| self.is_over(), wait)
    }

    /// Takes a lock whose holder may call [`Budget::check`], and so may be waiting for this thread's core.
    pub fn lock<'m, T>(&self, mutex: &'m Mutex<T>) -> MutexGuard<'m, T> {
        mutex.try_lock_for(Duration::from_micros(200)).unwrap_or_else(|| self.idle(|| mutex.lock()))
    }

    /// Waits for `time`, or until this budget is stopped.
    pub fn sleep(&self, time: Duration) -> Result<(), Stop> {
        let started = Instant::now();
        self.idle(|| {
            while !self.is_over() && started.elapsed() < time {
                std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(5)));
            }
        });
        self.check()
    }

    fn stopped_at(&self, now: Instant) -> Option<Stop> {
        let late = self.0.deadline.is_some_and(|deadline| now >= deadline);
        self.ancestry().find_map(|node| node.stop.get().copied()).or(late.then_some(Stop::Timeout))
    }

    fn ancestry(&self) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(&*self.0), |node| node.parent.as_ref().map(|parent| &*parent.0))
    }
}

fn default_memory() -> usize {
    let installed = sysinfo::System::new().map_or(0, |mut system| {
        system.refresh_memory();
        system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
    });
    // A platform that does not tell its memory says 0.
    usize::try_from(if installed == 0 { MOST_MEMORY } else { MOST_MEMORY.min(installed / 2) }).unwrap_or(usize::MAX)
}

fn memory_in_use() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stopping_reaches_children_but_not_parents() {
        let root = Budget::unlimited();
        let child = root.child();
        let grandchild = child.child();
        child.cancel();
        assert_eq!((root.check(), grandchild.check()), (Ok(()), Err(Stop::Cancelled)));
        assert_eq!(root.limited(Duration::ZERO).check(), Err(Stop::Timeout));
    }

    #[test]
    fn a_task_can_check_a_budget_of_another_run() {
        let budget = Budget::unlimited();
        let other = budget.without_deadline().limited(Duration::from_millis(10));
        budget.in_parallel([Box::new(|| while other.check().is_ok() {}) as Task]);
        assert_eq!(other.stopped(), Some(Stop::Timeout));
    }

    #[test]
    fn tasks_take_turns_on_one_core() {
        let budget = Budget::new(None, 1, 1 << 30);
        let spin: Task = Box::new(|| while budget.check().is_ok() {});
        let end: Task = Box::new(|| budget.cancel());
        budget.in_parallel([spin, end]);
        assert_eq!(budget.stopped(), Some(Stop::Cancelled));
    }
}
