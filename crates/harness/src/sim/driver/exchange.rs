//! Queues requests, and records the replies. It waits for the subject only when told to, so an
//! adapter gets its requests in large batches.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::clocks::{Clocks, boot_seed};
use super::placement::Placement;
use super::writers::Writers;
use crate::history::{
    Breakdown, Cause, Clock, Events, Happening, History, Read, Reader, Replica, Update, UpdateNote,
    Value, ValueId,
};
use crate::schedule::{Schedule, Step};
use crate::spec::{Feature, Profile};
use crate::subject::post::{Outbox, Signal, Stamp};
use crate::subject::{
    Halt, Host, NO_MIRROR, Op, Outcome, Reading, Replies, Request, Slot, Subject, SubjectError,
};

/// How long an update or a tick takes where no timer moves the clock. So no two writes tie.
const STEP_MS: u64 = 10;

pub struct Exchange<'a> {
    pub history: History,
    /// The step that requests are now made for.
    pub step: usize,
    /// How many digits the ids have.
    pub id_width: usize,
    pub placement: Placement,
    pub clocks: Clocks,
    /// What the seeds of its objects come from.
    pub seed: u32,
    pub slots: Vec<String>,
    /// In a cluster: who has each handle, and what the replies have sent.
    pub stamps: Vec<Stamp>,
    pub outbox: Outbox,
    pub writers: Writers,
    /// Whether a writer is read just before and just after each update.
    pub reads_writer: bool,
    /// The slot of each cursor in the history.
    pub cursors: Vec<Slot>,
    host: Box<dyn Host + 'a>,
    pub profile: &'a Profile,
    /// What an app said of the last update that was answered.
    outcome: Option<Outcome>,
    queue: Vec<Request>,
    /// The step, the handle and the reader of each queued read.
    due: VecDeque<(usize, usize, Reader)>,
    /// By handle, what it read last.
    last_values: Vec<Option<ValueId>>,
    /// By handle, whose clock its object reads.
    owners: HashMap<usize, Replica>,
    /// How many objects have been made or loaded.
    boots: u32,
    slots_made: usize,
    free_slots: Vec<Slot>,
    scratches_made: usize,
}

impl<'a> Exchange<'a> {
    /// The first slots hold the `given` states.
    pub fn new(
        profile: &'a Profile,
        subject: &'a mut dyn Subject,
        given: Vec<String>,
    ) -> Result<Self, SubjectError> {
        Ok(Self {
            history: History::default(),
            step: 0,
            id_width: Replica(1).width(),
            placement: Placement::default(),
            clocks: Clocks::default(),
            seed: 0,
            owners: HashMap::new(),
            boots: 0,
            slots_made: given.len(),
            slots: given,
            stamps: Vec::new(),
            outbox: Outbox::default(),
            writers: Writers::default(),
            reads_writer: profile.data_type().reads_writer(),
            cursors: Vec::new(),
            host: subject.host()?,
            profile,
            outcome: None,
            queue: Vec::new(),
            due: VecDeque::new(),
            last_values: Vec::new(),
            free_slots: Vec::new(),
            scratches_made: 0,
        })
    }

    pub fn for_schedule(
        schedule: &Schedule,
        profile: &'a Profile,
        subject: &'a mut dyn Subject,
    ) -> Result<Self, SubjectError> {
        let mut exchange = Self::new(profile, subject, Vec::new())?;
        exchange.id_width = schedule.id_width();
        exchange.reads_writer |= profile.has(Feature::Undo)
            && schedule
                .parts()
                .any(|part| part.feature() == Some(Feature::Undo));
        exchange.placement.replicas = schedule.sides.clone();
        (exchange.clocks, exchange.seed) = (Clocks::of(schedule), schedule.seed);
        Ok(exchange)
    }

    pub fn ask(&mut self, handle: usize, op: Op) {
        if let Op::New(replica) | Op::Load(replica, _) = op {
            self.owners.insert(handle, replica);
            self.boots += 1;
            self.writers.start(replica, self.boots);
        } else if matches!(op, Op::Update(..) | Op::Signal(Signal::Tick))
            && !self.profile.is_timed()
        {
            self.clocks.elapsed += STEP_MS;
        }
        if let Op::Update(update, ..) = &op {
            self.writers.ask(self.owners[&handle], update);
        }
        self.queue.push(Request {
            seed: boot_seed(self.seed, self.boots),
            now: (self.profile.has(Feature::Clock)).then(|| self.clocks.now(self.owners[&handle])),
            step: self.step,
            id_width: self.id_width,
            side: self.placement.route(handle, &op),
            handle,
            op,
            stamp: self.stamps.get(handle).copied(),
            explains: false,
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
        let id = Replica::SCRATCH.cycle().nth(self.scratches_made);
        self.scratches_made += 1;
        self.ask(handle, Op::New(Replica(id.expect("a cycle has no end"))));
    }

    /// Waits for the replies to all that is queued.
    pub fn flush(&mut self) -> Result<(), Halt> {
        let (profile, known) = (self.profile, self.history.broken.len());
        let (has_mirror, mut lacks_mirror) = (profile.has(Feature::Mirror), false);
        let on_read = &mut |reading: Reading| {
            let (step, handle, reader) = self.due.pop_front().expect("a reply has its request");
            let mut keep = |value, likely| {
                self.history
                    .values
                    .keep(value, likely, |value| profile.normalize(value))
            };
            let value = keep(reading.value, self.last_values[handle]);
            let rival = reading.rival.map(|rival| keep(rival, Some(value)));
            let mirror = reading.mirror.filter(|_| has_mirror);
            let mirror = mirror.map(|mirror| keep(mirror, Some(value)));
            lacks_mirror |= mirror.is_none()
                && profile.owes_mirror(self.stamps.get(handle).map(|it| it.replica));
            self.last_values[handle] = Some(value);
            let read = self.history.reads.len();
            self.history
                .broken
                .extend(reading.broken.into_iter().map(|name| (read, name)));
            self.history.reads.push(Read {
                state: reading.state,
                rival,
                mirror,
                ..Read::new(step, reader, value)
            });
        };
        let (slots, outcome) = (&mut self.slots, &mut self.outcome);
        let answered = self.host.answer(
            &self.queue,
            &mut Replies {
                slots,
                on_read,
                outcome,
                outbox: &mut self.outbox,
            },
        );
        self.queue.clear();
        // A replica that crashes in a read shows nothing.
        self.due.clear();
        if lacks_mirror {
            return Err(self.unusable(NO_MIRROR));
        }
        if let Some(Err(cause)) = self.outcome.as_ref().map(|it| it.refuse_unused(profile)) {
            return Err(self.unusable(&cause));
        }
        if let Err(cause) = self.outbox.calls.refuse_idle(profile) {
            return Err(self.unusable(&cause));
        }
        match self.history.broken[known..]
            .iter()
            .find(|(_, name)| !self.profile.invariants.contains_key(name))
        {
            Some((_, name)) => Err(self.unusable(&format!(
                "`broken` lists {name:?}, which is not among its `invariants`"
            ))),
            None => answered,
        }
    }

    /// Waits to hear what came of the update just asked for, if the subject may decline it. `None`
    /// if it did.
    pub fn update_note(&mut self, before: Option<usize>) -> Result<Option<UpdateNote>, Halt> {
        let reversal = self.writers.reversal().cloned();
        let mut outcome = None;
        let may_decline = self.profile.is_app() || reversal.is_some();
        if may_decline {
            self.flush()?;
            outcome = self.outcome.take().filter(|outcome| !outcome.is_declined);
        }
        let is_declined = may_decline && outcome.is_none();
        let writer = self.writers.answered(!is_declined);
        let mut note = UpdateNote {
            step: self.step,
            before,
            life: writer.life,
            arrivals: writer.arrivals,
            ..UpdateNote::default()
        };
        if is_declined {
            self.history.declined.extend(reversal.map(|it| (it, note)));
            return Ok(None);
        } else if let Some(outcome) = outcome {
            if reversal.is_some() && outcome.effects.as_ref().is_some_and(|it| !it.is_empty()) {
                return Err(self.unusable("an undo or redo has no `effects`"));
            }
            let editing = self
                .profile
                .data_type()
                .editing()
                .filter(|_| reversal.is_none());
            let effects =
                editing.map_or(Ok(Vec::new()), |it| it.effects(outcome.effects.as_deref()));
            note.is_guarded = outcome.is_guarded;
            (note.did, note.effects) =
                (outcome.did, effects.map_err(|cause| self.unusable(&cause))?);
        }
        Ok(Some(note))
    }

    /// What an intent comes to, for a writer that has seen these events and has just been read.
    /// Fails with why it comes to nothing.
    pub fn resolve(
        &mut self,
        intent: &Update,
        read: usize,
        events: &Events,
        seen: &Clock,
    ) -> Result<Result<Update, &'static str>, Halt> {
        let editing = self.profile.data_type().editing();
        let Some(editing) = editing.filter(|_| !self.profile.is_app() && !intent.is_reversal())
        else {
            return Ok(Ok(intent.clone()));
        };
        self.flush()?;
        let history = &self.history;
        let Read { value, rival, .. } = history.reads[read];
        if rival.is_some_and(|rival| !history.values.are_equal(rival, value)) {
            return Ok(Err(
                "the two adapters read differently, so no update fits both",
            ));
        }
        let objection = editing.objection(intent.bare(), events, seen);
        let update =
            objection.map_or_else(|| editing.resolve(intent.bare(), &history.value(read)), Err);
        Ok(update.map(|update| update.joined_if(intent.is_same_step())))
    }

    /// Records what an update must have left, for a writer that cannot be read after it.
    pub fn imply_read(&mut self, reader: Reader, update: &Update, before: usize) {
        let old = self.history.reads[before].value;
        let editing = self.profile.data_type().editing();
        let editing = editing.filter(|_| !update.is_reversal());
        let new = editing.and_then(|it| it.apply(update.bare(), &self.history.value(before)));
        let value = new.map_or(old, |new| self.history.values.keep(new, None, |_| {}));
        self.history.reads.push(Read {
            is_implied: true,
            ..Read::new(self.step, reader, value)
        });
    }

    /// For an `expect` step: the place of the read that comes next, and what it must be.
    pub fn expect(&mut self, value: &Value) -> (usize, ValueId) {
        let normalize = |value: &mut _| self.profile.normalize(value);
        let value = self.history.values.keep(value.clone(), None, normalize);
        (self.next_read(), value)
    }

    /// A bulk has one happening, which cannot tell of each of its parts.
    pub fn end_part(&mut self, step: &Step, happening: Happening) {
        if let (Step::Bulk(_), Happening::Skipped(why)) = (step, happening) {
            self.history
                .skipped_in_bulks
                .entry(self.step)
                .or_insert(why);
        }
    }

    /// Records what the present step came to.
    pub fn end_step(&mut self, happening: Happening) {
        self.history.happenings.push(happening);
        self.history.times.push(self.clocks.elapsed);
    }

    /// The place that the next read will have in the history.
    pub fn next_read(&self) -> usize {
        self.history.reads.len() + self.due.len()
    }

    /// For a fault that is no one object's.
    pub fn breakdown(&self, request: &'static str, kind: Cause, cause: String) -> Halt {
        Halt::Breakdown(Breakdown {
            step: self.step,
            request,
            handle: 0,
            is_scratch: false,
            is_vague: false,
            kind,
            cause,
            stderr: Vec::new(),
        })
    }

    pub fn unusable(&self, cause: &str) -> Halt {
        SubjectError::Unusable(format!("cannot use {}: {cause}", self.profile.name)).into()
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
