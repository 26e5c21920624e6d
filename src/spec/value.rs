//! JSON values that compare the way the specifications do.
//!
//! `serde_json::Value` will not do: it rounds integers past 64 bits, tells `3` from `3.0`, and
//! hides a repeated key.

use std::fmt;

use compact_str::{CompactString, format_compact};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;

/// Bounds the recursion in every function over a parsed value.
const DEEPEST_NESTING: usize = 129;
/// The one way in which well-formed JSON can fail to be text.
pub(crate) const LONE_SURROGATE: &str = "a string holds half of a UTF-16 surrogate pair";

/// An element, a written value or a read, as JSON. Numbers are exact, and `3.0` is `3`.
///
/// Its order is total, but not numeric. It deserializes from serde_json alone, and not under
/// `flatten` or in an untagged or internally tagged enum; there, store its `to_string()`.
///
/// ```
/// use crdtkit::Value;
///
/// let read: Value = ["a", "b"].into_iter().collect();
/// assert_eq!(read.to_string(), r#"["a","b"]"#);
/// assert_eq!(read.as_array().unwrap()[1].as_str(), Some("b"));
/// assert_eq!(Value::from(3.0), Value::from(3));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) Json);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Json {
    Null,
    Bool(bool),
    Integer(i128),
    /// Any other number, in the one spelling that [`number`] gives it.
    Decimal(CompactString),
    Text(CompactString),
    Array(Vec<Value>),
    /// Sorted by key. A repeated key is kept, so that it can be judged.
    Object(Vec<(CompactString, Value)>),
}

impl Value {
    /// JSON's `null`.
    pub const NULL: Self = Self(Json::Null);

    /// An object with these keys and values.
    pub fn object<K: AsRef<str>, V: Into<Self>>(fields: impl IntoIterator<Item = (K, V)>) -> Self {
        let mut fields: Vec<(CompactString, Self)> = fields
            .into_iter()
            .map(|(key, value)| (key.as_ref().into(), value.into()))
            .collect();
        fields.sort();
        Self(Json::Object(fields))
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Json::Text(text) = &self.0 {
            Some(text)
        } else {
            None
        }
    }

    /// The number, if it is an integer.
    pub fn as_integer(&self) -> Option<i128> {
        if let Json::Integer(integer) = self.0 {
            Some(integer)
        } else {
            None
        }
    }

    /// The nearest float, if this is a number.
    pub fn as_f64(&self) -> Option<f64> {
        match &self.0 {
            Json::Integer(integer) => Some(*integer as f64),
            Json::Decimal(digits) => digits.parse().ok(),
            _ => None,
        }
    }

    /// The flag, if this is `true` or `false`.
    pub fn as_bool(&self) -> Option<bool> {
        if let Json::Bool(flag) = self.0 {
            Some(flag)
        } else {
            None
        }
    }

    /// The items, if this is an array.
    pub fn as_array(&self) -> Option<&[Self]> {
        if let Json::Array(items) = &self.0 {
            Some(items)
        } else {
            None
        }
    }

    /// The value under `key`, if this is an object that has one.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.fields()?
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    pub(crate) fn fields(&self) -> Option<&[(CompactString, Self)]> {
        if let Json::Object(fields) = &self.0 {
            Some(fields)
        } else {
            None
        }
    }

    /// `json` is one well-formed value with no space around it.
    fn parse(json: &str, depth: usize) -> Result<Self, serde_json::Error> {
        if depth >= DEEPEST_NESTING && json.starts_with(['[', '{']) {
            return Err(de::Error::custom(format!(
                "nested more than {DEEPEST_NESTING} deep"
            )));
        }
        let inner = |raw: &RawValue| Self::parse(raw.get(), depth + 1);
        let not_text = |_| de::Error::custom(LONE_SURROGATE);
        Ok(match json.as_bytes().first() {
            Some(b'n') => Self::NULL,
            Some(b't') => true.into(),
            Some(b'f') => false.into(),
            Some(b'"') => Self(Json::Text(serde_json::from_str(json).map_err(not_text)?)),
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(json)?;
                Self(Json::Array(
                    items.into_iter().map(inner).collect::<Result<_, _>>()?,
                ))
            }
            Some(b'{') => {
                let fields = serde_json::Deserializer::from_str(json)
                    .deserialize_map(AllFields)
                    .map_err(not_text)?;
                let fields = fields.into_iter().map(|(key, raw)| Ok((key, inner(raw)?)));
                Self::object(fields.collect::<Result<Vec<_>, serde_json::Error>>()?)
            }
            _ => Self(number(json).ok_or_else(|| de::Error::custom("number out of range"))?),
        })
    }
}

/// Reads a JSON number exactly, giving equal numbers one form.
fn number(text: &str) -> Option<Json> {
    if let Ok(integer) = text.parse() {
        return Some(Json::Integer(integer));
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (sign, mantissa) = mantissa
        .strip_prefix('-')
        .map_or(("", mantissa), |rest| ("-", rest));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = [whole, fraction].concat();
    let digits = padded.trim_matches('0');
    if digits.is_empty() {
        return Some(Json::Integer(0));
    }
    // The number is `digits` times ten to this power.
    let trailing_zeros = padded.len() - padded.trim_end_matches('0').len();
    let power =
        i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64 + trailing_zeros as i64;

    let scale = u32::try_from(power)
        .ok()
        .and_then(|power| 10_i128.checked_pow(power));
    let integer = format!("{sign}{digits}").parse::<i128>().ok().zip(scale);
    if let Some(integer) = integer.and_then(|(digits, scale)| digits.checked_mul(scale)) {
        return Some(Json::Integer(integer));
    }
    Some(Json::Decimal(
        match usize::try_from(digits.len() as i64 + power) {
            Ok(0) => format_compact!("{sign}0.{digits}"),
            Ok(point) if power < 0 => {
                format_compact!("{sign}{}.{}", &digits[..point], &digits[point..])
            }
            _ => format_compact!("{sign}{digits}e{}", i32::try_from(power).ok()?),
        },
    ))
}

struct AllFields;

impl<'de> Visitor<'de> for AllFields {
    type Value = Vec<(CompactString, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Works with serde_json alone, which can hand over the digits of a number.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Self::parse(raw.get(), 0).map_err(|error| {
            // The inner position counts from this value; serde_json adds the true one.
            let message = error.to_string();
            de::Error::custom(message.split(" at line ").next().unwrap_or_default())
        })
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Json::Null => serializer.serialize_unit(),
            Json::Bool(flag) => serializer.serialize_bool(*flag),
            Json::Integer(integer) => serializer.serialize_i128(*integer),
            Json::Decimal(digits) => RawValue::from_string(digits.to_string())
                .map_err(ser::Error::custom)?
                .serialize(serializer),
            Json::Text(text) => serializer.serialize_str(text),
            Json::Array(items) => serializer.collect_seq(items),
            Json::Object(fields) => serializer.collect_map(fields.iter().map(|(k, v)| (k, v))),
        }
    }
}

/// Compact JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Value {
            fn from(integer: $integer) -> Self {
                Self(Json::Integer(integer.into()))
            }
        }
    )*};
}
from_integers!(i32, i64, i128, u32, u64);

/// NaN and the infinities, which JSON lacks, become their names as strings.
impl From<f64> for Value {
    fn from(float: f64) -> Self {
        // The shortest spelling would round a large whole number.
        let text = if float.fract() == 0.0 {
            format!("{float:.0}")
        } else {
            float.to_string()
        };
        number(&text)
            .filter(|_| float.is_finite())
            .map_or_else(|| text.into(), Self)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self(Json::Bool(flag))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self(Json::Text(text.into()))
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self(Json::Text(text.into()))
    }
}

impl<T: Clone + Into<Self>> From<&T> for Value {
    fn from(value: &T) -> Self {
        value.clone().into()
    }
}

/// `None` is `null`.
impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NULL, Into::into)
    }
}

/// An array.
impl<T: Into<Self>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Json::Array(items.into_iter().map(Into::into).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(json: &str) -> Value {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn spellings_of_one_number_are_equal() {
        for (plain, others) in [
            ("3", ["3.0", "30e-1", "0.003E+3"]),
            ("0", ["-0", "-0.0", "0e99"]),
            ("-1.5", ["-1.50", "-15e-1", "-0.15e1"]),
            ("0.25", ["25e-2", "2.5e-1", "0.250"]),
            ("1e50", ["10e49", "1.0e50", "0.1e51"]),
            ("5e-3", ["0.005", "50e-4", "0.0050"]),
        ] {
            for other in others {
                assert_eq!(parse(other).to_string(), plain);
                assert_eq!(parse(other), parse(plain));
            }
        }
    }

    #[test]
    fn near_numbers_and_other_types_differ() {
        let distinct = [
            "27670116110564327421",
            "27670116110564327420",
            "2.7670116110564327e19",
            "1",
            "1.0000000000000000001",
            "\"1\"",
            "true",
            "[1]",
        ];
        let values: std::collections::BTreeSet<_> = distinct.map(parse).into();
        assert_eq!(values.len(), distinct.len());
    }

    #[test]
    fn each_accessor_reads_only_its_own_type() {
        let values = ["3", "0.5", "true", "false", "[null]"].map(parse);
        let floats = values.each_ref().map(Value::as_f64);
        assert_eq!(floats, [Some(3.0), Some(0.5), None, None, None]);
        let flags = values.each_ref().map(Value::as_bool);
        assert_eq!(flags, [None, None, Some(true), Some(false), None]);
        let arrays = values.each_ref().map(Value::as_array);
        assert_eq!(arrays, [None, None, None, None, Some(&[Value::NULL][..])]);
    }

    #[test]
    fn floats_convert_exactly() {
        assert_eq!(Value::from(2f64.powi(63)), Value::from(1_u64 << 63));
        assert_eq!(Value::from(-0.25), parse("-0.25"));
        assert_eq!(Value::from(f64::NAN), parse("\"NaN\""));
    }

    #[test]
    fn key_order_is_free_and_a_repeated_key_shows() {
        assert_eq!(
            parse(r#"{ "b": [ 1 ], "a": null }"#),
            parse(r#"{"a":null,"b":[1]}"#)
        );
        assert_ne!(parse(r#"{"a":1,"a":1}"#), parse(r#"{"a":1}"#));
    }

    #[test]
    fn deep_nesting_and_absurd_exponents_are_errors() {
        let nested = |depth, core| "[".repeat(depth) + core + &"]".repeat(depth);
        assert_eq!(parse(&nested(129, "1")).to_string(), nested(129, "1"));
        let deep = nested(130, "");
        for (json, cause) in [
            (&*deep, "nested more than 129"),
            ("1e99999999999", "out of range"),
        ] {
            let error = serde_json::from_str::<Value>(json).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
