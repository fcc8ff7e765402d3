//! Thread groups.

use std::ptr;

use jni::Env;
use jni::objects::{JObject, JThread};

use crate::env::Jvmti;
use crate::env::memory::{Array, Locals, Temporary, Text, get_array};
use crate::{Error, ErrorCode, Result, sys};

/// What a thread group says about itself.
#[derive(Debug)]
pub struct ThreadGroupInfo<'l> {
    name: String,
    parent: JObject<'l>,
    max_priority: i32,
    is_daemon: bool,
}

impl<'l> ThreadGroupInfo<'l> {
    /// The name, which is empty if the group has none.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The group that it belongs to. A top group has none.
    pub fn parent(&self) -> Option<&JObject<'l>> {
        Some(&self.parent).filter(|parent| !parent.is_null())
    }

    /// The highest priority that its threads can be given.
    pub fn max_priority(&self) -> i32 {
        self.max_priority
    }

    /// What `ThreadGroup.isDaemon` gives.
    pub fn is_daemon(&self) -> bool {
        self.is_daemon
    }
}

impl Jvmti {
    /// The thread groups that have no parent.
    pub fn top_thread_groups<'l>(&self, env: &mut Env<'l>) -> Result<Vec<JObject<'l>>> {
        let locals = Locals::new(env);
        // SAFETY: the result is an array of new local references.
        unsafe { Ok(locals.all::<JObject<'_>>(&get_array!(self, GetTopThreadGroups)?)) }
    }

    /// The name, parent and limits of a `ThreadGroup`.
    pub fn thread_group_info<'l>(
        &self,
        env: &mut Env<'l>,
        group: &JObject<'_>,
    ) -> Result<ThreadGroupInfo<'l>> {
        let group = self.checked_group(group)?;
        let locals = Locals::new(env);
        // SAFETY: it is a thread group. The name and the reference in the result are ours.
        unsafe {
            let info: sys::jvmtiThreadGroupInfo = get!(self, GetThreadGroupInfo, group.as_raw())?;
            Ok(ThreadGroupInfo {
                name: Text::new(self, info.name).to_string(),
                parent: locals.one::<JObject<'_>>(info.parent),
                max_priority: info.max_priority,
                is_daemon: info.is_daemon,
            })
        }
    }

    /// The live platform threads and the groups that are directly in a `ThreadGroup`.
    pub fn thread_group_children<'l>(
        &self,
        env: &mut Env<'l>,
        group: &JObject<'_>,
    ) -> Result<(Vec<JThread<'l>>, Vec<JObject<'l>>)> {
        let group = self.checked_group(group)?;
        let locals = Locals::new(env);
        let (mut count, mut threads) = (0, ptr::null_mut());
        // SAFETY: it is a thread group, and both results are arrays of new local references.
        unsafe {
            let groups =
                get_array!(self, GetThreadGroupChildren, group.as_raw(), &raw mut count, &raw mut threads)?;
            let threads = Array::new(self, threads, count);
            locals.account_for(threads.len() + groups.len());
            Ok((locals.all::<JThread<'_>>(&threads), locals.all::<JObject<'_>>(&groups)))
        }
    }

    /// HotSpot would read a group's fields from any object.
    fn checked_group(&self, group: &JObject<'_>) -> Result<Temporary<'_>> {
        let group = self.hold(group)?;
        let refuse =
            |what| Error::with_code(ErrorCode::INVALID_THREAD_GROUP, format!("{what} is not a ThreadGroup"));
        if group.as_raw().is_null() {
            return Err(refuse("null".to_owned()));
        }
        // SAFETY: any object is a `JObject`.
        let object = unsafe { group.view::<JObject<'_>>() };
        if !self.extends_core_class(object, "java.lang.ThreadGroup")? {
            return Err(refuse(format!("a {}", self.object_class_name(object)?)));
        }
        Ok(group)
    }

    /// Whether the object's class, or a superclass, has this name. No loader but the JDK's can define one in `java`.
    pub(crate) fn extends_core_class(&self, object: &JObject<'_>, name: &str) -> Result<bool> {
        let mut class = self.class_of(object)?;
        while !class.as_raw().is_null() {
            // SAFETY: it is a class, and its superclass is null or a new local reference.
            unsafe {
                if self.class_name(class.view())? == name {
                    return Ok(true);
                }
                class = self.with_quiet_jni(|jni| {
                    Temporary::new(self, raw_jni!(jni, GetSuperclass, class.as_raw()))
                })?;
            }
        }
        Ok(false)
    }
}
