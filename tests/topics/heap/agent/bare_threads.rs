//! Walks from the roots of `Bare.java`, which has either no virtual thread, or a whole one and a bare one.

use std::collections::BTreeSet;

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::{HeapItem, HeapQuery, Walk};

const TASK: i64 = 1;
const TASK_CLASS: i64 = 2;
const WHOLE: i64 = 3;
const BARE: i64 = 4;

pub(crate) fn walk(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    let mut field = |name| env.get_static_field(jni_str!("Bare"), name, jni_sig!("Ljava/lang/Object;"))?.l();
    let (task, whole) = (field(jni_str!("task"))?, field(jni_str!("unstarted"))?);
    let class = env.get_object_class(&task)?;
    jvmti.set_tag(&task, TASK)?;
    jvmti.set_tag(&class, TASK_CLASS)?;
    let (mut all, mut entered) = (BTreeSet::from([TASK, TASK_CLASS]), BTreeSet::from([TASK, TASK_CLASS]));
    if !whole.is_null() {
        jvmti.iterate_over_instances_of_class(&env.get_object_class(&whole)?, None, |thread| {
            thread.set_tag(BARE);
            Walk::Continue
        })?;
        jvmti.set_tag(&whole, WHOLE)?;
        all.extend([WHOLE, BARE]);
        entered.insert(WHOLE);
    }

    // The tags of the objects that were shown, and of their referrers.
    let follow = |query| {
        let (mut shown, mut referrers) = (BTreeSet::new(), BTreeSet::new());
        let walked = jvmti.follow_references(None, query, |item| {
            match item {
                HeapItem::Reference { object, referrer, .. } => {
                    referrers.extend(referrer.map(|referrer| referrer.tag()).filter(|&tag| tag != 0));
                    shown.insert(object.tag())
                }
                HeapItem::Field { value: JValue::Int(number), .. } => shown.insert(number.into()),
                _ => shown.insert(-1),
            };
            Walk::Continue
        });
        walked.map(|()| (shown, referrers))
    };
    let every = HeapQuery::new();
    assert_eq!(follow(every)?.1, entered);
    assert_eq!(follow(every.tagged(true))?.0, all);
    assert_eq!(follow(every.tagged(false))?.0, [0].into());
    assert_eq!(follow(every.class_tagged(true))?.0, [TASK].into());
    assert!(!follow(every.class_tagged(false))?.0.contains(&TASK));
    assert_eq!(follow(every.class(&class).fields().arrays().strings())?.0, [TASK, 7].into());

    let mut referrers = BTreeSet::new();
    jvmti.iterate_over_reachable_objects(|_, referrer, _| {
        referrers.extend(referrer.filter(|&tag| tag != 0));
        Walk::Continue
    })?;
    assert_eq!(referrers, entered);
    assert!(jvmti.root_paths(&[&task])?[0].is_some());
    println!("passed bare");
    Ok(())
}
