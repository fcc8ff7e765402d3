//! Classes, their loaders and their instances.

use super::*;

pub(crate) fn classes(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (shape, root) = (find(env, "Subjects$Shape")?, find(env, "Subjects$Root")?);
    assert_eq!(jvmti.class_name(&shape)?, "Subjects$Shape");
    assert_eq!(jvmti.class_signature(&shape)?, "LSubjects$Shape;");
    assert_eq!(
        jvmti.class_generic_signature(&shape)?.as_deref(),
        Some("<T:Ljava/lang/Object;>LSubjects$Base;Ljava/lang/Comparable<TT;>;Ljava/lang/Cloneable;")
    );
    assert_eq!(jvmti.class_generic_signature(&root)?, None);
    let status = jvmti.class_status(&shape)?;
    assert!(status.is_verified() && status.is_prepared() && status.is_initialized(), "{status:?}");
    assert!(!status.is_erroneous() && !status.is_array() && !status.is_primitive(), "{status:?}");
    let modifiers = jvmti.class_modifiers(&shape)?;
    assert!(modifiers.is_abstract() && modifiers.is_static() && !modifiers.is_public(), "{modifiers:?}");
    assert_eq!((jvmti.is_interface(&shape)?, jvmti.is_interface(&root)?), (false, true));
    assert!(!jvmti.is_array_class(&shape)?);
    assert_eq!(
        names(jvmti, &jvmti.implemented_interfaces(env, &shape)?)?,
        ["java.lang.Comparable", "java.lang.Cloneable"]
    );
    assert!(names(jvmti, &jvmti.loaded_classes(env)?)?.contains(&"Subjects$Shape".into()));
    Ok(())
}

pub(crate) fn odd_classes(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let subjects = find(env, "Subjects")?;
    let foreign = field(jvmti, &subjects, "watched")?;
    for (class, name, is_array) in
        [(find(env, "[[I")?, "int[][]", true), (subject_class(env, "primitive")?, "int", false)]
    {
        assert_eq!(jvmti.class_name(&class)?, name);
        let status = jvmti.class_status(&class)?;
        assert_eq!((status.is_array(), status.is_primitive()), (is_array, !is_array));
        assert_eq!((jvmti.is_array_class(&class)?, jvmti.is_interface(&class)?), (is_array, false));
        assert!(jvmti.class_modifiers(&class)?.is_final());
        assert!(jvmti.class_methods(&class)?.is_empty() && jvmti.class_fields(&class)?.is_empty());
        assert!(jvmti.implemented_interfaces(env, &class)?.is_empty());
        assert!(jvmti.class_loader(env, &class)?.is_none());
        assert_eq!(jvmti.class_generic_signature(&class)?, None);
        assert_eq!((jvmti.class_version(&class)?, jvmti.constant_pool(&class)?), (None, None));
        assert_eq!((jvmti.source_file_name(&class)?, jvmti.source_debug_extension(&class)?), (None, None));
        refused(jvmti.field_name(&class, foreign), ErrorCode::INVALID_FIELDID, name);
    }

    let unprepared = subject_class(env, "unprepared")?;
    assert!(!jvmti.class_status(&unprepared)?.is_prepared());
    assert!(jvmti.constant_pool(&unprepared)?.is_some());
    let code = ErrorCode::CLASS_NOT_PREPARED;
    refused(jvmti.class_methods(&unprepared), code, "GetClassMethods");
    refused(jvmti.field_name(&unprepared, foreign), code, "GetClassFields");
    refused(jvmti.implemented_interfaces(env, &unprepared), code, "GetImplementedInterfaces");
    assert!(jvmti.class_status(&subject_class(env, "broken")?)?.is_erroneous());

    let null = &JClass::null();
    for result in [
        jvmti.class_name(null).map(drop),
        jvmti.class_generic_signature(null).map(drop),
        jvmti.class_status(null).map(drop),
        jvmti.class_modifiers(null).map(drop),
        jvmti.is_interface(null).map(drop),
        jvmti.is_array_class(null).map(drop),
        jvmti.implemented_interfaces(env, null).map(drop),
        jvmti.class_loader(env, null).map(drop),
        jvmti.class_methods(null).map(drop),
        jvmti.class_version(null).map(drop),
        jvmti.constant_pool(null).map(drop),
        jvmti.source_file_name(null).map(drop),
        jvmti.source_debug_extension(null).map(drop),
        jvmti.set_field_access_watch(null, foreign),
        jvmti.redefine_classes(&[(null, b"")]),
        jvmti.retransform_classes(&[null]),
    ] {
        refused(result, ErrorCode::INVALID_CLASS, "failed");
    }
    Ok(())
}

pub(crate) fn loaders(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let mapped = subject_class(env, "mapped")?;
    let loader = jvmti.class_loader(env, &mapped)?.expect("a loader");
    assert_eq!(jvmti.object_class_name(&loader)?, "Subjects$Loader");
    assert!(names(jvmti, &jvmti.class_loader_classes(env, Some(&loader))?)?.contains(&"Mapped".into()));
    // More rounds than the frame has room for, so that `-Xcheck:jni` notices a reference that is left over.
    for _ in 0..300 {
        let result = jvmti.class_loader_classes(env, Some(&mapped));
        refused(result, ErrorCode::ILLEGAL_ARGUMENT, "a java.lang.Class is not a class loader");
    }
    let boot = names(jvmti, &jvmti.class_loader_classes(env, None)?)?;
    assert!(boot.contains(&"java.lang.String".into()) && !boot.contains(&"Mapped".into()));
    Ok(())
}

pub(crate) fn class_files(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (mapped, subjects) = (subject_class(env, "mapped")?, find(env, "Subjects")?);
    assert_eq!(
        jvmti.class_version(&mapped)?.map(|version| (version.major(), version.minor())),
        Some((45, 3))
    );
    let pool = jvmti.constant_pool(&mapped)?.expect("a pool");
    assert_eq!(pool.count(), 6);
    assert_eq!(
        pool.bytes(),
        b"\x01\0\x06Mapped\x01\0\x10java/lang/Object\x01\0\x14SourceDebugExtension\x07\0\x01\x07\0\x02"
    );
    assert_eq!(jvmti.source_debug_extension(&mapped)?.as_deref(), Some("SMAP\u{fffd}"));
    assert_eq!(jvmti.source_debug_extension(&subjects)?, None);
    assert_eq!(jvmti.source_file_name(&mapped)?, None);
    assert_eq!(jvmti.source_file_name(&subjects)?.as_deref(), Some("Subjects.java"));
    Ok(())
}

pub(crate) fn objects(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (small, large) = (env.new_byte_array(8)?, env.new_byte_array(1008)?);
    assert_eq!(jvmti.object_size(&large)? - jvmti.object_size(&small)?, 1000);
    assert_eq!(jvmti.object_class_name(&small)?, "byte[]");
    let hash = env.call_method(&small, jni_str!("hashCode"), jni_sig!("()I"), &[])?.i()?;
    assert_eq!(jvmti.object_hash_code(&small)?, hash);
    refused(jvmti.object_size(&JObject::null()), ErrorCode::INVALID_OBJECT, "GetObjectSize");
    refused(jvmti.object_hash_code(&JObject::null()), ErrorCode::INVALID_OBJECT, "GetObjectHashCode");
    refused(jvmti.object_class_name(&JObject::null()), ErrorCode::INVALID_OBJECT, "null has no class");
    Ok(())
}
