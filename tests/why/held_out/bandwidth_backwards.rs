// expect: memory_bandwidth bandwidth_backwards::merge_bitmaps
// flags: -Copt-level=3
// Two bitmaps of 128 MiB are combined from their ends to their starts.
use std::hint::black_box;
use std::time::Instant;

fn merge_bitmaps(into: &mut [u64], from: &[u64]) {
    for (a, b) in into.iter_mut().zip(from).rev() {
        *a ^= b;
    }
}

fn main() {
    let mut into = vec![1u64; 16 << 20];
    let from = vec![2u64; 16 << 20];
    let start = Instant::now();
    while start.elapsed().as_secs() < 1 {
        merge_bitmaps(black_box(&mut into), black_box(&from));
    }
}
