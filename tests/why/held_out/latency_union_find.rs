// expect: memory_latency latency_union_find::find_root
// Each step towards a root reads a random entry of 192 MiB.
use std::time::Instant;

fn find_root(parents: &[u64], mut node: usize) -> usize {
    while parents[node] != 1 {
        node = parents[node] as usize;
    }
    node
}

fn main() {
    const NODES: usize = 24 << 20;
    let mut parents = vec![1u64; NODES];
    let mut state = 1u64;
    let start = Instant::now();
    while start.elapsed().as_millis() < 1200 {
        let mut edges = 0;
        while edges < 1000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            let a = find_root(&parents, (state >> 38) as usize % NODES);
            let b = find_root(&parents, (state >> 12) as u32 as usize % NODES);
            if a != b {
                parents[a] = b as u64;
            }
            edges += 1;
        }
    }
    println!("{}", find_root(&parents, 7));
}
