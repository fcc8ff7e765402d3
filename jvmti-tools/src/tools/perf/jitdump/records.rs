//! The file's layout, which Linux describes in `tools/perf/Documentation/jitdump-specification.txt`.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{env, io, process};

use jvmti_agent::prelude::*;
use memmap2::{Mmap, MmapOptions};
use rustix::thread::gettid;
use rustix::time::{ClockId, clock_gettime};

use super::lines::{self, Line};
use crate::lock::lock;
use crate::output::{Layout, Stream};
use crate::tool::Started;
use crate::tools::perf::recorder::{Format, Recorder};
use crate::tools::perf::{create_afresh, names, rehearse};

const MAGIC: u32 = 0x4A69_5444;
const VERSION: u32 = 1;
const FILE_HEADER_SIZE: u32 = 40;
const RECORD_HEADER_SIZE: usize = 16;
const CODE_LOAD: u32 = 0;
const DEBUG_INFO: u32 = 2;

/// `perf inject` names a file after each index, so none is used twice in a process.
static NEXT_INDEX: AtomicU64 = AtomicU64::new(0);
/// The latest file stays mapped, also after a stop, for a `perf record` that starts later.
static MARKER: Mutex<Option<Mmap>> = Mutex::new(None);

pub(super) fn create(jvmti: &Jvmti, path: PathBuf) -> Result<Started> {
    mark(&rehearse(&path)?).map_err(|error| {
        let path = path.display();
        Error::msg(format!(
            "cannot map {path} as executable, which perf needs: {error}; is it mounted noexec?"
        ))
    })?;
    let layout = Layout { header: header(), trailer: b"", create: create_marked };
    Recorder::start(jvmti, Records, Stream::fixed(path, layout)?)
}

fn create_marked(path: &Path) -> io::Result<File> {
    let file = create_afresh(path)?;
    *lock(&MARKER) = Some(mark(&file)?);
    Ok(file)
}

/// `perf record` learns of the file by seeing it mapped as code.
#[allow(unsafe_code)]
fn mark(file: &File) -> io::Result<Mmap> {
    // SAFETY: the mapping is never read or run, so it does not matter what happens to the file.
    unsafe { MmapOptions::new().len(FILE_HEADER_SIZE as usize).map_exec(file) }
}

fn header() -> Vec<u8> {
    let elf_machine = match env::consts::ARCH {
        "x86" => 3,
        "powerpc64" => 21,
        "s390x" => 22,
        "arm" => 40,
        "x86_64" => 62,
        "aarch64" => 183,
        "riscv64" => 243,
        "loongarch64" => 258,
        _ => 0,
    };
    let (padding, flags) = (0, 0);
    let mut header = Vec::new();
    header.extend(
        [MAGIC, VERSION, FILE_HEADER_SIZE, elf_machine, padding, process::id()]
            .map(u32::to_ne_bytes)
            .as_flattened(),
    );
    header.extend([now(), flags].map(u64::to_ne_bytes).as_flattened());
    header
}

/// Nanoseconds on the clock of `perf record -k mono`.
fn now() -> u64 {
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

#[derive(Debug)]
struct Records;

impl Format for Records {
    fn method(&self, event: &CompiledMethodLoad, code: Range<usize>) -> Vec<u8> {
        let (time, mut out) = (now(), Vec::new());
        // The lines come before their code.
        debug_info(&mut out, time, code.start, &lines::of(event, code.clone()));
        code_load(
            &mut out,
            time,
            code.start,
            &names::method(event.jvmti(), event.method()),
            &or_zeros(event.copy_code(), &code),
        );
        out
    }

    fn stub(&self, event: &DynamicCodeGenerated, code: Range<usize>, name: &str) -> Vec<u8> {
        let mut out = Vec::new();
        code_load(&mut out, now(), code.start, name, &or_zeros(event.copy_code(), &code));
        out
    }
}

/// Where the VM's code cannot be read, its symbol still needs its size.
fn or_zeros(mut copy: Vec<u8>, code: &Range<usize>) -> Vec<u8> {
    copy.resize(code.len(), 0);
    copy
}

fn debug_info(out: &mut Vec<u8>, time: u64, address: usize, lines: &[(Range<usize>, Line)]) {
    let Some((last, last_line)) = lines.last() else { return };
    let mut body = [address as u64, lines.len() as u64 + 1].map(u64::to_ne_bytes).concat();
    // An entry reaches to the next, so the last range needs one at its end.
    for (start, line) in lines.iter().map(|(range, line)| (range.start, line)).chain([(last.end, last_line)])
    {
        let column = 0;
        body.extend((start as u64).to_ne_bytes());
        body.extend([line.number, column].map(u32::to_ne_bytes).as_flattened());
        body.extend(line.file.as_bytes());
        body.push(0);
    }
    record(out, DEBUG_INFO, time, &[&body]);
}

fn code_load(out: &mut Vec<u8>, time: u64, address: usize, name: &str, code: &[u8]) {
    let ids = [process::id(), gettid().as_raw_nonzero().get().cast_unsigned()].map(u32::to_ne_bytes);
    let index = NEXT_INDEX.fetch_add(1, Relaxed);
    let place = [address as u64, address as u64, code.len() as u64, index].map(u64::to_ne_bytes);
    record(out, CODE_LOAD, time, &[ids.as_flattened(), place.as_flattened(), name.as_bytes(), &[0], code]);
}

/// A record too long for its size field is also too long for the stream, which drops it.
fn record(out: &mut Vec<u8>, kind: u32, time: u64, parts: &[&[u8]]) {
    let size = RECORD_HEADER_SIZE + parts.iter().map(|part| part.len()).sum::<usize>();
    out.extend([kind, size as u32].map(u32::to_ne_bytes).as_flattened());
    out.extend(time.to_ne_bytes());
    parts.iter().for_each(|part| out.extend_from_slice(part));
}
