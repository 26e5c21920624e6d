//! A user's program. It must keep compiling, and keep doing the same.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicU64, Ordering};

use crdtkit::crdt::{
    self, Error, LWWRegister, MVRegister, ORMap, ORSet, Orswot, PNCounter, ReplicaId, Scalar,
    StateKey,
};
use crdtkit::explore::{
    Checker, Coverage, DEFAULT_MAX_MEMORY, Finding, Model, Outcome, Progress, Property,
    PropertyKind, Trace, Verdict,
};
use crdtkit::{
    Crdt, Event, EventId, Expected, Feature, Gate, Kind, Profile, Refusal, Spec, Update, Value,
};
use serde::{Deserialize, Serialize};

use crate::support::Folder;

/// A set with every optional method. It takes only the strings that it was promised.
#[derive(Serialize, Deserialize)]
struct Tags<const BROKEN: bool = false>(Orswot<String>);

impl<const BROKEN: bool> Crdt for Tags<BROKEN> {
    fn profile() -> Profile {
        Profile::new(if BROKEN { "DeafTags" } else { "Tags" }, Kind::OrSet)
            .actions(&["add", "remove"])
            .feature(Feature::Delta)
            .feature(Feature::Compact)
    }

    fn new(_replica: u64) -> Self {
        Self(Orswot::new())
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        Ok(Some(Self(match update {
            Update::Add { element } => {
                let tag = element.as_str().ok_or("not text")?;
                self.0.add(replica, tag.to_owned())?
            }
            Update::Remove { element } => self.0.remove(element.as_str().ok_or("not text")?),
            other => return Err(format!("no such action: {}", other.action()).into()),
        })))
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        if !BROKEN {
            self.0.merge_from(&other.0);
        }
        Ok(())
    }

    fn read(&self) -> Value {
        self.0.iter().collect()
    }

    fn state_key(&self) -> Option<String> {
        self.0.to_json().ok()
    }

    fn compact(&mut self) {}

    fn encode(&self) -> Result<String, Refusal> {
        Ok(format!("tags {}", self.0.to_json()?))
    }

    fn decode(text: &str) -> Result<Self, Refusal> {
        let json = text.strip_prefix("tags ").ok_or("not what was encoded")?;
        Ok(Self(Orswot::from_json(json)?))
    }
}

/// A custom type with only the required methods, which is neither `Clone` nor `Send`.
#[derive(Serialize, Deserialize)]
struct Leaders<const WRONG_SPEC: bool = false> {
    serials: MVRegister<u32>,
    #[serde(skip)]
    _local: std::rc::Rc<()>,
}

impl<const WRONG_SPEC: bool> Crdt for Leaders<WRONG_SPEC> {
    fn profile() -> Profile {
        let profile =
            Profile::new("Leaders", Kind::Custom).update(Value::object([("action", "lead")]));
        if WRONG_SPEC {
            profile.spec::<Nobody>()
        } else {
            profile.spec::<Unfollowed>()
        }
    }

    fn new(_replica: u64) -> Self {
        let (serials, _local) = Default::default();
        Self { serials, _local }
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        self.serials.write(replica, serial(update))?;
        Ok(None)
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        self.serials.merge_from(&other.serials);
        Ok(())
    }

    fn read(&self) -> Value {
        BTreeSet::from_iter(self.serials.iter())
            .into_iter()
            .collect()
    }
}

fn serial(update: &Update) -> u32 {
    let Update::Custom { fields, serial, .. } = update else {
        panic!("not a custom update: {update:?}");
    };
    assert_eq!(fields.get("action"), Some(&"lead".into()));
    *serial
}

#[derive(Default)]
struct Unfollowed(BTreeMap<u32, EventId>);

impl Spec for Unfollowed {
    fn observe(&mut self, event: &Event) {
        assert!(event.replica() > 0);
        self.0.retain(|_, earlier| !event.follows(*earlier));
        self.0.insert(serial(event.update()), event.id());
    }

    fn expected(&self) -> Expected {
        Expected::Exactly(self.0.keys().collect())
    }
}

#[derive(Default)]
struct Nobody;

impl Spec for Nobody {
    fn observe(&mut self, _event: &Event) {}

    fn expected(&self) -> Expected {
        Expected::AnyOf(vec![Value::NULL, Vec::<u32>::new().into_iter().collect()])
    }

    fn promise(&self) -> &'static str {
        "nobody ever leads"
    }
}

pub fn main(task: &str) {
    match task {
        "serve" => crdtkit::serve::<Tags>().unwrap(),
        "serve-broken" => crdtkit::serve::<Tags<true>>().unwrap(),
        "sound" => Gate::of::<Tags>()
            .mutant::<Tags<true>>()
            .seeds(0..8)
            .check(),
        "broken" => crdtkit::check::<Tags<true>>(),
        "own-spec" => crdtkit::check::<Leaders>(),
        "wrong-spec" => crdtkit::check::<Leaders<true>>(),
        _ => unreachable!("no task is named {task}"),
    }
}

pub fn gates_its_own_types() {
    const PANICKED: i32 = 101;
    for (task, code, words) in [
        ("sound", 0, "DeafTags"),
        ("broken", PANICKED, "DeafTags"),
        ("own-spec", 0, "Leaders"),
        ("wrong-spec", PANICKED, "nobody ever leads"),
    ] {
        let mut program = Command::new(std::env::current_exe().unwrap());
        let Output {
            status,
            stdout,
            stderr,
        } = program.args(["--as-program", task]).output().unwrap();
        let text = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(status.code(), Some(code), "{task}\n{text}");
        assert!(text.contains(words), "{task}\n{text}");
    }
}

pub fn serves_its_own_type() {
    let folder = Folder::new();
    folder.expect(0, "diff --seeds 0..4 --ops 20 --adapter program:serve");
    folder.expect(
        1,
        "diff --seeds 0..4 --ops 20 --adapter program:serve-broken",
    );
}

pub fn builds_values() {
    let list: Value = [Some(1_u64), None].into_iter().collect();
    let value = Value::object([
        ("big", Value::from(1_i128 << 70)),
        ("half", 0.5.into()),
        ("list", list),
        ("text", String::from("é").into()),
        ("yes", true.into()),
    ]);
    let field = |name| value.get(name).unwrap();
    assert_eq!(field("big").as_integer(), Some(1 << 70));
    assert_eq!(field("half").as_f64(), Some(0.5));
    assert_eq!(field("list").as_array().unwrap(), [1.into(), Value::NULL]);
    assert_eq!(field("text").as_str(), Some("é"));
    assert_eq!(field("yes").as_bool(), Some(true));
    assert_eq!(Value::from(3.0), Value::from(3));
    let json = serde_json::to_string(&value).unwrap();
    assert_eq!(json, value.to_string());
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), value);

    let write = Update::WriteAt {
        value: "v".into(),
        timestamp: 1,
    };
    assert_eq!(write.action(), "write");
    assert_eq!(Kind::RegisterMap.to_string(), "register-map");
    assert_eq!(Feature::CausalDelta.to_string(), "causal-delta");
}

pub fn uses_the_data_types() {
    data_types(1, 2).unwrap();
}

fn data_types(here: ReplicaId, there: ReplicaId) -> crdt::Result<()> {
    let (mut ours, mut theirs) = (ORSet::<Scalar>::new(), ORSet::default());
    theirs.merge_from(&ours.add(here, "a".into())?);
    let removed = ours.remove(&Scalar::from("a"));
    assert_eq!(theirs.merge(&removed).iter().count(), 0);
    theirs.add(there, "a".into())?;
    assert!(ours.merge(&theirs).contains(&Scalar::from("a")));
    let key: StateKey<Scalar> = ours.merge(&theirs).state_key();
    assert_eq!(key, theirs.merge(&ours).state_key());

    let mut map = ORMap::<String, u8>::new();
    for (key, element) in [("j", 1), ("k", 2), ("k", 3)] {
        map.add(here, key.into(), element)?;
    }
    map.remove("k", &2);
    map.remove_key("j");
    assert!(map.contains("k", &3) && map.iter().len() == 1);

    let mut counter = PNCounter::new();
    counter.increment(here, 5)?;
    counter.merge_from(&PNCounter::new().decrement(there, 7)?);
    assert_eq!(counter.value(), -2);
    assert_eq!(PNCounter::MAX_TOTAL, (1 << 92) - 1);
    let wrong = Orswot::<u8>::from_json(&counter.to_json()?);
    assert!(matches!(wrong, Err(Error::WrongType { .. })));
    assert!(matches!(
        PNCounter::from_json("{"),
        Err(Error::Malformed(_))
    ));

    let mut register = LWWRegister::new();
    register.write(there, 9, "wins")?;
    register.merge_from(&LWWRegister::new().write(here, 9, "loses")?)?;
    assert_eq!(register.value(), Some(&"wins"));
    let clash = register.merge(&LWWRegister::new().write(there, 9, "other")?);
    let (timestamp, replica) = (9, there);
    assert_eq!(clash, Err(Error::StampConflict { timestamp, replica }));

    assert!(matches!(Scalar::from(1), Scalar::Int(one) if one.get() == 1));
    assert!(matches!(Scalar::try_from(1.0)?, Scalar::Float(one) if one.get() == 1.0));
    assert_eq!(Scalar::try_from(f64::NAN), Err(Error::NotFinite));
    Ok(())
}

/// Counts from 0 to 5 by ones and twos, and must not meet `unlucky`.
struct Stairs {
    unlucky: u8,
}

impl Model for Stairs {
    type State = u8;
    type Step = u8;

    fn initial(&self) -> u8 {
        0
    }

    fn steps(&self, &at: &u8, mut next: impl FnMut(u8, u8)) {
        for stride in [1, 2].into_iter().filter(|stride| at + stride <= 5) {
            next(stride, at + stride);
        }
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::invariant("lucky", |stairs: &Self, &at| at != stairs.unlucky),
            Property::canary("moves", |_, &at| at > 0),
            Property::step_canary("leaps", |_, _, &stride, _| stride == 2),
            Property::termination("arrives", |_, &at| at == 5),
        ]
    }

    fn heap_bytes(&self, _at: &u8) -> usize {
        0
    }

    fn rank(&self, &at: &u8) -> u64 {
        at.into()
    }
}

pub fn checks_its_own_model() {
    let (sound, most) = (Stairs { unlucky: 9 }, AtomicU64::new(0));
    let outcome: Outcome<u8, u8> = Checker::new(&sound)
        .jobs(2)
        .max_memory(DEFAULT_MAX_MEMORY)
        .on_progress(|Progress { states, .. }| _ = most.fetch_max(states, Ordering::Relaxed))
        .cancel_when(|| false)
        .search();
    assert_eq!(outcome.verdict(), Verdict::Proved);
    assert_eq!(outcome.coverage, Coverage::Exhaustive);
    assert_eq!(
        (outcome.states, outcome.transitions, outcome.depth),
        (6, 9, 3)
    );
    assert!(most.into_inner() <= outcome.states);
    let Finding {
        name, kind, trace, ..
    } = &outcome.findings[1];
    assert_eq!((name.as_str(), *kind), ("moves", PropertyKind::Canary));
    assert_eq!(trace.as_ref().map(Trace::last), Some(&1));

    let checker = || Checker::new(&sound);
    assert_eq!(
        checker().max_depth(2).search().verdict(),
        Verdict::Unrefuted
    );
    assert_eq!(checker().simulate(0, 100, 10).verdict(), Verdict::Unrefuted);
    assert_eq!(
        checker().max_states(2).search().coverage,
        Coverage::OutOfStates
    );

    let faulty = Stairs { unlucky: 4 };
    let outcome = Checker::new(&faulty).stop_at_first_violation().search();
    assert_eq!(outcome.verdict(), Verdict::Violated);
    assert_eq!(outcome.violations().next().unwrap().0, "lucky");
    let trace = outcome.trace("lucky").unwrap();
    assert_eq!((trace.initial, trace.cycle_start), (0, None));
    assert_eq!(trace.steps, [(2, 2), (2, 4)]);
}
