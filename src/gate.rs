//! The gate as a library call, for a Rust type's own tests.

use std::num::NonZero;
use std::ops::Range;

use crate::evidence::campaign::Campaign;
use crate::evidence::matrix;
use crate::evidence::measurements::Scope;
use crate::evidence::report::Status;
use crate::evidence::suite::{Body, Role, Suite, Variant};
use crate::render::text;
use crate::schedule::{Origin, Seeds, Workload};
use crate::subject::{Behaviour, Crdt};

/// Runs the whole gate on `T`, and prints the matrix. [`Gate`] has the options.
///
/// # Panics
///
/// With the matrix and a shrunk story of each failure, unless every claim holds.
#[track_caller]
pub fn check<T: Crdt>() {
    Gate::of::<T>().check();
}

/// The gate for one Rust type, with more seeds or with mutants of your own.
#[must_use = "a gate does nothing until `check` is called"]
pub struct Gate {
    suite: Suite,
    seeds: Range<u64>,
}

impl Gate {
    /// Seeds `0..16`, and the sabotage that any subject gets.
    pub fn of<T: Crdt>() -> Self {
        let profile = Behaviour::<T>::profile();
        let (name, factory) = (profile.name.clone(), Behaviour::<T>::REAL.factory());
        let variants = Variant::sabotage();
        let suite = Suite {
            name,
            is_mutant: false,
            origin: Origin::Adapter,
            profile,
            factory,
            variants,
            selector: None,
        };
        Self {
            suite,
            seeds: 0..Seeds::ENOUGH,
        }
    }

    /// Runs these seeds.
    pub fn seeds(self, seeds: Range<u64>) -> Self {
        Self { seeds, ..self }
    }

    /// Adds a deliberately broken version of the type, which the checks must catch. It meets the
    /// real type's schedules, so only the name in its profile is used.
    pub fn mutant<M: Crdt>(mut self) -> Self {
        let body = Body::Own(Behaviour::<M>::REAL.factory());
        let name = M::profile().name;
        self.suite.variants.push(Variant {
            name,
            about: "",
            role: Role::Broken(&[]),
            needs: &[],
            body,
        });
        self
    }

    /// Runs the gate and prints the matrix.
    ///
    /// # Panics
    ///
    /// As [`check`] does; and if the profile is invalid, the seeds are none, or two mutants share
    /// a name.
    #[track_caller]
    pub fn check(self) {
        match self.run() {
            Ok(matrix) => println!("{matrix}"),
            Err(complaint) => panic!("{complaint}"),
        }
    }

    fn run(self) -> Result<String, String> {
        let Self { suite, seeds } = self;
        suite.profile.validate()?;
        let names: Vec<_> = suite
            .variants
            .iter()
            .map(|variant| variant.name.clone())
            .collect();
        if let Some(twice) = (1..names.len()).find(|&index| names[..index].contains(&names[index]))
        {
            return Err(format!("two mutants are named `{}`", names[twice]));
        }
        let campaign = Campaign {
            scope: Scope::Run,
            suites: vec![suite],
            variant_order: names,
            left_out: 0,
            tells_stories: false,
            seeds: format!("{seeds:?}").parse()?,
            workload: Workload::default(),
            shard: None,
            duration: None,
            jobs: std::thread::available_parallelism().map_or(1, NonZero::get),
        };
        let measurements = campaign.run(&|_| {}).map_err(|error| error.to_string())?;
        let report = matrix::report(&measurements, &mut |_| None);
        let matrix = text::plain(&report);
        if report.verdict() == Status::Pass {
            Ok(matrix)
        } else {
            Err(matrix)
        }
    }
}
