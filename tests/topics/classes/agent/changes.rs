//! Redefinition, prefixes, breakpoints and watches.

use super::*;

fn class_file(jvmti: &Jvmti, name: &str) -> Result<Vec<u8>> {
    let folder = String::from_utf8(jvmti.system_property("subjects")?.expect("the folder"))?;
    Ok(std::fs::read(format!("{folder}/{name}.class"))?)
}

fn next_version(mut bytes: Vec<u8>) -> Vec<u8> {
    let at = bytes.windows(9).position(|window| window == b"version 0").expect("the mark");
    bytes[at + 8] = b'1';
    bytes
}

fn text(env: &mut Env<'_>, class: &JClass<'_>) -> Result<String> {
    let text = env.call_static_method(class, jni_str!("text"), jni_sig!("()Ljava/lang/String;"), &[])?.l()?;
    Ok(env.cast_local::<JString<'_>>(text)?.to_string())
}

pub(crate) fn redefinition(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (redefined, retransformed) = (find(env, "Subjects$Redefined")?, find(env, "Subjects$Retransformed")?);
    let bytes = next_version(class_file(jvmti, "Subjects$Redefined")?);
    let redefine = |bytes: &[u8]| jvmti.redefine_classes(&[(&redefined, bytes)]);
    refused(
        redefine(&bytes),
        ErrorCode::MUST_POSSESS_CAPABILITY,
        &Capabilities::REDEFINE_CLASSES.to_string(),
    );
    jvmti.add_capabilities(Capabilities::REDEFINE_CLASSES)?;
    refused(redefine(&[]), ErrorCode::INVALID_CLASS_FORMAT, "RedefineClasses");
    refused(redefine(&bytes[..40]), ErrorCode::INVALID_CLASS_FORMAT, "RedefineClasses");
    refused(
        jvmti.redefine_classes(&[(&find(env, "Subjects$Base")?, &bytes)]),
        ErrorCode::NAMES_DONT_MATCH,
        "RedefineClasses",
    );
    let again = find(env, "Subjects$Redefined")?;
    let twice = jvmti.redefine_classes(&[(&redefined, &bytes), (&again, &bytes)]);
    refused(twice, ErrorCode::ILLEGAL_ARGUMENT, "Subjects$Redefined is listed twice");
    for class in [find(env, "[I")?, subject_class(env, "primitive")?, subject_class(env, "lambda")?] {
        assert!(!jvmti.is_modifiable_class(&class)?);
        let reason = format!("{} cannot be modified", jvmti.class_name(&class)?);
        refused(jvmti.redefine_classes(&[(&class, &bytes)]), ErrorCode::UNMODIFIABLE_CLASS, &reason);
        refused(jvmti.retransform_classes(&[&retransformed, &class]), ErrorCode::UNMODIFIABLE_CLASS, &reason);
    }
    jvmti.redefine_classes(&[])?;
    jvmti.retransform_classes(&[])?;

    assert!(jvmti.is_modifiable_class(&redefined)?);
    assert_eq!([text(env, &redefined)?, text(env, &retransformed)?], ["version 0"; 2]);
    redefine(&bytes)?;
    jvmti.retransform_classes(&[&retransformed, &subject_class(env, "unprepared")?])?;
    assert_eq!([text(env, &redefined)?, text(env, &retransformed)?], ["version 1"; 2]);
    Ok(())
}

pub(crate) fn prefixes(jvmti: &Jvmti, _: &mut Env<'_>) -> Result<()> {
    let call = |name: &str| {
        jvmti.with_jni(|env| {
            let class = find(env, "Subjects$Natives")?;
            Ok(env.call_static_method(class, JNIString::new(name), jni_sig!("()I"), &[])?.i()?)
        })
    };
    let is_unbound = |name| call(name).is_err_and(|error| error.to_string().contains("UnsatisfiedLinkError"));
    let needed = Capabilities::SET_NATIVE_METHOD_PREFIX;
    refused(
        jvmti.set_native_method_prefix(Some("a_")),
        ErrorCode::MUST_POSSESS_CAPABILITY,
        &needed.to_string(),
    );
    jvmti.add_capabilities(needed)?;
    refused(jvmti.set_native_method_prefix(Some("a\0")), ErrorCode::ILLEGAL_ARGUMENT, "contains a NUL");
    refused(jvmti.set_native_method_prefixes(&["a_", "\0"]), ErrorCode::ILLEGAL_ARGUMENT, "contains a NUL");
    refused(jvmti.set_native_method_prefixes(&["a_"; 17]), ErrorCode::ILLEGAL_ARGUMENT, "more than 16");
    jvmti.set_native_method_prefix(Some("a_"))?;
    jvmti.set_native_method_prefix(None)?;
    assert!(is_unbound("one"));
    jvmti.set_native_method_prefix(Some("a_"))?;
    assert_eq!(call("one")?, 1);
    assert!(is_unbound("two"));
    jvmti.set_native_method_prefixes(&["a_", "b_"])?;
    assert_eq!(call("two")?, 2);
    jvmti.set_native_method_prefixes(&[])
}

/// Leaves a breakpoint and two watches for `main` to run into.
pub(crate) fn breakpoints_and_watches(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (shape, subjects) = (find(env, "Subjects$Shape")?, find(env, "Subjects")?);
    let set = |name, location| jvmti.set_breakpoint(method(jvmti, &shape, name)?, location);
    refused(set("outside", 0), ErrorCode::NATIVE_METHOD, "Subjects$Shape.outside is native");
    refused(set("blank", 0), ErrorCode::INVALID_LOCATION, "Subjects$Shape.blank is abstract");
    for location in [-1, 1, 2, 4, i64::MAX] {
        refused(set("big", location), ErrorCode::INVALID_LOCATION, "no instruction of Subjects$Shape.big");
    }
    set("big", 3)?;
    refused(set("big", 3), ErrorCode::DUPLICATE, "SetBreakpoint");
    let clear = |name, location| jvmti.clear_breakpoint(method(jvmti, &shape, name)?, location);
    clear("big", 3)?;
    refused(clear("big", 1), ErrorCode::NOT_FOUND, "ClearBreakpoint");
    refused(clear("outside", 0), ErrorCode::INVALID_LOCATION, "ClearBreakpoint");

    let watched = field(jvmti, &subjects, "watched")?;
    refused(
        jvmti.clear_field_access_watch(&subjects, watched),
        ErrorCode::NOT_FOUND,
        "ClearFieldAccessWatch",
    );
    jvmti.set_field_access_watch(&subjects, watched)?;
    jvmti.set_field_modification_watch(&subjects, watched)?;
    jvmti.set_breakpoint(method(jvmti, &subjects, "stop")?, 0)
}

pub(crate) struct Changes;

#[jvmti_listener]
impl Changes {
    #[jvmti_event]
    fn hook(&self, event: &ClassFileLoadHook) -> Result<()> {
        let Some(class) = event.class_being_redefined() else { return Ok(()) };
        if event.jvmti().class_name(class)? == "Subjects$Retransformed" {
            println!("nested: {}", event.jvmti().retransform_classes(&[class]).unwrap_err());
            event.set_class_data(next_version(event.class_data().to_vec()))?;
        }
        Ok(())
    }

    #[jvmti_event]
    fn read(&self, event: &FieldAccess) -> Result<()> {
        println!("read {}", event.jvmti().field_name(event.field_class(), event.field())?);
        event.jvmti().clear_field_access_watch(event.field_class(), event.field())
    }

    #[jvmti_event]
    fn written(&self, event: &FieldModification) -> Result<()> {
        println!("written {}", event.jvmti().field_name(event.field_class(), event.field())?);
        event.jvmti().clear_field_modification_watch(event.field_class(), event.field())
    }

    /// Redefines the caller, whose frame then runs an obsolete method.
    #[jvmti_event]
    fn stopped(&self, event: &Breakpoint) -> Result<()> {
        let jvmti = event.jvmti();
        jvmti.clear_breakpoint(event.method(), event.location())?;
        let bytes = next_version(class_file(jvmti, "Subjects$Running")?);
        event.with_jni(|env| jvmti.redefine_classes(&[(&find(env, "Subjects$Running")?, &bytes)]))?;
        let caller = jvmti.frames(event.thread(), 2)?[1].method();
        assert!(jvmti.is_method_obsolete(caller)?);
        println!("stopped: {}", jvmti.set_breakpoint(caller, 0).unwrap_err());
        Ok(())
    }
}
