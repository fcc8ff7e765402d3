//! Capabilities, properties, search paths and the like.

use std::cell::Cell;

use jvmti_agent::{EventId, LocationFormat, VerboseFlag};

use super::*;

pub(crate) fn at_load(jvmti: &Jvmti) -> Result<()> {
    assert_eq!(jvmti.vm_kind(), jvmti_agent::VmKind::HotSpot);
    jvmti.set_system_property("changed", "after")?;
    jvmti.set_system_property("bytes", b"\xff\xfe")?;
    refused(jvmti.set_system_property("no.such", "x"), ErrorCode::NOT_AVAILABLE, "cannot set `no.such`");
    refused(
        jvmti.set_system_property("changed", "a\0b"),
        ErrorCode::ILLEGAL_ARGUMENT,
        "value `a\\x00b` contains a NUL",
    );
    refused(jvmti.retransform_classes(&[]), ErrorCode::WRONG_PHASE, "it works in the live phase");
    jvmti.add_to_system_class_loader_search("at-load")
}

pub(crate) fn capabilities(jvmti: &Jvmti, _: &mut Env<'_>) -> Result<()> {
    let wanted = Capabilities::TAG_OBJECTS;
    assert!(jvmti.potential_capabilities()?.contains(wanted) && !jvmti.capabilities()?.contains(wanted));
    let impossible = jvmti.add_capabilities(wanted | Capabilities::POP_FRAME);
    refused(impossible, ErrorCode::NOT_AVAILABLE, "is only granted at start-up");
    assert!(!jvmti.capabilities()?.contains(wanted));
    jvmti.add_capabilities(wanted)?;
    assert!(jvmti.capabilities()?.contains(wanted));
    jvmti.relinquish_capabilities(wanted)?;
    assert!(!jvmti.capabilities()?.contains(wanted));
    Ok(())
}

pub(crate) fn properties(jvmti: &Jvmti, _: &mut Env<'_>) -> Result<()> {
    let all = jvmti.system_properties()?;
    assert!(all.contains(&b"java.home".to_vec()) && all.contains(&b"changed".to_vec()));
    assert_eq!(jvmti.system_property("bytes")?, Some(vec![0xff, 0xfe]));
    assert_eq!(jvmti.system_property("no.such")?, None);
    assert!(jvmti.system_property("java.class.path")?.expect("a class path").ends_with(b"at-load"));
    refused(jvmti.system_property("bytes\0"), ErrorCode::ILLEGAL_ARGUMENT, "contains a NUL");
    refused(jvmti.set_system_property("changed", "late"), ErrorCode::WRONG_PHASE, "SetSystemProperty");
    Ok(())
}

pub(crate) fn search(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    subject(env, "writeJars")?;
    jvmti.add_to_bootstrap_class_loader_search("InBoot.jar")?;
    // This runs Java, which a thread of Rust's own must be attached for.
    std::thread::scope(|scope| {
        scope.spawn(|| jvmti.add_to_system_class_loader_search("InSystem.jar")).join()
    })
    .unwrap()?;
    let (boot, system) = (find(env, "InBoot")?, find(env, "InSystem")?);
    assert!(jvmti.class_loader(env, &boot)?.is_none() && jvmti.class_loader(env, &system)?.is_some());
    for (path, reason) in [("missing.jar", "cannot search `missing.jar`"), ("InBoot.jar\0", "contains a NUL")]
    {
        refused(jvmti.add_to_bootstrap_class_loader_search(path), ErrorCode::ILLEGAL_ARGUMENT, reason);
        refused(jvmti.add_to_system_class_loader_search(path), ErrorCode::ILLEGAL_ARGUMENT, reason);
    }
    Ok(())
}

pub(crate) fn settings(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    assert_eq!(jvmti.location_format()?, LocationFormat::BYTECODE_INDEX);
    assert_eq!(jvmti.error_name(ErrorCode::WRONG_PHASE)?, "JVMTI_ERROR_WRONG_PHASE");
    for number in [1, 4242, u32::MAX] {
        refused(jvmti.error_name(ErrorCode::from_raw(number)), ErrorCode::ILLEGAL_ARGUMENT, "GetErrorName");
    }
    for (on, class) in [(true, "java/util/zip/Adler32"), (false, "java/util/zip/DataFormatException")] {
        for flag in [VerboseFlag::Class, VerboseFlag::Gc, VerboseFlag::Jni, VerboseFlag::Other] {
            jvmti.set_verbose_flag(flag, on)?;
        }
        find(env, class)?;
    }
    // JDK 8 logs a line in pieces, so the next one of ours could start in the middle of it.
    println!();
    Ok(())
}

thread_local! {
    static REPLAYED: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn generated_events(jvmti: &Jvmti, _: &mut Env<'_>) -> Result<()> {
    refused(jvmti.generate_events(EventId::CLASS_LOAD), ErrorCode::ILLEGAL_ARGUMENT, "not ClassLoad");
    let needed = Capabilities::GENERATE_COMPILED_METHOD_LOAD_EVENTS;
    let compiled = || jvmti.generate_events(EventId::COMPILED_METHOD_LOAD);
    refused(compiled(), ErrorCode::MUST_POSSESS_CAPABILITY, &needed.to_string());
    jvmti.add_capabilities(needed)?;
    compiled()?;
    jvmti.enable_event(EventId::DYNAMIC_CODE_GENERATED, None)?;
    jvmti.generate_events(EventId::DYNAMIC_CODE_GENERATED)?;
    assert!(REPLAYED.get() > 0);
    jvmti.disable_event(EventId::DYNAMIC_CODE_GENERATED, None)
}

pub(crate) struct Replay;

#[jvmti_listener]
impl Replay {
    #[jvmti_event(manual)]
    fn generated(&self, event: &DynamicCodeGenerated) {
        if REPLAYED.replace(REPLAYED.get() + 1) == 0 {
            println!(
                "replay: {}",
                event.jvmti().generate_events(EventId::DYNAMIC_CODE_GENERATED).unwrap_err()
            );
            println!(
                "search: {}",
                event.jvmti().add_to_system_class_loader_search("InSystem.jar").unwrap_err()
            );
        }
    }
}
