//! Numbers that travel as 64-bit floats, which languages spell differently.

use super::{Json, Value};

/// Every JSON parser reads integers exactly up to here.
pub const LARGEST_EXACT: i128 = 1 << 53;

impl Value {
    /// A finite float in one spelling: exact if it is an integer that fits, and otherwise the shortest.
    pub(crate) fn of_float(float: f64) -> Self {
        let exact = Self::from(float);
        if float.fract() != 0.0 || exact.as_integer().is_some() {
            return exact;
        }
        Self::parse(&format!("{float:e}")).unwrap_or(exact)
    }

    /// The float, if this number is its exact value or its shortest spelling.
    pub(crate) fn as_spelled_float(&self) -> Option<f64> {
        let float = self.as_f64().filter(|float| float.is_finite())?;
        let shortest = Self::parse(&format!("{float:e}")).ok()?;
        (*self == shortest || *self == Self::from(float)).then_some(float)
    }

    /// Puts the nearest float for each fraction within, and for each number past 2⁵³ if `large`.
    pub(crate) fn round_to_floats(&mut self, large: bool) {
        match &mut self.0 {
            Json::Array(items) => items.iter_mut().for_each(|it| it.round_to_floats(large)),
            Json::Object(fields) => fields
                .iter_mut()
                .for_each(|(_, it)| it.round_to_floats(large)),
            Json::Null | Json::Bool(_) | Json::Text(_) => {}
            Json::Integer(integer) if integer.unsigned_abs() <= LARGEST_EXACT as u128 => {}
            Json::Integer(_) | Json::Decimal(_) => {
                let is_due = |float: &f64| {
                    let is_large = float.abs() > LARGEST_EXACT as f64;
                    float.is_finite() && (float.fract() != 0.0 || (large && is_large))
                };
                if let Some(float) = self.as_f64().filter(is_due) {
                    *self = Self::of_float(float);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded(json: &str, large: bool) -> Value {
        let mut value: Value = serde_json::from_str(json).unwrap();
        value.round_to_floats(large);
        value
    }

    #[test]
    fn the_spellings_of_one_float_become_one_value() {
        for (one, other) in [
            ("-3.5e+40", format!("{:.0}", -3.5e40)),
            ("[9223372036854776000]", "[9223372036854775808]".into()),
            (r#"{"k":0.1}"#, r#"{"k":0.10000000000000001}"#.into()),
        ] {
            assert_eq!(rounded(one, true), rounded(&other, true));
        }
    }

    #[test]
    fn other_numbers_stay_apart() {
        for (one, other, large) in [
            ("9223372036854776000", "9223372036854775808", false),
            ("9007199254740993", "9007199254740992", true),
            ("0.30000000000000004", "0.3", true),
            ("1e-999", "0", true),
        ] {
            assert_ne!(rounded(one, large), rounded(other, large));
        }
    }
}
