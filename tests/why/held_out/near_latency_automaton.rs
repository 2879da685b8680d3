// expect: compute near_latency_automaton::run_automaton
// Every load depends on the one before, but the table takes only 64 KiB.
use std::time::Instant;

fn run_automaton(table: &[u8], input: &[u8], mut state: u8) -> u8 {
    for &byte in input {
        state = table[state as usize * 256 + byte as usize];
    }
    state
}

fn main() {
    let noise = |i: u64| ((i * i).wrapping_mul(0x9e3779b97f4a7c15) >> 56) as u8;
    let table: Vec<u8> = (0..65536).map(noise).collect();
    let input: Vec<u8> = (70000..100000).map(noise).collect();
    let mut state = 0;
    let start = Instant::now();
    while start.elapsed().as_secs() < 1 {
        state = run_automaton(&table, &input, state);
    }
    println!("{state}");
}
