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

    /// Whether the JVM has done all that comes before `main`. `None` if it shares no counters, or none yet.
    #[cfg(target_os = "linux")]
    pub(super) fn has_started(&self) -> Option<bool> {
        let is_set = |time: &[u8]| time.iter().any(|&byte| byte != 0);
        self.0.starts_with(&MAGIC).then(|| self.value("sun.rt.createVmEndTime").is_some_and(is_set))
    }

    /// The value of a counter that holds text.
    pub(super) fn text(&self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(until_nul(self.value(name)?)).into_owned())
    }

    /// The bytes from a counter's value to the end of its entry.
    fn value(&self, name: &str) -> Option<&[u8]> {
        let bytes = Some(&self.0).filter(|bytes| bytes.starts_with(&MAGIC))?;
        let decode = if *bytes.get(4)? == 0 { u32::from_be_bytes } else { u32::from_le_bytes };
        let number = |bytes: &[u8], at: usize| Some(decode(*bytes.get(at..)?.first_chunk()?) as usize);
        // The head has the offset of the first entry, and their number.
        let mut rest = bytes.get(number(bytes, 24)?..)?;
        for _ in 0..number(bytes, 28)? {
            // An entry has its length, and the offsets of its name and its value.
            let (entry, later) = rest.split_at_checked(number(rest, 0)?)?;
            let from = |at| entry.get(number(entry, at)?..);
            if until_nul(from(4)?) == name.as_bytes() {
                return from(16);
            }
            rest = later;
        }
        None
    }
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}
