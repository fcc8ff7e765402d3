//! Reads the two files back.

use std::fs::{self, File};
use std::ops::Range;
use std::path::Path;

use blazesym::symbolize::source::{Process, Source};
use blazesym::symbolize::{Input, Symbolizer};
use linux_perf_data::jitdump::{JitDumpReader, JitDumpRecord};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol {
    pub(crate) code: Range<u64>,
    pub(crate) name: String,
}

pub(crate) fn map(path: &Path) -> Vec<Symbol> {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.ends_with('\n'), "the last line is cut");
    let symbol = |line: &str| {
        let [start, size, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("`{line}`") };
        let [start, size] = [start, size].map(|hex| u64::from_str_radix(hex, 16).unwrap());
        assert!(size > 0 && !name.is_empty(), "`{line}`");
        Symbol { code: start..start + size, name: name.to_owned() }
    };
    text.lines().map(symbol).collect()
}

/// What blazesym finds at an address of a running process. It refuses a map with a bad line.
pub(crate) fn look_up(pid: u32, address: u64) -> String {
    let source = Source::Process(Process::new(pid.into()));
    let symbolizer = Symbolizer::new();
    let found = symbolizer.symbolize_single(&source, Input::AbsAddr(address)).unwrap();
    found.into_sym().expect("a symbol").name.into_owned()
}

#[derive(Debug, Default)]
pub(crate) struct Dump {
    pub(crate) symbols: Vec<Symbol>,
    /// The symbol's name, and `file:line`.
    pub(crate) lines: Vec<(String, String)>,
}

pub(crate) fn dump(folder: &Path, pid: u32) -> Dump {
    let path = folder.join(format!("jit-{pid}.dump"));
    let mut reader = JitDumpReader::new(File::open(&path).unwrap()).unwrap();
    let header = reader.header().clone();
    assert_eq!((header.pid, header.version), (pid, 1));
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    let (mut dump, mut lines, mut indexes) = (Dump::default(), Vec::new(), Vec::new());
    while let Some(record) = reader.next_record().unwrap() {
        assert!(record.timestamp >= header.timestamp);
        match record.parse().unwrap() {
            JitDumpRecord::CodeDebugInfo(info) => lines.extend(info.entries.iter().map(|entry| {
                (entry.code_addr, format!("{}:{}", text(&entry.file_path.as_slice()), entry.line))
            })),
            JitDumpRecord::CodeLoad(load) => {
                let code = load.code_addr..load.code_addr + load.code_bytes.len() as u64;
                let name = text(&load.function_name.as_slice());
                for (address, line) in lines.drain(..) {
                    assert!((code.start..=code.end).contains(&address), "{line} is outside {name}");
                    dump.lines.push((name.clone(), line));
                }
                indexes.push(load.code_index);
                dump.symbols.push(Symbol { code, name });
            }
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(reader.next_record_offset(), fs::metadata(path).unwrap().len(), "the last record is cut");
    indexes.sort_unstable();
    assert!(indexes.is_sorted_by(|a, b| a < b), "an index is used twice");
    dump
}

pub(crate) fn count(symbols: &[Symbol], name: &str) -> usize {
    symbols.iter().filter(|symbol| symbol.name == name).count()
}
