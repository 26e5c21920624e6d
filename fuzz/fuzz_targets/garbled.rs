#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| crdtkit::probes::garbled(input));
