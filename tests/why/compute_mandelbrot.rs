// expect: compute compute_mandelbrot::escape_time
// Floating-point arithmetic in registers.
use std::hint::black_box;
use std::time::{Duration, Instant};

#[inline(never)]
fn escape_time(real: f64, imaginary: f64) -> u32 {
    let (mut x, mut y, mut steps) = (0.0, 0.0, 0);
    while steps < 100000 && x * x + y * y < 4.0 {
        (x, y) = (x * x - y * y + real, 2.0 * x * y + imaginary);
        steps += 1;
    }
    steps
}

fn main() {
    let end = Instant::now() + Duration::from_millis(600);
    while Instant::now() < end {
        black_box(escape_time(black_box(-0.5), black_box(0.3)));
    }
}
