//! The host of a Rust type, whether it implements `Crdt` or `Replicated`.

use std::collections::BTreeMap;

use super::in_process::answer_each;
use super::{
    Behaviour, Crdt, Halt, Host, Op, Reading, Refusal, Replies, Request, Subject, SubjectError,
};

use crate::interrupt::Watch;

impl<T: Crdt> Subject for Behaviour<T> {
    fn host(&mut self) -> Result<Box<dyn Host + '_>, SubjectError> {
        Ok(Box::new(Objects::new(*self)))
    }
}

pub struct Objects<T> {
    behaviour: Behaviour<T>,
    /// By handle, each with the id that it writes under.
    objects: Vec<Option<(u64, T)>>,
    watch: Watch,
}

impl<T: Crdt> Host for Objects<T> {
    fn answer(&mut self, requests: &[Request], replies: &mut Replies) -> Result<(), Halt> {
        answer_each(requests, self.watch, |request| {
            self.obey(request.handle, &request.op, replies).map(Ok)
        })
    }
}

impl<T: Crdt> Objects<T> {
    pub fn new(behaviour: Behaviour<T>) -> Self {
        Self {
            behaviour,
            objects: Vec::new(),
            watch: Watch::start(),
        }
    }

    pub fn obey(&mut self, handle: usize, op: &Op, replies: &mut Replies) -> Result<(), Refusal> {
        let calls = self.behaviour;
        match *op {
            Op::New(replica) => self.put(handle, replica.0.into(), T::new(replica.0.into())),
            Op::Load(replica, slot) => {
                let mut object = T::decode(&replies.slots[slot])?;
                (calls.restart)(&mut object, replica.0.into());
                self.put(handle, replica.0.into(), object);
            }
            Op::Update(ref change, slot, mark) => {
                let (replica, object) = self.get(handle)?;
                let (delta, outcome) =
                    (calls.perform)(&calls, object, *replica, change, slot.is_some())?.take_delta();
                if let Some(slot) = slot.filter(|_| !outcome.is_declined) {
                    replies.fill(
                        slot,
                        delta
                            .flatten()
                            .ok_or("the profile promises a delta, but the update returned none")?,
                    );
                }
                if let Some(mark) = mark.filter(|_| !outcome.is_declined) {
                    replies.fill(mark, serde_json::to_string(&object.update_mark(*replica)?)?);
                }
                outcome.refuse_decline(change)?;
                *replies.outcome = Some(outcome);
            }
            Op::Read { with_state } => {
                let object = &self.get(handle)?.1;
                let state = with_state.then(|| object.state_key()).flatten();
                let broken = (calls.broken)(object).into_iter();
                (replies.on_read)(Reading {
                    mirror: (calls.mirror)(object),
                    broken: broken.map(String::from).collect(),
                    ..Reading::new((calls.read)(object), state)
                });
            }
            Op::Save(slot) => replies.fill(slot, (calls.encode)(&self.get(handle)?.1)?),
            Op::MergeDelta(slot) => {
                (calls.merge_encoded_delta)(
                    &calls,
                    &mut self.get(handle)?.1,
                    &replies.slots[slot],
                )?;
            }
            // As on a real network, each delivery decodes its own copy.
            Op::MergeState(slot) => {
                (calls.merge)(&mut self.get(handle)?.1, &T::decode(&replies.slots[slot])?)?;
            }
            Op::MergeObject(from) => match self.objects.get_disjoint_mut([handle, from]) {
                Ok([Some((_, object)), Some((_, other))]) => (calls.merge)(object, other)?,
                _ => return Err("a live merge needs two different objects".into()),
            },
            Op::Cursor(index, slot) => replies.fill(
                slot,
                (calls.cursor)(&self.get(handle)?.1, index)?.to_string(),
            ),
            Op::Locate(cursor, slot) => {
                let cursor = serde_json::from_str(&replies.slots[cursor])?;
                replies.fill(
                    slot,
                    (calls.locate)(&self.get(handle)?.1, &cursor)?.to_string(),
                );
            }
            Op::Compact => (calls.compact)(&mut self.get(handle)?.1),
            Op::CompactStable(ref stable) => {
                let mut marks = BTreeMap::new();
                for &(maker, slot) in stable {
                    marks.insert(maker.0.into(), serde_json::from_str(&replies.slots[slot])?);
                }
                // A type may have both methods, and this one is safe at any time.
                if marks.is_empty() {
                    (calls.compact)(&mut self.get(handle)?.1);
                }
                (calls.compact_stable)(&mut self.get(handle)?.1, &marks)?;
            }
            Op::JoinDeltas(ref parts, slot) => {
                let object = &self.get(handle)?.1;
                let texts: Vec<_> = parts
                    .iter()
                    .map(|&part| replies.slots[part].as_str())
                    .collect();
                let joined = (calls.join_encoded_deltas)(&calls, object, &texts)?;
                replies.fill(slot, joined);
            }
            Op::Signal(_) => return Err("a type that syncs implements `Peer`".into()),
        }
        Ok(())
    }

    fn put(&mut self, handle: usize, replica: u64, object: T) {
        self.objects
            .resize_with(self.objects.len().max(handle + 1), || None);
        self.objects[handle] = Some((replica, object));
    }

    fn get(&mut self, handle: usize) -> Result<&mut (u64, T), &'static str> {
        let object = self.objects.get_mut(handle).and_then(Option::as_mut);
        object.ok_or("the handle names no object")
    }
}
