//! Linux's batch scheduling policy.

use rustix::process::{getpriority_process, setpriority_process};
use thread_priority::{NormalThreadSchedulePolicy::Batch, ThreadPriority, ThreadSchedulePolicy};
use thread_priority::{set_thread_priority_and_policy, thread_native_id};

/// Has this thread wait its turn when woken. Otherwise each reply takes the core from the adapter
/// that is about to write the next. The adapter inherits this. If it is refused, a run is slower.
pub fn use_batch_scheduling() {
    if let Ok(niceness) = getpriority_process(None) {
        // The crate also sets the niceness. Any user may raise that, so ask for the lowest, and
        // then restore it.
        let policy = ThreadSchedulePolicy::Normal(Batch);
        let _ = set_thread_priority_and_policy(thread_native_id(), ThreadPriority::Max, policy);
        let _ = setpriority_process(None, niceness);
    }
}
