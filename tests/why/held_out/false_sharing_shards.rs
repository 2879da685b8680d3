// expect: false_sharing false_sharing_shards::tally
// Each thread has a shard of its own, but both shards lie in one cache line.
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

#[repr(align(64))]
struct Shards([AtomicU64; 2]);

fn tally(shard: &AtomicU64) {
    let start = Instant::now();
    while start.elapsed().as_secs() < 1 {
        for bytes in 0..10000 {
            shard.fetch_add(bytes, Ordering::Relaxed);
        }
    }
}

fn main() {
    let shards = Box::new(Shards([AtomicU64::new(0), AtomicU64::new(0)]));
    std::thread::scope(|scope| {
        for shard in &shards.0 {
            scope.spawn(move || tally(shard));
        }
    });
}
