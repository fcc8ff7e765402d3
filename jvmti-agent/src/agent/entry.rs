//! What the library's entry points do.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use super::install::install;
use super::trampolines::Locate;
use super::{detach, pin, properties, running, successor};
use crate::env::aligned_stack::AlignedStack;
use crate::env::detaching::Stage;
use crate::env::{panic_hook, replies};
use crate::listener::instance::Instance;
use crate::report::{copy_to, log_failure, report_failure, report_to_stderr, set_agent_name};
use crate::{Agent, Error, Result, sys};

/// The options of an attach that detaches the agent.
const DETACH: &[u8] = b"jvmti-agent:detach";
/// Those of one that does nothing, and succeeds if the agent is running.
const STATUS: &[u8] = b"jvmti-agent:status";
/// The start of options in which `%XX` stands for a byte of UTF-8. So `jvmti` passes what the ANSI code page lacks.
#[cfg(windows)]
const ESCAPED: &[u8] = b"jvmti-agent:escaped:";

/// What `export_agent!` declares.
pub trait Export {
    /// The exported agent. As supertraits of `Listener`, the thread bounds would fail three times over.
    type Agent: Agent + Send + Sync;
    /// The module that exports it.
    const NAME: &'static str;

    /// The static that holds it.
    fn slot() -> &'static Slot<Self::Agent>;
}

/// Where a library keeps its agent.
#[derive(Debug)]
pub struct Slot<A> {
    instance: AtomicPtr<Instance<A>>,
    is_taken: AtomicBool,
}

impl<A> Slot<A> {
    /// An empty slot.
    #[expect(clippy::new_without_default, reason = "only ever a static")]
    pub const fn new() -> Self {
        Self { instance: AtomicPtr::new(ptr::null_mut()), is_taken: AtomicBool::new(false) }
    }

    fn get(&self) -> Option<&'static Instance<A>> {
        // SAFETY: the pointer is null, or to an instance that is never freed.
        unsafe { self.instance.load(Ordering::Acquire).as_ref() }
    }
}

struct InSlot<X>(PhantomData<X>);

impl<X: Export> Locate for InSlot<X> {
    type Agent = X::Agent;

    fn publish(instance: &'static Instance<X::Agent>) {
        // The names of an agent that was detached are still right, and their table is large.
        X::slot()
            .get()
            .inspect(|earlier| instance.handlers.jvmti.0.methods.share(&earlier.handlers.jvmti.0.methods));
        X::slot().instance.store(ptr::from_ref(instance).cast_mut(), Ordering::Release);
        running::set(&instance.handlers.jvmti, &instance.agent);
    }

    fn vacate() {
        X::slot().is_taken.store(false, Ordering::Release);
    }

    #[inline(always)]
    unsafe fn instance(_: *mut sys::jvmtiEnv) -> &'static Instance<X::Agent> {
        // SAFETY: the caller says that it was published, and a slot is never cleared.
        unsafe { &*X::slot().instance.load(Ordering::Acquire) }
    }
}

/// Which entry point the JVM called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// At start-up.
    OnLoad,
    /// In a running JVM.
    OnAttach,
}

/// Does what an entry point was called for, or prints why not.
///
/// # Safety
/// The arguments are those that the JVM is passing to `entry` on this thread.
pub unsafe fn load<X: Export>(vm: *mut sys::JavaVM, raw_options: *const c_char, entry: Entry) -> sys::jint {
    let _aligned = AlignedStack::HERE;
    // SAFETY: the successor is an agent, and these are the arguments of an attach.
    let pass_on =
        |successor: successor::Successor| unsafe { (successor.attach)(vm, raw_options, ptr::null_mut()) };
    if let Some(successor) = successor::get() {
        return pass_on(successor);
    }
    // The panic hook, a successor and whatever a failed load leaves running all need this library.
    pin::keep_library_loaded();
    set_agent_name(X::NAME.split(':').next().unwrap_or(X::NAME));
    // SAFETY: a `JavaVM` lasts as long as the process.
    unsafe { panic_hook::install_hook(vm) };
    #[cfg(feature = "log")]
    super::logging::install();
    // SAFETY: the options are null or a C string that lasts for this call.
    let options = if raw_options.is_null() { c"" } else { unsafe { CStr::from_ptr(raw_options) } }.to_bytes();
    #[cfg(windows)]
    let options = &*as_utf8(options, entry);
    copy_to(replies::add);
    #[cfg(unix)]
    super::process_exit::register(exit::<X>);
    if entry == Entry::OnAttach {
        replies::begin_attach();
    }
    let slot = X::slot();
    if let Some(Err(error)) = slot.get().map(|instance| detach::finish(&instance.handlers.jvmti)) {
        report_failure(format_args!("{error}"));
    }
    let running = slot.get().filter(|_| slot.is_taken.load(Ordering::Acquire) && entry == Entry::OnAttach);
    let done = match (options, running, successor::is_replaced()) {
        (STATUS, Some(_), _) => Ok(()),
        (STATUS, None, _) => {
            replies::end_attach();
            return sys::JNI_ERR;
        }
        (DETACH, Some(instance), _) => {
            instance.handlers.jvmti.reach_stage(Stage::Wanted);
            detach::finish(&instance.handlers.jvmti)
        }
        (DETACH, None, _) => Err(Error::msg("cannot detach: the agent is not running")),
        (_, Some(_), true) => Err(Error::msg(
            "cannot attach: the library has been rebuilt, and its earlier build is running; \
             end that with `cargo jvmti detach`",
        )),
        (_, Some(instance), false) => instance.reattach(options),
        (_, None, true) if entry == Entry::OnAttach => match successor::open() {
            Ok(successor) => return pass_on(successor),
            Err(error) => Err(error.context("cannot load the library's new build")),
        },
        (_, None, _) => {
            // SAFETY: the caller vouches for `vm` and `entry`.
            unsafe { load_anew::<X>(vm, options, entry) }.map_err(|error| error.context("cannot load"))
        }
    };
    let messages = replies::end_attach();
    if !messages.is_empty() {
        // SAFETY: the caller vouches for `vm`, and there are messages only in an attach.
        unsafe { properties::publish(vm, properties::MESSAGES, &messages) };
    }
    let Err(error) = done else { return sys::JNI_OK };
    // The agent's logger may never get to write this.
    report_to_stderr(format_args!("{error}"));
    log_failure(format_args!("{error}"));
    if entry == Entry::OnAttach {
        // SAFETY: the caller vouches for `vm` and `entry`.
        unsafe { properties::publish(vm, properties::FAILURE, &error.to_string()) };
    }
    sys::JNI_ERR
}

/// The launcher passes the ANSI code page. So does the Attach API, but for the second version of its protocol, which
/// passes UTF-8, and nothing tells an agent which was used. What is neither is left for the parser to refuse.
#[cfg(windows)]
fn as_utf8(options: &[u8], entry: Entry) -> Vec<u8> {
    if let Some(unescaped) = options.strip_prefix(ESCAPED).and_then(unescape) {
        return unescaped;
    }
    let is_utf8 = entry == Entry::OnAttach && str::from_utf8(options).is_ok();
    let decoded = if is_utf8 { None } else { crate::env::code_page::decode(options) };
    decoded.map_or_else(|| options.to_vec(), String::into_bytes)
}

#[cfg(windows)]
fn unescape(options: &[u8]) -> Option<Vec<u8>> {
    let mut parts = options.split(|&byte| byte == b'%');
    let mut bytes = parts.next()?.to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?);
        bytes.extend(rest);
    }
    Some(bytes)
}

/// # Safety
/// As for [`load`].
unsafe fn load_anew<X: Export>(vm: *mut sys::JavaVM, options: &[u8], entry: Entry) -> Result<()> {
    if X::slot().is_taken.swap(true, Ordering::AcqRel) {
        return Err(Error::msg("it is already loaded in this JVM; give the library only once"));
    }
    // SAFETY: the caller vouches for `vm` and `entry`.
    unsafe { install::<InSlot<X>>(vm, options, entry == Entry::OnAttach) }.map(drop).inspect_err(|_| {
        running::clear();
        InSlot::<X>::vacate();
    })
}

/// Tells the agent that the process ends. The JVM calls this once for each load; the agent hears it once.
///
/// # Safety
/// The JVM is passing `vm` to `Agent_OnUnload` on this thread.
pub unsafe fn unload<X: Export>(vm: *mut sys::JavaVM) {
    let _aligned = AlignedStack::HERE;
    let slot = X::slot();
    if let Some(unload) = successor::get().and_then(|successor| successor.unload) {
        // SAFETY: the successor is an agent, for which the JVM would make this call.
        unsafe { unload(vm) };
    } else if let (true, Some(instance)) = (slot.is_taken.swap(false, Ordering::AcqRel), slot.get()) {
        instance.unload();
    }
}

/// Tells the agent that the process ends, unless the JVM has.
#[cfg(unix)]
fn exit<X: Export>() {
    let slot = X::slot();
    if let (true, Some(instance)) = (slot.is_taken.load(Ordering::Acquire), slot.get()) {
        instance.announce_exit();
    }
}
