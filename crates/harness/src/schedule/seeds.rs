//! Sets of seeds, written as `0..16,20`.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Sorted ranges that do not touch; never empty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Seeds(Vec<RangeInclusive<u64>>);

impl Seeds {
    /// The seeds that a claim which spans seeds needs before a miss counts against it.
    pub const ENOUGH: u64 = 16;

    /// `range` must not be empty.
    pub fn of(range: RangeInclusive<u64>) -> Self {
        Self(vec![range])
    }

    pub fn first(&self) -> u64 {
        *self.0[0].start()
    }

    pub fn is_one_range(&self) -> bool {
        self.0.len() == 1
    }

    /// Stops at `u64::MAX`.
    pub fn count(&self) -> u64 {
        self.0.iter().map(length).fold(0, u64::saturating_add)
    }

    pub fn nth(&self, mut index: u64) -> Option<u64> {
        for range in &self.0 {
            if index < length(range) {
                return Some(range.start() + index);
            }
            index -= length(range);
        }
        None
    }

    /// The first `count` seeds, and at least one.
    pub fn take(&self, count: u64) -> Self {
        let last = self.nth(count.saturating_sub(1)).unwrap_or(u64::MAX);
        let begun = self.0.iter().filter(|range| *range.start() <= last);
        Self(
            begun
                .map(|range| *range.start()..=last.min(*range.end()))
                .collect(),
        )
    }
}

fn length(range: &RangeInclusive<u64>) -> u64 {
    (range.end() - range.start()).saturating_add(1)
}

impl FromStr for Seeds {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        // As in `0..1,000`, which would be seed 0 alone.
        if (list.split(',').skip(1))
            .any(|part| part.len() > 1 && part.starts_with('0') && !part.starts_with("0.."))
        {
            return Err("a comma separates seeds, so write a large number without one".into());
        }
        let mut ranges = list
            .split(',')
            .map(parse_range)
            .collect::<Result<Vec<_>, _>>()?;
        ranges.sort_by_key(|range| *range.start());
        ranges.dedup_by(|next, kept| {
            let touches = *next.start() <= kept.end().saturating_add(1);
            if touches {
                *kept = *kept.start()..=*kept.end().max(next.end());
            }
            touches
        });
        Ok(Self(ranges))
    }
}

fn parse_range(text: &str) -> Result<RangeInclusive<u64>, String> {
    let text = text.trim();
    let seed = |part: &str| {
        part.trim().parse::<u64>().map_err(|_| {
            format!("`{text}` is not a seed or a range: write 7, 0..16 or 0..=15, with numbers from 0 to {}", u64::MAX)
        })
    };
    let Some((start, end)) = text.split_once("..") else {
        return seed(text).map(|seed| seed..=seed);
    };
    let included = end.strip_prefix('=');
    let (start, end) = (seed(start)?, seed(included.unwrap_or(end))?);
    match included {
        _ if end < start => Err(format!("the range `{text}` is reversed")),
        Some(_) => Ok(start..=end),
        None if end == start => Err(format!(
            "the range `{text}` is empty, since its end is excluded"
        )),
        None => Ok(start..=end - 1),
    }
}

impl fmt::Display for Seeds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = self
            .0
            .iter()
            .map(|range| match (range.start(), range.end().checked_add(1)) {
                (start, _) if start == range.end() => start.to_string(),
                (start, Some(end)) => format!("{start}..{end}"),
                (start, None) => format!("{start}..={}", range.end()),
            });
        f.write_str(&parts.collect::<Vec<_>>().join(","))
    }
}

impl TryFrom<String> for Seeds {
    type Error = String;

    fn try_from(list: String) -> Result<Self, String> {
        list.parse()
    }
}

impl From<Seeds> for String {
    fn from(seeds: Seeds) -> Self {
        seeds.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_set_reads_the_same() {
        for (typed, canonical, count) in [
            ("0..16", "0..16", 16),
            ("0..=15", "0..16", 16),
            (" 7 ", "7", 1),
            ("7,0,0..2", "0..2,7", 3),
            ("9, 1..4,2,4,9", "1..5,9", 5),
            (
                "18446744073709551614..=18446744073709551615",
                "18446744073709551614..=18446744073709551615",
                2,
            ),
        ] {
            let seeds: Seeds = typed.parse().unwrap();
            assert_eq!(
                (seeds.to_string().as_str(), seeds.count()),
                (canonical, count)
            );
        }
    }

    #[test]
    fn seeds_are_numbered_across_ranges() {
        let seeds: Seeds = "1..3,9..12".parse().unwrap();
        assert_eq!(
            [0, 1, 2, 4, 5].map(|n| seeds.nth(n)),
            [Some(1), Some(2), Some(9), Some(11), None]
        );
        assert_eq!(
            [1, 3, 99].map(|n| seeds.take(n).to_string()),
            ["1", "1..3,9", "1..3,9..12"]
        );
    }

    #[test]
    fn bad_ranges_name_the_cause() {
        for (typed, cause) in [
            ("5..5", "empty"),
            ("9..3", "reversed"),
            ("9..=3", "reversed"),
            ("", "not a seed"),
            ("1,,2", "not a seed"),
            ("0..1,000", "without one"),
            ("-1", "not a seed"),
            ("0..18446744073709551616", "not a seed"),
        ] {
            assert!(
                typed.parse::<Seeds>().unwrap_err().contains(cause),
                "{typed}"
            );
        }
    }
}
