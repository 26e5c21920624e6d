#![no_main]

libfuzzer_sys::fuzz_target!(|line: &[u8]| crdtkit_fuzz::reply(line));
