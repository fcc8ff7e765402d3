//! The performance counters that HotSpot shares in `/tmp/hsperfdata_USER/PID`, as `jps` reads them.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::paths::{READ, list, open_at, ordinary};
use super::process::Jvm;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
/// The most that `-XX:PerfDataMemorySize` takes.
const MAX_SIZE: u64 = 2 << 20;

/// It is empty for a JVM that shares none.
pub(super) struct Counters(Vec<u8>);

impl Counters {
    pub(super) fn of(jvm: &Jvm) -> Self {
        let read = || {
            let (tmp, maps) = (jvm.open_folder(Path::new("/tmp")).ok()?, jvm.maps());
            // A killed JVM with the same id may have left its file behind.
            let is_mapped = |name: &str| {
                maps.as_ref().is_none_or(|maps| maps.contains(&format!("/{name}/{}\n", jvm.own_pid)))
            };
            let find = || {
                let names =
                    list(&tmp)?.into_iter().filter(|name| name.starts_with("hsperfdata_") && is_mapped(name));
                let open = |name| ordinary(open_at(open_at(&tmp, name, READ, 0)?, &jvm.own_pid, READ, 0)?);
                let mut files = names.flat_map(open);
                Ok(files.find(|file| file.metadata().is_ok_and(|file| file.uid() == jvm.user.uid.as_raw())))
            };
            let mut bytes = Vec::new();
            jvm.user.run(find).ok()??.take(MAX_SIZE).read_to_end(&mut bytes).ok()?;
            Some(bytes)
        };
        Self(read().unwrap_or_default())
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
