//! Cycle detection among the stored states.

use std::collections::VecDeque;

use super::store::Store;
use super::{Checker, Coverage, Model};

const UNSEEN: u32 = 0;
const CLOSED: u32 = u32::MAX;

/// The shortest loop through the earliest state that lies on any cycle, as
/// state numbers with that state at both ends. Takes at most `spare` bytes.
pub(super) fn earliest<M: Model>(
    checker: &Checker<'_, M>,
    store: &Store<M::State>,
    spare: u64,
) -> Result<Option<Vec<usize>>, Coverage> {
    let graph = Graph {
        checker,
        store,
        spare,
    };
    let start = graph.earliest_on_a_cycle()?;
    start.map(|start| graph.shortest_loop(start)).transpose()
}

struct Graph<'a, M: Model> {
    checker: &'a Checker<'a, M>,
    store: &'a Store<M::State>,
    spare: u64,
}

/// A state on the depth-first path.
struct Frame {
    id: u32,
    /// Its own position on the stack of open states.
    position: u32,
    /// The lowest position that it is known to reach.
    low: u32,
    has_self_loop: bool,
    /// Where its successors begin in the list of those still to follow.
    pending_from: usize,
}

impl<M: Model> Graph<'_, M> {
    /// Tarjan's strongly connected components, without recursion.
    fn earliest_on_a_cycle(&self) -> Result<Option<u32>, Coverage> {
        self.afford(0)?;
        // UNSEEN, CLOSED, or a position in `open` counted from 1.
        let mut marks = vec![UNSEEN; self.store.len()];
        let (mut open, mut path) = (Vec::<u32>::new(), Vec::<Frame>::new());
        let mut pending = vec![0];
        let mut earliest = None;
        loop {
            if pending.len() > path.last().map_or(0, |frame| frame.pending_from) {
                let id = pending.pop().expect("the list is not empty");
                if marks[id as usize] == UNSEEN {
                    self.afford(4 * (open.len() + pending.len()) + size_of_val(&path[..]))?;
                    open.push(id);
                    let position = open.len() as u32;
                    marks[id as usize] = position;
                    path.push(Frame {
                        id,
                        position,
                        low: position,
                        has_self_loop: false,
                        pending_from: pending.len(),
                    });
                    self.successors(id, |next| pending.push(next));
                } else if let Some(frame) = path.last_mut() {
                    frame.low = frame.low.min(marks[id as usize]);
                    frame.has_self_loop |= id == frame.id;
                }
                continue;
            }
            let Some(frame) = path.pop() else {
                return Ok(earliest);
            };
            if frame.low == frame.position {
                let component = open.drain(frame.position as usize - 1..);
                let cyclic = component.len() > 1 || frame.has_self_loop;
                for id in component {
                    marks[id as usize] = CLOSED;
                    if cyclic && earliest.is_none_or(|best| id < best) {
                        earliest = Some(id);
                    }
                }
            } else if let Some(parent) = path.last_mut() {
                parent.low = parent.low.min(frame.low);
            }
        }
    }

    fn shortest_loop(&self, start: u32) -> Result<Vec<usize>, Coverage> {
        const NONE: u32 = u32::MAX;
        let mut parents = vec![NONE; self.store.len()];
        let mut queue = VecDeque::from([start]);
        while parents[start as usize] == NONE {
            self.afford(4 * queue.len())?;
            let id = queue.pop_front().expect("the start lies on a cycle");
            self.successors(id, |next| {
                if parents[next as usize] == NONE {
                    parents[next as usize] = id;
                    queue.push_back(next);
                }
            });
        }
        let start = start as usize;
        let (mut ids, mut id) = (vec![start], parents[start] as usize);
        while id != start {
            ids.push(id);
            id = parents[id] as usize;
        }
        ids.push(start);
        ids.reverse();
        Ok(ids)
    }

    /// Successors past a depth bound are not stored, and so are left out.
    fn successors(&self, id: u32, mut each: impl FnMut(u32)) {
        let state = self.store.get(id as usize);
        self.checker.model.steps(state, |_, next| {
            if let Some(next) = self.store.find(self.store.hash(&next), &next) {
                each(next as u32);
            }
        });
    }

    /// Whether to go on, with a word per state and `working` bytes in use.
    fn afford(&self, working: usize) -> Result<(), Coverage> {
        if self.checker.cancelled() {
            Err(Coverage::Cancelled)
        } else if 4 * self.store.len() as u64 + working as u64 > self.spare {
            Err(Coverage::OutOfMemory)
        } else {
            Ok(())
        }
    }
}
