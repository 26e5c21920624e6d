//! A state does not grow while nothing new happens.
//!
//! A correct state may take some rounds to settle, gain a digit now and then, or grow for hundreds of
//! rounds and then be compacted. So only two things are faults: growth that speeds up, and
//! steady growth that goes on for longer than that.

use super::{Definition, Evidence, Findings, Topic};
use crate::history::History;
use crate::spec::Profile;

pub const CHECK: Definition = Definition {
    name: "growth",
    promise: "a state does not keep growing while there is no new update",
    // It counts as a breakdown, because a state that doubles would never finish other schedules.
    topic: Topic::Breakdown,
    needs: &[],
    probes: &[],
    judge,
};

/// Steady growth is a fault after so many rounds.
const PATIENCE: usize = 1280;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trend {
    Settled,
    Undecided,
    Endless,
}

/// `sizes` are in bytes, one after each round so far of at most `rounds`.
pub fn trend(sizes: &[usize], rounds: usize) -> Trend {
    let (&[first, ..], &[.., previous, last]) = (sizes, sizes) else {
        return Trend::Undecided;
    };
    let (count, gain) = (sizes.len(), last.saturating_sub(first));
    let has_exploded = gain > 64 << 10 && last > 64 * first && last > previous + previous / 4;
    // Caught here, before the state passes the limit on the length of an adapter's line.
    let is_vast = gain > 4 << 20 && last > 4 * first;
    let doublings = std::iter::successors(Some((rounds / 64).max(4)), |round| Some(2 * round));
    let is_due =
        count >= PATIENCE || doublings.take_while(|&round| round <= count).last() == Some(count);
    let has_slowed = last < sizes[count / 2 - 1] + count.div_ceil(16);
    if last < previous - previous / 4 || (is_due && has_slowed) {
        Trend::Settled
    } else if (count >= 4 && (has_exploded || is_vast)) || count >= PATIENCE {
        Trend::Endless
    } else {
        Trend::Undecided
    }
}

fn judge(history: &History, _: &Profile, findings: &mut Findings) {
    for idle in &history.idles {
        findings.count_comparison();
        if trend(&idle.sizes, idle.rounds) == Trend::Endless {
            let count = idle.sizes.len();
            let [first, middle, last] = [1, count / 2, count].map(|round| idle.sizes[round - 1]);
            findings.report(idle.step, false, || Evidence::Plain {
                expected: "a saved state of steady size".into(),
                actual: format!(
                    "it grows: {first} bytes after round 1, {middle} after round {}, and {last} after round {count}",
                    count / 2
                ),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on a state of this size after each round, and in which round it falls.
    fn watch(size: fn(usize) -> usize) -> (Trend, usize) {
        let sizes = |count| (1..=count).map(size).collect::<Vec<_>>();
        let mut trends = (1..=PATIENCE).map(|count| (trend(&sizes(count), PATIENCE), count));
        trends
            .find(|(trend, _)| *trend != Trend::Undecided)
            .unwrap()
    }

    #[test]
    fn doubling_is_named_soon_and_a_leak_in_the_end() {
        assert_eq!(watch(|round| 41 << round), (Trend::Endless, 11));
        assert_eq!(watch(|round| 500 + round), (Trend::Endless, PATIENCE));
        assert_eq!(
            watch(|round| 500 + round / 7 * 9),
            (Trend::Endless, PATIENCE)
        );
        assert_eq!(watch(|round| 100_000 * round), (Trend::Endless, 43));
    }

    #[test]
    fn what_a_correct_state_may_do_is_let_be() {
        let sizes: [fn(usize) -> usize; 7] = [
            |_| 5_000_000,
            |round| 50 + 40 * round.to_string().len(),
            |round| 10 << round.min(9),
            |round| 900 + round * 7919 % 13,
            |round| 100 + 300 * (round % 1024),
            |round| 900_000 + 30 * (round % 1000),
            |round| 100 + 30 * round.min(500),
        ];
        for size in sizes {
            assert_eq!(watch(size).0, Trend::Settled);
        }
    }
}
