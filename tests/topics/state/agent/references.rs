//! How long references keep their objects, and that nothing piles up on an agent thread.

use jvmti_agent::prelude::*;

use crate::threads::join;
use crate::{collect, show, unattached};

const LOOKUPS: usize = 100_000;

pub(crate) fn lifetimes(jvmti: &Jvmti) -> Result<()> {
    let (strong, weak) = jvmti.with_jni(|env| {
        let text = env.new_string("kept")?;
        Ok((jvmti.global_ref(&text)?, jvmti.weak_ref(&text)?))
    })?;
    collect(jvmti)?;
    let read = |text: &JString<'_>| jvmti.with_jni(|env| Ok(text.try_to_string(env)?));
    show("read unattached", unattached(|| read(&strong)));
    show("weak while held", weak.upgrade()?.map(|text| read(&text)).transpose());
    assert!(!weak.is_collected()?);
    show("reference unattached", unattached(|| jvmti.global_ref(&*strong)));
    unattached(|| drop(strong));
    collect(jvmti)?;
    assert!(weak.is_collected()?);
    show("weak after dropping", weak.upgrade());
    let null = JObject::null();
    show("null", Ok((jvmti.global_ref(&null)?.is_null(), jvmti.weak_ref(&null)?.upgrade()?)));
    Ok(())
}

pub(crate) fn lookups(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    let class = jvmti.global_ref(class)?;
    let thread = jvmti.spawn_thread("lookups", move |jvmti| {
        let blocks = || {
            jvmti.with_jni(|env| {
                Ok(env.call_static_method(&*class, jni_str!("blocks"), jni_sig!("()I"), &[])?.i()?)
            })
        };
        let method = jvmti.class_methods(&class)?[0];
        blocks()?;
        let before = blocks()?;
        for _ in 0..LOOKUPS {
            assert_eq!(jvmti.thread_name(&JThread::null())?, "lookups");
            assert_eq!(jvmti.object_class_name(&class)?, "java.lang.Class");
            assert!(jvmti.line_number(method, 0).is_ok());
            assert!(jvmti.weak_ref(&*class)?.upgrade()?.is_some());
            assert!(jvmti.class_name(&JClass::null()).is_err());
            drop(jvmti.raw_monitor("brief", ())?);
        }
        for _ in 0..LOOKUPS / 20 {
            assert!(jvmti.register_natives(&class, &[crate::natives::UNBOUND]).is_err());
        }
        let after = blocks()?;
        // The smallest leak that matters, to show that the count would reveal one.
        let leak: Vec<_> = (0..LOOKUPS).map(|_| jvmti.global_ref(&*class)).collect::<Result<_>>()?;
        println!("blocks_left={} blocks_of_a_leak={}", (after - before).max(0), blocks()? - after);
        drop(leak);
        Ok(())
    })?;
    join(jvmti, &thread)
}
