// expect: lock_wait lock_cache::look_up
// Five threads fill a cache while they hold its one mutex, so four always wait.
use std::hint::black_box;
use std::sync::Mutex;
use std::time::Instant;

fn render(mut key: u64) -> u64 {
    for _ in 0..200000 {
        key = black_box(key.wrapping_mul(key) ^ 5);
    }
    key
}

fn look_up(cache: &Mutex<u64>) {
    let mut entry = cache.lock().unwrap();
    *entry = render(*entry);
}

fn main() {
    let cache = Mutex::new(1);
    let start = Instant::now();
    std::thread::scope(|scope| {
        for _ in 0..5 {
            scope.spawn(|| {
                while start.elapsed().as_secs() < 1 {
                    look_up(&cache);
                }
            });
        }
    });
}
