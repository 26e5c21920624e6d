//! Queues requests, and records the replies. It waits for the subject only when told to, so an
//! adapter gets its requests in large batches.

use std::collections::VecDeque;

use crate::history::{History, Read, Reader, Replica, ValueId};
use crate::spec::{DataType, Profile};
use crate::subject::{Halt, Host, Op, Reading, Replies, Request, Slot, Subject, SubjectError};

pub struct Exchange<'a> {
    pub history: History,
    /// The step that requests are now made for.
    pub step: usize,
    pub slots: Vec<String>,
    host: Box<dyn Host + 'a>,
    data_type: &'static dyn DataType,
    queue: Vec<Request>,
    /// The step, the handle and the reader of each queued read.
    due: VecDeque<(usize, usize, Reader)>,
    /// By handle, what it read last.
    last_values: Vec<Option<ValueId>>,
    slots_made: usize,
    free_slots: Vec<Slot>,
    scratches_made: u8,
}

impl<'a> Exchange<'a> {
    /// The first slots hold the `given` states.
    pub fn new(
        profile: &Profile,
        subject: &'a mut dyn Subject,
        given: Vec<String>,
    ) -> Result<Self, SubjectError> {
        Ok(Self {
            history: History::default(),
            step: 0,
            slots_made: given.len(),
            slots: given,
            host: subject.host()?,
            data_type: profile.kind.data_type(),
            queue: Vec::new(),
            due: VecDeque::new(),
            last_values: Vec::new(),
            free_slots: Vec::new(),
            scratches_made: 0,
        })
    }

    pub fn ask(&mut self, handle: usize, op: Op) {
        self.queue.push(Request {
            step: self.step,
            handle,
            op,
        });
    }

    pub fn read(&mut self, handle: usize, reader: Reader, with_state: bool) {
        self.ask(handle, Op::Read { with_state });
        self.due.push_back((self.step, handle, reader));
        self.last_values
            .resize(self.last_values.len().max(handle + 1), None);
    }

    pub fn save(&mut self, handle: usize) -> Slot {
        let slot = self.take_slot();
        self.ask(handle, Op::Save(slot));
        slot
    }

    pub fn take_slot(&mut self) -> Slot {
        self.slots_made += usize::from(self.free_slots.is_empty());
        self.free_slots.pop().unwrap_or(self.slots_made - 1)
    }

    /// No later request needs what the slot holds. Reusing it bounds the memory for states.
    pub fn release(&mut self, slot: Slot) {
        self.free_slots.push(slot);
    }

    /// Puts an empty object under `handle`, with an id that never writes.
    pub fn renew(&mut self, handle: usize) {
        self.scratches_made = self.scratches_made % 10 + 1;
        self.ask(
            handle,
            Op::New(Replica(Replica::LAST.0 + self.scratches_made)),
        );
    }

    /// Waits for the replies to all that is queued.
    pub fn flush(&mut self) -> Result<(), Halt> {
        let on_read = &mut |Reading {
                                value,
                                state,
                                rival,
                            }| {
            let (step, handle, reader) = self.due.pop_front().expect("a reply has its request");
            let normalize = |value: &mut _| self.data_type.normalize(value);
            let mut keep = |value, likely| self.history.values.keep(value, likely, normalize);
            let value = keep(value, self.last_values[handle]);
            let rival = rival.map(|rival| keep(rival, Some(value)));
            self.last_values[handle] = Some(value);
            self.history.reads.push(Read {
                step,
                reader,
                value,
                state,
                rival,
            });
        };
        let outcome = self.host.answer(
            &self.queue,
            &mut Replies {
                slots: &mut self.slots,
                on_read,
            },
        );
        self.queue.clear();
        outcome
    }

    /// Records how the requests ended.
    pub fn close(mut self, outcome: Result<(), Halt>) -> Result<History, SubjectError> {
        match outcome.and_then(|()| self.flush()) {
            Ok(()) => {}
            Err(Halt::Breakdown(breakdown)) => self.history.breakdown = Some(breakdown),
            Err(Halt::Error(error)) => return Err(error),
        }
        Ok(self.history)
    }
}
