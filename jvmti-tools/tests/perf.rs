//! `perfmap` and `jitdump`, embedded in an agent, on events that HotSpot seldom or never sends.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::{fs, process};

use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;
use jvmti_agent::{EventId, VmKind};
use jvmti_tools::{JitDump, PerfMap};

#[derive(Listener)]
struct Embedded(Option<PerfMap>, Option<JitDump>);

impl Agent for Embedded {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let (jvmti, options) = (vm.jvmti(), vm.options());
        Ok(Self(PerfMap::from_options(jvmti, options)?, JitDump::from_options(jvmti, options)?))
    }
}

#[test]
fn code_without_inline_records_is_recorded_whole_once_for_each_life() -> Result<()> {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("perf-{}", process::id()));
    fs::create_dir_all(&dir)?;
    let vm = TestVm::new();
    let agent = vm.load::<Embedded>(&format!("perfmap='{0}/map',inline,jitdump='{0}'", dir.display()))?;
    vm.start();

    let class = vm.class("a.B");
    let [first, second] = ["first", "second"].map(|name| vm.method(class, name, "()V"));
    let code = b"machine code";
    let address = code.as_ptr().addr();
    vm.dynamic_code_generated("", code);
    vm.dynamic_code_generated("", code);
    vm.dynamic_code_generated("empty", &[]);
    vm.compiled_method_load(first, &[], &[]);
    vm.compiled_method_load(first, code, &[]);
    vm.compiled_method_load(first, code, &[]);
    // A replay shows the second method before the first one's unload arrives.
    vm.compiled_method_load(second, code, &[]);
    vm.compiled_method_unload(first, address);
    vm.compiled_method_load(second, code, &[]);
    vm.compiled_method_unload(second, address);
    vm.compiled_method_load(second, code, &[]);
    vm.compiled_method_unload(second, address);
    vm.dynamic_code_generated("", code);

    agent.reattach("stop")?;
    for event in
        [EventId::COMPILED_METHOD_LOAD, EventId::COMPILED_METHOD_UNLOAD, EventId::DYNAMIC_CODE_GENERATED]
    {
        assert!(!agent.is_enabled(event), "{event}");
    }
    let names = ["[stub]", "a.B.first", "a.B.second", "a.B.second", "[stub]"];
    assert_eq!(
        fs::read_to_string(dir.join("map"))?,
        names.map(|name| format!("{address:x} c {name}\n")).concat()
    );
    let dump = fs::read(dir.join(format!("jit-{}.dump", process::id())))?;
    assert_eq!(dump.windows(code.len()).filter(|bytes| bytes == code).count(), names.len());
    Ok(fs::remove_dir_all(dir)?)
}

#[test]
fn code_that_cannot_be_read_keeps_its_name_and_size() -> Result<()> {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("perf-openj9-{}", process::id()));
    fs::create_dir_all(&dir)?;
    let vm = TestVm::posing_as(VmKind::OpenJ9);
    let agent = vm.load::<Embedded>(&format!("jitdump='{}'", dir.display()))?;
    vm.start();
    vm.compiled_method_load(vm.method(vm.class("a.B"), "run", "()V"), &[1; 100], &[]);
    agent.reattach("stop")?;

    let dump = fs::read(dir.join(format!("jit-{}.dump", process::id())))?;
    let expected = [&b"a.B.run\0"[..], &[0; 100]].concat();
    assert!(dump.windows(expected.len()).any(|bytes| bytes == expected));
    Ok(fs::remove_dir_all(dir)?)
}
