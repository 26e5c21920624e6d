#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| crdtkit_fuzz::garbled(input));
