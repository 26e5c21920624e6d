#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| crdtkit_fuzz::report(text));
