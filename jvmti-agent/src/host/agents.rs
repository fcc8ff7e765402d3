//! Loading agents, start-up and shutdown.

use std::ffi::{CString, c_char, c_void};
use std::mem::{self, ManuallyDrop};
use std::path::Path;
use std::ptr;

use libloading::Library;

use super::{Host, Vm, lock};
use crate::{Error, Phase, Result, sys};

/// HotSpot's name for the thread that ends the VM once the main one is gone.
pub(crate) const LAST_THREAD: &str = "DestroyJavaVM";

/// `Agent_OnLoad` or `Agent_OnAttach`.
pub type OnLoad = unsafe extern "system" fn(*mut sys::JavaVM, *mut c_char, *mut c_void) -> sys::jint;
/// `Agent_OnUnload`.
pub type OnUnload = unsafe extern "system" fn(*mut sys::JavaVM);

impl<V: Vm> Host<V> {
    /// Loads a library, through `Agent_OnLoad` before start-up and `Agent_OnAttach` in the live phase.
    ///
    /// The library stays mapped for good, since nothing says when its last thread has left it.
    ///
    /// # Safety
    /// The library is a JVMTI agent, as [`load`](Self::load) asks.
    pub unsafe fn load_library(&self, path: impl AsRef<Path>, options: Option<&str>) -> Result<()> {
        let path = path.as_ref();
        let load = || {
            let name = self.entry_point()?;
            // SAFETY: the caller vouches for the library, and so for the types of these functions. It is never closed.
            unsafe {
                let library = ManuallyDrop::new(Library::new(path)?);
                let on_load = find::<OnLoad>(&library, name, 3);
                let on_load = on_load.ok_or_else(|| Error::msg(format_args!("it has no {name}")))?;
                self.load(on_load, find::<OnUnload>(&library, "Agent_OnUnload", 1), options)
            }
        };
        load().map_err(|error| error.context(format_args!("cannot load {}", path.display())))
    }

    /// Loads an agent that is linked in, before start-up or in the live phase. Without options it gets null.
    ///
    /// # Safety
    /// The functions keep JVMTI's rules, use no `JNIEnv` that is null, and leave nothing behind that uses the host
    /// once it is gone. An agent from `export_agent!` serves one VM for the life of the process, so keep its host.
    pub unsafe fn load(
        &self,
        on_load: OnLoad,
        on_unload: Option<OnUnload>,
        options: Option<&str>,
    ) -> Result<()> {
        let name = self.entry_point()?;
        let options =
            options.map(CString::new).transpose().map_err(|_| Error::msg("the options hold a NUL"))?;
        // At start-up, agents expect what the JDK's launcher passes.
        #[cfg(windows)]
        let options = match options {
            Some(options) if self.events().phase() == Phase::ONLOAD => {
                Some(crate::env::arguments::platform_text(
                    "options",
                    std::ffi::OsStr::new(&*options.to_string_lossy()),
                )?)
            }
            options => options,
        };
        // Agents split their options in place.
        let mut options = options.map(CString::into_bytes_with_nul);
        let options = options.as_mut().map_or(ptr::null_mut(), |bytes| bytes.as_mut_ptr().cast());
        // SAFETY: the caller vouches for the function, and the options last for the call.
        match unsafe { on_load(self.java_vm(), options, ptr::null_mut()) } {
            sys::JNI_OK => lock(&self.0.unloads).extend(on_unload),
            status => return Err(Error::msg(format_args!("{name} returned {status}"))),
        }
        Ok(())
    }

    /// Begins the start phase, with VMStart.
    pub fn start(&self) -> Result<()> {
        self.expect_phase(&[Phase::ONLOAD, Phase::PRIMORDIAL], "start")?;
        // SAFETY: a `Vm` vouches for its `JNIEnv`.
        unsafe { self.events().dispatch_vm_start(self.vm().jni_env()) };
        Ok(())
    }

    /// Begins the live phase, with VMInit and then the ThreadStart of the current thread, which is the main one.
    pub fn initialize(&self) -> Result<()> {
        self.expect_phase(&[Phase::START], "initialize")?;
        let thread = self.0.current_reference();
        let thread = thread.map_err(|code| Error::msg(format_args!("the VM gave no main thread: {code}")))?;
        let jni = self.vm().jni_env();
        // SAFETY: a `Vm` vouches for both.
        unsafe {
            self.events().dispatch_vm_init(jni, thread);
            self.events().dispatch_thread_start(jni, thread);
        }
        Ok(())
    }

    /// Sends VMDeath if the VM is live, and calls each `Agent_OnUnload` once, in the order of loading.
    ///
    /// Agents expect a current thread in VMDeath. If the caller is none of the VM's, or has had its end, it is
    /// [attached](Vm::attach_current_thread) for this as `DestroyJavaVM`.
    pub fn shut_down(&self) {
        let is_live = self.events().phase() == Phase::LIVE;
        let has_attached = is_live
            && self.vm().current_thread().is_none()
            && self.vm().attach_current_thread(Some(LAST_THREAD), false).is_ok();
        if is_live {
            // SAFETY: a `Vm` vouches for its `JNIEnv`.
            unsafe { self.events().dispatch_vm_death(self.vm().jni_env()) };
        }
        self.events().set_phase(Phase::DEAD);
        let unloads = mem::take(&mut *lock(&self.0.unloads));
        for on_unload in unloads {
            // SAFETY: `load` was promised the function.
            unsafe { on_unload(self.java_vm()) };
        }
        if has_attached {
            // Nothing is left that could use the thread.
            let _ = self.vm().detach_current_thread();
        }
    }

    fn entry_point(&self) -> Result<&'static str> {
        self.expect_phase(&[Phase::ONLOAD, Phase::LIVE], "take an agent")?;
        Ok(if self.events().phase() == Phase::LIVE { "Agent_OnAttach" } else { "Agent_OnLoad" })
    }

    fn expect_phase(&self, phases: &[Phase], action: &str) -> Result<()> {
        match self.events().phase() {
            phase if phases.contains(&phase) => Ok(()),
            phase => Err(Error::msg(format_args!("a VM cannot {action} in the {phase} phase"))),
        }
    }
}

/// An entry point that takes this many pointers. On 32-bit Windows, a C compiler puts their size in its name.
///
/// # Safety
/// If the library has the function, it is an `F`.
unsafe fn find<F: Copy>(library: &Library, name: &str, pointers: usize) -> Option<F> {
    let decorated = cfg!(all(windows, target_arch = "x86")).then(|| format!("_{name}@{}", 4 * pointers));
    // SAFETY: the caller vouches for the type.
    let get = |name: &str| unsafe { library.get::<F>(name) }.ok().map(|found| *found);
    decorated.as_deref().and_then(get).or_else(|| get(name))
}
