//! An evidence harness for CRDTs.
