//! What a Rust type has written is tested, or refused.

use std::collections::{BTreeMap, BTreeSet};

use crdtkit::crdt::PNCounter;
use crdtkit::{
    Event, Expected, Feature, Gate, Hub, Kind, Link, Outcome, Peer, Post, Profile, Refusal,
    Replicated, Schema, Seat, Spec, Topology, Update, Value,
};
use serde::{Deserialize, Serialize};

/// A sound grow-only set, but for the parts that are given.
macro_rules! set {
    ($name:ident: $method:item) => {
        set!($name, (), |plain| plain, Outcome::done(), $method);
    };
    ($name:ident, $delta:ty, |$plain:ident| $profile:expr, $outcome:expr $(, $method:item)*) => {
        #[derive(Default, Serialize, Deserialize)]
        struct $name(BTreeSet<Value>);

        impl Replicated for $name {
            type Delta = $delta;

            fn profile() -> Profile {
                let $plain = Profile::new(stringify!($name), Kind::GSet);
                $profile
            }

            fn new(_: u64) -> Self {
                Self::default()
            }

            fn update(&mut self, _: u64, update: &Update) -> Result<Outcome<$delta>, Refusal> {
                self.0.extend(update.field("element"));
                Ok($outcome)
            }

            fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
                self.0.extend(other.0.iter().cloned());
                Ok(())
            }

            fn read(&self) -> Value {
                self.0.iter().collect()
            }

            $($method)*
        }
    };
}

#[track_caller]
fn complains(gate: fn() -> Gate, text: &str) {
    let check = || gate().no_regressions().seeds(0..1).fail_fast().check();
    let panic = std::panic::catch_unwind(check).expect_err("it passed");
    let complaint = panic.downcast_ref::<String>().unwrap();
    assert!(complaint.contains(text), "no `{text}` in\n{complaint}");
}

#[test]
fn a_written_compact_is_tested_with_no_feature_declared() {
    set!(Clears: fn compact(&mut self) { self.0.clear(); });
    complains(Gate::of::<Clears>, "compacts");

    #[derive(Serialize, Deserialize)]
    struct Post {
        tags: Clears,
    }
    crdtkit::document!(Post { tags: Clears });
    complains(Gate::of::<Post>, "[C] leaf");
}

#[test]
fn a_written_mirror_is_tested_with_no_feature_declared() {
    set!(Lags: fn mirror(&self) -> Option<Value> { Some(self.0.iter().take(1).collect()) });
    complains(Gate::of::<Lags>, "(its mirror)");
    set!(Silent: fn mirror(&self) -> Option<Value> { None });
    complains(Gate::of::<Silent>, "a read came without one");

    #[derive(Serialize, Deserialize)]
    struct Post {
        tags: Lags,
        likes: PNCounter,
    }
    crdtkit::document!(Post {
        tags: Lags,
        likes: PNCounter
    });
    complains(Gate::of::<Post>, "[C] mirror");
}

#[test]
fn a_method_that_would_never_run_is_refused() {
    set!(Joins: fn join_deltas(&self, deltas: Vec<()>) -> Result<(), Refusal> { deltas.first().copied().ok_or("none".into()) });
    set!(Marks: fn update_mark(&self, _: u64) -> Result<Value, Refusal> { panic!("no update yet") });
    set!(Stable: fn compact_stable(&mut self, _: &BTreeMap<u64, Value>) -> Result<(), Refusal> { Ok(()) });
    set!(Typed, u8, |plain| plain, Outcome::done());
    complains(Gate::of::<Joins>, "`join_deltas` would never run");
    complains(Gate::of::<Marks>, "`update_mark` would never run");
    complains(Gate::of::<Stable>, "`compact_stable` would never run");
    complains(Gate::of::<Typed>, "`merge_delta` would never run");
}

#[test]
fn a_feature_can_be_left_out_by_name() {
    set!(
        Lenient,
        u8,
        |plain| plain.without(Feature::Delta).without(Feature::Compact),
        Outcome::done().delta(0),
        fn compact(&mut self) {
            self.0.clear();
        }
    );
    Gate::of::<Lenient>().no_regressions().seeds(0..1).check();
}

#[test]
fn an_outcome_that_nothing_would_test_is_refused() {
    set!(Delta, (), |plain| plain, Outcome::done().delta(()));
    set!(Did, (), |plain| plain, Outcome::done().did("adds"));
    set!(
        Effect,
        (),
        |plain| plain,
        Outcome::done().effect(&[], Update::Increment { amount: 1 })
    );
    complains(Gate::of::<Delta>, "an update returns a delta");
    complains(Gate::of::<Did>, "an update returns a `did`");
    complains(Gate::of::<Effect>, "an update returns an `effect`");
}

#[test]
fn invariants_need_a_method_that_reports_on_them() {
    set!(
        Silent,
        (),
        |_plain| Profile::new("Silent", Kind::Custom)
            .operation("poke", 1, 1)
            .invariant("sound"),
        Outcome::done()
    );
    complains(Gate::of::<Silent>, "there is no `broken`");
}

#[test]
fn the_own_spec_of_a_field_is_refused() {
    #[derive(Default)]
    struct Nothing;
    impl Spec for Nothing {
        fn observe(&mut self, _: &Event) {}

        fn expected(&self) -> Expected {
            Expected::AnyOf(Vec::new())
        }
    }
    set!(Tags, (), |plain| plain.spec::<Nothing>(), Outcome::done());
    #[derive(Serialize, Deserialize)]
    struct Post {
        tags: Tags,
    }
    crdtkit::document!(Post { tags: Tags });
    complains(
        Gate::of::<Post>,
        "in the field `tags`: a `Spec` of your own",
    );
}

#[test]
fn a_feature_that_nothing_would_test_is_refused() {
    set!(Idle, (), |it| it.feature(Feature::Compact), Outcome::done());
    set!(Timed, (), |it| it.feature(Feature::Clock), Outcome::done());
    fn document(leaf: Profile) -> Profile {
        let leaf = leaf.feature(Feature::Scalars).into();
        Profile::document("Page", Schema::entries(Schema::record([("tags", leaf)])))
    }
    set!(Page, (), |it| document(it), Outcome::done());
    complains(Gate::of::<Idle>, "`compact` is not written");
    complains(Gate::of::<Timed>, "only a `Peer` is told the time");
    complains(Gate::of::<Page>, "the feature `scalars` of `Page`");
}

#[test]
fn a_replicated_type_has_its_own_encoding_and_state_key() {
    set!(Encodes: fn encode(&self) -> Result<String, Refusal> { Ok("[]".into()) });
    set!(Decodes: fn decode(_: &str) -> Result<Self, Refusal> { Err("cannot decode".into()) });
    set!(Keyed: fn state_key(&self) -> Option<String> { Some(format!("{self:p}")) });
    complains(Gate::of::<Encodes>, "expected:");
    complains(Gate::of::<Decodes>, "cannot decode");
    complains(Gate::of::<Keyed>, "state");
}

/// A sound peer that tells all at every tick, but for the methods that are given.
macro_rules! peer {
    ($name:ident: $($method:item)*) => {
        peer!($name, |profile: Profile| profile.rounds(1), $($method)*);
    };
    ($name:ident, $finish:expr, $($method:item)*) => {
        struct $name(Seat, BTreeSet<Value>);

        impl Peer for $name {
            type Message = BTreeSet<Value>;

            fn profile() -> Profile {
                $finish(Profile::new(stringify!($name), Kind::GSet).sync(Link::Datagram))
            }

            fn new(seat: Seat) -> Self {
                Self(seat, BTreeSet::new())
            }

            fn update(&mut self, update: &Update, _: &mut Post<Self>) -> Result<Outcome, Refusal> {
                self.1.extend(update.field("element"));
                Ok(Outcome::done())
            }

            fn receive(&mut self, _: u64, all: Self::Message, _: &mut Post<Self>) -> Result<(), Refusal> {
                self.1.extend(all);
                Ok(())
            }

            fn tick(&mut self, post: &mut Post<Self>) {
                self.0.peers.iter().for_each(|&peer| post.send(peer, self.1.clone()));
            }

            fn read(&self) -> Value {
                self.1.iter().collect()
            }

            $($method)*
        }
    };
}

#[test]
fn the_methods_of_a_peer_are_tested_or_refused() {
    peer!(Forgets:
        fn save(&self) -> Result<String, Refusal> { Ok(String::new()) }
        fn load(seat: Seat, _: &str) -> Result<Self, Refusal> { Ok(Self::new(seat)) }
    );
    peer!(Clears: fn compact(&mut self) { self.1.clear(); });
    peer!(OnlySaves: fn save(&self) -> Result<String, Refusal> { Ok(String::new()) });
    peer!(Connects: fn connect(&mut self, _: u64, _: &mut Post<Self>) {});
    peer!(Wakes: fn wake(&self) -> Option<u64> { None });
    peer!(NeverWakes, |it: Profile| it.feature(Feature::Clock),);
    peer!(
        Writes,
        |it: Profile| it.sync(Link::Connection),
        fn connect(&mut self, _: u64, post: &mut Post<Self>) {
            post.wrote(self);
        }
    );
    peer!(
        Reads,
        |it: Profile| it.sync(Link::Connection),
        fn connect(&mut self, _: u64, post: &mut Post<Self>) {
            post.now();
        }
    );
    peer!(NeverCompacts, |it: Profile| it.feature(Feature::Compact),);
    complains(Gate::of_peer::<Reads>, "`Post::now` would do nothing");
    complains(Gate::of_peer::<NeverCompacts>, "`compact` is not written");
    complains(Gate::of_peer::<NeverWakes>, "`tick` would never run");
    complains(Gate::of_peer::<Writes>, "`Post::wrote` would do nothing");
    complains(Gate::of_peer::<Wakes>, "`wake` would never run");
    complains(Gate::of_peer::<Forgets>, "restarts");
    complains(Gate::of_peer::<Clears>, "compacts");
    complains(Gate::of_peer::<OnlySaves>, "both `save` and `load`");
    complains(
        Gate::of_peer::<Connects>,
        "`Link::Datagram` has no connections",
    );
    complains(
        || Gate::of::<PNCounter>().peer_mutant::<Clears>(),
        "the mutant `Clears` cannot run",
    );
}

#[test]
fn a_hub_does_not_replace_the_stated_topologies() {
    peer!(Chained, |it: Profile| it
        .topologies(&[Topology::Chain])
        .hub(Hub::Relay),);
    complains(Gate::of_peer::<Chained>, "and no other");
}

#[test]
fn a_plain_compact_is_tested_beside_a_stable_one() {
    set!(
        Both,
        (),
        |it| it.feature(Feature::StableCompact),
        Outcome::done(),
        fn compact(&mut self) {
            self.0.clear();
        },
        fn update_mark(&self, _: u64) -> Result<Value, Refusal> {
            Ok(Value::NULL)
        },
        fn compact_stable(&mut self, _: &BTreeMap<u64, Value>) -> Result<(), Refusal> {
            Ok(())
        }
    );
    complains(Gate::of::<Both>, "compacts");
}

#[test]
fn the_operations_of_a_part_are_not_dropped() {
    fn app(name: &str, schema: Schema) -> Profile {
        Profile::document(name, schema).operation(name, 1, 1)
    }
    set!(
        Outer,
        (),
        |_it| app("outer", app("inner", Kind::GSet.into()).into()),
        Outcome::done()
    );
    complains(Gate::of::<Outer>, "initial effects of `inner`");
}

#[test]
fn a_slip_in_the_folder_of_saved_traces_is_refused() {
    set!(Clears: fn compact(&mut self) { self.0.clear(); });
    let root = tempfile::tempdir().unwrap();
    let complaint = |folder: &str| {
        let folder = root.path().join(folder);
        let check = || Gate::of::<Clears>().regressions(folder).seeds(0..1).check();
        *std::panic::catch_unwind(check)
            .unwrap_err()
            .downcast::<String>()
            .unwrap()
    };
    assert!(complaint("regressions").contains("saved as"));
    assert!(complaint("regresions").contains("did you mean"));
}
