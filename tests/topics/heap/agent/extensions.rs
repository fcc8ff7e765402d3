//! HotSpot's extensions.

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::{ErrorCode, ParamKind, ParamType};

use crate::{Check, code, field};

pub(crate) const CHECKS: &[(&str, Check)] = &[("listing", listing), ("carriers", carriers)];

fn listing(jvmti: &Jvmti, _: &mut Env<'_>) -> Result<()> {
    let (functions, events) = (jvmti.extension_functions()?, jvmti.extension_events()?);
    let function = |name| functions.iter().find(|function| function.id().ends_with(name));
    let unloading = function("IsClassUnloadingEnabled").unwrap();
    assert!(unloading.description().contains("unloading") && unloading.as_raw().is_some());
    assert_eq!(unloading.errors(), []);
    let [param] = unloading.params() else { panic!("{unloading:?}") };
    assert_eq!((param.name(), param.is_nullable()), ("IsClassUnloadingEnabled", false));
    assert_eq!((param.kind(), param.base_type()), (ParamKind::OUT, ParamType::JBOOLEAN));
    assert_eq!((param.kind().as_raw(), format!("{:?}", param.kind())), (96, "OUT".to_owned()));
    let errors = function("GetCarrierThread").map(|function| function.errors());
    let expected = [ErrorCode::MUST_POSSESS_CAPABILITY, ErrorCode::INVALID_THREAD];
    assert_eq!(errors, (jvmti.version().jdk() >= 21).then_some(&expected[..]));

    let unload = events.iter().find(|event| event.id() == "com.sun.hotspot.events.ClassUnload").unwrap();
    assert!(unload.index() == 49 && unload.description().contains("UNLOAD"), "{unload:?}");
    println!("unload {:?}", unload.params().iter().map(|param| param.base_type()).collect::<Vec<_>>());
    Ok(())
}

fn carriers(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let current = JThread::null();
    let has_them = jvmti.version().jdk() >= 21;
    let refusal = if has_them { ErrorCode::MUST_POSSESS_CAPABILITY } else { ErrorCode::NOT_AVAILABLE };
    assert_eq!(code(jvmti.virtual_thread(env, &current)), refusal);
    assert_eq!(code(jvmti.carrier_thread(env, &current)), refusal);
    if !has_them {
        return Ok(());
    }
    jvmti.add_capabilities(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
    let (spinning, parked) = (field(env, "spinning")?, field(env, "parked")?);
    let (spinning, parked) =
        (env.cast_local::<JThread<'_>>(spinning)?, env.cast_local::<JThread<'_>>(parked)?);
    let carrier = jvmti.carrier_thread(env, &spinning)?.unwrap();
    assert!(jvmti.thread_name(&carrier)?.starts_with("ForkJoinPool"));
    let mounted = jvmti.virtual_thread(env, &carrier)?.unwrap();
    assert!(env.is_same_object(&mounted, &spinning)?);
    assert!(jvmti.carrier_thread(env, &parked)?.is_none() && jvmti.virtual_thread(env, &current)?.is_none());
    assert_eq!(code(jvmti.carrier_thread(env, &current)), ErrorCode::INVALID_THREAD);
    assert_eq!(code(jvmti.virtual_thread(env, &spinning)), ErrorCode::INVALID_THREAD);
    let unstarted = env.new_object(jni_str!("java/lang/Thread"), jni_sig!("()V"), &[])?;
    let unstarted = env.cast_local::<JThread<'_>>(unstarted)?;
    assert_eq!(code(jvmti.virtual_thread(env, &unstarted)), ErrorCode::THREAD_NOT_ALIVE);
    Ok(())
}
