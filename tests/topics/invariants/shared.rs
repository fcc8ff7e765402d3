//! One of two agents, of which the first does something that the second cannot see through JVMTI.

use jvmti_agent::prelude::*;
use jvmti_agent::{HeapItem, HeapQuery, ReferenceKind, Walk};

use super::show;

/// The first agent's part, when `Cue` is prepared.
pub(crate) fn on_cue(jvmti: &Jvmti, what: &str) -> Result<()> {
    let what = what.to_owned();
    let act = move |event: &ClassPrepare| match event.jvmti() {
        jvmti if jvmti.class_name(event.class())? != "Invariants$Cue" => Ok(()),
        jvmti if what == "samples" => {
            jvmti.add_capabilities(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)?;
            jvmti.relinquish_capabilities(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)
        }
        jvmti => {
            jvmti.add_capabilities(Capabilities::TAG_OBJECTS)?;
            jvmti.iterate_through_heap(HeapQuery::new(), |_| Walk::Abort)
        }
    };
    jvmti.subscribe(act).map(Subscription::keep)
}

pub(crate) fn follow_attached(jvmti: &Jvmti) {
    let follow =
        || jvmti.with_jni(|_| jvmti.subscribe_thread(&JThread::null(), |_: &ClassLoad| {}).map(drop));
    std::thread::scope(|scope| _ = scope.spawn(|| show("follow", follow())));
}

/// The array stands for a filler: only a local reference of another thread holds it.
pub(crate) fn fetch_held(jvmti: &Jvmti) -> Result<()> {
    const LENGTH: usize = 12_345;

    jvmti.add_capabilities(Capabilities::TAG_OBJECTS)?;
    let turn = std::sync::Barrier::new(2);
    let hold =
        || jvmti.with_jni(|env| Ok(env.new_int_array(LENGTH).map(|_| _ = (turn.wait(), turn.wait()))?));
    let fetch = || {
        jvmti.follow_references(None, HeapQuery::new(), |item| {
            if let HeapItem::Reference { kind: ReferenceKind::JniLocal(_), object, .. } = item
                && object.size() > 4 * LENGTH as u64
            {
                object.set_tag(1);
            }
            Walk::Skip
        })?;
        jvmti.with_jni(|env| Ok(jvmti.objects_with_tags(env, &[1])?.len()))
    };
    std::thread::scope(|scope| {
        scope.spawn(hold);
        turn.wait();
        let found = fetch();
        turn.wait();
        found.map(|count| println!("fetched: {count}"))
    })
}

/// The application's first use of a module's reads loads this class.
pub(crate) fn read_at_module_loads(jvmti: &Jvmti) -> Result<()> {
    let read = |event: &ClassFileLoadHook| {
        if event.name().is_some_and(|name| name.to_str() == "java/lang/Module$ReflectionData") {
            let jvmti = event.jvmti();
            let read = jvmti.with_jni(|env| {
                let base = jvmti.named_module(env, None, "java.lang")?.context("java.base")?;
                let logging = jvmti.named_module(env, None, "java.util.logging")?.context("java.logging")?;
                jvmti.add_module_reads(&base, &logging)
            });
            show("read", read);
        }
    };
    jvmti.subscribe(read).map(Subscription::keep)
}
