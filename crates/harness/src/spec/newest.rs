//! What the collections that go by timestamps have in common.

use std::collections::BTreeMap;

/// For each item, its greatest timestamp and the distinct outcomes of the updates that have it.
pub struct NewestByItem<Item, Outcome>(BTreeMap<Item, (i64, Vec<Outcome>)>);

impl<Item, Outcome> Default for NewestByItem<Item, Outcome> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<Item: Clone + Ord, Outcome: Ord> NewestByItem<Item, Outcome> {
    pub fn observe(&mut self, item: &Item, timestamp: i64, outcome: Outcome) {
        let (newest, outcomes) = self
            .0
            .entry(item.clone())
            .or_insert((timestamp, Vec::new()));
        if timestamp > *newest {
            (*newest, *outcomes) = (timestamp, vec![outcome]);
        } else if timestamp == *newest
            && let Err(place) = outcomes.binary_search(&outcome)
        {
            outcomes.insert(place, outcome);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Item, &[Outcome])> {
        (self.0.iter()).map(|(item, (_, outcomes))| (item, &outcomes[..]))
    }
}
