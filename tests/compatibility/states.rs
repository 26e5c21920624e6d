//! A stored state loads with its values, and with the history that later merges need.

use crdtkit::crdt::{LWWRegister, MVRegister, ORMap, ORSet, Orswot, PNCounter, Scalar};

/// Loads a sample both ways, and requires that it survives another save.
macro_rules! load {
    ($type:ty, $name:literal) => {{
        let json = include_str!(concat!("samples/0.1.0/states/", $name, ".v1.json"));
        let state = <$type>::from_json(json).unwrap();
        assert_eq!(serde_json::from_str::<$type>(json).unwrap(), state);
        assert_eq!(
            <$type>::from_json(&state.to_json().unwrap()).unwrap(),
            state
        );
        state
    }};
}

fn text<'a>(scalars: impl Iterator<Item = &'a Scalar>) -> String {
    Vec::from_iter(scalars.map(Scalar::to_string)).join(" ")
}

pub fn open_whole() {
    // Each sample has seen, and dropped, the update that is merged into it.
    let (set, mut old) = (load!(ORSet<Scalar>, "or-set"), ORSet::new());
    old.add(3, "kept".into()).unwrap();
    let removed = old.add(3, "removed".into()).unwrap();
    assert_eq!(text(set.merge(&removed).iter()), r#"true 1 1.0 "1""#);

    let set = load!(Orswot<Scalar>, "orswot");
    let removed = Orswot::new().add(1, "removed".into()).unwrap();
    assert_eq!(text(set.merge(&removed).iter()), r#"null -7 "thé""#);

    let (map, mut old) = (load!(ORMap<String, Scalar>, "or-map"), ORMap::new());
    old.add(1, "cart".to_owned(), "tea".into()).unwrap();
    old.add(1, "removed".to_owned(), "x".into()).unwrap();
    let map = map.merge(&old);
    let read = Vec::from_iter(map.iter().map(|(key, set)| format!("{key}: {}", text(set))));
    assert_eq!(read, [r#"cart: "milk" "tea""#, "sizes: 2.5"]);

    let counter = load!(PNCounter, "pn-counter");
    let counted = PNCounter::new().increment(2, 5).unwrap();
    assert_eq!(counter.merge(&counted).value(), (1 << 65) + 5 - 12);

    let register = load!(MVRegister<Scalar>, "mv-register");
    let overwritten = MVRegister::new().write(1, "green".into()).unwrap();
    assert_eq!(text(register.merge(&overwritten).iter()), r#""blue" "red""#);

    let register = load!(LWWRegister<String>, "lww-register");
    assert_eq!(register.value().unwrap(), "blue");
    assert_eq!(register.stamp(), Some((1_700_000_000_000, 2)));
}
