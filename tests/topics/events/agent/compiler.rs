//! The events of `ProvokeCompiler`.

use std::sync::Mutex;

use jvmti_agent::prelude::*;
use jvmti_agent::{Frame, MethodName};

#[derive(Default)]
pub(crate) struct Compiler {
    /// Each compilation of `outer`, and its address.
    loaded: Mutex<Vec<(MethodId, MethodName, usize)>>,
}

#[jvmti_listener]
impl Compiler {
    #[jvmti_event]
    fn load(&self, event: &CompiledMethodLoad) {
        // The event is queued, so a class may be gone by the time that it is named.
        let Ok(method) = event.jvmti().method_name(event.method()) else { return };
        if method.to_string() != "ProvokeCompiler$Subject.outer" {
            return;
        }
        self.loaded.lock().unwrap().push((event.method(), method.clone(), event.code_address()));

        let code = event.code_address()..=event.code_address() + event.code_size();
        let records: Vec<_> = event.inline_records().collect();
        let deepest = records.iter().max_by_key(|record| record.frames().len());
        let frames =
            deepest.into_iter().flat_map(|record| record.frames()).map(|frame| place(event.jvmti(), frame));
        let Ok(frames) = frames.collect::<Result<Vec<_>>>() else { return };
        say!(
            "CompiledMethodLoad {method} inlined={} records_in_code={} ascending={} end_in_method={} map_in_code={} map_has_call={} range_has_call={}",
            frames.join("<"),
            records.iter().all(|record| code.contains(&record.address())),
            records.is_sorted_by_key(|record| record.address()),
            records
                .iter()
                .all(|record| record.frames().last().is_some_and(|frame| frame.method() == event.method())),
            event.map().iter().all(|entry| code.contains(&entry.address())),
            event.map().iter().any(|entry| entry.location() == 4),
            range_has_call(event),
        );
    }

    #[jvmti_event]
    fn unload(&self, event: &CompiledMethodUnload) {
        let loaded = self.loaded.lock().unwrap();
        if let Some((id, method, _)) = loaded.iter().find(|(id, ..)| *id == event.method()) {
            let same_address = loaded.contains(&(*id, method.clone(), event.code_address()));
            say!("CompiledMethodUnload {method} same_address={same_address}");
        }
    }

    #[jvmti_event]
    fn generated(&self, event: &DynamicCodeGenerated) {
        if event.name().to_str() == "Interpreter" {
            // No code is mapped as low as the interpreter is long, so this tells the two numbers apart.
            let plausible = (10_000..event.code_address().min(10_000_000)).contains(&event.code_size());
            say!("DynamicCodeGenerated {} plausible_range={plausible}", event.name());
        }
    }
}

/// Whether the call that is not inlined is the last instruction of a range that has its bytecode index, and the map
/// has the same ends.
fn range_has_call(event: &CompiledMethodLoad) -> bool {
    let (code, ranges) = (event.copy_code(), event.location_ranges());
    let ends_in_call = |bytes: &[u8]| match std::env::consts::ARCH {
        "x86" | "x86_64" => matches!(bytes, [.., 0xe8, _, _, _, _]),
        "aarch64" => matches!(bytes, [.., _, _, _, 0x94..=0x97]),
        other => panic!("no call instruction is known for {other}"),
    };
    let bytes = |range: &std::ops::Range<usize>| {
        &code[range.start - event.code_address()..range.end - event.code_address()]
    };
    let is_in_map = |end, location| {
        event.map().iter().any(|entry| (entry.address(), entry.location()) == (end, location))
    };
    ranges.iter().any(|(range, location)| *location == 4 && ends_in_call(bytes(range)))
        && ranges.iter().all(|(range, location)| is_in_map(range.end, *location))
}

fn place(jvmti: &Jvmti, frame: Frame) -> Result<String> {
    Ok(format!("{}@{}", jvmti.method_name(frame.method())?.name(), frame.location()))
}
