//! Functions that take an object, be it a loader, a module or a thread group.

use jvmti_agent::prelude::*;
use jvmti_agent::{HeapItem, HeapQuery, Walk};

use crate::cell::Cell;
use crate::subjects::OBJECTS;

rows! {
    ROWS: 1 x OBJECTS, with_object, |cell, jvmti, object|
    object_class_name(object);
    object_size(object);
    object_hash_code(object);
    monitor_usage(env, object);
    tag(object);
    set_tag(object, cell.dice.among([0, 1, 2, -1, i64::MIN]));
    global_ref(object);
    weak_ref(object);
    WeakRef::upgrade { jvmti.weak_ref(object).and_then(|weak| weak.upgrade()) };
    WeakRef::is_collected { jvmti.weak_ref(object).and_then(|weak| weak.is_collected()) };
    follow_references(Some(object), HeapQuery::new().fields().arrays().strings(), glance());
    iterate_over_objects_reachable_from_object(object, |_, _, _| Walk::Skip);
    // Each call walks the whole heap.
    root_paths { (cell.dice.below(4) == 0).then(|| jvmti.root_paths(&[object, object]))? };
    class_loader_classes(env, Some(object));
    thread_group_info(env, object);
    thread_group_children(env, object);
    named_module(env, Some(object), cell.dice.among(["java.lang", "", "no.such"]));
    is_modifiable_module(object);
    add_module_reads { paired(cell, |other| jvmti.add_module_reads(object, other))? };
    add_module_exports { paired(cell, |to| jvmti.add_module_exports(object, "java.util", to))? };
    add_module_opens { paired(cell, |to| jvmti.add_module_opens(object, "java.util", to))? };
}

fn paired(cell: &Cell<'_>, f: impl FnOnce(&JObject<'_>) -> Result<()>) -> Option<Result<()>> {
    let name = cell.dice.among([cell.subject, "module", "unfinished-module", cell.dice.pick(OBJECTS)?]);
    cell.with_object(name, |other| Some(f(other)))
}

/// Reads the first items of a walk, and ends it.
pub(super) fn glance() -> impl FnMut(HeapItem<'_>) -> Walk + Send {
    let mut left = 50;
    move |item| {
        match item {
            HeapItem::String { text, .. } => _ = std::hint::black_box(text.last().copied()),
            HeapItem::Object(object) | HeapItem::Reference { object, .. } => object.set_tag(object.tag()),
            _ => {}
        }
        left -= 1;
        if left > 0 { Walk::Continue } else { Walk::Abort }
    }
}
