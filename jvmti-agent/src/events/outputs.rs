//! Out-parameters. A handler's value is only proposed: it counts once the handler has returned `Ok`.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;

use jvmti_classfile::{Bootstraps, class_name};
use jvmti_core::raw;

use crate::env::memory::slice;
use crate::functions::classes::verification::Unverified;
use crate::{Error, Jvmti, NativeMethod, Result, VmKind, sys};

pub(super) trait Outputs<Args> {
    fn commit(&self, keep: bool);

    /// # Safety
    /// `args` are those of the running callback.
    unsafe fn publish(&self, jvmti: &Jvmti, args: &Args) -> Result<()>;
}

impl<Args> Outputs<Args> for () {
    #[inline(always)]
    fn commit(&self, _: bool) {}

    #[inline(always)]
    unsafe fn publish(&self, _: &Jvmti, _: &Args) -> Result<()> {
        Ok(())
    }
}

/// A value that passes from one handler to the next.
#[derive(Default)]
struct Chain<T: Copy> {
    kept: Cell<Option<T>>,
    proposed: Cell<Option<T>>,
}

impl<T: Copy> Chain<T> {
    fn current(&self) -> Option<T> {
        self.proposed.get().or(self.kept.get())
    }

    fn commit(&self, keep: bool) {
        if keep {
            self.kept.set(self.current());
        }
        self.proposed.set(None);
    }
}

#[derive(Default)]
pub(super) struct ClassFileLoadHook {
    /// Only ever appended to, because handlers may still borrow an earlier version.
    versions: RefCell<Vec<Vec<u8>>>,
    index: Chain<usize>,
}

impl super::ClassFileLoadHook {
    /// The class file, as earlier agents and handlers left it. On ART it is a dex file, and so is its replacement.
    pub fn class_data(&self) -> &[u8] {
        match self.outputs.index.current() {
            // SAFETY: a version is neither changed nor freed before the event is, and its bytes never move.
            Some(index) => unsafe { &*std::ptr::from_ref(self.outputs.versions.borrow()[index].as_slice()) },
            // SAFETY: the JVM keeps that many bytes there until the callback returns.
            None => unsafe { slice(self.args.class_data, self.args.class_data_len) },
        }
    }

    /// Replaces the class file. If the handler then fails or panics, the earlier bytes stand.
    ///
    /// A change is refused where the JVM would take it on trust: in a class of the bootstrap loader, in one that
    /// extends a class of reflection's implementation, and in every class if verification is off.
    ///
    /// Reflection's implementation is in `sun.reflect` or `jdk.internal.reflect`. Verification is off under
    /// `-noverify`, `-Xverify:none` or `-XX:-BytecodeVerificationRemote`. On JDK 8, a new name for a class that came
    /// without one is refused too. The error is `ILLEGAL_ARGUMENT`. The bytes that the event came with are always
    /// taken.
    ///
    /// A class file that HotSpot [can crash on](Jvmti::redefine_classes) is refused as well.
    pub fn set_class_data(&self, bytes: impl Into<Vec<u8>>) -> Result<()> {
        let bytes = bytes.into();
        if bytes != self.class_data() {
            let hazard = self
                .env()
                .hazard(self.class_being_redefined(), &bytes, Bootstraps::Supplied)?
                .map(Unverified::Hazard);
            self.check_change(&bytes).and(hazard.map_or(Ok(()), Err)).map_err(|cause| {
                let name = self.name().map_or("a class".into(), |name| name.to_str().replace('/', "."));
                cause.refusal(format_args!("cannot change {name}"), "set_class_data_unchecked")
            })?;
        }
        // SAFETY: the JVM verifies the bytes, or was about to use them anyway.
        unsafe { self.set_class_data_unchecked(bytes) }
    }

    fn check_change(&self, bytes: &[u8]) -> Result<(), Unverified> {
        self.env().check_class_file(self.loader().is_none(), bytes)?;
        // Some updates of JDK 8 show anonymous classes to the hook. They come without a name.
        let may_be_anonymous = self.name().is_none() && self.env().version().jdk() <= 8;
        if may_be_anonymous && class_name(bytes).ok() != class_name(self.class_data()).ok() {
            return Err(Unverified::Renamed);
        }
        Ok(())
    }

    /// As [`set_class_data`](Self::set_class_data), for any class.
    ///
    /// # Safety
    /// `bytes` is a well-formed class file that would pass verification. If the class is the JDK's, it keeps the
    /// fields, methods and behavior that the JVM and the rest of the JDK rely on. It has nothing that HotSpot
    /// [can crash on](Jvmti::redefine_classes_unchecked).
    pub unsafe fn set_class_data_unchecked(&self, bytes: impl Into<Vec<u8>>) -> Result<()> {
        let bytes = bytes.into();
        let (magic, fault) = match self.env().vm_kind() {
            VmKind::Art => (b"dex\n", "a dex file, which ART needs: it does not start with `dex\\n`"),
            _ => (b"\xca\xfe\xba\xbe", "a class file: it does not start with 0xCAFEBABE"),
        };
        if !bytes.starts_with(magic) {
            return Err(Error::msg(format_args!("the new class data is not {fault}")));
        }
        if sys::jint::try_from(bytes.len()).is_err() {
            return Err(Error::msg(format_args!(
                "the new class data has {} bytes; the limit is 2 GiB",
                bytes.len()
            )));
        }
        let bytes = self.env().mended(self.class_being_redefined(), &bytes)?.unwrap_or(bytes);
        let mut versions = self.outputs.versions.borrow_mut();
        self.outputs.index.proposed.set(Some(versions.len()));
        versions.push(bytes);
        Ok(())
    }
}

impl Outputs<raw::ClassFileLoadHook> for ClassFileLoadHook {
    fn commit(&self, keep: bool) {
        self.index.commit(keep);
    }

    unsafe fn publish(&self, jvmti: &Jvmti, args: &raw::ClassFileLoadHook) -> Result<()> {
        let Some(index) = self.index.kept.get() else { return Ok(()) };
        let bytes = &self.versions.borrow()[index];
        let copy = jvmti.allocate_copy(bytes)?;
        // SAFETY: both point to the JVM's variables for this callback. The JVM frees the copy.
        unsafe {
            *args.new_class_data = copy;
            *args.new_class_data_len = bytes.len() as sys::jint;
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct NativeMethodBind(Chain<*mut c_void>);

impl super::NativeMethodBind {
    /// The address of the implementation, as earlier agents and handlers left it.
    pub fn address(&self) -> usize {
        self.outputs.0.current().unwrap_or(self.args.address).expose_provenance()
    }

    /// Binds the method to a function from `native_method!`. If the handler then fails or panics, the earlier
    /// implementation stands.
    ///
    /// It is checked as in [`Jvmti::register_natives`], except that the names may differ. In the primordial phase
    /// it cannot be checked, which is an error.
    pub fn set_implementation(&self, implementation: &NativeMethod) -> Result<()> {
        let address = implementation.address_for(self.env(), self.method())?;
        self.env().check_replaceable(self.method(), "set_implementation_unchecked")?;
        self.outputs.0.proposed.set(Some(address));
        Ok(())
    }

    /// As [`set_implementation`](Self::set_implementation), for the JDK's methods too. The function must still fit.
    ///
    /// # Safety
    /// The function does all that the JDK and the JVM rely on the method to do, also when it fails or panics. That
    /// includes any method for which a prefix makes it stand.
    pub unsafe fn set_implementation_unchecked(&self, implementation: &NativeMethod) -> Result<()> {
        let address = implementation.address_for(self.env(), self.method())?;
        self.outputs.0.proposed.set(Some(address));
        Ok(())
    }

    /// Binds the method to any code, as [`set_implementation`](Self::set_implementation) does without its check.
    ///
    /// # Safety
    /// `address` is a function with the method's JNI signature that stays loaded and never unwinds.
    pub unsafe fn set_address(&self, address: usize) {
        self.outputs.0.proposed.set(Some(std::ptr::with_exposed_provenance_mut(address)));
    }
}

impl Outputs<raw::NativeMethodBind> for NativeMethodBind {
    fn commit(&self, keep: bool) {
        self.0.commit(keep);
    }

    unsafe fn publish(&self, _: &Jvmti, args: &raw::NativeMethodBind) -> Result<()> {
        if let Some(address) = self.0.kept.get() {
            // SAFETY: it points to the JVM's variable for this callback.
            unsafe { *args.new_address = address };
        }
        Ok(())
    }
}
