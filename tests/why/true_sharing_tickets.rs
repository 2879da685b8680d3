// expect: true_sharing true_sharing_tickets::draw
// Two threads draw tickets from one atomic counter.
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

static NEXT_TICKET: AtomicU64 = AtomicU64::new(0);

#[inline(never)]
fn draw() {
    while NEXT_TICKET.fetch_add(1, Ordering::Relaxed) % 4096 != 0 {}
}

fn main() {
    let end = Instant::now() + Duration::from_millis(600);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                while Instant::now() < end {
                    draw();
                }
            });
        }
    });
}
