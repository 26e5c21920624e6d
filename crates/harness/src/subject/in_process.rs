//! Running a subject's code on the harness's own thread, so that an error or a panic is a finding.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::{Halt, Refusal, Request, SubjectError, heartbeat};
use crate::history::Cause;
use crate::interrupt::Watch;

/// `obey` fails with the subject's own error, or with what else is wrong.
pub fn answer_each(
    requests: &[Request],
    watch: Watch,
    mut obey: impl FnMut(&Request) -> Result<Result<(), (Cause, String)>, Refusal>,
) -> Result<(), Halt> {
    let mut answered = 0;
    let outcome = catch(|| {
        while let Some(request) = requests.get(answered).filter(|_| !watch.is_raised()) {
            heartbeat::beat(Some(request.step));
            if let Err(fault) = obey(request)? {
                return Ok(Err(fault));
            }
            answered += 1;
        }
        Ok(Ok(()))
    });
    heartbeat::beat(None);
    match (
        requests.get(answered),
        outcome.unwrap_or_else(|cause| Err((Cause::Crash, cause))),
    ) {
        (None, _) => Ok(()),
        (Some(request), Err((kind, cause))) => Err(request.breakdown(kind, cause, Vec::new())),
        (Some(_), Ok(())) => Err(SubjectError::Interrupted.into()),
    }
}

thread_local! {
    /// `Some` while this thread runs a subject, whose panic is a finding and not for stderr.
    static PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Turns an error or a panic into its description.
pub fn catch<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let message = info.payload_as_str().unwrap_or("no message");
            let place = info
                .location()
                .map(|at| format!(" at {}:{}", at.file(), at.line()));
            let described = format!("{}: {message}", place.unwrap_or_default());
            if PANIC
                .with_borrow_mut(|slot| slot.as_mut().map(|slot| *slot = described))
                .is_none()
            {
                usual(info);
            }
        }));
    });
    PANIC.set(Some(String::new()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    let panic = PANIC.take().unwrap_or_default();
    match outcome {
        Ok(result) => result.map_err(|refusal| format!("an error: {refusal}")),
        Err(_) => Err(format!("a panic{panic}")),
    }
}
