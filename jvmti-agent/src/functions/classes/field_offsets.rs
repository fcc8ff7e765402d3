//! Where HotSpot has a field: in each object, or for a static one in the `Class`.

use std::collections::HashMap;
use std::sync::OnceLock;

use jni::objects::JClass;

use crate::env::Jvmti;
use crate::env::vm_structs::read;
use crate::{FieldId, Result, VmKind};

/// The id of an instance field is its offset, above two bits. A debug build sets the lower, and adds a hash.
pub(crate) fn instance_offset(field: FieldId) -> Option<usize> {
    let id = field.as_raw().addr();
    (id & 3 == 2).then_some(id >> 2)
}

impl Jvmti {
    /// # Safety
    /// It is HotSpot's id of a static field whose class is held.
    pub(crate) unsafe fn static_offset(&self, field: FieldId) -> Option<usize> {
        static PLACE: OnceLock<Option<usize>> = OnceLock::new();

        let find = || Some(self.vm_field(&[c"JNIid"], c"_offset")?.offset);
        let place = PLACE.get().copied().unwrap_or_else(find);
        // SAFETY: such an id points to a `JNIid`, which has an `int` there.
        PLACE.get_or_init(|| place).map(|place| unsafe { read::<i32>(field.as_raw().cast(), place) } as usize)
    }

    /// The class's own fields at which HotSpot aborts, if their writes are watched and one goes through null.
    ///
    /// It then takes the field for the static one at the same offset, and after a store of an `int` expects such a type.
    pub(crate) fn unwatchable_fields(&self, class: &JClass<'_>) -> Result<Vec<FieldId>> {
        if self.vm_kind() != VmKind::HotSpot {
            return Ok(Vec::new());
        }
        let (_held, fields) = (self.hold_non_null(class)?, self.class_fields(class)?);
        let own: HashMap<_, _> =
            fields.iter().filter_map(|&field| Some((instance_offset(field)?, field))).collect();
        let is_int = |field| {
            self.field_descriptor(class, field).map(|it| matches!(it.as_str(), "Z" | "B" | "C" | "S" | "I"))
        };
        let mut found = Vec::new();
        for other in fields.iter().copied().filter(|field| field.as_raw().addr() & 3 == 0) {
            // SAFETY: an id without those bits is a static field's, and the class is held.
            if let Some(&field) = unsafe { self.static_offset(other) }.and_then(|offset| own.get(&offset))
                && is_int(field)?
                && !is_int(other)?
            {
                found.push(field);
            }
        }
        Ok(found)
    }
}
