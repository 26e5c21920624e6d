mod generated;
mod written;

use super::*;
use crate::spec::{Feature, Kind, Profile};

fn or_set() -> Profile {
    Profile::new("subject", Kind::OrSet)
        .feature(Feature::Load)
        .feature(Feature::Delta)
}
