//! System properties and class search paths, both in the platform's encoding. JVMTI specifies modified UTF-8,
//! but HotSpot passes the bytes on as they are.

use std::ffi::{CStr, c_char};
use std::path::Path;

use jvmti_core::__private::none_on;

use crate::env::Jvmti;
use crate::env::arguments::{platform_string, platform_text};
use crate::env::memory::{Array, get_array};
use crate::env::thread_flags::ThreadFlag;
use crate::{Error, ErrorCode, Result};

/// Where the JDK's classes, libraries and data are, how their names are encoded, and which JVM this is.
const JDK_PROPERTIES: &[&str] = &[
    "java.home",
    "java.endorsed.dirs",
    "java.vm.name",
    "jdk.boot.",
    "jdk.module.patch.",
    "sun.boot.",
    "sun.jnu.encoding",
];
/// Where the other loaders search.
const CLASS_PATHS: &[&str] =
    &["java.class.path", "java.ext.dirs", "jdk.module.path", "jdk.module.upgrade.path"];

impl Jvmti {
    /// The names of the JVM's own system properties: those that it sets, and those of the command line.
    pub fn system_properties(&self) -> Result<Vec<Vec<u8>>> {
        // SAFETY: the result is an array of strings, and each is ours to free too.
        self.in_turn(|| unsafe {
            Ok(get_array!(self, GetSystemProperties)?.iter().map(|&name| self.take_bytes(name)).collect())
        })
    }

    /// One of the JVM's own system properties, in the platform's encoding. `System.setProperty` does not change it.
    pub fn system_property(&self, name: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        let name = platform_string("property name", name.as_ref())?;
        // SAFETY: the JVM only reads the name, and the result is ours to free.
        let value = self.in_turn(|| unsafe {
            get!(self, GetSystemProperty, name.as_ptr()).map(|value| self.take_bytes(value))
        });
        none_on(ErrorCode::NOT_AVAILABLE, value)
    }

    /// Changes a system property, in `Agent::load` at start-up. HotSpot refuses one that does not exist yet.
    ///
    /// A new value is refused for the properties by which the JDK finds its own parts, such as `java.home`, and for
    /// a class path if bytecode verification is off.
    /// Those are `java.home`, `java.endorsed.dirs`, `java.vm.name`, `sun.jnu.encoding`, `sun.boot.*`, `jdk.boot.*`
    /// and `jdk.module.patch.*`. A module path counts as a class path. At start-up, any thread can use properties and
    /// search paths until `Agent::load` returns.
    pub fn set_system_property(&self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<()> {
        const TWIN: &str = "set_system_property_unchecked";
        let (name, value) = (name.as_ref(), value.as_ref());
        let what = format!("cannot set `{}`", String::from_utf8_lossy(name));
        let refusal = if is_among(JDK_PROPERTIES, name) {
            let cause = "the JDK relies on it to find and load its own parts";
            let message = format!("{what}: {cause}; if you can vouch for the value, use the unsafe `{TWIN}`");
            Some(Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message))
        } else if is_among(CLASS_PATHS, name) {
            self.check_search(false).err().map(|cause| cause.refusal(&what, TWIN))
        } else {
            None
        };
        match refusal {
            Some(refusal) if !self.system_property(name).is_ok_and(|old| old.as_deref() == Some(value)) => {
                Err(refusal)
            }
            // SAFETY: the JDK takes nothing on trust from this property, or its value stays.
            _ => unsafe { self.set_system_property_unchecked(name, value) },
        }
    }

    /// As [`set_system_property`](Self::set_system_property), for any property.
    ///
    /// # Safety
    /// The JDK can run with the value. A place where it looks for its own classes, libraries or data holds those of
    /// this very JDK, and each class that it finds through the value would pass verification.
    pub unsafe fn set_system_property_unchecked(
        &self,
        name: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
    ) -> Result<()> {
        let name = platform_string("property name", name.as_ref())?;
        let value = platform_string("property value", value.as_ref())?;
        // SAFETY: the JVM copies both strings, and the caller vouches for their meaning.
        self.in_turn(|| unsafe { call!(self, SetSystemProperty, name.as_ptr(), value.as_ptr()) })
            .map_err(|error| error.context(format_args!("cannot set `{}`", name.to_string_lossy())))
    }

    /// Makes the bootstrap loader search a jar, or at start-up a folder, after all other places.
    ///
    /// It is refused unless the JVM verifies what that loader finds, which takes `-Xverify:all`.
    pub fn add_to_bootstrap_class_loader_search(&self, path: impl AsRef<Path>) -> Result<()> {
        let twin = "add_to_bootstrap_class_loader_search_unchecked";
        self.check_search(true).map_err(|cause| cause.refusal(cannot_search(path.as_ref()), twin))?;
        // SAFETY: the JVM verifies the classes.
        unsafe { self.add_to_bootstrap_class_loader_search_unchecked(path) }
    }

    /// As [`add_to_bootstrap_class_loader_search`](Self::add_to_bootstrap_class_loader_search), in any JVM.
    ///
    /// # Safety
    /// Each class that the JVM loads from there is well-formed and would pass verification.
    pub unsafe fn add_to_bootstrap_class_loader_search_unchecked(
        &self,
        path: impl AsRef<Path>,
    ) -> Result<()> {
        // SAFETY: the JVM copies the string, and the caller vouches for the classes.
        self.add_path(path.as_ref(), |path| unsafe {
            call_java!(self, AddToBootstrapClassLoaderSearch, path)
        })
    }

    /// Makes the system class loader search a jar, or at start-up a folder, after all other places.
    ///
    /// It is refused if bytecode verification is off, in `ClassFileLoadHook` and `ClassLoad` for a class of the
    /// bootstrap loader, and in the allocation events and `ResourceExhausted`, which loading one can cause.
    pub fn add_to_system_class_loader_search(&self, path: impl AsRef<Path>) -> Result<()> {
        let twin = "add_to_system_class_loader_search_unchecked";
        self.check_search(false).map_err(|cause| cause.refusal(cannot_search(path.as_ref()), twin))?;
        // SAFETY: the JVM verifies the classes.
        unsafe { self.add_to_system_class_loader_search_unchecked(path) }
    }

    /// As [`add_to_system_class_loader_search`](Self::add_to_system_class_loader_search), in any JVM.
    ///
    /// # Safety
    /// Each class that the JVM loads from there is well-formed and would pass verification.
    pub unsafe fn add_to_system_class_loader_search_unchecked(&self, path: impl AsRef<Path>) -> Result<()> {
        if self.is_loading_for_the_jvm() {
            let cause = Error::msg(
                "the JDK's code for that may need the class that is being loaded; use `VmInit`, or a thread of your own",
            );
            return Err(cause.context(cannot_search(path.as_ref())));
        }
        // SAFETY: the JVM copies the string, and the caller vouches for the classes.
        self.add_path(path.as_ref(), |path| unsafe { call_java!(self, AddToSystemClassLoaderSearch, path) })
    }

    /// Whether this thread may be loading a class that no Java loader is defining.
    fn is_loading_for_the_jvm(&self) -> bool {
        let innermost = || self.method_name(self.frame(&Default::default(), 0)?.method());
        // The JVM calls this in the middle of loading a class that an agent has changed, and so any event can come.
        let is_upcall = |frame: &crate::Frame| {
            let name = self.method_name(frame.method());
            name.is_ok_and(|name| name.to_string() == "jdk.internal.module.Modules.transformedByAgent")
        };
        (ThreadFlag::Loading.is_current()
            && !innermost().is_ok_and(|method| method.name().starts_with("defineClass")))
            || self.frames(&Default::default(), usize::MAX).is_ok_and(|frames| frames.iter().any(is_upcall))
    }

    fn add_path(&self, path: &Path, add: impl FnOnce(*const c_char) -> Result<()>) -> Result<()> {
        let text = platform_text("path", path.as_os_str())?;
        self.in_turn(|| add(text.as_ptr())).map_err(|error| error.context(cannot_search(path)))
    }

    /// # Safety
    /// `text` is a C string in this environment's memory that nothing else frees.
    unsafe fn take_bytes(&self, text: *mut c_char) -> Vec<u8> {
        // SAFETY: the caller vouches for it, and it is copied before it is freed.
        unsafe {
            let _owner = Array::new(self, text, 0);
            CStr::from_ptr(text).to_bytes().to_vec()
        }
    }
}

fn cannot_search(path: &Path) -> String {
    format!("cannot search `{}`", path.display())
}

/// An entry that ends in a dot stands for each name that begins with it.
fn is_among(entries: &[&str], name: &[u8]) -> bool {
    entries
        .iter()
        .any(|entry| name == entry.as_bytes() || (entry.ends_with('.') && name.starts_with(entry.as_bytes())))
}
