//! Scalars keep their identity through JSON.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, RandomState};

use crdtkit::crdt::{Error, LWWRegister, Orswot, Result, Scalar};
use proptest::prelude::*;

use crate::history::check;

fn through_json(scalar: &Scalar) -> Scalar {
    serde_json::from_str(&scalar.to_string()).unwrap()
}

/// Scalars that one language or another confuses, in ascending order.
fn lookalikes() -> Vec<Scalar> {
    let mut all = vec![Scalar::Null, false.into(), true.into()];
    all.extend([i64::MIN, -1, 0, 1, (1 << 53) + 1].map(Scalar::from));
    all.push(u64::MAX.into());
    let floats = [-0.0, 0.0, 5e-324, 1.0, u64::MAX as f64, f64::MAX];
    all.extend(floats.map(|float| Scalar::try_from(float).unwrap()));
    all.extend(["", "\"\n", "1", "null", "日本語"].map(Scalar::from));
    all
}

#[test]
fn lookalikes_stay_apart_and_in_order() -> Result<()> {
    let all = lookalikes();
    assert_eq!(HashSet::<_>::from_iter(&all).len(), all.len());
    assert!(BTreeSet::from_iter(&all).into_iter().eq(&all));

    let mut set = Orswot::new();
    for scalar in &all {
        set.add(1, scalar.clone())?;
    }
    assert!(
        Orswot::<Scalar>::from_json(&set.to_json()?)?
            .iter()
            .eq(&all)
    );
    Ok(())
}

#[test]
fn numbers_survive_bit_for_bit() {
    check(any::<[u64; 20]>(), |words| {
        for bits in words {
            for integer in [Scalar::from(bits), Scalar::from(bits.cast_signed())] {
                assert_eq!(through_json(&integer), integer);
            }
            if let Ok(float) = Scalar::try_from(f64::from_bits(bits)) {
                let loaded = through_json(&float);
                assert!(matches!(loaded, Scalar::Float(f) if f.get().to_bits() == bits));
            }
        }
    });
}

#[test]
fn an_integer_is_the_same_from_any_rust_type() {
    assert_eq!(Scalar::from(7_u64), Scalar::from(7_i64));
    assert!(matches!(Scalar::try_from(-7_i128), Ok(Scalar::Int(n)) if n.get() == -7));
}

#[test]
fn numbers_that_json_would_change_are_refused() {
    for float in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert_eq!(Scalar::try_from(float), Err(Error::NotFinite));
    }
    for (edge, step) in [(i128::from(u64::MAX), 1), (i128::from(i64::MIN), -1)] {
        assert!(Scalar::try_from(edge).is_ok());
        let past = edge + step;
        assert_eq!(Scalar::try_from(past), Err(Error::IntegerOutOfRange(past)));
    }
}

#[test]
fn json_that_is_no_finite_scalar_is_refused() {
    let kinds = "a boolean, a number or a string";
    for (json, cause) in [
        ("[]", kinds),
        ("{}", kinds),
        ("1e999", "out of range"),
        ("NaN", "expected value"),
    ] {
        let error = serde_json::from_str::<Scalar>(json).unwrap_err();
        assert!(error.to_string().contains(cause), "{json}: {error}");
    }
}

#[test]
fn a_foreign_integer_past_u64_reads_as_a_float() {
    let loaded: Scalar = serde_json::from_str("18446744073709551617").unwrap();
    assert_eq!(Ok(loaded), Scalar::try_from(2_f64.powi(64)));
}

#[test]
fn a_written_null_is_not_an_empty_register() -> Result<()> {
    let mut register = LWWRegister::new();
    register.write(1, 0, Scalar::Null)?;
    let loaded = LWWRegister::from_json(&register.to_json()?)?;
    assert_eq!(loaded.value(), Some(&Scalar::Null));
    Ok(())
}

#[test]
fn equality_order_and_hash_agree_on_every_pair() {
    let (all, hasher) = (lookalikes(), RandomState::new());
    for (i, a) in all.iter().enumerate() {
        for (j, b) in all.iter().enumerate() {
            assert_eq!(a == b, i == j, "{a} and {b}");
            assert_eq!(a.partial_cmp(b), Some(i.cmp(&j)), "{a} and {b}");
            assert_eq!(
                hasher.hash_one(a) == hasher.hash_one(b),
                i == j,
                "{a} and {b}"
            );
        }
    }
}

#[test]
fn owned_and_borrowed_text_are_the_same() {
    assert_eq!(Scalar::from("x".to_owned()), Scalar::from("x"));
}

/// serde_json's `arbitrary_precision` and `preserve_order` change what a `Value` hands over.
#[test]
fn scalars_survive_a_serde_json_value() -> Result<()> {
    let mut set = Orswot::new();
    for scalar in lookalikes() {
        set.add(1, scalar)?;
    }
    let value = serde_json::to_value(&set).unwrap();
    assert_eq!(
        serde_json::from_value::<Orswot<Scalar>>(value).unwrap(),
        set
    );
    for json in ["18446744073709551617", "-9223372036854775809"] {
        let value: serde_json::Value = serde_json::from_str(json).unwrap();
        let nearest = Scalar::try_from(json.parse::<f64>().unwrap())?;
        assert_eq!(serde_json::from_value::<Scalar>(value).unwrap(), nearest);
    }
    Ok(())
}
