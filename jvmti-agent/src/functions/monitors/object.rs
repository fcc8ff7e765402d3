//! The monitors of Java objects: who holds them and who waits.

use jni::Env;
use jni::objects::{JObject, JThread};
use jvmti_core::__private::none_on;

use crate::env::Jvmti;
use crate::env::memory::{Array, Locals, get_array};
use crate::{Capabilities, Error, ErrorCode, Result, VmKind, sys};

/// Who holds an object's monitor and who waits for it. Virtual threads are left out.
#[derive(Debug)]
pub struct MonitorUsage<'l> {
    owner: JThread<'l>,
    entry_count: u32,
    waiters: Vec<JThread<'l>>,
    notify_waiters: Vec<JThread<'l>>,
}

impl<'l> MonitorUsage<'l> {
    /// The thread that holds the monitor.
    pub fn owner(&self) -> Option<&JThread<'l>> {
        Some(&self.owner).filter(|owner| !owner.is_null())
    }

    /// How many times the owner has entered it. On HotSpot before JDK 17, only the `_unchecked` function counts past 1.
    pub fn entry_count(&self) -> u32 {
        self.entry_count
    }

    /// The threads that wait to enter it. Before JDK 23, HotSpot includes those in `Object.wait`.
    pub fn waiters(&self) -> &[JThread<'l>] {
        &self.waiters
    }

    /// The threads that wait to be notified.
    pub fn notify_waiters(&self) -> &[JThread<'l>] {
        &self.notify_waiters
    }
}

impl Jvmti {
    /// The objects whose monitors a thread holds.
    pub fn owned_monitors<'l>(&self, env: &mut Env<'l>, thread: &JThread<'_>) -> Result<Vec<JObject<'l>>> {
        let _alive = self.keep_alive(thread)?;
        let locals = Locals::new(env);
        // SAFETY: the reference is valid, and the result is an array of new local references.
        unsafe {
            Ok(locals.all::<JObject<'_>>(&get_array!(
                self,
                GetOwnedMonitorInfo,
                self.thread_argument(thread)?
            )?))
        }
    }

    /// As [`owned_monitors`](Self::owned_monitors), each with the depth of the frame that entered it, or `None` if
    /// JNI did.
    pub fn owned_monitors_with_depths<'l>(
        &self,
        env: &mut Env<'l>,
        thread: &JThread<'_>,
    ) -> Result<Vec<(JObject<'l>, Option<usize>)>> {
        let _alive = self.keep_alive(thread)?;
        let locals = Locals::new(env);
        // SAFETY: the reference is valid.
        let owned =
            unsafe { get_array!(self, GetOwnedMonitorStackDepthInfo, self.thread_argument(thread)?) }?;
        locals.account_for(owned.len());
        // SAFETY: each monitor is a new local reference.
        let object = |monitor| unsafe { locals.one::<JObject<'_>>(monitor) };
        Ok(owned.iter().map(|info| (object(info.monitor), info.stack_depth.try_into().ok())).collect())
    }

    /// The object whose monitor a thread waits to enter. Before JDK 23, also the one on which it calls `wait`.
    pub fn contended_monitor<'l>(
        &self,
        env: &mut Env<'l>,
        thread: &JThread<'_>,
    ) -> Result<Option<JObject<'l>>> {
        let _alive = self.keep_alive(thread)?;
        let locals = Locals::new(env);
        // SAFETY: the reference is valid, and the result is null or a new local reference.
        let monitor = unsafe {
            locals.one::<JObject<'_>>(get!(self, GetCurrentContendedMonitor, self.thread_argument(thread)?)?)
        };
        Ok(Some(monitor).filter(|monitor| !monitor.is_null()))
    }

    /// Who holds the object's monitor and who waits for it. This pauses every thread.
    ///
    /// Before JDK 17, HotSpot's own function can crash, so each thread is asked in turn, with a pause for each. That needs
    /// [`GET_OWNED_MONITOR_INFO`](Capabilities::GET_OWNED_MONITOR_INFO) and
    /// [`GET_CURRENT_CONTENDED_MONITOR`](Capabilities::GET_CURRENT_CONTENDED_MONITOR).
    pub fn monitor_usage<'l>(&self, env: &mut Env<'l>, object: &JObject<'_>) -> Result<MonitorUsage<'l>> {
        if self.vm_kind() == VmKind::HotSpot && self.version().jdk() < 17 {
            return self.usage_by_threads(env, object);
        }
        // SAFETY: this JVM reads the monitor in a pause, or under its lock.
        unsafe { self.monitor_usage_unchecked(env, object) }
    }

    fn usage_by_threads<'l>(&self, env: &mut Env<'l>, object: &JObject<'_>) -> Result<MonitorUsage<'l>> {
        let needed = Capabilities::GET_OWNED_MONITOR_INFO | Capabilities::GET_CURRENT_CONTENDED_MONITOR;
        if !self.capabilities()?.contains(needed) {
            let message = format_args!("before JDK 17, `monitor_usage` needs {needed}, taken at start-up");
            return Err(Error::with_code(ErrorCode::MUST_POSSESS_CAPABILITY, message));
        }
        let held = self.hold_non_null(object)?;
        // SAFETY: any object is a `JObject`.
        let object: &JObject<'_> = unsafe { held.view() };
        let is_among = |ask: &dyn for<'f> Fn(&mut Env<'f>) -> Result<Vec<JObject<'f>>>| {
            self.with_jni(|env| {
                let monitors = none_on(ErrorCode::THREAD_NOT_ALIVE, ask(env))?.unwrap_or_default();
                Ok(monitors.iter().any(|monitor| env.is_same_object(monitor, object).unwrap_or(false)))
            })
        };
        let (owner, waiters, notify_waiters) = Default::default();
        let mut usage = MonitorUsage { owner, entry_count: 0, waiters, notify_waiters };
        for (thread, stack) in self.all_stacks(env, 0)? {
            let state = stack.state();
            if (state.is_blocked() || state.is_in_object_wait())
                && is_among(&|env| self.contended_monitor(env, &thread).map(Vec::from_iter))?
            {
                if state.is_in_object_wait() {
                    env.ensure_local_capacity(1)?;
                    usage.notify_waiters.push(env.new_local_ref(&thread)?);
                }
                usage.waiters.push(thread);
            } else if usage.owner.is_null() && is_among(&|env| self.owned_monitors(env, &thread))? {
                (usage.owner, usage.entry_count) = (thread, 1);
            } else {
                env.delete_local_ref(thread);
            }
        }
        Ok(usage)
    }

    /// As [`monitor_usage`](Self::monitor_usage), with the JVM's own function on every JDK.
    ///
    /// # Safety
    /// On HotSpot before JDK 17, no thread leaves `wait` on this object during the call, and none that holds its monitor
    /// or waits for it ends.
    pub unsafe fn monitor_usage_unchecked<'l>(
        &self,
        env: &mut Env<'l>,
        object: &JObject<'_>,
    ) -> Result<MonitorUsage<'l>> {
        let _reading = self.avoid_launcher()?;
        let _turn = self.turn_to_read_threads()?;
        let locals = Locals::new(env);
        // SAFETY: the JVM refuses null, and the caller rules out a race. The arrays and local references are ours.
        unsafe {
            let usage: sys::jvmtiMonitorUsage = get!(self, GetObjectMonitorUsage, object.as_raw())?;
            let waiters = Array::new(self, usage.waiters, usage.waiter_count);
            let notify_waiters = Array::new(self, usage.notify_waiters, usage.notify_waiter_count);
            locals.account_for(waiters.len() + notify_waiters.len());
            // HotSpot can count more threads than it finds, and leaves the rest null.
            let threads = |list: &[sys::jthread]| {
                list.iter().filter(|raw| !raw.is_null()).map(|&raw| locals.one::<JThread<'_>>(raw)).collect()
            };
            Ok(MonitorUsage {
                owner: locals.one::<JThread<'_>>(usage.owner),
                entry_count: usage.entry_count.max(0) as u32,
                waiters: threads(&waiters),
                notify_waiters: threads(&notify_waiters),
            })
        }
    }
}
