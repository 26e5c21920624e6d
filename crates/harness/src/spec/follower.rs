//! Takes a judge through a history, one replica at a time.

use crate::history::{Clock, History, Read, Reader, Replica, ValueId, View};

/// What a judge keeps for one replica, and how far through the history that is.
#[derive(Default)]
pub struct Follower<T> {
    pub knowledge: T,
    replica: Option<Replica>,
    seen: Clock,
    last: Option<(Reader, ValueId)>,
}

impl<T: Default> Follower<T> {
    /// The follower of `replica` in a list that grows as needed.
    pub fn of(followers: &mut Vec<Self>, replica: Replica) -> &mut Self {
        let place = followers.iter().position(|it| it.replica == Some(replica));
        let place = place.unwrap_or_else(|| {
            followers.push(Self {
                replica: Some(replica),
                ..Self::default()
            });
            followers.len() - 1
        });
        &mut followers[place]
    }

    /// Whether this read tells anything that the replica's last one did not.
    pub fn is_news(&mut self, &Read { reader, value, .. }: &Read) -> bool {
        self.last.replace((reader, value)) != Some((reader, value))
    }

    /// The events that the knowledge has yet to take in, in causal order.
    pub fn advance(&mut self, history: &History, view: View) -> Vec<usize> {
        let seen = &history.views[view];
        // A replica that restarts from an old state goes back.
        if !seen.covers(&self.seen) {
            (self.knowledge, self.seen) = Default::default();
        }
        let news = history.events.news(seen, &self.seen);
        self.seen.clone_from(seen);
        news
    }
}
