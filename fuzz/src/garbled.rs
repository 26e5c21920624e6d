//! A subject that garbles one reply. Each judge takes reads apart, and must survive any of them.

use std::sync::LazyLock;

use crdtkit_harness::campaign::suite::Suite;
use crdtkit_harness::history::Value;
use crdtkit_harness::known::Known;
use crdtkit_harness::report::replay::Replay;
use crdtkit_harness::schedule::{Schedule, TraceFile};
use crdtkit_harness::subject::{Halt, Host, Reading, Replies, Request, Subject, SubjectError};
use crdtkit_specimens::catalogue;

/// Short schedules, so that many inputs can be tried.
const MOST_STEPS: usize = 40;

/// Each sound built-in subject, with some schedules for it.
static SUBJECTS: LazyLock<Vec<(Suite, Vec<Schedule>)>> = LazyLock::new(|| {
    let sound = catalogue::all().into_iter();
    let sound = sound.filter(|entry| entry.variant.is_none());
    sound
        .map(|entry| {
            let mut schedules = super::first_schedules(&entry.profile, usize::MAX);
            schedules.retain(|schedule| schedule.length() <= MOST_STEPS);
            (entry.suite(), schedules)
        })
        .collect()
});

/// Judges a schedule in which one read, or one effect of an app, is edited as text. The first
/// bytes of `input` choose the subject, the schedule, the reply and the place. The rest goes there.
pub fn garbled(input: &[u8]) {
    let [subject, schedule, reply, start, length, text @ ..] = input else {
        return;
    };
    let (suite, schedules) = &SUBJECTS[usize::from(*subject) % SUBJECTS.len()];
    let schedule = schedules[usize::from(*schedule) % schedules.len()].clone();
    let edit = Edit {
        replies_to_go: (*reply).into(),
        start: (*start).into(),
        length: (*length).into(),
        text: text.into(),
    };
    let mut replay = Replay::new(Known::default());
    let mut subject = Garbled(edit, (suite.factory)());
    let (kind, note) = (suite.profile.kind, String::new());
    let trace = TraceFile::new(&suite.name, suite.origin, kind, note, schedule);
    // An effect that breaks the protocol ends the run with no verdict.
    if replay.run("fuzz", &trace, suite, &mut subject).is_ok() {
        super::render(&replay.report(&[]));
    }
}

#[derive(Clone)]
struct Edit {
    replies_to_go: isize,
    start: usize,
    length: usize,
    text: Vec<u8>,
}

impl Edit {
    /// Changes the value whose turn it is, if that leaves it JSON.
    fn apply(&mut self, value: &mut Value) {
        self.replies_to_go -= 1;
        if self.replies_to_go != -1 {
            return;
        }
        let mut json = value.to_string().into_bytes();
        let start = self.start.min(json.len());
        let end = (start + self.length).min(json.len());
        json.splice(start..end, self.text.iter().copied());
        if let Ok(edited) = serde_json::from_slice(&json) {
            *value = edited;
        }
    }
}

/// An edit, and the honest subject or its host.
struct Garbled<T>(Edit, T);

impl Subject for Garbled<Box<dyn Subject>> {
    fn host(&mut self) -> Result<Box<dyn Host + '_>, SubjectError> {
        Ok(Box::new(Garbled(self.0.clone(), self.1.host()?)))
    }
}

impl Host for Garbled<Box<dyn Host + '_>> {
    fn answer(&mut self, requests: &[Request], replies: &mut Replies) -> Result<(), Halt> {
        let Self(edit, honest) = self;
        let on_read = &mut |mut reading: Reading| {
            edit.apply(&mut reading.value);
            (replies.on_read)(reading);
        };
        let mut garbling = Replies {
            slots: replies.slots,
            on_read,
            outcome: replies.outcome,
            outbox: replies.outbox,
        };
        honest.answer(requests, &mut garbling)?;
        let effects = replies.outcome.iter_mut().flat_map(|it| &mut it.effects);
        effects.flatten().for_each(|effect| edit.apply(effect));
        Ok(())
    }
}
