//! Modules, with Java's own view as the witness.

use super::*;

pub(crate) fn modules(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (subjects, service, provider) =
        (find(env, "Subjects")?, find(env, "java/util/RandomAccess")?, find(env, "java/util/ArrayList")?);
    let misuse = |module: &JObject<'_>, other: &JObject<'_>| {
        [
            ("AddModuleReads", jvmti.add_module_reads(module, other)),
            ("AddModuleReads", jvmti.add_module_reads(other, module)),
            ("AddModuleExports", jvmti.add_module_exports(module, "java.util", other)),
            ("AddModuleExports", jvmti.add_module_exports(other, "java.util", module)),
            ("AddModuleOpens", jvmti.add_module_opens(module, "java.util", other)),
            ("AddModuleOpens", jvmti.add_module_opens(other, "java.util", module)),
            ("AddModuleUses", jvmti.add_module_uses(other, &service)),
            ("AddModuleProvides", jvmti.add_module_provides(other, &service, &provider)),
            ("IsModifiableModule", jvmti.is_modifiable_module(other).map(drop)),
        ]
    };
    if jvmti.version().jdk() == 8 {
        let lookups = [
            ("GetAllModules", jvmti.all_modules(env).map(drop)),
            ("GetNamedModule", jvmti.named_module(env, None, "java.lang").map(drop)),
        ];
        for (name, result) in misuse(&subjects, &subjects).into_iter().chain(lookups) {
            refused(
                result,
                ErrorCode::NOT_AVAILABLE,
                &format!("{name} needs JDK 9 or later, and this is JDK 8"),
            );
        }
        return Ok(());
    }

    let ours =
        env.call_method(&subjects, jni_str!("getModule"), jni_sig!("()Ljava/lang/Module;"), &[])?.l()?;
    let base = jvmti.named_module(env, None, "java.lang")?.expect("java.base");
    assert!(jvmti.named_module(env, None, "java/util")?.is_some());
    assert!(jvmti.named_module(env, None, "no.such")?.is_none());
    assert!(jvmti.is_modifiable_module(&base)?);
    let all = jvmti.all_modules(env)?;
    assert!(
        [&base, &ours]
            .iter()
            .all(|wanted| all.iter().any(|module| env.is_same_object(module, wanted).unwrap()))
    );

    let package = env.new_string("jdk.internal.misc")?;
    let grants = |env: &mut Env<'_>| -> Result<[bool; 5]> {
        let (to, signature) = (
            [JValue::from(&package), JValue::from(&ours)],
            jni_sig!("(Ljava/lang/String;Ljava/lang/Module;)Z"),
        );
        Ok([
            env.call_method(&base, jni_str!("canRead"), jni_sig!("(Ljava/lang/Module;)Z"), &to[1..])?.z()?,
            env.call_method(&base, jni_str!("isExported"), &signature, &to)?.z()?,
            env.call_method(&base, jni_str!("isOpen"), &signature, &to)?.z()?,
            env.call_method(
                &base,
                jni_str!("canUse"),
                jni_sig!("(Ljava/lang/Class;)Z"),
                &[JValue::from(&service)],
            )?
            .z()?,
            !subject(env, "provider")?.is_null(),
        ])
    };
    assert_eq!(grants(env)?, [false; 5]);
    jvmti.add_module_reads(&base, &ours)?;
    jvmti.add_module_exports(&base, "jdk/internal/misc", &ours)?;
    assert_eq!(grants(env)?, [true, true, false, false, false]);
    jvmti.add_module_opens(&base, "jdk.internal.misc", &ours)?;
    jvmti.add_module_uses(&base, &service)?;
    jvmti.add_module_provides(&base, &service, &provider)?;
    assert_eq!(grants(env)?, [true; 5]);

    for (other, code) in
        [(&*subjects, ErrorCode::INVALID_MODULE), (&JObject::null(), ErrorCode::NULL_POINTER)]
    {
        misuse(&base, other).into_iter().for_each(|(name, result)| refused(result, code, name));
    }
    refused(jvmti.add_module_uses(&base, &JClass::null()), ErrorCode::NULL_POINTER, "AddModuleUses");
    let code = ErrorCode::ILLEGAL_ARGUMENT;
    refused(jvmti.add_module_exports(&base, "no.such", &ours), code, "cannot export `no.such`");
    refused(jvmti.add_module_opens(&base, "a\0b", &ours), code, "contains a NUL");
    refused(jvmti.named_module(env, None, "a\0b"), code, "contains a NUL");
    assert!(jvmti.named_module(env, None, &"a".repeat(65_535))?.is_none());
    // The second is short enough in UTF-8, and too long in the JVM's encoding.
    for long in ["a".repeat(65_536), "\u{10000}".repeat(11_000)] {
        refused(jvmti.named_module(env, None, &long), code, "the limit is 65,535");
    }
    refused(jvmti.named_module(env, Some(&base), "java.lang"), code, "is not a class loader");
    Ok(())
}
