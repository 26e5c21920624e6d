//! Files in each released format, which every later release must load.
//!
//! Never edit a sample. A new format version gets new files beside these.

use crdtkit::crdt::{LWWRegister, MVRegister, ORMap, ORSet, Orswot, PNCounter, Result, Scalar};

/// Loads a sample, and checks that this release would write the same text.
macro_rules! load {
    ($type:ty, $name:literal) => {{
        let json = include_str!(concat!(
            "../compatibility/samples/0.1.0/states/",
            $name,
            ".v1.json"
        ));
        let state = <$type>::from_json(json)?;
        assert_eq!(state.to_json()?, json.trim_end());
        state
    }};
}

fn text<'a>(scalars: impl Iterator<Item = &'a Scalar>) -> String {
    Vec::from_iter(scalars.map(Scalar::to_string)).join(" ")
}

#[test]
fn or_set_v1() -> Result<()> {
    assert_eq!(
        text(load!(ORSet<Scalar>, "or-set").iter()),
        r#"true 1 1.0 "1""#
    );
    Ok(())
}

#[test]
fn orswot_v1() -> Result<()> {
    assert_eq!(
        text(load!(Orswot<Scalar>, "orswot").iter()),
        r#"null -7 "thé""#
    );
    Ok(())
}

#[test]
fn or_map_v1() -> Result<()> {
    let map = load!(ORMap<String, Scalar>, "or-map");
    let read = Vec::from_iter(map.iter().map(|(key, set)| format!("{key}: {}", text(set))));
    assert_eq!(read, [r#"cart: "milk" "tea""#, "sizes: 2.5"]);
    Ok(())
}

#[test]
fn pn_counter_v1() -> Result<()> {
    assert_eq!(load!(PNCounter, "pn-counter").value(), (1 << 65) + 5 - 12);
    Ok(())
}

#[test]
fn lww_register_v1() -> Result<()> {
    let register = load!(LWWRegister<String>, "lww-register");
    assert_eq!(register.value().unwrap(), "blue");
    assert_eq!(register.stamp(), Some((1_700_000_000_000, 2)));
    Ok(())
}

#[test]
fn mv_register_v1() -> Result<()> {
    assert_eq!(
        text(load!(MVRegister<Scalar>, "mv-register").iter()),
        r#""blue" "red""#
    );
    Ok(())
}
