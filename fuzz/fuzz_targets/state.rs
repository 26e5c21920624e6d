//! A state that loads must survive a round trip, a read, a merge with itself and an update.
#![no_main]

use crdtkit::crdt::{LWWRegister, MVRegister, ORMap, ORSet, Orswot, PNCounter, Scalar};
use crdtkit::{Crdt, Update};

fn exercise<T: Crdt + PartialEq + std::fmt::Debug>(text: &str, update: Update) {
    let Ok(state) = T::decode(text) else { return };
    let mut copy = T::decode(&state.encode().unwrap()).unwrap();
    assert_eq!(copy, state);
    copy.merge(&state).unwrap();
    assert_eq!((&copy, copy.read()), (&state, state.read()));
    if copy.update(1, &update).is_ok() {
        assert_eq!(T::decode(&copy.encode().unwrap()).unwrap(), copy);
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let a = || "a".into();
    exercise::<ORSet<Scalar>>(text, Update::Add { element: a() });
    exercise::<Orswot<Scalar>>(text, Update::Remove { element: a() });
    exercise::<PNCounter>(text, Update::Increment { amount: u64::MAX });
    exercise::<LWWRegister<Scalar>>(
        text,
        Update::WriteAt {
            value: a(),
            timestamp: 1,
        },
    );
    exercise::<MVRegister<Scalar>>(text, Update::Write { value: a() });
    exercise::<ORMap<String, Scalar>>(
        text,
        Update::AddUnder {
            key: "k".into(),
            element: a(),
        },
    );
});
