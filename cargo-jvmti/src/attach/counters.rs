//! The performance counters that HotSpot shares in the file `hsperfdata_USER/PID`, as `jps` reads them.

use std::io::Read;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
/// The most that `-XX:PerfDataMemorySize` takes.
const MAX_SIZE: u64 = 2 << 20;

/// It is empty for a JVM that shares none.
#[derive(Default)]
pub(super) struct Counters(Vec<u8>);

impl Counters {
    pub(super) fn read(file: impl Read) -> Option<Self> {
        let mut bytes = Vec::new();
        file.take(MAX_SIZE).read_to_end(&mut bytes).ok().map(|_| Self(bytes))
    }

    /// If there are no counters, the JVM's command line has to tell.
    pub(super) fn refuses_attach(&self, arguments: &[Vec<u8>]) -> bool {
        match self.text("sun.rt.jvmCapabilities") {
            Some(digits) => digits.starts_with('0'),
            None => arguments.iter().any(|argument| argument == b"-XX:+DisableAttachMechanism"),
        }
    }

    /// The value of a counter that holds text.
    pub(super) fn text(&self, name: &str) -> Option<String> {
        let bytes = Some(&self.0).filter(|bytes| bytes.starts_with(&MAGIC))?;
        let decode = if *bytes.get(4)? == 0 { u32::from_be_bytes } else { u32::from_le_bytes };
        let number = |bytes: &[u8], at: usize| Some(decode(*bytes.get(at..)?.first_chunk()?) as usize);
        // The head has the offset of the first entry, and their number.
        let mut rest = bytes.get(number(bytes, 24)?..)?;
        for _ in 0..number(bytes, 28)? {
            // An entry has its length, and the offsets of its name and its value.
            let (entry, later) = rest.split_at_checked(number(rest, 0)?)?;
            let text = |at| entry.get(number(entry, at)?..)?.split(|&byte| byte == 0).next();
            if text(4)? == name.as_bytes() {
                return Some(String::from_utf8_lossy(text(16)?).into_owned());
            }
            rest = later;
        }
        None
    }
}
