//! What a heap walk finds, and classes that the JVM never meant to show.

use std::sync::Barrier;

use jvmti_agent::{HeapItem, HeapQuery, Walk};

use super::*;

/// How many instances of at least `size` bytes the walk saw, and those that were handed out.
fn instances<'l>(
    jvmti: &Jvmti,
    env: &mut Env<'l>,
    class: &JClass<'_>,
    size: u64,
) -> Result<(usize, Vec<JObject<'l>>)> {
    let mut seen = 0;
    jvmti.iterate_through_heap(HeapQuery::new().class(class), |item| {
        if let HeapItem::Object(object) = item
            && object.size() >= size
        {
            object.set_tag(1);
            seen += 1;
        }
        Walk::Continue
    })?;
    Ok((seen, jvmti.objects_with_tags(env, &[1])?.into_iter().map(|(object, _)| object).collect()))
}

pub(crate) fn mirrors(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let class = env.find_class(jni_str!("java/lang/Class"))?;
    let mut names = Vec::new();
    for object in instances(jvmti, env, &class, 0)?.1 {
        let class = env.cast_local::<JClass<'_>>(object)?;
        env.with_local_frame(4, |env| jvmti.class_loader(env, &class).map(drop))?;
        names.push(jvmti.class_name(&class)?);
    }
    let wanted = ["Subjects", "Subjects$Narrow", "int", "int[]"];
    println!("found {:?}", wanted.map(|name| names.iter().any(|found| found == name)));
    Ok(())
}

pub(crate) fn fillers(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let class = env.find_class(jni_str!("[I"))?;
    jvmti.force_garbage_collection()?;
    env.new_string("begins an allocation buffer")?;
    let (seen, arrays) = instances(jvmti, env, &class, 40_000)?;
    env.new_string("takes the place of its filler")?;
    let names: Vec<_> = arrays.iter().map(|array| jvmti.object_class_name(array)).collect::<Result<_>>()?;
    println!("seen={seen}\nfetched {names:?}");
    Ok(())
}

pub(crate) fn pools(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    for class in jvmti.loaded_classes(env)? {
        let (name, pool) = (jvmti.class_name(&class)?, jvmti.constant_pool(&class));
        if let Some(kind) = ["LambdaForm$MH", "Subjects$$Lambda"].into_iter().find(|kind| name.contains(kind))
        {
            println!("{kind} {}", if pool.is_ok() { "read" } else { "refused" });
        }
    }
    Ok(())
}

pub(crate) fn allocate_when_contended(jvmti: &Jvmti) -> Result<()> {
    let class = jvmti.find_class("Collecting")?;
    let methods =
        jvmti.with_jni(|env| jvmti.class_methods(&*env.as_cast::<JClass<'_>>(class.as_jvalue().l()?)?))?;
    let unused = methods.into_iter().find(|&it| jvmti.method_name(it).is_ok_and(|it| it.name() == "<init>"));
    let unused = unused.context("there is no constructor")?;
    let allocate = move |event: &MonitorContendedEntered| {
        show("monitor", event.jvmti().object_class_name(event.object()));
        show("allocated", event.with_jni(|env| Ok(env.new_string("takes a buffer").map(drop)?)));
        show("breakpoint", event.jvmti().set_breakpoint(unused, 0));
    };
    jvmti.subscribe_thread(&JThread::null(), allocate).map(Subscription::keep)
}

/// Another thread's own search has such a reference to each filler that it has yet to rule out.
pub(crate) fn held_elsewhere(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    jvmti.iterate_through_heap(HeapQuery::new(), |_| Walk::Abort)?;
    let (own, turn) = (env.new_int_array(1)?, Barrier::new(2));
    jvmti.set_tag(&own, 5)?;
    let hold = |env: &mut Env<'_>| {
        let tagged = env.new_int_array(1).map(|array| jvmti.set_tag(&array, 6));
        turn.wait();
        turn.wait();
        tagged?
    };
    std::thread::scope(|scope| {
        let holder = scope.spawn(|| jvmti.with_jni(hold));
        turn.wait();
        let found = [5, 6].map(|tag| jvmti.objects_with_tags(env, &[tag]).map(|all| all.len()).ok());
        turn.wait();
        println!("own and other: {found:?}");
        holder.join().unwrap()
    })
}
