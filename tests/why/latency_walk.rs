// expect: memory_latency latency_walk::walk
// Each element of a large vector gives the index of the next.
use std::hint::black_box;
use std::time::{Duration, Instant};

const COUNT: usize = 1 << 20;

#[inline(never)]
fn walk(nodes: &[[usize; 16]], mut at: usize) -> usize {
    let mut steps = 0;
    while steps < 10000 {
        at = nodes[at][0];
        steps += 1;
    }
    at
}

fn main() {
    let begun = Instant::now();
    let nodes: Vec<[usize; 16]> = (0..COUNT)
        .map(|i| [(i * 1664525 + 1013904223) % COUNT; 16])
        .collect();
    let end = Instant::now() + 2 * begun.elapsed() + Duration::from_millis(400);
    let mut at = 0;
    while Instant::now() < end {
        at = walk(black_box(&nodes), at);
    }
    black_box(at);
}
