//! Runs tasks in parallel, and takes what they make in task order, holding little of it.

use std::collections::VecDeque;

use crossbeam_channel::{Sender, bounded, unbounded};
use rayon::ThreadPool;

/// Where a task puts what it makes.
pub struct Outlet<T, E>(Sender<Result<T, E>>);

impl<T, E> Outlet<T, E> {
    /// Passes an item on, and waits if too many are ahead of their turn. Gives `false` once no more are wanted.
    #[must_use]
    pub fn send(&self, item: T) -> bool {
        self.0.send(Ok(item)).is_ok()
    }
}

/// Runs tasks `0..tasks` on the pool, and calls `consume` on this thread with each task's number and items, in order.
///
/// `new_worker` makes a thread's function for running a task. At most two tasks for each thread are under way, and
/// each gets at most `items_ahead` items ahead. The first error in task order ends the run.
pub fn in_order<T: Send, E: Send, W: FnMut(usize, &Outlet<T, E>) -> Result<(), E>>(
    pool: &ThreadPool,
    tasks: usize,
    items_ahead: usize,
    new_worker: impl Fn() -> W + Sync,
    mut consume: impl FnMut(usize, T) -> Result<(), E>,
) -> Result<(), E> {
    let threads = pool.current_num_threads();
    pool.in_place_scope(|scope| {
        let (assign, assigned) = unbounded::<(usize, Outlet<T, E>)>();
        for assigned in std::iter::repeat_n(assigned, threads.min(tasks)) {
            let new_worker = &new_worker;
            scope.spawn(move |_| {
                let mut work = new_worker();
                for (task, outlet) in assigned {
                    if let Err(error) = work(task, &outlet) {
                        let _ = outlet.0.send(Err(error));
                    }
                }
            });
        }
        // However this closure ends, it drops the channels, which ends the workers.
        let mut started = (0..tasks).map(|task| {
            let (outlet, items) = bounded(items_ahead);
            let _ = assign.send((task, Outlet(outlet)));
            (task, items)
        });
        let mut under_way: VecDeque<_> = started.by_ref().take(2 * threads).collect();
        while let Some((task, items)) = under_way.pop_front() {
            items.iter().try_for_each(|item| consume(task, item?))?;
            under_way.extend(started.next());
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(threads: usize, failing_task: usize, refused_item: usize) -> (Vec<usize>, Result<(), usize>) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let work = |task: usize, outlet: &Outlet<usize, usize>| {
            if task >= failing_task {
                return Err(task);
            }
            let _ = (10 * task..10 * task + 10).all(|item| outlet.send(item));
            Ok(())
        };
        let mut items = Vec::new();
        let consume = |_, item| (item != refused_item).then(|| items.push(item)).ok_or(item);
        let result = in_order(&pool, 100, 2, || work, consume);
        (items, result)
    }

    #[test]
    fn items_come_in_order_up_to_the_first_error() {
        for threads in [1, 2, 7] {
            assert_eq!(run(threads, 100, 1000), ((0..1000).collect(), Ok(())));
            assert_eq!(run(threads, 40, 1000), ((0..400).collect(), Err(40)));
            assert_eq!(run(threads, 100, 123), ((0..123).collect(), Err(123)));
        }
    }
}
