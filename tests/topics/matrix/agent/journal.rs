//! A file with each column's latest cell, which outlives a crash.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::sync::Mutex;

const WIDTH: usize = 200;

/// The lock is never held across a call into the JVM, so a restricted event may wait for it.
pub(crate) struct Journal(Mutex<File>);

impl Journal {
    pub(crate) fn create(path: &str) -> std::io::Result<Self> {
        File::create(path).map(|file| Self(Mutex::new(file)))
    }

    pub(crate) fn write(&self, line: usize, text: &str) {
        let mut padded = [b' '; WIDTH];
        padded[..text.len()].copy_from_slice(text.as_bytes());
        padded[WIDTH - 1] = b'\n';
        let mut file = self.0.lock().unwrap();
        file.seek(SeekFrom::Start((line * WIDTH) as u64)).and_then(|_| file.write_all(&padded)).unwrap();
    }
}
