//! Linux's batch scheduling policy.

use rustix::process::{getpriority_process, setpriority_process};
use thread_priority::{NormalThreadSchedulePolicy::Batch, ThreadPriority, ThreadSchedulePolicy};
use thread_priority::{set_thread_priority_and_policy, thread_native_id};

/// Has this thread wait its turn when woken. Otherwise each reply takes the core from the adapter
/// that is about to write the next. The adapter inherits this. If it is refused, a run is slower.
pub fn never_preempt() {
    if let Ok(niceness) = getpriority_process(None) {
        // The crate also sets a priority. Only from the highest is the way back always allowed.
        let policy = ThreadSchedulePolicy::Normal(Batch);
        let _ = set_thread_priority_and_policy(thread_native_id(), ThreadPriority::Max, policy);
        let _ = setpriority_process(None, niceness);
    }
}
