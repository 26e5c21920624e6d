//! Timing, and the rows of the table.

use std::hint::black_box;
use std::time::Instant;

/// The seconds that `work` takes. Its result is dropped after the clock stops.
pub fn time<R>(work: impl FnOnce() -> R) -> f64 {
    let start = Instant::now();
    let result = black_box(work());
    let seconds = start.elapsed().as_secs_f64();
    drop(result);
    seconds
}

/// The best time of each side. They take turns, so that other load on the machine hits both.
pub fn race(
    rounds: usize,
    mut ours: impl FnMut() -> f64,
    mut peer: impl FnMut() -> f64,
) -> (f64, f64) {
    (0..rounds).fold((f64::INFINITY, f64::INFINITY), |best, _| {
        (best.0.min(ours()), best.1.min(peer()))
    })
}

pub fn print_header() {
    println!("| Work | crdtkit | Peer | Peer's figure | Ratio (above 1: crdtkit is ahead) |");
    println!("|---|---|---|---|---|");
}

/// Prints two costs, such as seconds or bytes, of which the lower is better.
pub fn print_row(work: &str, peer: &str, (ours, theirs): (f64, f64), show: impl Fn(f64) -> String) {
    let ratio = theirs / ours;
    let (ours, theirs) = (show(ours), show(theirs));
    println!("| {work} | {ours} | {peer} | {theirs} | {ratio:.2}× |");
}
