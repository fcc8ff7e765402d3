//! Tags and walks. Each check has tags of its own.

use jvmti_agent::ReferenceKind::{ArrayElement, Field, JniLocal, StackLocal, StaticField};
use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::{ErrorCode, HeapItem, HeapQuery, ReferenceKind, Walk};

use crate::{Check, code, field};

pub(crate) const CHECKS: &[(&str, Check)] = &[
    ("collection", collection),
    ("filters", filters),
    ("references", references),
    ("roots", roots),
    ("contents", contents),
    ("endings", endings),
    ("refusals", refusals),
];

fn collection(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (root, garbage) = (field(env, "root")?, field(env, "garbage")?);
    jvmti.set_tag(&root, -1)?;
    jvmti.set_tag(&garbage, i64::MAX)?;
    assert_eq!((jvmti.tag(&root)?, jvmti.tag(&garbage)?), (-1, i64::MAX));
    env.delete_local_ref(garbage);
    let tags = [-1, i64::MAX, -1];
    assert_eq!(env.with_local_frame(8, |env| jvmti.objects_with_tags(env, &tags).map(|all| all.len()))?, 2);
    let null = JValue::Object(&JObject::null());
    env.set_static_field(jni_str!("Heap"), jni_str!("garbage"), jni_sig!("Ljava/lang/Object;"), null)?;
    jvmti.force_garbage_collection()?;
    let [(object, -1)] = &jvmti.objects_with_tags(env, &tags)?[..] else { panic!("expected the root alone") };
    assert!(env.is_same_object(object, &root)?);
    assert!(jvmti.objects_with_tags(env, &[])?.is_empty());
    Ok(())
}

fn filters(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let node = env.find_class(jni_str!("Heap$Node"))?;
    let count = |query| {
        let mut count = 0;
        let walked = jvmti.iterate_through_heap(query, |item| {
            count += i32::from(matches!(item, HeapItem::Object(object) if object.size() >= 16));
            Walk::Skip
        });
        walked.map(|()| count).unwrap()
    };
    let nodes = HeapQuery::new().class(&node);
    assert_eq!(
        [nodes, nodes.tagged(true), nodes.tagged(false), nodes.class_tagged(true)].map(count),
        [2, 1, 1, 0]
    );
    jvmti.set_tag(&node, 10)?;
    assert_eq!([HeapQuery::new().class_tagged(true), nodes.class_tagged(false)].map(count), [2, 0]);

    let count_old = |is_tagged| {
        let (mut exact, mut with_subclasses) = (0, 0);
        jvmti.iterate_over_heap(is_tagged, |object| {
            exact += i32::from(object.class_tag() == 10);
            Walk::Continue
        })?;
        jvmti.iterate_over_instances_of_class(&node, is_tagged, |_| {
            with_subclasses += 1;
            Walk::Continue
        })?;
        Result::<_>::Ok((exact, with_subclasses))
    };
    assert_eq!([count_old(None)?, count_old(Some(true))?, count_old(Some(false))?], [(2, 3), (1, 1), (1, 2)]);

    // More objects than a JNI frame holds by default.
    let mut tagged = 0;
    let string = env.find_class(jni_str!("java/lang/String"))?;
    jvmti.follow_references(None, HeapQuery::new().class(&string).tagged(false), |item| {
        if let HeapItem::Reference { object, .. } = item {
            object.set_tag(11);
            tagged += 1;
        }
        if tagged == 500 { Walk::Abort } else { Walk::Continue }
    })?;
    let strings = jvmti.objects_with_tags(env, &[11])?;
    assert!((100..=500).contains(&strings.len()), "some may have been collected, but not {}", strings.len());
    assert_eq!(jvmti.object_class_name(&strings[99].0)?, "java.lang.String");
    Ok(())
}

fn references(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let root = field(env, "root")?;
    jvmti.set_tag(&root, 20)?;
    let (mut edges, mut last) = (Vec::new(), 20);
    jvmti.follow_references(Some(&root), HeapQuery::new(), |item| {
        let HeapItem::Reference { kind, referrer: Some(referrer), object, .. } = item else {
            panic!("{item:?}")
        };
        if kind == ReferenceKind::Class {
            return Walk::Skip;
        }
        if object.tag() == 0 {
            last += 1;
            object.set_tag(last);
        }
        if kind == Field(0) {
            let tag = object.tag();
            referrer.set_tag(99);
            assert_eq!((object.tag(), object.class_tag()), (99, referrer.class_tag()));
            object.set_tag(tag);
        }
        edges.push((referrer.tag(), kind, object.tag(), object.array_length()));
        Walk::Continue
    })?;
    edges.sort_by_key(|edge| (edge.0, edge.2));
    let expected = [
        (20, Field(0), 20, None),
        (20, Field(1), 21, Some(2)),
        (21, ArrayElement(1), 22, None),
        (22, Field(0), 22, None),
        (22, Field(1), 23, None),
        (23, Field(0), 23, None),
    ];
    assert_eq!(edges, expected);
    assert_eq!(jvmti.object_class_name(&jvmti.objects_with_tags(env, &[23])?[0].0)?, "Heap$Leaf");

    let mut old = Vec::new();
    jvmti.iterate_over_objects_reachable_from_object(&root, |kind, referrer, object| {
        if kind == ReferenceKind::Class {
            return Walk::Skip;
        }
        old.push((referrer.unwrap(), kind, object.tag()));
        Walk::Continue
    })?;
    old.sort_by_key(|edge| (edge.0, edge.2));
    assert_eq!(old, expected.map(|(from, kind, to, _)| (from, kind, to)));
    Ok(())
}

fn roots(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    for thread in jvmti.all_threads(env)? {
        jvmti.set_tag(&thread, if jvmti.thread_name(&thread)? == "main" { 30 } else { 0 })?;
    }
    jvmti.set_tag(&env.find_class(jni_str!("Heap$Sampled"))?.into(), 31)?;
    jvmti.set_tag(&env.find_class(jni_str!("Heap"))?.into(), 32)?;
    let values = field(env, "values")?;
    jvmti.set_tag(&values, 33)?;
    let _global = env.new_global_ref(&values)?;

    let (mut new, mut old) = (Vec::new(), Vec::new());
    jvmti.follow_references(None, HeapQuery::new(), |item| {
        if let HeapItem::Reference { kind, referrer, object, .. } = item {
            new.push((kind, referrer.map(|referrer| referrer.tag()), object.tag(), object.class_tag()));
        }
        Walk::Continue
    })?;
    jvmti.iterate_over_reachable_objects(|kind, referrer, object| {
        old.push((kind, referrer, object.tag(), object.class_tag()));
        Walk::Continue
    })?;
    for (edges, is_new) in [(new, true), (old, false)] {
        let has =
            |kind, referrer, tag| edges.iter().any(|edge| (edge.0, edge.1, edge.2) == (kind, referrer, tag));
        assert!(has(ReferenceKind::Thread, None, 30) && has(ReferenceKind::JniGlobal, None, 33));
        assert!(has(StaticField(1), Some(32), 33) && has(ReferenceKind::ClassLoader, Some(32), 0));
        assert!(
            edges.iter().any(|edge| matches!(edge, (JniLocal(root), None, 33, _) if root.slot().is_none()))
        );
        let held = edges
            .iter()
            .find_map(|edge| if let (StackLocal(root), None, _, 31) = edge { Some(root) } else { None });
        let held = held.unwrap();
        assert_eq!(jvmti.method_name(held.method().unwrap())?.name(), "hold");
        assert_eq!((held.thread_tag(), held.slot(), held.depth() > 0), (30, Some(0), true));
        assert_eq!(held.location().is_some_and(|location| location > 0), is_new);
        held.thread_id().inspect(|id| println!("holder={id}"));
    }
    Ok(())
}

fn contents(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (values, contents) = (field(env, "values")?, field(env, "contents")?);
    jvmti.set_tag(&values, 40)?;
    jvmti.set_tag(&env.get_object_class(&values)?.into(), 40)?;
    jvmti.follow_references(Some(&contents), HeapQuery::new(), |item| {
        if let HeapItem::Reference { kind: ArrayElement(_), object, .. } = item {
            object.set_tag(40);
        }
        Walk::Skip
    })?;
    let expected = [
        "Boolean([1, 0])",
        "Byte([-1])",
        "Char([99])",
        "Double([-0.25])",
        "Field(1) Bool(true)",
        "Field(2) Byte(-2)",
        "Field(3) Char(99)",
        "Field(4) Short(-4)",
        "Field(5) Int(5)",
        "Field(6) Long(1099511627776)",
        "Field(7) Float(0.5)",
        "Field(8) Double(-0.25)",
        "Float([0.5])",
        "Int([])",
        "Long([1099511627776])",
        "Short([-3])",
        "StaticField(0) Long(9)",
        "[61, e9]",
        "[d800, 7a]",
    ];
    for follow in [false, true] {
        let mut seen = Vec::new();
        let visit = |item: HeapItem<'_>| {
            seen.extend(match item {
                // A string's own fields differ between JDKs.
                HeapItem::Field { holder, kind, value, .. }
                    if holder.class_tag() == 40 || (holder.tag(), kind) == (40, StaticField(0)) =>
                {
                    Some(format!("{kind:?} {value:?}"))
                }
                HeapItem::Array { object, elements, .. } if object.tag() == 40 => {
                    Some(format!("{elements:?}"))
                }
                HeapItem::String { object, text, .. } if object.tag() == 40 => Some(format!("{text:x?}")),
                _ => None,
            });
            Walk::Continue
        };
        let query = HeapQuery::new().tagged(true).fields().arrays().strings();
        if follow {
            jvmti.follow_references(None, query, visit)
        } else {
            jvmti.iterate_through_heap(query, visit)
        }?;
        seen.sort();
        assert_eq!(seen, expected);
    }
    Ok(())
}

/// Runs the walk with this index.
fn walk(jvmti: &Jvmti, env: &mut Env<'_>, index: usize, mut step: impl FnMut() -> Walk + Send) -> Result<()> {
    let (root, node) = (field(env, "root")?, env.find_class(jni_str!("Heap$Node"))?);
    let query = HeapQuery::new().fields().arrays().strings();
    match index {
        0 => jvmti.iterate_through_heap(HeapQuery::new().fields().arrays(), |_| step()),
        1 => jvmti.follow_references(None, query, |_| step()),
        2 => jvmti.iterate_over_heap(None, |_| step()),
        3 => jvmti.iterate_over_instances_of_class(&node, None, |_| step()),
        4 => jvmti.iterate_over_reachable_objects(|_, _, _| step()),
        _ => jvmti.iterate_over_objects_reachable_from_object(&root, |_, _, _| step()),
    }
}

fn endings(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    for index in 0..6 {
        let mut inside = Vec::new();
        walk(jvmti, env, index, || {
            let nested = jvmti.iterate_over_heap(None, |_| Walk::Continue);
            inside.extend([nested, jvmti.force_garbage_collection(), jvmti.with_jni(|_| Ok(()))]);
            inside.push(jvmti.is_class_unloading_enabled().map(drop));
            jvmti.time().unwrap();
            Walk::Abort
        })?;
        assert_eq!(inside.len(), 4);
        assert!(inside.into_iter().all(|result| result.unwrap_err().to_string().ends_with("a heap walk")));

        let mut calls = 0;
        let panicked = walk(jvmti, env, index, || {
            calls += 1;
            panic!("lost")
        });
        let message = panicked.unwrap_err().to_string();
        assert!(message.starts_with("the closure of a heap walk panicked at "), "{message}");
        assert!(message.contains("walks.rs") && message.ends_with(": lost") && calls == 1, "{message}");
    }
    Ok(())
}

fn refusals(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let (object, class, all) = (JObject::null(), JClass::null(), HeapQuery::new());
    assert_eq!(code(jvmti.objects_with_tags(env, &[1, 0])), ErrorCode::ILLEGAL_ARGUMENT);
    assert_eq!(code(jvmti.iterate_through_heap(all.class(&class), |_| panic!())), ErrorCode::INVALID_CLASS);
    assert_eq!(
        code(jvmti.iterate_over_instances_of_class(&class, None, |_| panic!())),
        ErrorCode::INVALID_CLASS
    );
    assert_eq!(code(jvmti.follow_references(Some(&object), all, |_| panic!())), ErrorCode::INVALID_OBJECT);
    let from_null = jvmti.iterate_over_objects_reachable_from_object(&object, |_, _, _| panic!());
    assert_eq!(code(from_null), ErrorCode::INVALID_OBJECT);

    // A primitive class has no instances.
    let int =
        env.get_static_field(jni_str!("java/lang/Integer"), jni_str!("TYPE"), jni_sig!("Ljava/lang/Class;"))?;
    let int = env.cast_local::<JClass<'_>>(int.l()?)?;
    jvmti.iterate_through_heap(all.class(&int), |_| panic!())?;
    jvmti.follow_references(None, all.class(&int), |_| panic!())?;
    jvmti.iterate_over_instances_of_class(&int, None, |_| panic!())?;

    jvmti.relinquish_capabilities(Capabilities::TAG_OBJECTS)?;
    for index in 0..6 {
        assert_eq!(code(walk(jvmti, env, index, || panic!())), ErrorCode::MUST_POSSESS_CAPABILITY);
    }
    jvmti.add_capabilities(Capabilities::TAG_OBJECTS)
}
