//! Finds the paths in a snapshot, and names their links.
#![forbid(unsafe_code)]

use std::sync::Arc;

use jni::Env;
use jni::objects::JObject;

use super::classes::Classes;
use super::graph::{Node, Step, tagged};
use super::path::{PathLink, RootPath};
use super::snapshot::Snapshot;
use crate::env::Jvmti;
use crate::functions::system::environments::release;
use crate::{Capabilities, Frame, ReferenceKind, Result, StackRoot};

impl Jvmti {
    /// Why each of `objects` is alive: a shortest path to it from a root of the garbage collector, or `None`.
    ///
    /// A path has only strong references, so none goes through the referent of a soft, weak or phantom `Reference`.
    /// The references in `objects` do not count as roots, and nor do the current thread's JNI local references.
    /// HotSpot does not report what only a linked `invokedynamic` or a dynamic constant holds, so that has no path either.
    ///
    /// It works where [`with_jni`](Self::with_jni) does, in the live phase. The agent needs no capability, and its tags
    /// stay as they are. Null, or a weak reference that was cleared, is an error.
    ///
    /// Each call stops the application for one walk of the whole heap, so ask for all objects at once. Time and
    /// native memory grow in step with the number of objects and references.
    #[inline]
    pub fn root_paths(&self, objects: &[&JObject<'_>]) -> Result<Vec<Option<RootPath>>> {
        self.with_jni(|env| {
            if objects.is_empty() {
                return Ok(Vec::new());
            }
            let tags = self.side_environment(Capabilities::TAG_OBJECTS)?;
            let paths = self.find_paths(&tags, env, objects);
            release(&tags);
            paths
        })
    }

    #[inline]
    fn find_paths(
        &self,
        tags: &Self,
        env: &mut Env<'_>,
        objects: &[&JObject<'_>],
    ) -> Result<Vec<Option<RootPath>>> {
        let (mut snapshot, nodes) = env.with_local_frame(32, |env| Snapshot::take(tags, env, objects))?;
        // Classes may have been loaded up to the walk.
        let mut classes = snapshot.classes(env)?;
        let tree = snapshot.graph.search(&mut |class, field| classes.is_weak(env, class, field))?;
        let mut paths = Vec::new();
        for node in nodes {
            let links = tree.steps_back(node).map(|step| self.link(env, &snapshot, &mut classes, step));
            let mut links = links.collect::<Result<Vec<_>>>()?;
            links.reverse();
            paths.push((!links.is_empty()).then_some(RootPath(links)));
        }
        Ok(paths)
    }

    #[inline]
    fn link(
        &self,
        env: &mut Env<'_>,
        snapshot: &Snapshot<'_>,
        classes: &mut Classes<'_, '_>,
        Step { holder, mut kind, object }: Step,
    ) -> Result<PathLink> {
        let class_of = |object: Node| snapshot.graph.class_of(object).or(snapshot.class_class);
        let place = match (&mut kind, holder, holder.and_then(class_of)) {
            (ReferenceKind::Field(index), _, Some(class))
            | (ReferenceKind::StaticField(index), Some(class), _) => {
                classes.field_name(env, class, *index)?
            }
            (ReferenceKind::StackLocal(root) | ReferenceKind::JniLocal(root), ..) => {
                let place = self.stack_place(snapshot, root);
                root.forget_thread_tag();
                Some(place.into())
            }
            (ReferenceKind::Thread, ..) => {
                snapshot.threads.get(&object).map(|name| format!("thread {name:?}").into())
            }
            _ => None,
        };
        let target: Arc<str> = match classes.name(object) {
            Some(name) => format!("class {name}").into(),
            None => {
                let name = class_of(object).and_then(|class| classes.name(class));
                name.cloned().unwrap_or_else(|| "(an unloaded class)".into())
            }
        };
        Ok(PathLink { kind, place, target })
    }

    #[inline]
    fn stack_place(&self, snapshot: &Snapshot<'_>, root: &StackRoot) -> String {
        let thread = match tagged(root.thread_tag()).and_then(|thread| snapshot.threads.get(&thread)) {
            Some(name) => format!("thread {name:?}"),
            None => format!("thread #{}", root.thread_id().unwrap_or_default()),
        };
        let frame = root.method().map(|method| Frame::new(method, root.location().unwrap_or(-1)));
        // The method may have been unloaded since.
        match frame.and_then(|frame| self.describe_frame(frame).ok()) {
            Some(frame) => format!("{frame} of {thread}"),
            None => thread,
        }
    }
}
