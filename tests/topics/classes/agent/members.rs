//! Methods and fields.

use super::*;

pub(crate) fn methods(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (shape, subjects) = (find(env, "Subjects$Shape")?, find(env, "Subjects")?);
    let [pick, big, blank, outside] =
        ["pick", "big", "blank", "outside"].map(|name| method(jvmti, &shape, name).unwrap());
    assert_eq!(jvmti.method_name(pick)?.descriptor(), "(Ljava/lang/Object;J)Ljava/lang/Object;");
    assert_eq!(jvmti.method_generic_signature(pick)?.as_deref(), Some("(TT;J)TT;"));
    assert_eq!(jvmti.method_generic_signature(big)?, None);
    assert_eq!(jvmti.class_name(&jvmti.method_declaring_class(env, pick)?)?, "Subjects$Shape");
    let modifiers = jvmti.method_modifiers(pick)?;
    assert!(modifiers.is_public() && modifiers.is_final() && modifiers.is_synchronized());
    assert_eq!(modifiers.as_raw(), 0x31);
    assert_eq!((jvmti.arguments_size(pick)?, jvmti.max_locals(pick)?), (4, 5));
    assert_eq!(jvmti.bytecodes(big)?, [0x11, 0x03, 0xe8, 0xac]);
    assert_eq!(jvmti.method_location(big)?, Some(0..=3));

    let source = include_str!("../java/Subjects.java");
    let line = source.lines().position(|line| line.contains("int local")).unwrap() as u32 + 1;
    let table: Vec<_> =
        jvmti.line_number_table(pick)?.iter().map(|start| (start.location(), start.line())).collect();
    assert_eq!(table, [(0, line), (3, line + 1)]);
    assert_eq!((jvmti.line_number(pick, 2)?, jvmti.line_number(pick, 5)?), (Some(line), Some(line + 1)));

    for bodiless in [blank, outside] {
        assert_eq!((jvmti.method_location(bodiless)?, jvmti.line_number(bodiless, 0)?), (None, None));
        assert_eq!(jvmti.line_number_table(bodiless)?, []);
    }
    assert_eq!((jvmti.is_method_native(outside)?, jvmti.is_method_native(blank)?), (true, false));
    assert_eq!(jvmti.bytecodes(blank)?, []);
    refused(jvmti.bytecodes(outside), ErrorCode::NATIVE_METHOD, "GetBytecodes");
    refused(jvmti.max_locals(outside), ErrorCode::NATIVE_METHOD, "GetMaxLocals");
    refused(jvmti.arguments_size(outside), ErrorCode::NATIVE_METHOD, "GetArgumentsSize");
    assert!(jvmti.is_method_synthetic(method(jvmti, &subjects, "lambda$lambda$0")?)?);
    assert!(!jvmti.is_method_synthetic(pick)? && !jvmti.is_method_obsolete(pick)?);
    Ok(())
}

pub(crate) fn fields(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let [shape, base, root, inner, subjects] =
        ["$Shape", "$Base", "$Root", "$Inner", ""].map(|name| find(env, &format!("Subjects{name}")).unwrap());
    let items = field(jvmti, &shape, "items")?;
    assert_eq!(jvmti.class_fields(&shape)?, [items]);
    assert_eq!(jvmti.field_descriptor(&shape, items)?, "Ljava/util/List;");
    assert_eq!(jvmti.field_generic_signature(&shape, items)?.as_deref(), Some("Ljava/util/List<TT;>;"));
    let modifiers = jvmti.field_modifiers(&shape, items)?;
    assert!(modifiers.is_private() && modifiers.is_transient() && !modifiers.is_static());
    assert!(!jvmti.is_field_synthetic(&shape, items)?);
    assert!(jvmti.is_field_synthetic(&inner, field(jvmti, &inner, "this$0")?)?);

    for (holder, name) in [(&base, "inherited"), (&root, "CONSTANT")] {
        let id = field(jvmti, holder, name)?;
        assert_eq!(jvmti.field_name(&shape, id)?, name);
        assert_eq!(jvmti.field_generic_signature(&shape, id)?, None);
        let found = jvmti.field_declaring_class(env, &shape, id)?;
        assert!(env.is_same_object(&found, holder)?);
        jvmti.set_field_access_watch(&shape, id)?;
        jvmti.clear_field_access_watch(holder, id)?;
    }
    let modifiers = jvmti.field_modifiers(&shape, field(jvmti, &base, "inherited")?)?;
    assert!(modifiers.is_protected() && modifiers.is_volatile());

    refuses_field(jvmti, env, &shape, field(jvmti, &subjects, "watched")?);
    refuses_field(jvmti, env, &root, items);
    Ok(())
}

fn refuses_field(jvmti: &Jvmti, env: &mut Env<'_>, class: &JClass<'_>, id: FieldId) {
    for result in [
        jvmti.field_name(class, id).map(drop),
        jvmti.field_descriptor(class, id).map(drop),
        jvmti.field_generic_signature(class, id).map(drop),
        jvmti.field_declaring_class(env, class, id).map(drop),
        jvmti.field_modifiers(class, id).map(drop),
        jvmti.is_field_synthetic(class, id).map(drop),
        jvmti.set_field_access_watch(class, id),
        jvmti.clear_field_access_watch(class, id),
        jvmti.set_field_modification_watch(class, id),
        jvmti.clear_field_modification_watch(class, id),
    ] {
        refused(result, ErrorCode::INVALID_FIELDID, "has no field with this id");
    }
}

pub(crate) fn stale_ids(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (run, value) = jvmti.with_jni(|env| {
        let doomed = subject_class(env, "doomed")?;
        Ok((method(jvmti, &doomed, "run")?, field(jvmti, &doomed, "value")?))
    })?;
    let system = find(env, "java/lang/System")?;
    for _ in (0..20).take_while(|_| jvmti.method_modifiers(run).is_ok()) {
        env.call_static_method(&system, jni_str!("gc"), jni_sig!("()V"), &[])?;
    }
    for result in [
        jvmti.method_declaring_class(env, run).map(drop),
        jvmti.method_generic_signature(run).map(drop),
        jvmti.method_modifiers(run).map(drop),
        jvmti.method_location(run).map(drop),
        jvmti.max_locals(run).map(drop),
        jvmti.arguments_size(run).map(drop),
        jvmti.line_number(run, 0).map(drop),
        jvmti.line_number_table(run).map(drop),
        jvmti.bytecodes(run).map(drop),
        jvmti.is_method_native(run).map(drop),
        jvmti.is_method_synthetic(run).map(drop),
        jvmti.is_method_obsolete(run).map(drop),
        jvmti.set_breakpoint(run, 0),
        jvmti.clear_breakpoint(run, 0),
    ] {
        refused(result, ErrorCode::INVALID_METHODID, "GetMethodDeclaringClass");
    }
    assert_eq!(jvmti.method_name(run)?.to_string(), "Subjects$Doomed.run");
    let shape = find(env, "Subjects$Shape")?;
    refuses_field(jvmti, env, &shape, value);
    Ok(())
}
