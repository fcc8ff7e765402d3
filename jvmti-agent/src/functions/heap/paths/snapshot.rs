//! Copies the heap's references into a graph.

use std::collections::{HashMap, HashSet};

use jni::Env;
use jni::objects::JObject;
use jni::refs::Global;

use super::classes::Classes;
use super::graph::{Graph, Node, tagged};
use crate::env::Jvmti;
use crate::env::memory::Temporary;
use crate::{HeapItem, HeapQuery, ReferenceKind, Result, Walk, sys};

pub(super) struct Snapshot<'a> {
    /// An environment without other tags.
    tags: &'a Jvmti,
    pub(super) graph: Graph,
    /// The names of the platform threads.
    pub(super) threads: HashMap<Node, String>,
    /// `java.lang.Class`.
    pub(super) class_class: Option<Node>,
    /// How many of the global references to each object exist only for the search.
    own_globals: HashMap<Node, usize>,
}

impl<'a> Snapshot<'a> {
    /// Also gives the nodes of `objects`. The references in `objects` are no roots.
    #[inline]
    pub(super) fn take(
        tags: &'a Jvmti,
        env: &mut Env<'_>,
        objects: &[&JObject<'_>],
    ) -> Result<(Self, Vec<Node>)> {
        let (graph, threads, own_globals) = Default::default();
        let mut snapshot = Self { tags, graph, threads, class_class: None, own_globals };
        let (mut nodes, mut references) = (Vec::new(), HashSet::new());
        for object in objects {
            let node = snapshot.node(object)?;
            nodes.push(node);
            // SAFETY: the reference is valid, and not null, since it took a tag.
            let kind = unsafe { raw_jni!(env.get_raw(), GetObjectRefType, object.as_raw()) };
            if matches!(kind, sys::jobjectRefType::JNIGlobalRefType) && references.insert(object.as_raw()) {
                *snapshot.own_globals.entry(node).or_default() += 1;
            }
        }
        for thread in tags.all_threads(env)? {
            let node = snapshot.node(&thread)?;
            snapshot.threads.extend(tags.thread_name(&thread).ok().map(|name| (node, name)));
        }
        let caller = snapshot.node(tags.current_thread(env)?.as_ref())?;
        let _held = snapshot.add_fields_of_classes(env)?;
        snapshot.walk(caller)?;
        Ok((snapshot, nodes))
    }

    #[inline]
    fn node(&mut self, object: &JObject<'_>) -> Result<Node> {
        if let Some(node) = tagged(self.tags.tag(object)?) {
            return Ok(node);
        }
        let node = self.graph.add_object()?;
        self.tags.set_tag(object, node.get().into())?;
        Ok(node)
    }

    /// The classes that are loaded now.
    #[inline]
    pub(super) fn classes<'l>(&mut self, env: &mut Env<'l>) -> Result<Classes<'a, 'l>> {
        let loaded = self.tags.loaded_classes(env)?.into_iter().map(|class| Ok((self.node(&class)?, class)));
        let loaded = loaded.collect::<Result<_>>()?;
        Classes::new(self.tags, loaded)
    }

    /// HotSpot's walk leaves out the instance fields of a `Class`, and so all that a `ClassValue` keeps. These are
    /// read beforehand, and the global references that this returns lead the walk to their values.
    #[inline]
    fn add_fields_of_classes(&mut self, env: &mut Env<'_>) -> Result<Vec<Global<JObject<'static>>>> {
        let (tags, classes, mut held) = (self.tags, self.classes(env)?, Vec::new());
        let Some((_, any)) = classes.iter().next() else { return Ok(held) };
        let class_class = &env.get_object_class(any)?;
        let node = self.node(class_class)?;
        self.class_class = Some(node);
        for (index, field) in classes.declared_fields(env, node)? {
            if tags.field_modifiers(class_class, field)?.is_static()
                || !tags.field_descriptor(class_class, field)?.starts_with(['L', '['])
            {
                continue;
            }
            for (holder, class) in classes.iter() {
                // SAFETY: every `Class` has this field, which holds a reference. The result is a new local one.
                let value = unsafe {
                    Temporary::new(
                        tags,
                        raw_jni!(env.get_raw(), GetObjectField, class.as_raw(), field.as_raw()),
                    )
                };
                // SAFETY: any object is a `JObject`.
                let value: &JObject<'_> = unsafe { value.view() };
                if !value.is_null() {
                    let node = self.node(value)?;
                    self.graph.add_reference(holder, ReferenceKind::Field(index), node)?;
                    held.push(env.new_global_ref(value)?);
                    *self.own_globals.entry(node).or_default() += 1;
                }
            }
        }
        Ok(held)
    }

    #[inline]
    fn walk(&mut self, caller: Node) -> Result<()> {
        let (tags, mut added) = (self.tags, Ok(()));
        tags.follow_references(None, HeapQuery::new(), |item| {
            added = self.add(item, caller);
            if added.is_ok() { Walk::Continue } else { Walk::Abort }
        })?;
        added
    }

    #[inline]
    fn add(&mut self, item: HeapItem<'_>, caller: Node) -> Result<()> {
        let HeapItem::Reference { kind, referrer, object } = item else { return Ok(()) };
        let to = tagged(object.tag()).map_or_else(|| self.graph.add_object(), Ok)?;
        object.set_tag(to.get().into());
        if let Some(referrer) = referrer {
            let from = tagged(referrer.tag()).map_or_else(|| self.graph.add_object(), Ok)?;
            referrer.set_tag(from.get().into());
            return self.graph.add_reference(from, kind, to);
        }
        match (kind, self.own_globals.get_mut(&to)) {
            (ReferenceKind::JniLocal(root), _) if tagged(root.thread_tag()) == Some(caller) => {}
            (ReferenceKind::JniGlobal, Some(count @ 1..)) => *count -= 1,
            _ => self.graph.add_root(kind, to)?,
        }
        Ok(())
    }
}
