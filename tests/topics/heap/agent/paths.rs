//! Prints the paths to the objects of `Kept.java`, and checks what the agent's own references and tags do to them.

use jvmti_agent::jni::Env;
use jvmti_agent::jni::objects::JObjectArray;
use jvmti_agent::prelude::*;
use jvmti_agent::{ErrorCode, HeapItem, HeapQuery, ReferenceKind, Walk};

use crate::code;

pub(crate) fn print(jvmti: &Jvmti, env: &mut Env<'_>) -> Result<()> {
    env.ensure_local_capacity(100)?;
    let cases =
        env.call_static_method(jni_str!("Kept"), jni_str!("cases"), jni_sig!("()[Ljava/lang/Object;"), &[])?;
    let cases = env.cast_local::<JObjectArray<'_>>(cases.l()?)?;
    let (mut names, mut objects) = (Vec::new(), Vec::new());
    for index in (0..cases.len(env)?).step_by(2) {
        let name = cases.get_element(env, index)?;
        names.push(env.cast_local::<JString<'_>>(name)?.to_string());
        objects.push(cases.get_element(env, index + 1)?);
    }
    jvmti.set_tag(&objects[0], 7)?;
    let paths = jvmti.root_paths(&Vec::from_iter(&objects))?;
    for (name, path) in names.iter().zip(&paths) {
        let text =
            path.as_ref().map_or("none".to_owned(), |path| path.to_string().trim_end().replace('\n', " | "));
        println!("path {name}: {text}");
    }

    let path = |name| paths[names.iter().position(|other| other == name).unwrap()].as_ref().unwrap().links();
    let [.., array, element] = path("element") else { panic!("{:?}", path("element")) };
    assert_eq!((array.field(), array.target()), (Some("Kept.array"), "java.lang.Object[]"));
    assert_eq!((element.kind(), element.field()), (ReferenceKind::ArrayElement(3), None));
    let ReferenceKind::StackLocal(root) = path("local")[0].kind() else { panic!("{:?}", path("local")) };
    assert_eq!((root.thread_tag(), path("local")[0].field()), (0, None));

    let mut tags = Vec::new();
    jvmti.iterate_through_heap(HeapQuery::new().tagged(true), |item| {
        if let HeapItem::Object(object) = item {
            tags.push(object.tag());
        }
        Walk::Continue
    })?;
    assert_eq!(tags, [7]);

    // The reference that is asked about is no root, even if it is listed twice. Another one is.
    let (once, twice) = (env.new_string("once")?, env.new_string("twice")?);
    drop(jvmti.global_ref(&once)?);
    let (only, asked, _other) =
        (jvmti.global_ref(&once)?, jvmti.global_ref(&twice)?, jvmti.global_ref(&twice)?);
    let paths = jvmti.root_paths(&[&only, &asked, &asked])?;
    let texts = Vec::from_iter(paths.iter().map(|path| path.as_ref().map(ToString::to_string)));
    let global = Some("JNI global reference -> java.lang.String\n".to_owned());
    assert_eq!(texts, [None, global.clone(), global]);

    assert_eq!(code(jvmti.root_paths(&[&JObject::null()])), ErrorCode::INVALID_OBJECT);
    assert_eq!(jvmti.root_paths(&[])?, []);
    println!("passed paths");
    Ok(())
}
