//! Classes that HotSpot has parsed and not defined. An allocation event or `ClassLoader.addClass` shows their objects.
//!
//! If the definition fails, as a second one of the same name does, HotSpot frees the class although its object is
//! held, and whatever instances it has. The same goes for the scratch class of a redefinition.

use std::ptr;
use std::sync::OnceLock;

use jni::objects::JClass;
use jni::{Env, JValue, jni_sig, jni_str};

use crate::env::Jvmti;
use crate::env::vm_structs::read;
use crate::{Context, Error, ErrorCode, Phase, Result, VmKind};

/// The first of HotSpot's states for a class.
const ALLOCATED: u8 = 0;

impl Jvmti {
    /// Call it before anything that may link the class, which is not primitive.
    pub(crate) fn check_defined(&self, class: &JClass<'_>) -> Result<()> {
        /// Where a `Class` object has the pointer to HotSpot's class, and where that has its state.
        static OFFSETS: OnceLock<Option<(i32, usize)>> = OnceLock::new();

        if self.vm_kind() != VmKind::HotSpot {
            return Ok(());
        }
        let status = self.class_status(class)?;
        // In any other phase, each caller goes on to refuse its call.
        if status.is_prepared() || status.is_array() || self.phase()? != Phase::LIVE {
            return Ok(());
        }
        let find = || {
            Some((self.class_pointer_offset()?, self.vm_field(&[c"InstanceKlass"], c"_init_state")?.offset))
        };
        let offsets = OFFSETS.get().copied().unwrap_or_else(find);
        let Some((in_mirror, in_class)) = *OFFSETS.get_or_init(|| offsets) else { return Ok(()) };
        let is_defined = self.with_jni(|env| {
            let class = env.new_local_ref(class)?;
            let address = self.class_pointer(env, &class, in_mirror)?;
            let state = ptr::with_exposed_provenance::<u8>(address.wrapping_add(in_class));
            // SAFETY: it is an `InstanceKlass`, whose memory is its loader's even once it is freed, and the object holds
            // that loader. Freeing clears the pointer first, so the second look shows whether the byte was the state.
            let is_past = address != 0 && unsafe { state.read_volatile() } != ALLOCATED;
            Ok(is_past && self.class_pointer(env, &class, in_mirror)? == address)
        })?;
        if is_defined {
            return Ok(());
        }
        let message = "this class is not defined yet, or its definition has failed";
        Err(Error::with_code(ErrorCode::INVALID_CLASS, message))
    }

    /// Where a `Class` object has the pointer to HotSpot's class.
    pub(crate) fn class_pointer_offset(&self) -> Option<i32> {
        let address = self.vm_field(&[c"java_lang_Class"], c"_klass_offset")?.address;
        // SAFETY: it is a static `int`, which is set before any class is loaded.
        (!address.is_null()).then(|| unsafe { read(address, 0) })
    }

    /// Reads the pointer to HotSpot's class. `class` is a strong reference.
    pub(crate) fn class_pointer(&self, env: &mut Env<'_>, class: &JClass<'_>, offset: i32) -> Result<usize> {
        let reader = self.find_reader(env).context("cannot find the JDK's `Unsafe`")?;
        let place = [JValue::Object(class), JValue::Long(offset.into())];
        Ok(if size_of::<usize>() == 8 {
            env.call_method(reader, jni_str!("getLong"), jni_sig!("(Ljava/lang/Object;J)J"), &place)?.j()?
                as usize
        } else {
            env.call_method(reader, jni_str!("getInt"), jni_sig!("(Ljava/lang/Object;J)I"), &place)?.i()?
                as usize
        })
    }
}
