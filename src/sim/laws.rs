//! The requests and assertions of a `Laws` step.
//!
//! States are opaque, so each side of a law is worked out by merging saved states into a scratch
//! object, and the sides are compared by what they read.

use super::Check;
use super::plan::Planner;
use crate::schedule::Replica;
use crate::spec::Feature;
use crate::subject::Op;

impl Planner<'_> {
    /// `before_update` is the slot of the first replica's state before the update just made.
    pub(super) fn plan_laws(&mut self, replicas: [Replica; 3], before_update: Option<usize>) {
        let Some(original) = self.read_replica(replicas[0], true) else {
            return;
        };
        let [a, b, c] = replicas.map(|replica| self.save(self.handle(replica)));

        let copy = self.evaluate(&[a], "a copy of {0} made from its saved state");
        self.assert_same(Check::RoundTrip, copy, original);
        let a_b = self.extend(b, "{0} + {1}");
        let ab_c = self.extend(c, "({0} + {1}) + {2}");

        let b_a = self.evaluate(&[b, a], "{1} + {0}");
        self.assert_same(Check::Commutativity, b_a, a_b);

        self.merge_afresh([b, c].map(Op::MergeState));
        let scratch = self.scratch();
        let bc = self.save(scratch);
        let a_bc = self.evaluate(&[a, bc], "{0} + ({1} + {2})");
        self.assert_same(Check::Associativity, a_bc, ab_c);

        let twice = self.evaluate(&[a, a], "{0} + {0}");
        self.assert_same(Check::Idempotence, twice, copy);

        if let Some(old) = before_update {
            let raised = self.evaluate(&[old, a], "{0} before its update + {0}");
            self.assert_same(Check::Inflation, raised, copy);
            let kept = self.evaluate(&[a, old], "{0} + {0} before its update");
            self.assert_same(Check::Inflation, kept, copy);
        }

        if self.profile.has(Feature::LiveMerge) {
            self.merge_afresh(
                [0, 1].map(|operand| Op::MergeObject(self.handle(replicas[operand]))),
            );
            let live = self.read_scratch("{0} + {1} merged as live objects");
            self.assert_same(Check::RoundTrip, a_b, live);
            // By now a scratch object that shared anything with its first argument has changed it.
            if let Some(again) = self.read_replica(replicas[0], true) {
                self.assert_same(Check::Purity, again, original);
            }
        }
    }

    fn evaluate(&mut self, states: &[usize], formula: &'static str) -> usize {
        self.merge_afresh(states.iter().copied().map(Op::MergeState));
        self.read_scratch(formula)
    }

    /// Merges one more state into the last scratch object.
    fn extend(&mut self, state: usize, formula: &'static str) -> usize {
        let scratch = self.scratch();
        self.request(scratch, Op::MergeState(state));
        self.read_scratch(formula)
    }
}
