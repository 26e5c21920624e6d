//! The updates of a cluster's members, and what their users are told of them.

use super::Driver;
use crate::history::{Decision, Happening, Moment, Replica, Telling, Update};
use crate::spec::{Hub, authority};
use crate::subject::{Halt, Op};

impl Driver<'_> {
    pub(super) fn update(&mut self, writer: Replica, intent: &Update) -> Result<Happening, Halt> {
        let happening = self.edit(writer, intent)?;
        if !self.exchange.reads_writer {
            self.read_after_request(writer)?;
        }
        Ok(happening)
    }

    /// Makes the update that the intent comes to, if it comes to one.
    pub(super) fn edit(&mut self, writer: Replica, intent: &Update) -> Result<Happening, Halt> {
        self.read_authority()?;
        let intent = self.exchange.writers.fitted(writer, intent);
        let reads_writer = self.exchange.reads_writer;
        let Some(before) = reads_writer.then(|| self.exchange.next_read()) else {
            return self.make(writer, intent.clone(), None);
        };
        self.read(writer)?;
        self.collect()?;
        if !self.is_readable(writer) {
            return Ok(Happening::Skipped("the replica has crashed"));
        }
        let (events, sure) = (&self.sure.events, self.sure.of(writer));
        let update = match self.exchange.resolve(intent, before, events, sure)? {
            Ok(update) => update,
            Err(objection) => return Ok(Happening::Skipped(objection)),
        };
        let happening = self.make(writer, update.clone(), Some(before))?;
        self.read(writer)?;
        if self.exchange.next_read() == before + 1 && happening != Happening::Declined {
            // The writer has crashed, and the judges need a read after each edit.
            let reader = self.reader(writer);
            self.exchange.imply_read(reader, &update, before);
        }
        Ok(happening)
    }

    fn make(
        &mut self,
        writer: Replica,
        update: Update,
        before: Option<usize>,
    ) -> Result<Happening, Halt> {
        let own_serial = update.integer("serial").map(|serial| serial as u32);
        // An undo or redo has none, and must not take that of a listed update.
        let first = if self.profile.updates.is_empty() {
            1
        } else {
            1 << 30
        };
        let serial = own_serial.unwrap_or(self.serials.len() as u32 + first);
        let event = self.sure.next_event(writer, update.clone());
        self.exchange.outbox.allow_for_update(&update);

        // Its reply may send the update, so the writer is taken to have it before it is asked.
        let (history, stamps) = (&mut self.exchange.history, &mut self.exchange.stamps);
        let stamp = &mut stamps[writer.index()];
        let (may, mut with_it) = (stamp.may, history.views[stamp.may].clone());
        with_it.include(event.id());
        stamp.may = history.view_of(&with_it);
        stamp.serial = (self.sync.hub != Hub::Peer).then_some(serial);
        self.exchange
            .ask(writer.index(), Op::Update(update, None, None));
        if self.members[writer.index()].armed.is_some() {
            self.exchange.flush()?;
        }

        let mut made = None;
        if let Some(note) = self.exchange.update_note(before)? {
            if note.is_guarded {
                authority::admit_guarded(&note.effects, self.profile)
                    .map_err(|cause| self.exchange.unusable(&cause))?;
            }
            let place = *made.insert(self.sure.events.len());
            let has_crashed = self.exchange.outbox.crashed.contains(&writer);
            let time = (!has_crashed).then_some(self.exchange.clocks.elapsed);
            self.exchange.history.notes.push(note);
            self.sure.add(event, time);
            self.note(Moment::Update { event: place, may });
        } else {
            let presumed = std::mem::replace(&mut self.exchange.stamps[writer.index()].may, may);
            let sent = self.exchange.outbox.envelopes.iter_mut();
            (sent.filter(|it| it.stamp.may == presumed)).for_each(|it| it.stamp.may = may);
        }
        self.serials.insert((writer, serial), made);
        self.collect_if_armed(writer)?;
        Ok(made.map_or(Happening::Declined, Happening::Updated))
    }

    pub(super) fn take_told(&mut self) -> Result<(), Halt> {
        for (replica, step, told) in std::mem::take(&mut self.exchange.outbox.told) {
            let outcome = told.outcome;
            if !self.sync.hub.keeps() {
                let cause = "`told` is tested only with the hub `store` or `authority`";
                return Err(self.exchange.unusable(cause));
            } else if outcome == Decision::Rejected && self.sync.hub != Hub::Authority {
                let cause = "the outcome `rejected` is tested only with the hub `authority`";
                return Err(self.exchange.unusable(cause));
            }
            let Some(&made) = self.serials.get(&(replica, told.serial)) else {
                let serial = told.serial;
                let cause =
                    format!("`told` has the serial {serial}, which is no update of {replica}");
                return Err(self.exchange.unusable(&cause));
            };
            if made.is_none() && outcome == Decision::Accepted {
                let cause = format!("`told` has `accepted` for an update that {replica} declined");
                return Err(self.exchange.unusable(&cause));
            }
            let known = &mut self.network.traffic.told;
            let is_new = |&event: &usize| {
                !known
                    .iter()
                    .any(|it| (it.event, it.outcome) == (event, outcome))
            };
            let Some(event) = made.filter(is_new) else {
                continue;
            };
            let hub_read = self.hub_read.unwrap_or(self.exchange.next_read());
            known.push(Telling {
                step,
                event,
                outcome,
                hub_read,
            });
            if outcome == Decision::Accepted {
                self.sure.accept(event);
            }
        }
        Ok(())
    }
}
