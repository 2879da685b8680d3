// expect: system_calls calls_byte_reads::read_record
// A File has no buffer, so each byte costs a system call.
use std::fs::File;
use std::io::Read;
use std::time::Instant;

fn read_record(file: &mut File) -> usize {
    file.bytes().take(1000).filter(|byte| byte.is_ok()).count()
}

fn main() {
    let mut file = File::open("/dev/zero").unwrap();
    let start = Instant::now();
    while start.elapsed().as_secs() < 1 {
        assert_eq!(read_record(&mut file), 1000);
    }
}
