//! Which side of a mixed cluster each request goes to.

use crate::history::Side;
use crate::schedule::Sides;
use crate::subject::Op;

#[derive(Default)]
pub struct Placement {
    /// The side on which each replica is made or loaded next.
    pub replicas: Sides,
    /// By handle, the side of its object.
    handles: Vec<Side>,
}

impl Placement {
    pub fn of(&self, handle: usize) -> Side {
        self.handles.get(handle).copied().unwrap_or_default()
    }

    /// The next request for the handle must put a new object under it.
    pub fn put(&mut self, handle: usize, side: Side) {
        let length = self.handles.len().max(handle + 1);
        self.handles.resize(length, Side::default());
        self.handles[handle] = side;
    }

    /// An object with a scratch id is made where its handle was put.
    pub fn route(&mut self, handle: usize, op: &Op) -> Side {
        if let Op::New(replica) | Op::Load(replica, _) = *op
            && !replica.is_scratch()
        {
            self.put(handle, self.replicas.of(replica));
        }
        self.of(handle)
    }
}
