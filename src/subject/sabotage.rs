//! Mutants of a subject whose code is out of reach, made by tampering with its requests.

use std::collections::BTreeMap;
use std::ops::DerefMut;

use super::{Op, Script, Subject, SubjectError, Transcript};

/// The second object to be made: the others stay honest, so there is something to differ from.
const VICTIM: usize = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sabotage {
    MergeIgnored,
    UpdateSwallowed,
    OlderStateDelivered,
}

impl Sabotage {
    /// Tampering could deliver a delta before its causes, or leave none to deliver. The subject
    /// has not promised to cope with that.
    pub fn suits(script: &Script) -> bool {
        !script
            .requests
            .iter()
            .any(|request| matches!(request.op, Op::MergeDelta(_)))
    }

    pub fn of<'a>(self, subject: impl DerefMut<Target = dyn Subject + 'a> + Send) -> impl Subject {
        Sabotaged {
            sabotage: self,
            subject,
        }
    }

    /// The tampered script, and where each of its requests stood in the honest one.
    fn apply(self, script: &Script) -> (Script, Vec<usize>) {
        let mut tampered = Script {
            given: script.given.clone(),
            requests: Vec::new(),
        };
        let mut origins = Vec::new();
        // For each handle: its last saved state, and its last one from before it changed again.
        let mut saves: BTreeMap<usize, (Option<usize>, Option<usize>)> = BTreeMap::new();
        // For each slot, an older state of the same object.
        let mut older = vec![None; script.given.len()];
        for (index, request) in script.requests.iter().enumerate() {
            let mut request = request.clone();
            let (last, outdated) = saves.entry(request.handle).or_default();
            match request.op {
                Op::New(_) => (*last, *outdated) = (None, None),
                Op::Save => *last = Some(older.len()),
                Op::Update { .. } | Op::MergeState(_) | Op::MergeObject(_) => *outdated = *last,
                _ => {}
            }
            if request.op.fills_slot() {
                older.push(*outdated);
            }
            let is_victim = request.handle == VICTIM;
            match (self, &mut request.op) {
                (Self::MergeIgnored, Op::MergeState(_) | Op::MergeObject(_)) if is_victim => {
                    continue;
                }
                (
                    Self::UpdateSwallowed,
                    Op::Update {
                        keep_delta: false, ..
                    },
                ) if is_victim => continue,
                (Self::OlderStateDelivered, Op::MergeState(slot)) => {
                    *slot = older[*slot].unwrap_or(*slot)
                }
                _ => {}
            }
            tampered.requests.push(request);
            origins.push(index);
        }
        (tampered, origins)
    }
}

struct Sabotaged<S> {
    sabotage: Sabotage,
    subject: S,
}

impl<'a, S: DerefMut<Target = dyn Subject + 'a> + Send> Subject for Sabotaged<S> {
    fn run(&mut self, script: &Script) -> Result<Transcript, SubjectError> {
        let (tampered, origins) = self.sabotage.apply(script);
        let mut transcript = self.subject.run(&tampered)?;
        if let Some(breakdown) = &mut transcript.breakdown {
            breakdown.request = origins[breakdown.request];
        }
        Ok(transcript)
    }
}
