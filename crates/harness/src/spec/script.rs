//! Histories written out read by read, to test rules on.

use std::collections::BTreeMap;

use super::{Feature, Kind, Profile};
use crate::history::{
    Clock, Cursor, Event, History, Location, Read, Reader, Replica, Update, UpdateNote, Value,
};

#[derive(Clone)]
pub struct Script {
    profile: Profile,
    history: History,
    /// What each replica has seen, and its last read.
    replicas: BTreeMap<u8, (Clock, Value)>,
    empty: Value,
}

impl Script {
    pub fn new(kind: Kind, features: &[Feature]) -> Self {
        let profile = features
            .iter()
            .copied()
            .fold(Profile::new("script", kind), Profile::feature);
        let empty = profile.data_type().empty(&profile);
        Self {
            profile,
            history: History::default(),
            replicas: BTreeMap::new(),
            empty,
        }
    }

    pub fn document(schema: &str) -> Self {
        let (shape, parts) = (parse(schema), Vec::new());
        let profile = Profile::document("script", super::Schema { shape, parts });
        Self {
            profile,
            empty: Value::NULL,
            ..Self::new(Kind::Document, &[])
        }
    }

    pub fn app(schema: &str, features: &[Feature]) -> Self {
        let mut script = Self::document(schema);
        let features = features.iter().copied().chain([Feature::App]);
        script.profile = features.fold(script.profile, Profile::feature);
        script
    }

    /// An update of an app, with these effects. Each is written as for [`Self::edit`].
    pub fn act(mut self, replica: u8, effects: &[&str], after: &str) -> Self {
        let effects = effects.iter();
        let effects: Vec<_> = effects
            .map(|effect| parse(&format!(r#"{{"action":{effect}}}"#)))
            .collect();
        self = self.edit(replica, r#""act","serial":1,"picks":[0]"#, after);
        let effects = self
            .profile
            .data_type()
            .editing()
            .unwrap()
            .effects(Some(&effects));
        self.history.notes.last_mut().unwrap().effects = effects.unwrap();
        self
    }

    /// `update` is JSON without its braces and `"action":`.
    pub fn edit(mut self, replica: u8, update: &str, after: &str) -> Self {
        let (seen, before) = self.replica(replica);
        let update = serde_json::from_str(&format!(r#"{{"action":{update}}}"#)).unwrap();
        let event = Event::after(&seen, replica.into(), replica.into(), update);
        let before_read = Some(self.history.reads.len());
        self.history.notes.push(UpdateNote {
            before: before_read,
            life: replica.into(),
            ..UpdateNote::default()
        });
        self.read(replica, seen, before);
        self.read(replica, event.clock.clone(), parse(after));
        self.history.events.push(event);
        self
    }

    /// An undo or redo that is declined.
    pub fn decline(mut self, replica: u8, update: Update) -> Self {
        let (seen, read) = self.replica(replica);
        let note = UpdateNote {
            before: Some(self.history.reads.len()),
            life: replica.into(),
            ..UpdateNote::default()
        };
        self.history.declined.push((update, note));
        self.read(replica, seen.clone(), read.clone());
        self.read(replica, seen, read);
        self
    }

    /// The replica makes a cursor at this index of its last read.
    pub fn cursor(mut self, replica: u8, index: usize, element: &str) -> Self {
        let (seen, value) = self.replica(replica);
        let (number, read) = (1, self.history.reads.len());
        self.history.cursors.push(Cursor {
            number,
            element: element.into(),
            read,
            index,
        });
        self.read(replica, seen, value);
        self
    }

    /// The replica says where the first cursor is.
    pub fn locate(mut self, replica: u8, index: Value) -> Self {
        let ((seen, value), read) = (self.replica(replica), self.history.reads.len());
        self.history.locations.push(Location {
            cursor: 0,
            read,
            index,
        });
        self.read(replica, seen, value);
        self
    }

    /// The names of the checks that fail, among the rules and the oracle.
    pub fn failures(&self) -> String {
        let (history, profile) = (&self.history, &self.profile);
        let is_wrong = super::first_wrong_read(history, profile).is_some()
            || super::bounds::first_fault(history, profile).is_some();
        let mut breaches = profile.data_type().judging().judge(history, profile).0;
        breaches.extend(super::undo::judge(history, profile).0);
        breaches.extend(super::cursors::judge(history, profile));
        let names = breaches.iter().map(|breach| breach.rule.name);
        names
            .chain(is_wrong.then_some("oracle"))
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn merge(mut self, replica: u8, from: u8, after: &str) -> Self {
        let mut seen = self.replica(replica).0;
        seen.join(&self.replica(from).0);
        self.read(replica, seen, parse(after));
        self
    }

    /// Under `sync`, the replica may have heard of all that has been made.
    pub fn overhear(mut self, replica: u8, after: &str) -> Self {
        let (sure, may) = (
            self.replica(replica).0,
            self.history.events.prefixes(|_| true),
        );
        self.read(replica, sure.clone(), parse(after));
        let [sure, may] = [sure, may].map(|seen| self.history.view_of(&seen));
        let replica = Replica(replica.into());
        self.history.reads.last_mut().unwrap().reader = Reader::Between { replica, sure, may };
        self
    }

    pub fn with(mut self, feature: Feature) -> Self {
        self.profile = self.profile.feature(feature);
        self
    }

    pub fn causal(mut self) -> Self {
        self.profile = self.profile.causal();
        self
    }

    /// The names of the rules that are broken.
    pub fn broken(&self) -> String {
        let breaches = self
            .profile
            .data_type()
            .judging()
            .judge(&self.history, &self.profile)
            .0;
        breaches
            .iter()
            .map(|breach| breach.rule.name)
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn replica(&self, replica: u8) -> (Clock, Value) {
        self.replicas
            .get(&replica)
            .cloned()
            .unwrap_or((Clock::default(), self.empty.clone()))
    }

    fn read(&mut self, replica: u8, seen: Clock, read: Value) {
        let reader = Reader::Replica(Replica(replica.into()), self.history.view_of(&seen));
        let data_type = self.profile.data_type();
        let value = self
            .history
            .values
            .keep(read.clone(), None, |value| data_type.normalize(value));
        self.history.reads.push(Read::new(0, reader, value));
        self.replicas.insert(replica, (seen, read));
    }
}

/// What is not JSON is a text.
pub fn parse(read: &str) -> Value {
    serde_json::from_str(read).unwrap_or_else(|_| read.into())
}
