//! The subjects that come with crdtkit: reference subjects, mutants, and the catalogue of both.

pub mod catalogue;
pub mod mutants;
pub mod reference;
